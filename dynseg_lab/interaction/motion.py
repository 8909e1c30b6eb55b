"""Each class's motion: a Gaussian process over the step within the segment (equations 7 to 9)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynseg_lab.arrays import Floats, kernel
from dynseg_lab.interaction.gp import gp_kernel, log_evidence, posterior_covariance

# The noise variance, in standardised units, before any data is seen; the paper's setting keeps it.
USUAL_NOISE = 0.1
_OFFSET = 1.0
_WIDTHS = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True, eq=False)
class MotionModel:
    """Step k of class c is normal, with mean ``means[c, k]`` and covariance ``inflation[c, k] * noise[c]``.

    Attributes:
        means: (C, K, D) the GP's posterior mean.
        inflation: (C, K) 1 plus the GP's posterior variance over the noise's.
        noise: (C, D, D).
        weight: The factor on every log density.
    """

    means: Floats
    inflation: Floats
    noise: Floats
    weight: float

    @cached_property
    def _expansion(self) -> tuple[Floats, Floats, Floats]:
        """The log density as (x, 1) · linear + curvature · |x · whitening|²."""
        n_features = self.means.shape[2]
        roots = np.linalg.cholesky(self.noise)
        whitening = np.linalg.inv(roots)
        white_means = self.means @ whitening.transpose(0, 2, 1)
        curvature = -0.5 * self.weight / self.inflation
        log_volume = np.log(np.einsum("cii->ci", roots)).sum(axis=1)[:, None]
        log_volume = log_volume + n_features / 2 * np.log(2 * np.pi * self.inflation)
        constant = curvature * (white_means**2).sum(axis=2) - self.weight * log_volume
        slopes = -2 * curvature[..., None] * (white_means @ whitening)
        linear = np.concatenate([slopes, constant[..., None]], axis=2).reshape(-1, n_features + 1)
        return linear.T.copy(), curvature, whitening.transpose(2, 1, 0).reshape(n_features, -1).copy()

    def segment_scores(self, features: Floats, frame: Floats) -> Floats:
        """The (T, C, K) log density of every segment, by its last step, plus its sum of (T, C) `frame`."""
        linear, curvature, whitening = self._expansion
        extended = np.ones((len(features), len(linear)))
        extended[:, :-1] = features
        table = (extended @ linear).reshape(len(features), *curvature.shape)
        white = (features @ whitening).reshape(len(features), -1, len(curvature))
        _accumulate(table, curvature, white, frame)
        return table


def fit_motion(
    steps: Floats,
    sums: Floats,
    squares: Floats,
    width: float,
    noise: float | None,
    floor: float,
    weight: float,
) -> MotionModel:
    """The exact posterior of each class's curve, and its noise covariance unless `noise` fixes it."""
    n_classes, longest, n_features = sums.shape
    levels = _noise_levels(steps, sums, squares, floor) if noise is None else np.full((n_classes, 1), noise)
    posterior = posterior_covariance(step_kernel(longest, width), steps / levels) / levels[..., None]
    means, leverage = posterior @ sums, np.maximum(np.einsum("ckk->ck", posterior), 0)
    if noise is not None:
        return MotionModel(means, 1 + leverage, levels[..., None] * np.eye(n_features), weight)
    crossed = means.transpose(0, 2, 1) @ (sums - steps[..., None] * means / 2)
    scatter = squares - crossed - crossed.transpose(0, 2, 1)
    freedom = np.maximum((steps * (1 - leverage)).sum(axis=1), 0)[:, None, None]
    # A class with few steps borrows its covariance from the others.
    pooled = (scatter.sum(axis=0) + USUAL_NOISE * np.eye(n_features)) / (freedom.sum() + 1)
    borrowed = n_features + 2
    covariances = (scatter + borrowed * pooled) / (freedom + borrowed) + floor * np.eye(n_features)
    return MotionModel(means, 1 + leverage, covariances, weight)


def step_kernel(longest: int, width: float) -> Floats:
    """The prior of a standardised feature over the steps of a segment."""
    return gp_kernel(np.arange(longest), width, offset=_OFFSET)


def likeliest_width(statistics: list[tuple[Floats, Floats, Floats]], floor: float) -> float:
    """The kernel width with the highest marginal likelihood, given each agent's (steps, sums, squares)."""
    longest = statistics[0][0].shape[1]
    widths = np.maximum(np.array(_WIDTHS) * longest, 1)
    evidence = np.zeros(len(widths))
    for steps, sums, squares in statistics:
        levels = _noise_levels(steps, sums, squares, floor)
        scaled = steps / levels, sums / levels[..., None]
        evidence += [log_evidence(step_kernel(longest, width), *scaled) for width in widths]
    return float(widths[np.argmax(evidence)])


def _noise_levels(steps: Floats, sums: Floats, squares: Floats, floor: float) -> Floats:
    """(C, 1) the variance among each class's segments at the same step, averaged over the features."""
    explained = (np.einsum("ckd,ckd->ck", sums, sums) / np.maximum(steps, 1)).sum(axis=1)
    scatter = np.maximum(np.einsum("cii->c", squares) - explained, 0) / sums.shape[2]
    freedom = np.maximum(steps - 1, 0).sum(axis=1)
    pooled = (scatter.sum() + USUAL_NOISE) / (freedom.sum() + 1)
    return ((scatter + 2 * pooled) / (freedom + 2) + floor)[:, None]


@kernel
def _accumulate(table: Floats, curvature: Floats, white: Floats, frame: Floats) -> None:
    """Complete each step's log density, and add the score of the segment that it extends."""
    frames, classes, longest = table.shape
    distances, opening = np.empty(classes), np.zeros((classes, longest))
    for t in range(frames):
        for c in range(classes):
            distances[c] = 0.0
        for d in range(white.shape[1]):
            for c in range(classes):
                distances[c] += white[t, d, c] * white[t, d, c]
        row, before = table[t], table[t - 1] if t else opening
        for c in range(classes):
            distance, extra = distances[c], frame[t, c]
            row[c, 0] += curvature[c, 0] * distance + extra
            for k in range(longest - 1):
                row[c, k + 1] += curvature[c, k + 1] * distance + extra + before[c, k]
