"""The nearest merge, replayed in four linked views (Algorithm 2, figures 5 and 7)."""

from typing import Any

import numpy as np
from bokeh.events import MouseLeave, MouseMove
from bokeh.layouts import column
from bokeh.models import CustomJS, LinearColorMapper
from bokeh.palettes import interp_palette

from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.linear.concatenated import Concatenated, ConcatenatedTimeline
from dynseg_lab.plots.linear.merge_levels import MergeLevels
from dynseg_lab.plots.signed_log import label_axis, short_number, squash, unsquash

_SIDE, _HEIGHT, _FPS = 232, 300, 2
_MAP_REACH, _NEXT = 1.25, "#ff2d55"

# `pointed` is set before this: the classes under the pointer. The other views then fade everything else.
_LIGHT = """
const isLit = (label) => pointed.includes(label) || (label < 0 && pointed.length > 0)
const keep = (source) => (source.selected.indices =
    Array.from(source.data.label, (_, i) => i).filter((i) => isLit(source.data.label[i])))
const key = pointed.join()
if (key === note.pointed) return
note.pointed = key
for (const source of [bars, dots, leaves, branches]) keep(source)
const [a, b] = pointed.map((label) => leaves.data.label.indexOf(label))
let text = key && `system ${pointed[0]}`
if (pointed.length === 2 && a !== b) {
    const {image: [shades], low: [low], high: [high]} = matrix.data
    const place = low + (high - low) * shades[a * leaves.data.label.length + b]
    const distance = Math.sign(place) * (10 ** Math.abs(place) - 1)
    text = `Dist(${pointed.join(", ")}) = ` + distance.toLocaleString("en", {maximumSignificantDigits: 3})
}
note.data = {text: [text]}
"""
_POINTERS = {
    "matrix": """[cb_obj.y, cb_obj.x]
        .map((at) => leaves.data.label[Math.floor(at * leaves.data.label.length)])
        .filter((label, _, both) => !both.includes(undefined))""",
    "tree": "[leaves.data.label[Math.floor(cb_obj.y * leaves.data.label.length)]].filter((c) => c >= 0)",
    "map": """Array.from(dots.data.label, (label, i) => [Math.hypot(dots.data.x[i] - cb_obj.x,
        dots.data.y[i] - cb_obj.y), label]).filter(([gap]) => gap < 0.2).sort((p, q) => p[0] - q[0])
        .slice(0, 1).map(([, label]) => label)""",
    "timeline": """Array.from(bars.data.label).filter((label, i) => label >= 0
        && bars.data.left[i] <= cb_obj.x && cb_obj.x < bars.data.right[i])""",
}


def class_looks(count: int) -> dict[str, np.ndarray]:
    """The ``label``, ``name``, ``color`` and ``ink`` of the first `count` classes."""
    labels, colors = np.arange(count), theme.class_colors(range(count))
    inks = np.array([theme.text_color_on(color) for color in colors])
    return {"label": labels, "name": labels.astype(str), "color": np.array(colors), "ink": inks}


class NearestMergePlot:
    """The dendrogram, the distance matrix, an MDS map and the timeline. Hovering on one lights the others."""

    def __init__(self) -> None:
        self._tree, self._matrix, self._map = _Dendrogram(), _Matrix(), _Map()
        self._timeline = ConcatenatedTimeline("systems", row_height=26)
        sources = {
            "bars": self._timeline.bars,
            "dots": self._map.dots,
            "branches": self._tree.branches,
            "leaves": self._matrix.leaves,
            "matrix": self._matrix.cells,
            "note": self._matrix.note,
        }
        figures = self._matrix.figure, self._tree.figure, self._map.figure, self._timeline.figure
        for figure, pointer in zip(figures, _POINTERS.values(), strict=True):
            for event, pointed in ((MouseMove, pointer), (MouseLeave, "[]")):
                figure.js_on_event(event, CustomJS(args=sources, code=f"const pointed = {pointed};{_LIGHT}"))
        wide = {"sizing_mode": "stretch_width"}
        top = theme.row(self._tree.figure, self._matrix.figure, self._map.figure)
        self.layout = column(top, self._timeline.figure, **wide)

    def show(self, concatenated: Concatenated, levels: MergeLevels) -> Animation:
        """Draw a tree over the recordings. Frame f of the animation has ``levels.top − f`` systems."""
        counts = list(range(levels.top, 0, -1))
        distances = [levels.distances(n) for n in counts]
        captions = [
            f"N = {n}. Next, {n - 1} joins {levels.absorbers[n - 1]} at distance "
            + short_number(table[*levels.next_pair(n)])
            for n, table in zip(counts[:-1], distances, strict=False)
        ]
        animation = Animation(levels.top, _FPS, "", [*captions, "N = 1. One system is left"], loop=False)
        self._tree.show(animation, levels)
        self._matrix.show(animation, levels, distances)
        self._map.show(animation, levels)

        timeline, leaves = self._timeline, concatenated.join_segments(levels.segmentations(levels.top))
        timeline.show_concatenated(concatenated, {"systems": leaves})
        first, looks = timeline.first_bar, class_looks(levels.top)
        pools = {name: np.concatenate([timeline.bars.data[name][:first], looks[name]]) for name in looks}
        truths = np.tile(np.arange(first), (levels.top, 1))
        animation.pick(
            timeline.bars, np.hstack([truths, first + levels.classes[counts][:, leaves.labels]]), **pools
        )
        return animation


class _Dendrogram:
    def __init__(self) -> None:
        spans: dict[str, Any] = {
            "x_range": (1, 0),
            "y_range": (1, 0),
            "frame_height": _SIDE,
            "height": _HEIGHT,
        }
        self.figure = plot = theme.figure(
            "Dendrogram", "cost of the merge (nats)", name="dendrogram", **spans
        )
        plot.update(min_border_right=0, min_border_left=12, frame_align=False)
        plot.yaxis.visible = plot.ygrid.visible = False
        self._all = theme.source("xs", "ys")
        self.branches = theme.source("xs", "ys", "color", "label", name="branches")
        self._cut = theme.source("x")
        plot.multi_line("xs", "ys", source=self._all, line_color=theme.INK, line_alpha=0.35)
        plot.multi_line("xs", "ys", source=self.branches, line_color="color", line_width=2.5)
        plot.vspan(x="x", source=self._cut, line_color=theme.INK, line_dash="dashed")

    def show(self, animation: Animation, levels: MergeLevels) -> None:
        top, tree = levels.top, levels.tree
        heights = squash(tree.linkage()[len(tree) - top :, 2]) if top > 1 else np.zeros(1)
        span = max(heights[-1] - heights[0], 1.0)
        floor, ceiling = heights[0] - 0.04 * span, heights[0] + 1.04 * span
        theme.set_range(self.figure.x_range, ceiling, floor)
        label_axis(self.figure.xaxis[0], floor, ceiling, 4)
        x, y = np.full(top, floor), (np.argsort(levels.order) + 0.5) / top
        xs, ys, absorbed = np.empty((top - 1, 4)), np.empty((top - 1, 4)), np.arange(top - 1, 0, -1)
        for merge, b in enumerate(absorbed):
            a, height = levels.absorbers[b], heights[merge]
            xs[merge], ys[merge] = (x[a], height, height, x[b]), (y[a], y[a], y[b], y[b])
            x[a], y[a] = height, (y[a] + y[b]) / 2
        self._all.data = {"xs": list(xs), "ys": list(ys)}
        colors = class_looks(top)["color"]
        owners = [levels.classes[top - done][absorbed[:done]] for done in range(top)]
        animation.reveal(self.branches, np.arange(top), xs=xs, ys=ys)
        animation.states(self.branches, [{"label": labels, "color": colors[labels]} for labels in owners])
        edges = np.concatenate([[floor], heights[: top - 1], [ceiling]])
        cuts = (edges[:-1] + edges[1:]) / 2
        animation.frames(self._cut, x=cuts)
        animation.seek(self.figure, cuts)


class _Matrix:
    """Its rows are the leaves, so a merge moves nothing: it only makes a block on the diagonal grow."""

    def __init__(self) -> None:
        spans: dict[str, Any] = {"x_range": (-0.07, 1.02), "y_range": (1.19, 0), "min_border": 0}
        size: dict[str, Any] = {"width": 254, "frame_width": 253, "frame_height": round(1.19 * _SIDE)}
        self.figure = plot = theme.canvas(
            "Distance (nats per frame)", height=_HEIGHT, name="matrix", **spans, **size
        )
        self.cells = theme.source("image", "low", "high", name="distances")
        self._blocks = theme.source("start", "stop", "centre", "name", "color", "ink")
        self.leaves = theme.source("top", "bottom", "label", "color", name="leaves")
        self.note = theme.source("text", name="pointed")
        self._next = theme.source("left", "right", "top", "bottom", name="closest pair")
        self._key = theme.source("x", "text", "align")
        # Grey, so that colour means a class and nothing else.
        shades = LinearColorMapper(interp_palette(["#f3f4f6", "#2f3742"], 64), low=0, high=1)
        whole = {"dw": 1, "anchor": "center", "x": 0.5, "color_mapper": shades}
        plot.image([np.linspace(0, 1, 64)[None]], y=1.035, dh=0.03, **whole)
        plot.image("image", y=0.5, dh=1, source=self.cells, **whole)
        plot.quad("start", "stop", "start", "stop", source=self._blocks, fill_color="color", line_color=None)
        plot.text("centre", "centre", "name", source=self._blocks, **theme.text_style(11, text_color="ink"))
        plot.text("x", 1.085, "text", source=self._key, **theme.text_style(11, text_align="align"))
        plot.text(0.5, 1.15, "text", source=self.note, **theme.text_style(12, text_font_style="bold"))
        rows = {"top": "top", "bottom": "bottom"}
        plot.quad(left=-0.07, right=-0.015, **rows, source=self.leaves, color="color")
        outline = {"fill_color": None, "line_color": _NEXT, "line_width": 2.5}
        plot.quad(left="left", right="right", **rows, source=self._next, **outline)

    def show(self, animation: Animation, levels: MergeLevels, distances: list[np.ndarray]) -> None:
        top = levels.top
        rows, edges, looks = (
            levels.classes[top:0:-1][:, levels.order],
            np.arange(top + 1) / top,
            class_looks(top),
        )
        shown = {name: looks[name] for name in ("label", "color")}
        self.leaves.data = {"top": edges[:-1], "bottom": edges[1:]} | shown
        animation.pick(self.leaves, rows, **shown)
        cells, keys, blocks, boxes = [], [], [], []
        for labels, table in zip(rows, distances, strict=True):
            n, places = len(table), squash(table)
            between = places[~np.eye(n, dtype=bool)] if n > 1 else places
            low, high = between.min(), max(between.max(), between.min() + 0.3)
            shades = np.maximum((places - low) / (high - low), 0).astype(np.float32)
            cells.append({"image": shades[np.ix_(labels, labels)][None], "low": [low], "high": [high]})
            texts = [short_number(unsquash(place)) for place in np.linspace(low, high, 3)]
            texts[0], texts[2] = f"near: {texts[0]}", f"far: {texts[2]}"
            keys.append({"x": [0, 0.5, 1], "text": texts, "align": ["left", "center", "right"]})
            _, first, sizes = np.unique(labels, return_index=True, return_counts=True)
            start, stop = edges[first], edges[first + sizes]
            names = np.where(stop - start > 0.055, looks["name"][:n], "")
            colors = {name: looks[name][:n] for name in ("color", "ink")}
            blocks.append(
                {"start": start, "stop": stop, "centre": (start + stop) / 2, "name": names} | colors
            )
            pair = levels.next_pair(n)
            boxes.append(
                {
                    "top": start[pair],
                    "bottom": stop[pair],
                    "left": start[pair[::-1]],
                    "right": stop[pair[::-1]],
                }
            )
        for source, states in zip(
            (self.cells, self._key, self._blocks, self._next), (cells, keys, blocks, boxes), strict=True
        ):
            animation.states(source, states)


class _Map:
    def __init__(self) -> None:
        spans: dict[str, Any] = {
            "x_range": (-_MAP_REACH, _MAP_REACH),
            "y_range": (-1.38 * _MAP_REACH, _MAP_REACH),
        }
        size: dict[str, Any] = {"width": 264, "frame_width": _SIDE, "frame_height": round(1.19 * _SIDE)}
        title = "MDS map (area = share)"
        self.figure = plot = theme.canvas(title, height=_HEIGHT, name="map", min_border=0, **spans, **size)
        plot.min_border_left, plot.min_border_right = 18, 14
        edge = 0.985 * _MAP_REACH
        plot.quad([-edge], [edge], [edge], [-edge], fill_color=None, line_color=theme.INK, line_alpha=0.3)
        self.dots = theme.source("x", "y", "size", "label", "name", "color", "ink", name="map dots")
        self._ends = theme.source("x", "y", "size")
        self._ruler = theme.source("left", "right", "text")
        plot.line("x", "y", source=self._ends, color=_NEXT, line_width=1.5)
        plot.scatter("x", "y", size="size", color="color", fill_alpha=0.92, source=self.dots)
        plot.text("x", "y", "name", source=self.dots, **theme.text_style(11, text_color="ink"))
        plot.scatter(
            "x", "y", size="size", source=self._ends, fill_color=None, line_color=_NEXT, line_width=2
        )
        plot.segment("left", -1.36, "right", -1.36, source=self._ruler, color=theme.INK, line_width=2)
        plot.text(0, -1.52, "text", source=self._ruler, **theme.text_style(11))

    def show(self, animation: Animation, levels: MergeLevels) -> None:
        looks, dots, ends, rulers = class_looks(levels.top), [], [], []
        for n, places in levels.maps.items():
            places = places - (places.min(axis=0) + places.max(axis=0)) / 2
            reach = np.abs(places).max() or 1.0
            sizes = np.maximum(62 * np.sqrt(levels.shares(n)), 6)
            marks = {"x": places[:, 0] / reach, "y": places[:, 1] / reach, "size": sizes}
            state = marks | {name: values[:n] for name, values in looks.items()}
            dots.append(state | {"name": np.where(sizes >= 15, state["name"], "")})
            pair = levels.next_pair(n)
            ends.append({name: values[pair] for name, values in (marks | {"size": sizes + 7}).items()})
            # The map shows the root of the distance, so a ruler for 100 times more is 10 times longer.
            distance = 10 ** np.floor(np.log10(2 * reach**2))
            half = np.sqrt(distance) / reach / 2
            rulers.append({"left": [-half], "right": [half], "text": [f"distance {short_number(distance)}"]})
        for source, states in ((self.dots, dots), (self._ends, ends), (self._ruler, rulers)):
            animation.states(source, states)
