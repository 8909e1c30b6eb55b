"""Recognising each fault in one channel. `bounds` holds the edges of its recordings."""

from itertools import compress, pairwise

import numpy as np
from scipy.ndimage import median_filter

from dynseg_lab.core.arrays import Bools, Floats, Ints

# A sentinel lies this many ranges of the other values beyond them.
_SENTINEL_GAP = 3.0
# A jump leaves its neighbours by so many of the channel's deviations plus so many of the usual steps there:
# either far on a rough path, or less far on a smooth one.
_JUMPS = np.array([[4.0, 2.0], [1.5, 20.0]])
# A marker is set on less than this share of the frames.
_RARE = 0.05
# White noise passes each of the tests for structure with a chance of 1 in 30,000.
_STRUCTURE = 4.0


def sentinels(x: Floats, usual_range: float = 0.0) -> Bools:
    """The frames that hold a stand-in for "missing", such as −9999: one value, far beyond all the others."""
    wrong = np.zeros(len(x), bool)
    for extreme in (x.min(), x.max()):
        others = x[(x != extreme) & ~wrong]
        if len(others) > 10 and np.abs(others - extreme).min() > _SENTINEL_GAP * max(
            np.ptp(others), usual_range
        ):
            wrong |= (x == extreme) & (len(np.unique(others[:: len(others) // 1000 + 1])) > 10)
    return wrong


def jumps(x: Floats, bounds: Ints, deviation: float) -> Bools:
    """The frames where a tracker leaps away for a frame or two and comes back."""
    # One look at the whole channel spares most recordings the closer one.
    wrong, suspects = np.zeros(len(x), bool), _off_median(x) > _JUMPS[:, 0].min() * deviation
    for start, stop in compress(pairwise(bounds), np.logical_or.reduceat(suspects, bounds[:-1])):
        if len(steps := np.abs(np.diff(x[start:stop]))) > 4:
            usual = median_filter(np.append(steps, steps[-1]), 15, mode="mirror")
            limits = np.min(_JUMPS[:, :1] * deviation + _JUMPS[:, 1:] * usual, axis=0)
            wrong[start:stop] = _off_median(x[start:stop]) > limits
    return wrong


def _off_median(x: Floats) -> Floats:
    return np.abs(x - median_filter(x, 5, mode="mirror"))


def period_of(x: Floats, bounds: Ints) -> float:
    """2π or 360 if the channel stays within one turn and leaps by nearly a whole one; else 0."""
    low, high = np.quantile(x, [0.01, 0.99])
    steps = np.abs(np.diff(x))
    for period in (2 * np.pi, 360.0):
        centred, slack = max(-low, high) <= 0.505 * period, 0.005 * period
        leaps = steps[(steps > period / 2) & (steps < 1.01 * period)]
        if (centred or (-slack <= low and high <= period + slack)) and len(leaps):
            # A true wrap is as small a step, once round the circle, as the channel's others are.
            usual = np.quantile(np.minimum(steps, np.abs(period - steps)), 0.95)
            if np.median(period - leaps) < min(period / 6, 2 * usual + slack):
                return period
    return 0.0


def branch_of(x: Floats, period: float) -> tuple[float, float]:
    """The range of angles between the ends of the widest gap on the circle."""
    ordered = np.sort(x % period)
    gaps = np.diff(ordered, append=ordered[0] + period)
    high = float(ordered[np.argmax(gaps)])
    return high + float(gaps.max()) - period, high


def unwrapped(x: Floats, bounds: Ints, period: float, low: float, high: float) -> Floats:
    """The angles without their leaps, with every recording on the branch from `low` to `high`."""
    middle = (low + high) / 2
    if high - low < 0.9 * period:
        return x - period * np.rint((x - middle) / period)
    turning = [np.unwrap(x[start:stop], period=period) for start, stop in pairwise(bounds)]
    return np.concatenate([part - period * np.rint((np.median(part) - middle) / period) for part in turning])


def kind_of_record(x: Floats) -> str:
    """ "a counter" or "a rare marker" if the channel is the logger's own; else empty."""
    steps, top = np.diff(x), x == x.max()
    if len(x) < 20 or top.all():
        return ""
    if (top | (x == x.min())).all():
        return "a rare marker" if not _RARE <= top.mean() <= 1 - _RARE else ""
    # A counter starts again with each recording or when it overflows, and a clock jitters.
    usual = np.median(steps)
    steady = usual != 0 and np.mean(np.abs(steps - usual) <= 1e-3 * abs(usual)) > 0.9
    rising = np.mean(steps >= 0) > 0.99 and is_noise(
        steps.clip(0, np.quantile(steps, 0.99)), either_sign=False
    )
    return "a counter" if steady or (rising and np.mean(steps > 0) > _RARE) else ""


def is_noise(x: Floats, *, either_sign: bool = True) -> bool:
    """Whether neither a value nor its size says anything of the next few, or of the next few dozen."""
    if len(x) < 100:
        return False
    for series in (x, np.abs(x - x.mean())):
        white = (series - series.mean()) / (series.std() or 1.0)
        blocks = white[: len(x) // 10 * 10].reshape(-1, 10).sum(axis=1) / np.sqrt(10)
        for values, lag in ((white, 1), (white, 2), (blocks, 1)):
            z = values[lag:] @ values[:-lag] / np.sqrt(len(values))
            if (abs(z) if either_sign else z) > _STRUCTURE:
                return False
    return True
