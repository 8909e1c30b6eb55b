"""The likelihood of an interval for any H and R (equation 6)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats, floats, kernel
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs import Data, as_recordings
from dynseg_lab.linear.kernels import whiten
from dynseg_lab.linear.system import LinearSystem


@dataclass(frozen=True, eq=False)
class Filtered:
    """One pass of the Kalman filter.

    Attributes:
        predictions: (frames, m) each observation as predicted from those before it.
        states: (frames, n) the state's mean once that observation is in.
        log_densities: (frames,) the factors of equation 6.
    """

    predictions: Floats
    states: Floats
    log_densities: Floats

    @property
    def log_likelihood(self) -> float:
        return float(self.log_densities.sum())


def kalman_filter(
    system: LinearSystem, observations: Data, *, H: ArrayLike | None = None, R: ArrayLike | None = None
) -> Filtered:
    """Filter one (frames, m) interval from the system's initial state. H defaults to I, and R to 0."""
    y = floats(np.vstack([recording.values for recording in as_recordings([observations])]))
    m, n = y.shape[1], len(system.F)
    H, R = floats(np.eye(n) if H is None else H), floats(np.zeros((m, m)) if R is None else R)
    if H.shape != (m, n) or R.shape != (m, m):
        raise InputError(
            f"{m} observed values and {n} states need H of shape {(m, n)} and R of shape {(m, m)}; "
            f"got {H.shape} and {R.shape}."
        )
    spread = H @ system.Q @ H.T + R
    if not np.isfinite(spread).all() or np.linalg.matrix_rank(spread, hermitian=True) < m:
        raise InputError("H Q Hᵀ + R must be finite and invertible. Give a positive definite R.")
    parts = system.F, system.g, system.Q, system.initial_mean, system.initial_covariance
    F, g, Q, mean, covariance = map(floats, parts)
    return Filtered(*_filter(y, F, g, Q, H, R, mean, covariance))


@kernel
def _filter(
    y: Floats, F: Floats, g: Floats, Q: Floats, H: Floats, R: Floats, mean: Floats, covariance: Floats
) -> tuple[Floats, Floats, Floats]:
    predictions, states, log_densities = np.empty(y.shape), np.empty((len(y), len(F))), np.empty(len(y))
    for t in range(len(y)):
        root = H @ covariance @ H.T + R
        constant = whiten(root)
        predictions[t] = H @ mean
        surprise, gain = root @ (y[t] - predictions[t]), root @ H @ covariance
        log_densities[t] = constant - 0.5 * (surprise @ surprise)
        states[t] = mean + gain.T @ surprise
        mean = F @ states[t] + g
        covariance = F @ (covariance - gain.T @ gain) @ F.T + Q
        covariance = (covariance + covariance.T) / 2
    return predictions, states, log_densities
