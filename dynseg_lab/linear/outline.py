"""The classes from which EM begins: the paper's, and those for lips."""

from dataclasses import dataclass, field

from dynseg_lab.core.arrays import Floats
from dynseg_lab.linear import em, search
from dynseg_lab.linear.forward import ForwardMerge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.nearest import MergeTree, interval_moments
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.regime import Regime
from dynseg_lab.linear.search import Draft, Merges
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.linear.weighing import Weighing

SEARCH_STEPS, _SEARCH_VALUES = 12_000, 100_000
_MANY_CLIPS = 4
_POSITION_SHARE, _CLASS_COST = 0.5, 0.45


@dataclass(frozen=True, eq=False)
class Outline:
    """Classes for EM to improve.

    Attributes:
        stride, grain: Frames in a step, and steps in a block.
        moments: Of each class.
        chain: Over blocks.
    """

    regime: str
    stride: int
    prior: Prior
    moments: Floats
    chain: Chain
    forward: ForwardMerge
    tree: MergeTree
    weighing: Weighing = field(default_factory=Weighing)
    grain: int = 1

    @property
    def lags(self) -> int:
        """From how many steps the next is predicted."""
        return self.prior.F.shape[1] // len(self.prior.F)


def search_steps(n_components: int) -> int:
    """How many steps the search sees on data other than video, where it tries much more."""
    return min(SEARCH_STEPS, max(SEARCH_STEPS // 2, _SEARCH_VALUES // n_components))


def of_paper(merges: Merges, regime: Regime, scale: Scale, n_classes: int | None) -> Outline:
    """One cut of one tree."""
    tree = merges.tree(scale, 0)
    count = min(n_classes or [*tree.candidates(), 2][0], len(tree))
    moments = interval_moments(merges.frames, tree.intervals, tree.cut(count), merges.prior)
    chain = Chain.uniform(count, scale.shortest, scale.longest)
    return Outline(regime.name, regime.stride, merges.prior, moments, chain, merges.forward(scale), tree)


def of_lips(
    merges: Merges, regime: Regime, scales: list[Scale], n_classes: int | None, fps: float
) -> Outline:
    """The best draft of the merges, by its dynamics and its mouth shapes."""
    frames, prior, n = merges.frames, merges.prior, len(merges.prior.F)
    # A faster camera counts the same evidence more often.
    per_switch = n * max(fps / regime.stride, 25) / 12.5 + 2
    per_class = _CLASS_COST * search.class_penalty(frames)

    def merit(draft: Draft) -> float:
        found = draft.labelling
        dynamics, positions = search.likelihoods(frames, found.moments(frames, prior), prior)
        return (
            dynamics
            + _POSITION_SHARE * positions
            - found.n_switches * per_switch
            - found.n_classes * per_class
        )

    rivals = search.best_first(merges.drafts(scales, n_classes), merit, n_classes)
    if len(frames.sequences) >= _MANY_CLIPS:
        # A class that one clip has to itself describes its light or its crop, not a movement.
        rivals = [draft for draft in rivals if draft.labelling.least_shared > 1] or rivals
    scale, found = rivals[0].scale, rivals[0].labelling.rechunked(rivals[0].scale.longest)
    tree = search.tree_of_runs(frames, found, prior._replace(position_weight=1.0), by_shape=True)
    chain = em.chain_from(found, scale.shortest, scale.longest)
    return Outline(
        regime.name, regime.stride, prior, found.moments(frames, prior), chain, merges.forward(scale), tree
    )
