"""The compiled loops of both merges. They share one file because numba's cache watches only that."""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.linear.prior import Prior

WAITING, FIRST, SURPRISED, TOO_LONG, EXTENDED, UPDATED = range(6)


@kernel
def whiten(matrix: Floats) -> float:
    """Turn a covariance into the inverse of its Cholesky factor; return the Gaussian's log constant."""
    n = len(matrix)
    constant, factor = -0.5 * n * np.log(2 * np.pi), np.empty((1, n))
    for i in range(n):
        rest = matrix[i, i]
        for j in range(i):
            entry = 0.0
            for k in range(j + 1):
                entry += matrix[j, k] * matrix[i, k]
            factor[0, j] = entry
            rest -= entry * entry
        scale = 1 / np.sqrt(max(rest, 1e-14 * matrix[i, i]))
        for j in range(i):
            entry = 0.0
            for k in range(j, i):
                entry -= factor[0, k] * matrix[k, j]
            matrix[i, j], matrix[j, i] = entry * scale, 0.0
        matrix[i, i] = scale
        constant += np.log(scale)
    return constant


@kernel
def _scatter(moments: Floats, row: int, first: int, size: int, centre: bool) -> Floats:
    """The scatter of `size` values about their mean, which is added as a last row, from packed Σ zzᵀ."""
    products, count = np.empty((size + 1, size)), moments[row, first]
    for i in range(size):
        at = first + (i + 1) * (i + 2) // 2
        products[size, i] = moments[row, at] / count if centre and count > 1e-9 else 0.0
        for j in range(i + 1):
            centred = moments[row, at + j + 1] - count * products[size, i] * products[size, j]
            products[i, j] = products[j, i] = centred
    return products


@kernel
def write_gaussians(models: Floats, first: int, out: Floats) -> None:
    """Packed coefficients of each log N(x | mean + matrix · past, covariance), from the column `first` on.

    A model is those three side by side, as (mean, covariance, matrix). The matrix may have no columns.
    """
    _, n, size = models.shape
    root, white = np.empty((n, n)), np.empty((size, n))
    for c in range(len(out)):
        for i in range(n):
            for j in range(n):
                root[i, j] = models[c, i, 1 + j]
        constant = whiten(root)
        for a in range(size):
            for i in range(n):
                if 1 <= a <= n:
                    white[a, i] = root[i, a - 1]
                else:
                    entry = 0.0
                    for k in range(i + 1):
                        entry -= root[i, k] * models[c, k, a]
                    white[a, i] = entry
            for b in range(a + 1):
                entry = 0.0
                for i in range(n):
                    entry -= white[a, i] * white[b, i]
                out[c, first + a * (a + 1) // 2 + b] = entry / 2 if a == b else entry
        out[c, first] += constant


@kernel
def fit_systems(moments: Floats, prior: Prior, find_matrix: bool, steps: Floats, starts: Floats) -> None:
    """Identify a system from each row of `moments`.

    `steps` receives (g, Q, F) side by side and `starts` the initial (mean, covariance). F is equation 5,
    shrinking toward the prior's matrix; without `find_matrix` it is the one already in `steps`.
    """
    n, m = prior.F.shape
    initial, size, at = (n + m + 1) * (n + m + 2) // 2, n + m, 1 + n
    root, scratch = np.empty((m, m)), np.empty((n, m))
    for c in range(len(moments)):
        step, start = steps[c], starts[c]
        products = _scatter(moments, c, 0, size, prior.offset)
        if find_matrix:
            for i in range(m):
                for j in range(m):
                    root[i, j] = products[n + i, n + j]
                root[i, i] += prior.delta**2
            whiten(root)
            for i in range(n):
                for j in range(m):
                    entry = 0.0
                    for k in range(j + 1):
                        entry += root[j, k] * (products[i, n + k] + prior.delta**2 * prior.F[i, k])
                    scratch[i, j] = entry
                for j in range(m):
                    entry = 0.0
                    for k in range(j, m):
                        entry += scratch[i, k] * root[k, j]
                    step[i, at + j] = entry
        spread = _scatter(moments, c, initial, n, True)
        for i in range(n):
            step[i, 0], start[i, 0] = products[size, i], spread[n, i]
            for j in range(m):
                entry = -products[i, n + j]
                for k in range(m):
                    entry += step[i, at + k] * products[n + j, n + k]
                scratch[i, j] = entry
                step[i, 0] -= step[i, at + j] * products[size, n + j]
            for j in range(i + 1):
                entry = products[i, j] + prior.noise_frames * prior.noise[i, j]
                for k in range(m):
                    entry += scratch[i, k] * step[j, at + k] - step[i, at + k] * products[j, n + k]
                step[i, 1 + j] = step[j, 1 + i] = entry / (moments[c, 0] + prior.noise_frames)
                entry = spread[i, j] + prior.spread_frames * prior.spread[i, j]
                start[i, 1 + j] = start[j, 1 + i] = entry / (moments[c, initial] + prior.spread_frames)


@kernel
def measure_from(
    system: int, moments: Floats, coefficients: Floats, own: Floats, sizes: Floats, distance: Floats
) -> None:
    """Equations 8 and 9 between `system` and every other whose size is not 0."""
    total = 0.0
    for k in range(moments.shape[1]):
        total += moments[system, k] * coefficients[system, k]
    own[system] = total
    for j in range(len(sizes)):
        if sizes[j] > 0 and j != system:
            there, back = 0.0, 0.0
            for k in range(moments.shape[1]):
                there += moments[system, k] * coefficients[j, k]
                back += moments[j, k] * coefficients[system, k]
            both = (total - there) / sizes[system] + (own[j] - back) / sizes[j]
            distance[system, j] = distance[j, system] = both / 2


@kernel
def pool_closest(
    distance: Floats, sizes: Floats, weighted: bool, moments: Floats
) -> tuple[int, int, float, float]:
    """Let the first of the closest pair absorb the second. Returns them, their cost and Σ nᵢnⱼ Dist(i, j)."""
    first, second, lowest, summed = 0, 0, np.inf, 0.0
    for i in range(len(sizes)):
        if sizes[i] > 0:
            for j in range(i + 1, len(sizes)):
                product = sizes[i] * sizes[j] * distance[i, j]
                summed += product
                scale = sizes[i] + sizes[j] if weighted else sizes[i] * sizes[j]
                if (product < lowest * scale or second == 0) and sizes[j] > 0:
                    first, second, lowest = i, j, product / scale
    sizes[first], sizes[second] = sizes[first] + sizes[second], 0.0
    for k in range(moments.shape[1]):
        moments[first, k] += moments[second, k]
    return first, second, lowest, summed


@kernel
def _absorb(x: Floats, t: int, count: int, matrices: Floats, means: Floats, prior: Prior) -> None:
    """Add the step into frame t to a system of `count` steps, by a rank-one update of equation 5."""
    n = x.shape[1]
    weight = count / (count + 1) if prior.offset else 1.0
    update, leverage = np.empty((2, n)), 1.0
    for i in range(n):
        gain, error = 0.0, x[t, i] - means[1, i]
        for j in range(n):
            gain += matrices[1, i, j] * (x[t - 1, j] - means[0, j])
            error -= matrices[0, i, j] * (x[t - 1, j] - means[0, j])
        update[0, i], update[1, i] = gain, error
        leverage += weight * gain * (x[t - 1, i] - means[0, i])
    weight /= leverage
    for i in range(n):
        gain, error = update[0, i], update[1, i]
        for j in range(n):
            matrices[0, i, j] += weight * error * update[0, j]
            matrices[1, i, j] -= weight * (gain * update[0, j])
            matrices[2, i, j] += weight * (error * update[1, j])
        if prior.offset:
            means[0, i] += (x[t - 1, i] - means[0, i]) / (count + 1)
            means[1, i] += (x[t, i] - means[1, i]) / (count + 1)


@kernel
def running_noise(matrices: Floats, count: int, prior: Prior, Q: Floats) -> None:
    """Q of the system being updated. The recursion's error sum includes the δ penalty, taken off here."""
    n = len(prior.F)
    for i in range(n):
        for j in range(i + 1):
            penalty = 0.0
            for k in range(n):
                penalty += (matrices[0, i, k] - prior.F[i, k]) * (matrices[0, j, k] - prior.F[j, k])
            total = matrices[2, i, j] - prior.delta**2 * penalty + prior.noise_frames * prior.noise[i, j]
            Q[i, j] = Q[j, i] = total / (count + prior.noise_frames)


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
    actions: Ints,
    likelihoods: Floats,
    predictions: Floats,
) -> None:
    """Algorithm 1 over ``x[first_new:]``. The last three arguments receive its decisions.

    The three before them carry the state between calls: (interval length, steps absorbed, steps passed
    over), (F, the inverse in equation 5, summed errors), and the mean state before and after a step.
    """
    n, window = x.shape[1], lengths[0]
    root, error, constant, stale = np.empty((n, n)), np.empty((1, n)), 0.0, True
    for t in range(max(first_new, window - 1), len(x)):
        action = FIRST
        if counters[0]:
            if stale:
                running_noise(matrices, counters[1], prior, root)
                constant = whiten(root)
            score = 0.0
            for u in range(t - window + 2, t + 1):
                score += constant - baseline[u]
                for i in range(n):
                    expected, white = means[1, i], 0.0
                    for j in range(n):
                        expected += matrices[0, i, j] * (x[u - 1, j] - means[0, j])
                    predictions[t, i], error[0, i] = expected, x[u, i] - expected
                    for j in range(i + 1):
                        white += root[i, j] * error[0, j]
                    score -= 0.5 * white**2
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
