"""The stages of fitting an HDS: features, time scale, both merges, re-segmentation and EM."""

import threading
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats
from dynseg_lab.features import IMAGE_COMPONENTS, Projection, fit_projection
from dynseg_lab.fitting import Progress, Stages
from dynseg_lab.limits import check_limit
from dynseg_lab.linear import em, kernels, search
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import interval_moments
from dynseg_lab.linear.prior import Prior, firmer, make_prior
from dynseg_lab.linear.regime import LIPS, Regime, choose_regime
from dynseg_lab.linear.subspace import identify_subspace
from dynseg_lab.linear.timescale import Scale, coarsen, excerpts, scales_to_try
from dynseg_lab.recording import Recording
from dynseg_lab.segmentation import Segmentation, order_of_appearance

MAX_STEPS_PER_SEGMENT = 5000
_TABLE_COMPONENTS, _MOST_LIP_COMPONENTS = 16, 11
_WORTH_KEEPING = 0.01  # share of the variance
_SEARCH_STEPS, _SEARCH_INTERVALS, _PAPER_INTERVALS = 12_000, 200, 1000
_SETTLED = 1e-3  # nats per step and dimension


@dataclass(frozen=True)
class Settings:
    """The checked parameters of `HDS`."""

    n_classes: int | None
    min_length: int | None
    max_length: int | None
    preset: str
    n_components: int | None
    observation: str | None
    delta: float | None
    merge_threshold: float | None
    update_threshold: float | None
    stride: int | None
    n_iterations: int

    @property
    def paper(self) -> bool:
        return self.preset == "paper"


def learn(
    given: Settings, recordings: list[Recording], stages: Stages, cancel: threading.Event | None
) -> dict[str, Any]:
    """The fitted attributes of an `HDS`."""
    projection, features = stages.run(
        "features", (given.n_components,), lambda: _features(recordings, given.n_components)
    )
    lip_fps = recordings[0].fps if projection.image_shape else None
    timing = given.preset, given.stride, given.min_length, given.max_length
    regime = stages.run("time scale", timing, lambda: _regime(given, features, lip_fps))
    observations = [coarsen(x, regime.stride) for x in features]
    frames, part = Frames(observations), excerpts(observations, _SEARCH_STEPS)
    sample = frames if part is observations else Frames(part)

    forward_settings = given.delta, given.merge_threshold, given.update_threshold
    prior, forwards = stages.run("forward merge", forward_settings, lambda: _forward(given, sample, regime))
    starts = stages.run("nearest merge", (), lambda: _nearest(given, sample, regime, prior, forwards))
    start, moments, chain = stages.run(
        "classes", (given.n_classes,), lambda: _classes(given, sample, regime, prior, starts)
    )

    encoding, states = Encoding(projection, regime.stride, None), observations
    usual = "learned" if regime.name == LIPS and not given.paper else "identity"
    if (given.observation or usual) == "learned":
        # The merges are surer of the components; their segmentation then seeds the larger state.
        width = len(prior.F)
        encoding = replace(encoding, subspace=identify_subspace(observations, width + (width + 1) // 2))
        states = [encoding.states(y) for y in observations]
        tables = chain.all_scores(frames, kernels.fit_coefficients(moments, prior), prior)
        seeds = [semimarkov.posteriors(scores) for scores in tables]
        frames, prior = Frames(states), make_prior(states, given.preset, given.delta)
        moments = em.expected_moments(frames, seeds, prior)

    objectives: list[float] = []
    least_gain = _SETTLED * len(frames) * len(prior.F)
    for estimate in em.iterate(frames, moments, chain, prior):
        objectives.append(estimate.objective)
        stages.report(Progress("EM", len(objectives) - 1, max(given.n_iterations, 1)))
        settled = len(objectives) > 1 and objectives[-1] - objectives[-2] < least_gain
        if settled or len(objectives) > given.n_iterations or (cancel is not None and cancel.is_set()):
            break

    densities = (encoding.log_densities(y, estimate.systems, prior.restarts) for y in observations)
    found = [semimarkov.viterbi(estimate.chain.scores(*pair)) for pair in densities]
    used = order_of_appearance(one.labels for one in found)
    names = np.zeros(len(estimate.systems), np.int64)
    names[used] = np.arange(len(used))
    return {
        "segmentations_": [
            in_frames(one.relabelled(names), recording, regime.stride, given.max_length is None)
            for one, recording in zip(found, recordings, strict=True)
        ],
        "n_classes_": len(used),
        "min_length_": start.scale.shortest * regime.stride,
        "max_length_": start.scale.longest * regime.stride,
        "fps_": recordings[0].fps,
        "regime_": regime.name,
        "encoding_": encoding,
        "systems_": [estimate.systems[c] for c in used],
        "chain_": estimate.chain.keeping(used),
        "restarts_": prior.restarts,
        "first_state_": states[0][0].copy(),
        "reach_": float(np.sqrt(max(np.sum(x**2, axis=1).max() for x in states))),
        "forward_": start.forward,
        "tree_": start.tree,
        "objectives_": np.array(objectives),
    }


def in_frames(found: Segmentation, recording: Recording, stride: int, join: bool) -> Segmentation:
    """A segmentation of steps as one of the recording's frames; `join` makes one segment of each run."""
    if join:
        found = Segmentation.from_frame_labels(found.frame_labels)
    return Segmentation(
        np.minimum(found.stops * stride, len(recording)), found.labels, recording.fps, recording.name
    )


def _features(recordings: list[Recording], n_components: int | None) -> tuple[Projection, list[Floats]]:
    if n_components is None and recordings[0].image_shape:
        projection = fit_projection(recordings, _MOST_LIP_COMPONENTS)
        shares = projection.explained
        if (count := max(IMAGE_COMPONENTS, int(np.sum(shares >= _WORTH_KEEPING)))) < len(shares):
            scale = projection.scale * np.sqrt(shares[:count].mean() / shares.mean())
            projection = replace(
                projection, scale=scale, basis=projection.basis[:count], explained=shares[:count]
            )
    else:
        projection = fit_projection(recordings, n_components or _TABLE_COMPONENTS)
    return projection, [projection.transform(recording.values) for recording in recordings]


def _regime(given: Settings, features: list[Floats], lip_fps: float | None) -> Regime:
    # Given lengths must keep their meaning: several steps in the shortest, and a few to choose among.
    lengths = [given.min_length or np.inf, (given.max_length or np.inf) - (given.min_length or 0)]
    coarsest = max(1, int(min(*lengths, max(map(len, features))) // 4))
    return choose_regime(features, lip_fps, given.stride or (1 if given.paper else None), coarsest)


def _forward(given: Settings, sample: Frames, regime: Regime) -> tuple[Prior, dict[Scale, Any]]:
    prior = make_prior(sample.sequences, given.preset, given.delta)
    shortest = given.min_length and max(2, -(-given.min_length // regime.stride))
    longest = given.max_length and max(2, shortest or 2, given.max_length // regime.stride)
    room = min(len(sample) // 10, max(map(len, sample.sequences)) // 2)
    scales = scales_to_try([4] if given.paper else regime.shortest, room, shortest, longest)
    check_limit("The longest segment", scales[-1].longest, MAX_STEPS_PER_SEGMENT, "steps")
    thresholds = {"merge_threshold": given.merge_threshold, "update_threshold": given.update_threshold}
    return prior, {scale: search.merge_forward(sample, scale, prior, **thresholds) for scale in scales}


def _nearest(
    given: Settings, sample: Frames, regime: Regime, prior: Prior, forwards: dict[Scale, Any]
) -> list[search.Start]:
    trials = [
        firmer(prior, factor)._replace(position_weight=float(weight)) for factor, weight in regime.trials
    ]
    most = _PAPER_INTERVALS if given.paper else _SEARCH_INTERVALS
    return [
        search.merge_nearest(sample, forward, scale, one, most, weighted=not given.paper)
        for scale, forward in forwards.items()
        for one in ([prior] if given.paper else trials)
    ]


def _classes(
    given: Settings, sample: Frames, regime: Regime, prior: Prior, starts: list[search.Start]
) -> tuple[search.Start, Floats, Chain]:
    """The merges that won, and the moments and chain for EM to begin from."""
    if given.paper:
        start, tree = starts[0], starts[0].tree
        count = min(given.n_classes or [*tree.candidates(), 2][0], len(tree))
        chain = Chain.uniform(count, start.scale.shortest, start.scale.longest)
        return start, interval_moments(sample, tree.intervals, tree.cut(count), prior), chain
    drafts = [
        draft
        for start in starts
        for draft in search.descend(sample, start, prior, given.n_classes, regime.surplus)
    ]
    best = regime.best(drafts, sample, given.n_classes)
    scale = best.start.scale
    runs = [search.rechunked(found, scale.longest) for found in best.segmentations]
    tree_prior = prior._replace(position_weight=best.start.prior.position_weight)
    tree = search.tree_of_segments(sample, runs, tree_prior, _SEARCH_INTERVALS, by_shape=regime.name == LIPS)
    moments = interval_moments(sample, *search.spans_of(runs), prior)
    return replace(best.start, tree=tree), moments, em.chain_from(runs, scale.shortest, scale.longest)
