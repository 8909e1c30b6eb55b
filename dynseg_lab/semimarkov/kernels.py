"""The compiled recursions. They take the tables of `Scores.tables` and check nothing."""

import numpy as np

from dynseg_lab.arrays import Floats, Ints, kernel

# A term this far below the largest is lost in rounding, so its exponential is never taken.
NEGLIGIBLE = -37.0


@kernel
def _mix(source: Floats, log_matrix: Floats, matrix: Floats, top: float, maximise: bool, out: Floats) -> None:
    """out[j] = log Σᵢ exp(source[i] + log_matrix[i, j]), or the largest term.

    `matrix` is exp(log_matrix − top).
    """
    classes, peak = len(source), source.max()
    out[:] = 0.0
    if not maximise and peak > -np.inf:
        for i in range(classes):
            if source[i] - peak > -600:
                weight = np.exp(source[i] - peak)
                for j in range(classes):
                    out[j] += weight * matrix[i, j]
    for j in range(classes):
        if out[j] > 1e-200:
            out[j] = peak + top + np.log(out[j])
            continue
        # The shared scale underflows where the best class cannot reach j.
        best, total = -np.inf, 0.0
        for i in range(classes):
            best = max(best, source[i] + log_matrix[i, j])
        if not maximise and best > -np.inf:
            for i in range(classes):
                total += np.exp(source[i] + log_matrix[i, j] - best)
            best += np.log(total)
        out[j] = best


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
    # Time runs backwards in this copy, so that rising lengths are contiguous.
    recent = np.empty((classes, frames))
    top = transition.max()
    terms, arriving, matrix = np.empty(longest), initial.copy(), np.exp(transition - top)
    for t in range(frames):
        lengths = last_duration if t == frames - 1 else duration
        count, here = min(longest, t + 1), frames - 1 - t
        for c in range(classes):
            begins[t, c] = recent[c, here] = arriving[c] + begin[t, c]
            opened = recent[c, here : here + count]
            for k in range(count):
                terms[k] = opened[k] + lengths[c, k]
            if len(segment):
                for k in range(count):
                    terms[k] += segment[t, c, k]
            peak = -np.inf
            for k in range(count):
                peak = max(peak, terms[k])
            if not maximise and peak > -np.inf:
                total = 0.0
                for k in range(count):
                    if terms[k] - peak > NEGLIGIBLE:
                        total += np.exp(terms[k] - peak)
                peak += np.log(total)
            ends[t, c] = peak + end[t, c]
        _mix(ends[t], transition, matrix, top, maximise, arriving)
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
    begins, ends = np.empty((frames, classes)), np.zeros((frames, classes))
    closing, counts = np.empty((classes, frames)), np.zeros((2, classes, longest))
    reverse, top = np.ascontiguousarray(transition.T), transition.max()
    terms, leaving, matrix = np.empty(longest), np.empty(classes), np.exp(reverse - top)
    for s in range(frames - 1, -1, -1):
        if s < frames - 1:
            _mix(leaving, reverse, matrix, top, False, ends[s])
        count, last = min(longest, frames - s), frames - 1 - s
        for c in range(classes):
            closing[c, s] = ends[s, c] + end[s, c]
            closed = closing[c, s : s + count]
            for k in range(count):
                terms[k] = closed[k] + duration[c, k]
            if last < count:
                terms[last] = closed[last] + last_duration[c, last]
            if len(segment):
                for k in range(count):
                    terms[k] += segment[s + k, c, k]
            peak = -np.inf
            for k in range(count):
                peak = max(peak, terms[k])
            if peak > -np.inf:
                total, share = 0.0, np.exp(weights[s, c] + peak)
                for k in range(count):
                    if terms[k] - peak > NEGLIGIBLE:
                        term = np.exp(terms[k] - peak)
                        total += term
                        counts[int(k == last), c, k] += share * term
                peak += np.log(total)
            begins[s, c] = peak
            leaving[c] = peak + begin[s, c]
    return begins, ends, counts


@kernel
def expected_transitions(before: Floats, transition: Floats, after: Floats, stops: Floats) -> Floats:
    """Σₜ exp(before[t, i] + transition[i, j] + after[t, j]), over the t where class i may stop."""
    counts = np.zeros(transition.shape)
    for t in range(len(before)):
        for i in range(len(transition)):
            if stops[t, i] > 1e-16:
                for j in range(len(transition)):
                    term = before[t, i] + transition[i, j] + after[t, j]
                    if term > NEGLIGIBLE:
                        counts[i, j] += np.exp(term)
    return counts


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
