"""Actions as spans of the recordings laid end to end."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.spans import covered, recording_of
from dynseg_lab.features.smoothing import white_noise
from dynseg_lab.search.constants import OUTLINE_PHASES


@dataclass(frozen=True, eq=False)
class Actions:
    """Spans that each hold one action. Any frames between them are rest.

    Attributes:
        descriptors: (actions, n), close together for actions that are alike, and 0 for doing nothing.
        proposer: Their source, in words.
        smoothing: The width for velocities, if those describe the actions; 0 if positions do.
        has_rest: False if the spans follow each other without a gap.
    """

    starts: Ints
    stops: Ints
    descriptors: Floats
    proposer: str
    smoothing: float = 0.0
    has_rest: bool = True

    def __len__(self) -> int:
        return len(self.starts)

    @property
    def lengths(self) -> Ints:
        return self.stops - self.starts


def spans_above(levels: Floats, low: float, high: float, bounds: Ints) -> tuple[Ints, Ints]:
    """The starts and stops of the runs above `low` that also pass `high`."""
    above: Bools = levels > low
    edges = np.union1d(np.flatnonzero(np.diff(above)) + 1, bounds)
    chosen = np.maximum.reduceat(levels, edges[:-1]) > max(low, high)
    return edges[:-1][chosen], edges[1:][chosen]


def bridged(starts: Ints, stops: Ints, bounds: Ints, gap: float) -> tuple[Ints, Ints]:
    """The spans, in order, with those less than `gap` apart in one recording made into one."""
    order = np.argsort(starts, kind="stable")
    starts, stops = starts[order], np.maximum.accumulate(stops[order])
    apart = (starts[1:] - stops[:-1] >= gap) | (np.diff(recording_of(starts, bounds)) > 0)
    return starts[np.append(True, apart)], stops[np.append(apart, True)]


def usual_length(lengths: Ints) -> float:
    """The length of the span that a frame is typically in, which brief flickers cannot drag down."""
    return float(np.median(np.repeat(lengths, lengths))) if lengths.sum() else 0.0


def outlines(values: Floats, starts: Ints, stops: Ints, n_phases: int = OUTLINE_PHASES) -> Floats:
    """(spans, phases, D) the mean of each of a few equal parts of each span."""
    edges = starts[:, None] + np.arange(n_phases + 1) * (stops - starts)[:, None] // n_phases
    first, last = edges[:, :-1], np.maximum(edges[:, 1:], edges[:, :-1] + 1)
    running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values, axis=0)])
    return (running[last] - running[first]) / (last - first)[..., None]


def wiggle(values: Floats, starts: Ints, stops: Ints) -> float:
    """The share of the signal's variance that the outlines miss; 0 for short spans, which are all outline."""
    lengths = stops - starts
    if np.average(lengths, weights=lengths) <= 4 * OUTLINE_PHASES:
        return 0.0
    squares = (values[covered(starts, stops, len(values))] ** 2).sum()
    missed = (
        squares - lengths @ (outlines(values, starts, stops) ** 2).mean(axis=1).sum(axis=1)
    ) / lengths.sum()
    noise = np.sum(white_noise(values) ** 2)
    return float((missed - noise) / max(values.var(axis=0).sum() - noise, 1e-9))


def unit_sized(descriptors: Floats) -> Floats:
    """Flat rows with a mean squared length of 1."""
    rows = descriptors.reshape(len(descriptors), -1)
    return rows / (np.sqrt((rows**2).sum(axis=1).mean()) + 1e-9)


def strangeness(descriptors: Floats) -> Floats:
    """Each action's squared distance to its nearest twin, over its size, for the first 200."""
    rows = descriptors[:200]
    sizes = (rows**2).sum(axis=1)
    distances = sizes + sizes[:, None] - 2 * rows @ rows.T + np.diag(np.full(len(rows), np.inf))
    return distances.min(axis=1) / (sizes + 1e-9)
