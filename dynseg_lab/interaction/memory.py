"""Each step beside those before it, so that a class can say how one leads to the next."""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.features.steps import trust
from dynseg_lab.interaction.smoothing import whitening
from dynseg_lab.interaction.spans import recording_of

# Two steps show a pitch or a turn that one cannot. With many channels, others show it, and a run is too short
# to fit more.
_MOST_CHANNELS_FOR_TWO_STEPS = 4


def learn_memory(values: Floats, bounds: Ints) -> Floats:
    """The lower triangular matrix that whitens (…, xₜ₋₁, xₜ): its last rows give what is new in xₜ."""
    return whitening(_stacked(values, bounds, 2 if values.shape[1] <= _MOST_CHANNELS_FOR_TWO_STEPS else 1))


def recalled(values: Floats, bounds: Ints, memory: Floats) -> Floats:
    """The white past and news of each step. Both are shrunk at a glitch, which would else take a class."""
    size = values.shape[1]
    white = _stacked(values, bounds, len(memory) // size - 1) @ memory.T
    for rows in np.split(white, bounds[1:-1]):
        rows *= np.sqrt(trust(rows[:, -size:]))[:, None]
    return white


def _stacked(values: Floats, bounds: Ints, lags: int) -> Floats:
    """A recording's first steps have no past, and repeat the first that has."""
    steps = np.arange(len(values))
    owners = recording_of(steps, bounds)
    first, last = bounds[owners, None], bounds[owners + 1, None] - 1
    rows = np.maximum(steps[:, None], first + lags) + np.arange(-lags, 1)
    return values[np.minimum(rows, last)].reshape(len(values), -1)
