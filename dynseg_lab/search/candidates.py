"""What a proposer is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import bounds_of

PHASES, BOUTS = LEVELS = "phases", "bouts"


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared data, and what the user asked for.

    Attributes:
        sequences: (frames, n) unit-free features of each recording.
        n_classes: None leaves the count to the search.
        shortest, longest: Limits on a segment, in frames.
    """

    sequences: list[Floats]
    n_classes: int | None = None
    shortest: int | None = None
    longest: int | None = None

    @cached_property
    def values(self) -> Floats:
        """The sequences laid end to end."""
        return np.vstack(self.sequences)

    @cached_property
    def bounds(self) -> Ints:
        return bounds_of(self.sequences)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed segmentation of `Problem.values`, with classes numbered from 0 without gaps.

    Attributes:
        proposer: Its source, in words.
    """

    segments: Segmentation
    proposer: str

    @property
    def n_classes(self) -> int:
        return int(self.segments.labels.max()) + 1


Proposer: TypeAlias = Callable[[Problem], Iterator[Candidate]]
