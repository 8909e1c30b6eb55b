"""Segmentations as users see them, and the record of every sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.spans import Cuts


@dataclass(frozen=True, eq=False)
class Layout:
    """The way back from steps laid end to end to each recording's frames."""

    names: tuple[str, ...]
    titles: list[str]
    n_frames: Ints
    rates: Floats
    stride: int

    @property
    def bounds(self) -> Ints:
        """The recordings' edges, in steps."""
        return np.append(0, np.cumsum(-(-self.n_frames // self.stride)))

    def segmentations(self, cuts: list[Cuts]) -> list[Any]:
        """One entry per recording: a Segmentation for one agent, a dict of them by name for two."""
        return self.by_recording([self._divided(own) for own in cuts])

    def by_recording(self, by_agent: list[list[Any]]) -> list[Any]:
        if len(by_agent) == 1:
            return by_agent[0]
        return [dict(zip(self.names, entries, strict=True)) for entries in zip(*by_agent, strict=True)]

    def _divided(self, cuts: Cuts) -> list[Segmentation]:
        parts = (cuts.between(first, stop) for first, stop in pairwise(self.bounds))
        return [
            Segmentation(np.minimum(part.stops * self.stride, n_frames), part.labels, float(fps), title)
            for part, n_frames, fps, title in zip(parts, self.n_frames, self.rates, self.titles, strict=True)
        ]


def layout_of(roles: list[Role], stride: int) -> Layout:
    return Layout(
        tuple(role.name for role in roles), roles[0].titles, roles[0].n_frames, roles[0].rates, stride
    )


@dataclass(frozen=True, eq=False)
class Sweep:
    """The sampler's state after one sweep.

    Attributes:
        segmentations: Shaped like ``segmentations_``.
        log_likelihood: Per step, under the parameters that this sweep drew from; NaN at the start.
    """

    segmentations: list[Any]
    log_likelihood: float


@dataclass(frozen=True, eq=False)
class History:
    """The chain that was kept. ``history[0]`` is its start and ``history[i]`` the `Sweep` after i sweeps.

    Classes have their final numbers; those that died on the way come after them.
    """

    layout: Layout
    cuts: list[list[Cuts]]
    log_likelihoods: Floats

    def __len__(self) -> int:
        return len(self.cuts)

    def __getitem__(self, sweep: int) -> Sweep:
        return Sweep(self.layout.segmentations(self.cuts[sweep]), float(self.log_likelihoods[sweep]))

    def __iter__(self) -> Iterator[Sweep]:
        return (self[sweep] for sweep in range(len(self)))
