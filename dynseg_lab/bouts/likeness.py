"""Grouping long intervals by how alike their postures and velocities are spread.

Two bouts of one activity differ by more than chance, so a likelihood would split a common activity by bout
before it told two rare ones apart. Logarithms of covariances compare proportions, whatever the bout's length.
"""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel
from dynseg_lab.features.products import unpacked

# Variance added in every direction, and per dimension and step, for features of variance 1.
_FLOOR, _SHORT_FLOOR = 0.01, 0.4
_MEAN_WEIGHT = 2.0
# Ward's method has 1. Less, because the steps of one bout are not independent evidence.
_SIZE_POWER = 0.75
# Classes that share a recording cannot owe their difference to the person or the sensor.
_TOGETHER = 0.5


def describe(moments: Floats, size: int, *, with_mean: bool) -> Floats:
    """Each row of packed moments as the flattened logarithm of a matrix."""
    counts = moments[:, 0, None, None] + 1e-9
    products = unpacked(moments, 1 + size) / counts
    products[:, 1:, 1:] += (_FLOOR + _SHORT_FLOOR * size / np.maximum(counts, 1)) * np.eye(size)
    if with_mean:
        mean = np.insert(_MEAN_WEIGHT * products[:, 1:, 0], 0, 1, axis=1)
        products += mean[:, :, None] * mean[:, None] - products[:, :, :1] * products[:, :1]
    values, axes = np.linalg.eigh(products if with_mean else products[:, 1:, 1:])
    return ((axes * np.log(values)[:, None]) @ axes.transpose(0, 2, 1)).reshape(len(moments), -1)


def group(points: Floats, sizes: Floats, sources: Ints) -> Ints:
    """The pairs that are joined in turn, down to one group; the first of a pair lives on.

    Args:
        sizes, sources: Each point's weight, and the recording that it comes from.
    """
    pairs = np.empty((len(points) - 1, 2), np.int64)
    products, together = points @ points.T, floats(sources[:, None] == sources)
    _join_closest(products, together, floats(sizes) + 1e-9, np.empty_like(products), pairs)
    return pairs


@kernel
def _join_closest(products: Floats, together: Floats, sizes: Floats, costs: Floats, pairs: Ints) -> None:
    """Both tables hold inner products of the groups' means, so a joined row is a weighted mean of two."""
    count, first = len(sizes), -1
    for merge in range(len(pairs)):
        for i in range(count):
            if sizes[i] > 0 and first in (-1, i):
                for j in range(i if first == -1 else count):
                    distance = products[i, i] + products[j, j] - 2 * products[i, j]
                    shared = together[i, j] / np.sqrt(together[i, i] * together[j, j])
                    weight = (sizes[i] * sizes[j] / (sizes[i] + sizes[j])) ** _SIZE_POWER
                    cost = distance * weight * (1 + _TOGETHER * shared) if sizes[j] > 0 else np.inf
                    costs[i, j] = costs[j, i] = cost
        first, second, lowest = 0, 0, np.inf
        for i in range(count):
            if sizes[i] > 0:
                for j in range(i + 1, count):
                    if costs[i, j] < lowest:
                        first, second, lowest = i, j, costs[i, j]
        pairs[merge, 0], pairs[merge, 1] = first, second
        share = sizes[second] / (sizes[first] + sizes[second])
        sizes[first], sizes[second] = sizes[first] + sizes[second], 0.0
        for j in range(count):
            products[first, j] += share * (products[second, j] - products[first, j])
            together[first, j] += share * (together[second, j] - together[first, j])
        for j in range(count):
            products[j, first] += share * (products[j, second] - products[j, first])
            together[j, first] += share * (together[j, second] - together[j, first])
            costs[j, second] = np.inf
