"""Equation 6 for H = I and R = 0, where an interval is nothing but its second moments.

Moments are one flat vector: the lower triangle of Σ zzᵀ over steps, with z = (1, xₜ, xₜ₋₁, …), then that of
Σ zzᵀ over initial states, with z = (1, xₜ). They add when intervals are pooled, and a system has a vector of
coefficients whose inner product with them is the log-likelihood.
"""

from collections.abc import Iterator

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints, floats
from dynseg_lab.features.products import add_spans, summed_products, triangle
from dynseg_lab.features.steps import Rows, block_bounds, with_past
from dynseg_lab.linear.prior import Prior

# Products are kept if they fit in 64 MB; otherwise they are made again, in batches that stay in the cache.
_KEPT_VALUES, _BATCH_VALUES = 8_000_000, 100_000


class Frames:
    """The moments of several sequences, laid end to end. No step crosses a join.

    Args:
        lags: From how many earlier steps each one is predicted.
        weights: How much each step counts; by default, 1.
        grain: Steps summed into one row. Classes can change only between rows.
    """

    def __init__(
        self, sequences: list[Floats], *, lags: int = 1, weights: list[Floats] | None = None, grain: int = 1
    ) -> None:
        self.sequences, self.lags, self.weights, self.grain = sequences, lags, weights, grain
        self.bounds, self.edges = block_bounds(list(map(len, sequences)), grain)
        n = sequences[0].shape[1]
        self.n_step_moments, self.n_initial_moments = triangle((lags + 1) * n + 1), triangle(n + 1)
        stacked = with_past(sequences, lags)
        self._z = floats(np.column_stack([np.ones(len(stacked)), stacked]))
        if weights is not None:
            self._z *= np.sqrt(np.concatenate(weights))[:, None]
        keep = len(self) * self.n_step_moments <= _KEPT_VALUES
        self._batch = len(self) if keep else max(128, _BATCH_VALUES // self.n_step_moments)
        self._kept = summed_products(self._z, self.bounds) if keep else None

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def split(self, rows: Rows) -> list[Rows]:
        """One part per sequence."""
        return np.split(rows, self.edges[1:-1])

    def of_spans(self, starts: Ints, stops: Ints, groups: Ints, prior: Prior) -> Floats:
        """(groups, moments), pooling the rows [start, stop) that share a group."""
        after = np.minimum(starts + self.opens(prior.restarts)[np.minimum(starts, len(self) - 1)], stops)
        steps, firsts = np.zeros((2, groups.max() + 1, self.n_step_moments))
        for rows, products in self._batches():
            add_spans(products, after - rows.start, stops - rows.start, groups, steps)
            add_spans(products, starts - rows.start, after - rows.start, groups, firsts)
        return self._join(steps, firsts, prior)

    def weighted(
        self, occupied: Floats, starts: Floats, prior: Prior, weights: Floats | float = 1.0
    ) -> Floats:
        """(classes, moments) from the (rows, classes) probabilities of being in a class and starting it."""
        opens = self.opens(prior.restarts)
        within = weights * np.maximum(occupied - starts * opens[:, None], 0)
        steps = sum(within[rows].T @ products for rows, products in self._batches())
        return self._join(np.asarray(steps), starts[opens].T @ self._initial_products(opens), prior)

    def log_densities(
        self, coefficients: Floats, restarts: bool, position_weight: float = 0.0
    ) -> tuple[Floats, Floats]:
        """(rows, systems) scores of each row inside an interval, and as the first of one."""
        initial = coefficients[:, self.n_step_moments :]
        step = coefficients[:, : self.n_step_moments].copy()
        step[:, : self.n_initial_moments] += position_weight * initial
        inside = np.vstack([products @ step.T for _, products in self._batches()])
        first, opens = inside.copy(), self.opens(restarts)
        first[opens] = self._initial_products(opens) @ initial.T
        # No step leads into a sequence, and the score of one that seems to could swamp the running sums.
        inside[self.edges[:-1]] = first[self.edges[:-1]]
        return inside, first

    def opens(self, restarts: bool) -> Bools:
        """The rows where a segment would begin from its initial state."""
        opens = np.full(len(self), restarts)
        opens[self.edges[:-1]] = True
        return opens

    def _initial_products(self, rows: Bools) -> Floats:
        if self._kept is not None:
            return self._kept[rows, : self.n_initial_moments]
        sizes = np.diff(self.bounds)
        z = self._z[np.repeat(rows, sizes), : 1 + self.sequences[0].shape[1]]
        return summed_products(floats(z), np.append(0, np.cumsum(sizes[rows])))

    def _join(self, steps: Floats, firsts: Floats, prior: Prior) -> Floats:
        size = self.n_initial_moments
        return np.hstack([steps, firsts[:, :size] + prior.position_weight * steps[:, :size]])

    def _batches(self) -> Iterator[tuple[slice, Floats]]:
        for start in range(0, len(self), self._batch):
            rows, bounds = slice(start, start + self._batch), self.bounds[start : start + self._batch + 1]
            yield rows, summed_products(self._z, bounds) if self._kept is None else self._kept
