"""Frames as steps: how many to average into one, how far to trust each, and shifts and blocks of them."""

from typing import TypeVar

import numpy as np
from scipy.signal import find_peaks, welch

from dynseg_lab.core.arrays import Floats, Ints

Rows = TypeVar("Rows", Floats, Ints)

# A step should change the state by about this share of its variance.
_STEP_CHANGE = 0.05
# Doubling the lag multiplies the change by 4 on a smooth path and by 2 on a random walk.
_SMOOTH_GROWTH = 2.8
_FEWEST_STEPS, _STEPS_FOR_PERIOD = 200, 20_000


def find_stride(sequences: list[Floats]) -> int:
    """How many frames to average into one step.

    On an oversampled path every system predicts the next frame equally well, so none can be told apart.
    """
    variance = np.vstack(sequences).var(axis=0).sum()
    most = min(sum(map(len, sequences)) // _FEWEST_STEPS, min(map(len, sequences)) // 4)

    def change(lag: int) -> float:
        thin = max(1, lag // 2)
        return (
            float(np.sum(np.vstack([x[lag::thin] - x[:-lag:thin] for x in sequences]) ** 2, axis=1).mean())
            / 2
        )

    stride, lag = 1, 2
    while lag <= most and (near := change(lag)) < _STEP_CHANGE * variance:
        if change(2 * lag) > _SMOOTH_GROWTH * near:
            stride = lag
        lag += 1 + lag // 8
    return stride


def coarsen(states: Floats, stride: int) -> Floats:
    """The mean of each block of `stride` frames."""
    if stride == 1:
        return states
    starts = np.arange(0, len(states), stride)
    return np.add.reduceat(states, starts) / np.diff(starts, append=len(states))[:, None]


def shifted(states: Rows, shifts: Ints) -> Rows:
    """Each frame as the frames at these offsets from it, side by side. Past its ends a sequence rests."""
    rows = np.arange(len(states))[:, None] + shifts
    return states.take(rows, axis=0, mode="clip").reshape(len(states), -1)


def with_past(sequences: list[Floats], lags: int) -> Floats:
    """Each step beside the `lags` before it, the latest first, for sequences laid end to end."""
    return np.vstack([shifted(x, -np.arange(lags + 1)) for x in sequences])


def whitened(rows: Floats, floor: float = 1e-9) -> Floats:
    """Centred `rows` with the identity as their covariance, after `floor` is added to its diagonal."""
    covariance = rows.T @ rows / len(rows) + floor * np.eye(rows.shape[1])
    return rows @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def usual_period(sequences: list[Floats]) -> float:
    """The period, in steps, at which half of the variance is slower and half faster."""
    values = np.vstack(excerpts(sequences, _STEPS_FOR_PERIOD))
    frequencies, power = welch(values, nperseg=min(512, len(values)), axis=0)
    below = np.cumsum(power.sum(axis=1))
    return float(1 / max(frequencies[np.searchsorted(below, below[-1] / 2)], 1 / 512))


def steady_period(sequences: list[Floats], likeness: float, longest: int) -> int:
    """The lag, up to `longest`, at which the data comes back to a correlation above `likeness`; else 0."""
    x = np.vstack(excerpts(sequences, _STEPS_FOR_PERIOD))
    x = x - x.mean(axis=0)
    power = np.sum(np.abs(np.fft.rfft(x, len(x) + longest, axis=0)) ** 2, axis=1)
    products = np.fft.irfft(power, len(x) + longest)[: min(longest, len(x) // 2) + 1]
    peaks = find_peaks(products / (products[0] or 1.0), height=likeness, prominence=likeness)[0]
    return int(peaks[0]) if len(peaks) else 0


def excerpts(sequences: list[Rows], most: int, shortest: int = 0) -> list[Rows]:
    """The sequences if they hold at most `most` steps; else about that many, in runs spread over them all."""
    if sum(map(len, sequences)) <= most:
        return sequences
    length = max(most // 24, shortest, 100)
    runs = [run for x in sequences for run in np.array_split(x, max(1, len(x) // length))]
    count = max(1, round(len(runs) * most / sum(map(len, runs))))
    return [runs[i] for i in np.linspace(0, len(runs) - 1, count).round().astype(int)]
