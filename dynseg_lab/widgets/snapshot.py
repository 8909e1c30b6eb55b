"""Widgets as HTML for the book. Views keep playing there, and controls that need Python are shown grey."""

import base64
import hashlib
import json
import math
import zlib
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import ipywidgets
import numpy as np

from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import descendants

# A larger array gets a file of its own, which all the views that show the same frames share.
_MOST_INLINE_BYTES = 20_000
_SLIDERS = (ipywidgets.IntSlider, ipywidgets.FloatSlider, ipywidgets.FloatLogSlider)
_NEEDS_PYTHON = """<p class="needs-python">The grey controls need Python{}.
<a href="#run">Run this lesson</a> to use them.</p>"""


def show_as_html(folder: str) -> None:
    """From now on, a widget that this kernel displays is also given as HTML, with its data in `folder`."""
    from IPython import get_ipython

    formatter = get_ipython().display_formatter.formatters["text/html"]
    formatter.for_type(ipywidgets.DOMWidget, partial(snapshot, folder=Path(folder)))


def snapshot(widget: Any, folder: Path) -> str:
    """The HTML of `widget` once its background work is done. The data of its views goes to `folder`."""
    for part in descendants(widget):
        if hasattr(part, "wait"):
            part.wait()
    body = _html(widget, folder)
    views = [part for part in descendants(widget) if isinstance(part, LiveView)]
    gestures = any(view.get_state("listeners")["listeners"][1] for view in views)
    if gestures or 'class="control"' in body:
        body += _NEEDS_PYTHON.format(", and so does tapping or dragging to change the figure" * gestures)
    return f'<div class="snapshot">{body}</div>'


def _html(widget: Any, folder: Path) -> str:
    if widget.layout.display == "none":
        return ""
    layout = {name: value for name, value in widget.layout.get_state().items() if name[0] != "_" and value}
    style = escape("".join(f"{name.replace('_', '-')}: {value};" for name, value in layout.items()))
    if isinstance(widget, LiveView):
        return f'<div class="dynseg-view" style="{style}" data-state="{_store_view(widget, folder)}"></div>'
    if isinstance(widget, ipywidgets.Tab | ipywidgets.Accordion | ipywidgets.Stack):
        titles = _buttons(widget.titles, widget.selected_index) if any(widget.titles) else ""
        page = "" if widget.selected_index is None else _html(widget.children[widget.selected_index], folder)
        return f"<div>{_disabled(titles)}{page}</div>"
    if isinstance(widget, ipywidgets.Box):
        flow = "flex-direction: column;" * isinstance(widget, ipywidgets.VBox)
        flow += "display: grid;" * isinstance(widget, ipywidgets.GridBox)
        children = "".join(_html(child, folder) for child in widget.children)
        classes = escape(" ".join(["box", *widget.get_state("_dom_classes")["_dom_classes"]]))
        return f'<div class="{classes}" style="{flow}{style}">{children}</div>'
    if isinstance(widget, ipywidgets.HTML | ipywidgets.Label):
        text = widget.value if isinstance(widget, ipywidgets.HTML) else escape(widget.value)
        return f'<div style="margin: 2px;{style}">{text}</div>'
    return _disabled(_control(widget))


def _control(widget: Any) -> str:
    label = escape(getattr(widget, "description", ""))
    value: Any = getattr(widget, "value", "")
    if isinstance(widget, _SLIDERS):
        place = math.log(value, widget.base) if hasattr(widget, "base") else value
        track = f'<input type="range" min="{widget.min}" max="{widget.max}" step="any" value="{place}">'
        return f"{label}{track}{format(value, widget.readout_format) if widget.readout else ''}"
    if isinstance(widget, ipywidgets.Checkbox):
        return f'<input type="checkbox"{" checked" * value}>{label}'
    if isinstance(widget, ipywidgets.ToggleButtons):
        names = [option[0] if isinstance(option, tuple) else option for option in widget.options]
        return label + _buttons(names, widget.index)
    if isinstance(widget, ipywidgets.Button | ipywidgets.ToggleButton):
        return f"<button>{label}</button>"
    if hasattr(widget, "options"):
        shown = ", ".join(widget.label) if isinstance(widget.label, tuple) else widget.label or ""
        return f"{label}<select><option>{escape(shown)}</option></select>"
    return label and f'{label}<input size="12" value="{escape(str(value))}">'


def _buttons(names: Any, pressed: int | None) -> str:
    return "".join(
        f'<button aria-pressed="{json.dumps(number == pressed)}">{escape(name)}</button>'
        for number, name in enumerate(names)
    )


def _disabled(control: str) -> str:
    return control and f'<fieldset class="control" disabled title="This needs Python">{control}</fieldset>'


def _store_view(view: LiveView, folder: Path) -> str:
    def refer(array: bytes) -> dict[str, str]:
        if len(array) > _MOST_INLINE_BYTES:
            return {"file": _store(array, folder)}
        return {"inline": base64.b64encode(array).decode()}

    state = {key: _lighter(value) for key, value in view.get_state().items() if not key.startswith("_")}
    return _store(json.dumps(state, default=refer).encode(), folder)


def _lighter(state: Any) -> Any:
    """`state` with six bits for each colour of its pictures. The other two are noise, which does not pack."""
    if isinstance(state, list | tuple):
        return list(map(_lighter, state))
    if not isinstance(state, dict):
        return state
    if state.get("dtype") == "uint32" and len(state["shape"]) == 3:
        pixels = np.frombuffer(state["bytes"], np.uint8).reshape(-1, 4).copy()
        pixels[:, :3] = pixels[:, :3] & 0b11111100 | 0b10
        return state | {"bytes": pixels.tobytes()}
    return {key: _lighter(value) for key, value in state.items()}


def _store(content: bytes, folder: Path) -> str:
    name = hashlib.sha256(content).hexdigest()[:16]
    packed = base64.b64encode(zlib.compress(content)).decode()
    (folder / f"{name}.js").write_text(f'dynsegStored["{name}"] = "{packed}";')
    return name
