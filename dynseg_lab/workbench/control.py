"""The control for one parameter: a slider, a box for an exact value, and a way back to automatic."""

import html
from collections.abc import Callable
from typing import Any

import ipywidgets
import traitlets

from dynseg_lab.widgets import controls
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.settings import AUTO, Setting, spell


class ParameterControl(ipywidgets.Box):
    """`value` is None while the model decides; the slider then shows what it decided.

    Args:
        guarded: Wraps a callback so that its error is shown in place.
    """

    value: Any = traitlets.Any()

    def __init__(self, setting: Setting, guarded: Callable[..., Any]) -> None:
        self.setting, self._hold_callbacks = setting, HoldCallbacks()
        self._used: Any = None
        self._fps: float | None = None
        self._caption = ipywidgets.HTML(tooltip=setting.advice)
        if setting.is_choice:
            self.entry = ipywidgets.Dropdown(options=[AUTO, *map(spell, setting.steps)])
            parts = [self.entry]
        else:
            self._slider = ipywidgets.IntSlider(max=len(setting.steps) - 1, readout=False)
            self._hold_callbacks.listen(self._slider, lambda index: self._choose(setting.steps[index]))
            tip = "Frames, or seconds such as 0.4 s" if setting.in_frames else "An exact value"
            self.entry = ipywidgets.Text(placeholder=AUTO, continuous_update=False, tooltip=tip)
            reset = controls.button("reset", tooltip="Let the model decide")
            reset.on_click(lambda _: self._choose(None))
            parts = [self._slider, self.entry, reset]
        self._hold_callbacks.listen(
            self.entry, guarded(lambda text: self._choose(setting.parse(text, self._fps)))
        )
        super().__init__([self._caption, *parts])
        self.add_class("bench-control")
        self.observe(lambda _: self._draw(), "value")
        self._draw()

    def show_used(self, used: Any, fps: float | None) -> None:
        """Take note of the value that the latest fit chose, and of the data's rate."""
        self._used, self._fps = used, fps
        self._draw()

    def set_visible(self, visible: bool) -> None:
        controls.set_visible(self, visible)
        self.children[1].disabled = not visible

    def _choose(self, value: Any) -> None:
        self.value = value

    def _draw(self) -> None:
        setting, value = self.setting, self.value
        shown = self._used if value is None else value
        text = setting.describe(shown, self._fps) + f" ({AUTO})" * (value is None and shown is not None)
        self._caption.value = f'<b>{setting.label}</b> <span class="soft">{html.escape(text)}</span>'
        (self.add_class if value is None else self.remove_class)("automatic")
        with self._hold_callbacks:
            if setting.is_choice:
                self.entry.value = spell(value if value in setting.steps else None)
            else:
                self.entry.value = "" if value is None else spell(value)
                if isinstance(shown, int | float):
                    self._slider.value = setting.nearest(shown)
