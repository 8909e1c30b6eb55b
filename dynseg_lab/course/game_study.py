"""Measurements for lesson 07: what each lag is worth, and what coupling is."""

import operator
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.special import rel_entr

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.datasets.flag_game import flag_rules, simulate_flag_games
from dynseg_lab.datasets.flag_game_score import FlagScore, score_flag_fit
from dynseg_lab.models.coupled import CoupledGPHSMM
from dynseg_lab.plots.interaction.lag_probe import LagCounts

_MOST_LAGS, _SHUFFLES = 60, 300


def count_at_lags(found: Sequence[Mapping[str, Segmentation]], agent: str, reach: float) -> LagCounts:
    """The counts of equation 20 at each lag up to `reach` seconds. `agent`'s rest, below 0, is left out."""
    (partner,), fps = set(found[0]) - {agent}, found[0][agent].fps
    most = max(round(reach * fps), 1)
    stride = -(-most // _MOST_LAGS)
    lags = stride * np.arange(-(most // stride), most // stride + 1)
    asking, seen = [], []
    for game in found:
        own = game[agent]
        frames = own.stops[own.labels >= 0] - 1 + lags[:, None]
        asking.append(own.labels[own.labels >= 0])
        seen.append(game[partner].frame_labels[np.clip(frames, 0, own.n_frames - 1)])
    classes, rows = np.unique(np.concatenate(asking), return_inverse=True)
    if not len(classes):
        raise InputError(f"{agent} only rests, so there is nothing to count. Choose the other agent.")
    partners = np.unique(np.concatenate([game[partner].labels for game in found]))
    counts = np.zeros((len(lags), len(classes), len(partners)), np.int64)
    np.add.at(counts, (np.arange(len(lags))[:, None], rows, np.searchsorted(partners, np.hstack(seen))), 1)
    joint = counts / len(rows)
    by_chance = joint.sum(axis=1, keepdims=True) * joint.sum(axis=2, keepdims=True)
    bits = np.maximum(rel_entr(joint, by_chance).sum(axis=(1, 2)) / np.log(2), 0)
    return LagCounts(lags / fps, classes, partners, counts, bits)


@lru_cache(maxsize=1024)
def trial_score(seed: int, coupling: bool, *settings: tuple[str, Any]) -> FlagScore:
    """Simulate games with these settings, fit them, and score the fit. Both models get the same games."""
    games = simulate_flag_games(random_state=seed, **dict(settings))
    return score_flag_fit(CoupledGPHSMM(9, coupling=coupling, random_state=seed).fit(games), games)


def secret_rules(flags: Sequence[str], random_state: int) -> dict[str, str]:
    """A shuffled rule table that has no name, and obeys no command. Seeds go through such tables in turn."""
    actions, rng = list(flag_rules("obey", flags)), np.random.default_rng(0)
    named = [tuple(flag_rules(name, flags).values()) for name in ("opposite", "other flag")]
    shuffles = dict.fromkeys(tuple(rng.permutation(actions).tolist()) for _ in range(_SHUFFLES))
    disobeying = [table for table in shuffles if all(map(operator.ne, table, actions))]
    tables = [table for table in disobeying if table not in named] or disobeying  # One flag has only one.
    return dict(zip(actions, tables[random_state % len(tables)], strict=True))
