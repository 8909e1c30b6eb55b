"""The workbench's HTML. A user's text reaches it only through the escaping template."""

from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.plots.templates import templates

_HERE = Path(__file__).parent


def fragment(name: str, *arguments: Any) -> str:
    """What the macro of this name writes."""
    return str(getattr(templates(_HERE).get_template("fragments.html.jinja").module, name)(*arguments))


def box(css_class: str, *children: Any) -> Any:
    """A container that the style sheet lays out."""
    return ipywidgets.Box(children).add_class(css_class)
