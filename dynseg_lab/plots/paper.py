"""Figures of a `Result` for a paper. Each is a Matplotlib figure, to change as you like and to save."""

import io
import threading
import warnings
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, Patch
from matplotlib.text import Text
from matplotlib.ticker import LogLocator, NullLocator, PercentFormatter

from dynseg_lab.core.results import one_line
from dynseg_lab.plots import theme
from dynseg_lab.plots.lanes import shortened
from dynseg_lab.plots.lettering import font_families
from dynseg_lab.results import tables
from dynseg_lab.results.groups import ALL, OTHERS
from dynseg_lab.results.result import Result

_WIDTH, _TALLEST, _POINTS = 7.0, 20.0, 8
_INK, _FAINT = "#222222", "#e4e4e4"
_GROUP_COLORS = ("#222222", "#d55e00", "#0072b2", "#009e73", "#cc79a7", "#e69f00")
_MOST_DRAWN_AS_SHAPES, _MOST_DOTS, _MOST_ARROWS, _RAREST_ARROW = 3000, 60, 60, 0.1
# Matplotlib's settings and fonts are shared by all threads.
_DRAWING = threading.RLock()


def ethogram(result: Result) -> Figure:
    """The bouts over time: a lane for each class of a single recording, or a row for each of several."""
    bouts, tracks = result.bouts, result.tracks
    if len(tracks) == 1:
        rows = np.searchsorted(result.labels, bouts["label"])
        titles = [_class_title(result, label) for label in result.labels]
    else:
        rows = bouts.groupby(["recording", "agent"], sort=False).ngroup().to_numpy()
        titles = [track.title for track in tracks]
    legend_lines = -(-len(result.labels) // _legend_columns(result)) * (len(tracks) > 1)
    figure = _figure(0.6 + 0.24 * len(titles) + 0.18 * legend_lines)
    axes = _row_axes(figure.add_subplot(), titles, "time (s)" if result.has_rate else "frame")
    per_frame = (bouts["duration"] / bouts["frames"]).to_numpy()[:, None]
    x = bouts[["start", "start", "stop", "stop"]].to_numpy() * per_frame
    corners = np.stack([x, rows[:, None] + [-0.4, 0.4, 0.4, -0.4]], axis=-1)
    colors, many = theme.class_colors(bouts["label"]), len(bouts) > _MOST_DRAWN_AS_SHAPES
    axes.add_collection(PolyCollection(list(corners), facecolors=colors, linewidths=0, rasterized=many))
    axes.set_xlim(0, x.max())
    if len(tracks) > 1:
        _class_legend(figure, result)
    return _lettered(figure)


def durations(result: Result) -> Figure:
    """How long each class's bouts last: the median, the quartiles, and bouts from shortest to longest."""
    lasting = {key: own.to_numpy() for key, own in result.bouts.groupby(["agent", "label"])["duration"]}
    figure = _figure(0.7 + 0.27 * len(lasting))
    titles = [
        f"{_class_title(result, label, agent)}  (n = {len(own)})" for (agent, label), own in lasting.items()
    ]
    axes = _row_axes(figure.add_subplot(), titles, f"duration of a bout ({result.unit})")
    colors, rows = theme.class_colors(label for _, label in lasting), np.arange(len(lasting))
    low, median, high = np.array([np.quantile(own, [0.25, 0.5, 0.75]) for own in lasting.values()]).T
    axes.hlines(rows, low, high, colors, linewidth=11, alpha=0.35, capstyle="butt")
    axes.vlines(median, rows - 0.36, rows + 0.36, _INK, linewidth=1.4, zorder=3)
    shares = [np.linspace(0, 1, min(len(own), _MOST_DOTS)) for own in lasting.values()]
    dots = [np.quantile(own, at, method="nearest") for own, at in zip(lasting.values(), shares, strict=True)]
    which = np.repeat(rows, list(map(len, dots)))
    jitter = np.random.default_rng(0).uniform(-0.22, 0.22, len(which))
    axes.scatter(np.concatenate(dots), which + jitter, 8, np.array(colors)[which], linewidths=0)
    if result.bouts["duration"].max() > 30 * median.min():
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 3)), minor_locator=NullLocator())
        axes.xaxis.set_major_formatter("{x:g}")
    else:
        axes.set_xlim(left=0)
    return _lettered(figure)


def transition_graph(result: Result) -> Figure:
    """Which class follows which, bout to bout, over all recordings. There is a graph for each agent."""
    steps, agents = tables.transitions_table(result.bouts, ["agent"]), result.agents
    figure = _figure(3.7 - 0.3 * (len(agents) > 1) + 0.18 * -(-len(result.labels) // _legend_columns(result)))
    for axes, agent in zip(figure.subplots(1, len(agents), squeeze=False)[0], agents, strict=True):
        frames = result.bouts[result.bouts["agent"] == agent].groupby("label")["frames"].sum()
        places = dict(
            zip(frames.index, 1j * np.exp(-2j * np.pi * np.arange(len(frames)) / len(frames)), strict=True)
        )
        places = {label: at + at.real * 0.6 * (len(agents) == 1) for label, at in places.items()}
        across = dict(min(1, 14 / len(frames)) * (13 + 17 * np.sqrt(frames / frames.max())))
        own = steps[(steps["agent"] == agent) & (steps["probability"] >= _RAREST_ARROW)]
        for step in own.nlargest(_MOST_ARROWS, "count").itertuples():
            ends = (step.from_label, step.to_label)
            weight = step.count / own["count"].max()
            _arrow(axes, [places[c] for c in ends], [across[c] for c in ends], weight, step)
        colors, centres = theme.class_colors(places), np.array(list(places.values()))
        axes.scatter(centres.real, centres.imag, np.square(list(across.values())), colors, zorder=3)
        for (label, at), color in zip(places.items(), colors, strict=True):
            axes.text(
                at.real, at.imag, label, ha="center", va="center_baseline", c=theme.text_color_on(color)
            )
        axes.set(
            xlim=(-(wide := 1.2 + 0.6 * (len(agents) == 1)), wide),
            ylim=(-1.2, 1.2),
            aspect=1,
            title=shortened(one_line(agent), 30),
        )
        axes.set_axis_off()
    _class_legend(figure, result)
    return _lettered(figure)


def group_comparison(result: Result) -> Figure:
    """Each class's share of time and median bout: a dot per recording, each group's mean and 95% interval."""
    units = result.units
    keys = sorted(set(zip(units["agent"], units["label"], strict=True)))
    groups = sorted(units["group"].unique(), key=[*result.group_patterns, OTHERS, ALL].index)
    figure = _figure(1.0 + (0.14 + 0.12 * len(groups)) * len(keys))
    titles = [_class_title(result, label, agent) for agent, label in keys]
    left, right = figure.subplots(1, 2)
    _row_axes(left, titles, "share of time").xaxis.set_major_formatter(PercentFormatter(1))
    _row_axes(right, [""] * len(keys), f"median bout ({result.unit})")
    summary, row_of = (
        tables.groups_table(units, {"share": "share", "median": "median"}),
        {k: i for i, k in enumerate(keys)},
    )
    handles = {}
    for number, group in enumerate(groups):
        color, shift = _GROUP_COLORS[number % len(_GROUP_COLORS)], 0.75 * ((number + 0.5) / len(groups) - 0.5)
        own = units[units["group"] == group]
        for axes, measure in ((left, "share"), (right, "median")):
            means = summary[(summary["group"] == group) & (summary["measure"] == measure)]
            dots, rows = (
                np.array([row_of[key] for key in zip(part["agent"], part["label"], strict=True)]) + shift
                for part in (own, means)
            )
            axes.scatter(own[measure], dots, 12, color, alpha=0.35, linewidths=0, clip_on=False)
            axes.hlines(rows, means["ci95_low"], means["ci95_high"], color, linewidth=1)
            label = f"{shortened(one_line(group), 30)} (n = {own['recording'].nunique()})"
            mark = axes.scatter(means["mean"], rows, 16, color, marker="Dos^vP"[number % 6], zorder=3)
        handles[mark] = label
    for axes, measure in ((left, "share"), (right, "median")):
        highest = summary.loc[summary["measure"] == measure, "ci95_high"].max()
        # The interval of two recordings can be many times as wide as anything measured.
        axes.set_xlim(0, 1.05 * np.fmax(units[measure].max(), min(highest, 2 * units[measure].max())))
    _legend(figure, list(handles), list(handles.values()), columns=min(len(groups), 3))
    return _lettered(figure)


class PaperFigure(NamedTuple):
    title: str
    draw: Callable[[Result], Figure]
    caption: str


FIGURES = {
    "ethogram": PaperFigure("Ethogram", ethogram, "Each bar is a bout: an unbroken stretch of one class."),
    "durations": PaperFigure(
        "Durations",
        durations,
        "The line is the median and the band the middle half. "
        f"Each dot is a bout; of more than {_MOST_DOTS}, an even selection from shortest to longest.",
    ),
    "transitions": PaperFigure(
        "Transitions",
        transition_graph,
        "Bout to bout, over all recordings. An arrow's width is its count, and its number the share of the "
        f"steps that leave its class; those under {_RAREST_ARROW} and all but the {_MOST_ARROWS} "
        "commonest are left out. A larger circle has more time.",
    ),
    "groups": PaperFigure(
        "Groups",
        group_comparison,
        "Each dot is a recording. The marks are a group's mean and its 95% interval by Student's t.",
    ),
}
"""By the stem of their files."""


def figures_for(result: Result) -> list[str]:
    """The names in `FIGURES` that make sense: one recording has no spread."""
    return [name for name in FIGURES if name != "groups" or result.units["recording"].nunique() > 1]


def rendered(result: Result, name: str, kind: str) -> bytes:
    """One of `FIGURES` as "svg", whose text stays editable, or as "png" at 300 dots per inch."""
    with _DRAWING, matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        if kind == "svg":  # whatever shows it will look for the letter in its own fonts
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        FIGURES[name].draw(result).savefig(file := io.BytesIO(), format=kind, dpi=300, facecolor="white")
    return file.getvalue()


def _figure(height: float) -> Figure:
    return Figure((_WIDTH, min(height, _TALLEST)), layout="constrained")


def _row_axes(axes: Any, titles: Sequence[str], x_label: str) -> Any:
    every = -(-len(titles) // 100)
    axes.set_yticks(range(len(titles))[::every], [shortened(one_line(t), 48) for t in titles[::every]])
    axes.set(ylim=(len(titles) - 0.4, -0.6), xlabel=x_label, axisbelow=True)
    axes.spines[["left", "top", "right"]].set_visible(False)
    axes.tick_params("y", length=0)
    axes.tick_params(labelsize=_POINTS)
    axes.locator_params("x", nbins=6)
    axes.grid(axis="x", color=_FAINT, linewidth=0.6)
    return axes


def _arrow(axes: Any, ends: list[complex], across: list[float], weight: float, step: Any) -> None:
    bend, color = 0.16, theme.class_color(step.from_label)
    look: dict[str, Any] = {
        "arrowstyle": "-|>",
        "mutation_scale": 7 + 5 * weight,
        "linewidth": 0.6 + 2.6 * weight,
    }
    look |= {"shrinkA": across[0] / 2 + 1, "shrinkB": across[1] / 2 + 2}
    tail, head = [(end.real, end.imag) for end in ends]
    axes.add_artist(FancyArrowPatch(tail, head, connectionstyle=f"arc3,rad={bend}", color=color, **look))
    # On the curve, and off its middle, where arrows through the centre would pile their numbers up.
    share, chord = 0.4, ends[1] - ends[0]
    at = ends[0] + share * chord - 2j * share * (1 - share) * bend * chord
    box = {"facecolor": "white", "edgecolor": "none", "pad": 0.6, "alpha": 0.85}
    axes.text(
        at.real, at.imag, f"{step.probability:.2f}", ha="center", va="center", bbox=box, size=_POINTS - 2
    )


def _class_title(result: Result, label: int, agent: str = "") -> str:
    name = f"{label}: {shortened(result.names[label], 28)}" if label in result.names else f"class {label}"
    return f"{shortened(agent, 10)} {name}".strip()


def _legend_columns(result: Result) -> int:
    longest = max(len(_class_title(result, label)) for label in result.labels)
    return min(len(result.labels), 108 // (longest + 6))


def _class_legend(figure: Figure, result: Result) -> None:
    patches = [Patch(color=theme.class_color(label)) for label in result.labels]
    _legend(
        figure, patches, [_class_title(result, c) for c in result.labels], columns=_legend_columns(result)
    )


def _legend(figure: Figure, handles: Sequence[Any], labels: Sequence[str], columns: int) -> None:
    look: dict[str, Any] = {"frameon": False, "fontsize": _POINTS, "handlelength": 1, "columnspacing": 1.4}
    figure.legend(handles, labels, loc="outside lower center", ncols=columns, **look)


def _lettered(figure: Figure) -> Figure:
    """`figure` in fonts for many scripts, and with a dollar sign in a name left as it is."""
    for text in figure.findobj(Text):
        text.set_fontfamily([*font_families(), "sans-serif"])
        text.set_fontsize(min(float(text.get_fontsize()), _POINTS))
        text.set_parse_math(False)
    return figure
