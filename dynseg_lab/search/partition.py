"""Optimal partitioning: the cuts that make a recording likeliest as a row of unrelated Gaussians."""

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints, kernel
from dynseg_lab.search import constants

LONGEST = 32
"""In blocks. The bound keeps the table linear in the length of the recording."""

_LAST_RESORT = -1e9
_TRACE = 0.2  # of scatter and of a step, which keep the score of a single step finite


def gaussian_scores(moments: Floats, floor: float = constants.VARIANCE_FLOOR) -> Floats:
    """The log-likelihood, up to a constant per step, of each Σ (1, x)(1, x)ᵀ under its own Gaussian."""
    counts, size = moments[..., 0, 0], moments.shape[-1] - 1
    floors = (floor * counts + _TRACE)[..., None, None] * np.diag(np.arange(1 + size) > 0)
    volumes = np.linalg.slogdet(moments + floors)[1] - np.log(counts) - size * np.log(counts + _TRACE)
    return -0.5 * counts * volumes


def block_moments(values: Floats, edges: Ints) -> Floats:
    """Σ (1, x)(1, x)ᵀ over the rows from each of `edges` to the next."""
    offsets = np.arange(np.diff(edges).max())
    rows = np.minimum(edges[:-1, None] + offsets, len(values) - 1)
    z = np.column_stack([np.ones(len(values)), values])[rows] * (offsets < np.diff(edges)[:, None])[..., None]
    return z.mT @ z


def interval_scores(blocks: Floats) -> Floats:
    """`gaussian_scores` of the 1 to `LONGEST` blocks that end with each block."""
    running = np.zeros((*blocks.shape[1:], LONGEST + len(blocks)))
    np.cumsum(blocks.transpose(1, 2, 0), axis=2, out=running[..., LONGEST:])
    scores = np.empty((len(blocks), LONGEST))
    _score_intervals(running, constants.VARIANCE_FLOOR, scores)
    return scores


def partition(scores: Floats, bounds: Ints, penalty: float) -> Ints:
    """The stops of the intervals with the best sum of `scores` less `penalty` each. None crosses `bounds`."""
    lengths = np.full((1, LONGEST), -penalty)
    lengths[0, 0] = _LAST_RESORT  # One block, often a recording's stub, holds no whole cycle.
    one_class = semimarkov.Scores(np.zeros(1), np.zeros((1, 1)), lengths, segment=scores[:, None])
    return semimarkov.draw_each(one_class, bounds, None)[0]


@kernel
def _score_intervals(running: Floats, floor: float, scores: Floats) -> None:
    """Determinants by LDLᵀ, for all the starts of an interval side by side so that the loops vectorise."""
    size = len(running)
    L, LD, inverse_D = np.empty((size, size, LONGEST)), np.empty((size, LONGEST)), np.empty((size, LONGEST))
    count, volume, entry = np.empty(LONGEST), np.empty(LONGEST), np.empty(LONGEST)
    for last in range(len(scores)):
        for i in range(size):
            for j in range(i + 1):
                total = running[i, j, LONGEST + last]
                for s in range(LONGEST):
                    entry[s] = total - running[i, j, np.uint64(last + s)]
                for k in range(j):
                    for s in range(LONGEST):
                        entry[s] -= LD[k, s] * L[j, k, s]
                if j < i:
                    for s in range(LONGEST):
                        LD[j, s], L[i, j, s] = entry[s], entry[s] * inverse_D[j, s]
            for s in range(LONGEST):
                if i == 0:
                    count[s], inverse_D[0, s], volume[s] = entry[s], 1 / entry[s], 1.0
                else:
                    pivot = entry[s] + _TRACE + floor * count[s]
                    inverse_D[i, s] = 1 / pivot
                    volume[s] *= pivot / (count[s] + _TRACE)
        for s in range(LONGEST):
            scores[last, LONGEST - 1 - s] = -0.5 * count[s] * np.log(volume[s])
