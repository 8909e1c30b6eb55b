"""Each class's motion: a Gaussian process over the step within the segment (equations 7 to 9)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynseg_lab.core.arrays import Floats, kernel
from dynseg_lab.interaction.gp import condition, gp_kernel, log_evidence
from dynseg_lab.semimarkov.lanes import LANES, WIDE_LANES, aligned, filled, load, load_wide, store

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
        n_past: The density is that of the other features given the first so many, which are earlier steps.
            Errors about the curve then follow a linear system of the class's own.
    """

    means: Floats
    inflation: Floats
    noise: Floats
    weight: float
    n_past: int = 0

    @cached_property
    def _expansion(self) -> tuple[Floats, Floats, Floats]:
        """The log density as constant + curvature · |whitening @ x|² + slopes · x, laid out for the kernel.

        Returns the (C, blocks of steps, 2 + D, `WIDE_LANES`) terms, the (D, D, padded C) whitening, and for
        each class and step in turn, whether it has a step before it.
        """
        n_classes, longest, n_features = self.means.shape
        roots = np.linalg.cholesky(self.noise)
        inverses = np.linalg.inv(roots)
        inverses[:, : self.n_past] = 0  # Each row of a triangular whitening is given those above it.
        white_means = inverses @ self.means.transpose(0, 2, 1)
        log_volume = np.log(np.einsum("cii->ci", roots)[:, self.n_past :]).sum(axis=1, keepdims=True)
        log_volume = log_volume + (n_features - self.n_past) / 2 * np.log(2 * np.pi * self.inflation)
        curvature = -0.5 * self.weight / self.inflation
        padded = np.zeros((n_classes, 2 + n_features, -(-longest // WIDE_LANES) * WIDE_LANES))
        terms = padded[:, :, :longest]
        terms[:, 0] = curvature * (white_means**2).sum(axis=1) - self.weight * log_volume
        terms[:, 1] = curvature
        terms[:, 2:] = -2 * curvature[:, None] * (inverses.transpose(0, 2, 1) @ white_means)
        whitening = np.zeros((n_features, n_features, -(-n_classes // LANES) * LANES))
        whitening[..., :n_classes] = inverses.transpose(1, 2, 0)
        blocks = padded.reshape(n_classes, 2 + n_features, -1, WIDE_LANES).transpose(0, 2, 1, 3)
        return aligned(blocks), whitening, np.sign(np.arange(self.inflation.size + LANES) % longest) * 1.0

    def segment_scores(self, features: Floats, frame: Floats) -> Floats:
        """The (T, C, K) log density of every segment, by its last step, plus its sum of (T, C) `frame`."""
        row, (n_classes, _, n_features) = self.inflation.size, self.means.shape
        if features.shape[1:] != (n_features,) or frame.shape != (len(features), n_classes):
            raise ValueError(f"{n_classes} classes of {n_features} features cannot score {features.shape}.")
        # The kernel reads a row of zeros before the table, and its last store runs past the end.
        table = np.empty(1 + row * (1 + len(features)) + LANES)
        table[: 1 + row] = 0
        _score_segments(features, frame, *self._expansion, table)
        return table[1 + row : -LANES].reshape(len(features), *self.inflation.shape)


def fit_curves(
    steps: Floats, sums: Floats, squares: Floats, width: float, noise: float | None, floor: float
) -> tuple[Floats, Floats, Floats]:
    """`MotionModel`'s arrays: each curve's exact posterior, and its covariance unless `noise` fixes it."""
    n_classes, longest, n_features = sums.shape
    levels = _noise_levels(steps, sums, squares, floor) if noise is None else np.full((n_classes, 1), noise)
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
    covariances = (scatter + borrowed * pooled) / (freedom + borrowed) + floor * np.eye(n_features)
    return means, 1 + leverage, covariances


def step_kernel(longest: int, width: float) -> Floats:
    """The prior of a standardised feature over the steps of a segment."""
    return gp_kernel(np.arange(longest), width, offset=_OFFSET)


def likeliest_width(statistics: list[tuple[Floats, Floats, Floats]], span: float, floor: float) -> float:
    """The kernel width with the highest marginal likelihood, given each agent's (steps, sums, squares).

    The candidates are fractions of `span`, the steps of a long action.
    """
    longest = statistics[0][0].shape[1]
    widths = np.maximum(np.array(_WIDTHS) * span, 1)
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
def _score_segments(
    features: Floats, frame: Floats, terms: Floats, whitening: Floats, extends: Floats, table: Floats
) -> None:
    """Each step's log density, plus the score of the segment that it extends, if `extends` is 1 there.

    Two frames go through together, as loading `terms` is what takes the time. A block that runs past a
    class's last length spills into entries that are written afterwards.
    """
    (frames, n_features), (classes, blocks, depth, _) = features.shape, terms.shape
    row, width = len(extends) - LANES, whitening.shape[2]
    distances, densities = np.empty((2, width)), np.zeros((2, row + WIDE_LANES))
    for t in range(0, frames, 2):
        u = min(t + 1, frames - 1)
        for c in range(0, width, LANES):
            first = second = filled(0.0)
            for i in range(n_features):
                one = other = filled(0.0)
                for j in range(i + 1):
                    weights = load(whitening, (i * n_features + j) * width + c)
                    one, other = one + weights * features[t, j], other + weights * features[u, j]
                first, second = first + one * one, second + other * other
            store(distances, c, first)
            store(distances, width + c, second)
        for c in range(classes):
            for block in range(blocks):
                at = (c * blocks + block) * depth * WIDE_LANES
                constant, curvature = load_wide(terms, at), load_wide(terms, at + WIDE_LANES)
                now = constant + frame[t, c] + curvature * distances[0, c]
                then = constant + frame[u, c] + curvature * distances[1, c]
                for d in range(n_features):
                    slopes = load_wide(terms, at + (2 + d) * WIDE_LANES)
                    now, then = now + slopes * features[t, d], then + slopes * features[u, d]
                at = c * (row // classes) + block * WIDE_LANES
                store(densities, at, now)
                store(densities, at + row + WIDE_LANES, then)
        for step in range(t, u + 1):
            own, before = (step - t) * (row + WIDE_LANES), step * row
            for j in range(0, row, LANES):
                extended = load(extends, j) * load(table, before + j)
                store(table, before + row + 1 + j, load(densities, own + j) + extended)
