"""Subspace identification of the observation matrix H (equation 2) from stacked frames."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.features.steps import shifted
from dynseg_lab.inputs import Data
from dynseg_lab.linear.identification import state_sequences


@dataclass(frozen=True, eq=False)
class Subspace:
    """yₜ = mean + H xₜ + noise of covariance R, where the state xₜ sums up the last few frames.

    Attributes:
        H, R: (m, n) and (m, m).
        encoder: (n, m · lags) from the stacked frames yₜ, yₜ₋₁, … to xₜ.
    """

    H: Floats
    R: Floats
    mean: Floats
    encoder: Floats

    @classmethod
    def of_lags(cls, width: int, lags: int) -> "Subspace":
        """The state is the last `lags` frames themselves, the latest first."""
        return cls(
            np.eye(width, width * lags), np.zeros((width, width)), np.zeros(width), np.eye(width * lags)
        )

    def states(self, observations: Floats) -> Floats:
        """(frames, m) observations as (frames, n) states. Before its start a sequence is taken to rest."""
        lags = self.encoder.shape[1] // len(self.mean)
        return shifted(observations - self.mean, -np.arange(lags)) @ self.encoder.T

    def observe(self, states: Floats) -> Floats:
        return states @ self.H.T + self.mean


def identify_subspace(observations: Data, n_states: int, *, n_lags: int = 3) -> Subspace:
    """Find the `n_states` combinations of the last `n_lags` frames that best predict this one and the next.

    The state can then hold a velocity, which no single frame shows. There may be fewer states than asked
    for, if the data spans fewer.
    """
    check_count("n_states", n_states)
    check_count("n_lags", n_lags)
    sequences = state_sequences(observations)
    width = sequences[0].shape[1]
    if n_states > width * n_lags:
        raise InputError(f"{n_lags} frames of {width} values cannot give {n_states} states. Raise n_lags.")
    mean = np.vstack(sequences).mean(axis=0)
    past, future = (
        np.vstack([shifted(y - mean, sign * np.arange(n_lags)) for y in sequences]) for sign in (-1, 1)
    )
    prediction = np.linalg.lstsq(past, future, rcond=1e-8)[0]
    _, singular, axes = np.linalg.svd(past @ prediction, full_matrices=False)
    n_states = max(1, min(n_states, int((singular > 1e-7 * singular[0]).sum())))
    encoder = (prediction @ axes[:n_states].T).T / np.sqrt(n_lags)
    states, present = past @ encoder.T, past[:, :width]
    H = np.linalg.lstsq(states, present)[0].T
    missed = present - states @ H.T
    floor = 1e-9 * (np.mean(present**2) or 1.0) * np.eye(width)
    return Subspace(H, missed.T @ missed / len(missed) + floor, mean, encoder)
