"""Sums, draws and the best of all segmentations, each in O(T·C·(K + C))."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.semimarkov.recursions import (
    Trellis,
    backward_pass,
    expected_transitions,
    forward_pass,
    sample_backward,
)
from dynseg_lab.semimarkov.scores import Scores, Tables

SegmentTable = Callable[[slice], Floats]

# A part of the segment table that is this small is still in the processor's cache when it is read.
_CHUNK_ENTRIES = 250_000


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
    tables = scores.tables()
    begins, ends, _ = _backward(tables, np.full(tables.begin.shape, -np.inf))
    return Messages(begins, ends, float(np.logaddexp.reduce(tables.initial + tables.begin[0] + begins[0])))


def posteriors(scores: Scores) -> Posteriors:
    """Everything that an EM step needs."""
    tables = scores.tables()
    ahead = _forward(tables)
    opening, closing = ahead.begins - ahead.log_likelihood, ahead.ends - ahead.log_likelihood
    begins, ends, counts = _backward(tables, opening)
    starts, stops = np.exp(opening + begins), np.exp(closing + ends)
    frames = np.maximum(np.cumsum(starts - stops, axis=0) + stops, 0)
    frames /= frames.sum(axis=1, keepdims=True)
    transitions = expected_transitions(closing[:-1], tables.transition, (tables.begin + begins)[1:])
    return Posteriors(frames, starts, transitions, counts[0], counts[1], ahead.log_likelihood)


def sample(scores: Scores, rng: np.random.Generator, messages: Messages | None = None) -> Segmentation:
    """One exact draw, by forward filtering and backward sampling. Pass ``forward(scores)`` to reuse it."""
    tables = scores.tables()
    messages = messages or _forward(tables)
    if messages.ends.shape != tables.end.shape:
        raise InputError("These messages were computed from other scores.")
    trellis = _trellis(tables, None, rng)._replace(begins=floats(messages.begins), ends=floats(messages.ends))
    return Segmentation(*sample_backward(tables, trellis))


def viterbi(scores: Scores) -> Segmentation:
    """The segmentation with the highest score."""
    tables = scores.tables()
    trellis = _trellis(tables, None, None)
    _fill(tables, trellis, maximise=True)
    return Segmentation(*sample_backward(tables, trellis))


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
    if bounds[0] != 0 or bounds[-1] != len(tables.end) or (bounds[1:] <= bounds[:-1]).any():
        raise InputError(f"bounds must rise from 0 to {len(tables.end)}; got {bounds}.")
    trellis = _trellis(tables, bounds, rng)
    if segment_table:
        trellis = trellis._replace(lengths=np.empty(tables.end.shape, np.int64))
    total = _fill(tables, trellis, maximise=rng is None, segment_table=segment_table)
    return *sample_backward(tables, trellis), total


def _trellis(tables: Tables, bounds: Ints | None, rng: np.random.Generator | None) -> Trellis:
    frames, classes = tables.end.shape
    edges = np.array([0, frames] if bounds is None else bounds, np.int64)
    uniforms = np.full((frames, 2), -1.0) if rng is None else rng.random((frames, 2))
    begins, ends = np.empty((2, frames, classes))
    return Trellis(edges, begins, ends, uniforms, np.empty((0, classes), np.int64))


def _forward(tables: Tables) -> Messages:
    trellis = _trellis(tables, None, None)
    return Messages(trellis.begins, trellis.ends, _fill(tables, trellis, maximise=False))


def _backward(tables: Tables, weights: Floats) -> tuple[Floats, Floats, Floats]:
    (begins, ends), counts = np.empty((2, *weights.shape)), np.zeros((2, *tables.duration.shape))
    backward_pass(tables, weights, begins, ends, counts)
    return begins, ends, counts


def _fill(
    tables: Tables, trellis: Trellis, *, maximise: bool, segment_table: SegmentTable | None = None
) -> float:
    """Run the forward pass, and return the sum of the recordings' scores."""
    frames, (classes, longest) = len(tables.end), tables.duration.shape
    size = max(_CHUNK_ENTRIES // tables.duration.size, 8 * longest) if segment_table else frames
    for first in range(0, frames, size):
        stop, lead, chunk = min(first + size, frames), min(first, longest - 1), tables
        if segment_table:
            chunk = tables._replace(segment=floats(segment_table(slice(first - lead, stop))[lead:]))
            if chunk.segment.shape != (stop - first, classes, longest):
                raise InputError(f"segment_table gave {chunk.segment.shape} for {stop - first} frames.")
        forward_pass(chunk, trellis, first, stop, maximise)
    total_of = np.max if maximise else np.logaddexp.reduce
    totals = total_of(trellis.ends[trellis.bounds[1:] - 1], axis=1)
    if not math.isfinite(total := float(totals.sum())):
        length = np.diff(trellis.bounds)[np.argmin(np.isfinite(totals))]
        raise InputError(f"No segmentation of {length} frames has a finite score; allow other lengths.")
    return total
