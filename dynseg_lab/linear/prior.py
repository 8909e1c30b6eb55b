"""The paper's way of estimating a system from few frames, and ours, as two sets of numbers."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import check_choice, check_number
from dynseg_lab.features.steps import with_past
from dynseg_lab.linear.identification import Prior, identify
from dynseg_lab.linear.ridge import StepPairs

PRESETS = ("default", "paper")


def make_prior(sequences: list[Floats], preset: str = "default", delta: float | None = None) -> Prior:
    """The prior of a preset, in the units of `sequences`. The default's is one system for all the data."""
    check_choice("preset", preset, PRESETS)
    check_number("delta", delta, least=0, optional=True)
    values = np.vstack(sequences)
    # Without a floor, the errors of a noiseless path drown in the rounding of its moments.
    noise = StepPairs.of(sequences, offset=True).noise() + 1e-7 * np.diag(values.var(axis=0))
    n, spread = len(noise), np.cov(values.T, bias=True) + noise
    deviation = float(np.sqrt(np.trace(spread) / n))
    if preset == "paper":
        prior = Prior(np.zeros((n, n)), deviation, noise, 0.01, spread, 0.01, offset=False, restarts=True)
    else:
        gentle = float(np.sqrt(0.2 * np.trace(noise)))
        prior = Prior(identify(sequences).F, gentle, noise, 0.6 * n, spread, 0.6 * n, by_size=True)
    # A trace of δ keeps the recursive update well posed while an interval is shorter than the dimension.
    return replace(prior, delta=max(prior.delta if delta is None else float(delta), 1e-4 * deviation))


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
    return replace(prior, F=F, noise=noise, delta=delta)
