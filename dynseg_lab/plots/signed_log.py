"""A scale that is linear near zero and logarithmic on both sides, for log-likelihoods and divergences."""

from typing import Any

import numpy as np
from bokeh.models import FixedTicker
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats


def squash(values: ArrayLike) -> Floats:
    """The place of each value on the scale: about the number of its digits, with its sign."""
    return np.sign(values) * np.log10(1 + np.abs(values))


def unsquash(place: float) -> float:
    """The value at a place on the scale."""
    return float(np.sign(place) * (10 ** abs(place) - 1))


def short_number(value: float) -> str:
    """About three digits and a true minus sign; thousands as k and millions as M."""
    size, suffix = next(
        (pair for pair in ((1e6, "M"), (1e4, "k")) if abs(value) >= pair[0]),
        (1.0, ""),
    )
    scaled = value / (1e3 if suffix == "k" else size)
    text = f"{scaled:.0f}" if abs(scaled) >= 100 else f"{round(scaled, 2) + 0.0:.3g}"
    return text.replace("-", "−") + suffix


def label_axis(axis: Any, low: float, high: float, most: int = 5) -> None:
    """Put at most about `most` ticks, at 0 and powers of ten, between two places on the scale."""
    step = max(1, int(np.ceil((high - low) / most)))
    powers = 10.0 ** np.arange(step, max(-low, high) + 1, step)
    if high - low < 2.5:
        powers = np.outer(np.append(1, powers), [1, 3]).ravel()
    values = np.concatenate([-powers[::-1], [0], powers])
    if not isinstance(axis.ticker, FixedTicker):
        axis.ticker = FixedTicker()
    # Rounded, so that the page finds each tick among the keys of the labels.
    places = squash(values).round(3).tolist()
    axis.ticker.ticks = places
    axis.major_label_overrides = dict(zip(places, map(short_number, values), strict=True))
