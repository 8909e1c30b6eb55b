"""Lesson 03: the forward merge, with its thresholds and lengths live."""

from typing import Any

import ipywidgets
import numpy as np
import traitlets

from dynseg_lab.core.errors import check_count
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.wording import counted
from dynseg_lab.inputs import Data
from dynseg_lab.linear import ForwardMerge, forward_merge
from dynseg_lab.linear.forward import SURPRISED, TOO_LONG
from dynseg_lab.plots.linear.concatenated import Concatenated
from dynseg_lab.plots.linear.forward_merge import HIGHEST, LOWEST, ForwardMergePlot
from dynseg_lab.plots.signed_log import short_number, squash, unsquash
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.linear.concatenated import concatenate, method_choice
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.widgets.movie_panel import MoviePanel
from dynseg_lab.widgets.sources import Source, as_source

_THRESHOLDS = ("merge_threshold", "update_threshold")
_STEP = 0.01


def forward_merge_player(
    data: Data = None,
    *,
    min_length: int = 4,
    max_length: int = 24,
    preset: str = "paper",
    n_components: int = 8,
) -> "ForwardMergePanel":
    """Play the forward merge decision by decision, and move its thresholds and lengths (figure 3).

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`. By default, a
            `LipSource` of its own. All are merged; their first 1,500 frames are played, end to end.
        min_length, max_length, preset: Where the controls start.
        n_components: The principal components that make the state.

    Returns:
        A panel whose ``result`` is the ``ForwardMerge`` of its ``states``. Its ``parameters`` repeat it:
        ``linear.forward_merge(panel.states, **panel.parameters)``. ``save_movie`` writes an MP4 or GIF.
    """
    check_count("min_length", min_length, least=2)
    check_count("max_length", max_length, least=2)
    check_count("n_components", n_components)
    return ForwardMergePanel(as_source(data), min_length, max_length, preset, n_components)


class ThresholdSlider(ipywidgets.HBox):
    """A slider on the scale of the likelihood axis. Its `value` may be any number."""

    value = traitlets.Float()
    min, max, disabled = LOWEST, HIGHEST, False

    def __init__(self, label: str) -> None:
        self.description = label
        low, high = squash([LOWEST, HIGHEST]).round(2).tolist()
        self._handle = controls.slider(label, 0.0, low, high, _STEP, room=170, readout=False)
        self._handle.layout.margin = "2px"
        self._readout = ipywidgets.Label("0", layout={"width": "52px"})
        self._held = False
        super().__init__([self._handle, self._readout])
        self._handle.observe(self._follow_handle, "value")

    def _follow_handle(self, change: Any) -> None:
        # The page snaps the handle to a step and reports that too.
        if not self._held and abs(change.new - change.old) > 0.6 * _STEP:
            self._move(lambda: setattr(self, "value", rounded(unsquash(change.new))))

    @traitlets.observe("value")
    def _follow_value(self, change: Any) -> None:
        self._readout.value = short_number(change.new)
        if not self._held:
            self._move(lambda: setattr(self._handle, "value", round(float(squash(change.new)), 2)))

    def _move(self, action: Any) -> None:
        self._held = True
        try:
            action()
        finally:
            self._held = False


def rounded(threshold: float) -> float:
    """A threshold set by hand, as the readout shows it."""
    return float(f"{round(threshold, 2):.3g}")


class ForwardMergePanel(MoviePanel):
    """The panel of `forward_merge_player`. Moving a threshold switches off ``automatic``."""

    def __init__(
        self, source: Source, min_length: int, max_length: int, preset: str, n_components: int
    ) -> None:
        self._plot, self._origin, self._n_components = ForwardMergePlot(), source, n_components
        self._placing, self._dragged = False, _THRESHOLDS[0]
        settings = {
            "merge_threshold": ThresholdSlider("Th_merge"),
            "update_threshold": ThresholdSlider("Th_update"),
            "automatic": controls.toggle("both from the data", True),
            "min_length": controls.slider("l_min", min_length, 2, max(12, 2 * min_length), room=150),
            "max_length": controls.slider("l_max", max_length, 2, max(60, 2 * max_length), room=175),
            "preset": method_choice(preset),
        }
        for name in _THRESHOLDS:
            settings[name].observe(self._take_over, "value")
        view = LiveView(self._plot.layout)
        super().__init__(
            self._merge, self._replay, [view], controls=settings, source=source, heading="Forward merge"
        )
        view.on_drag(self._plot.likelihood, self._drag_threshold)
        if (merge := self.result) is not None and view.animation is not None:
            surprises = np.flatnonzero(merge.decisions[0].actions == SURPRISED)
            view.frame = int(min([*surprises[:1], view.animation.n_frames - 1]))

    @property
    def result(self) -> ForwardMerge | None:
        shown = super().result
        return None if shown is None else shown[1]

    @property
    def states(self) -> list[np.ndarray]:
        """The features of each recording."""
        shown = super().result
        return [] if shown is None else shown[0].sequences

    @property
    def parameters(self) -> dict[str, Any]:
        chosen, merge = super().parameters, self.result
        del chosen["automatic"]
        return chosen | {name: getattr(merge, name) for name in _THRESHOLDS if merge is not None}

    def _merge(
        self, recordings: list[Recording], automatic: bool, **chosen: Any
    ) -> tuple[Concatenated, ForwardMerge]:
        concatenated = concatenate(self._origin, recordings, self._n_components)
        return concatenated, forward_merge(
            concatenated.sequences, **chosen | dict.fromkeys(_THRESHOLDS if automatic else ())
        )

    def _replay(self, shown: tuple[Concatenated, ForwardMerge]) -> str:
        concatenated, merge = shown
        self._placing = True
        for name in _THRESHOLDS:
            self.controls[name].value = getattr(merge, name)
        self._placing = False
        # Only the paper's overconfident systems need the whole depth of the axis.
        lowest = LOWEST if self.controls["preset"].value == "paper" else -100.0
        self.views[0].animation = self._plot.show(concatenated, merge, lowest)
        counts = np.bincount(np.concatenate([one.actions for one in merge.decisions]), minlength=6)
        median = np.median(merge.intervals.lengths)
        seconds = f" ({median / concatenated.fps:.2f} s)" if concatenated.fps != 1 else ""
        return (
            f"{counted(len(merge.intervals), 'interval')}, median length {median:g} frames{seconds}. Cuts: "
            f"{counts[SURPRISED]} for an unlikely window, {counts[TOO_LONG]} at l_max.{concatenated.note}"
        )

    def _take_over(self, _: Any) -> None:
        if not self._placing:
            with self.quietly():
                self.controls["automatic"].value = False

    def _drag_threshold(self, drag: Drag) -> None:
        if drag.first:
            self._dragged = min(
                _THRESHOLDS, key=lambda name: abs(squash(self.controls[name].value) - drag.start_y)
            )
        place = np.clip(drag.y, *squash([LOWEST, HIGHEST]))
        self.set(**{self._dragged: rounded(unsquash(place))})
