"""Lesson 06's data: a simulated performer who raises and lowers flags."""

from dataclasses import replace

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.datasets.flag_game import PERFORMER, simulate_flag_game, simulate_flag_games

_NOISE = 0.04


def flag_motions(flags: int = 1, n_recordings: int = 4, random_state: int = 0) -> list[Recording]:
    """The performer's hands alone, with the true movements in ``truth``: 0 is rest."""
    recordings = []
    games = simulate_flag_games(
        n_recordings, n_commands=8, flags=flags, noise=_NOISE, random_state=random_state
    )
    for number, game in enumerate(games, 1):
        motion, labels = game[PERFORMER].motion, game.truth[PERFORMER].frame_labels
        assert motion is not None
        truth = np.maximum(labels - len(game.actions), 0)
        recordings.append(replace(motion, name=f"simulated {number}", truth=truth))
    return recordings


def flag_heights(n_recordings: int = 4, random_state: int = 0) -> list[Recording]:
    """The height of a single flag. ``truth`` is 0 while it is down, 1 rising, 2 falling and 3 up."""
    recordings = []
    for motion in flag_motions(1, n_recordings, random_state):
        heights, moves = motion.values[:, 1], np.asarray(motion.truth)
        truth = np.where((moves == 0) & (heights > 0.5), 3, moves)
        recordings.append(replace(motion, values=heights, channels=("height",), truth=truth))
    return recordings


def flag_strokes(count: int = 6, length: int = 12) -> Floats:
    """(count, length) the flag's height, at 10 fps from the moment at which each raising starts."""
    game = simulate_flag_game(2 * count, flags=1, noise=_NOISE)
    motion = game[PERFORMER].motion
    assert motion is not None
    starts = [round(turn.movement_start * game.fps) for turn in game.turns[::2]]
    return np.array([motion.values[start : start + length, 1] for start in starts])
