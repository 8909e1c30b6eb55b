"""One search for both models: propose, refine, select."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import runs
from dynseg_lab.features.steps import find_stride
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.search import bouts, constants, phases, poses
from dynseg_lab.search.candidates import BOUTS, PHASES, Candidate, Problem, Proposer
from dynseg_lab.search.findings import share_of_recordings
from dynseg_lab.search.judge import Judge, Selection
from dynseg_lab.search.partition import gaussian_scores
from dynseg_lab.search.refinement import for_bouts, refiner_of

POSES = "poses"
PROPOSERS: dict[str, Sequence[Proposer]] = {
    BOUTS: (bouts.change_points,),
    POSES: (poses.held_poses,),
    PHASES: (phases.departures, phases.velocities, phases.pauses),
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
    wide = problem.values.shape[1] * constants.FEWEST_LAGS > constants.LAGGED_SIZE
    strong = wide and any(judge.per_value(found) > constants.STRONG_BOUTS for found in finalists)
    if not finalists or not (strong or level == BOUTS):
        finalists += [] if level else _best_poses(judge)
        finalists += [] if _phases_are_far_behind(judge, finalists) else _best_phases(judge)

    real = [found for found in finalists if found.net_gain > 0]
    if not level:  # The phases of a steady cycle are given only on request.
        lasting = [found for found in real if not judge.cuts_a_cycle(found)]
        real = lasting or [found for found in real if judge.comes_to_rest(found)]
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
    """The best by its own gain, or if the count is open, a simpler one that does better on unseen steps."""
    steps = judge.problem.in_steps(stride)
    seen = steps.excerpted(constants.BOUT_STEPS)
    shortest = max(steps.shortest or 0, 2 * judge.period / stride)
    longest = np.inf if insist else steps.longest or np.inf
    proposed = (candidate for proposer in PROPOSERS[BOUTS] for candidate in proposer(seen))
    tested: list[Selection] = []
    for candidate in _ranked((c for c in proposed if shortest <= seen.mean_run(c.segments) <= longest), seen):
        if not tested or len(candidate.segments) < len(tested[-1].segments):
            whole = (
                candidate if seen is steps else for_bouts(seen, candidate.segments).extended(candidate, steps)
            )
            tested.append(judge.selection(whole, steps, BOUTS, stride))
            if seen.n_classes or seen is not steps:
                break
    return sorted(tested, key=lambda found: _score(found, constants.RUN_POWER), reverse=True)[:1]


def _best_poses(judge: Judge) -> list[Selection]:
    """Poses that are held, with jumps between them. No law of motion leads to those, so none refines them."""
    best = _ranked(
        (candidate for proposer in PROPOSERS[POSES] for candidate in proposer(judge.seen)), judge.seen
    )[:1]
    if judge.seen is not judge.steps:
        best = [for_bouts(judge.seen, one.segments).extended(one, judge.steps) for one in best]
    return list(
        filter(judge.comes_to_rest, (judge.selection(one, judge.steps, BOUTS, judge.stride) for one in best))
    )


def _phases_are_far_behind(judge: Judge, rivals: list[Selection]) -> bool:
    """Whether a glance at a single count shows that the search through all of them can be spared."""
    best = max(map(_across_levels, rivals), default=0)
    if best <= 0 or judge.seen.n_classes:
        return False
    seen, refiner = replace(judge.seen, n_classes=constants.GLANCE_COUNT), refiner_of(judge.seen)
    proposed = (
        c for proposer in PROPOSERS[PHASES] for c in proposer(seen) if c.n_classes <= constants.GLANCE_COUNT
    )
    glance = _ranked((refiner.refined(candidate, 1) for candidate in proposed), seen)[:1]
    if judge.seen is not judge.steps:
        glance = [refiner.extended(candidate, judge.steps) for candidate in glance]
    found = [judge.selection(candidate, judge.steps, PHASES, judge.stride) for candidate in glance]
    return all(constants.FAR_BEHIND * _across_levels(one) < best for one in found)


def _best_phases(judge: Judge) -> list[Selection]:
    """Every candidate is refined once, and the most promising further. Unseen steps then decide."""
    seen, refiner, count = judge.seen, refiner_of(judge.seen), judge.seen.n_classes
    entered = [
        refiner.refined(candidate, 1) for proposer in PROPOSERS[PHASES] for candidate in proposer(seen)
    ]
    surplus = [candidate for candidate in entered if count and candidate.n_classes > count]
    exact = _ranked((candidate for candidate in entered if candidate not in surplus), seen)
    champions = {candidate.proposer: candidate for candidate in reversed(exact)}
    promising = list(dict.fromkeys([*exact[: constants.FINALISTS], *champions.values()]))
    for candidate in _ranked(surplus, seen)[: constants.FINALISTS]:
        segments = refiner.refined(candidate, constants.ROUNDS).segments
        merged = segments.relabelled(judge.test.merged(segments, count or 0, count or 0))
        promising.append(replace(candidate, segments=runs(merged, seen.bounds)))
    finalists = _best_of_each(_ranked((refiner.refined(one, constants.ROUNDS) for one in promising), seen))
    best = _ranked((replace(one, gain=judge.test.net_gain(one.segments)) for one in finalists), seen)[:1]
    if seen is not judge.steps:
        best = [refiner.extended(candidate, judge.steps) for candidate in best]
    return [judge.selection(candidate, judge.steps, PHASES, judge.stride) for candidate in best]


def _best_of_each(ranked: list[Candidate]) -> list[Candidate]:
    """The first from each proposer at each count."""
    return list({(one.proposer, one.n_classes): one for one in reversed(ranked)}.values())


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


def _score(found: Selection, power: float) -> float:
    return penalised_score(found.net_gain, len(found.segments), found.n_classes, power)


def _across_levels(found: Selection) -> float:
    favoured = found.proposer == "change points" and found.net_gain > 0
    return _score(found, constants.LEVEL_POWER) * (constants.BOUT_ADVANTAGE if favoured else 1)


def _coarsest_stride(problem: Problem) -> int:
    """Given lengths keep their meaning: several steps in the shortest, and a few to choose among."""
    room = (problem.longest or np.inf) - (problem.shortest or 0)
    return max(1, int(min(problem.shortest or np.inf, room, max(map(len, problem.sequences))) // 4))


def _likelihood(problem: Problem, segments: Segmentation) -> float:
    """Of the steps and their places, under a Gaussian for each class."""
    moments = Steps.of(problem.sequences).of_classes(segments).steps
    return float(gaussian_scores(moments[moments[:, 0, 0] > 0]).sum())
