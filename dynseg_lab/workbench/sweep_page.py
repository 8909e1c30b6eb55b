"""Step 3: try many values of one or two settings, and adopt one with a tap."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.plots.sweep_maps import Axis, SweepMaps
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.settings import SETTINGS, model_label, settings_of, spell
from dynseg_lab.workbench.sweeps import SettingSweep, sweep_around

_MEASURES = {
    "median_seconds": ("Median duration (s)", "seconds"),
    "classes_used": ("Classes in use", "classes"),
    "held_out_gain": ("Gain on unseen frames ↑", "nats per frame"),
    "agreement": ("Seeds agree ↑", "adjusted Rand"),
    "frame_error": ("Frame error ↓", "share of frames"),
}
_INVITATION = (
    "A sweep fits the model once for every value, keeps your other settings, and measures each result. "
    "Type values such as 3-8, or 0.1 s, 0.2 s, auto."
)


class SweepPage(ipywidgets.VBox):
    """Sweeps around the latest run. `adopt` is called with a model's name and the settings of a tapped cell.

    Attributes:
        sweep: The one that is drawn, if any.
    """

    def __init__(
        self,
        guarded: Callable[..., Any],
        adopt: Callable[[str, dict[str, Any]], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._guarded, self._adopt, self._failed = guarded, adopt, failed
        self.runner = Runner()
        self.sweep: SettingSweep | None = None
        self._run: BenchRun | None = None
        self._proposed = ["", ""]
        names = {setting.label: name for name, setting in SETTINGS.items()}
        self.axes = [controls.choice("vary", names), controls.choice("and", {"nothing else": ""} | names)]
        self.values = [controls.text("", width=155) for _ in self.axes]
        start = controls.button("Run the sweep", button_style="primary")
        start.on_click(guarded(lambda _: self.start()))
        self._note = controls.Note(_INVITATION, "quiet")
        self._maps = SweepMaps({name: title for name, (title, _) in _MEASURES.items()})
        self._view = LiveView(self._maps.layout)
        self._holder = ipywidgets.VBox([self._view], layout={"display": "none"})
        for figure in self._maps.figures:
            self._view.on_tap(figure, self.tap)
        for number, axis in enumerate(self.axes):
            axis.layout.width = "160px"
            axis.layout.margin = self.values[number].layout.margin = "2px 4px"
            axis.observe(lambda _, number=number: self._propose(number), "value")
        top = controls.row(self.axes[0], self.values[0], self.axes[1], self.values[1], start)
        super().__init__([top, self._note, self._holder])
        self.add_class("bench-sweep")

    def show_run(self, run: BenchRun) -> None:
        earlier, self._run = self._run, run
        if earlier is None or earlier.model_name != run.model_name:
            names = [(SETTINGS[name].label, name) for name in settings_of(run.model_name)]
            self.axes[0].options, self.axes[1].options = names, [("nothing else", ""), *names]
            self.axes[0].index = self.axes[1].index = 0
        if self.sweep is not None and not self.sweep.is_about(run):
            self._clear()
        if self.sweep is not None:
            self._maps.mark(self.sweep.cell_of(run))
        for number in range(2):
            if self.sweep is None and self.values[number].value == self._proposed[number]:
                self._propose(number)

    def start(self) -> None:
        """Sweep what the controls say."""
        if (run := self._run) is None:
            raise InputError("There is no result to sweep around yet. Load some data first.")
        if run.saved_model is not None:
            raise InputError("A saved model has no settings to sweep. Press “Fit a new model” under Tune.")
        if self.axes[0].value == self.axes[1].value:
            raise InputError("Both axes are the same setting. Choose another, or “nothing else”.")
        grid = {
            axis.value: SETTINGS[axis.value].parse_several(text.value, run.dataset.fps)
            for axis, text in zip(self.axes, self.values, strict=True)
            if axis.value
        }
        self.runner.submit(partial(sweep_around, run, grid), self._guarded(self._draw), self._failed)

    def tap(self, x: float, y: float) -> None:
        """Adopt the cell at these coordinates; on a curve, only `x` counts."""
        if self.sweep is not None:
            i, j = (
                min(max(round(at), 0), size - 1) for at, size in zip((x, y), self.sweep.shape, strict=True)
            )
            self._adopt(self.sweep.base.model_name, self.sweep.settings_at((i, j)))

    def _propose(self, number: int) -> None:
        name = self.axes[number].value
        values = SETTINGS[name].around(self._run.result.used(name)) if name and self._run else []
        self.values[number].value = self._proposed[number] = ", ".join(map(spell, values[: 7 - 2 * number]))
        self.values[number].layout.visibility = "visible" if name else "hidden"

    def _clear(self) -> None:
        self.sweep = None
        controls.set_visible(self._holder, False)
        self._note.say(_INVITATION, "quiet")

    def _draw(self, sweep: SettingSweep) -> None:
        if self._run is None or not sweep.is_about(self._run):
            return
        self.sweep, fps = sweep, sweep.base.dataset.fps
        across, up, *_ = *(_axis(name, values, fps) for name, values in sweep.grid.items()), None
        units = {name: unit for name, (_, unit) in _MEASURES.items()}
        units["median_seconds"] = "seconds" if fps else "frames"
        self._maps.figures[0].title.text = f"Median duration ({'s' if fps else 'frames'})"
        values = {name: sweep.values(name) for name in _MEASURES}
        values["median_seconds"] = sweep.values("median_seconds" if fps else "median_frames")
        self._maps.show(values, units, across, up)
        self._maps.mark(sweep.cell_of(self._run))
        controls.set_visible(self._holder, True)
        how = "Tap a point" if up is None else "Brighter is larger. Tap a cell"
        said = f"{model_label(sweep.base.model_name)}. {how} to adopt its settings. Arrows point to better."
        self._note.say(" ".join([said, *sweep.remarks]), "quiet")


def _axis(name: str, values: list[Any], fps: float | None) -> Axis:
    setting = SETTINGS[name]
    ticks = [re.sub(" frames?", "", setting.describe(value, fps)) for value in values]
    return Axis(setting.label + " (frames)" * setting.in_frames, ticks)
