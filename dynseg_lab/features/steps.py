"""Frames as steps: how many to average into one, how far to trust each, and shifts and blocks of them."""

from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dynseg_lab.core.arrays import Floats, Ints

Rows = TypeVar("Rows", Floats, Ints)

# A step should change the state by about this share of its variance.
_STEP_CHANGE = 0.05
# Doubling the lag multiplies the change by 4 on a smooth path and by 2 on a random walk.
_SMOOTH_GROWTH = 2.8
_FEWEST_STEPS = 200
_NEIGHBOURS = 10  # on each side
# A squared error this many times its neighbours' median is past what a Gaussian gives, in one dimension too.
_WILD = 6.0
_LEAST_USUAL = 0.05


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


def trust(white: Floats) -> Floats:
    """A weight for each row of white errors: 1, or less where it is wild beside its neighbours."""
    squares = np.mean(white**2, axis=1)
    around = sliding_window_view(np.pad(squares, _NEIGHBOURS, "symmetric"), 2 * _NEIGHBOURS + 1)
    usual = np.sort(around, axis=1)[:, _NEIGHBOURS]
    limit = _WILD * (1 + 2 / white.shape[1]) * (usual + _LEAST_USUAL * np.median(usual)) + 1e-6
    return (limit / np.maximum(squares, limit)) ** 2


def shifted(states: Rows, shifts: Ints) -> Rows:
    """Each frame as the frames at these offsets from it, side by side. Past its ends a sequence rests."""
    rows = np.arange(len(states))[:, None] + shifts
    return states.take(rows, axis=0, mode="clip").reshape(len(states), -1)


def with_past(sequences: list[Floats], lags: int) -> Floats:
    """Each step beside the `lags` before it, the latest first, for sequences laid end to end."""
    return np.vstack([shifted(x, -np.arange(lags + 1)) for x in sequences])


def block_bounds(lengths: list[int], size: int) -> tuple[Ints, Ints]:
    """Blocks of `size` steps over sequences laid end to end: their bounds, and each sequence's first."""
    ends = np.cumsum([0, *lengths])
    starts = [np.arange(start, stop, size) for start, stop in pairwise(ends)]
    return np.concatenate([*starts, ends[-1:]]), np.cumsum([0, *map(len, starts)])


def excerpts(sequences: list[Rows], most: int, shortest: int = 0) -> list[Rows]:
    """The sequences if they hold at most `most` steps; else about that many, in runs spread over them all."""
    if sum(map(len, sequences)) <= most:
        return sequences
    length = max(most // 24, shortest, 100)
    runs = [run for x in sequences for run in np.array_split(x, max(1, len(x) // length))]
    count = max(1, round(len(runs) * most / sum(map(len, runs))))
    return [runs[i] for i in np.linspace(0, len(runs) - 1, count).round().astype(int)]
