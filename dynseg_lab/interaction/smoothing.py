"""Velocities from noisy positions, smoothed as much as the data asks for."""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel

_LEAST_WIDTH, _MOST_WIDTH, _WIDTH_RATIO = 0.5, 100.0, 1.4
_MOST_FRAMES_FOR_WIDTH = 20_000
# Frames that stay in the cache while every weight of a filter passes over them.
_BLOCK = 256


def bell(width: float) -> Floats:
    """Gaussian weights that sum to 1."""
    reach = int(np.ceil(3 * width))
    weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / width) ** 2)
    return weights / weights.sum()


def slope_filter(width: float) -> Floats:
    """Weights that smooth and take the central difference."""
    return np.convolve(bell(width), [-0.5, 0, 0.5])


def filtered(values: Floats, bounds: Ints, weights: Floats) -> Floats:
    """Each recording filtered on its own, mirrored at its ends."""
    result = np.zeros(values.shape)
    _correlate(floats(values).ravel(), values.shape[1], bounds, floats(weights), result.ravel())
    return result


@kernel
def _correlate(values: Floats, size: int, bounds: Ints, weights: Floats, result: Floats) -> None:
    """Both arrays hold rows of `size` channels end to end, so that one weight sweeps a whole block."""
    reach = len(weights) // 2
    for recording in range(len(bounds) - 1):
        first, length = bounds[recording], bounds[recording + 1] - bounds[recording]
        for start in range(0, length, _BLOCK):
            stop = min(start + _BLOCK, length)
            for shift in range(-reach, reach + 1):
                weight, t = weights[reach + shift], start
                while t < stop:
                    source, count = (t + shift) % (2 * length), 1
                    if source < length:
                        count = min(stop - t, length - source)
                    else:
                        source = 2 * length - 1 - source
                    read, written = values[(first + source) * size :], result[(first + t) * size :]
                    for i in range(count * size):
                        written[i] += weight * read[i]
                    t += count


def left_out_errors(values: Floats, bounds: Ints, width: float) -> Floats:
    """Each frame, less the smoothed value that the frames around it predict."""
    weights = bell(width)
    return (values - filtered(values, bounds, weights)) / (1 - weights.max())


def best_width(values: Floats, bounds: Ints) -> float:
    """The smoothing, in frames, that best predicts each frame from its neighbours."""
    bounds = np.unique(np.minimum(bounds, _MOST_FRAMES_FOR_WIDTH))
    values, widest = values[: bounds[-1]], min(np.diff(bounds).max() / 20, _MOST_WIDTH)
    signal = signal_shares(values)

    def loss(width: float) -> float:
        return float(signal @ np.log(np.mean(left_out_errors(values, bounds, width) ** 2, axis=0) + 1e-12))

    width, least = _LEAST_WIDTH, loss(_LEAST_WIDTH)
    while width < widest and (wider := loss(width * _WIDTH_RATIO)) < least:
        width, least = width * _WIDTH_RATIO, wider
    return width


def despiked(values: Floats) -> Floats:
    """Standardised values without a tracker's glitches: single frames far outside both their neighbours."""
    before, middle, after = values[:-2], values[1:-1], values[2:]
    median = np.clip(middle, np.minimum(before, after), np.maximum(before, after))
    cleaned = values.copy()
    cleaned[1:-1] = np.where(np.abs(middle - median) > 6 * white_noise(values) + 0.2, median, middle)
    return cleaned


def whitening(rows: Floats) -> Floats:
    """The lower triangular matrix that gives standardised `rows` the identity as their second moments."""
    return np.linalg.inv(np.linalg.cholesky(rows.T @ rows / len(rows) + 1e-6 * np.eye(rows.shape[1])))


def signal_shares(values: Floats) -> Floats:
    """The part of each channel's variance that is not white noise; 0 if chance could account for it."""
    shares = 1 - white_noise(values) ** 2 / (values.var(axis=0) + 1e-12)
    return np.where(shares > min(6 / np.sqrt(len(values)), 0.5), shares, 0) * (values.std(axis=0) > 1e-6)


def white_noise(values: Floats) -> Floats:
    """Each channel's frame-to-frame noise, as a standard deviation, from the median second difference."""
    if len(values) < 3:
        return np.zeros(values.shape[1])
    return np.median(np.abs(np.diff(values, 2, axis=0)), axis=0) / (0.6745 * np.sqrt(6))
