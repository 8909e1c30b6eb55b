"""The segmentation that GP-HSMM starts from: distinct actions if there are any, else the common search."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.stats import multivariate_normal

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import divided, recording_of, split_longer
from dynseg_lab.features.steps import shifted, usual_period
from dynseg_lab.search import constants
from dynseg_lab.search.actions.classes import classify, natural_count
from dynseg_lab.search.actions.gestures import GESTURES
from dynseg_lab.search.actions.jumps import JUMPS
from dynseg_lab.search.actions.spans import Actions
from dynseg_lab.search.candidates import BOUTS, PHASES, Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.judge import Selection
from dynseg_lab.search.selection import search

REST, ACTIONS = 0, "actions"


@dataclass(frozen=True, eq=False)
class Start:
    """One agent's initial segments, in frames of its recordings laid end to end.

    Attributes:
        features: Those that suit the segments: "positions", "velocities" or "dynamics".
        shortest, longest: The range of segment lengths that they suggest.
        smoothing: The width for velocities, if one was found.
        redundancy: How many frames it takes to give one frame's worth of evidence.
        has_rest: Whether class `REST` is the time between actions.
        found: The common search's result, if they come from there.
    """

    segments: Segmentation
    proposer: str
    features: str
    shortest: int
    longest: int
    smoothing: float = 0.0
    redundancy: float = 1.0
    has_rest: bool = False
    found: Selection | None = None

    @property
    def level(self) -> str:
        return self.found.level if self.found else ACTIONS


def propose_starts(
    problems: list[Problem | None],
    actions: list[Actions | None],
    bounds: Ints,
    n_classes: int | None,
    level: str | None,
    *,
    alike: bool,
) -> list[Start]:
    """Each agent's start. Unbroken movement gets the classes that the partner's actions leave.

    Agents that are `alike` have the same channels, and can share classes.
    """
    acting = {agent: own for agent, own in enumerate(actions) if own}
    others = {agent: own for agent, own in enumerate(problems) if own and agent not in acting}
    starts, used = {}, int(any(own.has_rest for own in acting.values()))
    if acting:
        trees, budget = [WardTree(own.descriptors) for own in acting.values()], n_classes and n_classes - used
        if budget and others:
            budget = min(budget - 1, natural_count(trees[0]))
        kinds = {(own.proposer, own.descriptors.shape[1]) for own in acting.values()}
        labels = classify(trees, budget, comparable=len(kinds) == 1 and (alike or not any(problems)))
        starts = {
            a: _from_actions(acting[a], used + own, bounds) for a, own in zip(acting, labels, strict=True)
        }
        used += int(np.concatenate(labels).max()) + 1
    groups = [list(others)] if alike and others else [[agent] for agent in others]
    for done, group in enumerate(groups):
        spare = n_classes and max((n_classes - used) // (len(groups) - done), 1)
        pooled = replace(others[group[0]], sequences=[x for agent in group for x in others[agent].sequences])
        found = _searched(pooled, spare, level, len(group))
        whole = _from_search(pooled.centred() if found.centred else pooled, found)
        for agent, own in zip(
            group, divided(found.segments, bounds[-1] * np.arange(len(group) + 1)), strict=True
        ):
            starts[agent] = replace(whole, segments=Segmentation(own.stops, used + own.labels))
        used += found.n_classes
    return [starts[agent] for agent in range(len(actions))]


def _searched(problem: Problem, n_classes: int | None, level: str | None, n_agents: int) -> Selection:
    """Two agents who do the same things need only half of the classes that were set aside for both."""
    level = level or (PHASES if problem.video else None)
    if n_classes and n_agents == 2 and 3 * (chosen := search(problem, level)).n_classes < 2 * n_classes:
        n_classes = -(-n_classes // 2)
        if chosen.n_classes >= n_classes:
            return chosen
    return search(replace(problem, n_classes=n_classes), level)


def _from_actions(actions: Actions, labels: Ints, bounds: Ints) -> Start:
    edges = np.union1d(np.append(actions.starts, actions.stops), bounds)
    action = recording_of(edges[:-1], actions.starts)
    inside = (action >= 0) & (edges[:-1] < actions.stops[action])
    segments = Segmentation(edges[1:], np.where(inside, labels[action], REST))
    short, usual, long = np.quantile(actions.lengths, [0.1, 0.5, 0.95])
    if actions.proposer == JUMPS:  # Some jumps are too small to see, so the longest spans are two shapes.
        lengths = max(1, int(0.6 * max(short, usual / 3))), int(1.3 * min(long, 2 * usual)) + 1
    else:
        lengths = max(1, round(short / 3)), int(1.5 * long) + 1
    redundancy = usual / constants.FRESH_FRAMES_PER_GESTURE if actions.proposer == GESTURES else 1
    features = "velocities" if actions.smoothing else "positions"
    return Start(
        segments, actions.proposer, features, *lengths, actions.smoothing, float(redundancy), actions.has_rest
    )


def _from_search(problem: Problem, found: Selection) -> Start:
    """Dynamics, unless the classes are bouts that positions tell apart as well.

    A class may follow itself, so the lengths do not limit how long it lasts.
    """
    run = problem.mean_run(found.segments)
    if found.level == BOUTS and problem.values.shape[1] > 1:
        # From one cycle to four, unless a whole bout is shorter than that.
        room = min(np.median(np.diff(problem.bounds)) / 4, problem.longest or np.inf)
        period = max(
            min(usual_period(problem.sequences), room), problem.shortest or 0, constants.PHASE_SEGMENTS[0]
        )
        lengths = max(int(min(period, run / 4)), 1), max(int(min(4 * period, 1.5 * run)), 2)
        segments = split_longer(found.segments, lengths[1])
        changes = problem.values - np.vstack(
            [shifted(x, np.array([-found.stride])) for x in problem.sequences]
        )
        gain, error = _told_apart(problem.values, segments)
        with_changes = _told_apart(np.hstack([problem.values, changes / (changes.std() + 1e-9)]), segments)
        if error < constants.POSITIONS_ERROR + 2 * with_changes[1]:
            redundancy = gain / problem.n_runs(segments) / constants.EVIDENCE_PER_GP_BOUT
            redundancy = max(redundancy, run / constants.FRESH_FRAMES_PER_BOUT)
            return Start(
                found.segments, found.proposer, "positions", *lengths, redundancy=redundancy, found=found
            )
    start = _by_dynamics(found, run)
    return replace(start, redundancy=run / constants.FRESH_FRAMES_PER_BOUT) if found.level == BOUTS else start


def _by_dynamics(found: Selection, run: float) -> Start:
    shortest, longest = np.minimum([run / 4, 2 * run], found.stride * np.array(constants.PHASE_SEGMENTS))
    return Start(
        found.segments, found.proposer, "dynamics", max(int(shortest), 1), int(longest) + 1, found=found
    )


def _told_apart(values: Floats, segments: Segmentation) -> tuple[float, float]:
    """What a Gaussian per class gains over one, and the share of frames whose segment it misplaces."""
    labels, scores = segments.frame_labels, []
    for rows in (*(values[labels == c] for c in range(labels.max() + 1)), values):
        spread = np.cov(rows.T, ddof=0) + constants.VARIANCE_FLOOR * np.eye(values.shape[1])
        scores.append(
            np.add.reduceat(multivariate_normal.logpdf(values, rows.mean(axis=0), spread), segments.starts)
        )
    *each, pooled = scores
    gain = np.array(each)[segments.labels, np.arange(len(segments))].sum() - pooled.sum()
    return float(gain), float(
        np.average(np.argmax(each, axis=0) != segments.labels, weights=segments.lengths)
    )
