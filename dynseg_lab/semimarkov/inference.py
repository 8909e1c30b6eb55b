"""Sums, draws and the best of all segmentations, each in O(T·C·(K + C))."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.errors import InputError
from dynseg_lab.segmentation import Segmentation
from dynseg_lab.semimarkov import kernels
from dynseg_lab.semimarkov.scores import Scores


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
    return _forward(scores.tables(), maximise=False)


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
    ahead = _forward(tables, maximise=False)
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
    messages = messages or _forward(tables, maximise=False)
    return _trace(tables, messages, rng.random((len(messages.ends), 2)))


def viterbi(scores: Scores) -> Segmentation:
    """The segmentation with the highest score."""
    tables = scores.tables()
    messages = _forward(tables, maximise=True)
    return _trace(tables, messages, np.full((len(messages.ends), 2), -1.0))


def draw_each(
    scores: Scores,
    bounds: Ints,
    rng: np.random.Generator | None,
    segment_table: Callable[[slice], Floats] | None = None,
) -> tuple[Ints, Ints, float]:
    """`sample`, or `viterbi` if there is no `rng`, for recordings whose tables are laid end to end.

    Args:
        bounds: The recordings' edges, from 0 to T.
        segment_table: Makes `segment` for one recording's frames, so that it is used while still in cache.

    Returns:
        The stops and labels of all segments, and the summed log-likelihood (or best score).
    """
    initial, transition, duration, last_duration, begin, end, segment = scores.tables()
    if bounds[0] != 0 or bounds[-1] != len(begin) or (bounds[1:] <= bounds[:-1]).any():
        raise InputError(f"bounds must rise from 0 to {len(begin)}; got {bounds}.")
    uniforms = np.full((len(begin), 2), -1.0) if rng is None else rng.random((len(begin), 2))
    stops, labels, total = [], [], 0.0
    for first, stop in pairwise(bounds.tolist()):
        own = slice(first, stop)
        table = segment[own] if segment_table is None else segment_table(own)
        if segment_table is not None and table.shape != (stop - first, *duration.shape):
            raise InputError(f"segment_table gave the shape {table.shape} for {stop - first} frames.")
        tables = (initial, transition, duration, last_duration, begin[own], end[own], table)
        ahead = _forward(tables, maximise=rng is None)
        found = kernels.trace_back(*tables[1:4], table, ahead.begins, ahead.ends, uniforms[own])
        stops.append(found[0] + first)
        labels.append(found[1])
        total += ahead.log_likelihood
        del table, tables  # The next recording's table can then take this one's memory.
    return np.concatenate(stops), np.concatenate(labels), total


def _forward(tables: tuple[Floats, ...], *, maximise: bool) -> Messages:
    initial, transition, duration, last_duration, begin, end, segment = tables
    begins, ends = kernels.forward_pass(
        initial, transition, duration, last_duration, begin, end, segment, maximise
    )
    log_likelihood = float(np.logaddexp.reduce(ends[-1]))
    if not math.isfinite(log_likelihood):
        raise InputError(f"No segmentation of {len(ends)} frames has a finite score; allow other lengths.")
    return Messages(begins, ends, log_likelihood)


def _trace(tables: tuple[Floats, ...], messages: Messages, uniforms: Floats) -> Segmentation:
    _, transition, duration, last_duration, begin, _, segment = tables
    if messages.ends.shape != begin.shape:
        raise InputError("These messages were computed from other scores.")
    return Segmentation(
        *kernels.trace_back(
            transition, duration, last_duration, segment, messages.begins, messages.ends, uniforms
        )
    )
