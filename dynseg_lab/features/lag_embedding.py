"""Each step beside those before it, so that a class of GP-HSMM can say how one leads to the next."""

import numpy as np
from scipy.ndimage import median_filter

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.spans import recording_of

# Two steps show a pitch or a turn that one cannot. With many channels, others show it.
_MOST_CHANNELS_FOR_TWO_STEPS = 4


def learn_embedding(values: Floats, bounds: Ints) -> Floats:
    """The lower triangular matrix that whitens (…, xₜ₋₁, xₜ): its last rows give what is new in xₜ."""
    rows = _stacked(values, bounds, 2 if values.shape[1] <= _MOST_CHANNELS_FOR_TWO_STEPS else 1)
    return np.linalg.inv(np.linalg.cholesky(rows.T @ rows / len(rows) + 1e-6 * np.eye(rows.shape[1])))


def embedded(values: Floats, bounds: Ints, embedding: Floats) -> Floats:
    """The white past and innovation of each step. Both are shrunk at a glitch, which would take a class."""
    size = values.shape[1]
    white = _stacked(values, bounds, len(embedding) // size - 1) @ embedding.T
    for rows in np.split(white, bounds[1:-1]):
        squares = np.mean(rows[:, -size:] ** 2, axis=1)
        usual = median_filter(squares, 21)
        # Six times the neighbours' median is past what a Gaussian gives, in one dimension too.
        limit = 6 * (1 + 2 / size) * (usual + 0.05 * np.median(usual)) + 1e-6
        rows *= (limit / np.maximum(squares, limit))[:, None]
    return white


def _stacked(values: Floats, bounds: Ints, lags: int) -> Floats:
    """A recording's first steps have no past, and repeat the first that has."""
    steps = np.arange(len(values))
    owners = recording_of(steps, bounds)
    first, last = bounds[owners, None], bounds[owners + 1, None] - 1
    rows = np.maximum(steps[:, None], first + lags) + np.arange(-lags, 1)
    return values[np.minimum(rows, last)].reshape(len(values), -1)
