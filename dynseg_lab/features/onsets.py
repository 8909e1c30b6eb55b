"""When a movement really starts. A smooth one begins below the noise, so its segment starts late."""

import numpy as np
from scipy.special import betainc, betaincinv

from dynseg_lab.core.arrays import Floats, Ints

# Speed profiles proportional to (u(1 − u))^(order − 1): from constant speed to minimum jerk.
_ORDERS = np.linspace(1, 3, 9)[:, None]
_EARLY, _HALF = 0.2, 0.5


def find_onsets(values: Floats, classes: list[tuple[Ints, Ints, Ints]]) -> Floats:
    """For each class, the frames from its segments' starts to the start of the movement; usually negative.

    A class is the (starts, stops, earliest usable frames) of its segments. Their mean path is timed where
    it is steep, and followed back along the speed profile that suits the agent's classes together.
    """
    reach = _HALF / (_HALF - betaincinv(_ORDERS, _ORDERS, _EARLY))
    misfit, halves, spans, limits = np.zeros(len(_ORDERS)), [], [], []
    for starts, stops, earliest in classes:
        times, rise = _mean_rise(values, starts, stops, earliest)
        steady = (np.maximum.accumulate(rise) + np.minimum.accumulate(rise[::-1])[::-1]) / 2
        early, half = np.interp([_EARLY, _HALF], steady, times)
        phases = np.clip(_HALF + _HALF * (times - half) / (reach * max(half - early, 1e-9)), 0, 1)
        errors = betainc(_ORDERS, _ORDERS, phases) - rise
        misfit += len(starts) * (errors[:, times <= half] ** 2).sum(axis=1)
        halves.append(half)
        spans.append(half - early)
        limits.append(np.mean(stops - starts) * 0.75)
    # Neighbouring profiles fit almost alike, and uneven timing favours the gentlest: so weigh them all.
    weights = ((misfit.min() + 1e-12) / (misfit + 1e-12)) ** 4
    back = np.average(reach[:, 0], weights=weights)
    return np.clip(np.array(halves) - back * np.array(spans), -np.array(limits), limits)


def _mean_rise(values: Floats, starts: Ints, stops: Ints, earliest: Ints) -> tuple[Floats, Floats]:
    """Frames from the mean start, and the share of the way to the farthest pose that is covered by then."""
    length, middles = float(np.mean(stops - starts)), (starts + stops) // 2
    offsets = np.arange(-int(1.25 * length) - 2, int(length / 2) + 2)
    path = values[np.clip(middles[:, None] + offsets, earliest[:, None], stops[:, None] - 1)].mean(axis=0)
    path -= path[: int(length / 2) + 1].mean(axis=0)
    # Time the channel that travels farthest against its roughness, and prefer one that does not swing back.
    farthest = path[np.abs(path).argmax(axis=0), np.arange(path.shape[1])]
    travel = np.abs(farthest) + 3 * np.abs(path[-1])
    channel = int(np.argmax(travel / (np.abs(np.diff(path, 2, axis=0)).mean(axis=0) + 1e-9)))
    rise = path[:, channel] / (farthest[channel] or 1)
    stop = int(np.argmax(rise)) + 1
    return (offsets + np.mean(middles - starts))[:stop], rise[:stop]
