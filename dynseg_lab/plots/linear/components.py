"""Principal components of a recording: the eigen-lips, what they rebuild, and the path of the features."""

from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.core.recording import Recording, to_pixels
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.plots.timeline import add_playhead

_TAIL_SECONDS = 0.25


def eigen_images(projection: Projection) -> Pixels:
    """Each component as a picture: grey where it changes nothing, lighter or darker where it does."""
    assert projection.image_shape is not None
    basis = projection.basis
    return to_pixels(0.5 + basis / (2 * np.abs(basis).max(axis=1, keepdims=True)), projection.image_shape)


def clock_captions(recording: Recording) -> list[str]:
    """A caption for each frame of a player."""
    return [f"frame {frame}, {time:.2f} s" for frame, time in enumerate(recording.times)]


class ReconstructionPlot:
    """A frame, the numbers that stand for it, and the frame that they give back; the eigen-lips below."""

    def __init__(self) -> None:
        self._recorded = ImageGrid("Recorded", width=225, name="recorded")
        self._rebuilt = ImageGrid("Rebuilt", width=225, name="rebuilt")
        self._numbers = theme.source("component", "value", "color", name="numbers")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1)}
        self._bars = theme.figure("The frame as numbers", "component", "value", height=178, **spans)
        self._bars.vbar("component", 0.8, "value", color="color", source=self._numbers, level="overlay")

        self._basis = ImageGrid("The mean and the eigen-lips", columns=6, width=480, name="eigen-lips")
        self._kept = theme.source("component", "share", "color")
        spans = {"x_range": self._bars.x_range, "y_range": (0, 105)}
        variance = theme.figure("Variance kept", "components", "% of total", height=240, **spans)
        variance.line("component", "share", source=self._kept, color=theme.INK, alpha=0.4)
        variance.scatter("component", "share", source=self._kept, color="color", size=7)
        wide = {"sizing_mode": "stretch_width", "spacing": 8}
        top = theme.row(self._recorded.figure, self._bars, self._rebuilt.figure)
        self.layout = column(top, theme.row(self._basis.figure, variance), **wide)

    def show_clip(self, clip: Recording, projection: Projection, features: Floats) -> None:
        """Choose the video. `features` are its frames in all components of `projection`."""
        self._clip, self._projection, self._features = clip, projection, features
        self._frames = rgba(clip.images)[:, None]
        self._pictures = np.concatenate([projection.to_images(features[:1, :0]), eigen_images(projection)])
        self._recorded.show(clip[:1].images)
        self._rebuilt.show(clip[:1].images)
        theme.set_range(self._bars.x_range, 0.3, features.shape[1] + 0.7)
        theme.set_range(self._bars.y_range, features.min(), features.max(), pad=0.05)

    def show(self, n_components: int) -> Animation:
        """Rebuild from the first `n_components`, and return the animation of the clip."""
        numbers = np.arange(1, self._features.shape[1] + 1)
        used = numbers <= n_components
        colors = np.where(used, theme.ACCENT, "#88888855")
        self._numbers.data = {"component": numbers, "value": self._features[0], "color": colors}
        self._kept.data = {
            "component": numbers,
            "share": 100 * self._projection.explained.cumsum(),
            "color": colors,
        }
        frames = [theme.ACCENT, *np.where(used, theme.ACCENT, "#00000000")]
        self._basis.show(self._pictures, ["mean", *numbers], frames)
        animation = Animation(len(self._clip), self._clip.fps, "time", clock_captions(self._clip))
        animation.frames(self._recorded.tiles, image=self._frames)
        animation.frames(self._numbers, value=self._features)
        animation.lips(self._rebuilt.tiles, self._projection, self._features[:, :n_components])
        return animation


class TrajectoryPlot:
    """One playhead through three views of a recording: its frames, its features over time, and their path."""

    def __init__(self, n_curves: int) -> None:
        self._lips = ImageGrid("The frame", width=240, name="frame")
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1)}
        self.plane = theme.figure("The path: tap it", "x₁", "x₂", height=220, name="path", **spans)
        self._path, self._tail = (
            theme.source("x", "y", name="whole path"),
            theme.source("x", "y", name="tail"),
        )
        self._now = theme.source("x", "y", name="point")
        self.plane.line("x", "y", source=self._path, color=theme.INK, alpha=0.25)
        self.plane.scatter("x", "y", source=self._path, color=theme.INK, alpha=0.35, size=3)
        self.plane.line("x", "y", source=self._tail, color=theme.ACCENT, line_width=3, level="overlay")
        self.plane.scatter("x", "y", source=self._now, color=theme.ACCENT, size=12, level="overlay")

        self._n_curves = n_curves
        self._curves, self._playhead = theme.source("t", "y", "color"), theme.source("x", name="playhead")
        spans = {"x_range": (0, 1), "y_range": (0, 1)}
        self._time = theme.figure(
            "The features: tap to go there", "time (s)", height=205, name="curves", **spans
        )
        self._time.multi_line("t", "y", source=self._curves, color="color", line_width=2)
        self._time.yaxis.ticker = list(range(1 - n_curves, 1))
        self._time.yaxis.major_label_overrides = {-i: feature_name(i) for i in range(n_curves)}
        add_playhead(self._time, self._playhead)
        wide = {"sizing_mode": "stretch_width", "spacing": 8}
        self.layout = column(theme.row(self._lips.figure, self.plane), self._time, **wide)

    def show(self, clip: Recording, features: Floats, across: int, up: int) -> Animation:
        """Draw the path in the plane of two features, counted from 0, and return the clip's animation."""
        x, y = features[:, across], features[:, up]
        self._path.data = {"x": x, "y": y}
        self.plane.xaxis.axis_label, self.plane.yaxis.axis_label = feature_name(across), feature_name(up)
        theme.set_range(self.plane.x_range, x.min(), x.max(), pad=0.08)
        theme.set_range(self.plane.y_range, y.min(), y.max(), pad=0.08)

        # One scale for all curves, so that the later ones are seen to be smaller.
        curves = features[:, : self._n_curves].T / (1.3 * np.abs(features).max() or 1)
        self._curves.data = {
            "t": [clip.times] * len(curves),
            "y": [curve - i for i, curve in enumerate(curves)],
            "color": [theme.ACCENT if i in (across, up) else "#888888" for i in range(len(curves))],
        }
        theme.set_range(self._time.x_range, 0, clip.duration)
        theme.set_range(self._time.y_range, 0.4 - len(curves), 0.9)

        animation = Animation(len(clip), clip.fps, "time", clock_captions(clip))
        animation.frames(self._now, x=x, y=y)
        animation.reveal(
            self._tail, starts=np.arange(len(clip)) - round(_TAIL_SECONDS * clip.fps) - 1, x=x, y=y
        )
        animation.frames(self._playhead, x=clip.times)
        animation.seek(self._time, clip.times)
        self._lips.figure.visible = clip.image_shape is not None
        if clip.image_shape is not None:
            self._lips.show(clip[:1].images)
            animation.frames(self._lips.tiles, image=rgba(clip.images)[:, None])
        return animation


def feature_name(index: int) -> str:
    """x₁ for index 0."""
    return "x" + str(index + 1).translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
