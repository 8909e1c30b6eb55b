"""One search for both models: propose, refine, select."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import runs
from dynseg_lab.features.steps import find_stride
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.search import bouts, constants, phases
from dynseg_lab.search.candidates import BOUTS, PHASES, Candidate, Problem, Proposer
from dynseg_lab.search.findings import share_of_recordings
from dynseg_lab.search.judge import Judge, Selection
from dynseg_lab.search.partition import gaussian_scores
from dynseg_lab.search.refinement import for_bouts, refiner_of

PROPOSERS: dict[str, Sequence[Proposer]] = {
    BOUTS: (bouts.change_points,),
    PHASES: (phases.departures, phases.velocities, phases.pauses, phases.merges),
}


def penalised_score(gain: float, n_runs: int, n_classes: int, power: float) -> float:
    """The one criterion, for a gain in likelihood over one class: gain · e^(−share · classes) / runs^power.

    Shorter runs always gain more: quickly while they still span several true ones, then hardly at all.
    Dividing by a small power of their number finds that knee, however much the steps overstate the gain.
    Each class must add a share, because no real one is quite Gaussian and on long data every split would pay.
    """
    discount = np.exp(-constants.CLASS_SHARE * n_classes) / (n_runs + n_classes) ** power
    return float(gain * discount if gain > 0 else gain)


def search(problem: Problem, level: str | None = None, stride: int | None = None) -> Selection:
    """The classes of `problem`, at `level` and `stride` if those are given.

    If the recordings' means differ, they are also searched with those taken off. That answer is kept if
    it fits better and its classes are shared, for the means then came from the person or the sensor.
    """
    centred = problem.centred()
    if centred.values.var(axis=0).sum() >= (1 - constants.OFFSET_SHARE) * problem.values.var(axis=0).sum():
        return _select(problem, level, stride)
    relative = replace(_select(centred, level, stride), centred=True)
    if problem.video:  # Two clips never share their light and pose.
        return relative
    absolute = _select(problem, level, stride)
    shared = share_of_recordings(relative.segments, problem.bounds) < constants.FOLLOWS_RECORDINGS
    better = _likelihood(centred, relative.segments) > _likelihood(problem, absolute.segments)
    return relative if relative.n_classes > 1 and shared and better else absolute


def appraised(problem: Problem, segments: Segmentation, stride: int) -> Selection:
    """Segments that the search did not find, with the result of its test."""
    gain = Judge(problem, stride, stride).net_gain(segments)
    return Selection(segments, PHASES, "the paper's method", stride, gain)


def _select(problem: Problem, level: str | None, stride: int | None) -> Selection:
    """The best bouts, the best phases, or one class."""
    coarse = stride or min(find_stride(problem.sequences), _coarsest_stride(problem))
    whole = Segmentation(problem.bounds[1:], np.zeros(len(problem.sequences), np.int64))
    one_class = Selection(whole, BOUTS, "one class", coarse)
    if problem.n_classes == 1:
        return one_class

    judge = Judge(problem, stride or max(1, coarse // constants.PHASES_FINER), coarse)
    finalists = [] if level == PHASES else _best_bouts(judge, coarse, insist=level == BOUTS)
    strong = any(judge.per_value(found) > constants.STRONG_BOUTS for found in finalists)
    if not finalists or not (strong or level == BOUTS):
        finalists += _best_phases(judge)

    real = [found for found in finalists if found.net_gain > 0 and (level or not judge.cuts_a_cycle(found))]
    if not problem.n_classes or not finalists:
        return max(real, key=_across_levels, default=replace(one_class, cycles=judge.period > 0))

    # A count that was asked for is given, unless it is far more than the data supports.
    found = max(real or finalists, key=_across_levels)
    recurring = strong and len(found.segments) > 2 * found.n_classes
    if not recurring and judge.too_many(found):
        chosen = _select(replace(problem, n_classes=None), level, stride)
        return chosen if 1 < chosen.n_classes < found.n_classes else found
    return found


def _best_bouts(judge: Judge, stride: int, *, insist: bool) -> list[Selection]:
    """The best candidate that passes the test against one class; failing that, the best."""
    steps = judge.problem.in_steps(stride)
    seen = steps.excerpted(constants.BOUT_STEPS)
    shortest = max(steps.shortest or 0, 2 * judge.period / stride)
    longest = np.inf if insist else steps.longest or np.inf
    proposed = (candidate for proposer in PROPOSERS[BOUTS] for candidate in proposer(seen))
    tested: list[Selection] = []
    for candidate in _ranked((c for c in proposed if shortest <= seen.mean_run(c.segments) <= longest), seen):
        if tested and len(candidate.segments) >= len(tested[-1].segments):
            continue  # After a failure, only a simpler one is worth a test.
        if seen is not steps:
            candidate = for_bouts(seen, candidate.segments).extended(candidate, steps)
        tested.append(judge.selection(candidate, steps, BOUTS, stride))
        if tested[-1].net_gain > 0 or seen.n_classes or seen is not steps:
            return tested[-1:]
    return tested[:1]


def _best_phases(judge: Judge) -> list[Selection]:
    """Every candidate is refined once, and the most promising further."""
    seen, refiner, count = judge.seen, refiner_of(judge.seen), judge.seen.n_classes
    entered = [
        refiner.refined(candidate, 1) for proposer in PROPOSERS[PHASES] for candidate in proposer(seen)
    ]
    surplus = [candidate for candidate in entered if count and candidate.n_classes > count]
    promising = _ranked((c for c in entered if c not in surplus), seen)[: constants.FINALISTS]
    for candidate in _ranked(surplus, seen)[: constants.FINALISTS]:
        segments = refiner.refined(candidate, constants.ROUNDS).segments
        merged = segments.relabelled(judge.test.merged(segments, count or 0, count or 0))
        promising.append(replace(candidate, segments=runs(merged, seen.bounds)))
    best = _ranked((refiner.refined(candidate, constants.ROUNDS) for candidate in promising), seen)[:1]
    if seen is not judge.steps:
        best = [refiner.extended(candidate, judge.steps) for candidate in best]
    return [judge.selection(candidate, judge.steps, PHASES, judge.stride) for candidate in best]


def _ranked(candidates: Iterable[Candidate], problem: Problem) -> list[Candidate]:
    """Best first. If a count was asked for, those that reach it go before all others."""

    def key(candidate: Candidate) -> tuple[int, float]:
        segments, count = candidate.segments, candidate.n_classes
        score = penalised_score(candidate.gain, len(segments), count, constants.RUN_POWER)
        if problem.video and score > 0:  # What a class gains by keeping to one clip, it owes to that face.
            shared = 1 - share_of_recordings(segments, problem.bounds, beyond_chance=True)
            score *= shared**constants.SHARING_POWER
        return min(count, problem.n_classes or 0), score

    return sorted(candidates, key=key, reverse=True)


def _across_levels(found: Selection) -> float:
    gain = found.net_gain * (constants.BOUT_ADVANTAGE if found.level == BOUTS and found.net_gain > 0 else 1)
    return penalised_score(gain, len(found.segments), found.n_classes, constants.LEVEL_POWER)


def _coarsest_stride(problem: Problem) -> int:
    """Given lengths keep their meaning: several steps in the shortest, and a few to choose among."""
    room = (problem.longest or np.inf) - (problem.shortest or 0)
    return max(1, int(min(problem.shortest or np.inf, room, max(map(len, problem.sequences))) // 4))


def _likelihood(problem: Problem, segments: Segmentation) -> float:
    """Of the steps and their places, under a Gaussian for each class."""
    moments = Steps.of(problem.sequences).of_classes(segments).steps
    return float(gaussian_scores(moments[moments[:, 0, 0] > 0]).sum())
