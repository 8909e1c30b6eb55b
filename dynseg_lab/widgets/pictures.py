"""Small figures for a lesson's prose, so that its cells hold no plotting code."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.core.errors import InputError
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid
from dynseg_lab.widgets.live_view import LiveView

_DASHES = ("solid", "dashed", "dotted", "dashdot")


def filmstrip(
    rows: Pixels | Mapping[str, Pixels], title: str = "", *, captions: Sequence[object] | None = None
) -> LiveView:
    """Images side by side: (n, height, width, 3) bytes, or several such rows by label.

    Args:
        captions: Text under each column.

    Example:
        >>> clip = dl.datasets.synthetic_speaker(repeats=1)
        >>> view = filmstrip({"first": clip.images[:10], "last": clip.images[-10:]})
    """
    labelled = dict(rows) if isinstance(rows, Mapping) else {"": rows}
    for images in labelled.values():
        if np.ndim(images) != 4 or np.shape(images)[-1] != 3 or np.asarray(images).dtype != np.uint8:
            raise InputError(f"Images must be (n, height, width, 3) bytes; got the shape {np.shape(images)}.")
    columns = max(map(len, labelled.values()))
    labels = list(labelled) if any(labelled) else []
    grid = ImageGrid(
        theme.plain(title), columns=columns, width=min(820, 150 * columns + 80), row_labels=labels
    )
    cells = [row * columns + i for row, images in enumerate(labelled.values()) for i in range(len(images))]
    texts = None
    if captions is not None:
        below = dict(enumerate(captions, start=(len(labelled) - 1) * columns))
        texts = [below.get(cell, "") for cell in cells]
    grid.show(np.concatenate(list(labelled.values())), texts, cells=cells)
    return LiveView(grid.figure)


def mouths(features: Mapping[str, Floats], projection: Projection, fps: float, title: str = "") -> LiveView:
    """Play several (frames, components) runs side by side as lips, for as long as the shortest lasts.

    Example:
        >>> clip = dl.datasets.synthetic_speaker()
        >>> projection = dl.features.fit_projection([clip], 8)
        >>> x = projection.transform(clip.values)
        >>> view = mouths({"forwards": x, "backwards": x[::-1]}, projection, clip.fps)
    """
    n_frames = min(map(len, features.values()))
    together = np.stack([x[:n_frames] for x in features.values()], axis=1)
    grid = ImageGrid(theme.plain(title), columns=len(features), name="mouths")
    grid.show(projection.to_images(together[0]), list(features))
    view, animation = LiveView(grid.figure), Animation(n_frames, fps)
    animation.lips(grid.tiles, projection, together)
    view.animation = animation
    return view


def curves(
    lines: Mapping[str, ArrayLike],
    x: ArrayLike | None = None,
    *,
    title: str = "",
    x_label: str = "frame",
    y_label: str = "",
    log: bool = False,
) -> LiveView:
    """Labelled lines over one x axis, which by default counts from 0. `log` is for the y axis.

    Example:
        >>> steps = np.arange(10)
        >>> view = curves({"free": 3.0**steps, "constrained": 0.9**steps}, y_label="‖x‖", log=True)
    """
    scale: dict[str, Any] = {"y_axis_type": "log"} if log else {}
    plot = theme.figure(theme.plain(title), x_label, y_label, height=250, max_width=820, **scale)
    drawn = {}
    for number, (label, line) in enumerate(lines.items()):
        y = np.asarray(line, dtype=float)
        look = {"color": theme.class_color(number), "line_dash": _DASHES[number % 4], "line_width": 2}
        drawn[theme.plain(label)] = plot.line(
            np.arange(len(y)) if x is None else np.asarray(x)[: len(y)], y, **look
        )
    theme.legend(plot, drawn)
    return LiveView(plot)
