"""Step 2: the model and its settings."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.widgets import controls
from dynseg_lab.workbench.control import ParameterControl
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.settings import MAIN_SETTINGS, MODELS, SETTINGS, settings_of
from dynseg_lab.workbench.take_choice import TakeChoice

_MORE = "More settings…"


class TunePage(ipywidgets.VBox):
    """Shows the main settings, and any other once it is asked for or has a value.

    Args:
        pin: Called with "A" or "B".
        fit_anew: Called to put a saved model aside.
    """

    def __init__(
        self,
        take: TakeChoice,
        guarded: Callable[..., Any],
        pin: Callable[[str], None],
        fit_anew: Callable[[], None],
    ) -> None:
        self.model = controls.choice("model", MODELS, layout={"width": "195px"})
        self.parameter_controls = {
            name: ParameterControl(setting, guarded) for name, setting in SETTINGS.items()
        }
        for name, control in self.parameter_controls.items():
            control.add_class(f"bench-{name}")
            control.observe(lambda _: self._arrange(), "value")
        self.more = ipywidgets.Dropdown(options=[(_MORE, "")], layout={"width": "132px"}).add_class(
            "bench-more"
        )
        pins = [controls.button(f"Pin as {slot}", tooltip="Keep this run for Compare") for slot in "AB"]
        for slot, button in zip("AB", pins, strict=True):
            button.on_click(guarded(lambda _, slot=slot: pin(slot)))
        pins[0].layout.margin = "2px 2px 2px auto"
        self._saved, self._anew = controls.Note(), controls.button("Fit a new model")
        self._anew.on_click(guarded(lambda _: fit_anew()))
        level = self.parameter_controls["level"]
        self._settings = box(
            "bench-controls", *(own for own in self.parameter_controls.values() if own is not level)
        )
        self._choices = box("bench-choices", self.model, level, self.more)
        self._run: BenchRun | None = None
        super().__init__([controls.row(self._choices, self._saved, self._anew, take, *pins), self._settings])
        self.model.observe(lambda _: self._offer_settings(), "value")
        self.more.observe(lambda _: self._arrange(), "value")
        self._offer_settings()
        self.show_saved_model(None)

    def show_run(self, run: BenchRun) -> None:
        self._run = run
        self._arrange()

    def show_saved_model(self, path: Path | None) -> None:
        """A saved model takes the place of the settings."""
        self._saved.say(f"Labelling with the saved {path.name}. Nothing is fitted." if path else "")
        for widget in (self._saved, self._anew):
            controls.set_visible(widget, path is not None)
        for widget in (self._choices, self._settings):
            controls.set_visible(widget, path is None)

    def _offer_settings(self) -> None:
        names = [name for name in settings_of(self.model.value) if name not in MAIN_SETTINGS]
        self.more.options = [(_MORE, ""), *((SETTINGS[name].label, name) for name in names)]
        self.more.value = ""
        self._arrange()

    def _arrange(self) -> None:
        own, run = settings_of(self.model.value), self._run
        for name, control in self.parameter_controls.items():
            visible = name in own and (name in (*MAIN_SETTINGS, self.more.value) or control.value is not None)
            control.set_visible(visible)
            # A model may have to work to tell what it used, so it is asked only for what is in view.
            if visible and run is not None and name in settings_of(run.model_name):
                # `run` may be older than the control, whose own value is then the one to show.
                control.show_used(None if name in run.settings else run.result.used(name), run.dataset.fps)
