"""The stages of fitting an HDS: features, time scale, the search for classes, and EM."""

import threading
from dataclasses import replace
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.fitting import Progress, Stages
from dynseg_lab.core.limits import check_limit
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import IMAGE_COMPONENTS, Projection, fit_projection
from dynseg_lab.features.steps import coarsen, excerpts
from dynseg_lab.linear import em, outline
from dynseg_lab.linear.channels import of_channels
from dynseg_lab.linear.decoding import Decoder
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.evidence import Evidence
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.outline import SEARCH_STEPS, Outline
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.regime import LIPS, SYSTEMS, Regime, choose_regime
from dynseg_lab.linear.search import MOST_INTERVALS, Merges
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.subspace import Subspace, identify_subspace
from dynseg_lab.linear.timescale import scales_to_try
from dynseg_lab.linear.weighing import Weighing, wary_of_glitches

MAX_STEPS_PER_SEGMENT = 5000
_TABLE_COMPONENTS, _MOST_LIP_COMPONENTS = 16, 11
_WORTH_KEEPING = 0.01  # share of the variance
_PAPER_INTERVALS = 1000
_SETTLED = 1e-3  # nats per step and dimension


def learn(
    given: Settings, recordings: list[Recording], stages: Stages, cancel: threading.Event | None
) -> dict[str, Any]:
    """The fitted attributes of an `HDS`."""
    projection, features = stages.run(
        "features", (given.n_components,), lambda: _features(recordings, given.n_components)
    )
    first = _outline(given, features, recordings[0].fps if projection.image_shape else None, stages)
    prior, moments, weighing, width = first.prior, first.moments, first.weighing, len(first.prior.F)
    observations = [coarsen(x, first.stride) for x in features]
    weights = [weighing.trust(y) for y in observations]
    frames = Frames(observations, lags=first.lags, weights=weights, grain=first.grain)

    subspace = Subspace.of_lags(width, first.lags) if first.lags > 1 else None
    usual = "learned" if first.regime == LIPS and not given.paper else "identity"
    if (given.observation or usual) == "learned":
        # The merges are surer of the components; their segmentation then seeds the larger state.
        subspace = identify_subspace(observations, width + (width + 1) // 2)
        states = [subspace.states(y) for y in observations]
        seeds = Evidence.of(frames, Fits.of(moments, prior), prior, weighing).posteriors(first.chain)
        weighing = replace(weighing, tail=None, shape=None)  # both are sized for the components
        frames = Frames(states, weights=weights, grain=first.grain)
        prior = make_prior(states, given.preset, given.delta)._replace(position_weight=weighing.position)
        moments = frames.weighted(*em.memberships(seeds), prior)

    objectives: list[float] = []
    least_gain = _SETTLED * frames.bounds[-1] * len(prior.F)
    for estimate in em.iterate(frames, moments, first.chain, prior, weighing):
        objectives.append(estimate.objective)
        stages.report(Progress("EM", len(objectives) - 1, max(given.n_iterations, 1)))
        settled = len(objectives) > 1 and objectives[-1] - objectives[-2] < least_gain
        if settled or len(objectives) > given.n_iterations or (cancel is not None and cancel.is_set()):
            break

    encoding, chain = Encoding(projection, first.stride, subspace), estimate.chain.stretched(first.grain)
    whole = Decoder(encoding, estimate.fits.systems(), chain, prior.restarts, weighing)
    decoder, found = whole.pruned(observations, weights)
    states = [encoding.states(y) for y in observations]
    lengths = (np.flatnonzero(chain.durations[0]) + 1) * first.stride
    return {
        "segmentations_": [
            in_frames(one, recording, first.stride, given.max_length is None)
            for one, recording in zip(found, recordings, strict=True)
        ],
        "n_classes_": len(decoder.systems),
        "min_length_": int(lengths[0]),
        "max_length_": int(lengths[-1]),
        "fps_": recordings[0].fps,
        "regime_": first.regime,
        "encoding_": encoding,
        "systems_": decoder.systems,
        "chain_": decoder.chain,
        "restarts_": prior.restarts,
        "weighing_": weighing,
        "first_state_": states[0][0].copy(),
        "reach_": float(np.sqrt(max(np.sum(x**2, axis=1).max() for x in states))),
        "forward_": first.forward,
        "tree_": first.tree,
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


def _outline(given: Settings, features: list[Floats], lip_fps: float | None, stages: Stages) -> Outline:
    timing = given.preset, given.stride, given.min_length, given.max_length
    regime = stages.run("time scale", timing, lambda: _regime(given, features, lip_fps))
    channels = regime.name == SYSTEMS and not given.paper
    seen = outline.search_steps(features[0].shape[1]) if channels else SEARCH_STEPS
    sample = excerpts([coarsen(x, regime.stride) for x in features], seen)
    room = min(sum(map(len, sample)) // 10, max(map(len, sample)) // 2)
    scales = scales_to_try([4] if given.paper else regime.shortest, room, *given.steps(regime.stride))
    check_limit("The longest segment", max(s.longest for s in scales), MAX_STEPS_PER_SEGMENT, "steps")

    prior = make_prior(sample, given.preset, given.delta)
    merges = Merges(
        sample,
        wary_of_glitches(sample, prior) if channels else Weighing(),
        prior,
        [prior] if given.paper else [trial.of(prior) for trial in regime.trials],
        given.thresholds,
        _PAPER_INTERVALS if given.paper else MOST_INTERVALS,
        weighted=not given.paper,
    )
    # The cache keeps these two dictionaries, and with them the merges that later stages come to need.
    merges.forwards = stages.run("forward merge", (given.delta, given.thresholds), dict)
    merges.trees = stages.run("nearest merge", (), dict)

    def classes() -> Outline:
        if given.paper:
            return outline.of_paper(merges, regime, scales[0], given.n_classes)
        if lip_fps is None:
            return of_channels(merges, regime, scales, given, features)
        return outline.of_lips(merges, regime, scales, given.n_classes, lip_fps)

    return stages.run("classes", (given.n_classes, channels and given.observation), classes)
