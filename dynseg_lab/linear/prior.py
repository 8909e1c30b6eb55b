"""What a system is drawn toward when it has few frames: the pooled data's own behaviour."""

from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats, floats
from dynseg_lab.core.errors import check_choice, check_number
from dynseg_lab.features.steps import with_past
from dynseg_lab.linear.identification import pooled_system

PRESETS = ("default", "paper")


class Prior(NamedTuple):
    """How every system in a merge or in EM is estimated. A tuple, so that kernels can take it.

    Attributes:
        F, delta: Equation 5 shrinks toward this matrix with this δ. The paper's is zero.
        offset: Whether systems have an offset g.
        noise, noise_frames: Q is estimated as if this many more steps had this covariance.
        spread, spread_frames: The same for the initial state.
        restarts: Whether an interval starts afresh from its system's initial state, as in equation 6, or
            continues from the frame before it.
        position_weight: How much each frame also counts as a draw from the initial state, which then tells
            classes apart by where they sit.
    """

    F: Floats
    delta: float
    offset: bool
    noise: Floats
    noise_frames: float
    spread: Floats
    spread_frames: float
    restarts: bool
    position_weight: float


def make_prior(sequences: list[Floats], preset: str = "default", delta: float | None = None) -> Prior:
    """The prior of a preset, in the units of `sequences`."""
    check_choice("preset", preset, PRESETS)
    check_number("delta", delta, least=0, optional=True)
    pooled, noise = pooled_system(sequences)
    # Without a floor, the errors of a noiseless path drown in the rounding of its moments.
    noise = floats(noise + 1e-7 * np.diag(np.vstack(sequences).var(axis=0)))
    n, paper = len(noise), preset == "paper"
    spread = floats(np.cov(np.vstack(sequences).T, bias=True) + noise)
    deviation = float(np.sqrt(np.trace(spread) / n))
    if delta is None:
        delta = deviation if paper else np.sqrt(0.2 * np.trace(noise))
    # A trace of δ keeps the recursive update well posed while an interval is shorter than the dimension.
    delta = max(float(delta), 1e-4 * deviation)
    if paper:
        return Prior(np.zeros((n, n)), delta, False, noise, 0.01, spread, 0.01, True, 0.0)
    return Prior(floats(pooled), delta, True, noise, 0.6 * n, spread, 0.6 * n, False, 0.0)


def with_lags(prior: Prior, sequences: list[Floats], lags: int) -> Prior:
    """The same prior for systems that predict a step from the last `lags`; F becomes (n, lags · n)."""
    if lags == 1:
        return prior
    n = len(prior.F)
    stacked = with_past(sequences, lags)
    stacked -= stacked.mean(axis=0)
    present, past = stacked[:, :n], stacked[:, n:]
    F = np.linalg.solve(past.T @ past + prior.delta**2 * np.eye(lags * n), past.T @ present).T
    errors = present - past @ F.T
    noise = (errors.T @ errors + prior.noise) / len(errors)
    delta = prior.delta * float(np.sqrt(np.trace(noise) / np.trace(prior.noise)))
    return prior._replace(F=floats(F), noise=floats(noise), delta=delta)


def firmer(prior: Prior, factor: float) -> Prior:
    """The same prior, worth `factor` times as many frames."""
    return prior._replace(
        delta=prior.delta * factor**0.5,
        noise_frames=prior.noise_frames * factor,
        spread_frames=prior.spread_frames * factor,
    )
