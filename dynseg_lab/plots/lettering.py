"""Fonts for users' own words in pictures, where no browser is there to find one."""

from functools import cache

import numpy as np
from matplotlib import font_manager
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from noto_cjk_sans_jp_regular import FONT_PATH
from PIL import Image

_INSTALLED_WITH_US = ("DejaVu Sans", "Noto Sans CJK JP")
_IF_THE_SYSTEM_HAS_THEM = ("Noto Sans Devanagari", "Noto Sans Thai", "Nirmala UI", "Arial Unicode MS")
_SMALLEST = 13


@cache
def font_families() -> list[str]:
    """Each letter is taken from the first of these that has it."""
    font_manager.fontManager.addfont(str(FONT_PATH))
    present = set(font_manager.fontManager.get_font_names())
    return [*_INSTALLED_WITH_US, *(name for name in _IF_THE_SYSTEM_HAS_THEM if name in present)]


def text_mask(text: str, width: int, height: int, size: int) -> Image.Image:
    """One line of `text`, `size` pixels high, as a mask. To fit, it is made smaller and then cut short."""
    figure = Figure((width / 72, height / 72), 72, facecolor="black")
    canvas = FigureCanvasAgg(figure)
    look = {"color": "white", "fontfamily": font_families(), "parse_math": False}
    line = figure.text(0, 0.5 - 0.36 * size / height, text, look, size=size)
    if (overflow := line.get_window_extent().width / width) > 1:
        line.set_fontsize(max(_SMALLEST, int(size / overflow)))
    while (overflow := line.get_window_extent().width / width) > 1 and text:
        text = text[: min(len(text) - 1, int(len(text) / overflow))]
        line.set_text(f"{text.rstrip()}…")
    canvas.draw()
    return Image.fromarray(np.asarray(canvas.buffer_rgba())[..., 0].copy())
