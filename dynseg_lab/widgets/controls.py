"""ipywidgets controls with room for their labels, and the rows that hold them."""

import html
import math
from collections.abc import Mapping, Sequence
from typing import Any

import ipywidgets
import traitlets

from dynseg_lab.core.errors import InputError

_WHOLE_LABEL = {"description_width": "initial"}
_TONES = {
    "plain": "",
    "quiet": "opacity: 0.75",
    "error": "border-left: 3px solid var(--jp-error-color1, #d32f2f); padding-left: 6px; font-weight: 600",
}


def slider(
    label: str,
    value: float,
    low: float,
    high: float,
    step: float | None = None,
    *,
    log: bool = False,
    live: bool = True,
    room: int = 185,
    **options: Any,
) -> Any:
    """A slider of whole numbers if all its numbers are ints, otherwise of floats.

    Args:
        log: Equal steps are equal ratios; `step` is then in decades.
        live: False reports only on release, for slow work.
        room: Pixels for the track and the readout.
        options: For the ipywidgets slider, such as ``tooltip`` or ``readout_format``.
    """
    options = _labelled(label, room) | {"value": value, "continuous_update": live} | options
    if log:
        bounds = {"min": math.log10(low), "max": math.log10(high), "step": step or 0.05}
        return ipywidgets.FloatLogSlider(**bounds, **{"readout_format": ".3g"} | options)
    if all(isinstance(number, int) for number in (value, low, high, step or 1)):
        return ipywidgets.IntSlider(min=low, max=high, step=step or 1, **options)
    return ipywidgets.FloatSlider(min=low, max=high, step=step or (high - low) / 100, **options)


class Share(ipywidgets.HBox):
    """A slider whose `value` is a share from 0 to `most`, and which is read and typed in per cent."""

    value = traitlets.Float()
    min, disabled = 0.0, False

    def __init__(self, label: str, most: float, **options: Any) -> None:
        self.description, self.max = label, most
        percent = slider(f"{label} (%)", 0, 0, round(100 * most), **options)
        super().__init__([percent])
        percent.observe(lambda change: setattr(self, "value", change.new / 100), "value")
        self.observe(lambda change: setattr(percent, "value", round(100 * change.new)), "value")


def choice(label: str, options: Mapping[str, Any] | Sequence[str], value: Any = None, **more: Any) -> Any:
    """A drop-down of labels, or of labels with their values. The default is the first."""
    pairs = list(options.items()) if isinstance(options, Mapping) else [(name, name) for name in options]
    room = 50 + 7 * max(len(name) for name, _ in pairs)
    value = pairs[0][1] if value is None else value
    return ipywidgets.Dropdown(options=pairs, value=value, **_labelled(label, room) | more)


def tabs(options: Mapping[str, Any]) -> Any:
    """A row of buttons of which one is pressed, for turning pages."""
    look = {"style": {"button_width": "auto"}, "layout": {"margin": "0 12px 0 0"}}
    return ipywidgets.ToggleButtons(options=list(options.items()), **look)


def toggle(label: str, value: bool = False, **options: Any) -> Any:
    """A check box."""
    return ipywidgets.Checkbox(value=value, indent=False, **_labelled(label, 30) | options)


def text(label: str, value: str = "", *, width: int = 200, **options: Any) -> Any:
    """A line of text that reports on Enter or on leaving it."""
    return ipywidgets.Text(value=value, continuous_update=False, **_labelled(label, width) | options)


def button(label: str, **options: Any) -> Any:
    """A button as wide as its label. Wire it with ``button.on_click(panel.guarded(handler))``."""
    return ipywidgets.Button(description=label, layout={"width": "auto", "flex": "none"}, **options)


def row(*children: Any) -> Any:
    """Widgets side by side, wrapping onto further lines."""
    return ipywidgets.HBox(children, layout={"flex_flow": "row wrap", "align_items": "center"})


def set_visible(widget: Any, visible: bool) -> None:
    """Show or hide a widget."""
    widget.layout.display = None if visible else "none"


def describe(error: Exception) -> str:
    """An error as a sentence for the reader. Only one that we did not foresee carries its type."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


class Note(ipywidgets.HTML):
    """A line of plain text. Whatever it is given stays text."""

    def __init__(self, text: str = "", tone: str = "plain") -> None:
        super().__init__(layout={"flex": "1 1 0", "min_width": "200px"})
        self.say(text, tone)

    def say(self, text: str, tone: str = "plain") -> None:
        """Replace the text. `tone` is ``"plain"``, ``"quiet"`` or ``"error"``."""
        self.text = text
        role = ' role="alert"' if tone == "error" else ""
        # The class keeps MathJax away from dollar signs in a file's name.
        style = f"white-space: pre-line; {_TONES[tone]}"
        self.value = (
            f'<div class="mathjax_ignore tex2jax_ignore" style="{style}"{role}>{html.escape(text)}</div>'
        )


def _labelled(label: str, room: int) -> dict[str, Any]:
    layout = {"width": f"{room + round(7.2 * len(label))}px", "margin": "2px 12px 2px 2px"}
    return {"description": label, "style": _WHOLE_LABEL, "layout": layout}
