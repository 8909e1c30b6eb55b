"""What one agent's classes say about the other's: rules in words, the coupling matrix, and the lags."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import HoverTool

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.plots import theme
from dynseg_lab.plots.lanes import bare_axis, label_rows, shortened

MOST_RULES = 8
_INKS = ("#000000", "#ffffff")
_ACTION, _RESPONSE = (0.01, 0.3), (0.37, 0.75)


class RuleCard:
    """One line per rule, in the classes' colours. It is also the legend of the timelines.

    Attributes:
        lit: A source whose column ``row`` frames the rule in play.
    """

    def __init__(self, height: int, letters: int) -> None:
        self._letters = letters
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (4, -1), "min_border": 0}
        self.figure = plot = theme.canvas(height=height, **spans)
        self._chips = theme.source("left", "right", "middle", "row", "color", *_INKS, "tip", name="rules")
        chips = plot.hbar("row", 0.76, "left", "right", color="color", border_radius=6, source=self._chips)
        # One glyph for each ink: BokehJS can fail on text whose colours change in number.
        for ink in _INKS:
            plot.text("middle", "row", ink, source=self._chips, **theme.text_style(12, text_color=ink))
        plot.add_tools(HoverTool(renderers=[chips], tooltips="@tip", visible=False))
        self._texts = theme.source("x", "row", "text", name="rule texts")
        plot.text("x", "row", "text", source=self._texts, **theme.text_style(12))
        self._heading = theme.source("x", "text")
        plot.text("x", -0.9, "text", source=self._heading, **theme.text_style(12, text_font_style="bold"))
        self.lit = theme.source("row", name="lit rule")
        frame = {"fill_color": None, "line_color": theme.INK, "line_width": 1.5, "border_radius": 7}
        plot.hbar("row", 0.96, 0.003, 0.995, source=self.lit, level="overlay", **frame)

    def show(self, rules: Any, sentences: Sequence[str], labels: Ints) -> None:
        """`rules` are rows of ``CoupledGPHSMM.rules``. Class c is coloured as ``labels[c]``."""
        chips, texts = [], []
        for i, (rule, sentence) in enumerate(zip(rules, sentences, strict=True)):
            # Where there is room, each side also says whose action it is.
            who = "{}: {}" if self._letters > 100 else "{1}"
            sides = (
                (_ACTION, rule.action, who.format(rule.agent, rule.action_name)),
                (_RESPONSE, rule.response, who.format(rule.responder, rule.response_name)),
            )
            for (left, right), c, name in sides:
                color = theme.class_color(labels[c])
                text = shortened(name, int(self._letters * (right - left)))
                inked = [text * (ink == theme.text_color_on(color)) for ink in _INKS]
                chips.append((left, right, (left + right) / 2, i, color, *inked, sentence))
            link, lag = ("+", "together") if rule.together else ("→", f"{rule.lag:.2f} s")
            texts += [(0.335, i, link), (0.815, i, f"{rule.probability:.0%}"), (0.93, i, lag)]
        self._fill(chips, texts or [(0.5, 1.5, "No action is reliably answered.")], len(sentences))
        roles = ["With", "goes"] if any(rule.together for rule in rules) else ["After", "the answer is"]
        self._heading.data = {"x": [0.155, 0.56, 0.815, 0.93], "text": [*roles, "share", "lag"]}

    def say(self, text: str) -> None:
        """A message in place of the rules."""
        self._fill([], [(0.5, 1.2, text)], 0)
        self._heading.data = {"x": [], "text": []}

    def _fill(self, chips: list[Any], texts: list[Any], count: int) -> None:
        for source, rows in ((self._chips, chips), (self._texts, texts)):
            source.data = {name: [entry[i] for entry in rows] for i, name in enumerate(source.data)}
        theme.set_range(self.figure.y_range, max(count, 4) - 0.4, -1.4)


def in_reading_order(labels: Ints, names: Sequence[str]) -> Ints:
    """The order in which to list classes: rest, a negative label, and then by name."""
    return np.lexsort((np.array(names), labels >= 0))


class ClassMatrix:
    """A number for each pair of one agent's class (rows) and its partner's (columns)."""

    def __init__(self, name: str, height: int) -> None:
        spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (1, 0), "frame_height": height}
        self.figure = plot = theme.figure(" ", height=height + 84, min_border_left=135, **spans)
        plot.grid.visible = False
        bare_axis(plot.yaxis[0])
        bare_axis(plot.xaxis[0]).major_label_orientation = 0.45
        self.cells = theme.source("column", "row", "color", "alpha", "text", name=name)
        plot.rect(
            "column", "row", 0.95, 0.92, color="color", alpha="alpha", line_color=None, source=self.cells
        )
        plot.text("column", "row", "text", source=self.cells, **theme.text_style(11))

    def show(self, title: str, rows: Mapping[int, str], columns: Sequence[str]) -> None:
        """Lay the matrix out, empty. `rows` holds each row's name by the label that colours it."""
        down, across = np.divmod(np.arange(len(rows) * len(columns)), len(columns))
        colors = np.array(theme.class_colors(rows))[down]
        blank = {"alpha": np.zeros(len(down)), "text": [""] * len(down)}
        self.cells.data = {"column": across, "row": down, "color": colors, **blank}
        plot = self.figure
        plot.title.text = theme.plain(title)
        theme.set_range(plot.x_range, -0.5, len(columns) - 0.5)
        theme.set_range(plot.y_range, len(rows) - 0.5, -0.5)
        label_rows(plot.yaxis[0], list(rows.values()))
        label_rows(plot.xaxis[0], columns, room=13)

    @staticmethod
    def values(shares: Floats, texts: Any) -> dict[str, np.ndarray]:
        """The columns that fill the cells, from (..., rows, columns) shares of 1 and their texts."""
        flat = (*shares.shape[:-2], -1)
        return {"alpha": 0.06 + 0.64 * shares.reshape(flat), "text": np.reshape(texts, flat)}


class CouplingPlot:
    """Equation 20 as a matrix, beside the lags that were drawn for the segments of each row."""

    def __init__(self, height: int) -> None:
        self._matrix = ClassMatrix("coupling", height)
        spans: dict[str, Any] = {
            "x_range": (-1, 1),
            "y_range": self._matrix.figure.y_range,
            "frame_align": False,
        }
        label = "lag d from the segment's end (s)"
        self._strip = plot = theme.figure(
            "Drawn lags, one per segment",
            label,
            height=height + 65,
            width=300,
            **spans,
        )
        plot.yaxis.visible = plot.ygrid.visible = False
        plot.vspan(x=[0], color=theme.INK, alpha=0.5)
        self._lags = theme.source("lag", "row", "color", name="lags")
        look = {"color": "color", "alpha": 0.8, "line_color": theme.INK, "line_alpha": 0.4, "size": 7}
        plot.scatter("lag", "row", source=self._lags, **look)
        self.layout = theme.row(self._matrix.figure, plot)

    def show(self, model: Any, agent: str, labels: Ints) -> None:
        """How `agent` of a ``CoupledGPHSMM`` depends on its partner. Class c is coloured as ``labels[c]``."""
        (partner,) = set(model.agents_) - {agent}
        mine, theirs = model.names_for(agent), model.names_for(partner)
        own, other = (
            np.array(list(names))[in_reading_order(labels[list(names)], list(names.values()))]
            for names in (mine, theirs)
        )
        table = model.coupling_[agent][np.ix_(other, own)].T
        title = f"P({agent}'s class, by row | {partner}'s class)"
        self._matrix.show(title, {int(labels[c]): mine[c] for c in own}, [theirs[c] for c in other])
        texts = (
            np.where(table >= 0.05, np.char.mod("%.2f", table), "")
            if len(other) <= 12
            else np.full(table.shape, "")
        )
        self._matrix.cells.data = dict(self._matrix.cells.data) | self._matrix.values(table, texts)

        lags = np.concatenate([game[agent] for game in model.lags_])
        classes = np.concatenate([game[agent].labels for game in model.segmentations_])[np.isfinite(lags)]
        rows = (classes[:, None] == own).argmax(axis=1) + np.random.default_rng(0).uniform(
            -0.3, 0.3, len(classes)
        )
        self._lags.data = {
            "lag": lags[np.isfinite(lags)],
            "row": rows,
            "color": theme.class_colors(labels[classes]),
        }
        reach = model.max_lag_ / model.segmentations_[0][agent].fps
        theme.set_range(self._strip.x_range, -reach, reach, pad=0.03)
