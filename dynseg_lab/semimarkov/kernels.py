"""The compiled recursions. They take the tables of `Scores.tables` and check nothing.

Classes are handled `LANES` at a time, in working arrays whose rows are padded to a multiple of that.
"""

from typing import cast

import numpy as np

from dynseg_lab.arrays import Floats, Ints, kernel
from dynseg_lab.semimarkov.lanes import LANES, any_above, exp, filled, gather, larger, load, log, store

# A term this far below the largest is lost in rounding, so its exponential is never taken.
NEGLIGIBLE = -37.0
# Numba compiles a function again for each literal argument, but not for NumPy's constants.
TRUE, FALSE = cast(bool, np.True_), cast(bool, np.False_)


@kernel
def _by_lanes(table: Floats, transpose: bool) -> Floats:
    """A copy with one class to each of the padded columns. Spare columns repeat the last."""
    rows, classes = (table.shape[1], table.shape[0]) if transpose else (table.shape[0], table.shape[1])
    padded = np.empty((rows, -(-classes // LANES) * LANES))
    for row in range(rows):
        for column in range(padded.shape[1]):
            c = min(column, classes - 1)
            padded[row, column] = table[c, row] if transpose else table[row, c]
    return padded


@kernel
def _scaled(log_matrix: Floats) -> tuple[Floats, float]:
    """exp(log_matrix − top), and top, its largest entry."""
    top, matrix = -np.inf, np.empty(log_matrix.shape)
    for i in range(len(log_matrix)):
        for j in range(log_matrix.shape[1]):
            top = max(top, log_matrix[i, j])
    for i in range(0, matrix.size, LANES):
        store(matrix, i, exp(load(log_matrix, i) - top))
    return matrix, top


@kernel
def _shortest(by_length: Floats) -> int:
    """The first row of a (K, classes) table that allows anything."""
    for k in range(len(by_length)):
        for c in range(by_length.shape[1]):
            if by_length[k, c] > -np.inf:
                return k
    return len(by_length)


@kernel
def _mix(rows: Floats, log_matrix: Floats, matrix: Floats, top: float, maximise: bool) -> None:
    """rows[1, j] = log Σᵢ exp(rows[0, i] + log_matrix[i, j]), or the largest term. Row 2 is scratch."""
    classes, width = matrix.shape
    peak = -np.inf
    if not maximise:
        for i in range(classes):
            peak = max(peak, rows[0, i])
        for i in range(0, width, LANES):
            store(rows, 2 * width + i, exp(load(rows, i) - peak))
    for j in range(0, width, LANES):
        total = filled(0.0)
        if not maximise:
            for i in range(classes):
                total = total + load(matrix, i * width + j) * rows[2, i]
        if not any_above(filled(1e-200), total):
            store(rows, width + j, log(total) + (peak + top))
            continue
        # The shared scale underflows where the best class cannot reach j.
        best, total = filled(-np.inf), filled(0.0)
        for i in range(classes):
            best = larger(load(log_matrix, i * width + j) + rows[0, i], best)
        if not maximise:
            for i in range(classes):
                total = total + exp(load(log_matrix, i * width + j) + rows[0, i] - best)
            best = best + log(total)
        store(rows, width + j, best)


@kernel
def forward_pass(
    initial: Floats,
    transition: Floats,
    duration: Floats,
    last_duration: Floats,
    begin: Floats,
    end: Floats,
    segment: Floats,
    maximise: bool,
) -> tuple[Floats, Floats]:
    """Scores of everything up to a segment's opening at each frame, and up to its close at each frame."""
    frames, classes = begin.shape
    longest = duration.shape[1]
    begins, ends = np.empty((frames, classes)), np.empty((frames, classes))
    lengths, log_matrix = _by_lanes(duration, TRUE), _by_lanes(transition, FALSE)
    (matrix, top), shortest, width = _scaled(log_matrix), _shortest(lengths), lengths.shape[1]
    opened, terms, rows = np.empty((frames, width)), np.empty((longest, LANES)), np.empty((3, width))
    for c in range(width):
        rows[1, c] = initial[min(c, classes - 1)]
    for t in range(frames):
        if t == frames - 1:
            lengths, shortest = _by_lanes(last_duration, TRUE), 0
        count = min(longest, t + 1)
        for c in range(0, width, LANES):
            here, real = t * classes + c, classes - c
            store(opened, t * width + c, load(rows, width + c) + gather(begin, here, 1, real))
            peak = filled(-np.inf)
            for k in range(shortest, count):
                term = load(opened, (t - k) * width + c) + load(lengths, k * width + c)
                if len(segment):
                    term = term + gather(segment, here * longest + k, longest, real)
                store(terms, k * LANES, term)
                peak = larger(term, peak)
            if not maximise:
                total, least = filled(0.0), peak + NEGLIGIBLE
                for k in range(shortest, count):
                    term = load(terms, k * LANES)
                    if any_above(term, least):
                        total = total + exp(term - peak)
                peak = peak + log(total)
            store(rows, c, peak + gather(end, here, 1, real))
        for c in range(classes):
            begins[t, c], ends[t, c] = opened[t, c], rows[0, c]
        _mix(rows, log_matrix, matrix, top, maximise)
    return begins, ends


@kernel
def backward_pass(
    transition: Floats,
    duration: Floats,
    last_duration: Floats,
    begin: Floats,
    end: Floats,
    segment: Floats,
    weights: Floats,
) -> tuple[Floats, Floats, Floats]:
    """Scores of everything after a segment's opening and after its close, and expected length counts.

    `weights` is the forward pass's `begins` less the log-likelihood. The counts are (2, C, K): complete
    segments, then the last one.
    """
    frames, classes = begin.shape
    longest = duration.shape[1]
    begins, ends = np.empty((frames, classes)), np.empty((frames, classes))
    lengths, last_lengths = _by_lanes(duration, TRUE), _by_lanes(last_duration, TRUE)
    log_matrix = _by_lanes(transition, TRUE)
    (matrix, top), shortest, width = _scaled(log_matrix), _shortest(lengths), lengths.shape[1]
    closed, terms, rows = np.empty((frames, width)), np.empty((longest, LANES)), np.zeros((4, width))
    tallies = np.zeros((2 * longest, width))
    for s in range(frames - 1, -1, -1):
        count, last = min(longest, frames - s), frames - 1 - s
        for c in range(classes):
            ends[s, c] = rows[1, c]
        for c in range(0, width, LANES):
            here, real = s * classes + c, classes - c
            store(closed, s * width + c, load(rows, width + c) + gather(end, here, 1, real))
            peak = filled(-np.inf)
            for k in range(min(shortest, last), count):
                length = load(last_lengths, k * width + c) if k == last else load(lengths, k * width + c)
                term = load(closed, (s + k) * width + c) + length
                if len(segment):
                    term = term + gather(segment, (here + k * classes) * longest + k, longest, real)
                store(terms, k * LANES, term)
                peak = larger(term, peak)
            total, least = filled(0.0), peak + NEGLIGIBLE
            share = exp(gather(weights, here, 1, real) + peak)
            for k in range(min(shortest, last), count):
                term = load(terms, k * LANES)
                if any_above(term, least):
                    term, slot = exp(term - peak), (k + longest * (k == last)) * width + c
                    total = total + term
                    store(tallies, slot, load(tallies, slot) + share * term)
            peak = peak + log(total)
            store(rows, 3 * width + c, peak)
            store(rows, c, peak + gather(begin, here, 1, real))
        for c in range(classes):
            begins[s, c] = rows[3, c]
        _mix(rows, log_matrix, matrix, top, FALSE)
    counts = np.empty((2, classes, longest))
    for c in range(classes):
        for k in range(longest):
            counts[0, c, k], counts[1, c, k] = tallies[k, c], tallies[longest + k, c]
    return begins, ends, counts


@kernel
def expected_transitions(before: Floats, transition: Floats, after: Floats, stops: Floats) -> Floats:
    """Σₜ exp(before[t, i] + transition[i, j] + after[t, j]), over the t where class i may stop."""
    classes, log_matrix = len(transition), _by_lanes(transition, FALSE)
    width = log_matrix.shape[1]
    counts = np.zeros((classes, width))
    for t in range(len(before)):
        for i in range(classes):
            if stops[t, i] > 1e-16:
                for j in range(0, width, LANES):
                    term = load(log_matrix, i * width + j) + gather(after, t * classes + j, 1, classes - j)
                    store(counts, i * width + j, load(counts, i * width + j) + exp(term + before[t, i]))
    return counts[:, :classes]


@kernel
def _choose(log_weights: Floats, uniform: float) -> int:
    """An index drawn in proportion to the weights, which are overwritten; the best if `uniform` < 0."""
    best = int(np.argmax(log_weights))
    if uniform < 0:
        return best
    peak, total = log_weights[best], 0.0
    for i in range(len(log_weights)):
        if log_weights[i] - peak > NEGLIGIBLE:
            total += np.exp(log_weights[i] - peak)
        log_weights[i] = total
    for i in range(len(log_weights)):
        if log_weights[i] > uniform * total:
            return i
    return best


@kernel
def trace_back(
    transition: Floats,
    duration: Floats,
    last_duration: Floats,
    segment: Floats,
    begins: Floats,
    ends: Floats,
    uniforms: Floats,
) -> tuple[Ints, Ints]:
    """Stops and labels, chosen from the last segment to the first with (T, 2) `uniforms`."""
    frames, classes = ends.shape
    longest = duration.shape[1]
    stops, labels = np.empty(frames, np.int64), np.empty(frames, np.int64)
    terms, options = np.empty(longest), np.empty(classes)
    t, slot = frames - 1, frames
    while t >= 0:
        for c in range(classes):
            options[c] = ends[t, c] + (transition[c, labels[slot]] if slot < frames else 0.0)
        c = _choose(options, uniforms[t, 0])
        lengths = last_duration if t == frames - 1 else duration
        count = min(longest, t + 1)
        for k in range(count):
            terms[k] = begins[t - k, c] + lengths[c, k] + (segment[t, c, k] if len(segment) else 0.0)
        slot -= 1
        stops[slot], labels[slot] = t + 1, c
        t -= _choose(terms[:count], uniforms[t, 1]) + 1
    return stops[slot:].copy(), labels[slot:].copy()
