"""From the two merges to a first segmentation for EM.

The paper cuts one tree. By default several time scales are tried, with and without regard to where a
movement sits, each is cut too finely and merged down with re-segmentation in between, and the best is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats, Ints, floats
from dynseg_lab.linear import kernels
from dynseg_lab.linear.forward import ForwardMerge, Intervals, forward_merge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import MergeTree, build_tree, interval_moments, owners
from dynseg_lab.linear.prior import Prior, firmer
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.segmentation import Segmentation

# The prior that steadies the search would, as a judge, charge each class for being sharper than the pool.
_JUDGING_FIRMNESS = 1 / 6
_COUNTS_TO_CHOOSE_FROM = (24, 18, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)


@dataclass(frozen=True, eq=False)
class Start:
    """Both merges at one time scale."""

    scale: Scale
    prior: Prior
    forward: ForwardMerge
    tree: MergeTree


@dataclass(frozen=True, eq=False)
class Draft:
    """A labelling of every frame, with what is needed to compare it with others.

    Attributes:
        dynamics, positions: Log-likelihood of the steps under their class's system, and of the frames
            under their class's Gaussian.
    """

    start: Start
    segmentations: list[Segmentation]
    dynamics: float
    positions: float

    @property
    def n_classes(self) -> int:
        return 1 + max(int(found.labels.max()) for found in self.segmentations)

    @property
    def least_shared(self) -> int:
        """In how few sequences a class occurs."""
        return int(
            np.bincount(np.concatenate([np.unique(found.labels) for found in self.segmentations])).min()
        )

    @property
    def n_switches(self) -> int:
        return sum(int(np.count_nonzero(np.diff(found.labels))) for found in self.segmentations)


def spans_of(segmentations: list[Segmentation]) -> tuple[Intervals, Ints]:
    """All segments as intervals, and their labels."""
    sequences = np.repeat(np.arange(len(segmentations)), [len(found) for found in segmentations])
    starts, stops, labels = (
        np.concatenate([getattr(found, part) for found in segmentations])
        for part in ("starts", "stops", "labels")
    )
    return Intervals(sequences, starts, stops), labels


def thinned(intervals: Intervals, most: int) -> Intervals:
    """At most `most` intervals, evenly spread: the nearest merge is cubic, and only has to find the kinds."""
    kept = np.linspace(0, len(intervals) - 1, min(most, len(intervals))).round().astype(np.int64)
    return Intervals(intervals.sequences[kept], intervals.starts[kept], intervals.stops[kept])


def rechunked(found: Segmentation, longest: int) -> Segmentation:
    """Each run of a class as the fewest equal segments of at most `longest` steps."""
    runs = Segmentation.from_frame_labels(found.frame_labels)
    pieces = -(-runs.lengths // longest)
    stops = [
        np.linspace(a, b, k + 1)[1:].round() for a, b, k in zip(runs.starts, runs.stops, pieces, strict=True)
    ]
    return Segmentation(np.concatenate(stops), np.repeat(runs.labels, pieces))


def descend(
    frames: Frames, start: Start, judge: Prior, n_classes: int | None, surplus: tuple[float, ...]
) -> Iterator[Draft]:
    """Drafts with ever fewer classes: all of them if `n_classes` is None, else the last.

    Each round merges down to the next `surplus` times `n_classes`, then re-segments.
    """
    prior, tree, shortest = start.prior, start.tree, start.scale.shortest
    counts = _COUNTS_TO_CHOOSE_FROM if n_classes is None else [int(np.ceil(f * n_classes)) for f in surplus]
    counts = [min(count, len(tree)) for count in counts]
    moments = interval_moments(frames, tree.intervals, tree.cut(counts[0]), prior)
    for done, count in enumerate(counts, 1):
        if count < len(moments):
            pairs = kernels.merge_nearest(moments, floats(moments[:, 0] + 1), prior, True, count)[0]
            moments = moments[np.unique(owners(pairs, len(moments)))]
        # Classes may follow themselves, so lengths up to twice the shortest reach every longer one.
        chain = Chain.uniform(len(moments), shortest, min(2 * shortest, start.scale.longest))
        tables = chain.all_scores(frames, kernels.fit_coefficients(moments, prior), prior)
        found = [semimarkov.viterbi(scores) for scores in tables]
        intervals, labels = spans_of(found)
        used, labels = np.unique(labels, return_inverse=True)
        moments = interval_moments(frames, intervals, labels, prior)
        if n_classes is None or done == len(counts):
            renamed = np.searchsorted(used, np.arange(used[-1] + 1))
            yield Draft(start, [one.relabelled(renamed) for one in found], *_fit_of(frames, moments, judge))


def _fit_of(frames: Frames, moments: Floats, prior: Prior) -> tuple[float, float]:
    steps = moments[:, : frames.n_step_moments]
    both = np.hstack([steps, steps[:, : frames.n_initial_moments]])
    terms = np.sum(both * kernels.fit_coefficients(both, firmer(prior, _JUDGING_FIRMNESS)), axis=0)
    return float(terms[: frames.n_step_moments].sum()), float(terms[frames.n_step_moments :].sum())


def merge_forward(frames: Frames, scale: Scale, prior: Prior, **thresholds: float | None) -> ForwardMerge:
    settings = {"min_length": scale.shortest, "max_length": scale.longest_interval, "prior": prior}
    return forward_merge(frames.sequences, **settings, **thresholds)


def merge_nearest(
    frames: Frames, forward: ForwardMerge, scale: Scale, prior: Prior, most: int, *, weighted: bool = True
) -> Start:
    return Start(scale, prior, forward, build_tree(frames, thinned(forward.intervals, most), prior, weighted))


def tree_of_segments(
    frames: Frames, segmentations: list[Segmentation], prior: Prior, most: int, *, by_shape: bool
) -> MergeTree:
    """The nearest merge again, of re-segmented intervals, which no longer straddle two movements.

    One short movement of the lips cannot fix a matrix, and its guesses swamp equation 10. `by_shape` holds
    the dynamics near the pool's, so that distances rest on the shapes that each movement passes through.
    """
    if by_shape:
        steady = firmer(prior, len(frames) / 2 / prior.noise_frames)
        prior = steady._replace(spread_frames=_JUDGING_FIRMNESS * prior.spread_frames)
    runs = [Segmentation.from_frame_labels(found.frame_labels) for found in segmentations]
    return build_tree(frames, thinned(spans_of(runs)[0], most), prior, True)
