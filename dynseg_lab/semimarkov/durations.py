"""How long a class lasts: a gamma law on whole frames, p(k) ∝ kᵃ e⁻ᵇᵏ. With a = 0 it is the geometric law."""

import numpy as np

from dynseg_lab.core.arrays import Floats

# A fraction of one segment spread over all lengths keeps a class seen once from being certain of its length.
PRIOR_SEGMENTS = 0.1


def uniform_durations(n_classes: int, min_length: int, max_length: int) -> Floats:
    """(classes, max_length) probabilities; column k − 1 is length k."""
    allowed = np.arange(1, max_length + 1) >= min_length
    return np.tile(allowed / allowed.sum(), (n_classes, 1))


def survival(durations: Floats) -> Floats:
    """The probability of lasting at least k frames."""
    return durations[:, ::-1].cumsum(axis=1)[:, ::-1]


def complete_counts(durations: Floats, complete: Floats, cut_off: Floats) -> Floats:
    """Expected counts of true lengths, with each cut-off segment spread over those it might have reached."""
    return complete + durations * np.cumsum(cut_off / np.maximum(survival(durations), 1e-300), axis=1)


def log_prior(durations: Floats) -> float:
    return float(PRIOR_SEGMENTS * np.log(durations[:, durations[0] > 0]).mean(axis=1).sum())


def fit_durations(durations: Floats, counts: Floats, n_steps: int = 3) -> Floats:
    """Newton steps from `durations` toward the best law for `counts`. None makes the fit worse."""
    allowed = durations[0] > 0
    lengths = np.flatnonzero(allowed) + 1.0
    statistics = np.column_stack([lengths / lengths[-1], np.log(lengths)])
    target = counts[:, allowed] + PRIOR_SEGMENTS / len(lengths)
    target /= target.sum(axis=1, keepdims=True)
    log_p = np.log(durations[:, allowed])
    sizes = np.array([0, 1 / 16, 1 / 4, 1])[:, None, None]
    for _ in range(n_steps):
        p = np.exp(log_p)
        centred = statistics - (p @ statistics)[:, None]
        curvature = (centred * p[..., None]).transpose(0, 2, 1) @ centred + 1e-10 * np.eye(2)
        step = np.linalg.solve(curvature, ((target - p) @ statistics)[..., None])[..., 0] @ statistics.T
        trials = log_p + sizes * step
        trials -= trials.max(axis=2, keepdims=True)
        trials = np.maximum(trials - np.log(np.exp(trials).sum(axis=2, keepdims=True)), -600)
        log_p = trials[(trials * target).sum(axis=2).argmax(axis=0), np.arange(len(log_p))]
    fitted = np.zeros_like(durations)
    fitted[:, allowed] = np.exp(log_p)
    return fitted


def durations_by_moments(counts: Floats, min_length: int) -> Floats:
    """The gamma law with the mean and variance of each row of `counts`, at a tenth of a Newton fit's cost.

    Two made-up segments that vary by a quarter keep a class seen once from being certain of its length.
    """
    lengths = np.arange(1.0, counts.shape[1] + 1)
    allowed, sizes = lengths >= min_length, counts.sum(axis=1, keepdims=True)
    means = (counts @ lengths[:, None] + PRIOR_SEGMENTS * lengths[allowed].mean()) / (sizes + PRIOR_SEGMENTS)
    shapes = (sizes + 2) / ((counts * (lengths / means - 1) ** 2).sum(axis=1, keepdims=True) + 2 / 4**2)
    logs = np.where(allowed, (shapes - 1) * np.log(lengths) - shapes * lengths / means, -np.inf)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
