"""What a proposer is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import bounds_of, runs
from dynseg_lab.features.steps import coarsen, excerpts
from dynseg_lab.search import constants

PHASES, BOUTS = LEVELS = "phases", "bouts"


@dataclass(frozen=True, eq=False)
class Problem:
    """Prepared data, and what the user asked for.

    Attributes:
        sequences: (frames, n) unit-free features of each recording.
        n_classes: None leaves the count to the search.
        shortest, longest: Limits on a segment, in frames.
        most_lags: From how many earlier steps a class may predict the next. None leaves that open.
        video: Whether the features are those of pixels, in which light and pose change more than lips do.
        delta: δ of equation 5, in place of the search's own.
    """

    sequences: list[Floats]
    n_classes: int | None = None
    shortest: int | None = None
    longest: int | None = None
    most_lags: int | None = None
    video: bool = False
    delta: float | None = None

    @cached_property
    def values(self) -> Floats:
        """The sequences laid end to end."""
        return np.vstack(self.sequences)

    @cached_property
    def bounds(self) -> Ints:
        return bounds_of(self.sequences)

    @property
    def cycle_lags(self) -> int:
        """How many steps are stacked to span a cycle; 1 if the channels are enough to show it."""
        lags = constants.LAGGED_SIZE // self.sequences[0].shape[1]
        return lags if lags >= constants.FEWEST_LAGS else 1

    def in_steps(self, stride: int) -> "Problem":
        """The same problem with each `stride` frames averaged into one."""
        shortest = self.shortest and max(2, -(-self.shortest // stride))
        longest = self.longest and max(2, shortest or 2, self.longest // stride)
        sequences = [coarsen(x, stride) for x in self.sequences]
        return replace(self, sequences=sequences, shortest=shortest, longest=longest)

    def centred(self) -> "Problem":
        """With each recording's own mean taken off."""
        return replace(self, sequences=[x - x.mean(axis=0) for x in self.sequences])

    def excerpted(self, most: int) -> "Problem":
        """This problem if it has at most `most` frames, and otherwise evenly spread excerpts of it."""
        return self if self.bounds[-1] <= most else replace(self, sequences=excerpts(self.sequences, most))

    def n_runs(self, segments: Segmentation) -> int:
        return len(runs(segments, self.bounds))

    def mean_run(self, segments: Segmentation) -> float:
        return segments.n_frames / self.n_runs(segments)


@dataclass(frozen=True, eq=False)
class Candidate:
    """A proposed segmentation of `Problem.values`, with classes numbered from 0 without gaps.

    Attributes:
        proposer: Its source, in words.
        gain: The log-likelihood that it gains over one class, beyond chance; 0 until that is measured.
    """

    segments: Segmentation
    proposer: str
    gain: float = 0.0

    @property
    def n_classes(self) -> int:
        return int(self.segments.labels.max()) + 1


Proposer: TypeAlias = Callable[[Problem], Iterator[Candidate]]
