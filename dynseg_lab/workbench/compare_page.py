"""Step 4: two pinned runs, one above the other."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.workbench.comparison import Comparison, facts
from dynseg_lab.workbench.markup import box, fragment
from dynseg_lab.workbench.names import NameBook
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.take_choice import TakeChoice

_CLEAR = "#00000000"


class ComparePage(ipywidgets.VBox):
    """A side that is not pinned shows the current run. `pin` takes "A" or "B", `restore` a run to go back to.

    Attributes:
        pins: The pinned runs, by "A" and "B".
    """

    def __init__(
        self,
        names: NameBook,
        guarded: Callable[..., Any],
        pin: Callable[[str], None],
        restore: Callable[[BenchRun], None],
    ) -> None:
        self._names = names
        self.pins: dict[str, BenchRun] = {}
        self._run: BenchRun | None = None
        self._facts = {slot: ipywidgets.HTML() for slot in "AB"}
        self._back = {slot: controls.button(f"Go back to {slot}") for slot in "AB"}
        cards = []
        for slot in "AB":
            keep = controls.button(f"Pin the current run as {slot}")
            keep.on_click(guarded(lambda _, slot=slot: pin(slot)))
            self._back[slot].on_click(guarded(lambda _, slot=slot: restore(self.pins[slot])))
            cards.append(box("bench-pin", self._facts[slot], controls.row(keep, self._back[slot])))
        self.take, self._verdict = TakeChoice(guarded(self._draw)), controls.Note()
        self._timeline = Timeline(name="compared")
        view = LiveView(self._timeline.figure)
        super().__init__([box("bench-pins", *cards), controls.row(self.take, self._verdict), view])

    def show_run(self, run: BenchRun) -> None:
        self._run = run
        for slot, other in ("AB", "BA"):
            title = slot if slot in self.pins else f"{slot} (not pinned: the current run)"
            self._facts[slot].value = fragment(
                "pinned", title, facts(self.pins.get(slot, run), self.pins.get(other, run))
            )
            self._back[slot].disabled = self.pins.get(slot, run) is run
        self.take.offer([take.name for take in self.pins.get("A", run).dataset.takes])
        self._draw()

    def _draw(self) -> None:
        if self._run is None:
            return
        both = Comparison(self.pins.get("A", self._run), self.pins.get("B", self._run))
        advice = "Pin this run as A, change a setting or the model under Tune, and come back."
        self._verdict.say(advice if both.a is both.b else both.verdict)
        rows: dict[str, Segmentation] = {}
        places = [place for place in both.a.found | both.matched if place[0] == self.take.value]
        marks = []
        for place in places:
            parts = {
                "A": both.a.found.get(place),
                "B": both.matched.get(place),
                "differ": both.differences(place),
                "true": both.a.truth.get(place),
            }
            for name, part in parts.items():
                if part is not None:
                    marks += [len(rows)] * (name == "differ")
                    rows[f"{place[1]} {name}".strip()] = part
        self._timeline.show(
            rows, self._names.of(both.a) if both.aligned else None, seconds=both.a.result.has_rate
        )
        bars = dict(self._timeline.bars.data)
        marked, differs = np.isin(bars["row"], marks), bars["label"] == 1
        self._timeline.bars.data = bars | {
            "color": np.where(marked, np.where(differs, theme.INK, _CLEAR), bars["color"]),
            "ink": np.where(marked, _CLEAR, bars["ink"]),
            "name": np.where(marked, np.where(differs, "differs", "agrees"), bars["name"]),
            "top": bars["top"] + 0.25 * marked,
            "bottom": bars["bottom"] - 0.25 * marked,
        }
