"""Exact Gaussian-process regression from a count and a sum per input (equations 7 and 8)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats, floats, kernel
from dynseg_lab.core.errors import InputError, check_number

MOST_INPUTS = 2000


def gp_kernel(inputs: ArrayLike, width: float, amplitude: float = 1.0, offset: float = 0.0) -> Floats:
    """k(i, j) = amplitude² · exp(−(i − j)² / (2 · width²)) + offset², for every pair of `inputs`."""
    scaled = np.asarray(inputs, dtype=np.float64) / width
    return amplitude**2 * np.exp(-0.5 * (scaled[:, None] - scaled) ** 2) + offset**2


def condition(prior: Floats, precisions: Floats) -> tuple[Floats, float]:
    """Equations 7 and 8: n curves' (n, K, K) posterior covariances. `precisions` (n, K) is count / noise.

    A posterior mean is its matrix times the sums at each input, over the noise, so the cost does not depend
    on the number of observations. Also returns Σ log det(I + prior · diag(precisions)).
    """
    covariances = np.tile(prior, (len(precisions), 1, 1))
    return covariances, _observe(covariances, floats(precisions))


def log_evidence(prior: Floats, precisions: Floats, scaled_sums: Floats) -> float:
    """The part of the log marginal likelihood that depends on the prior; `scaled_sums` is sums / noise."""
    covariances, log_determinant = condition(prior, precisions)
    return (
        float(np.vdot(scaled_sums, covariances @ scaled_sums) - scaled_sums.shape[-1] * log_determinant) / 2
    )


@kernel
def _observe(covariances: Floats, precisions: Floats) -> float:
    """Condition on one input at a time, in place: each is a rank-one update."""
    log_determinant = 0.0
    for curve in range(len(covariances)):
        covariance = covariances[curve]
        for k in range(len(covariance)):
            if precisions[curve, k] > 0:
                seen = covariance[k].copy()
                surprise = 1 + precisions[curve, k] * max(seen[k], 0.0)
                log_determinant += np.log(surprise)
                for i in range(len(seen)):
                    gain = seen[i] * precisions[curve, k] / surprise
                    for j in range(len(seen)):
                        covariance[i, j] -= gain * seen[j]
    return log_determinant


@dataclass(frozen=True, eq=False)
class GPPosterior:
    """A Gaussian process on `grid`, after seeing some points.

    Attributes:
        grid, mean: (n,).
        covariance: (n, n) of the curve itself.
        noise: The variance that an observation adds.
    """

    grid: Floats
    mean: Floats
    covariance: Floats
    noise: float

    @property
    def spread(self) -> Floats:
        """The curve's standard deviation."""
        return np.sqrt(np.maximum(np.diag(self.covariance), 0))

    @property
    def observation_spread(self) -> Floats:
        """The standard deviation of a new observation, noise included."""
        return np.sqrt(self.spread**2 + self.noise)

    def draw(self, n_curves: int = 1, random_state: int | None = 0) -> Floats:
        """(n_curves, n) curves. With one seed they change smoothly as the posterior does."""
        variances, axes = np.linalg.eigh(self.covariance)
        root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
        return self.mean + np.random.default_rng(random_state).normal(size=(n_curves, len(root))) @ root


def gp_posterior(
    inputs: ArrayLike,
    outputs: ArrayLike,
    grid: ArrayLike,
    *,
    width: float = 3.0,
    amplitude: float = 1.0,
    offset: float = 0.0,
    noise: float = 0.1,
) -> GPPosterior:
    """The posterior on `grid` given the points (inputs, outputs); with no points, the prior.

    `noise` is a variance. The other settings are those of `gp_kernel`.

    Example:
        >>> gp_posterior([0, 1, 1, 4], [0.0, 0.9, 1.1, 0.2], [1, 4], width=1.5).mean.round(1)
        array([0.9, 0.2])
    """
    check_number("width", width, least=1e-9)
    check_number("amplitude", amplitude, least=0)
    check_number("offset", offset, least=0)
    check_number("noise", noise, least=1e-9)
    x, y, at = (np.ravel(np.asarray(values, dtype=np.float64)) for values in (inputs, outputs, grid))
    if len(x) != len(y) or not np.isfinite(np.concatenate([x, y, at])).all():
        raise InputError(f"Give finite numbers, one output per input; got {len(x)} and {len(y)}.")
    places, index = np.unique(np.concatenate([x, at]), return_inverse=True)
    if len(places) > MOST_INPUTS:
        raise InputError(f"There are {len(places):,} distinct inputs; the limit is {MOST_INPUTS:,}.")
    seen, asked = index[: len(x)], index[len(x) :]
    counts, sums = np.bincount(seen, minlength=len(places)), np.bincount(seen, y, len(places))
    covariance = condition(gp_kernel(places, width, amplitude, offset), counts[None] / noise)[0][0]
    return GPPosterior(at, covariance[asked] @ sums / noise, covariance[np.ix_(asked, asked)], noise)
