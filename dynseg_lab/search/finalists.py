"""Propose and refine: the best candidate of each kind."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from dynseg_lab.core.spans import runs
from dynseg_lab.search import bouts, constants, phases, poses
from dynseg_lab.search.candidates import BOUTS, PHASES, Candidate, Problem, Proposer
from dynseg_lab.search.criterion import across_levels, penalised_score, ranked
from dynseg_lab.search.judge import Judge, Selection
from dynseg_lab.search.refinement import refiner_of

POSES = "poses"
PROPOSERS: dict[str, Sequence[Proposer]] = {
    BOUTS: (bouts.change_points,),
    POSES: (poses.held_poses,),
    PHASES: (phases.departures, phases.velocities, phases.pauses),
}


def best_bouts(judge: Judge, *, insist: bool) -> list[Selection]:
    """The best by its own gain, or if the count is open, a simpler one that does better on unseen steps."""
    view = judge.coarse
    seen, shortest = view.seen, max(view.seen.shortest or 0, 2 * judge.period / view.stride)
    longest = np.inf if insist else seen.longest or np.inf
    proposed = [c for c in _proposed(BOUTS, seen) if shortest <= seen.mean_run(c.segments) <= longest]
    scores: dict[Selection, float] = {}
    for candidate in ranked(proposed, seen)[: 1 if seen.n_classes or view.in_excerpts else None]:
        if all(len(candidate.segments) < len(found.segments) for found in scores):
            found = judge.selection(candidate, view, BOUTS)
            # Its own gain heeds posture, which the test does not, but counts each value once for every lag.
            gain, own = found.net_gain, 0.5 / seen.cycle_lags
            gain = max(candidate.gain, 0) ** own * gain ** (1 - own) if gain > 0 else gain
            scores[found] = penalised_score(gain, len(found.segments), found.n_classes, constants.RUN_POWER)
    return sorted(scores, key=scores.__getitem__, reverse=True)[:1]


def best_poses(judge: Judge) -> list[Selection]:
    """Poses that are held, with jumps between them. No law of motion leads to those, so none refines them."""
    best = ranked(_proposed(POSES, judge.fine.seen), judge.fine.seen)[:1]
    found = [judge.selection(candidate, judge.fine, BOUTS) for candidate in best]
    return list(filter(judge.comes_to_rest, found))


def best_phases(judge: Judge) -> list[Selection]:
    """Every candidate is refined once, and the most promising further. Unseen steps then decide."""
    seen, refiner = judge.fine.seen, refiner_of(judge.fine.seen)
    most = seen.n_classes or max(constants.PHASE_COUNTS)
    entered = ranked((refiner.refined(candidate, 1) for candidate in _proposed(PHASES, seen)), seen)
    exact = [candidate for candidate in entered if candidate.n_classes <= most]
    champions = {candidate.proposer: candidate for candidate in reversed(exact)}
    promising = list(dict.fromkeys([*exact[: constants.FINALISTS], *champions.values()]))
    for surplus in [candidate for candidate in entered if candidate.n_classes > most][: constants.FINALISTS]:
        segments = refiner.refined(surplus, constants.ROUNDS).segments
        merged = segments.relabelled(judge.test.merged(segments, most, most))
        promising.append(replace(surplus, segments=runs(merged, seen.bounds)))
    refined = ranked((refiner.refined(candidate, constants.ROUNDS) for candidate in promising), seen)
    finalists = {(candidate.proposer, candidate.n_classes): candidate for candidate in reversed(refined)}
    tested = (replace(one, gain=judge.test.net_gain(one.segments)) for one in finalists.values())
    return [judge.selection(candidate, judge.fine, PHASES) for candidate in ranked(tested, seen)[:1]]


def phases_are_far_behind(judge: Judge, rivals: list[Selection]) -> bool:
    """Whether a glance at a single count shows that the search through all of them can be spared."""
    best = max(map(across_levels, rivals), default=0)
    if best <= 0 or judge.problem.n_classes:
        return False
    seen, refiner = replace(judge.fine.seen, n_classes=constants.GLANCE_COUNT), refiner_of(judge.fine.seen)
    entered = [
        refiner.refined(c, 1) for c in _proposed(PHASES, seen) if c.n_classes <= constants.GLANCE_COUNT
    ]
    glance = [judge.selection(candidate, judge.fine, PHASES) for candidate in ranked(entered, seen)[:1]]
    return all(constants.FAR_BEHIND * across_levels(found) < best for found in glance)


def _proposed(kind: str, problem: Problem) -> Iterator[Candidate]:
    for proposer in PROPOSERS[kind]:
        yield from proposer(problem)
