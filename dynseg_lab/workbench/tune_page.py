"""Step 2: the model, its settings, and the result beside the video or curves."""

from collections.abc import Callable
from typing import Any

import ipywidgets

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots.linear.components import feature_name
from dynseg_lab.plots.signals import MOST_CURVES, SignalPlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, features_of
from dynseg_lab.workbench.control import ParameterControl
from dynseg_lab.workbench.dataset import COUPLED, Take
from dynseg_lab.workbench.markup import box, fragment
from dynseg_lab.workbench.names import ClassNames
from dynseg_lab.workbench.runs import Run
from dynseg_lab.workbench.settings import MAIN_SETTINGS, MODELS, SETTINGS, settings_of
from dynseg_lab.workbench.take_choice import TakeChoice

_MORE = "More settings…"
_GESTURES = "Tap to seek, Ctrl+scroll to zoom, double-click to reset."
_VIDEO_CURVES, _VIDEO_COMPONENTS, _MOST_ROWS = 4, 16, 4


class TunePage(ipywidgets.VBox):
    """Shows three settings, and any other once it is asked for or has a value.

    Args:
        pin: Called with "A" or "B".
    """

    def __init__(self, names: ClassNames, guarded: Callable[..., Any], pin: Callable[[str], None]) -> None:
        self._names = names
        self.model = controls.choice("model", MODELS, layout={"width": "215px"})
        self.parameter_controls = {
            name: ParameterControl(setting, guarded) for name, setting in SETTINGS.items()
        }
        for name, control in self.parameter_controls.items():
            control.add_class(f"bench-{name}")
            control.observe(lambda _: self._arrange(), "value")
        self.more = ipywidgets.Dropdown(options=[(_MORE, "")], layout={"width": "140px"}).add_class(
            "bench-more"
        )
        self.take = TakeChoice(guarded(self._draw))
        self._plot = SignalPlot()
        self.view = LiveView(self._plot.layout)
        self.view.on_tap(self._plot.timeline.figure, self._tap_row)
        self._shown: tuple[Run, dict[int, str]] | None = None
        self._playing: Take | None = None
        self._row_takes: list[int] = []
        pins = [controls.button(f"Pin as {slot}", tooltip="Keep this run for Compare") for slot in "AB"]
        for slot, button in zip("AB", pins, strict=True):
            button.on_click(guarded(lambda _, slot=slot: pin(slot)))
        pins[0].layout.margin = "2px 2px 2px auto"
        self._hint, self._rules = controls.Note().add_class("soft"), ipywidgets.HTML()
        top = controls.row(self.model, self.more, self.take, *pins)
        super().__init__(
            [
                top,
                box("bench-controls", *self.parameter_controls.values()),
                self.view,
                controls.row(self._hint, self._rules),
            ]
        )
        self.model.observe(lambda _: self._offer_settings(), "value")
        self.more.observe(lambda _: self._arrange(), "value")
        self._offer_settings()

    def show_run(self, run: Run) -> None:
        self._shown = run, self._names.of(run)
        for name, control in self.parameter_controls.items():
            # `run` may be older than the control, whose own value is then the one to show.
            control.show_used(None if name in run.settings else run.used(name), run.dataset.fps)
        self.take.offer([take.name for take in run.dataset.takes])
        redone = (
            f"Recomputed from “{run.computed[0].lower()}” on." if run.computed else "Early stages reused."
        )
        wide = (
            sum(m.n_channels for m in run.dataset.takes[0].motions.values() if not m.image_shape)
            > MOST_CURVES
        )
        self._hint.say(f"{_GESTURES} {redone}" + " Only the first columns are drawn." * wide)
        self._rules.value = fragment("rules", run.model.explain()) if run.model_name == COUPLED else ""
        controls.set_visible(self._rules, run.model_name == COUPLED)
        self._draw()

    def _offer_settings(self) -> None:
        names = [name for name in settings_of(self.model.value) if name not in MAIN_SETTINGS]
        self.more.options = [(_MORE, ""), *((SETTINGS[name].label, name) for name in names)]
        self.more.value = ""
        self._arrange()

    def _arrange(self) -> None:
        own = settings_of(self.model.value)
        for name, control in self.parameter_controls.items():
            control.set_visible(
                name in own and (name in (*MAIN_SETTINGS, self.more.value) or control.value is not None)
            )

    def _draw(self) -> None:
        if self._shown is None:
            return
        run, class_names = self._shown
        takes, chosen = run.dataset.takes, self.take.value
        if takes[chosen] is not self._playing:
            self._play(takes[chosen])
        rows: dict[str, Segmentation] = {}
        self._row_takes = []
        per_page = max(1, _MOST_ROWS * len(takes) // (len(run.found) + len(run.truth)))
        for (index, agent), found in run.found.items():
            if index // per_page == chosen // per_page:
                several = len(takes) > 1 and per_page > 1
                label = f"{index + 1}. {takes[index].name}" * several + f" {agent}" * (
                    len(run.found) > len(takes)
                )
                label = "▸ " * (several and index == chosen) + (label.strip() or "found")
                rows[label] = found
                if (index, agent) in run.truth:
                    rows[f"true {agent}".strip() + f" ({index + 1})" * several] = run.truth[index, agent]
                self._row_takes += [index] * (len(rows) - len(self._row_takes))
        self._plot.timeline.show(rows, class_names)

    def _play(self, take: Take) -> None:
        curves: dict[str, Floats] = {}
        video: Any = None
        for agent, motion in take.motions.items():
            if motion.image_shape:
                projection, (features,) = features_of([motion], _VIDEO_COMPONENTS)
                video = motion.images if len(motion) <= MOST_PLAYED_FRAMES else (projection, features)
                own = {feature_name(i): column for i, column in enumerate(features.T[:_VIDEO_CURVES])}
            else:
                names = motion.channels or [f"column {i}" for i in range(motion.n_channels)]
                own = dict(zip(names[: MOST_CURVES // len(take.motions)], motion.values.T, strict=False))
            curves |= {f"{agent} " * (len(take.motions) > 1) + name: values for name, values in own.items()}
        self.view.animation = self._plot.show_take(curves, take.words, take.n_frames, take.fps, video)
        self._playing = take

    def _tap_row(self, _: float, y: float) -> None:
        if 0 <= round(y) < len(self._row_takes):
            self.take.value = self._row_takes[round(y)]
