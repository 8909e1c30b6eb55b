"""A simulated flag game: an instructor calls "red up", and a performer raises the red flag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction, Word
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation

INSTRUCTOR, PERFORMER = "instructor", "performer"
FLAG_COLORS = {
    "red": "#d62728",
    "white": "#f5f5f5",
    "blue": "#1f77b4",
    "yellow": "#f2c500",
    "green": "#2ca02c",
    "black": "#222222",
}
_JAPANESE = {"red": "赤", "white": "白", "blue": "青", "yellow": "黄", "green": "緑", "black": "黒"}
_JAPANESE |= {"up": "上げて", "down": "下げて"}
_OPPOSITE = {"up": "down", "down": "up"}
_RULE_TABLES = ("obey", "opposite", "other flag")
_WORD_SECONDS, _SWING = 0.52, 0.3


@dataclass(frozen=True)
class Turn:
    """One command and what the performer did about it. Actions are named like "red up"; times are seconds."""

    command: str
    command_start: float
    command_stop: float
    movement: str
    movement_start: float
    movement_stop: float


@dataclass(frozen=True, eq=False, repr=False)
class FlagGame(Interaction):
    """An `Interaction` that knows its truth. No model reads these attributes.

    The performer has two channels per flag: ``<flag>_x``, a sideways swing, and ``<flag>_y``, which goes from
    0 (down) to 1 (up).

    Attributes:
        flags: The flags' names, in the order of the channels.
        turns: What was really said and done.
        rules: The movement that each command calls for.
        phrases: The words of each command, in the game's language.
    """

    flags: tuple[str, ...] = field(default=(), kw_only=True)
    turns: tuple[Turn, ...] = field(default=(), kw_only=True)
    rules: Mapping[str, str] = field(default_factory=dict, kw_only=True)
    phrases: Mapping[str, tuple[str, ...]] = field(default_factory=dict, kw_only=True)

    @property
    def actions(self) -> list[str]:
        """Every flag up and down: the names of both commands and movements."""
        return list(flag_rules("obey", self.flags))

    @property
    def class_names(self) -> list[str]:
        """The names of the labels in `truth`: rest, the commands, then the movements."""
        return ["rest", *(f"“{name}”" for name in self.actions), *self.actions]

    @property
    def truth(self) -> dict[str, Segmentation]:
        """Each agent's true segments, shaped like an entry of ``CoupledGPHSMM.segmentations_``."""
        said, done = np.zeros((2, self.n_frames), np.int64)
        actions = self.actions
        for turn in self.turns:
            said[self.frames(turn.command_start, turn.command_stop)] = 1 + actions.index(turn.command)
            done[self.frames(turn.movement_start, turn.movement_stop)] = (
                1 + len(actions) + actions.index(turn.movement)
            )
        pairs = (INSTRUCTOR, said), (PERFORMER, done)
        return {name: Segmentation.from_frame_labels(labels, self.fps, self.name) for name, labels in pairs}

    def frames(self, start: float, stop: float) -> slice:
        """The frames from `start` to `stop` seconds; at least one."""
        first = round(start * self.fps)
        return slice(first, max(round(stop * self.fps), first + 1))

    def pose(self, raised: Sequence[str] = ()) -> Floats:
        """The performer's channels when standing still with these flags up."""
        return np.array([[0.0, flag in raised] for flag in self.flags]).ravel()

    def movement_in(self, values: Floats) -> str | None:
        """The action that these (frames, channels) perform, or None unless just one flag changes sides."""
        rises = values[-1, 1::2] - values[0, 1::2]
        moved = np.flatnonzero(np.abs(rises) > 0.5)
        return (
            f"{self.flags[moved[0]]} {'up' if rises[moved[0]] > 0 else 'down'}" if len(moved) == 1 else None
        )


def flag_rules(name: str = "obey", flags: Sequence[str] = ("red", "white")) -> dict[str, str]:
    """A rule table, from each command to a movement: "obey", "opposite", or "other flag" (the next one)."""
    check_choice("rules", name, _RULE_TABLES)
    return {
        f"{flag} {way}": f"{flags[(i + (name == 'other flag')) % len(flags)]} "
        + (_OPPOSITE[way] if name == "opposite" else way)
        for i, flag in enumerate(flags)
        for way in _OPPOSITE
    }


def simulate_flag_game(
    n_commands: int = 12,
    *,
    flags: int | Sequence[str] = 2,
    rules: str | Mapping[str, str] = "obey",
    fps: float = 10.0,
    noise: float = 0.02,
    lag: float = 0.6,
    move_seconds: float = 1.0,
    pause: float = 1.2,
    mistakes: float = 0.0,
    misheard: float = 0.0,
    language: str = "en",
    instants: bool = False,
    name: str = "simulated game",
    random_state: int | Sequence[int] | None = 0,
) -> FlagGame:
    """One game. Each command is drawn from those that call for a flag to change sides.

    With one seed, a change of `noise`, `lag` or `misheard` leaves the rest of the game as it was.

    Args:
        flags: How many, or their names.
        rules: The name of a table (see `flag_rules`), or a dict of the commands that are not simply obeyed,
            such as ``{"red up": "white up", "white up": "red up"}``.
        noise: The standard deviation added to each channel; a flag's full travel is 1.
        lag: Mean seconds from the start of a command to the start of the movement.
        move_seconds: The mean length of a movement.
        pause: Mean seconds between one turn and the next.
        mistakes: The probability that the performer moves another flag instead.
        misheard: The probability that a word is written down as another of the game's words.
        language: "en" or "ja".
        instants: Give each word as the instant at its middle, as the paper draws them.
    """
    check_count("n_commands", n_commands)
    check_number("fps", fps, least=1)
    check_number("move_seconds", move_seconds, least=0.1)
    for label, value in {"noise": noise, "lag": lag, "pause": pause}.items():
        check_number(label, value, least=0)
    for label, value in {"mistakes": mistakes, "misheard": misheard}.items():
        check_number(label, value, least=0, most=1)
    check_choice("language", language, ("en", "ja"))
    names = _flag_names(flags)
    check_size("The game", int(n_commands * (max(lag + move_seconds, 1) + pause) * fps), 2 * len(names))
    table = _rule_table(rules, names)
    if not isinstance(random_state, Sequence):
        check_count("random_state", random_state, least=0, optional=True)
    choosing, timing, hearing, shaking = np.random.default_rng(random_state).spawn(4)
    turns = _timed(_play(table, names, n_commands, mistakes, choosing), lag, move_seconds, pause, timing)
    spelling = _JAPANESE if language == "ja" else {}
    phrases = {c: tuple(spelling.get(word, word) for word in c.split()) for c in flag_rules("obey", names)}
    values = _motion(turns, names, fps)
    channels = tuple(f"{flag}_{axis}" for flag in names for axis in "xy")
    motion = Recording(values + noise * shaking.normal(size=values.shape), fps, channels=channels, name=name)
    agents = (
        Agent(INSTRUCTOR, words=_words(turns, phrases, misheard, instants, hearing)),
        Agent(PERFORMER, motion),
    )
    return FlagGame(agents, name, flags=names, turns=turns, rules=table, phrases=phrases)


def simulate_flag_games(n_games: int = 4, *, random_state: int = 0, **settings: Any) -> list[FlagGame]:
    """Several games with the same `settings`, which are those of `simulate_flag_game`."""
    check_count("n_games", n_games)
    check_count("random_state", random_state, least=0)
    return [
        simulate_flag_game(name=f"game {i + 1}", random_state=[random_state, i], **settings)
        for i in range(n_games)
    ]


def _flag_names(flags: int | Sequence[str]) -> tuple[str, ...]:
    if not isinstance(flags, Sequence):
        check_count("flags", flags)
        check_number("flags", flags, most=1000)
        return (*FLAG_COLORS, *(f"flag{i + 1}" for i in range(len(FLAG_COLORS), flags)))[:flags]
    names = (flags,) if isinstance(flags, str) else tuple(flags)
    if not names or len(set(names)) < len(names) or any(len(str(name).split()) != 1 for name in names):
        raise InputError(f"flags must be a count, or different names of one word each; got {flags!r}.")
    return names


def _rule_table(rules: str | Mapping[str, str], flags: tuple[str, ...]) -> dict[str, str]:
    if not isinstance(rules, Mapping):
        return flag_rules(rules, flags)
    table = flag_rules("obey", flags)
    for action in (*rules, *rules.values()):
        check_choice("Each action in rules", action, table)
    table |= rules
    called = set(table.values())
    if not any({f"{flag} up", f"{flag} down"} <= called for flag in flags):
        raise InputError(
            "These rules never move a flag both up and down, so the game cannot go on. Change one."
        )
    return table


def _play(
    table: dict[str, str], flags: tuple[str, ...], n_commands: int, mistakes: float, rng: np.random.Generator
) -> list[tuple[str, str]]:
    """Each command and the movement that follows it."""
    possible = {flag: f"{flag} up" for flag in flags}
    played = []
    for choice, slip, other in rng.random((n_commands, 3)):
        commands = [command for command, movement in table.items() if movement in possible.values()]
        if not commands:  # A mistake has left every flag where no command can move it from.
            break
        command = commands[int(choice * len(commands))]
        wrong = [movement for movement in possible.values() if movement != table[command]]
        movement = wrong[int(other * len(wrong))] if wrong and slip < mistakes else table[command]
        flag, way = movement.split()
        possible[flag] = f"{flag} {_OPPOSITE[way]}"
        played.append((command, movement))
    return played


def _timed(
    played: list[tuple[str, str]], lag: float, move_seconds: float, pause: float, rng: np.random.Generator
) -> tuple[Turn, ...]:
    turns, now = [], 1.0
    for command, movement in played:
        saying, reacting, moving, waiting = rng.uniform(-1, 1, 4).tolist()
        said = now + 2 * _WORD_SECONDS * (1 + 0.12 * saying)
        start = now + lag * (1 + 0.2 * reacting)
        stop = start + move_seconds * (1 + 0.15 * moving)
        turns.append(Turn(command, now, said, movement, start, stop))
        now = max(said, stop) + pause * (1 + 0.4 * waiting)
    return tuple(turns)


def _motion(turns: tuple[Turn, ...], flags: tuple[str, ...], fps: float) -> Floats:
    """Minimum-jerk strokes, each with a swing to the flag's own side."""
    n_frames = int((max(turns[-1].movement_stop, turns[-1].command_stop) + 1) * fps)
    swings, rises = np.zeros((2, n_frames, len(flags)))
    for turn in turns:
        flag, way = turn.movement.split()
        column = flags.index(flag)
        frames = np.arange(int(turn.movement_start * fps), min(int(turn.movement_stop * fps) + 2, n_frames))
        phase = np.clip(
            (frames / fps - turn.movement_start) / (turn.movement_stop - turn.movement_start), 0, 1
        )
        travel = phase**3 * (10 - 15 * phase + 6 * phase**2)
        rises[frames, column] += np.diff(travel, prepend=0) * (1 if way == "up" else -1)
        swings[frames, column] += _SWING * (-1) ** column * np.sin(np.pi * travel)
    return np.stack([swings, np.cumsum(rises, axis=0)], axis=2).reshape(n_frames, -1)


def _words(
    turns: tuple[Turn, ...],
    phrases: dict[str, tuple[str, ...]],
    misheard: float,
    instants: bool,
    rng: np.random.Generator,
) -> tuple[Word, ...]:
    vocabulary = list(dict.fromkeys(word for phrase in phrases.values() for word in phrase))
    words = []
    for turn in turns:
        middle = turn.command_start + (turn.command_stop - turn.command_start) * rng.uniform(0.4, 0.55)
        spans = (turn.command_start, middle), (middle, turn.command_stop)
        for text, (start, stop) in zip(phrases[turn.command], spans, strict=True):
            slip, other = rng.random(2)
            others = [word for word in vocabulary if word != text]
            heard = others[int(other * len(others))] if slip < misheard else text
            centre = (start + stop) / 2
            words.append(Word(centre, centre, heard) if instants else Word(start, stop, heard))
    return tuple(words)
