"""What a hybrid system generates, beside what was recorded (figure 9)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from bokeh.layouts import column
from bokeh.models import FixedTicker

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.wording import counted
from dynseg_lab.features import Projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import ImageGrid, rgba
from dynseg_lab.plots.linear.concatenated import LEFT_MARGIN, Concatenated, ConcatenatedTimeline
from dynseg_lab.plots.linear.transitions import TransitionGraph
from dynseg_lab.plots.timeline import add_playhead

_SLOWEST, _WIDE = 10.0, {"sizing_mode": "stretch_width"}


class GenerationPlot:
    """Recorded and generated lips, the class in charge, the first feature of both, and their timelines."""

    def __init__(self) -> None:
        self._recorded = ImageGrid("Recorded", width=240, name="recorded")
        self._generated = ImageGrid("Generated", width=240, name="generated")
        self.graph = TransitionGraph("Classes: tap them to compose", 335, 204, numbers=False)
        self._timeline = ConcatenatedTimeline("script")
        spans: dict[str, Any] = {"x_range": self._timeline.figure.x_range, "y_range": (0, 1), "height": 98}
        self._trace = plot = theme.figure("", y_label="x₁", min_border_left=LEFT_MARGIN, **spans)
        plot.xaxis.visible, plot.min_border_bottom = False, 22
        plot.yaxis.ticker.desired_num_ticks = 3
        self._seen, self._made = theme.source("x", "y"), theme.source("x", "y", name="generated curve")
        theme.legend(
            plot,
            {
                "recorded": plot.line("x", "y", source=self._seen, color=theme.INK, alpha=0.3, line_width=4),
                "generated": plot.line("x", "y", source=self._made, color=theme.INK, line_width=1.5),
            },
        )
        add_playhead(plot, self._timeline.playhead)
        top = theme.row(self._recorded.figure, self._generated.figure, self.graph.figure)
        self.layout = column(top, plot, self._timeline.figure, **_WIDE)

    def show(
        self,
        generated: Recording,
        projection: Projection,
        concatenated: Concatenated | None,
        found: Segmentation | None,
    ) -> Animation:
        """Draw `generated`, and the recordings with their classes `found`, if any. Draw the graph first."""
        assert generated.truth is not None
        made, frames = projection.transform(generated.values), np.arange(len(generated))
        seen = made[:0] if concatenated is None else concatenated.features
        self._seen.data, self._made.data = (
            {"x": np.arange(len(x)) + 0.5, "y": x[:, 0]} for x in (seen, made)
        )
        both = np.append(seen[:, 0], made[:, 0])
        theme.set_range(self._trace.y_range, both.min(), both.max(), pad=0.06)
        rows = {"generated": Segmentation.from_frame_labels(generated.truth)}
        self._timeline.show_under(None, (), rows if found is None else {"recorded": found} | rows)

        captions = [f"frame {frame}, class {label}" for frame, label in enumerate(generated.truth)]
        animation = Animation(len(frames), max(generated.fps, _SLOWEST), "", captions)
        animation.frames(self._timeline.playhead, x=frames + 0.5)
        for figure in (self._trace, self._timeline.figure):
            animation.seek(figure, frames + 0.5)
        self.graph.follow(animation, generated.truth)
        is_video = projection.image_shape is not None
        self._recorded.figure.visible, self._generated.figure.visible = (
            is_video and concatenated is not None,
            is_video,
        )
        if is_video:
            self._generated.show(projection.to_images(made[:1]), ["by the model alone"])
            animation.lips(self._generated.tiles, projection, made)
            animation.frames(self._generated.tiles, color=theme.class_colors(generated.truth))
        if is_video and concatenated is not None and found is not None:
            self._recorded.show(concatenated.images[:1], ["with the class that the model gives it"])
            colors = theme.class_colors(found.frame_labels)
            animation.pick(
                self._recorded.tiles,
                frames % len(concatenated),
                image=rgba(concatenated.images),
                color=colors,
            )
        return animation


class ObservationPlot:
    """A held-out clip beside its two replays, and how each H did in each fold."""

    def __init__(self) -> None:
        self._tiles = ImageGrid(
            "A held-out clip, and each model replaying its classes", columns=4, name="replays"
        )
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "height": 190}
        self._trace = theme.figure(
            "A held-out clip, and each model replaying its classes", "frame", "x₁", **spans
        )
        self._curves, self._playhead = theme.source("x", "seen", "identity", "learned"), theme.source("x")
        looks = {
            "held out": ("seen", theme.NO_CLASS),
            "H = I": ("identity", theme.ACCENT),
            "learned H": ("learned", theme.BAD),
        }
        lines = {
            label: self._trace.line("x", name, source=self._curves, color=color, line_width=2)
            for label, (name, color) in looks.items()
        }
        self._trace.min_border_bottom = 66
        theme.legend(self._trace, lines)
        add_playhead(self._trace, self._playhead)
        self._charts = {
            "scores": _Slopes("Likelihood (higher wins)", "nats per frame", "held-out scores"),
            "errors": _Slopes("Replay error (lower wins)", "the mean pose = 1", "replay errors"),
            "sharpness": _Slopes("Sharpness (higher wins)", "recording = 1", "sharpness"),
        }
        charts = theme.row(*(chart.figure for chart in self._charts.values()))
        self.layout = column(self._tiles.figure, self._trace, charts, **_WIDE)

    def show(
        self,
        clip: Recording,
        replays: list[Recording],
        projection: Projection,
        measures: Mapping[str, Floats | None],
        ceiling: float | None,
    ) -> Animation:
        """`measures` holds (folds, 2) ``scores``, ``errors`` and ``sharpness``; `ceiling` is for the last."""
        for name, chart in self._charts.items():
            chart.show(measures[name], ceiling if name == "sharpness" else None)
        paths = np.stack([projection.transform(one.values) for one in (clip, *replays)], axis=1)
        frames, is_video = np.arange(len(clip)), clip.image_shape is not None
        animation = Animation(len(clip), max(clip.fps, _SLOWEST))
        self._tiles.figure.visible, self._trace.visible = is_video, not is_video
        if is_video:
            images = np.concatenate([clip.images[:, None], projection.to_images(paths)], axis=1)
            captions = [
                "recorded",
                f"rebuilt from {counted(paths.shape[2], 'component')}",
                "generated, H = I",
                "generated, learned H",
            ]
            self._tiles.show(images[0], captions)
            animation.frames(self._tiles.tiles, image=rgba(images))
        else:
            self._curves.data = dict(zip(self._curves.data, [frames, *paths[:, :, 0].T], strict=True))
            theme.set_range(self._trace.x_range, 0, len(clip) - 1)
            theme.set_range(self._trace.y_range, paths[:, :, 0].min(), paths[:, :, 0].max(), pad=0.08)
            animation.frames(self._playhead, x=frames)
        return animation


class _Slopes:
    """A line per fold, from its value with H = I to its value with a learned H."""

    def __init__(self, title: str, y_label: str, name: str) -> None:
        spans: dict[str, Any] = {"x_range": (-0.3, 1.6), "y_range": (0, 1), "height": 205}
        self.figure = plot = theme.figure(title, "one line per fold", y_label, **spans)
        plot.xaxis.update(
            ticker=FixedTicker(ticks=[0, 1]), major_label_overrides={0: "H = I", 1: "learned H"}
        )
        plot.yaxis.ticker.desired_num_ticks = 4
        self._folds, self._ceiling = theme.source("identity", "learned", name=name), theme.source("y")
        plot.segment(0, "identity", 1, "learned", source=self._folds, color=theme.INK, line_alpha=0.6)
        plot.scatter(0, "identity", source=self._folds, color=theme.ACCENT, size=8)
        plot.scatter(1, "learned", source=self._folds, color=theme.BAD, size=9, marker="diamond")
        plot.hspan(y="y", source=self._ceiling, line_color=theme.INK, line_dash="dashed")
        plot.text(
            1.12,
            "y",
            {"value": "rebuilt"},
            source=self._ceiling,
            **theme.text_style(11, text_baseline="bottom", text_align="left"),
        )

    def show(self, values: Floats | None, ceiling: float | None) -> None:
        self.figure.visible = values is not None
        if values is not None:
            self._folds.data = {"identity": values[:, 0], "learned": values[:, 1]}
            self._ceiling.data = {"y": [] if ceiling is None else [ceiling]}
            every = np.append(values, [] if ceiling is None else [ceiling, 1.0])
            theme.set_range(self.figure.y_range, every.min(), every.max(), pad=0.18)
