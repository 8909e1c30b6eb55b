"""Lesson 01: from whole frames to a crop, and from the crop to a few numbers."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dynseg_lab import datasets
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.course.stills import Stills, take_stills
from dynseg_lab.features import Projection
from dynseg_lab.inputs import Data
from dynseg_lab.plots.linear.components import ReconstructionPlot, TrajectoryPlot, feature_name
from dynseg_lab.plots.linear.crop import CropPlot
from dynseg_lab.video import CROP_SHAPE, Box
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, LipSource, as_source, features_of, require_video

_MOST_COMPONENTS, _CURVES = 16, 4


@dataclass(frozen=True, eq=False)
class Features:
    """The start of the first recording as `values` (frames, components), in the PCA of all recordings."""

    clip: Recording
    projection: Projection
    values: Floats


def crop_box(video: Any = None) -> Panel:
    """Drag a box over a whole frame, beside the hue and edge maps from which the mouth is found.

    Args:
        video: A video file, a folder of images, (frames, height, width, 3) bytes, or a `LipSource`. By
            default, a `LipSource` of its own.

    Returns:
        A panel whose ``result`` is the ``Box``, ready for ``read_recording(path, box=panel.result)``. Its
        ``parameters`` are the box's ``x``, ``y`` and ``width``, and which ``still`` is shown.
    """
    lips = LipSource() if video is None else video if isinstance(video, LipSource) else None
    plot = CropPlot()
    view = LiveView(plot.layout)
    sliders = {
        name: controls.slider(name, 12, 12 * (name == "width"), 12, room=125) for name in ("x", "y", "width")
    }
    still = controls.slider("still", 0, 0, 1, room=115)
    find = controls.button("Find the mouth")

    def load() -> Stills:
        if lips is None:
            return take_stills(video)
        return take_stills(lips.paths[0] if lips.paths else datasets.synthetic_video(lips.kind, 1).images)

    def home() -> dict[str, int]:
        """Give the sliders the limits of the picture, and say where the box starts."""
        sliders["x"].max = sliders["width"].max = max(stills.width, 12)
        sliders["y"].max, still.max = stills.height, len(stills.images) - 1
        box = stills.mouth or Box(stills.width // 3, stills.height // 2, stills.width // 3, 0)
        return {"x": box.x, "y": box.y, "width": box.width}

    stills = load()
    for name, value in home().items():
        sliders[name].value = value
    show_frame = lru_cache(maxsize=1)(
        lambda of, number: plot.show_frame(of.images[number], of.width, of.height)
    )

    def compute(x: int, y: int, width: int) -> Box:
        return Box(x, y, width, round(width * CROP_SHAPE[0] / CROP_SHAPE[1]))

    def draw(box: Box, still: int) -> str:
        show_frame(stills, still)
        plot.show_box(box, stills.crop(still, box))
        found = "No face was found: place the box yourself. " if stills.mouth is None else ""
        sizes = (
            f"{stills.width * stills.height * 3:,} numbers in the frame, {np.prod(CROP_SHAPE):,} in the crop"
        )
        return f"{found}box={tuple(box)}. {sizes}."

    panel = Panel(compute, draw, [view], controls=sliders, display={"still": still}, extras=[find])
    held, resizing = panel.result, False

    def move(drag: Drag) -> None:
        nonlocal held, resizing
        if drag.first:
            held = panel.result
            corner = complex(held.x + held.width, held.y + held.height)
            resizing = abs(complex(drag.start_x, drag.start_y) - corner) < 0.05 * max(
                stills.width, stills.height
            )
        right, down = round(drag.x - drag.start_x), round(drag.y - drag.start_y)
        panel.set(**{"width": held.width + right} if resizing else {"x": held.x + right, "y": held.y + down})

    def go_home(*_: Any) -> None:
        with panel.quietly():
            place = home()
        panel.set(**place)

    def switch(_: Any) -> None:
        nonlocal stills
        stills = load()
        go_home()

    view.on_drag(plot.frame, move)
    find.on_click(panel.guarded(go_home))
    if lips is not None:
        panel.follow(lips, switch)
    return panel


def eigen_lips(data: Data = None) -> Panel:
    """Rebuild a lip video from its first few principal components, beside the original.

    Args:
        data: Lip recordings or a `LipSource`. By default, a `LipSource` of its own.

    Returns:
        A panel whose ``result`` is `Features`, with as many columns as its parameter ``n_components``.
    """
    plot = ReconstructionPlot()
    view = LiveView(plot.layout)
    show_clip = lru_cache(maxsize=1)(
        lambda clip, projection: plot.show_clip(clip, projection, projection.transform(clip.values))
    )

    def compute(recordings: list[Recording], n_components: int) -> Features:
        full = _features(recordings)
        if full.clip.image_shape is None:
            require_video(recordings)
        return Features(full.clip, full.projection, full.values[:, :n_components])

    def draw(features: Features) -> str:
        count = features.values.shape[1]
        show_clip(features.clip, features.projection)
        view.animation = plot.show(count)
        kept = features.projection.explained[:count].sum()
        return f"{count} of {features.clip.n_channels:,} numbers per frame, and {kept:.0%} of the variance."

    slider = controls.slider("components", 2, 0, _MOST_COMPONENTS, room=320)
    return Panel(compute, draw, [view], controls={"n_components": slider}, source=as_source(data))


def trajectory(data: Data = None) -> Panel:
    """Play a recording as frames, as feature curves and as a path, with one playhead through all three.

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`. By default, a
            `LipSource` of its own.

    Returns:
        A panel whose ``result`` is `Features`. Its parameters ``across`` and ``up`` are the columns drawn.
    """
    plot = TrajectoryPlot(_CURVES)
    view = LiveView(plot.layout)
    names = {feature_name(index): index for index in range(_CURVES)}
    axes = {"across": controls.choice("across", names, 0), "up": controls.choice("up", names, 1)}

    def columns(features: Features) -> list[int]:
        return [min(axis.value, features.values.shape[1] - 1) for axis in axes.values()]

    def draw(features: Features, **_: int) -> str:
        view.animation = plot.show(features.clip, features.values, *columns(features))
        kept = features.projection.explained[list(set(columns(features)))].sum()
        return f"This plane holds {kept:.0%} of the variance. Each dot is a frame."

    panel = Panel(_features, draw, [view], display=axes, source=as_source(data))

    def seek(x: float, y: float) -> None:
        points = panel.result.values[:, columns(panel.result)]
        distances = np.hypot(*((points - (x, y)) / (np.ptp(points, axis=0) + 1e-12)).T)
        view.playing, view.frame = False, int(distances.argmin())

    view.on_tap(plot.plane, seek)
    return panel


def _features(recordings: list[Recording]) -> Features:
    projection, values = features_of(recordings, _MOST_COMPONENTS)
    first = recordings[0]
    return Features(_start_of(first), projection, values[0][:MOST_PLAYED_FRAMES])


@lru_cache(maxsize=2)
def _start_of(recording: Recording) -> Recording:
    return recording[:MOST_PLAYED_FRAMES]
