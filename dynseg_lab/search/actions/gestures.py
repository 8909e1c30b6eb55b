"""Cuts at home: gestures that leave one resting pose and come back, however they wave or hold between."""

import numpy as np
from scipy.spatial.distance import cdist

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.spans import covered, recording_of
from dynseg_lab.features.smoothing import signal_shares, smoothed, velocities
from dynseg_lab.search import constants
from dynseg_lab.search.actions.pauses import Bursts
from dynseg_lab.search.actions.spans import (
    Actions,
    bridged,
    outlines,
    spans_above,
    strangeness,
    unit_sized,
    usual_length,
)
from dynseg_lab.search.candidates import Problem

GESTURES = "cuts at home"


def cut_at_home(problem: Problem, bursts: Bursts) -> Actions | None:
    """The spans away from the pose that the agent keeps returning to, if it rests there and they repeat."""
    bounds, weights = problem.bounds, np.sqrt(signal_shares(problem.values))
    values = smoothed(problem.values, bounds, bursts.width) * weights
    away, slopes = values - _home(values), velocities(problem.values, bounds, bursts.width) * weights
    # Channels count by how far they leave their spread at home, so that swaying ones hardly do.
    near = _near_home(np.linalg.norm(away, axis=1))
    sway = np.sqrt(np.mean(away[near] ** 2, axis=0)) + 0.05 * values.std(axis=0) + 1e-9
    starts, stops = _excursions(np.linalg.norm(away / sway, axis=1), bounds)
    at_home = ~covered(starts, stops, len(values))
    if len(starts) < 4 or at_home.mean() < constants.LEAST_HOME_SHARE:
        return None
    gestures = Actions(starts, stops, _describe(away, slopes, starts, stops), GESTURES)
    speeds = np.linalg.norm(slopes / sway, axis=1)
    rests = np.quantile(speeds[~at_home], 0.8) > constants.LEAST_CONTRAST * np.median(speeds[at_home])
    rests &= np.std(away[at_home]) < constants.HOME_SIZE * np.sqrt(np.mean(away[~at_home] ** 2))
    energies = (outlines(rows**2, starts, stops, 1).sum(axis=(1, 2)) for rows in (slopes, away))
    cycles = np.sqrt(np.divide(*energies)) * gestures.lengths / (2 * np.pi)
    brief = np.average(cycles, weights=gestures.lengths) < constants.MOST_CYCLES_PER_GESTURE
    # The less of the time is spent at home, the more alike they have to be.
    repeated = (
        3 * np.average(strangeness(gestures.descriptors), weights=gestures.lengths[:200]) < at_home.mean()
    )
    single = brief and not _are_strokes(gestures, bursts, at_home, bounds)
    return gestures if rests and repeated and single else None


def _home(values: Floats) -> Floats:
    """The pose with the most and longest visits. A visit counts for the root of its length."""
    thinned = values[:: len(values) // 20_000 + 1]
    near = cdist(thinned[:: len(thinned) // 60 + 1], thinned) <= 0.3 * np.sqrt(values.var(axis=0).sum())
    edges = [np.flatnonzero(np.diff(row, prepend=False, append=False)) for row in near]
    best = np.argmax([np.sqrt(own[1::2] - own[::2] - 1).sum() for own in edges])
    return np.median(thinned[near[best]], axis=0)


def _near_home(distances: Floats) -> Bools:
    return distances <= max(np.quantile(distances, 0.95) / 5, distances.min())


def _excursions(distances: Floats, bounds: Ints) -> tuple[Ints, Ints]:
    reach, calm = np.quantile(distances, 0.95), np.median(distances[_near_home(distances)])
    low = float(np.clip(2.5 * calm, reach / 12, reach / 4))
    starts, stops = spans_above(distances, low, max(float(reach) / 4, 1.5 * low), bounds)
    if len(starts) < 2:
        return starts, stops
    # A wave passes through home for far less time than a rest lasts, which leaves a break among the gaps.
    gaps = np.unique(np.append(starts[1:] - stops[:-1], 1))
    longest = min(usual_length(starts[1:] - stops[:-1]) / 3, usual_length(stops - starts))
    breaks = np.diff(np.sqrt(gaps), append=0) * (gaps <= max(longest, 1))
    starts, stops = bridged(starts, stops, bounds, gaps[breaks.argmax()] + 1)
    lasting = stops - starts >= usual_length(stops - starts) / 6
    return starts[lasting], stops[lasting]


def _are_strokes(gestures: Actions, bursts: Bursts, at_home: Bools, bounds: Ints) -> bool:
    """Whether these are rather strokes that rest anywhere, as flags do which are all down now and then.

    Then they come many to an excursion, or in pairs with pauses that are as long away as at home.
    """
    middles = (bursts.starts + bursts.stops) // 2
    strokes = np.bincount(recording_of(middles[~at_home[middles]], gestures.starts), minlength=len(gestures))
    if np.average(strokes, weights=gestures.lengths) > constants.MOST_STROKES_PER_GESTURE:
        return True
    ends = bursts.stops[:-1], bursts.starts[1:]
    inside = recording_of(ends[0] - 1, bounds) == recording_of(ends[1], bounds)
    pauses, home = (ends[1] - ends[0])[inside], at_home[(ends[0] + ends[1])[inside] // 2]
    whole = ~np.isin(gestures.starts, bounds) & ~np.isin(gestures.stops, bounds)
    if home.all() or not home.any() or 4 * np.sum(strokes[whole] % 2) > whole.sum():
        return False
    return bool(abs(np.log((pauses[home].mean() + 1) / (pauses[~home].mean() + 1))) < 0.4)


def _describe(away: Floats, slopes: Floats, starts: Ints, stops: Ints) -> Floats:
    """Where each gesture goes, how far each channel swings, and how quickly."""
    path = outlines(away, starts, stops, 3)
    means, squares, speeds = (outlines(rows, starts, stops, 1) for rows in (away, away**2, np.abs(slopes)))
    swings = np.sqrt(np.maximum(squares - means**2, 0)) + 1e-9
    rates = np.log(np.abs(speeds) / swings + 1e-9)
    pitch = swings * (rates - np.average(rates, weights=swings**2))
    rows = np.concatenate([path / np.sqrt(3), 2 * swings, 2 * pitch], axis=1).reshape(len(starts), -1)
    # A larger wave is still a wave, so size counts by its root.
    return unit_sized(rows / np.sqrt(np.linalg.norm(rows, axis=1, keepdims=True)))
