"""The compiled loops of both merges. They share one file because numba's cache watches only that."""

import numpy as np

from dynseg_lab.arrays import Floats, Ints, kernel
from dynseg_lab.linear.prior import Prior

WAITING, FIRST, SURPRISED, TOO_LONG, EXTENDED, UPDATED = range(6)


@kernel
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def whitener(covariance: Floats) -> tuple[Floats, float]:
    """The inverse of the Cholesky factor, and the log of the Gaussian's normalising constant."""
    n = len(covariance)
    factor, inverse = np.zeros((n, n)), np.zeros((n, n))
    constant = -0.5 * n * np.log(2 * np.pi)
    for i in range(n):
        for j in range(i + 1):
            rest = covariance[i, j]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest / factor[j, j] if j < i else np.sqrt(max(rest, 1e-14 * covariance[i, i]))
        inverse[i, i] = 1 / factor[i, i]
        for k in range(i):
            for j in range(k + 1):
                inverse[i, j] -= factor[i, k] * inverse[i, i] * inverse[k, j]
        constant -= np.log(factor[i, i])
    return inverse, constant


@kernel
def scatter(packed: Floats, size: int, centre: bool) -> tuple[Floats, Floats]:
    """The mean and the scatter about it of z = (1, `size` values), from the packed Σ zzᵀ."""
    mean, products = np.zeros(size), np.empty((size, size))
    for i in range(size):
        row = (i + 1) * (i + 2) // 2
        if centre and packed[0] > 1e-9:
            mean[i] = packed[row] / packed[0]
        for j in range(i + 1):
            products[i, j] = products[j, i] = packed[row + j + 1] - packed[0] * mean[i] * mean[j]
    return mean, products


@kernel
def fit_matrix(moments: Floats, prior: Prior) -> Floats:
    """Equation 5, shrinking toward the prior's matrix."""
    n = len(prior.F)
    _, products = scatter(moments, 2 * n, prior.offset)
    before, cross = np.empty((n, n)), np.empty((n, n))
    for i in range(n):
        for j in range(n):
            before[i, j] = products[n + i, n + j] + (i == j) * prior.delta**2
            cross[i, j] = products[i, n + j] + prior.delta**2 * prior.F[i, j]
    root, _ = whitener(before)
    return cross @ root.T @ root


@kernel
def fit_rest(moments: Floats, F: Floats, prior: Prior) -> tuple[Floats, Floats, Floats, Floats]:
    """The best g, Q, initial mean and initial covariance to go with F."""
    n = len(F)
    mean, products = scatter(moments, 2 * n, prior.offset)
    initial = moments[(2 * n + 1) * (n + 1) :]
    centre, spread = scatter(initial, n, True)
    residual, g = np.zeros((n, 2 * n)), mean[:n].copy()
    for i in range(n):
        residual[i, i] = 1.0
        for j in range(n):
            residual[i, n + j] = -F[i, j]
            g[i] -= F[i, j] * mean[n + j]
    Q = residual @ products @ residual.T
    for i in range(n):
        for j in range(n):
            Q[i, j] = (Q[i, j] + prior.noise_frames * prior.noise[i, j]) / (moments[0] + prior.noise_frames)
            spread[i, j] += prior.spread_frames * prior.spread[i, j]
            spread[i, j] /= initial[0] + prior.spread_frames
    return g, Q, centre, spread


@kernel
def _write_gaussian(mean: Floats, matrix: Floats, covariance: Floats, out: Floats) -> None:
    """Packed coefficients of log N(xₜ | mean + matrix xₜ₋₁, covariance); `matrix` may have no columns."""
    n, size = len(mean), 1 + len(mean) + matrix.shape[1]
    residual = np.zeros((n, size))
    for i in range(n):
        residual[i, 0], residual[i, 1 + i] = -mean[i], 1.0
        for j in range(matrix.shape[1]):
            residual[i, 1 + n + j] = -matrix[i, j]
    root, constant = whitener(covariance)
    white = root @ residual
    form = white.T @ white
    for i in range(size):
        for j in range(i + 1):
            out[i * (i + 1) // 2 + j] = -form[i, j] * (0.5 if i == j else 1.0)
    out[0] += constant


@kernel
def write_coefficients(F: Floats, g: Floats, Q: Floats, centre: Floats, spread: Floats, out: Floats) -> None:
    """The vector whose inner product with any moments is their log-likelihood under this system."""
    n = len(F)
    _write_gaussian(g, F, Q, out)
    _write_gaussian(centre, np.zeros((n, 0)), spread, out[(2 * n + 1) * (n + 1) :])


@kernel
def fit_coefficients(moments: Floats, prior: Prior) -> Floats:
    """Identify a system from each row of `moments`, and return its coefficients."""
    coefficients = np.empty(moments.shape)
    for i in range(len(moments)):
        F = fit_matrix(moments[i], prior)
        g, Q, centre, spread = fit_rest(moments[i], F, prior)
        write_coefficients(F, g, Q, centre, spread, coefficients[i])
    return coefficients


@kernel
def merge_nearest(
    moments: Floats, sizes: Floats, prior: Prior, weighted: bool, keep: int
) -> tuple[Ints, Floats, Floats, Floats]:
    """Algorithm 2 until `keep` systems are left. `moments` and `sizes` are pooled in place.

    Returns each merge's pair (the first absorbs the second) and cost, H(N) before each merge, and distances:
    the first K rows are the starting matrix, then comes the merged system's new row after each merge.
    """
    count = len(moments)
    coefficients = fit_coefficients(moments, prior)
    cross = moments @ coefficients.T
    alive, total = np.ones(count, np.bool_), sizes.sum()
    own = np.array([cross[i, i] for i in range(count)])
    distance, history = np.zeros((count, count)), np.zeros((2 * count - keep, count))
    for i in range(count):
        for j in range(i):
            both = (own[i] - cross[i, j]) / sizes[i] + (own[j] - cross[j, i]) / sizes[j]
            distance[i, j] = distance[j, i] = history[i, j] = history[j, i] = both / 2
    pairs, costs, spread = (
        np.empty((count - keep, 2), np.int64),
        np.empty(count - keep),
        np.empty(count - keep),
    )
    left = np.arange(count)
    for merge in range(count - keep):
        first, second, lowest, summed = left[0], left[1], np.inf, 0.0
        for a in range(count - merge):
            i = left[a]
            for b in range(a + 1, count - merge):
                j = left[b]
                product = sizes[i] * sizes[j] * distance[i, j]
                summed += product
                cost, scale = (product, sizes[i] + sizes[j]) if weighted else (distance[i, j], 1.0)
                if cost < lowest * scale:
                    first, second, lowest = i, j, cost / scale
        pairs[merge, 0], pairs[merge, 1], costs[merge], spread[merge] = (
            first,
            second,
            lowest,
            summed / total**2,
        )
        alive[second] = False
        left = np.flatnonzero(alive)
        sizes[first] += sizes[second]
        pooled = moments[first]
        for k in range(len(pooled)):
            pooled[k] += moments[second, k]
        fitted = fit_coefficients(moments[first : first + 1], prior)[0]
        own[first] = 0.0
        for k in range(len(pooled)):
            coefficients[first, k] = fitted[k]
            own[first] += pooled[k] * fitted[k]
        for a in range(len(left)):
            j = left[a]
            there, back = 0.0, 0.0
            for k in range(len(pooled)):
                there += pooled[k] * coefficients[j, k]
                back += moments[j, k] * fitted[k]
            both = (own[first] - there) / sizes[first] + (own[j] - back) / sizes[j]
            distance[first, j] = distance[j, first] = history[count + merge, j] = (j != first) * both / 2
    return pairs, costs, spread, history


@kernel
def _absorb(x: Floats, t: int, count: int, matrices: Floats, means: Floats, prior: Prior) -> None:
    """Add the step into frame t to a system of `count` steps, by a rank-one update of equation 5."""
    n = x.shape[1]
    F, inverse, errors = matrices[0], matrices[1], matrices[2]
    weight = count / (count + 1) if prior.offset else 1.0
    gain, error, leverage = np.zeros(n), np.empty(n), 1.0
    for i in range(n):
        error[i] = x[t, i] - means[1, i]
        for j in range(n):
            gain[i] += inverse[i, j] * (x[t - 1, j] - means[0, j])
            error[i] -= F[i, j] * (x[t - 1, j] - means[0, j])
        leverage += weight * gain[i] * (x[t - 1, i] - means[0, i])
    weight /= leverage
    for i in range(n):
        for j in range(n):
            F[i, j] += weight * error[i] * gain[j]
            inverse[i, j] -= weight * (gain[i] * gain[j])
            errors[i, j] += weight * (error[i] * error[j])
        if prior.offset:
            means[0, i] += (x[t - 1, i] - means[0, i]) / (count + 1)
            means[1, i] += (x[t, i] - means[1, i]) / (count + 1)


@kernel
def running_noise(matrices: Floats, count: int, prior: Prior) -> Floats:
    """Q of the system being updated. The recursion's error sum includes the δ penalty, taken off here."""
    n = len(prior.F)
    Q = np.empty((n, n))
    for i in range(n):
        for j in range(i + 1):
            penalty = 0.0
            for k in range(n):
                penalty += (matrices[0, i, k] - prior.F[i, k]) * (matrices[0, j, k] - prior.F[j, k])
            total = matrices[2, i, j] - prior.delta**2 * penalty + prior.noise_frames * prior.noise[i, j]
            Q[i, j] = Q[j, i] = total / (count + prior.noise_frames)
    return Q


@kernel
def merge_forward(
    x: Floats,
    first_new: int,
    baseline: Floats,
    prior: Prior,
    lengths: Ints,
    thresholds: Floats,
    counters: Ints,
    matrices: Floats,
    means: Floats,
) -> tuple[Ints, Floats, Floats]:
    """Algorithm 1 over ``x[first_new:]``: each frame's action, its window's likelihood, and its prediction.

    The last three arguments carry the state between calls: (interval length, steps absorbed, steps passed
    over), (F, the inverse in equation 5, summed errors), and the mean state before and after a step.
    """
    n, window = x.shape[1], lengths[0]
    actions = np.zeros(len(x), np.int64)
    likelihoods, predictions = np.full(len(x), np.nan), np.full(x.shape, np.nan)
    root, constant = whitener(prior.noise)
    stale = True
    F, before, error = matrices[0], np.empty(n), np.empty(n)
    for t in range(max(first_new, window - 1), len(x)):
        action = FIRST
        if counters[0]:
            if stale:
                root, constant = whitener(running_noise(matrices, counters[1], prior))
            score = 0.0
            for u in range(t - window + 2, t + 1):
                score += constant - baseline[u]
                for i in range(n):
                    before[i] = x[u - 1, i] - means[0, i]
                for i in range(n):
                    error[i] = x[u, i] - means[1, i] - _dot(F[i], before)
                for i in range(n):
                    score -= 0.5 * _dot(root[i], error) ** 2
            for i in range(n):
                predictions[t, i] = x[t, i] - error[i]
            likelihoods[t] = score / (n * (window - 1))
            if likelihoods[t] < thresholds[0]:
                action = SURPRISED
            elif counters[0] >= lengths[1]:
                action = TOO_LONG
            else:
                action = UPDATED if likelihoods[t] > thresholds[1] else EXTENDED
        if action <= TOO_LONG:
            counters[0], counters[1], counters[2] = window - 1, 0, window
            for i in range(n):
                means[0, i] = means[1, i] = 0.0
                for j in range(n):
                    matrices[0, i, j] = prior.F[i, j]
                    matrices[1, i, j] = (i == j) / prior.delta**2
                    matrices[2, i, j] = 0.0
        counters[0] += 1
        counters[2] += 1
        actions[t], stale = action, action != EXTENDED
        if stale:
            for u in range(t - min(counters[2], window - 1) + 1, t + 1):
                _absorb(x, u, counters[1], matrices, means, prior)
                counters[1] += 1
            counters[2] = 0
    return actions[first_new:], likelihoods[first_new:], predictions[first_new:]
