"""Sums, draws and the best of all segmentations, each in O(T·C·(K + C))."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.semimarkov import kernels
from dynseg_lab.semimarkov.lanes import LANES
from dynseg_lab.semimarkov.scores import Scores

SegmentTable = Callable[[slice], Floats]

# A part of the segment table that is this small is still in the processor's cache when it is read.
_CHUNK_ENTRIES = 250_000
_NONE = np.empty((0, 0))


@dataclass(frozen=True, eq=False)
class Messages:
    """The (T, C) log tables of one pass.

    Forward, ``begins[t, c]`` sums all that leads to a segment of class c opening at frame t, its `begin`
    score included, and ``ends[t, c]`` all up to its closing with frame t. Backward, they sum all the rest.
    """

    begins: Floats
    ends: Floats
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class Posteriors:
    """Probabilities and expected counts, given the whole recording.

    Attributes:
        frames: (T, C) that frame t has class c.
        starts: (T, C) that a segment of class c starts at frame t.
        transitions: (C, C) expected counts.
        durations, last_durations: (C, K) expected counts of complete segments, and of the last one.
    """

    frames: Floats
    starts: Floats
    transitions: Floats
    durations: Floats
    last_durations: Floats
    log_likelihood: float


def forward(scores: Scores) -> Messages:
    """The forward table, and the log of the summed score of all segmentations."""
    return _forward(scores.tables())


def backward(scores: Scores) -> Messages:
    """The backward table; its likelihood is the forward one."""
    initial, *tables = scores.tables()
    transition, duration, last_duration, begin, end, segment = tables
    no_counts = np.full(begin.shape, -np.inf)
    begins, ends, _ = kernels.backward_pass(
        transition, duration, last_duration, begin, end, segment, no_counts
    )
    return Messages(begins, ends, float(np.logaddexp.reduce(initial + begin[0] + begins[0])))


def posteriors(scores: Scores) -> Posteriors:
    """Everything that an EM step needs."""
    tables = scores.tables()
    ahead = _forward(tables)
    weights = ahead.begins - ahead.log_likelihood
    begins, ends, counts = kernels.backward_pass(*tables[1:], weights)
    starts, stops = np.exp(weights + begins), np.exp(ahead.ends + ends - ahead.log_likelihood)
    frames = np.maximum(np.cumsum(starts - stops, axis=0) + stops, 0)
    frames /= frames.sum(axis=1, keepdims=True)
    before, after = ahead.ends[:-1] - ahead.log_likelihood, (tables[4] + begins)[1:]
    transitions = kernels.expected_transitions(before, tables[1], after, stops)
    return Posteriors(frames, starts, transitions, counts[0], counts[1], ahead.log_likelihood)


def sample(scores: Scores, rng: np.random.Generator, messages: Messages | None = None) -> Segmentation:
    """One exact draw, by forward filtering and backward sampling. Pass ``forward(scores)`` to reuse it."""
    tables = scores.tables()
    bounds, uniforms = _whole(tables), rng.random((len(tables[4]), 2))
    messages = messages or _forward(tables)
    if messages.ends.shape != tables[4].shape:
        raise InputError("These messages were computed from other scores.")
    return Segmentation(
        *_trace(tables, bounds, uniforms, floats(messages.begins), floats(messages.ends), _NONE)
    )


def viterbi(scores: Scores) -> Segmentation:
    """The segmentation with the highest score."""
    tables = scores.tables()
    return Segmentation(*_draw(tables, _whole(tables), None, None)[:2])


def draw_each(
    scores: Scores, bounds: Ints, rng: np.random.Generator | None, segment_table: SegmentTable | None = None
) -> tuple[Ints, Ints, float]:
    """`sample`, or `viterbi` if there is no `rng`, for recordings whose tables are laid end to end.

    Args:
        bounds: The recordings' edges, from 0 to T.
        segment_table: Makes `segment` for a slice of the frames, in which the segments that begin before
            the slice may have any score. The whole table is then never held.

    Returns:
        The stops and labels of all segments, and the summed log-likelihood (or best score).
    """
    tables = scores.tables()
    if bounds[0] != 0 or bounds[-1] != len(tables[4]) or (bounds[1:] <= bounds[:-1]).any():
        raise InputError(f"bounds must rise from 0 to {len(tables[4])}; got {bounds}.")
    return _draw(tables, np.array(bounds, np.int64), rng, segment_table)


def _draw(
    tables: tuple[Floats, ...], bounds: Ints, rng: np.random.Generator | None, make: SegmentTable | None
) -> tuple[Ints, Ints, float]:
    uniforms = np.full((bounds[-1], 2), -1.0) if rng is None else rng.random((bounds[-1], 2))
    begins, ends, drawn, total = _filter(tables, bounds, rng is None, uniforms, make)
    return *_trace(tables, bounds, uniforms, begins, ends, drawn), total


def _whole(tables: tuple[Floats, ...]) -> Ints:
    return np.array([0, len(tables[4])], np.int64)


def _forward(tables: tuple[Floats, ...]) -> Messages:
    begins, ends, _, total = _filter(tables, _whole(tables), False, _NONE, None)
    return Messages(begins[:, : len(tables[0])], ends[:, : len(tables[0])], total)


def _filter(
    tables: tuple[Floats, ...], bounds: Ints, maximise: bool, uniforms: Floats, make: SegmentTable | None
) -> tuple[Floats, Floats, Floats, float]:
    """The padded tables of `kernels.forward_pass`, and the sum of the recordings' scores."""
    initial, transition, duration, last_duration, begin, end, segment = tables
    (classes, longest), frames = duration.shape, len(begin)
    begins, ends, *more = np.empty((3 if make else 2, frames, -(-classes // LANES) * LANES))
    drawn = more[0] if make else _NONE
    size = max(_CHUNK_ENTRIES // duration.size, 8 * longest) if make else frames
    for first in range(0, frames, size):
        stop, lead = min(first + size, frames), min(first, longest - 1)
        if make:
            segment = floats(make(slice(first - lead, stop))[lead:])
            if segment.shape != (stop - first, classes, longest):
                raise InputError(f"segment_table gave the shape {segment.shape} for {stop - first} frames.")
        chunk = initial, transition, duration, last_duration, begin, end, segment
        kernels.forward_pass(*chunk, bounds, first, stop, maximise, uniforms, begins, ends, drawn)
        del chunk, segment  # The next chunk can then take this one's memory.
    totals = np.logaddexp.reduce(ends[bounds[1:] - 1, :classes], axis=1)
    if not math.isfinite(total := float(totals.sum())):
        length = np.diff(bounds)[np.argmin(np.isfinite(totals))]
        raise InputError(f"No segmentation of {length} frames has a finite score; allow other lengths.")
    return begins, ends, drawn, total


def _trace(
    tables: tuple[Floats, ...], bounds: Ints, uniforms: Floats, begins: Floats, ends: Floats, drawn: Floats
) -> tuple[Ints, Ints]:
    found = np.empty((2, len(ends)), np.int64)
    first = kernels.trace_back(
        tables[1], tables[2], tables[3], tables[6], bounds, uniforms, begins, ends, drawn, found
    )
    return found[0, first:].copy(), found[1, first:].copy()
