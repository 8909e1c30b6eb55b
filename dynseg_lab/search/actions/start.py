"""The segmentation that GP-HSMM starts from: distinct actions if there are any, else the common search."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import recording_of
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.features.smoothing import despiked
from dynseg_lab.features.speech import Utterances
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.search.actions.classes import classify, natural_count
from dynseg_lab.search.actions.flow import continuous_starts
from dynseg_lab.search.actions.gestures import GESTURES, cut_at_home
from dynseg_lab.search.actions.jumps import JUMPS, cut_at_jumps
from dynseg_lab.search.actions.pauses import cut_at_pauses, find_bursts
from dynseg_lab.search.actions.poses import POSES, cut_at_poses
from dynseg_lab.search.actions.spans import Actions, bridged
from dynseg_lab.search.actions.utterances import UTTERANCES, idle_words, word_bags
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.constants import FRESH_STEPS_PER_GESTURE

REST = 0


@dataclass(frozen=True, eq=False)
class Start:
    """One agent's initial segments, in frames of its recordings laid end to end.

    Attributes:
        features: Those that suit the segments: "positions", "velocities" or "dynamics".
        smoothing: The width for velocities, if one was found.
        shortest, longest: The range of segment lengths that they suggest.
        memory: The frames that it takes for an error to be a new one.
        tempering: The most that a step's log density should count for.
    """

    segments: Segmentation
    proposer: str
    features: str
    shortest: int
    longest: int
    smoothing: float = 0.0
    memory: float = 0.0
    tempering: float = 1.0


def same_channels(encoders: list[AgentEncoder]) -> bool:
    layouts = {e.projection and (e.projection.channels, e.projection.basis.shape) for e in encoders}
    return len(encoders) == 2 and len(layouts) == 1 and None not in layouts


def find_movements(
    problems: list[Problem | None], n_utterances: int, features: str | None, *, alike: bool
) -> list[Actions | None]:
    """Each agent's distinct movements; None if it has none. Agents that are `alike` are read the same way."""
    expected = n_utterances > 0 or features == "velocities"
    readings = [_readings(own, expected) if own and features != "dynamics" else {} for own in problems]
    if alike and any(readings):
        # One agent's clear actions make the other's likely.
        readings = [own or _readings(p, True) for own, p in zip(readings, problems, strict=True) if p]
        readings = [
            {way: own[way] for way in own if all(way in each for each in readings)} for own in readings
        ]
    if features == "velocities":
        readings = [{way: own for way, own in each.items() if own.smoothing} or each for each in readings]
    # Beside words, a flag that goes up and later down makes two actions if two things were said.
    return [
        min(each.values(), key=lambda own: n_utterances and abs(len(own) - n_utterances), default=None)
        for each in readings
    ]


def _readings(problem: Problem, expected: bool) -> dict[str, Actions]:
    """The proposals that fit, the most particular first."""
    shapes = None if expected else cut_at_jumps(problem)
    if shapes:
        return {JUMPS: shapes}
    problem = replace(problem, sequences=np.split(despiked(problem.values), problem.bounds[1:-1]))
    bursts = find_bursts(problem)
    if bursts is None:
        return {}
    moves = [cut_at_home(problem, bursts), cut_at_pauses(problem, bursts, expected=expected)]
    return {own.proposer: own for own in (moves if any(moves) else [cut_at_poses(problem, bursts)]) if own}


def with_speech(
    agents: list[AgentData], encoders: list[AgentEncoder], movements: list[Actions | None]
) -> list[Actions | None]:
    """Each agent's actions: its utterances and its movements, as one where they overlap."""
    actions = list(movements)
    for i, (agent, encoder, moves) in enumerate(zip(agents, encoders, movements, strict=True)):
        if encoder.phrasing is None:
            continue
        said = encoder.phrasing.utterances(agent)
        if moves or encoder.projection is None:
            values = encoder.positions(agent)
            actions[i] = _spoken_actions(said, encoder.phrasing.n_tokens, moves, values, agent.bounds)
    return actions


def _spoken_actions(
    said: Utterances, n_tokens: int, moves: Actions | None, values: Floats, bounds: Ints
) -> Actions:
    if moves is None:
        return Actions(
            said.starts, said.stops, word_bags(said, n_tokens, said.starts, said.stops), UTTERANCES
        )
    starts, stops = bridged(
        np.append(said.starts, moves.starts), np.append(said.stops, moves.stops), bounds, 0
    )
    shapes = np.zeros((len(starts), moves.descriptors.shape[1]))
    np.add.at(shapes, recording_of(moves.starts, starts), moves.descriptors)
    descriptors = np.hstack([word_bags(said, n_tokens, starts, stops), shapes])
    return replace(moves, starts=starts, stops=stops, descriptors=descriptors)


def without_idle_words(
    agents: list[AgentData],
    encoders: list[AgentEncoder],
    actions: list[Actions | None],
    n_classes: int | None,
) -> list[AgentEncoder]:
    """Words that the partner ignores become fillers. One said alone keeps a class if there are enough."""
    if len(actions) < 2 or not all(actions) or not any(encoder.phrasing for encoder in encoders):
        return encoders
    trees, changed = [WardTree(own.descriptors) for own in actions if own], []
    scarce = sum(map(natural_count, trees)) >= (n_classes or np.inf)
    for agent, encoder, partner, tree in zip(agents, encoders, actions[::-1], trees[::-1], strict=True):
        if (phrasing := encoder.phrasing) and partner:
            said = phrasing.utterances(agent)
            idle = idle_words(said, partner.starts, tree.kmeans(natural_count(tree)), lone=scarce)
            phrasing = replace(
                phrasing, fillers=phrasing.fillers + idle * (len(idle) < len(set(said.phrases)))
            )
        changed.append(replace(encoder, phrasing=phrasing))
    return changed


def propose_starts(
    problems: list[Problem | None],
    actions: list[Actions | None],
    bounds: Ints,
    n_classes: int | None,
    features: str | None,
    *,
    alike: bool,
) -> tuple[list[Start], bool]:
    """Each agent's start, and whether class 0 is rest. Unbroken movement gets what actions leave."""
    acting = {agent: own for agent, own in enumerate(actions) if own}
    others = {agent: own for agent, own in enumerate(problems) if own and agent not in acting}
    has_rest = any(own.proposer not in (JUMPS, POSES) for own in acting.values())
    starts, used = {}, int(has_rest)
    if acting:
        trees = [WardTree(own.descriptors) for own in acting.values()]
        budget = n_classes and n_classes - used
        if budget and others:
            budget = min(budget - 1, natural_count(trees[0]))
        kinds = {(own.proposer, own.descriptors.shape[1]) for own in acting.values()}
        comparable = len(kinds) == 1 and (alike or not any(problems))
        labels = classify(trees, budget, comparable=comparable)
        for (agent, own), classes in zip(acting.items(), labels, strict=True):
            starts[agent] = _start_of(own, used + classes, bounds)
        used += int(np.concatenate(labels).max()) + 1
    groups = [list(others)] if alike and others else [[agent] for agent in others]
    for done, group in enumerate(groups):
        spare = n_classes and max((n_classes - used) // (len(groups) - done), 1)
        for agent, start in zip(
            group, continuous_starts([others[a] for a in group], spare, features), strict=True
        ):
            labels = start[0].labels
            starts[agent] = Start(
                Segmentation(start[0].stops, np.where(labels < 0, -1, labels + used)), *start[1:]
            )
        used = 1 + max(int(starts[agent].segments.labels.max()) for agent in group)
    return [starts[agent] for agent in range(len(actions))], has_rest


def _start_of(actions: Actions, labels: Ints, bounds: Ints) -> Start:
    edges = np.union1d(np.append(actions.starts, actions.stops), bounds)
    action = recording_of(edges[:-1], actions.starts)
    inside = (action >= 0) & (edges[:-1] < actions.stops[action])
    segments = Segmentation(edges[1:], np.where(inside, labels[action], REST))
    short, usual, long = np.quantile(actions.lengths, [0.1, 0.5, 0.95])
    if actions.proposer == JUMPS:  # Some jumps are too small to see, so the longest spans are two shapes.
        lengths = max(1, int(0.6 * max(short, usual / 3))), int(1.3 * min(long, 2 * usual)) + 1
    else:
        lengths = max(1, round(short / 3)), int(1.5 * long) + 1
    memory = usual / FRESH_STEPS_PER_GESTURE if actions.proposer == GESTURES else 0.0
    features = "velocities" if actions.smoothing else "positions"
    return Start(segments, actions.proposer, features, *lengths, actions.smoothing, memory)
