"""The likelihood of an interval for any H and R (equation 6)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats, floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs import Data, as_recordings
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
    predictions, states, log_densities = np.empty(y.shape), np.empty((len(y), n)), np.empty(len(y))
    mean, covariance = system.initial_mean, system.initial_covariance
    for t in range(len(y)):
        predictions[t], root = H @ mean, np.linalg.inv(np.linalg.cholesky(H @ covariance @ H.T + R))
        surprise, gain = root @ (y[t] - predictions[t]), root @ H @ covariance
        log_densities[t] = np.log(np.diag(root) / np.sqrt(2 * np.pi)).sum() - surprise @ surprise / 2
        states[t] = mean + gain.T @ surprise
        mean = system.F @ states[t] + system.g
        covariance = system.F @ (covariance - gain.T @ gain) @ system.F.T + system.Q
    return Filtered(predictions, states, log_densities)
