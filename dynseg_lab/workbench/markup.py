"""The workbench's HTML. A user's text reaches it only through the escaping template."""

from pathlib import Path
from typing import Any

import ipywidgets
import jinja2

_HERE = Path(__file__).parent
_TEMPLATES = jinja2.Environment(loader=jinja2.FileSystemLoader(_HERE), autoescape=True, trim_blocks=True)


def fragment(name: str, *arguments: Any) -> str:
    """What the macro of this name writes."""
    return str(getattr(_TEMPLATES.get_template("fragments.html.jinja").module, name)(*arguments))


def box(css_class: str, *children: Any) -> Any:
    """A container that the style sheet lays out."""
    return ipywidgets.Box(children).add_class(css_class)
