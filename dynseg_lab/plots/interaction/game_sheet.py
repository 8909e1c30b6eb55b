"""Two agents' words, motion and classes on one time axis: the paper's figure 3."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import fit_projection
from dynseg_lab.plots import theme
from dynseg_lab.plots.lanes import Lanes, label_rows
from dynseg_lab.plots.timeline import Timeline

Names = Mapping[str, Mapping[int, str]]
"""For each agent, its classes in words. A class that both use means something else in each."""

# The height of each kind of row, in pixels. The y axis counts pixels from the top.
_WORD, _CHANNEL, _BAR, _TRUTH, _GAP = 13, 18, 18, 7, 4
# Where a bar's text goes if it is not wanted.
_OUT_OF_SIGHT = -100
_MOST_WORDS, _MOST_CHANNELS, _MOST_POINTS = 8, 6, 20_000


class GameSheet:
    """For each agent: a row per word, a lane per channel, and a bar of classes with the truth beneath it.

    Attributes:
        timeline: Its ``figure`` is the sheet, and its ``bars`` and ``playhead`` can be animated.
    """

    def __init__(self, name: str = "sheet") -> None:
        self.timeline = Timeline(name=name, min_border_left=105)
        plot = self.timeline.figure
        plot.name = f"{name} figure"
        self._words = theme.source("start", "stop", "y", name=f"{name} words")
        look = {"color": theme.INK, "line_width": 6, "line_cap": "round", "alpha": 0.8}
        plot.segment("start", "y", "stop", "y", source=self._words, **look)
        self._motion = theme.source("x", "y", name=f"{name} motion")
        plot.multi_line("x", "y", source=self._motion, color=theme.INK, line_width=1.2)
        plot.ygrid.update(visible=True, ticker=plot.yaxis[0].ticker)
        self._bar_tops: dict[str, float] = {}
        self._truth: Mapping[str, Segmentation] = {}
        self._truth_names: Mapping[int, str] = {}

    def show(
        self,
        game: Interaction,
        *,
        with_classes: bool = True,
        truth: Mapping[str, Segmentation] | None = None,
        truth_names: Mapping[int, str] | None = None,
        like: Interaction | None = None,
    ) -> None:
        """Draw the words and motion, leaving room for `bar_columns`. `like` lends its rows and scales."""
        labels: dict[float, str] = {}
        marks, times, curves, y = [], [], [], 0.0
        self._truth, self._truth_names, self._bar_tops = truth or {}, truth_names or {}, {}
        for agent in game.agents:
            pattern = (like or game)[agent.name]
            vocabulary = _vocabulary(pattern)
            places = {text: y + _WORD * (i + 0.5) for i, text in enumerate(vocabulary)}
            labels |= {
                place: "other words" if text is None else f"“{text}”" for text, place in places.items()
            }
            placed = [(word, places.get(word.text, places.get(None))) for word in agent.words]
            marks += [(word.start, word.stop + 1e-3, place) for word, place in placed if place is not None]
            y += _WORD * len(places)
            if agent.motion is not None:
                values, names = _channels(agent)
                lanes = Lanes.around(np.vstack([values, _channels(pattern)[0]]) if like else values)
                every = slice(None, None, len(values) // _MOST_POINTS + 1)
                curves += list((y + _CHANNEL * (lanes.place(values[every]) + 0.5)).T.astype(np.float32))
                times += [agent.motion.times[every]] * len(names)
                labels |= {y + _CHANNEL * (i + 0.5): name for i, name in enumerate(names)}
                y += _CHANNEL * len(names)
            if with_classes:
                self._bar_tops[agent.name], labels[y + 2 + _BAR / 2] = y + 2, agent.name.upper()
                y += 2 + _BAR + _TRUTH * bool(truth)
            y += _GAP
        self._words.data = dict(zip(("start", "stop", "y"), np.reshape(marks, (-1, 3)).T.copy(), strict=True))
        self._motion.data = {"x": times, "y": curves}
        plot = self.timeline.figure
        theme.set_range(plot.x_range, 0, game.duration)
        theme.set_range(plot.y_range, y, 0)
        plot.update(frame_height=int(y), height=int(y) + 48)
        label_rows(plot.yaxis[0], list(labels.values()), list(labels), room=15)

    def bar_columns(self, found: Mapping[str, Segmentation], names: Names) -> dict[str, Any]:
        """The data of ``timeline.bars`` for each agent's segments, and the truth given to `show`."""
        columns = self.timeline.bar_columns([*found.values(), *self._truth.values()])
        by_row = [names.get(agent, {}) for agent in found] + [self._truth_names] * len(self._truth)
        columns = named_by_row(columns, by_row)
        tops = [self._bar_tops[agent] for agent in found]
        tops += [self._bar_tops[agent] + _BAR + 1 for agent in self._truth]
        rows = columns["row"].astype(int)
        top, is_truth = np.array(tops)[rows], rows >= len(found)
        bottom = top + np.where(is_truth, _TRUTH - 1, _BAR)
        middle = np.where(is_truth, _OUT_OF_SIGHT, (top + bottom) / 2)
        return faded_rest(columns | {"top": top, "bottom": bottom, "row": middle})


def named_by_row(columns: dict[str, Any], names: Sequence[Mapping[int, str]]) -> dict[str, Any]:
    """A timeline's columns with the class names of each bar's own row."""
    bars = zip(columns["row"].astype(int).tolist(), columns["label"].tolist(), strict=True)
    return columns | {"name": np.array([names[row].get(label, "") for row, label in bars])}


def faded_rest(columns: dict[str, Any]) -> dict[str, Any]:
    """A timeline's columns with rest, a negative label, faint and unnamed, so that actions stand out."""
    is_rest = columns["label"] < 0
    colors = np.where(is_rest, f"{theme.NO_CLASS}50", columns["color"])
    return columns | {"color": colors, "row": np.where(is_rest, _OUT_OF_SIGHT, columns["row"])}


def _vocabulary(agent: Agent) -> list[str | None]:
    """The commonest words, those that open an utterance first. None stands for all the others."""
    counts = Counter(word.text for word in agent.words)
    common = [text for text, _ in counts.most_common(_MOST_WORDS - (len(counts) > _MOST_WORDS))]
    stops = [-np.inf, *(word.stop for word in agent.words)]
    opening = Counter(w.text for w, stop in zip(agent.words, stops, strict=False) if w.start - stop > 0.6)
    common.sort(key=lambda text: (2 * opening[text] < counts[text], text))
    return [*common, *[None] * (len(counts) > len(common))]


def _channels(agent: Agent) -> tuple[Floats, list[str]]:
    """The motion as it is, or its first principal components if it has too many channels."""
    motion = agent.motion
    assert motion is not None
    if motion.n_channels <= _MOST_CHANNELS or (motion.channels and motion.n_channels <= 2 * _MOST_CHANNELS):
        return motion.values, list(motion.channels or (f"channel {i + 1}" for i in range(motion.n_channels)))
    values = fit_projection([motion], 3).transform(motion.values)
    return values, [f"component {i + 1}" for i in range(values.shape[1])]
