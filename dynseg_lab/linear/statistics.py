"""Steps, and their sufficient statistics: with H = I an interval is nothing but its second moments."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import bounds_of
from dynseg_lab.features.steps import with_past

_NO_WEIGHT = 1e-9


@dataclass(frozen=True, eq=False)
class Moments:
    """Sums of zzᵀ for C systems. They add when intervals are pooled.

    Attributes:
        steps: (C, 1 + n + m, 1 + n + m) over steps, with z = (1, xₜ, xₜ₋₁, …).
        starts: (C, 1 + n, 1 + n) over initial states, with z = (1, xₜ).
    """

    steps: Floats
    starts: Floats

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, systems: slice | Ints) -> "Moments":
        return Moments(self.steps[systems], self.starts[systems])

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(self.steps + other.steps, self.starts + other.starts)

    def pooled(self, groups: Ints) -> "Moments":
        """The sum for each group, given each system's."""
        members = 1.0 * (np.arange(groups.max() + 1)[:, None] == groups)
        return Moments(np.tensordot(members, self.steps, 1), np.tensordot(members, self.starts, 1))

    def placed(self, weight: float) -> "Moments":
        """With every step's frame also counted, `weight` times, as an initial state."""
        size = self.starts.shape[1]
        return Moments(self.steps, self.starts + weight * self.steps[:, :size, :size])


@dataclass(frozen=True, eq=False)
class Steps:
    """Sequences laid end to end, a row for each frame. No step crosses one of `bounds`.

    Attributes:
        z: (T, 1 + n + m) a 1, the n values of the frame, and the m from which they are predicted.
    """

    z: Floats
    n: int
    bounds: Ints

    @classmethod
    def of(cls, sequences: list[Floats], lags: int = 1) -> "Steps":
        stacked = with_past(sequences, lags)
        z = np.column_stack([np.ones(len(stacked)), stacked])
        return cls(z, sequences[0].shape[1], bounds_of(sequences))

    def __len__(self) -> int:
        return len(self.z)

    def opens(self, restarts: bool) -> Bools:
        """The rows where a segment would begin from its initial state, and not from the frame before."""
        opens = np.full(len(self), restarts)
        opens[self.bounds[:-1]] = True
        return opens

    def of_intervals(self, starts: Ints, stops: Ints, restarts: bool) -> Moments:
        """The moments of each interval of rows. Intervals may overlap."""
        opening = self.opens(restarts)[starts]
        inside = (self.z[start:stop] for start, stop in zip(starts + opening, stops, strict=True))
        firsts = self.z[starts, : 1 + self.n] * opening[:, None]
        return Moments(np.array([z.T @ z for z in inside]), firsts[:, :, None] * firsts[:, None])

    def of_classes(self, segments: Segmentation, weights: Floats | None = None) -> Moments:
        """The moments of each class, where only a sequence's first row opens. Rows count for `weights`."""
        members = np.eye(segments.labels.max() + 1)[segments.frame_labels]
        return self.expected(members, members, False, 1.0 if weights is None else weights[:, None])

    def expected(self, occupied: Floats, starts: Floats, restarts: bool, weights: Floats | float) -> Moments:
        """The moments of each class, from the (T, C) probabilities of being in it and of starting it."""
        opens = self.opens(restarts)
        within = occupied.copy()
        within[opens] -= starts[opens]
        return Moments(
            _weighted_products(self.z, weights * within),
            _weighted_products(self.z[opens, : 1 + self.n], starts[opens]),
        )


def _weighted_products(z: Floats, weights: Floats) -> Floats:
    products = []
    for own in weights.T:
        rows = np.flatnonzero(own > _NO_WEIGHT)
        scaled = z[rows] * np.sqrt(own[rows, None])
        products.append(scaled.T @ scaled)
    return np.array(products)
