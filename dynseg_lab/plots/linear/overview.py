"""A model in one screen: the recording, its classes, and what the model generates."""

from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.plots.linear.components import clock_captions
from dynseg_lab.plots.timeline import Timeline


class OverviewPlot:
    """Recorded and generated frames, their paths, a typical clip of each class and both timelines."""

    def __init__(self) -> None:
        self._recorded = ImageGrid("Video in", width=245, name="recorded")
        self._generated = ImageGrid("Generated lips out", width=245, name="generated")
        self._classes = ImageGrid("A typical piece of each class", name="classes")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1)}
        self._plane = theme.figure("Features: ● in, ◇ out", "x₁", "x₂", height=192, **spans)
        self._dots = theme.source("x", "y", "color")
        self._now = theme.source("x", "y", "marker", "fill", name="points")
        self._plane.scatter("x", "y", color="color", size=5, alpha=0.8, source=self._dots)
        look = {"size": 14, "line_width": 2, "color": theme.INK, "fill_alpha": "fill", "level": "overlay"}
        self._plane.scatter("x", "y", marker="marker", source=self._now, **look)
        self._timeline = Timeline()
        self._timeline.figure.name = "pieces"
        wide = {"sizing_mode": "stretch_width", "spacing": 8}
        top = theme.row(self._recorded.figure, self._plane, self._generated.figure)
        self.layout = column(top, self._timeline.figure, self._classes.figure, **wide)

    def show(
        self,
        clip: Recording,
        found: Segmentation,
        generated: Recording,
        projection: Projection,
        names: list[str],
    ) -> Animation:
        """Draw `clip` beside `generated`, which is as long and has its classes in ``.truth``."""
        assert generated.truth is not None
        seen, made = (projection.transform(recording.values) for recording in (clip, generated))
        colors = theme.class_colors(found.frame_labels)
        x, y = np.stack([_plane(seen), _plane(made)], axis=2)
        self._dots.data = {"x": x[:, 0], "y": y[:, 0], "color": colors}
        self._now.data = {"x": x[0], "y": y[0], "marker": ["circle", "diamond"], "fill": [1, 0]}
        theme.set_range(self._plane.x_range, x[:, 0].min(), x[:, 0].max(), pad=0.12)
        theme.set_range(self._plane.y_range, y[:, 0].min(), y[:, 0].max(), pad=0.12)
        script = Segmentation.from_frame_labels(generated.truth, clip.fps)
        self._timeline.show({"found": found, "generated": script}, names)

        animation = Animation(len(clip), clip.fps, "time", clock_captions(clip))
        animation.frames(self._now, x=x, y=y)
        animation.frames(self._timeline.playhead, x=clip.times)
        animation.seek(self._timeline.figure, clip.times)
        for grid in (self._recorded, self._generated, self._classes):
            grid.figure.visible = clip.image_shape is not None
        if clip.image_shape is not None:
            images = clip.images
            self._recorded.show(images[:1])
            self._generated.show(images[:1])
            animation.frames(self._recorded.tiles, image=rgba(images)[:, None], color=colors)
            animation.lips(self._generated.tiles, projection, made)
            animation.frames(self._generated.tiles, color=theme.class_colors(generated.truth))
            self._show_classes(animation, images, found, names)
        return animation

    def _show_classes(
        self, animation: Animation, images: np.ndarray, found: Segmentation, names: list[str]
    ) -> None:
        classes = np.unique(found.labels)
        members = [np.flatnonzero(found.labels == label) for label in classes]
        typical = [each[np.argsort(found.lengths[each])[len(each) // 2]] for each in members]
        starts, lengths = found.starts[typical], found.lengths[typical]
        # All begin together and hold their last frame, which is also what frame 0 shows.
        period = 2 * lengths.max()
        index = starts + np.minimum((np.arange(animation.n_frames)[:, None] - 1) % period, lengths - 1)
        used, picks = np.unique(index, return_inverse=True)
        self._classes.columns = max(len(classes), 8)
        self._classes.show(
            images[index[0]], [f"{label}: {names[label]}" for label in classes], theme.class_colors(classes)
        )
        animation.pick(self._classes.tiles, picks.reshape(index.shape), image=rgba(images[used]))


def _plane(features: Floats) -> Floats:
    return features[:, [0, min(1, features.shape[1] - 1)]].T
