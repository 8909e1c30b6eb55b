"""What the lag d does: where each segment looks in the partner's timeline, and what it finds there."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.interaction.game_sheet import Names, faded_rest, named_by_row
from dynseg_lab.plots.interaction.rules import ClassMatrix, in_reading_order
from dynseg_lab.plots.timeline import Timeline

_MOST_PROBES = 200


@dataclass(frozen=True, eq=False)
class LagCounts:
    """How often each class of one agent ends while its partner, d seconds on, is in each class.

    Attributes:
        lags: (L,) each d, in seconds.
        own, partner: The classes of the rows and the columns.
        counts: (L, own, partner).
        information: (L,) the mutual information of the two classes, in bits.
    """

    lags: Floats
    own: Ints
    partner: Ints
    counts: Ints
    information: Floats


class LagPlot:
    """Two timelines joined by probes, above the counts and what they are worth at each lag."""

    def __init__(self) -> None:
        self._timeline = Timeline(name="lag timeline", min_border_left=135)
        self._probes = theme.source("end", "look", name="probes")
        ink = {"source": self._probes, "color": theme.INK, "level": "overlay"}
        self._timeline.figure.segment("end", 1, "look", 0, line_width=2, **ink)
        self._timeline.figure.scatter("look", 0, size=8, **ink)
        self._matrix = ClassMatrix("lag counts", 130)
        spans: dict[str, Any] = {
            "x_range": (0, 1),
            "y_range": (0, 1),
            "width": 300,
            "frame_align": False,
        }
        self._worth = theme.figure(
            "What one class says of the other", "lag d (s)", "bits", height=195, **spans
        )
        self._curve, self._now = theme.source("x", "y"), theme.source("x", "y")
        self._worth.line("x", "y", source=self._curve, color=theme.ACCENT, line_width=2)
        self._worth.scatter("x", "y", source=self._now, color=theme.INK, size=9, level="overlay")
        below = theme.row(self._matrix.figure, self._worth)
        self.layout = column(self._timeline.figure, below, sizing_mode="stretch_width")

    def show(self, study: LagCounts, rows: Mapping[str, Segmentation], names: Names) -> Animation:
        """`rows` holds the partner's timeline and then the agent's own. Returns the slider for d."""
        (partner, _), (agent, own) = rows.items()
        self._timeline.show(rows)
        theirs, mine = names[partner], names[agent]
        self._timeline.bars.data = faded_rest(named_by_row(dict(self._timeline.bars.data), [theirs, mine]))
        self._timeline.figure.update(frame_height=84, height=84 + 48)
        title = f"Counts: {agent} by row, {partner} by column"
        down = in_reading_order(study.own, [mine[c] for c in study.own])
        across = in_reading_order(study.partner, [theirs[c] for c in study.partner])
        counts = study.counts[:, down][:, :, across]
        self._matrix.show(
            title, {int(c): mine[c] for c in study.own[down]}, [theirs[c] for c in study.partner[across]]
        )
        curve = {"x": study.lags, "y": study.information}
        self._curve.data = curve
        theme.set_range(self._worth.x_range, study.lags[0], study.lags[-1], pad=0.03)
        theme.set_range(self._worth.y_range, 0, 1.1 * study.information.max() + 0.01)

        captions = [f"{d:+.2f} s: {bits:.2f} bits" for d, bits in zip(*curve.values(), strict=True)]
        slider = Animation(len(study.lags), label="lag d", captions=captions)
        ends = (own.stops[own.labels >= 0][:_MOST_PROBES] - 0.5) / own.fps
        looks = ends + study.lags[:, None]
        slider.frames(self._probes, end=np.broadcast_to(ends, looks.shape), look=looks)
        shares = counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)
        slider.frames(
            self._matrix.cells,
            **self._matrix.values(shares, np.where(counts, counts.astype(str), "")),
        )
        slider.frames(self._now, **curve)
        slider.seek(self._worth, study.lags)
        return slider
