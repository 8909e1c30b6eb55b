"""Cuts at home: gestures that leave one resting pose and come back, however they wave or hold between."""

import numpy as np
from scipy.spatial.distance import cdist

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.spans import covered, recording_of
from dynseg_lab.features.smoothing import signal_shares, smoothed, velocities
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
from dynseg_lab.search.clustering import WardTree, centres_of
from dynseg_lab.search.actions.classes import natural_count
from dynseg_lab.search.constants import CLEAR_CONTRAST, MOST_CYCLES_PER_GESTURE, LEAST_HOME_SHARE, MOST_STRANGENESS, MOST_STROKES_PER_GESTURE

GESTURES = "cuts at home"
DEBUG = False


def cut_at_home(problem: Problem, bursts: Bursts) -> Actions | None:
    """The spans away from the pose that the agent keeps returning to, if it rests there and they repeat."""
    bounds, weights = problem.bounds, np.sqrt(signal_shares(problem.values))
    values = smoothed(problem.values, bounds, bursts.width) * weights
    away = values - _home(values, bounds)
    distances = np.linalg.norm(away, axis=1)
    reach = np.quantile(distances, 0.95)
    # Channels count by how far they leave their spread at home, so that swaying ones hardly do.
    sway = np.sqrt(np.mean(away[distances <= reach / 5] ** 2, axis=0)) + 0.05 * values.std(axis=0) + 1e-9
    distances = np.linalg.norm(away / sway, axis=1)
    reach = np.quantile(distances, 0.95)
    calm = np.median(distances[distances <= reach / 5])
    low = max(reach / 12, min(2.5 * calm, reach / 4))
    starts, stops = spans_above(distances, low, max(reach / 4, 1.5 * low), bounds)
    if len(starts) < 4:
        return None
    # A wave passes through home, for far less time than a rest lasts.
    gap = min(usual_length(starts[1:] - stops[:-1]) / 3, usual_length(stops - starts))
    starts, stops = bridged(starts, stops, bounds, gap)
    lasting = stops - starts >= usual_length(stops - starts) / 6
    starts, stops = starts[lasting], stops[lasting]
    slopes = velocities(problem.values, bounds, bursts.width) * weights
    gestures = Actions(starts, stops, _describe(away, slopes, starts, stops), GESTURES)
    at_home = ~covered(starts, stops, len(values))
    if len(starts) < 4 or at_home.mean() < LEAST_HOME_SHARE:
        return None
    middles = (bursts.starts + bursts.stops) // 2
    strokes = np.bincount(recording_of(middles[~at_home[middles]], starts), minlength=len(starts))
    speeds = np.linalg.norm(slopes / sway, axis=1)
    stillness = np.quantile(speeds[~at_home], 0.8) / (np.median(speeds[at_home]) + 1e-9)
    single = np.average(strokes, weights=gestures.lengths) <= MOST_STROKES_PER_GESTURE
    repeated = np.median(strangeness(gestures.descriptors)) < MOST_STRANGENESS / 4
    energies = (outlines(rows**2, starts, stops, 1).sum(axis=(1, 2)) for rows in (slopes, away))
    cycles = np.sqrt(np.divide(*energies)) * gestures.lengths / (2 * np.pi)
    brief = np.average(cycles, weights=gestures.lengths) < MOST_CYCLES_PER_GESTURE
    if DEBUG: print(len(gestures), at_home.mean(), np.average(strokes, weights=gestures.lengths), stillness, cycles.max())
    return gestures if single and brief and repeated and stillness > CLEAR_CONTRAST / 2 else None


def _home(values: Floats, bounds: Ints) -> Floats:
    """The pose with the most and longest visits. A visit counts for the root of its length."""
    thinned = values[:: len(values) // 20_000 + 1]
    near = cdist(thinned[:: len(thinned) // 60 + 1], thinned) < 0.3 * np.sqrt(values.var(axis=0).sum()) + 1e-9
    edges = [np.flatnonzero(np.diff(row, prepend=False, append=False)) for row in near]
    best = np.argmax([np.sqrt(own[1::2] - own[::2] - 0.99).sum() for own in edges])
    return np.median(thinned[near[best]], axis=0)


def _describe(away: Floats, slopes: Floats, starts: Ints, stops: Ints) -> Floats:
    """Where each gesture goes, how far each channel swings, and how quickly."""
    path = outlines(away, starts, stops, 3)
    means, squares, speeds = (outlines(rows, starts, stops, 1) for rows in (away, away**2, slopes**2))
    swings = np.sqrt(np.maximum(squares - means**2, 0)) + 1e-9
    rates = np.log(np.sqrt(speeds) / swings + 1e-9)
    pitch = swings * (rates - np.average(rates, weights=swings**2))
    rows = np.concatenate([path / np.sqrt(3), swings, pitch], axis=1).reshape(len(starts), -1)
    # A larger wave is still a wave, so size counts by its root.
    return unit_sized(rows / np.sqrt(np.linalg.norm(rows, axis=1, keepdims=True)))
