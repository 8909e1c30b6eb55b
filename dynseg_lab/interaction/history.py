"""Segmentations as users see them, and the record of every sweep."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, divided
from dynseg_lab.inputs.agent_data import AgentData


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

    def segmentations(self, segments: list[Segmentation]) -> list[Any]:
        """One entry per recording: a Segmentation for one agent, a dict of them by name for two."""
        return self.by_recording([self._divided(own) for own in segments])

    def in_frames(self, segments: Segmentation) -> Segmentation:
        """Steps as frames, with the recordings still laid end to end."""
        edges = block_edges(np.append(0, np.cumsum(self.n_frames)), self.stride)
        return Segmentation(edges[segments.stops], segments.labels)

    def by_recording(self, by_agent: list[list[Any]]) -> list[Any]:
        if len(by_agent) == 1:
            return by_agent[0]
        return [dict(zip(self.names, entries, strict=True)) for entries in zip(*by_agent, strict=True)]

    def _divided(self, segments: Segmentation) -> list[Segmentation]:
        parts = divided(segments, self.bounds)
        return [
            Segmentation(np.minimum(part.stops * self.stride, n_frames), part.labels, float(fps), title)
            for part, n_frames, fps, title in zip(parts, self.n_frames, self.rates, self.titles, strict=True)
        ]


def layout_of(agents: list[AgentData], stride: int) -> Layout:
    first = agents[0]
    return Layout(tuple(agent.name for agent in agents), first.titles, first.n_frames, first.rates, stride)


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
    """The chain that was kept. ``history[i]`` is the `Sweep` after i sweeps, so 0 is the start.

    Classes have their final numbers; those that died on the way come after them.
    """

    layout: Layout
    states: list[list[Segmentation]]
    log_likelihoods: Floats

    def __len__(self) -> int:
        return len(self.states)

    def __getitem__(self, sweep: int) -> Sweep:
        return Sweep(self.layout.segmentations(self.states[sweep]), float(self.log_likelihoods[sweep]))

    def __iter__(self) -> Iterator[Sweep]:
        return (self[sweep] for sweep in range(len(self)))
