"""The control for one parameter: a slider, a box for an exact value, and a way back to automatic."""

import html
from collections.abc import Callable
from typing import Any

import ipywidgets
import traitlets

from dynseg_lab.widgets import controls
from dynseg_lab.widgets.bench.settings import AUTO, Setting, spell


class Knob(ipywidgets.Box):
    """`value` is None while the model decides; the slider then shows what it decided.

    Args:
        guarded: Wraps a callback so that its error is shown in place.
    """

    value: Any = traitlets.Any()

    def __init__(self, setting: Setting, guarded: Callable[..., Any]) -> None:
        self.setting, self._syncing = setting, False
        self._used: Any = None
        self._fps: float | None = None
        self._caption = ipywidgets.HTML(tooltip=setting.advice)
        if setting.is_choice:
            self._input = ipywidgets.Dropdown(options=[AUTO, *map(spell, setting.steps)])
            parts = [self._input]
        else:
            self._slider = ipywidgets.IntSlider(max=len(setting.steps) - 1, readout=False)
            self._slider.observe(lambda change: self._take(lambda: setting.steps[change.new]), "value")
            tip = "Frames, or seconds such as 0.4 s" if setting.in_frames else "An exact value"
            self._input = ipywidgets.Text(placeholder=AUTO, continuous_update=False, tooltip=tip)
            self._reset = controls.button(AUTO, tooltip="Let the model decide")
            self._reset.on_click(lambda _: self._take(lambda: None))
            parts = [self._slider, self._input, self._reset]
        typed = guarded(lambda text: self._take(lambda: setting.parse(text, self._fps)))
        self._input.observe(lambda change: self._syncing or typed(change.new), "value")
        super().__init__([self._caption, *parts])
        self.add_class("bench-knob")
        self.observe(lambda _: self._sync(), "value")
        self._sync()

    def show_used(self, used: Any, fps: float | None) -> None:
        """Take note of the value that the latest fit worked with, and of the data's rate."""
        self._used, self._fps = used, fps
        self._sync()

    def set_visible(self, visible: bool) -> None:
        controls.set_visible(self, visible)
        self.children[1].disabled = not visible

    def _take(self, read: Callable[[], Any]) -> None:
        if not self._syncing:
            self.value = read()

    def _sync(self) -> None:
        setting, automatic = self.setting, self.value is None
        shown = self._used if automatic else self.value
        text = setting.describe(shown, self._fps) + f" ({AUTO})" * (automatic and shown is not None)
        self._caption.value = f'<b>{setting.label}</b> <span class="soft">{html.escape(text)}</span>'
        (self.add_class if automatic else self.remove_class)("automatic")
        self._syncing = True
        try:
            if setting.is_choice:
                self._input.value = spell(self.value if self.value in setting.steps else None)
            else:
                self._input.value, self._reset.disabled = "" if automatic else spell(self.value), automatic
                if isinstance(shown, int | float):
                    self._slider.value = setting.nearest(shown)
        finally:
            self._syncing = False
