"""The compiled recursions. All sums are of exponentials, and everything is stored as its logarithm.

The forward pass is equation 18 of paper 2, and also the E step of paper 1's hybrid system. That equation sums
over the segment's length k and the class i before it. Only one factor holds i, so the sums come apart:

    begins[t, c] = begin[t, c] · Σᵢ ends[t − 1, i] · transition[i, c]
    ends[t, c]   = end[t, c]   · Σₖ begins[t − k, c] · duration[c, k] · segment[t, c, k]

With max in place of Σ it is the Viterbi recursion. Nothing here checks its arguments.
"""

from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.semimarkov.scores import Tables

# A term this far below the largest is lost in rounding.
NEGLIGIBLE = -37.0
# Stands for −∞ as the largest of some terms, since −∞ less −∞ is no number.
_LOWEST = -1e300

index = np.uint64
"""Numba tests a signed index for being negative, which costs as much as these inner loops do."""


class Trellis(NamedTuple):
    """What the forward pass fills, for recordings laid end to end with the edges `bounds`.

    Attributes:
        begins, ends: (T, C).
        uniforms: (T, 2) that choose the class and the length of a segment ending at t. Negative ones
            choose the best.
        lengths: (T, C) the length that they choose, so that `segment` need not be kept; or no rows.
    """

    bounds: Ints
    begins: Floats
    ends: Floats
    uniforms: Floats
    lengths: Ints


@kernel
def forward_pass(tables: Tables, trellis: Trellis, first: int, stop: int, maximise: bool) -> None:
    """Fill the frames from `first` up to `stop`. Row 0 of ``tables.segment`` is frame `first`."""
    initial, transition, duration, last_duration, begin, end, segment = tables
    bounds, begins, ends, uniforms, lengths = trellis
    classes, longest = duration.shape
    odds, shortest, recording = _exponentials(transition), _shortest(duration), 0
    terms, peaks, entering = np.empty((classes, longest)), np.empty(classes), np.empty(classes)
    # A class this far below the best one at its end cannot be drawn there, whichever class comes next.
    hopeless = NEGLIGIBLE - np.log(classes * longest) - _spread(transition) if len(lengths) else -np.inf
    for t in range(first, stop):
        while bounds[recording + 1] <= t:
            recording += 1
        if t > bounds[recording]:
            _sum_over_classes(ends, t - 1, transition, odds, maximise, hopeless, entering, peaks)
        for c in range(classes):
            begins[t, c] = begin[t, c] + (entering[c] if t > bounds[recording] else initial[c])

        # For each class, a term for each of the `count` lengths that can end here.
        last = t + 1 == bounds[recording + 1]
        law, low = (last_duration, 0) if last else (duration, shortest)
        count, best = index(max(min(longest, t + 1 - bounds[recording]) - low, 0)), -np.inf
        for c in range(index(classes)):
            peak = -np.inf
            for j in range(count):
                k = index(low) + j
                term = begins[index(t) - k, c] + law[c, k]
                if len(segment):
                    term += segment[index(t - first), c, k]
                terms[c, j], peak = term, term if term > peak else peak
            peaks[c], ends[t, c] = peak, end[t, c] + peak
            best = max(best, ends[t, c])

        for c in range(index(classes)):
            total, chosen = 0.0, 0
            if ends[t, c] == -np.inf or ends[t, c] - best < hopeless:
                pass
            elif maximise:
                while len(lengths) and terms[c, chosen] < peaks[c]:
                    chosen += 1
            else:
                for j in range(count):
                    terms[c, j] = _exp(terms[c, j] - peaks[c])
                for j in range(count):
                    total += terms[c, j]
                    terms[c, j] = total
                for j in range(count):
                    chosen += terms[c, j] <= total * uniforms[t, 1]
                ends[t, c] += np.log(total)
            if len(lengths):
                lengths[t, c] = 1 + low + chosen


@kernel
def sample_backward(tables: Tables, trellis: Trellis) -> tuple[Ints, Ints]:
    """The stops and classes of the segments, drawn from the last to the first.

    A class is drawn by ends[t, c] · transition[c, following], and its length by the terms of ends[t, c].
    """
    _, transition, duration, last_duration, _, _, segment = tables
    bounds, begins, ends, uniforms, lengths = trellis
    classes, longest = duration.shape
    stops, labels, slot = np.empty(len(ends), np.int64), np.empty(len(ends), np.int64), len(ends)
    terms = np.empty(max(longest, classes))
    for recording in range(len(bounds) - 1, 0, -1):
        t = last = bounds[recording] - 1
        while t >= bounds[recording - 1]:
            for c in range(classes):
                terms[c] = ends[t, c] + (transition[c, labels[slot]] if t < last else 0.0)
            c = _draw(terms, classes, uniforms[t, 0])
            slot -= 1
            stops[slot], labels[slot] = t + 1, c
            if len(lengths):
                t -= lengths[t, c]
                continue
            count = min(longest, t + 1 - bounds[recording - 1])
            for k in range(count):
                length = last_duration[c, k] if t == last else duration[c, k]
                terms[k] = begins[t - k, c] + length + (segment[t, c, k] if len(segment) else 0.0)
            t -= 1 + _draw(terms, count, uniforms[t, 1])
    return stops[slot:], labels[slot:]


@kernel
def backward_pass(tables: Tables, weights: Floats, begins: Floats, ends: Floats, counts: Floats) -> None:
    """The mirror image, for one recording: all that follows a segment's opening, and its close.

        ends[t, c]   = Σⱼ transition[c, j] · begin[t + 1, j] · begins[t + 1, j]
        begins[t, c] = Σₖ duration[c, k] · segment[t + k, c, k] · end[t + k, c] · ends[t + k, c]

    `weights` is the forward `begins` over the likelihood. With it each term is a segment's probability, which
    is added to the (2, C, K) `counts` of lengths: complete segments, then the last one.
    """
    _, transition, duration, last_duration, begin, end, segment = tables
    frames, (classes, longest) = len(begin), duration.shape
    reverse, shortest = transition.T.copy(), _shortest(duration)
    odds, opened = _exponentials(reverse), np.empty((1, classes))
    terms, peaks, leaving = np.empty(classes * longest), np.empty(classes), np.zeros(classes)
    for t in range(frames - 1, -1, -1):
        last = index(frames - 1 - t)
        low = min(index(shortest), last)
        count = min(index(longest), last + index(1)) - low
        for c in range(index(classes)):
            ends[t, c], peak = leaving[c], _LOWEST
            for j in range(count):
                k = low + j
                u = index(t) + k
                term = ends[u, c] + end[u, c] + (last_duration[c, k] if k == last else duration[c, k])
                if len(segment):
                    term += segment[u, c, k]
                terms[c * count + j], peak = term, term if term > peak else peak
            for j in range(count):
                terms[c * count + j] -= peak
            peaks[c] = peak
        for j in range(index(classes) * count):
            terms[j] = _exp(terms[j])

        for c in range(index(classes)):
            total = 0.0
            for j in range(count):
                total += terms[c * count + j]
            begins[t, c] = peaks[c] + np.log(total)
            opened[0, c] = begins[t, c] + begin[t, c]
            if weights[t, c] + peaks[c] > NEGLIGIBLE:
                share = np.exp(weights[t, c] + peaks[c])
                for j in range(count):
                    counts[int(low + j == last), c, low + j] += share * terms[c * count + j]
        _sum_over_classes(opened, 0, reverse, odds, False, -np.inf, leaving, peaks)


@kernel
def expected_transitions(before: Floats, transition: Floats, after: Floats) -> Floats:
    """Σₜ before[t, i] · transition[i, j] · after[t, j], no longer as a logarithm."""
    counts = np.zeros(transition.shape)
    for t in range(len(before)):
        for i in range(len(counts)):
            for j in range(len(counts)):
                term = before[t, i] + transition[i, j] + after[t, j]
                if term > NEGLIGIBLE:
                    counts[i, j] += np.exp(term)
    return counts


@kernel
def _sum_over_classes(
    table: Floats,
    t: int,
    transition: Floats,
    odds: Floats,
    maximise: bool,
    floor: float,
    out: Floats,
    work: Floats,
) -> None:
    """out[c] = Σᵢ table[t, i] · transition[i, c], but for those i that are below the best by −`floor`.

    `odds` is exp(transition). One scale for all the terms takes C exponentials in place of C².
    """
    classes, peak = len(out), _LOWEST
    for i in range(classes):
        peak, out[i], work[i] = max(peak, table[t, i]), -np.inf, 0.0
    rivals = 0
    for i in range(classes):
        rivals += table[t, i] - peak >= floor
    maximise = maximise or rivals == 1  # The sum of one term needs no logarithm.
    for i in range(classes):
        if maximise and table[t, i] - peak >= floor:
            for c in range(classes):
                out[c] = max(out[c], table[t, i] + transition[i, c])
        elif table[t, i] - peak >= floor:
            weight = np.exp(table[t, i] - peak) if table[t, i] - peak > -600 else 0.0
            for c in range(classes):
                work[c] += weight * odds[i, c]
    for c in range(0 if maximise else classes):
        if work[c] > 1e-200:
            out[c] = peak + np.log(work[c])
        elif peak > _LOWEST:  # That scale underflows where the best class cannot reach c.
            for i in range(classes):
                out[c] = np.logaddexp(out[c], table[t, i] + transition[i, c])


@kernel
def _exp(x: float) -> float:
    """For x ≤ 0, to within 10⁻¹³: exp(x / 256)²⁵⁶ by a short series. Unlike `np.exp`, that vectorises."""
    r = (x if x > NEGLIGIBLE else NEGLIGIBLE) / 256
    power = 1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))
    for _ in range(8):
        power *= power
    return power if x > NEGLIGIBLE else 0.0


@kernel
def _spread(transition: Floats) -> float:
    """The most by which two classes differ in leading to a third."""
    high, low = -np.inf, np.inf
    for score in transition.ravel():
        high, low = max(high, float(score)), min(low, float(score))
    return high - low if low > -np.inf else np.inf


@kernel
def _draw(terms: Floats, count: int, uniform: float) -> int:
    """An index drawn by the first `count` log weights; the best one if `uniform` is negative."""
    best, total = 0, 0.0
    for i in range(count):
        if terms[i] > terms[best]:
            best = i
    peak = terms[best]
    for i in range(0 if uniform < 0 else count):
        total += np.exp(terms[i] - peak)
        terms[i] = total
    for i in range(0 if uniform < 0 else count):
        if terms[i] > uniform * total:
            return i
    return best


@kernel
def _exponentials(table: Floats) -> Floats:
    """NaN where they would overflow, which sends `_sum_over_classes` the careful way."""
    result = np.empty(table.shape)
    for i in range(len(table)):
        for j in range(table.shape[1]):
            result[i, j] = np.exp(table[i, j]) if table[i, j] < 50 else np.nan
    return result


@kernel
def _shortest(duration: Floats) -> int:
    """The first column that allows any class."""
    for k in range(duration.shape[1]):
        for c in range(len(duration)):
            if duration[c, k] > -np.inf:
                return k
    return duration.shape[1]
