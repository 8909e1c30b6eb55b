"""Several signals in one figure, each in a horizontal lane of its own."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.models import FixedTicker

from dynseg_lab.core.arrays import Floats
from dynseg_lab.plots import theme


@dataclass(frozen=True, eq=False)
class Lanes:
    """Channel d is drawn around y = d, on an axis that runs downwards. All lanes share one scale."""

    middles: Floats
    span: float

    @classmethod
    def around(cls, values: Floats) -> "Lanes":
        """Lanes that just hold these (frames, channels)."""
        low, high = values.min(axis=0), values.max(axis=0)
        return cls((low + high) / 2, float((high - low).max()) / 0.9 or 1.0)

    def place(self, values: Floats) -> Floats:
        """The y of (..., channels) values."""
        return np.arange(len(self.middles)) - (values - self.middles) / self.span


def label_rows(
    axis: Any, names: Sequence[str], places: Sequence[float] | None = None, room: int = 22
) -> None:
    """Name the rows of an axis that `bare_axis` has prepared. They are at 0, 1, … unless `places` says."""
    ticks = list(range(len(names))) if places is None else [float(place) for place in places]
    axis.ticker.ticks = ticks
    axis.major_label_overrides = {
        tick: theme.plain(shortened(name, room)) for tick, name in zip(ticks, names, strict=True)
    }


def bare_axis(axis: Any) -> Any:
    """Leave an axis nothing but the labels of `label_rows`."""
    axis.update(ticker=FixedTicker(ticks=[]), axis_line_color=None, major_tick_line_color=None)
    return axis


def shortened(text: str, room: int) -> str:
    """`text` in at most `room` letters."""
    return text if len(text) <= room else f"{text[: room - 1]}…"


def with_gaps(lines: Floats) -> Floats:
    """(rows, points, pieces) as one ``multi_line`` entry per row, with the pen lifted between the pieces."""
    padded = np.pad(lines, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)
    return padded.transpose(0, 2, 1).reshape(len(lines), padded.shape[1] * padded.shape[2]).astype(np.float32)
