"""Each class's motion: a Gaussian process over the step within the segment (equations 7 to 9)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynseg_lab.core.arrays import Floats, kernel
from dynseg_lab.interaction.gp import condition, gp_kernel, log_evidence

# The noise variance, in standardised units, before any data is seen; the paper's setting keeps it.
USUAL_NOISE = 0.1
_LEAST_NOISE, _OFFSET = 1e-3, 1.0
_WIDTHS = (1 / 16, 1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True, eq=False)
class MotionModel:
    """Step k of class c is normal, with mean ``means[c, k]`` and covariance ``inflation[c, k] * noise[c]``.

    Attributes:
        means: (C, K, D) the GP's posterior mean.
        inflation: (C, K) 1 plus the GP's posterior variance over the noise's.
        noise: (C, D, D).
        weight: The factor on every log density.
        n_past: The density is that of the other features given the first so many, which are earlier steps.
            Errors about the curve then follow a linear system of the class's own.
    """

    means: Floats
    inflation: Floats
    noise: Floats
    weight: float
    n_past: int = 0

    @cached_property
    def _expansion(self) -> tuple[Floats, Floats, Floats, Floats]:
        """The log density as constant + slopes · x + curvature · |whitening · x|².

        That makes its part for all classes and steps two matrix products.
        """
        n_features = self.means.shape[2]
        roots = np.linalg.cholesky(self.noise)
        whitening = np.linalg.inv(roots)[:, self.n_past :]  # Each row is given those above it.
        white_means = self.means @ whitening.transpose(0, 2, 1)
        log_volume = np.log(np.einsum("cii->ci", roots)[:, self.n_past :]).sum(axis=1, keepdims=True)
        log_volume = log_volume + (n_features - self.n_past) / 2 * np.log(2 * np.pi * self.inflation)
        curvature = -0.5 * self.weight / self.inflation
        constant = curvature * (white_means**2).sum(axis=2) - self.weight * log_volume
        slopes = -2 * curvature[..., None] * (white_means @ whitening)
        columns = slopes.reshape(-1, n_features).T.copy(), whitening.T.reshape(n_features, -1)
        return constant, curvature, *columns

    def segment_scores(self, features: Floats, frame: Floats) -> Floats:
        """Equation 9: the (T, C, K) log density of each segment, by its last step and its length.

        The segment's sum of the (T, C) scores `frame` is added.
        """
        constant, curvature, slopes, whitening = self._expansion
        table = (features @ slopes).reshape(len(features), *constant.shape)
        white = (features @ whitening).reshape(len(features), -1, len(constant))
        _sum_along_segments(table, constant, curvature, white, frame)
        return table


def fit_curves(
    steps: Floats, sums: Floats, squares: Floats, width: float, noise: float | None
) -> tuple[Floats, Floats, Floats]:
    """Equation 7 for every class, as `MotionModel`'s arrays. Without `noise`, each learns a covariance.

    The arguments are those of `Statistics`: the inputs are whole numbers, so they are all that the GP needs.
    """
    n_classes, longest, n_features = sums.shape
    levels = _noise_levels(steps, sums, squares) if noise is None else np.full((n_classes, 1), noise)
    posterior = condition(step_kernel(longest, width), steps / levels)[0] / levels[..., None]
    means, leverage = posterior @ sums, np.maximum(np.einsum("ckk->ck", posterior), 0)
    if noise is not None:
        return means, 1 + leverage, levels[..., None] * np.eye(n_features)
    crossed = means.transpose(0, 2, 1) @ (sums - steps[..., None] * means / 2)
    scatter = squares - crossed - crossed.transpose(0, 2, 1)
    freedom = np.maximum((steps * (1 - leverage)).sum(axis=1), 0)[:, None, None]
    # A class with few steps borrows its covariance from the others.
    pooled = (scatter.sum(axis=0) + USUAL_NOISE * np.eye(n_features)) / (freedom.sum() + 1)
    borrowed = n_features + 2
    covariances = (scatter + borrowed * pooled) / (freedom + borrowed) + _LEAST_NOISE * np.eye(n_features)
    return means, 1 + leverage, covariances


def step_kernel(longest: int, width: float) -> Floats:
    """The prior of a standardised feature over the steps of a segment."""
    return gp_kernel(np.arange(longest), width, offset=_OFFSET)


def likeliest_width(statistics: list[tuple[Floats, Floats, Floats]], span: float) -> float:
    """The kernel width with the highest marginal likelihood, given each agent's (steps, sums, squares).

    The candidates are fractions of `span`, the steps of a long action.
    """
    longest = statistics[0][0].shape[1]
    widths = np.maximum(np.array(_WIDTHS) * span, 1)
    evidence = np.zeros(len(widths))
    for steps, sums, squares in statistics:
        levels = _noise_levels(steps, sums, squares)
        scaled = steps / levels, sums / levels[..., None]
        evidence += [log_evidence(step_kernel(longest, width), *scaled) for width in widths]
    return float(widths[np.argmax(evidence)])


def _noise_levels(steps: Floats, sums: Floats, squares: Floats) -> Floats:
    """(C, 1) the variance among each class's segments at the same step, averaged over the features."""
    explained = (np.einsum("ckd,ckd->ck", sums, sums) / np.maximum(steps, 1)).sum(axis=1)
    scatter = np.maximum(np.einsum("cii->c", squares) - explained, 0) / sums.shape[2]
    freedom = np.maximum(steps - 1, 0).sum(axis=1)
    pooled = (scatter.sum() + USUAL_NOISE) / (freedom.sum() + 1)
    return ((scatter + 2 * pooled) / (freedom + 2) + _LEAST_NOISE)[:, None]


@kernel
def _sum_along_segments(
    table: Floats, constant: Floats, curvature: Floats, white: Floats, frame: Floats
) -> None:
    """Complete each step's log density in `table`, and add that of the segment which the step extends."""
    n_steps, n_classes, longest = table.shape
    for t in range(n_steps):
        for c in range(n_classes):
            square, own = 0.0, frame[t, c]
            for d in range(white.shape[1]):
                square += white[t, d, c] ** 2
            table[t, c, 0] += constant[c, 0] + curvature[c, 0] * square + own
            # At the first step there is nothing to extend, and no such segment is ever read.
            for k in range(1, longest if t else 0):
                table[t, c, k] += constant[c, k] + curvature[c, k] * square + own + table[t - 1, c, k - 1]
