"""Each agent's distinct actions, from the first proposer that fits its motion and from its speech."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.spans import recording_of
from dynseg_lab.features.agent_encoder import AgentEncoder
from dynseg_lab.features.smoothing import despiked
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.search.actions.classes import natural_count
from dynseg_lab.search.actions.gestures import cut_at_home
from dynseg_lab.search.actions.jumps import cut_at_jumps
from dynseg_lab.search.actions.pauses import cut_at_pauses, find_bursts
from dynseg_lab.search.actions.spans import Actions, bridged
from dynseg_lab.search.actions.utterances import UTTERANCES, idle_words, word_bags
from dynseg_lab.search.candidates import BOUTS, Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.constants import BEATS_PER_BOUT, FOLLOWS_RECORDINGS, STEADY
from dynseg_lab.search.findings import share_of_recordings
from dynseg_lab.search.selection import search


def find_movements(
    problems: list[Problem | None], n_utterances: int, *, by_velocity: bool, alike: bool
) -> list[Actions | None]:
    """Each agent's distinct movements; None if it has none. Agents that are `alike` are read the same way."""
    readings = [_readings(own, expected=by_velocity or n_utterances > 0) if own else {} for own in problems]
    if alike and any(readings):
        # One agent's clear actions make the other's likely.
        readings = [
            own or _readings(p, expected=True) for own, p in zip(readings, problems, strict=True) if p
        ]
        readings = [
            {way: own[way] for way in own if all(way in each for each in readings)} for own in readings
        ]

    def misfit(actions: Actions) -> tuple[bool, int]:
        """Beside words, a flag that goes up and later down makes two actions if two things were said."""
        return by_velocity and not actions.smoothing, n_utterances and abs(len(actions) - n_utterances)

    chosen = [min(own.values(), key=misfit, default=None) for own in readings]
    alone = len(problems) == 1 and not (n_utterances or by_velocity)
    return (
        [None]
        if alone and problems[0] and chosen[0] and _are_beats_of_bouts(problems[0], chosen[0])
        else chosen
    )


def _readings(problem: Problem, *, expected: bool) -> dict[str, Actions]:
    """The proposals that fit, the most particular first. `expected` lowers the burden of proof for pauses."""
    if not expected and (shapes := cut_at_jumps(problem)):
        return {shapes.proposer: shapes}
    problem = replace(problem, sequences=np.split(despiked(problem.values), problem.bounds[1:-1]))
    if (bursts := find_bursts(problem)) is None:
        return {}
    moves = [cut_at_home(problem, bursts), cut_at_pauses(problem, bursts, expected=expected)]
    return {own.proposer: own for own in moves if own}


def is_steady_cycle(problem: Problem, actions: Actions) -> bool:
    """Whether the actions are the beats of one cycle, which is one class unless more are asked for."""
    x = problem.values
    periods = [
        int(np.median(actions.starts[n:] - actions.starts[:-n])) for n in (1, 2) if len(actions) > 4 * n
    ]
    return any(np.vdot(x[lag:], x[:-lag]) > STEADY * np.vdot(x[lag:], x[lag:]) for lag in periods)


def _are_beats_of_bouts(problem: Problem, actions: Actions) -> bool:
    """Whether the actions are the beats of lasting rhythms, such as the steps of walking and running."""
    if not actions.has_rest or len(actions) < 3 * BEATS_PER_BOUT:
        return False
    found = search(problem, BOUTS)
    lasting = found.n_classes > 1 and len(actions) > BEATS_PER_BOUT * len(found.segments)
    return lasting and share_of_recordings(found.segments, problem.bounds) < FOLLOWS_RECORDINGS


def with_speech(agent: AgentData, encoder: AgentEncoder, moves: Actions | None) -> Actions | None:
    """The agent's utterances and movements, as one action where they overlap.

    Movement that never rests is cut without regard to the words, which still count towards its classes.
    """
    if encoder.phrasing is None or (agent.motions and not (moves and moves.has_rest)):
        return moves
    said, n_tokens = encoder.phrasing.utterances(agent), encoder.phrasing.n_tokens
    if moves is None:
        return Actions(
            said.starts, said.stops, word_bags(said, n_tokens, said.starts, said.stops), UTTERANCES
        )
    starts, stops = bridged(
        np.append(said.starts, moves.starts), np.append(said.stops, moves.stops), agent.bounds, 0
    )
    shapes = np.zeros((len(starts), moves.descriptors.shape[1]))
    np.add.at(shapes, recording_of(moves.starts, starts), moves.descriptors)
    descriptors = np.hstack([word_bags(said, n_tokens, starts, stops), shapes])
    return replace(moves, starts=starts, stops=stops, descriptors=descriptors)


def without_idle_words(
    agents: list[AgentData],
    encoders: list[AgentEncoder],
    movements: list[Actions | None],
    n_classes: int | None,
) -> list[AgentEncoder]:
    """Words that the partner ignores become fillers. One said alone keeps a class if there are enough."""
    if len(agents) < 2 or not any(encoder.phrasing for encoder in encoders):
        return encoders
    actions = [own for own in map(with_speech, agents, encoders, movements) if own]
    if len(actions) < 2:
        return encoders
    trees, changed = [WardTree(own.descriptors) for own in actions], []
    scarce = sum(map(natural_count, trees)) >= (n_classes or np.inf)
    for agent, encoder, partner, tree in zip(agents, encoders, actions[::-1], trees[::-1], strict=True):
        if phrasing := encoder.phrasing:
            said = phrasing.utterances(agent)
            idle = idle_words(said, partner.starts, tree.kmeans(natural_count(tree)), lone=scarce)
            if len(idle) < len({word for phrase in said.phrases for word in phrase}):
                phrasing = replace(phrasing, fillers=phrasing.fillers + idle)
        changed.append(replace(encoder, phrasing=phrasing))
    return changed
