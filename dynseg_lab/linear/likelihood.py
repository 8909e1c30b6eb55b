"""Equation 6 for H = I and R = 0, where the Kalman filter's prediction is simply F xₜ₋₁ + g.

log L = log N(x₁ | initial state) + Σₜ log N(xₜ | F xₜ₋₁ + g, Q)
"""

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.linear.statistics import Moments, Steps
from dynseg_lab.linear.system import Systems
from dynseg_lab.linear.tempering import Tempering

_CACHED_VALUES = 100_000


def log_densities(
    steps: Steps, systems: Systems, restarts: bool, tempering: Tempering
) -> tuple[Floats, Floats, Floats | float]:
    """The (T, C) terms for each row inside an interval and as the first of one, and its weight in a refit."""
    noises = tempering.reshaped(systems.Q)
    inside, weights = tempering.softened(_log_normal(steps.z, systems.F, systems.g, noises), noises)
    opens = steps.opens(restarts)
    placed = np.ones(len(steps), bool) if tempering.position else opens
    initial = systems.F[..., :0], systems.initial_mean, systems.initial_covariance
    positions = _log_normal(steps.z[placed, : 1 + steps.n], *initial)
    if tempering.position:
        inside += tempering.position * positions
    first = inside.copy()
    first[opens] = positions[opens[placed]]
    # No step leads into a sequence, and the score of one that seems to could swamp the running sums.
    inside[steps.bounds[:-1]] = first[steps.bounds[:-1]]
    return inside, first, weights


def flattened(moments: Moments) -> Floats:
    """A row for each system's intervals, whose inner product with `coefficients` is log L."""
    return np.hstack([part.reshape(len(moments), -1) for part in (moments.steps, moments.starts)])


def coefficients(systems: Systems) -> Floats:
    """A row for each system. log L is linear in the moments, so no frame need be looked at again."""
    forms = []
    initial = systems.F[..., :0], systems.initial_mean, systems.initial_covariance
    for parts in ((systems.F, systems.g, systems.Q), initial):
        errors, constants = white_errors(*parts)
        forms.append(-0.5 * errors.mT @ errors)
        forms[-1][:, 0, 0] += constants
    return flattened(Moments(*forms))


def white_errors(F: Floats, g: Floats, Q: Floats) -> tuple[Floats, Floats]:
    """The matrices that turn z = (1, xₜ, xₜ₋₁) into Q^-½ (xₜ − F xₜ₋₁ − g), and each log density's peak."""
    roots = np.linalg.inv(np.linalg.cholesky(Q))
    peaks = np.log(np.einsum("cii->ci", roots) / np.sqrt(2 * np.pi)).sum(axis=1)
    return np.concatenate([-roots @ g[..., None], roots, -roots @ F], axis=2), peaks


def _log_normal(z: Floats, F: Floats, g: Floats, Q: Floats) -> Floats:
    errors, peaks = white_errors(F, g, Q)
    count, n, _ = errors.shape
    matrix, squares = errors.reshape(count * n, -1).T, np.empty((len(z), count))
    size = 1 + _CACHED_VALUES // (count * n)
    for first in range(0, len(z), size):
        white = (z[first : first + size] @ matrix).reshape(-1, count, n)
        np.einsum("tci,tci->tc", white, white, out=squares[first : first + size])
    return peaks - 0.5 * squares
