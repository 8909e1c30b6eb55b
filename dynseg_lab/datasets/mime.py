"""A simulated game of mime: a leader makes a gesture, and a follower answers it with another."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import check_choice, check_count, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.datasets.flag_game import Turn

LEADER, FOLLOWER = "leader", "follower"
MIME_RULES = {"wave": "circle", "hold": "jab", "circle": "hold", "jab": "wave"}


def _eased(share: Floats) -> Floats:
    return np.sin(np.pi / 2 * np.clip(share, 0, 1)) ** 2


def _raised(phase: Floats) -> Floats:
    """Up to 1 in the first fifth of a gesture, and down again in the last."""
    return _eased(5 * phase) * _eased(5 - 5 * phase)


# Each gesture's usual seconds, and the hand's x, y and z as its phase goes from 0 to 1.
_GESTURES: dict[str, tuple[float, Callable[[Floats], tuple[Floats, Floats, Floats]]]] = {
    "wave": (2.0, lambda u: (0.5 * _raised(u) * np.sin(8 * np.pi * u), 0.6 * _raised(u), 0 * u)),
    "hold": (2.4, lambda u: (-0.7 * _raised(u), _raised(u), 0 * u)),
    "circle": (1.8, lambda u: (0.5 * np.sin(2 * np.pi * _eased(u)), np.sin(np.pi * _eased(u)) ** 2, 0 * u)),
    "jab": (1.0, lambda u: (0 * u, 0.3 * np.sin(np.pi * u) ** 2, np.sin(np.pi * u) ** 2)),
}
GESTURES = tuple(_GESTURES)


@dataclass(frozen=True, eq=False, repr=False)
class Mime(Interaction):
    """An `Interaction` that knows its truth. Each motion's ``truth`` holds rest (0) and the `GESTURES`.

    Attributes:
        turns: What was really done. A turn's command is the leader's gesture.
        rules: The gesture that answers each one.
    """

    turns: tuple[Turn, ...] = field(default=(), kw_only=True)
    rules: Mapping[str, str] = field(default_factory=dict, kw_only=True)


def simulate_mime(
    n_turns: int = 12,
    *,
    rules: Mapping[str, str] | None = None,
    fps: float = 15.0,
    noise: float = 0.02,
    lag: float = 0.6,
    pause: float = 1.5,
    mistakes: float = 0.0,
    name: str = "simulated mime",
    random_state: int | Sequence[int] | None = 0,
) -> Mime:
    """One game. The leader waves, holds a pose, circles or jabs, and is answered while still moving.

    Args:
        rules: The answers that differ from `MIME_RULES`, such as ``{"wave": "wave"}``.
        noise: The standard deviation added to each channel; a full reach is 1.
        lag: Mean seconds from the start of a gesture to the start of its answer.
        pause: Mean seconds between one turn and the next.
        mistakes: The probability that the follower answers at random.

    Example:
        >>> dl.datasets.simulate_mime().names
        ('leader', 'follower')
    """
    check_count("n_turns", n_turns)
    check_number("fps", fps, least=1)
    for label, value in {"noise": noise, "lag": lag, "pause": pause}.items():
        check_number(label, value, least=0)
    check_number("mistakes", mistakes, least=0, most=1)
    check_size("The game", int(n_turns * (3 + lag + pause) * fps), 3)
    table = MIME_RULES | dict(rules or {})
    for gesture in (*table, *table.values()):
        check_choice("Each gesture in rules", gesture, GESTURES)
    if not isinstance(random_state, Sequence):
        check_count("random_state", random_state, least=0, optional=True)
    rng, turns, now = np.random.default_rng(random_state), [], 1.0
    for _ in range(n_turns):
        shown, other = rng.choice(GESTURES, 2).tolist()
        answer = other if rng.random() < mistakes else table[shown]
        showing, reacting, answering, waiting = (1 + rng.uniform(-1, 1, 4) * [0.2, 0.2, 0.2, 0.4]).tolist()
        start = now + lag * reacting
        stops = now + _GESTURES[shown][0] * showing, start + _GESTURES[answer][0] * answering
        turns.append(Turn(shown, now, stops[0], answer, start, stops[1]))
        now = max(stops) + pause * waiting
    times = np.arange(int((now + 1) * fps)) / fps
    scripts = {
        LEADER: [(turn.command, turn.command_start, turn.command_stop) for turn in turns],
        FOLLOWER: [(turn.movement, turn.movement_start, turn.movement_stop) for turn in turns],
    }
    agents = tuple(Agent(who, _acted(own, times, fps, noise, name, rng)) for who, own in scripts.items())
    return Mime(agents, name, turns=tuple(turns), rules=table)


def simulate_mimes(n_games: int = 4, *, random_state: int = 0, **settings: Any) -> list[Mime]:
    """Several games with the same `settings`, which are those of `simulate_mime`."""
    check_count("n_games", n_games)
    check_count("random_state", random_state, least=0)
    return [
        simulate_mime(name=f"mime {i + 1}", random_state=[random_state, i], **settings)
        for i in range(n_games)
    ]


def _acted(
    script: list[tuple[str, float, float]],
    times: Floats,
    fps: float,
    noise: float,
    name: str,
    rng: np.random.Generator,
) -> Recording:
    values, truth = noise * rng.normal(size=(len(times), 3)), np.zeros(len(times), np.int64)
    for gesture, start, stop in script:
        frames = slice(*np.searchsorted(times, [start, stop]))
        path = _GESTURES[gesture][1]((times[frames] - start) / (stop - start))
        values[frames] += rng.uniform(0.85, 1.15) * np.column_stack(path)
        truth[frames] = 1 + GESTURES.index(gesture)
    return Recording(
        values, fps, channels=("x", "y", "z"), name=name, truth=truth, truth_names=("rest", *GESTURES)
    )
