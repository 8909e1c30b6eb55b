"""One search for both models: propose, refine, select."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features.steps import find_stride
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import BOUTS, PHASES, Problem
from dynseg_lab.search.criterion import across_levels
from dynseg_lab.search.finalists import best_bouts, best_phases, best_poses, phases_are_far_behind
from dynseg_lab.search.findings import share_of_recordings
from dynseg_lab.search.judge import Judge, Selection
from dynseg_lab.search.partition import gaussian_scores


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
    finalists = [] if level == PHASES else best_bouts(judge, insist=level == BOUTS)
    strong = problem.cycle_lags == 1 and any(
        judge.per_value(found) > constants.STRONG_BOUTS for found in finalists
    )
    if not finalists or not (strong or level == BOUTS):
        finalists += [] if level else best_poses(judge)
        finalists += [] if phases_are_far_behind(judge, finalists) else best_phases(judge)

    real = [found for found in finalists if found.net_gain > 0]
    if level != PHASES:  # The phases of a steady cycle are given only on request.
        lasting = [found for found in real if not judge.cuts_a_cycle(found)]
        real = lasting or [found for found in real if judge.comes_to_rest(found)]
    if not problem.n_classes or not finalists:
        return max(real, key=across_levels, default=replace(one_class, cycles=judge.period > 0))

    # A count that was asked for is given, unless it is far more than the data supports.
    found = max(real or finalists, key=across_levels)
    recurring = strong and len(found.segments) > 2 * found.n_classes
    if not recurring and judge.too_many(found):
        chosen = _select(replace(problem, n_classes=None), level, stride)
        return chosen if 1 < chosen.n_classes < found.n_classes else found
    return found


def _coarsest_stride(problem: Problem) -> int:
    """Given lengths keep their meaning: several steps in the shortest, and a few to choose among."""
    room = (problem.longest or np.inf) - (problem.shortest or 0)
    return max(1, int(min(problem.shortest or np.inf, room, max(map(len, problem.sequences))) // 4))


def _likelihood(problem: Problem, segments: Segmentation) -> float:
    """Of the steps and their places, under a Gaussian for each class."""
    moments = Steps.of(problem.sequences).of_classes(segments).steps
    return float(gaussian_scores(moments[moments[:, 0, 0] > 0]).sum())
