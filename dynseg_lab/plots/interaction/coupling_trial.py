"""Coupled against uncoupled fits as the data gets worse, with every seed shown."""

from typing import Any

from dynseg_lab.plots import theme

_MEASURES = {"commands": "Commands", "movements": "Movements", "rules": "Rules"}
_MODELS = {True: ("coupled", theme.ACCENT, "circle", "solid"), False: ("uncoupled", theme.BAD, "x", "dashed")}


class TrialPlot:
    """One chart per measure of ``FlagScore``: a mark for each fit, and a line through the means."""

    def __init__(self) -> None:
        columns = ("level", *_MEASURES)
        self._fits = {on: theme.source(*columns, name=f"{look[0]} fits") for on, look in _MODELS.items()}
        self._means = {on: theme.source(*columns) for on in _MODELS}
        self._charts = []
        for measure, title in _MEASURES.items():
            spans: dict[str, Any] = {"x_range": (0, 1), "y_range": (-0.04, 1.04), "frame_height": 200}
            plot, lines = theme.figure(title, " ", "share that is right", height=295, **spans), {}
            for on, (label, color, marker, dash) in _MODELS.items():
                look = {"color": color, "line_width": 2}
                plot.scatter(
                    "level", measure, source=self._fits[on], marker=marker, size=7, alpha=0.5, **look
                )
                lines[label] = plot.line("level", measure, source=self._means[on], line_dash=dash, **look)
            theme.legend(plot, lines)
            self._charts.append(plot)
        self.layout = theme.row(*self._charts)

    def show(self, table: Any, label: str, highest: float) -> None:
        """`table` is a DataFrame with a row per fit: ``level``, ``coupling`` and the measures."""
        for on in _MODELS:
            own = table[table["coupling"] == on][["level", *_MEASURES]].astype(float)
            means = own.groupby("level", as_index=False).mean()
            # The two models' marks stand a little apart, so that neither hides the other.
            own["level"] += highest * (-0.025 if on else 0.025)
            for source, rows in ((self._fits[on], own), (self._means[on], means)):
                source.data = {name: rows[name].to_numpy() for name in rows}
        for plot in self._charts:
            plot.xaxis.axis_label = label
            theme.set_range(plot.x_range, 0, highest, pad=0.08)
