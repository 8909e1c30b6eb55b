"""Optimal partitioning: the cuts that make a recording likeliest as a row of unrelated Gaussians."""

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.features.products import unpacked
from dynseg_lab.semimarkov.lanes import WIDE_LANES, load_wide, store

# In blocks. The bound keeps the table linear in the length of the recording.
LONGEST = 2 * WIDE_LANES
# Scatter added to that of any interval, and to each of its steps, for features of variance 1.
_RIDGE, _FLOOR = 0.2, 0.003
_NO_COUNT = 1e-3


def gaussian_scores(moments: Floats, size: int) -> Floats:
    """The log-likelihood, up to a constant per step, of each row of packed moments under its own Gaussian."""
    counts = moments[..., 0]
    ridges = (_RIDGE + _FLOOR * counts)[..., None, None] * np.diag(np.arange(1 + size) > 0)
    ridges[..., 0, 0] = _NO_COUNT
    volumes = np.linalg.slogdet(unpacked(moments, 1 + size) + ridges)[1] - np.log(counts + _NO_COUNT)
    return -0.5 * (counts + _RIDGE) * (volumes - size * np.log(counts + _RIDGE))


def interval_scores(blocks: Floats, size: int) -> Floats:
    """`gaussian_scores` of the 1 to `LONGEST` blocks that end with each block."""
    running = np.zeros((blocks.shape[1], LONGEST + len(blocks)))
    np.cumsum(blocks.T, axis=1, out=running[:, LONGEST:])
    scores = np.empty((len(blocks), LONGEST))
    _score_intervals(running, size, np.empty((blocks.shape[1] + 2 * size + 4, WIDE_LANES)), scores)
    return scores


def partition(scores: Floats, edges: Ints, penalty: float) -> Ints:
    """The stops of the intervals with the best sum of `scores` less `penalty` each. None crosses `edges`."""
    one_class = semimarkov.Scores(
        np.zeros(1), np.zeros((1, 1)), np.full((1, LONGEST), -penalty), segment=scores[:, None]
    )
    return semimarkov.draw_each(one_class, edges, None)[0]


@kernel
def _score_intervals(running: Floats, size: int, work: Floats, scores: Floats) -> None:
    """An LDLᵀ decomposition in each lane, a lane to each start. `work` holds L, 1/D and a row of LD."""
    n_moments, width = running.shape
    inverses, scaled, volume = n_moments, n_moments + size + 1, n_moments + 2 * size + 2
    counts = volume + 1
    for last in range(len(scores)):
        for first in range(last, last + LONGEST, WIDE_LANES):
            for lane in range(WIDE_LANES):
                work[counts, lane] = running[0, LONGEST + last] - running[0, first + lane]
                work[volume, lane] = 1.0
            for i in range(size + 1):
                row = i * (i + 1) // 2
                for j in range(i + 1):
                    other = j * (j + 1) // 2
                    entry = load_wide(running, (row + j) * width + first) - running[row + j, LONGEST + last]
                    for k in range(j):
                        known = load_wide(work, (scaled + k) * WIDE_LANES)
                        entry = entry + known * load_wide(work, (other + k) * WIDE_LANES)
                    entry = entry * -1.0
                    store(work, (scaled + j) * WIDE_LANES, entry)
                    store(work, (row + j) * WIDE_LANES, entry * load_wide(work, (inverses + j) * WIDE_LANES))
                for lane in range(WIDE_LANES):
                    count = work[counts, lane]
                    pivot = work[scaled + i, lane] + (_RIDGE + _FLOOR * count if i else _NO_COUNT)
                    work[inverses + i, lane] = 1 / pivot
                    work[volume, lane] *= pivot / (count + _RIDGE) if i else 1.0
            for lane in range(WIDE_LANES):
                score = -0.5 * (work[counts, lane] + _RIDGE) * np.log(work[volume, lane])
                scores[last, LONGEST - 1 + last - first - lane] = score
