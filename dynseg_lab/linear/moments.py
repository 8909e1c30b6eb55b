"""Equation 6 for H = I and R = 0, where an interval is nothing but its second moments.

Moments are one flat vector: the lower triangle of Σ zzᵀ over steps, with z = (1, xₜ, xₜ₋₁), then that of
Σ zzᵀ over initial states, with z = (1, xₜ). They add when intervals are pooled, and a system has a vector of
coefficients whose inner product with them is the log-likelihood.
"""

from collections.abc import Iterator

import numpy as np

from dynseg_lab.arrays import Bools, Floats, Ints, floats, kernel
from dynseg_lab.linear.prior import Prior

# Products are kept if they fit in 64 MB; otherwise they are made again, in blocks that stay in the cache.
_KEPT_VALUES, _BLOCK_VALUES = 8_000_000, 100_000


def triangle(size: int) -> int:
    return size * (size + 1) // 2


class Frames:
    """The moments of every frame of several sequences, laid end to end. No step crosses a join."""

    def __init__(self, sequences: list[Floats]) -> None:
        self.sequences = sequences
        self.edges = np.cumsum([0, *map(len, sequences)])
        n = sequences[0].shape[1]
        self.n_step_moments, self.n_initial_moments = triangle(2 * n + 1), triangle(n + 1)
        previous = np.vstack([part for x in sequences for part in (x[:1], x[:-1])])
        self._z = floats(np.column_stack([np.ones(len(previous)), np.vstack(sequences), previous]))
        keep = len(self) * self.n_step_moments <= _KEPT_VALUES
        self._block = len(self) if keep else max(128, _BLOCK_VALUES // self.n_step_moments)
        self._kept = _outer_products(self._z) if keep else None

    def __len__(self) -> int:
        return len(self._z)

    def split(self, rows: Floats) -> list[Floats]:
        """One part per sequence."""
        return np.split(rows, self.edges[1:-1])

    def of_spans(self, starts: Ints, stops: Ints, groups: Ints, prior: Prior) -> Floats:
        """(groups, moments), pooling the spans [start, stop) that share a group."""
        opens = self._opens(prior.restarts)[starts]
        steps, firsts = np.zeros((2, groups.max() + 1, self.n_step_moments))
        for rows, products in self._blocks():
            _add_spans(products, starts + opens - rows.start, stops - rows.start, groups, steps)
            _add_spans(products, starts - rows.start, starts + opens - rows.start, groups, firsts)
        return self._join(steps, firsts, prior)

    def weighted(self, occupied: Floats, starts: Floats, prior: Prior) -> Floats:
        """(classes, moments) from the (frames, classes) probabilities of being in a class and starting it."""
        opens = starts * self._opens(prior.restarts)[:, None]
        within = np.maximum(occupied - opens, 0)
        steps, firsts = np.zeros((2, occupied.shape[1], self.n_step_moments))
        for rows, products in self._blocks():
            steps += within[rows].T @ products
            firsts[:, : self.n_initial_moments] += opens[rows].T @ products[:, : self.n_initial_moments]
        return self._join(steps, firsts, prior)

    def log_densities(
        self, coefficients: Floats, restarts: bool, position_weight: float = 0.0
    ) -> tuple[Floats, Floats]:
        """(frames, systems) scores of each frame inside an interval, and as the first of one."""
        initial = coefficients[:, self.n_step_moments :]
        step = coefficients[:, : self.n_step_moments].copy()
        step[:, : self.n_initial_moments] += position_weight * initial
        inside = np.vstack([products @ step.T for _, products in self._blocks()])
        first, opens = inside.copy(), self._opens(restarts)
        first[opens] = _outer_products(floats(self._z[opens, : (self._z.shape[1] + 1) // 2])) @ initial.T
        return inside, first

    def _opens(self, restarts: bool) -> Bools:
        opens = np.full(len(self), restarts)
        opens[self.edges[:-1]] = True
        return opens

    def _join(self, steps: Floats, firsts: Floats, prior: Prior) -> Floats:
        size = self.n_initial_moments
        return np.hstack([steps, firsts[:, :size] + prior.position_weight * steps[:, :size]])

    def _blocks(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(self), self._block):
            rows = slice(start, start + self._block)
            yield rows, _outer_products(self._z[rows]) if self._kept is None else self._kept


@kernel
def _outer_products(z: Floats) -> Floats:
    size = z.shape[1]
    products = np.empty((len(z), size * (size + 1) // 2))
    for t in range(len(z)):
        for i in range(size):
            row = products[t, i * (i + 1) // 2 :]
            for j in range(i + 1):
                row[j] = z[t, i] * z[t, j]
    return products


@kernel
def _add_spans(products: Floats, starts: Ints, stops: Ints, groups: Ints, sums: Floats) -> None:
    for span in range(len(starts)):
        total = sums[groups[span]]
        for t in range(max(starts[span], 0), min(stops[span], len(products))):
            for i in range(len(total)):
                total[i] += products[t, i]
