"""Whether two agents' actions go together more than they do with a shuffled partner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints, kernel
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import concatenated, recording_of, runs

# Few enough to keep the partner's own order and rhythm, and enough for one short game to have many shuffles.
_N_BLOCKS, _TRIES = 6, 32
# Lags are as uneven as they are long, so the edges of their windows grow in proportion.
_EDGE_RATIO, _WINDOW_SPANS, _FINEST_WINDOW = 1.4, (1, 2, 4), 1 / 50
# In nats: what a pair of classes must show before it adds anything, since there are many pairs.
_PRICE_PER_PAIR = 2.0


@dataclass(frozen=True, eq=False)
class Bouts:
    """One agent's runs of a class, in order. Rest is none, nor is a run that its recording opens in.

    Attributes:
        recordings, starts: Where each begins, in frames of its recording.
        n_frames: The length of each recording.
        step: The frames to which the starts were rounded.
    """

    recordings: Ints
    starts: Floats
    lengths: Ints
    labels: Ints
    n_frames: Ints
    step: int

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.labels, minlength=1)

    @cached_property
    def _follows(self) -> Bools:
        follows = np.zeros((len(self.counts),) * 2, bool)
        follows[self.labels[:-1], self.labels[1:]] = True
        return follows

    @cached_property
    def _turns(self) -> tuple[Floats, Ints]:
        """The frames from each bout to the next, or the usual number; and its recording's first bout."""
        turns, inner = np.diff(self.starts, append=0), np.diff(self.recordings, append=-1) == 0
        turns[~inner] = np.median(turns[inner]) if inner.any() else 0
        return turns, np.searchsorted(self.recordings, self.recordings)

    def timed_by(self, exact: "Bouts") -> "Bouts":
        """Each bout with the start of the one of `exact` that holds its middle, if the two are near."""
        if not len(exact.starts):
            return self
        offsets = np.cumsum(self.n_frames) - self.n_frames
        middles = offsets[self.recordings] + self.starts + self.lengths / 2
        twins = np.maximum(np.searchsorted(offsets[exact.recordings] + exact.starts, middles) - 1, 0)
        near = (exact.recordings[twins] == self.recordings) & (
            3 * abs(exact.starts[twins] - self.starts) < self.lengths
        )
        return replace(self, starts=np.where(near, exact.starts[twins], self.starts), step=exact.step)

    def shuffled(self, rng: np.random.Generator) -> "Bouts":
        """The same turns, cut into a few blocks that are shifted past each other.

        Each recording keeps its first start, so a shuffle shares all that comes of a common start and tempo.
        As far as possible blocks meet in classes that did follow each other, so "up, down" still alternates.
        """
        count = len(self.starts)
        firsts = np.append(0, 1 + np.sort(rng.permutation(count - 1)[: _N_BLOCKS - 1]))
        lasts, tries = np.append(firsts[1:], count) - 1, rng.random((_TRIES, len(firsts))).argsort(axis=1)
        novel = ~self._follows[self.labels[lasts[tries[:, :-1]]], self.labels[firsts[tries[:, 1:]]]]
        unmoved = (tries == np.arange(len(firsts))).all(axis=1)
        blocks = tries[np.argmin(novel.sum(axis=1) + _N_BLOCKS * unmoved)]
        order = np.concatenate([np.arange(firsts[block], lasts[block] + 1) for block in blocks])
        turns, firsts = self._turns
        elapsed = np.cumsum(turns[order]) - turns[order]
        starts = self.starts[firsts] + elapsed - elapsed[firsts]
        return Bouts(
            self.recordings, starts, self.lengths[order], self.labels[order], self.n_frames, self.step
        )


def bouts_of(segments: Segmentation, bounds: Ints, rest: int) -> Bouts:
    """`segments` covers the recordings laid end to end, in frames."""
    whole = runs(segments, bounds)
    recordings = recording_of(whole.starts, bounds)
    starts = whole.starts - bounds[recordings]
    kept = (whole.labels != rest) & (whole.labels >= 0) & (starts > 0)
    own = recordings[kept], starts[kept] * 1.0, whole.lengths[kept], whole.labels[kept]
    return Bouts(*own, np.diff(bounds), int(np.gcd.reduce(starts)))


def neighbours(first: Bouts, second: Bouts) -> tuple[Ints, Ints, Floats]:
    """Pairs of two agents' bouts with no other start between theirs, and how far the first leads."""
    starts = np.concatenate([first.starts, second.starts])
    recordings = np.concatenate([first.recordings, second.recordings])
    order = np.lexsort((starts, recordings))
    own, other = np.minimum(order[:-1], order[1:]), np.maximum(order[:-1], order[1:])
    paired = (own < len(first.starts)) & (other >= len(first.starts)) & (recordings[own] == recordings[other])
    own, other = own[paired], other[paired]
    return own, other - len(first.starts), starts[other] - starts[own]


def lag_windows(first: Bouts, second: Bouts) -> Floats:
    """(n, 2) ranges of lag, narrow and wide, of either sign, up to twice the time between bouts."""
    cycle = first.n_frames.sum() / min(len(first.starts), len(second.starts))
    edges = [max(np.gcd(first.step, second.step), _FINEST_WINDOW * cycle) / 2]
    while edges[-1] < 2 * cycle:
        edges.append(max(edges[-1] + 2 * edges[0], _EDGE_RATIO * edges[-1]))
    both = np.append(-np.array(edges[::-1]), edges)
    return np.vstack([np.column_stack([both[:-span], both[span:]]) for span in _WINDOW_SPANS])


def widened(windows: Floats) -> Floats:
    """Each window with its own width added on both sides."""
    return 2 * windows - windows[..., ::-1]


def evidence_by_window(
    first: Bouts, second: Bouts, pairs: tuple[Ints, Ints, Floats], windows: Floats
) -> Floats:
    """In nats, summed over pairs of classes that meet at such a lag more often than chance has them.

    People are mostly on time and sometimes well off, so it is the mean for a window and for a wider one.
    """
    own, other, lags = pairs
    order = np.argsort(lags)
    both, duration = np.vstack([windows, widened(windows)]), float(first.n_frames.sum())
    classes, ranges = (
        (first.labels[own[order]], second.labels[other[order]]),
        np.searchsorted(lags[order], both),
    )
    found = _evidence(*classes, ranges, first.counts, second.counts, both, duration)
    return (found[: len(windows)] + found[len(windows) :]) / 2


@kernel
def log_ratio(hits: int, n_actions: int, n_responses: int, width: float) -> float:
    """The binomial log-likelihood ratio of `hits` against responses that fall anywhere.

    `width` is the window's share of all the time.
    """
    share, chance = min(hits / n_actions, 1 - 1e-12), -np.expm1(-n_responses * width)
    if share <= chance:
        return 0.0
    return n_actions * (share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance)))


@kernel
def _evidence(
    own: Ints, other: Ints, ranges: Ints, n_own: Ints, n_other: Ints, windows: Floats, duration: float
) -> Floats:
    """The pairs are in order of their lags, and `ranges` holds the first and stop of those in each window."""
    evidence, hits = np.zeros(len(windows)), np.zeros((len(n_own), len(n_other)), np.int64)
    for w in range(len(windows)):
        low, high = windows[w, 0], windows[w, 1]
        for pair in range(ranges[w, 0], ranges[w, 1]):
            hits[own[pair], other[pair]] += 1
        for pair in range(ranges[w, 0], ranges[w, 1]):
            i, j = own[pair], other[pair]
            if hits[i, j] > 1:
                leading, following = (n_own[i], n_other[j]) if low + high >= 0 else (n_other[j], n_own[i])
                ratio = log_ratio(hits[i, j], leading, following, (high - low) / duration)
                evidence[w] += max(ratio - _PRICE_PER_PAIR, 0.0)
            hits[i, j] = 0
    return evidence


def shuffle_test(first: Bouts, second: Bouts, n_shuffles: int, seed: int) -> tuple[float, Floats]:
    """The evidence in the best window, for the real partner and for each shuffle, which has its own best."""
    if min(len(first.starts), len(second.starts)) < 2:
        return 0.0, np.zeros(n_shuffles)
    windows, rng = lag_windows(first, second), np.random.default_rng(seed)
    partners = (second.shuffled(rng) if i else second for i in range(1 + n_shuffles))
    best = [evidence_by_window(first, each, neighbours(first, each), windows).max() for each in partners]
    return float(best[0]), np.array(best[1:])


def p_value(observed: float, null: Floats) -> float:
    return float((1 + np.sum(null >= observed - 1e-9)) / (1 + len(null)))


@dataclass(frozen=True, eq=False)
class ChanceTest:
    """The result of `chance_test`.

    Attributes:
        observed: The evidence for rules, in nats, at the lag that suits the two agents best.
        null: The same for each shuffle of the second agent.
    """

    observed: float
    null: Floats
    _segmentations: Sequence[Mapping[str, Segmentation]]
    _partner: Bouts
    _rest: int
    _seed: int

    @property
    def p_value(self) -> float:
        """The share of partners, the real one included, with as much evidence as the real one."""
        return p_value(self.observed, self.null)

    def shuffled(self, index: int) -> list[dict[str, Segmentation]]:
        """The segmentations behind ``null[index]``. Frames in no bout have the class of rest, or −1."""
        rng, bouts = np.random.default_rng(self._seed), self._partner
        for _ in range(range(len(self.null))[index] + 1 if len(bouts.starts) > 1 else 0):
            bouts = self._partner.shuffled(rng)
        frames = [np.full(n_frames, self._rest) for n_frames in bouts.n_frames]
        for i, start in enumerate(bouts.starts.astype(int)):
            frames[bouts.recordings[i]][start : start + bouts.lengths[i]] = bouts.labels[i]
        name, shown = list(self._segmentations[0])[1], []
        for found, labels in zip(self._segmentations, frames, strict=True):
            own = Segmentation.from_frame_labels(labels)
            shown.append({**found, name: replace(found[name], stops=own.stops, labels=own.labels)})
        return shown


def chance_test(
    segmentations: Sequence[Mapping[str, Segmentation]],
    *,
    rest: int | None = None,
    n_shuffles: int = 199,
    random_state: int = 0,
) -> ChanceTest:
    """Test two agents' segments, such as a `CoupledGPHSMM`'s ``segmentations_``, against shuffled partners.

    Example:
        >>> model = dl.CoupledGPHSMM(9, coupling=False).fit(dl.datasets.simulate_flag_games())
        >>> chance_test(model.segmentations_, rest=model.rest_class_).p_value
        0.005
    """
    check_count("n_shuffles", n_shuffles)
    check_count("random_state", random_state, least=0)
    listed: list[Any] = [segmentations] if isinstance(segmentations, Mapping) else list(segmentations)
    names = list(listed[0]) if listed and isinstance(listed[0], Mapping) else []
    if len(names) != 2 or not all(
        isinstance(found, Mapping) and set(found) == set(names) for found in listed
    ):
        raise InputError("chance_test needs, for each interaction, a dict of the two agents' segmentations.")
    lengths = np.array([[found[name].n_frames for found in listed] for name in names])
    if (lengths[0] != lengths[1]).any():
        raise InputError(f"The two agents need the same numbers of frames; got {lengths.tolist()}.")
    bounds, rest = np.append(0, np.cumsum(lengths[0])), -1 if rest is None else rest
    sides = [concatenated([found[name] for found in listed]) for name in names]
    first, second = (bouts_of(own, bounds, rest) for own in sides)
    return ChanceTest(
        *shuffle_test(first, second, n_shuffles, random_state), listed, second, rest, random_state
    )
