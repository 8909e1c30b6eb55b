"""Cuts at pauses: strokes that start and stop in stillness, wherever that is, as in the flag game."""

from dataclasses import dataclass

import numpy as np
from skimage.filters import threshold_otsu

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.features.smoothing import best_width, signal_shares, velocities, velocity_noise
from dynseg_lab.search.actions.classes import gains_of, natural_count
from dynseg_lab.search.actions.spans import (
    Actions,
    bridged,
    outlines,
    spans_above,
    strangeness,
    unit_sized,
    usual_length,
    wiggle,
)
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.constants import (
    CLEAR_CONTRAST,
    LEAST_CONTRAST,
    MOST_STRANGENESS,
    MOST_STROKE_WIGGLE,
    NOISE_SPEED,
)

PAUSES = "cuts at pauses"


@dataclass(frozen=True, eq=False)
class Bursts:
    """Spans of movement, found from velocities smoothed over `width` frames.

    Attributes:
        still, fast: The usual speed outside and inside them, in units of the white noise.
    """

    starts: Ints
    stops: Ints
    width: float
    still: float
    fast: float

    @property
    def contrast(self) -> float:
        return self.fast / max(self.still, 1e-9)


def cut_at_pauses(problem: Problem, bursts: Bursts, *, expected: bool) -> Actions | None:
    """The bursts, if they are repeated strokes between rests. `expected` lowers the burden of proof."""
    values, starts, stops = problem.values, bursts.starts, bursts.stops
    actions = Actions(starts, stops, stroke_shapes(values, starts, stops), PAUSES, bursts.width)
    rests = bursts.still < NOISE_SPEED or bursts.contrast > CLEAR_CONTRAST
    distinct = bursts.contrast > LEAST_CONTRAST and len(starts) > 2
    repeated = len(starts) < 8 or np.median(strangeness(actions.descriptors)) < MOST_STRANGENESS
    if expected:
        found = rests or (distinct and repeated)
    else:
        single = wiggle(values, starts, stops) < MOST_STROKE_WIGGLE and not _are_kicks(values, actions)
        found = rests and distinct and repeated and single and not _roam(values, actions)
    return actions if found and not _lead_to_poses(values, actions) else None


def stroke_shapes(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """The path of each span from where it starts, on a common time base."""
    phases = outlines(values * np.sqrt(signal_shares(values)), starts, stops)
    return unit_sized(phases[:, 1:] - phases[:, :1])


def find_bursts(problem: Problem) -> Bursts | None:
    """The spans in which the agent moves faster than in the others; None if there is only noise."""
    values, bounds = problem.values, problem.bounds
    found = _bursts_at(values, bounds, best_width(values, bounds)) if signal_shares(values).any() else None
    # Noise that lingers from frame to frame passes for signal, and needs more smoothing than it asks for.
    while found and found.still > NOISE_SPEED and found.contrast < CLEAR_CONTRAST:
        wider = _bursts_at(values, bounds, 2 * found.width)
        if (
            not wider
            or wider.contrast < found.contrast
            or np.median(wider.stops - wider.starts) < 6 * wider.width
        ):
            break
        found = wider
    return found if found and found.fast > NOISE_SPEED else None


def _bursts_at(values: Floats, bounds: Ints, width: float) -> Bursts | None:
    slopes = velocities(values, bounds, width)
    spread = slopes.std(axis=0) + 1e-9
    jitter = np.maximum(velocity_noise(values, width), 0.02 * spread)
    signal = np.maximum(1 - (jitter / spread) ** 2, 0.01) * (spread > 2e-9)
    if not signal.any():
        return None
    speeds = np.sqrt((slopes / jitter) ** 2 @ signal / signal.sum()).round(6)
    divide = threshold_otsu(speeds)
    if not speeds.min() <= divide < speeds.max():
        return None
    still, fast = float(np.quantile(speeds[speeds <= divide], 0.4)), speeds[speeds > divide].mean()
    high = min(divide, max(5 * still, fast / 5))
    starts, stops = spans_above(speeds, (still + 2 * high) / 3, high, bounds)
    usual = usual_length(stops - starts)
    long_rest = np.quantile(starts[1:] - stops[:-1], 0.75) if len(starts) > 1 else 0
    # A movement slows down where it turns, for far less time than a rest lasts.
    starts, stops = bridged(starts, stops, bounds, np.clip(long_rest / 4, usual / 4, usual))
    lasting = stops - starts >= 0.45 * usual
    return Bursts(starts[lasting], stops[lasting], width, still, fast)


def _are_kicks(values: Floats, moves: Actions) -> bool:
    """Whether most are over in one frame, as the tails of a noise are, and only smoothing made them last."""
    steps = np.linalg.norm(np.diff(values, axis=0, prepend=values[:1]), axis=1) ** 2
    spans = np.column_stack([moves.starts, moves.stops]).ravel()
    largest, total = (each.reduceat(np.append(steps, 0), spans)[::2] for each in (np.maximum, np.add))
    return bool(np.median(largest / (total + 1e-12)) > 0.6)


def _roam(values: Floats, legs: Actions) -> bool:
    """Whether these are legs of a track: of any length, and in every channel small beside the whole."""
    spans = zip(legs.starts[:200], legs.stops[:200], strict=True)
    reaches = np.mean([np.ptp(values[start:stop], axis=0) ** 2 for start, stop in spans], axis=0)
    return bool(legs.lengths.std() > 0.3 * legs.lengths.mean() and (reaches <= values.var(axis=0)).all())


def _lead_to_poses(values: Floats, moves: Actions) -> bool:
    """Whether a few destinations describe the moves far better than displacements do.

    The stillness is then held poses, each a class of its own, and no rest.
    """
    if len(moves) < 8:
        return False
    pauses = np.append(0, moves.stops), np.append(moves.starts, len(values))
    poses = outlines(
        values * np.sqrt(signal_shares(values)), np.minimum(pauses[0], len(values) - 1), pauses[1], 1
    )
    ends, shifts = WardTree(unit_sized(poses[1:])), WardTree(unit_sized(np.diff(poses, axis=0)))
    count = natural_count(ends)
    # A short flag game may visit only a few of its poses, which up to 2 · count − 2 displacements join.
    rivals = count if len(moves) > 30 else max(2 * count - 2, 1)
    missed = gains_of(ends)[count:].sum(), gains_of(shifts)[rivals:].sum()
    return bool(missed[1] > 0.05 + 2 * missed[0])
