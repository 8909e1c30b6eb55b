"""Telling movement from rest, before there is any model."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.interaction.smoothing import filtered, left_out_errors, slope_filter, white_noise
from dynseg_lab.interaction.spans import bridged, true_runs

# Movement this many times faster than rest is beyond doubt.
_CLEAR = 8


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
    found = _bursts_at(values, bounds, width)
    # Noise that lingers from frame to frame passes for signal, and needs more smoothing than it asks for.
    while found and found.contrast < _CLEAR:
        wider = _bursts_at(values, bounds, 2 * found.width)
        if (
            not wider
            or wider.contrast < found.contrast
            or np.median(wider.stops - wider.starts) < 6 * wider.width
        ):
            break
        found = wider
    if not found or found.fast < 1.6 or (found.still > 1.5 and found.contrast < _CLEAR):
        return None
    return found if expected or (len(found.starts) > 2 and not _are_steps(values, bounds, found)) else None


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
    starts, stops = bridged(starts, stops, bounds, usual / 4)
    lasting = stops - starts >= 0.45 * usual
    return Bursts(starts[lasting], stops[lasting], width, still, fast)


def _two_means_threshold(values: Floats) -> float:
    """Otsu's threshold: the split that leaves the least variance on its two sides."""
    ordered = np.sort(values)
    below = np.arange(1, len(ordered))
    between = np.cumsum(ordered - ordered.mean())[:-1] ** 2 / (below * below[::-1])
    return float(ordered[np.argmax(between) :][:2].mean())


def _are_steps(values: Floats, bounds: Ints, bursts: Bursts) -> bool:
    """Whether a single step fits the bursts better than a smooth curve: then they are changes of level."""
    errors, saved = left_out_errors(values, bounds, bursts.width), 0.0
    for start, stop in zip(bursts.starts[:200], bursts.stops[:200], strict=True):
        if stop - start > 1:
            centred = values[start:stop] - values[start:stop].mean(axis=0)
            before = np.arange(1, stop - start)
            by_step = (np.cumsum(centred, axis=0)[:-1] ** 2).sum(axis=1) * (1 / before + 1 / before[::-1])
            saved += (errors[start:stop] ** 2).sum() - (centred**2).sum() + by_step.max()
    return saved > 0
