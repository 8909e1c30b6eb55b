"""The compiled recursions. They take the tables of `Scores.tables` and check nothing.

Classes are handled `LANES` at a time, in working arrays whose rows are padded to a multiple of that.
"""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.semimarkov.lanes import LANES, above, any_above, exp, filled, gather, larger, load, log, store

# A term this far below the largest is lost in rounding, so its exponential is never taken.
NEGLIGIBLE = -37.0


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
    bounds: Ints,
    first: int,
    stop: int,
    maximise: bool,
    uniforms: Floats,
    begins: Floats,
    ends: Floats,
    drawn: Floats,
) -> None:
    """Fill rows `first` to `stop` of the padded `begins` and `ends`, for recordings laid end to end.

    `segment` begins at row `first`. If `drawn` has rows, it gets the length, less one, that `trace_back`
    would choose for each class and last frame, so that `segment` need not be kept.
    """
    classes, longest = duration.shape
    complete, cut_off = _by_lanes(duration, True), _by_lanes(last_duration, True)
    log_matrix = _by_lanes(transition, False)
    (matrix, top), usual_shortest, width = _scaled(log_matrix), _shortest(complete), complete.shape[1]
    terms, rows, recording = np.empty((longest, LANES)), np.empty((3, width)), 0
    for t in range(first, stop):
        while bounds[recording + 1] <= t:
            recording += 1
        if t == bounds[recording]:
            for c in range(width):
                rows[1, c] = initial[min(c, classes - 1)]
        else:
            for c in range(0, width, LANES):
                store(rows, c, load(ends, (t - 1) * width + c))
            _mix(rows, log_matrix, matrix, top, maximise)
        last, count = t + 1 == bounds[recording + 1], min(longest, t + 1 - bounds[recording])
        lengths, shortest = (cut_off, 0) if last else (complete, usual_shortest)
        for c in range(0, width, LANES):
            here, real = t * classes + c, classes - c
            store(begins, t * width + c, load(rows, width + c) + gather(begin, here, 1, real))
            peak = filled(-np.inf)
            for k in range(shortest, count):
                term = load(begins, (t - k) * width + c) + load(lengths, k * width + c)
                if len(segment):
                    term = term + gather(segment, (here - first * classes) * longest + k, longest, real)
                peak = larger(term, peak)
                store(terms, k * LANES, peak if maximise else term)
            goal = peak
            if not maximise:
                total, least = filled(0.0), peak + NEGLIGIBLE
                for k in range(shortest, count):
                    term = load(terms, k * LANES)
                    if any_above(term, least):
                        total = total + exp(term - peak)
                    store(terms, k * LANES, total)
                peak = peak + log(total)
                if len(drawn):
                    goal = total * uniforms[t, 1] + 1e-300
            store(ends, t * width + c, peak + gather(end, here, 1, real))
            if len(drawn):  # `terms` now holds running maxima or sums: count those that fall short.
                chosen = filled(float(shortest))
                for k in range(shortest, count):
                    chosen = chosen + above(goal, load(terms, k * LANES))
                store(drawn, t * width + c, chosen)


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
    lengths, last_lengths = _by_lanes(duration, True), _by_lanes(last_duration, True)
    log_matrix = _by_lanes(transition, True)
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
        _mix(rows, log_matrix, matrix, top, False)
    counts = np.empty((2, classes, longest))
    for c in range(classes):
        for k in range(longest):
            counts[0, c, k], counts[1, c, k] = tallies[k, c], tallies[longest + k, c]
    return begins, ends, counts


@kernel
def expected_transitions(before: Floats, transition: Floats, after: Floats, stops: Floats) -> Floats:
    """Σₜ exp(before[t, i] + transition[i, j] + after[t, j]), over the t where class i may stop."""
    classes, log_matrix = len(transition), _by_lanes(transition, False)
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
def _choose(rows: Floats, count: int, uniform: float) -> int:
    """An index drawn by the first `count` log weights of row 0, or the best if `uniform` < 0."""
    best, peak, total = 0, -np.inf, 0.0
    for i in range(count):
        if rows[0, i] > peak:
            best, peak = i, rows[0, i]
    if uniform < 0:
        return best
    for i in range(count):
        if rows[0, i] - peak > NEGLIGIBLE:
            total += np.exp(rows[0, i] - peak)
        rows[1, i] = total
    for i in range(count):
        if rows[1, i] > uniform * total:
            return i
    return best


@kernel
def trace_back(
    transition: Floats,
    duration: Floats,
    last_duration: Floats,
    segment: Floats,
    bounds: Ints,
    uniforms: Floats,
    begins: Floats,
    ends: Floats,
    drawn: Floats,
    found: Ints,
) -> int:
    """Choose segments from the last to the first with (T, 2) `uniforms`.

    Their stops and labels fill the (2, T) `found` from the right, as far as the column that is returned.
    """
    classes, longest = duration.shape
    terms, slot = np.empty((2, max(longest, classes))), len(ends)
    for recording in range(len(bounds) - 1, 0, -1):
        t = last = bounds[recording] - 1
        while t >= bounds[recording - 1]:
            for c in range(classes):
                terms[0, c] = ends[t, c] + (transition[c, found[1, slot]] if t < last else 0.0)
            c = _choose(terms, classes, uniforms[t, 0])
            slot -= 1
            found[0, slot], found[1, slot] = t + 1, c
            if len(drawn):
                t -= int(drawn[t, c]) + 1
                continue
            count = min(longest, t + 1 - bounds[recording - 1])
            for k in range(count):
                length = last_duration[c, k] if t == last else duration[c, k]
                terms[0, k] = begins[t - k, c] + length + (segment[t, c, k] if len(segment) else 0.0)
            t -= _choose(terms, count, uniforms[t, 1]) + 1
    return slot
