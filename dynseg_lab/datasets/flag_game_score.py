"""Flag games as folders with their truth, and how well a fitted model has learned them."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from dynseg_lab.core.errors import InputError
from dynseg_lab.datasets.flag_game import INSTRUCTOR, PERFORMER, FlagGame, Turn
from dynseg_lab.metrics import frame_error

if TYPE_CHECKING:
    from dynseg_lab.models.coupled import CoupledGPHSMM


@dataclass(frozen=True)
class FlagScore:
    """A fit against the truth. An action counts as having the class that most of its frames have.

    Attributes:
        commands, movements: The share in the right class, with one class to each kind, apart from rest.
        rules: The share of the kinds of command whose likeliest rule leads to the right movement's class.
        lag_error: The largest error of those rules' lags, in seconds; infinite if none is right.
        answers: The share of the kinds of command that `respond` answers with the right movement.
    """

    commands: float
    movements: float
    rules: float
    lag_error: float
    answers: float

    @property
    def solved(self) -> bool:
        """Whether all actions and rules are right, with every lag within 0.2 s."""
        return min(self.commands, self.movements, self.rules) == 1 and self.lag_error <= 0.2


def score_flag_fit(model: "CoupledGPHSMM", games: FlagGame | Sequence[FlagGame]) -> FlagScore:
    """Score a model on the games that it was fitted to."""
    games = [games] if isinstance(games, FlagGame) else games
    if [len(game) for game in games] != [found[PERFORMER].n_frames for found in model.segmentations_]:
        raise InputError("These are not the games that the model was fitted to.")
    turns, heard, seen = [turn for game in games for turn in game.turns], [], []
    for game, found in zip(games, model.segmentations_, strict=True):
        heard += _classes(
            game, found[INSTRUCTOR].frame_labels, [(t.command_start, t.command_stop) for t in game.turns]
        )
        seen += _classes(
            game, found[PERFORMER].frame_labels, [(t.movement_start, t.movement_stop) for t in game.turns]
        )
    commands, movements = [turn.command for turn in turns], [turn.movement for turn in turns]
    command_class, movement_class = _usual(commands, heard), _usual(movements, seen)
    likeliest = {r.action: r for r in reversed(model.rules_) if model.agents_[r.agent] == INSTRUCTOR}
    errors = []
    for command, own in command_class.items():
        rule, wanted = likeliest.get(own), games[0].rules[command]
        alone = [*command_class.values()].count(own) == 1
        if rule and alone and [m for m, c in movement_class.items() if c == rule.response] == [wanted]:
            lags = [turn.movement_start - turn.command_start for turn in turns if turn.command == command]
            errors.append(abs(rule.lag - float(np.mean(lags))))
    return FlagScore(
        _accuracy(commands, heard),
        _accuracy(movements, seen),
        len(errors) / len(command_class),
        max(errors, default=np.inf),
        float(np.mean([_answers(model, games[0], command) for command in command_class])),
    )


def write_flag_game(folder: str | os.PathLike[str], game: FlagGame) -> None:
    """Write an interaction folder with a ``truth.csv`` of ``agent, start, stop, action``."""
    import pandas as pd

    from dynseg_lab.io import write_csv, write_interaction

    write_interaction(folder, game)
    rows = []
    for turn in game.turns:
        rows.append((INSTRUCTOR, turn.command_start, turn.command_stop, turn.command))
        rows.append((PERFORMER, turn.movement_start, turn.movement_stop, turn.movement))
    write_csv(Path(folder) / "truth.csv", pd.DataFrame(rows, columns=["agent", "start", "stop", "action"]))


def read_flag_game(folder: str | os.PathLike[str]) -> FlagGame:
    """A folder as `write_flag_game` makes it. The rules and phrases are the commonest ones in it."""
    import pandas as pd

    from dynseg_lab.io import read_interaction

    game = read_interaction(folder)
    try:
        truth = pd.read_csv(Path(folder) / "truth.csv").set_index("agent")[["action", "start", "stop"]]
        pairs = zip(truth.loc[[INSTRUCTOR]].values, truth.loc[[PERFORMER]].values, strict=True)
        turns = tuple(Turn(*said, *done) for said, done in pairs)
    except (OSError, KeyError, ValueError) as error:
        raise InputError(
            f"{folder} needs a truth.csv of agent, start, stop and action, with a performer's row for each "
            "of the instructor's."
        ) from error
    motion, commands = game[PERFORMER].motion, [turn.command for turn in turns]
    said = [
        tuple(
            w.text
            for w in game[INSTRUCTOR].words
            if t.command_start < (w.start + w.stop) / 2 < t.command_stop
        )
        for t in turns
    ]
    return FlagGame(
        game.agents,
        game.name,
        notes=game.notes,
        flags=tuple(channel.removesuffix("_y") for channel in (motion.channels[1::2] if motion else ())),
        turns=turns,
        rules=_usual(commands, [turn.movement for turn in turns]),
        phrases=_usual(commands, said),
    )


def _classes(game: FlagGame, labels: np.ndarray, spans: list[tuple[float, float]]) -> list[int]:
    """The class that holds more than half of each span; −1 if none does, or it is the class of the pauses."""
    idle = np.ones(len(labels), bool)
    for span in spans:
        idle[game.frames(*span)] = False
    rest = np.bincount(labels[idle], minlength=1).argmax()
    counts = [np.bincount(labels[game.frames(*span)]) for span in spans]
    return [int(n.argmax()) if n.argmax() != rest and 2 * n.max() > n.sum() else -1 for n in counts]


def _usual(keys: list[str], values: list) -> dict:
    """The commonest value that goes with each key."""
    ranked = Counter(zip(keys, values, strict=True)).most_common()
    return dict(pair for pair, _ in reversed(ranked))


def _accuracy(names: list[str], classes: list[int]) -> float:
    truth, found = np.unique(names, return_inverse=True)[1], np.array(classes)
    kept = found >= 0
    return (
        float(round((1 - frame_error(truth[kept], found[kept])) * kept.sum()) / len(kept))
        if kept.any()
        else 0.0
    )


def _answers(model: "CoupledGPHSMM", game: FlagGame, command: str) -> bool:
    """Whether the right flag moves, whichever way the others stand."""
    flag, way = game.rules[command].split()
    own, others = [flag] * (way == "down"), [other for other in game.flags if other != flag]
    try:
        moves = [model.respond(game.phrases[command], game.pose(own + up)) for up in ([], others)]
    except InputError:  # None of the command's words was ever heard.
        return False
    return all(game.movement_in(move.values) == game.rules[command] for move in moves)
