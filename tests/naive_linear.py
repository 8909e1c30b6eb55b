"""Paper 1's equations, written out slowly. Nothing here comes from the package."""

import numpy as np
from scipy.linalg import block_diag, expm
from scipy.stats import multivariate_normal


def equation_5(sequences, delta):
    X0 = np.vstack([x[:-1] for x in sequences]).T
    X1 = np.vstack([x[1:] for x in sequences]).T
    if delta == 0:
        return X1 @ np.linalg.pinv(X0)
    return X1 @ X0.T @ np.linalg.inv(X0 @ X0.T + delta**2 * np.eye(len(X0)))


def batch_fit(before, after, prior):
    """F, g and Q by least squares, with the prior as extra rows."""
    n = before.shape[1]
    design = np.block(
        [[before, np.full((len(before), 1), prior.offset)], [prior.delta * np.eye(n), np.zeros((n, 1))]]
    )
    solution = np.linalg.lstsq(design, np.vstack([after, prior.delta * prior.F.T]))[0]
    F, g = solution[:n].T, solution[n]
    errors = after - before @ F.T - g
    return F, g, (errors.T @ errors + prior.noise_frames * prior.noise) / (len(errors) + prior.noise_frames)


def joint_log_density(y, F, g, Q, H, R, mean, covariance):
    """Equation 6 without a filter: all observations as one Gaussian."""
    T, n = len(y), len(F)
    powers = [np.linalg.matrix_power(F, k) for k in range(T)]
    spread = np.block([[powers[t - s] if s <= t else np.zeros((n, n)) for s in range(T)] for t in range(T)])
    seen = np.kron(np.eye(T), H) @ spread
    total = seen @ block_diag(covariance, *[Q] * (T - 1)) @ seen.T + np.kron(np.eye(T), R)
    return multivariate_normal(seen @ np.concatenate([mean, *[g] * (T - 1)]), total).logpdf(y.ravel())


def forward_merge(x, prior, shortest, longest, merge_threshold, update_threshold):
    """Algorithm 1, refitting from scratch at each step. Returns the intervals and the likelihoods."""
    pooled = np.linalg.lstsq(np.c_[x[:-1], np.ones(len(x) - 1)], x[1:])[0]
    intervals, likelihoods, used = [[0, shortest]], [], set(range(1, shortest))
    for start in range(1, len(x) - shortest + 1):
        steps, window = np.array(sorted(used)), np.arange(start + 1, start + shortest)
        F, g, Q = batch_fit(x[steps - 1], x[steps], prior)
        own = multivariate_normal(cov=Q).logpdf(x[window] - x[window - 1] @ F.T - g)
        usual = multivariate_normal(cov=prior.noise).logpdf(
            x[window] - x[window - 1] @ pooled[:-1] - pooled[-1]
        )
        likelihoods.append(np.mean(own - usual) / x.shape[1])
        if likelihoods[-1] < merge_threshold or intervals[-1][1] - intervals[-1][0] >= longest:
            intervals.append([start, start + shortest])
            used = set(window)
        else:
            intervals[-1][1] = start + shortest
            if likelihoods[-1] > update_threshold:
                used |= set(window)
    return intervals, likelihoods


def nearest_merge(x, intervals, prior, weighted):
    """Algorithm 2 with equations 8 to 10. Yields the groups, their distances and H, from K systems down."""

    def frames(group):
        opens = [a for a, _ in group if prior.restarts or a == 0]
        steps = [t for a, b in group for t in range(a + (prior.restarts or a == 0), b)]
        return np.array(steps), x[opens]

    def identify(group):
        steps, firsts = frames(group)
        mean = firsts.mean(axis=0) if len(firsts) else np.zeros(x.shape[1])
        spread = (firsts - mean).T @ (firsts - mean) + prior.spread_frames * prior.spread
        return (*batch_fit(x[steps - 1], x[steps], prior), mean, spread / (len(firsts) + prior.spread_frames))

    def log_likelihood(group, system):
        (steps, firsts), (F, g, Q, mean, spread) = frames(group), system
        start = sum(multivariate_normal(mean, spread).logpdf(first) for first in firsts)
        return start + multivariate_normal(cov=Q).logpdf(x[steps] - x[steps - 1] @ F.T - g).sum()

    groups = [[tuple(interval)] for interval in intervals]
    while len(groups) > 1:
        systems = [identify(group) for group in groups]
        sizes = np.array([sum(b - a for a, b in group) for group in groups])
        table = np.array([[log_likelihood(group, system) for system in systems] for group in groups])
        kl = (np.diag(table)[:, None] - table) / sizes[:, None]
        distances, shares = (kl + kl.T) / 2, sizes / sizes.sum()
        yield [list(group) for group in groups], distances, shares @ distances @ shares / 2
        costs = distances * (np.outer(sizes, sizes) / (sizes[:, None] + sizes) if weighted else 1)
        i, j = sorted(np.unravel_index(np.argmin(costs + np.diag(np.full(len(groups), np.inf))), costs.shape))
        groups[i] += groups.pop(j)


def switching_decays(seed, n=3, n_classes=3, n_frames=500):
    """States that settle on one target after another, and the class of each frame."""
    rng = np.random.default_rng(seed)
    targets, labels = rng.normal(size=(n_classes, n)), _labels(rng, n_classes, n_frames, 12, 30)
    return _run(rng, [0.8 * np.eye(n)] * n_classes, targets, labels, 0.03), labels


def switching_rotations(seed, n=4, n_classes=3, n_frames=1500):
    """States that differ between classes only in how they turn about the origin."""
    rng = np.random.default_rng(seed)
    turns = [0.95 * expm(0.25 * (a - a.T)) for a in rng.normal(size=(n_classes, n, n))]
    labels = _labels(rng, n_classes, n_frames, 40, 120)
    return _run(rng, turns, np.zeros((n_classes, n)), labels, 0.1), labels


def _labels(rng, n_classes, n_frames, shortest, longest):
    order = np.cumsum(rng.integers(1, n_classes, n_frames)) % n_classes
    return np.repeat(order, rng.integers(shortest, longest, n_frames))[:n_frames]


def _run(rng, matrices, targets, labels, noise):
    x = noise * rng.normal(size=(len(labels), targets.shape[1]))
    for t, c in enumerate(labels[1:], 1):
        x[t] += targets[c] + matrices[c] @ (x[t - 1] - targets[c])
    return x
