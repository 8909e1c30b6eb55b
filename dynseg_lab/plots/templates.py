"""HTML templates. A user's text reaches a page only through their escaping."""

from functools import cache
from pathlib import Path

import jinja2

from dynseg_lab.plots import theme


@cache
def templates(*folders: Path) -> jinja2.Environment:
    """Those of this package and of `folders`."""
    loader = jinja2.FileSystemLoader([*folders, Path(__file__).parent])
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.globals |= {"color": theme.class_color, "ink": theme.text_color_on}
    return environment
