"""Drafts from the two merges.

The paper cuts one tree. By default several time scales are tried, under several priors. Each tree is cut
too finely and merged down, with re-segmentation in between.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import TypeVar

import numpy as np

from dynseg_lab.core.arrays import Floats, floats
from dynseg_lab.core.intervals import Intervals, owners
from dynseg_lab.linear.evidence import Evidence
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.forward import ForwardMerge, forward_merge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import MergeTree, build_tree, interval_moments, merge_down
from dynseg_lab.linear.prior import Prior, firmer
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.linear.weighing import Weighing

Judged = TypeVar("Judged", bound="Draft")

MOST_INTERVALS = 200
# The prior that steadies the search would, as a judge, charge each class for being sharper than the pool.
JUDGING_FIRMNESS = 1 / 6
# How many times too many classes each round of re-segmentation has.
_SURPLUS = (4, 3, 2.3, 1.8, 1.4, 1.1, 1, 1)
_COUNTS_TO_CHOOSE_FROM = (24, 18, 14, 12, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1)


@dataclass(eq=False)
class Merges:
    """Both merges of `sequences`, each made when it is first asked for.

    Attributes:
        trials: The priors for the nearest merge; `prior` is the forward merge's.
        most: The nearest merge is cubic and only has to find the kinds, so it sees at most so many intervals.
    """

    sequences: list[Floats]
    weighing: Weighing
    prior: Prior
    trials: list[Prior]
    thresholds: dict[str, float | None]
    most: int
    weighted: bool
    forwards: dict[Scale, ForwardMerge] = field(default_factory=dict)
    trees: dict[tuple[Scale, int], MergeTree] = field(default_factory=dict)

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.sequences, weights=[self.weighing.trust(x) for x in self.sequences])

    def forward(self, scale: Scale) -> ForwardMerge:
        if scale not in self.forwards:
            settings = {"min_length": scale.shortest, "max_length": scale.longest_interval}
            self.forwards[scale] = forward_merge(
                self.sequences, prior=self.prior, **settings, **self.thresholds
            )
        return self.forwards[scale]

    def tree(self, scale: Scale, trial: int) -> MergeTree:
        if (scale, trial) not in self.trees:
            intervals = thinned(self.forward(scale).intervals, self.most)
            self.trees[scale, trial] = build_tree(self.frames, intervals, self.trials[trial], self.weighted)
        return self.trees[scale, trial]

    def drafts(self, scales: list[Scale], n_classes: int | None) -> list["Draft"]:
        """Those of every trial at each of `scales`."""
        starts = product(scales, range(len(self.trials)))
        return [draft for start in starts for draft in _descend(self, *start, n_classes)]


@dataclass(frozen=True, eq=False)
class Draft:
    """A labelling of every step, and the time scale at which it was found."""

    scale: Scale
    labelling: Labelling


def thinned(intervals: Intervals, most: int) -> Intervals:
    """At most `most` intervals, evenly spread."""
    kept = np.linspace(0, len(intervals) - 1, min(most, len(intervals))).round().astype(np.int64)
    return Intervals(intervals.sequences[kept], intervals.starts[kept], intervals.stops[kept])


def _descend(merges: Merges, scale: Scale, trial: int, n_classes: int | None) -> Iterator[Draft]:
    """Drafts with ever fewer classes: all of them if `n_classes` is None, else the last.

    Each round merges down a little, then re-segments.
    """
    frames, prior, tree = merges.frames, merges.trials[trial], merges.tree(scale, trial)
    counts = _COUNTS_TO_CHOOSE_FROM if n_classes is None else [int(np.ceil(f * n_classes)) for f in _SURPLUS]
    counts = [min(count, len(tree)) for count in counts]
    moments = interval_moments(frames, tree.intervals, tree.cut(counts[0]), prior)
    for done, count in enumerate(counts, 1):
        if count < len(moments):
            pairs = merge_down(moments, floats(moments[:, 0] + 1), prior, True, count)[0]
            moments = moments[np.unique(owners(pairs, len(moments)))]
        # Classes may follow themselves, so lengths up to twice the shortest reach every longer one.
        chain = Chain.uniform(len(moments), scale.shortest, min(2 * scale.shortest, scale.longest))
        found = resegment(frames, moments, chain, prior)
        moments = found.moments(frames, prior)
        if n_classes is None or done == len(counts):
            yield Draft(scale, found)


def resegment(frames: Frames, moments: Floats, chain: Chain, prior: Prior, share: float = 1.0) -> Labelling:
    """The likeliest labelling under the systems of `moments`. Classes that it does not use are dropped."""
    return Evidence.of(frames, Fits.of(moments, prior), prior, Weighing(share)).likeliest(chain).compacted()


def likelihoods(frames: Frames, moments: Floats, prior: Prior) -> tuple[float, float]:
    """Of the steps under their class's system, and of the frames under their class's Gaussian."""
    steps = moments[:, : frames.n_step_moments]
    both = np.hstack([steps, steps[:, : frames.n_initial_moments]])
    terms = np.sum(both * Fits.of(both, firmer(prior, JUDGING_FIRMNESS)).coefficients(), axis=0)
    return float(terms[: frames.n_step_moments].sum()), float(terms[frames.n_step_moments :].sum())


def position_gain(frames: Frames, found: Labelling, prior: Prior) -> float:
    """How much likelier the frames are under their class's Gaussian than under a single one."""
    moments = found.moments(frames, prior)
    return likelihoods(frames, moments, prior)[1] - likelihoods(frames, moments.sum(axis=0)[None], prior)[1]


def n_parameters(frames: Frames) -> float:
    """Of one class's F, g and Q, about."""
    n = frames.sequences[0].shape[1]
    return (frames.lags + 0.5) * n * (n + 1)


def class_penalty(frames: Frames) -> float:
    """What the Bayesian information criterion charges for one class."""
    return float(n_parameters(frames) * np.log(len(frames)) / 2)


def best_first(drafts: list[Judged], merit: Callable[[Judged], float], n_classes: int | None) -> list[Judged]:
    """Those with as nearly `n_classes` as any has, or with the count of the best if that is None."""
    ranked = sorted(drafts, key=merit, reverse=True)
    counts = [draft.labelling.n_classes for draft in ranked]
    count = counts[0] if n_classes is None else max(counts)
    return [draft for draft in ranked if draft.labelling.n_classes == count]


def tree_of_runs(frames: Frames, found: Labelling, prior: Prior, *, by_shape: bool) -> MergeTree:
    """The nearest merge again, of re-segmented intervals, which no longer straddle two movements.

    One short movement of the lips cannot fix a matrix, and its guesses swamp equation 10. `by_shape` holds
    the dynamics near the pool's, so that distances rest on the shapes that each movement passes through.
    """
    if by_shape:
        steady = firmer(prior, len(frames) / 2 / prior.noise_frames)
        prior = steady._replace(spread_frames=JUDGING_FIRMNESS * prior.spread_frames)
    return build_tree(frames, thinned(found.runs().intervals(frames), MOST_INTERVALS), prior, True)
