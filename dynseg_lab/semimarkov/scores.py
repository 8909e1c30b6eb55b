"""The tables that define a distribution over the segmentations of one recording."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dynseg_lab.core.arrays import Floats, floats
from dynseg_lab.core.errors import InputError


class Tables(NamedTuple):
    """`Scores` as the kernels take them: all present, except that `segment` may have no rows."""

    initial: Floats
    transition: Floats
    duration: Floats
    last_duration: Floats
    begin: Floats
    end: Floats
    segment: Floats


@dataclass(frozen=True, eq=False)
class Scores:
    """Log-scores for T frames, C classes and lengths 1 to K; a segmentation scores the sum of its entries.

    Column k − 1 is for length k, and −∞ forbids. At least one of the last three tables is needed.

    Attributes:
        initial: (C,) the first segment's class.
        transition: (C, C) from a segment's class to the next one's.
        duration: (C, K).
        last_duration: (C, K), in place of `duration` for the segment that the recording's end cuts off.
        begin: (T, C), by a segment's first frame.
        end: (T, C), by its last frame.
        segment: (T, C, K), by its last frame and length. Scores that are sums over frames do not need
            this large table: see `frame_sums`.
    """

    initial: Floats
    transition: Floats
    duration: Floats
    last_duration: Floats | None = None
    begin: Floats | None = None
    end: Floats | None = None
    segment: Floats | None = None

    def tables(self) -> Tables:
        """All seven, with their shapes checked."""
        given = [table for table in (self.begin, self.end, self.segment) if table is not None]
        if not given or len(given[0]) == 0:
            raise InputError("Scores needs at least one frame in begin, end or segment.")
        frames, (classes, longest) = len(given[0]), self.duration.shape
        shapes = {
            "initial": (classes,),
            "transition": (classes, classes),
            "last_duration": (classes, longest),
            "begin": (frames, classes),
            "end": (frames, classes),
            "segment": (frames, classes, longest),
        }
        for name, shape in shapes.items():
            table = getattr(self, name)
            if table is not None and table.shape != shape:
                raise InputError(f"Scores.{name} must have the shape {shape}; got {table.shape}.")
        return Tables(
            floats(self.initial),
            floats(self.transition),
            floats(self.duration),
            floats(self.duration if self.last_duration is None else self.last_duration),
            np.zeros((frames, classes)) if self.begin is None else floats(self.begin),
            np.zeros((frames, classes)) if self.end is None else floats(self.end),
            np.zeros((0, classes, longest)) if self.segment is None else floats(self.segment),
        )


def frame_sums(frame: Floats, first: Floats | None = None) -> tuple[Floats, Floats]:
    """The `begin` and `end` tables that score a segment by the sum of its finite (T, C) `frame` scores.

    If `first` is given, it scores a segment's first frame in place of `frame`.
    """
    running = np.cumsum(frame, axis=0)
    return (frame if first is None else first) - running, running
