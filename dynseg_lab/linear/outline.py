"""The first labelling, from which EM begins, and the kind of model that it calls for."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.arrays import Floats
from dynseg_lab.bouts import find_bouts, worth
from dynseg_lab.linear import em, search
from dynseg_lab.linear.forward import ForwardMerge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import MergeTree, interval_moments
from dynseg_lab.linear.prior import Prior, firmer, make_prior, with_lags
from dynseg_lab.linear.regime import ACTIVITIES, LIPS, Regime
from dynseg_lab.linear.search import Draft, Merges
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.linear.weighing import Weighing, wary_of_glitches
from dynseg_lab.steps import coarsen, excerpts

SEARCH_STEPS = 12_000
K = dict(
    evidence=100,
    firm=1 / 3,
    blocks=25,
    short=0.2,
    power=0.4,
    margin=1.3,
    lags=3,
    lagcost=1.0,
    top=3,
    rounds=3,
    mode=None,
    qevidence=100,
)
LOG = {}


@dataclass(frozen=True, eq=False)
class Outline:
    """Classes for EM to improve.

    Attributes:
        stride, lags, grain: Frames in a step, steps that predict the next, and steps in a block.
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
    weighing: Weighing = Weighing()
    grain: int = 1

    @property
    def lags(self) -> int:
        return self.prior.F.shape[1] // len(self.prior.F)


def of_paper(merges: Merges, regime: Regime, scale: Scale, n_classes: int | None) -> Outline:
    """One cut of one tree."""
    tree = merges.tree(scale, 0)
    count = min(n_classes or [*tree.candidates(), 2][0], len(tree))
    moments = interval_moments(merges.frames, tree.intervals, tree.cut(count), merges.prior)
    chain = Chain.uniform(count, scale.shortest, scale.longest)
    return Outline(regime.name, regime.stride, merges.prior, moments, chain, merges.forward(scale), tree)


def of_lips(merges: Merges, regime: Regime, scales: list[Scale], n_classes: int | None) -> Outline:
    drafts = _drafts(merges, regime, _starts(merges, scales), n_classes)
    best = regime.ranked(drafts, merges.frames, n_classes)[0]
    return _of_draft(merges, regime, best, merges.frames, merges.prior, Weighing())


def of_channels(
    merges: Merges,
    regime: Regime,
    scales: list[Scale],
    given: Settings,
    features: list[Floats],
    coarse: int,
    weighing: Weighing,
) -> Outline:
    """Systems that switch or activities that last, whichever is worth more to the dynamics."""
    frames, prior, starts = merges.frames, merges.prior, _starts(merges, scales)
    drafts = _drafts(merges, regime, starts[:1], given.n_classes)
    lasting = (
        None
        if K["mode"] == "q"
        else _activities(given, features, coarse, regime.stride, merges.forward(scales[0]))
    )
    if lasting:
        bar = _worth(frames, lasting[1], prior)
        LOG.update(
            act=bar,
            probe=_worth(frames, regime.ranked(drafts, frames, given.n_classes)[0].labelling, prior),
            gain=_gain(frames, lasting[1], prior) / len(frames) / len(prior.F),
            runs=lasting[1].n_runs,
        )
        if K["mode"] == "a" or bar > K["margin"] * LOG["probe"]:
            return lasting[0]
    drafts += _drafts(merges, regime, starts[1:], given.n_classes)
    ranked = regime.ranked(drafts, frames, given.n_classes)
    LOG.update(
        quick=_worth(frames, ranked[0].labelling, prior), qruns=ranked[0].labelling.n_runs, drafts=ranked
    )
    if lasting and bar > LOG["quick"]:
        return lasting[0]
    if given.observation is None:
        frames, prior = _best_lags(frames, prior, ranked[0].labelling)
    LOG.update(frames=frames, prior=prior, regime=regime)
    polished = [_polished(draft, frames, prior) for draft in ranked[: K["top"]]]
    best = regime.ranked(polished, frames, given.n_classes)[0]
    LOG.update(best=best)
    per_run = _gain(frames, best.labelling, prior) / best.labelling.n_runs
    weighing = replace(weighing, share=K["qevidence"] / max(per_run, K["qevidence"]))
    return _of_draft(merges, regime, best, frames, prior, weighing)


def _starts(merges: Merges, scales: list[Scale]) -> list[tuple[Scale, int]]:
    return [(scale, trial) for scale in scales for trial in range(len(merges.trials))]


def _drafts(
    merges: Merges, regime: Regime, starts: list[tuple[Scale, int]], n_classes: int | None
) -> list[Draft]:
    return [draft for start in starts for draft in search.descend(merges, *start, n_classes, regime.surplus)]


def _gain(frames: Frames, found: Labelling, prior: Prior) -> float:
    moments = found.moments(frames, prior)
    pooled = moments.sum(axis=0, keepdims=True)
    return search.likelihoods(frames, moments, prior)[0] - search.likelihoods(frames, pooled, prior)[0]


def _worth(frames: Frames, found: Labelling, prior: Prior) -> float:
    n = len(prior.F)
    by_chance = (found.n_classes - 1) * 0.75 * n * (n + 1)  # half a nat for each parameter
    return worth(_gain(frames, found, prior) - by_chance, found.n_runs, found.n_classes, K["power"])


def _best_lags(frames: Frames, prior: Prior, found: Labelling) -> tuple[Frames, Prior]:
    n = len(prior.F)
    best = search.likelihoods(frames, found.moments(frames, prior), prior)[0]
    first_order = prior
    for lags in range(2, min(K["lags"], 24 // n) + 1):
        deeper = Frames(frames.sequences, lags=lags, weights=frames.weights)
        wider = with_lags(first_order, frames.sequences, lags)
        fit = search.likelihoods(deeper, found.moments(deeper, wider), wider)[0]
        if fit - best < K["lagcost"] * found.n_classes * n * n * np.log(len(frames)) / 2:
            break
        frames, prior, best = deeper, wider, fit
    return frames, prior


def _polished(draft: Draft, frames: Frames, prior: Prior) -> Draft:
    found, scale = draft.labelling, draft.scale
    for _ in range(K["rounds"]):
        chain = em.chain_from(found.rechunked(scale.longest), scale.shortest, scale.longest)
        found = search.resegment(frames, found.moments(frames, prior), chain, prior)
    return Draft(scale, draft.trial, found, *search.likelihoods(frames, found.moments(frames, prior), prior))


def _of_draft(
    merges: Merges, regime: Regime, draft: Draft, frames: Frames, prior: Prior, weighing: Weighing
) -> Outline:
    scale, found = draft.scale, draft.labelling.rechunked(draft.scale.longest)
    placed = merges.prior._replace(position_weight=merges.trials[draft.trial].position_weight)
    tree = search.tree_of_runs(merges.frames, found, placed, merges.most, by_shape=regime.name == LIPS)
    chain = em.chain_from(found, scale.shortest, scale.longest)
    moments = found.moments(frames, prior)
    return Outline(regime.name, regime.stride, prior, moments, chain, merges.forward(scale), tree, weighing)


def _activities(
    given: Settings, features: list[Floats], stride: int, fine: int, forward: ForwardMerge
) -> tuple[Outline, Labelling] | None:
    """The outline, and its labels for the steps that the merges see."""
    sequences = [coarsen(x, stride) for x in features]
    prior = make_prior(excerpts(sequences, SEARCH_STEPS), given.preset, given.delta)
    weighing = wary_of_glitches(sequences, prior)
    weights = [weighing.trust(x) for x in sequences]
    least, most = given.steps(stride)
    bouts = find_bouts(sequences, weights, given.n_classes, least or 0, most or np.inf)
    if bouts is None:
        return None
    room = (most or np.inf) - (least or 0)
    grain = max(1, int(min(bouts.length / K["blocks"], room / 4)))
    shortest = -(-least // grain) if least else max(2, round(K["short"] * bouts.length / grain))
    longest = most // grain if most else round(2 * bouts.length / grain)
    share = K["evidence"] / max(bouts.gain * bouts.length, K["evidence"])
    frames = Frames(sequences, weights=weights, grain=grain)
    prior = firmer(prior, K["firm"])._replace(position_weight=1.0)
    moments = interval_moments(frames, bouts.intervals, bouts.labels, prior)
    found = search.resegment(frames, moments, Chain.uniform(len(moments), shortest, longest), prior, share)
    outline = Outline(
        ACTIVITIES,
        stride,
        prior,
        found.moments(frames, prior),
        em.chain_from(found.rechunked(longest), shortest, longest),
        forward,
        search.tree_of_runs(frames, found, prior, 200, by_shape=False),
        replace(weighing, share=share, position=1.0),
        grain,
    )
    labels = [
        one.frame_labels[np.arange(0, len(x), fine) // (stride * grain)]
        for one, x in zip(found.segmentations(), features, strict=True)
    ]
    return outline, Labelling.of_rows(excerpts(labels, SEARCH_STEPS)).compacted()
