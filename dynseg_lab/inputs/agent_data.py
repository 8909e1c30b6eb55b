"""What a user hands to a model, checked and gathered by agent."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction, Word, clipping_note, words_clock
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.convert import as_recordings

Speech = tuple[Word, ...]


@dataclass(frozen=True, eq=False)
class AgentData:
    """All that one agent does, with an entry per recording in each list. `motions` is empty for no motion."""

    name: str
    titles: list[str]
    motions: list[Recording]
    words: list[Speech]
    n_frames: Ints
    rates: Floats

    @property
    def fps(self) -> float:
        return float(self.rates.max())

    @property
    def durations(self) -> list[float]:
        return (self.n_frames / self.rates).tolist()

    @property
    def bounds(self) -> Ints:
        """Where each recording starts when they are laid end to end, and where the last one stops."""
        return np.append(0, np.cumsum(self.n_frames))

    @property
    def notes(self) -> list[str]:
        """A sentence for each recording with words outside its time range."""
        return [
            f"{title}: {note}"
            for title, words, duration in zip(self.titles, self.words, self.durations, strict=True)
            if words and (note := clipping_note(Agent(self.name, words=words), duration))
        ]

    def at_rate(self, fps: float) -> "AgentData":
        """The words alone, on a clock of `fps` frames per second."""
        n_frames = np.maximum(np.rint(self.n_frames * fps / self.rates), 1).astype(np.int64)
        check_size("The data", int(n_frames.sum()), 1)
        return replace(self, motions=[], n_frames=n_frames, rates=np.full(len(n_frames), fps))


def one_agent(data: Any) -> AgentData:
    """Recordings, arrays, DataFrames or Agents, as one agent's data."""
    items = list(data) if isinstance(data, list | tuple) else [data]
    if any(isinstance(item, Interaction) for item in items):
        raise InputError("GPHSMM is for one agent. Use CoupledGPHSMM, or give one agent: game['performer'].")
    if not any(isinstance(item, Agent) for item in items):
        motions = as_recordings(data)
        return _moving("", [motion.name for motion in motions], motions, [()] * len(motions))
    if not all(isinstance(item, Agent) for item in items):
        raise InputError("Agents and plain recordings are mixed. Give one kind or the other.")
    clocks = [(a.motion.fps, len(a.motion)) if a.motion else words_clock(a.words, a.name) for a in items]
    return _gathered(items, [f"recording {i + 1}" for i in range(len(items))], clocks)


def two_agents(data: Any, names: tuple[str, ...] | None = None) -> list[AgentData]:
    """Interactions as two agents on one clock, in the order of `names` or else of the first interaction."""
    games = list(data) if isinstance(data, list | tuple) else [data]
    if not games or not all(isinstance(game, Interaction) for game in games):
        got = ", ".join(sorted({type(game).__name__ for game in games})) or "nothing"
        raise InputError(
            f"CoupledGPHSMM takes an Interaction or a list of them (see read_interaction); got {got}. "
            "For one agent's recordings, use GPHSMM."
        )
    names = names or games[0].names
    titles = [game.name or f"interaction {i + 1}" for i, game in enumerate(games)]
    for title, game in zip(titles, games, strict=True):
        if set(game.names) != set(names):
            raise InputError(f"{title} has the agents {list(game.names)}; {list(names)} are needed.")
    clocks = [(game.fps, game.n_frames) for game in games]
    return [_gathered([game[name] for game in games], titles, clocks) for name in names]


def on_one_clock(agents: list[AgentData], fps: float) -> list[AgentData]:
    """Motion sets the clock. If nobody moves, all recordings are put at `fps`."""
    return agents if any(agent.motions for agent in agents) else [agent.at_rate(fps) for agent in agents]


def _gathered(agents: list[Agent], titles: list[str], clocks: list[tuple[float, int]]) -> AgentData:
    name, words = agents[0].name, [agent.words for agent in agents]
    motions = [
        replace(agent.motion, name=agent.motion.name or f"{name} in {title}")
        for agent, title in zip(agents, titles, strict=True)
        if agent.motion is not None
    ]
    if not motions:
        rates, n_frames = map(np.array, zip(*clocks, strict=True))
        return AgentData(name, titles, [], words, n_frames, rates)
    if len(motions) < len(agents):
        lacking = next(title for agent, title in zip(agents, titles, strict=True) if agent.motion is None)
        raise InputError(f"{name} has motion in some recordings but not in {lacking}. Give all or none.")
    return _moving(name, titles, as_recordings(motions), words)


def _moving(name: str, titles: list[str], motions: list[Recording], words: list[Speech]) -> AgentData:
    n_frames, rates = np.array([len(m) for m in motions]), np.array([m.fps for m in motions])
    return AgentData(name, titles, motions, words, n_frames, rates)
