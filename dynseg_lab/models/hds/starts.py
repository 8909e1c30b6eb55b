"""The hybrid system from which EM begins: the paper's, or one made from the search's answer."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.intervals import Intervals
from dynseg_lab.core.limits import check_limit
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, compacted, divided, recording_of, runs_of_labels, split_longer
from dynseg_lab.features.steps import excerpts
from dynseg_lab.linear import em
from dynseg_lab.linear.forward import ForwardMerge, forward_merge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.identification import Prior
from dynseg_lab.linear.nearest import MergeTree, interval_moments, merge_tree
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.statistics import Moments, Steps
from dynseg_lab.linear.subspace import Subspace, identify_subspace
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import BOUTS, Problem
from dynseg_lab.search.judge import Selection
from dynseg_lab.search.refinement import for_bouts, for_phases, shortest_segment

MAX_STEPS_PER_SEGMENT = 5000
_PAPER_LENGTH, _PAPER_INTERVALS, _SHOWN_INTERVALS = 4, 1000, 200

Thresholds: TypeAlias = dict[str, float | None]
Merges: TypeAlias = tuple[ForwardMerge, MergeTree]


@dataclass(frozen=True, eq=False)
class Start:
    """Everything that `linear.em.iterate` takes, over `sequences` of steps.

    Attributes:
        merges: The two merges; or where they played no part, the means to make them if they are asked for.
    """

    sequences: list[Floats]
    steps: Steps
    moments: Moments
    chain: Chain
    prior: Prior
    tempering: Tempering
    merges: Merges | Callable[[], Merges]


def paper_merges(problem: Problem, thresholds: Thresholds) -> Merges:
    """Algorithms 1 and 2 as published."""
    seen, (l_min, longest) = problem.excerpted(constants.PHASE_STEPS), _paper_lengths(problem)
    prior = make_prior(seen.sequences, "paper", problem.delta)
    lengths = {"min_length": l_min, "max_length": min(longest, 3 * l_min)}
    forward = forward_merge(seen.sequences, prior=prior, **lengths, **thresholds)
    return forward, merge_tree(Steps.of(seen.sequences), forward.intervals.thinned(_PAPER_INTERVALS), prior)


def paper_start(problem: Problem, merges: Merges) -> Start:
    """One cut of the tree: at the count that was given, or at equation 11's first candidate."""
    seen, tree = problem.excerpted(constants.PHASE_STEPS), merges[1]
    prior = make_prior(seen.sequences, "paper", problem.delta)
    count = min(problem.n_classes or [*tree.candidates(), 2][0], len(tree))
    moments = interval_moments(Steps.of(seen.sequences), tree.intervals, prior).pooled(tree.cut(count))
    chain = Chain.uniform(count, *_paper_lengths(problem))
    return Start(problem.sequences, Steps.of(problem.sequences), moments, chain, prior, Tempering(), merges)


def start_from(found: Selection, frames: Problem, thresholds: Thresholds) -> Start:
    """Systems for the classes that the search found, and durations at their time scale."""
    problem = frames.in_steps(found.stride)
    labels = [part.frame_labels[:: found.stride] for part in divided(found.segments, frames.bounds)]
    segments = compacted(runs_of_labels(np.concatenate(labels), problem.bounds))
    run, least, most = problem.mean_run(segments), problem.shortest, problem.longest
    if found.level == BOUTS:
        # Long durations are counted in blocks, so that they cost no more than short ones.
        refiner = for_bouts(problem, segments)
        grain = max(1, int(min(run / constants.BLOCKS_PER_BOUT, ((most or np.inf) - (least or 0)) / 4)))
        shortest, longest = (max(2, round(share * run / grain)) for share in constants.BOUT_LENGTHS)
    else:
        refiner, grain, shortest = for_phases(problem, segments), 1, shortest_segment(run)
        longest = max(6 * shortest, min(round(2 * run), 72))
    shortest = -(-least // grain) if least else min(shortest, max(2, (most or 10**9) // grain // 2))
    longest = most // grain if most else max(longest, 2 * shortest)
    check_limit("The longest segment", longest, MAX_STEPS_PER_SEGMENT, "steps")
    edges = block_edges(problem.bounds, grain)
    bounds = np.searchsorted(edges, problem.bounds)
    blocks = runs_of_labels(segments.frame_labels[edges[:-1]], bounds)
    chain = Chain.counted(split_longer(blocks, longest), bounds, segments.labels.max() + 1, shortest, longest)
    seen = problem.excerpted(constants.PHASE_STEPS)
    each: list[Ints] = [part.frame_labels for part in divided(segments, problem.bounds)]
    shown = np.concatenate(excerpts(each, constants.PHASE_STEPS))
    merges = partial(
        _merges_to_look_at, seen, runs_of_labels(shown, seen.bounds), shortest_segment(run), thresholds
    )
    moments = refiner.moments(segments)
    return Start(
        problem.sequences,
        refiner.steps,
        moments,
        chain.stretched(grain),
        refiner.prior,
        refiner.tempering,
        merges,
    )


def with_learned_H(start: Start, preset: str, delta: float | None) -> tuple[Subspace, Start]:
    """The start over the states of a subspace. The search is surer of the components, so it seeds them."""
    n, everything = start.steps.n, np.ones(len(start.steps))
    seeds = next(
        em.iterate(start.steps, start.moments, start.chain, start.prior, start.tempering, everything)
    )
    subspace = identify_subspace(start.sequences, n + (n + 1) // 2)
    states = [subspace.states(y) for y in start.sequences]
    steps, prior = Steps.of(states), make_prior(states, preset, delta)
    moments = steps.expected(seeds.occupied, seeds.starts, prior.restarts, 1.0)
    tempering = replace(start.tempering, tail=None, shape=None)  # Both are sized for the components.
    return subspace, replace(start, steps=steps, moments=moments, prior=prior, tempering=tempering)


def _paper_lengths(problem: Problem) -> tuple[int, int]:
    """l_min, and the longest duration."""
    room = min(min(problem.bounds[-1], constants.PHASE_STEPS) // 10, max(map(len, problem.sequences)) // 2)
    l_min = problem.shortest or max(2, min(_PAPER_LENGTH, room, (problem.longest or 2 * room) // 2))
    check_limit("The longest segment", problem.longest or 6 * l_min, MAX_STEPS_PER_SEGMENT, "steps")
    return int(l_min), int(problem.longest or 6 * l_min)


def _merges_to_look_at(
    problem: Problem, segments: Segmentation, shortest: int, thresholds: Thresholds
) -> Merges:
    """The forward merge at the time scale that was found, and the nearest merge of the runs that were.

    One short run cannot fix a matrix, and its guesses would swamp equation 10. So the dynamics are held near
    the pool's, and distances rest on where each run goes.
    """
    l_min = min(problem.shortest or max(3, shortest), max(map(len, problem.sequences)))
    lengths: dict[str, Any] = {"min_length": l_min, "max_length": 3 * l_min}
    prior = make_prior(problem.sequences)
    firmness = problem.bounds[-1] / 2 / prior.noise_frames
    steady = replace(
        prior,
        delta=prior.delta * firmness**0.5,
        noise_frames=prior.noise_frames * firmness,
        spread_frames=prior.spread_frames / 6,
        position_weight=1.0,
    )
    owners = recording_of(segments.starts, problem.bounds)
    runs = Intervals(
        owners, segments.starts - problem.bounds[owners], segments.stops - problem.bounds[owners]
    )
    tree = merge_tree(Steps.of(problem.sequences), runs.thinned(_SHOWN_INTERVALS), steady)
    return forward_merge(problem.sequences, delta=problem.delta, **lengths, **thresholds), tree
