"""Signal against noise, and velocities that are smoothed as much as the data asks for."""

from itertools import pairwise

import numpy as np
from scipy.ndimage import correlate1d

from dynseg_lab.core.arrays import Floats, Ints

_LEAST_WIDTH, _MOST_WIDTH, _WIDTH_RATIO = 0.5, 100.0, 1.4
_MOST_FRAMES_FOR_WIDTH = 20_000


def smoothed(values: Floats, bounds: Ints, width: float) -> Floats:
    """Each recording under a Gaussian of `width` frames."""
    return _filtered(values, bounds, _bell(width))


def velocities(values: Floats, bounds: Ints, width: float) -> Floats:
    """The central difference of `smoothed`."""
    return _filtered(values, bounds, _slope(width))


def velocity_noise(values: Floats, width: float) -> Floats:
    """The standard deviation that white noise gives each channel of `velocities`."""
    return white_noise(values) * np.linalg.norm(_slope(width))


def best_width(values: Floats, bounds: Ints) -> float:
    """The smoothing, in frames, that best predicts each frame from its neighbours."""
    bounds = np.unique(np.minimum(bounds, _MOST_FRAMES_FOR_WIDTH))
    values, widest = values[: bounds[-1]], min(np.diff(bounds).max() / 20, _MOST_WIDTH)
    signal = signal_shares(values)

    def loss(width: float) -> float:
        left_out_errors = (values - smoothed(values, bounds, width)) / (1 - _bell(width).max())
        return float(signal @ np.log(np.mean(left_out_errors**2, axis=0) + 1e-12))

    width, least = _LEAST_WIDTH, loss(_LEAST_WIDTH)
    while width < widest and (wider := loss(width * _WIDTH_RATIO)) < least:
        width, least = width * _WIDTH_RATIO, wider
    return width


def despiked(values: Floats) -> Floats:
    """Standardised values without single frames far outside both their neighbours, which look like moves."""
    before, middle, after = values[:-2], values[1:-1], values[2:]
    median = np.clip(middle, np.minimum(before, after), np.maximum(before, after))
    cleaned = values.copy()
    cleaned[1:-1] = np.where(np.abs(middle - median) > 6 * white_noise(values) + 0.2, median, middle)
    return cleaned


def signal_shares(values: Floats) -> Floats:
    """The part of each channel's variance that is not white noise; 0 if chance could account for it."""
    shares = 1 - white_noise(values) ** 2 / (values.var(axis=0) + 1e-12)
    return np.where(shares > min(6 / np.sqrt(len(values)), 0.5), shares, 0) * (values.std(axis=0) > 1e-6)


def white_noise(values: Floats) -> Floats:
    """Each channel's frame-to-frame noise, as a standard deviation, from the median second difference."""
    if len(values) < 3:
        return np.zeros(values.shape[1])
    return np.median(np.abs(np.diff(values, 2, axis=0)), axis=0) / (0.6745 * np.sqrt(6))


def _bell(width: float) -> Floats:
    reach = int(np.ceil(3 * width))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return weights / weights.sum()


def _slope(width: float) -> Floats:
    return np.convolve(_bell(width), [-0.5, 0, 0.5])


def _filtered(values: Floats, bounds: Ints, weights: Floats) -> Floats:
    return np.vstack([correlate1d(values[start:stop], weights, axis=0) for start, stop in pairwise(bounds)])
