"""Sums of outer products, packed as their lower triangles."""

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, kernel


def triangle(size: int) -> int:
    return size * (size + 1) // 2


def unpacked(packed: Floats, size: int) -> Floats:
    """The symmetric (..., size, size) matrices whose lower triangles begin `packed`'s last axis."""
    index = np.arange(size)
    row = np.maximum.outer(index, index)
    return packed[..., row * (row + 1) // 2 + np.minimum.outer(index, index)]


def summed_products(z: Floats, bounds: Ints) -> Floats:
    """Packed Σ zzᵀ over the rows between each two `bounds`."""
    products = np.zeros((len(bounds) - 1, triangle(z.shape[1])))
    _add_products(z, bounds, products)
    return products


def summed_rows(rows: Floats, starts: Ints, stops: Ints, groups: Ints) -> Floats:
    """For each group, the sum of the rows in its spans [start, stop)."""
    sums = np.zeros((groups.max() + 1, rows.shape[1]))
    add_spans(rows, starts, stops, groups, sums)
    return sums


@kernel
def _add_products(z: Floats, bounds: Ints, products: Floats) -> None:
    for block in range(len(products)):
        for t in range(bounds[block], bounds[block + 1]):
            for i in range(z.shape[1]):
                row, value = products[block, i * (i + 1) // 2 :], z[t, i]
                for j in range(i + 1):
                    row[j] += value * z[t, j]


@kernel
def add_spans(products: Floats, starts: Ints, stops: Ints, groups: Ints, sums: Floats) -> None:
    for span in range(len(starts)):
        total = sums[groups[span]]
        for t in range(max(starts[span], 0), min(stops[span], len(products))):
            for i in range(len(total)):
                total[i] += products[t, i]
