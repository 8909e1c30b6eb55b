"""Which class follows which (figure 8), and how long each lasts."""

from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, Pixels
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.images import rgba
from dynseg_lab.plots.linear.nearest_merge import class_looks

FAINTEST_ARROW = 0.08
_ALONG = np.linspace(0, 1, 60)[:, None]


class TransitionGraph:
    """Classes round an ellipse, each with its picture, and arrows as thick as their probability.

    Attributes:
        figure: Its coordinates are pixels from the top left.
        nodes: A row per class, with its ``x`` and ``y``.
    """

    def __init__(self, title: str, width: int, height: int, *, numbers: bool = True) -> None:
        self._size = np.array([width, height - 24])
        spans: dict[str, Any] = {
            "x_range": (0, width),
            "y_range": (height - 24, 0),
            "frame_height": height - 24,
        }
        self.figure = plot = theme.canvas(
            title, width=width, height=height, min_border=0, name="graph", **spans
        )
        self.nodes = theme.source("x", "y", "w", "h", "tag_x", "tag_y", "name", "color", "ink", name="nodes")
        self._pictures = theme.source("image", "x", "y", "w", "h")
        self._arrows = theme.source(
            "xs",
            "ys",
            "width",
            "x",
            "y",
            "angle",
            "size",
            "at_x",
            "at_y",
            "text",
            "color",
            "ink",
            name="arrows",
        )
        self._active = theme.source("x", "y", "w", "h", name="active node")
        ink = {"source": self._arrows, "color": theme.INK}
        plot.multi_line("xs", "ys", line_width="width", line_alpha=0.55, **ink)
        plot.scatter("x", "y", marker="triangle", angle="angle", size="size", **ink)
        pill = {"background_fill_color": "color", "border_radius": 6, "padding": (2, 1), "text_color": "ink"}
        plot.text(
            "at_x", "at_y", "text", source=self._arrows, visible=numbers, **theme.text_style(10, **pill)
        )
        plot.rect("x", "y", "w", "h", source=self.nodes, color="color", line_width=6)
        plot.image_rgba("image", "x", "y", "w", "h", source=self._pictures, anchor="center")
        plot.scatter("tag_x", "tag_y", source=self.nodes, color="color", size=17)
        plot.text("tag_x", "tag_y", "name", source=self.nodes, **theme.text_style(12, text_color="ink"))
        outline = {"fill_color": None, "line_color": theme.INK, "line_width": 2.5, "level": "overlay"}
        plot.rect("x", "y", "w", "h", source=self._active, **outline)

    def show(self, probabilities: Floats, pictures: Pixels | None) -> None:
        """Draw (C, C) `probabilities`, with (C, height, width, 3) `pictures` if there are any."""
        count = len(probabilities)
        width = min(0.17 * self._size[0], 1.35 * self._size.mean() / max(count, 1))
        shape = (1.0, 1.0) if pictures is None else (1.0, pictures.shape[1] / pictures.shape[2])
        box = np.array(shape) * (min(width, 30) if pictures is None else width / max(1, 1.5 * shape[1]))
        turns = 2 * np.pi * np.arange(count) / count + (np.pi / 2 if count == 2 else 0)
        room = self._size / 2 - box / 2 - 12
        circle = np.column_stack([np.sin(turns), -np.cos(turns)])
        circle -= (circle.min(axis=0) + circle.max(axis=0)) / 2
        places = self._size / 2 + room * circle / np.maximum(np.abs(circle).max(axis=0), 0.5)
        boxes = {
            "x": places[:, 0],
            "y": places[:, 1],
            "w": np.full(count, box[0]),
            "h": np.full(count, box[1]),
        }
        tags = places if pictures is None else places - box / 2 + 4
        looks = {name: class_looks(count)[name] for name in ("name", "color", "ink")}
        self.nodes.data = boxes | looks | {"tag_x": tags[:, 0], "tag_y": tags[:, 1]}
        hidden: dict[str, Any] = {name: [] for name in self._pictures.data}
        self._pictures.data = hidden if pictures is None else boxes | {"image": list(rgba(pictures))}
        arrows = [
            _arrow(places[a], places[b], box, probabilities[a, b]) | {name: looks[name][a] for name in looks}
            for a, b in np.argwhere(probabilities >= FAINTEST_ARROW)
        ]
        self._arrows.data = {name: [arrow[name] for arrow in arrows] for name in self._arrows.data}

    def mark(self, label: int) -> None:
        """Outline one class."""
        self._active.data = {name: values[[label]] for name, values in self._outlines().items()}

    def follow(self, animation: Animation, labels: Ints) -> None:
        """Outline the class of each frame."""
        animation.pick(self._active, labels, **self._outlines())

    def class_at(self, x: float, y: float) -> int | None:
        """The class under a tap."""
        boxes = self._outlines()
        hits = (np.abs(boxes["x"] - x) <= boxes["w"] / 2) & (np.abs(boxes["y"] - y) <= boxes["h"] / 2)
        return int(hits.argmax()) if hits.any() else None

    def _outlines(self) -> dict[str, Floats]:
        return {name: np.asarray(self.nodes.data[name]) + (14 if name in "wh" else 0) for name in "xywh"}


def _arrow(start: Floats, stop: Floats, box: Floats, probability: float) -> dict[str, Any]:
    """A curve that bends to its left, so that the way back is apart from it, cut short of both boxes."""
    left = np.array([[0, 1], [-1, 0]]) @ (stop - start)
    left /= np.linalg.norm(left)
    curve = start + _ALONG * (stop - start) + 4 * _ALONG * (1 - _ALONG) * 11 * left
    clear = (np.abs(curve - start) > box / 2 + 5).any(axis=1) & (np.abs(curve - stop) > box / 2 + 13).any(
        axis=1
    )
    curve = curve[clear] if clear.sum() > 1 else curve[29:31]
    heading, label = curve[-1] - curve[-2], curve[(2 * len(curve)) // 5] + 3 * left
    return {
        "xs": curve[:, 0],
        "ys": curve[:, 1],
        "width": 0.6 + 3.4 * probability,
        "x": curve[-1, 0],
        "y": curve[-1, 1],
        "angle": np.arctan2(-heading[1], heading[0]) - np.pi / 2,
        "size": 6 + 5 * probability,
        "at_x": label[0],
        "at_y": label[1],
        "text": f"{probability:.2f}",
    }


class DurationPlot:
    """The lengths of one class's stays, with the law that was learned and a geometric law."""

    def __init__(self, height: int) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (0, 1), "height": height}
        self.figure = plot = theme.figure(" ", "length (frames)", "probability per frame", **spans)
        self._laws = theme.source("x", "learned", "geometric", name="duration laws")
        self._seen = theme.source("left", "right", "top", "color", name="stays")
        bars = plot.quad("left", "right", "top", 0, source=self._seen, fill_color="color", line_color=None)
        learned = plot.line("x", "learned", source=self._laws, color=theme.INK, line_width=2.5)
        geometric = plot.line(
            "x", "geometric", source=self._laws, color=theme.BAD, line_width=2, line_dash="dashed"
        )
        plot.min_border_bottom = 66
        theme.legend(plot, {"found": bars, "learned law": learned, "geometric, same mean": geometric})

    def show(self, label: int, lengths: Ints, learned: Floats, geometric: Floats, stride: int) -> None:
        """`lengths` count frames; the laws are over steps of `stride` frames."""
        end = stride * len(learned)
        self.figure.title.text = f"How long class {label} lasts"
        thin = slice(None, None, 1 + len(learned) // 400)
        x = stride * np.arange(1, len(learned) + 1)
        self._laws.data = {
            "x": x[thin],
            "learned": learned[thin] / stride,
            "geometric": geometric[thin] / stride,
        }
        width = stride * max(1, round(len(learned) / 24))
        edges = np.arange(0.5, end + width, width)
        heights = np.histogram(lengths, edges)[0] / max(len(lengths), 1) / width
        colors = [theme.class_color(label)] * len(heights)
        self._seen.data = {
            "left": edges[:-1],
            "right": edges[1:] - 0.08 * width,
            "top": heights,
            "color": colors,
        }
        theme.set_range(self.figure.x_range, 0, end)
        theme.set_range(
            self.figure.y_range, 0, 1.08 * max(heights.max(), learned.max() / stride, geometric[0] / stride)
        )
