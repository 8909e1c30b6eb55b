"""Telling movement from rest, before there is any model."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.interaction.pieces import burst_shapes, wiggle
from dynseg_lab.interaction.smoothing import (
    filtered,
    signal_shares,
    slope_filter,
    white_noise,
)
from dynseg_lab.interaction.spans import bridged, true_runs

# Movement this many times faster than rest is beyond doubt.
_CLEAR = 8
# White noise alone gives speeds of about 1.
_NOISE_ONLY = 1.5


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


def find_bursts(values: Floats, bounds: Ints, width: float, *, expected: bool) -> Bursts | None:
    """The spans of movement, if the agent is still between them. `expected` lowers the burden of proof."""
    if not signal_shares(values).any():
        return None
    found = _bursts_at(values, bounds, width)
    # Noise that lingers from frame to frame passes for signal, and needs more smoothing than it asks for.
    while found and found.still > _NOISE_ONLY and found.contrast < _CLEAR:
        wider = _bursts_at(values, bounds, 2 * found.width)
        if (
            not wider
            or wider.contrast < found.contrast
            or np.median(wider.stops - wider.starts) < 6 * wider.width
        ):
            break
        found = wider
    if not found or found.fast < 1.6:
        return None
    rests = found.still < _NOISE_ONLY or found.contrast > _CLEAR
    distinct = found.contrast > _CLEAR / 2 and len(found.starts) > 2
    if expected:
        return found if rests or (distinct and _repeat(values, found)) else None
    # A burst that holds many cycles is a bout of some activity, not one action.
    if not (rests and distinct) or wiggle(values, found.starts, found.stops) > 0.5:
        return None
    are_actions = _repeat(values, found) and not _roam(values, found)
    return found if are_actions or level_changes(values, found) is not None else None


def level_changes(values: Floats, bursts: Bursts) -> Ints | None:
    """Where the bursts jump, if steps fit them better than ramps do: smoothing made movements of them."""
    length = int(np.median(bursts.stops - bursts.starts))
    if length < 6:  # Too few frames to tell; and with so little smoothing, `find_jumps` sees any steps.
        return None
    offsets = np.arange(-length, length + 1)
    middles = (bursts.starts + bursts.stops) // 2
    windows = values[np.clip(middles[:, None] + offsets, 0, len(values) - 1)]
    places = np.arange(-(length // 2), length // 2 + 1)
    fits = []
    for rise in (1, max(2, length / 4), max(3, length / 2)):
        ramps = np.clip((offsets - places[:, None] + 0.5) / rise, -0.5, 0.5)
        ramps -= ramps.mean(axis=1, keepdims=True)
        fits.append(((ramps @ windows) ** 2).sum(axis=2) / (ramps**2).sum(axis=1))
    if np.argmax([fit.max(axis=1).sum() for fit in fits]) > 0:
        return None
    return np.clip(middles + places[fits[0].argmax(axis=1)], 0, len(values))


def _repeat(values: Floats, bursts: Bursts) -> bool:
    """Whether most bursts have a close twin, as actions do and stretches of random activity do not."""
    shapes = burst_shapes(values, bursts.starts[:200], bursts.stops[:200])
    sizes = (shapes**2).sum(axis=1)
    distances = sizes + sizes[:, None] - 2 * shapes @ shapes.T + np.diag(np.full(len(sizes), np.inf))
    return len(sizes) < 8 or bool(np.median(distances.min(axis=1) / (sizes + 1e-9)) < 0.4)


def _roam(values: Floats, bursts: Bursts) -> bool:
    """Whether these are legs of a track: of any length, and in every channel small beside the whole."""
    lengths, legs = bursts.stops - bursts.starts, zip(bursts.starts[:200], bursts.stops[:200], strict=True)
    reaches = np.mean([np.ptp(values[start:stop], axis=0) ** 2 for start, stop in legs], axis=0)
    return bool(lengths.std() > 0.3 * lengths.mean() and (reaches <= values.var(axis=0)).all())


def _bursts_at(values: Floats, bounds: Ints, width: float) -> Bursts | None:
    weights = slope_filter(width)
    velocities = filtered(values, bounds, weights)
    spread = velocities.std(axis=0) + 1e-9
    jitter = np.maximum(white_noise(values) * np.linalg.norm(weights), 0.02 * spread)
    signal = np.maximum(1 - (jitter / spread) ** 2, 0.01) * (spread > 2e-9)
    if not signal.any():
        return None
    speeds = np.sqrt((velocities / jitter) ** 2 @ signal / signal.sum())
    divide = _two_means_threshold(speeds)
    if not speeds.min() <= divide < speeds.max():
        return None
    still, fast = float(np.quantile(speeds[speeds <= divide], 0.4)), speeds[speeds > divide].mean()
    high = min(divide, max(5 * still, fast / 5))
    starts, stops = true_runs(speeds > (still + 2 * high) / 3, bounds)
    reached = np.cumsum(np.append(0, speeds > high))
    clear = reached[stops] > reached[starts]
    starts, stops = starts[clear], stops[clear]
    # The length of the burst that a moving frame is typically in, which brief flickers cannot drag down.
    usual = np.median(np.repeat(stops - starts, stops - starts))
    long_rest = np.quantile(starts[1:] - stops[:-1], 0.75) if len(starts) > 1 else 0
    # A movement slows down where it turns, for far less time than a rest lasts.
    starts, stops = bridged(starts, stops, bounds, np.clip(long_rest / 4, usual / 4, usual))
    lasting = stops - starts >= 0.45 * usual
    return Bursts(starts[lasting], stops[lasting], width, still, fast)


def _two_means_threshold(values: Floats) -> float:
    """Otsu's threshold: the split that leaves the least variance on its two sides."""
    ordered = np.sort(values)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return float(ordered[np.argmax(between) :][:2].mean())
