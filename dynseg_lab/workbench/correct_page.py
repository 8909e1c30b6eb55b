"""Step 5: merge and split classes, move boundaries and relabel frames, with undo."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.results import SegmentTrack
from dynseg_lab.core.wording import counted
from dynseg_lab.plots.lanes import shortened
from dynseg_lab.results.result import Result
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag
from dynseg_lab.workbench.corrections import Corrections
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.runs import BenchRun, Place
from dynseg_lab.workbench.settings import model_label
from dynseg_lab.workbench.stage import Stage

_HOW = "Drag a boundary on the timeline to move it. Tap a segment to choose it and its class."


class CorrectPage(ipywidgets.VBox):
    """The controls above the `Stage`.

    Args:
        present: Called with the run that a correction, an undo or a redo gives.
        go_back: Called with a corrected run of other settings.

    Attributes:
        chosen, partner: The class to split or merge into, and the one to merge.
        start, stop, target: The frames to relabel, and their new class.
    """

    def __init__(
        self,
        stage: Stage,
        corrections: Corrections,
        outcome: Callable[[BenchRun], Result],
        guarded: Callable[..., Any],
        present: Callable[[BenchRun], None],
        go_back: Callable[[BenchRun], None],
    ) -> None:
        self._stage, self._corrections, self._outcome, self._present = stage, corrections, outcome, present
        self._run: BenchRun | None = None
        self._place: Place | None = None
        self._is_open = False

        def button(label: str, action: Callable[[], object], tooltip: str = "") -> Any:
            made = controls.button(label, tooltip=tooltip)
            made.on_click(guarded(lambda _: action()))
            return made

        self.chosen, self.partner, self.target = (
            controls.choice(label, {"room for a name": 0}) for label in ("class", "or merge with", "as")
        )
        self.start, self.stop = (
            ipywidgets.IntText(
                description=label, style={"description_width": "initial"}, layout={"width": width}
            )
            for label, width in (("frames", "120px"), ("up to", "112px"))
        )
        split = button(
            "Split in two", lambda: self.correct("split", self.chosen.value), "By how its segments look"
        )
        merge = button("Merge", lambda: self.correct("merge", self.chosen.value, self.partner.value))
        self._undo = button("Undo", lambda: present(corrections.undo(self._shown)))
        self._redo = button("Redo", lambda: present(corrections.redo(self._shown)))
        self._undo.layout.margin = "2px 2px 2px auto"
        self._note, self._elsewhere = controls.Note(_HOW).add_class("soft"), box("bench-elsewhere")
        self._go_back = lambda run: button(_describe(run), lambda: go_back(run))
        super().__init__(
            [
                controls.row(self.chosen, split, self.partner, merge, self._undo, self._redo),
                controls.row(self.start, self.stop, self.target, button("Relabel", self.relabel), stage.take),
                self._note,
                self._elsewhere,
            ]
        )
        stage.view.on_tap(stage.plot.timeline.figure, self.tap)
        stage.view.on_drag(stage.plot.timeline.figure, self.drag)

    def set_open(self, is_open: bool) -> None:
        """While the page is open, a drag on the timeline moves a boundary and does not pan."""
        self._is_open = is_open
        self._stage.plot.timeline.figure.toolbar.active_drag = None if is_open else "auto"
        self._stage.outline(None)

    def show_run(self, run: BenchRun) -> None:
        self._run, names = run, self._outcome(run).names
        titles = [
            (shortened(f"{c}: {names[c]}" if c in names else f"class {c}", 24), c) for c in run.result.labels
        ]
        _offer(self.chosen, titles, 0)
        _offer(self.partner, titles, -1)
        _offer(self.target, [*titles, ("a new class", run.result.unused_label)], 0)
        self._undo.disabled, self._redo.disabled = run.before is None, not self._corrections.can_redo(run)
        edits = run.result.edits
        self._note.say(f"{edits[-1].description} Corrected segments are underlined." if edits else _HOW)
        others = [kept for kept in self._corrections.latest if kept is not run]
        for old in self._elsewhere.children:
            old.close()
        self._elsewhere.children = list(map(self._go_back, others))

    def correct(self, method: str, *arguments: object) -> None:
        """Apply a method of `Result` to the run on show."""
        self._present(self._corrections.make(self._shown, method, *arguments))

    def relabel(self) -> None:
        """Give the chosen frames, in the row last tapped or else the take in view, the chosen class."""
        own = [place for place in self._shown.found if place[0] == self._stage.take.value]
        track = self._track(self._place if self._place in own else own[-1])
        self.correct(
            "relabel", track.position, self.start.value, self.stop.value, self.target.value, track.agent
        )

    def tap(self, x: float, y: float) -> None:
        if (place := self._place_at(y)) is not None:
            self._place, part = place, self._shown.found[place]
            index = min(int(np.searchsorted(part.stops, x * part.fps, "right")), len(part) - 1)
            self.start.value, self.stop.value = int(part.starts[index]), int(part.stops[index])
            self.chosen.value = int(part.labels[index])
            self._stage.outline(round(y), self.start.value / part.fps, self.stop.value / part.fps)

    def drag(self, drag: Drag) -> None:
        """Move the boundary nearest to where the drag began, as far as its neighbours reach."""
        if (place := self._place_at(drag.start_y)) is None or len(part := self._shown.found[place]) < 2:
            return
        index = int(np.abs(part.stops[:-1] - drag.start_x * part.fps).argmin())
        frame = int(part.stops[index])
        to = int(
            np.clip(
                round(frame + (drag.x - drag.start_x) * part.fps), part.starts[index], part.stops[index + 1]
            )
        )
        self._stage.outline(None if drag.last else round(drag.start_y), frame / part.fps, to / part.fps)
        if drag.last and to != frame:
            self.correct("move_boundary", place[0], frame, to, self._track(place).agent)

    @property
    def _shown(self) -> BenchRun:
        if self._run is None:
            raise InputError("There is no result to correct yet. Load some data first.")
        return self._run

    def _place_at(self, y: float) -> Place | None:
        rows = self._stage.rows if self._is_open else []
        place, is_truth = rows[round(y)] if 0 <= round(y) < len(rows) else (None, True)
        return None if is_truth else place

    def _track(self, place: Place) -> SegmentTrack:
        return self._shown.result.tracks[list(self._shown.found).index(place)]


def _offer(dropdown: Any, options: list[tuple[str, int]], default: int) -> None:
    value = dropdown.value
    if tuple(options) != dropdown.options:
        was_filled, dropdown.options = len(dropdown.options) > 1, options
        dropdown.value = value if was_filled and value in [own for _, own in options] else options[default][1]


def _describe(run: BenchRun) -> str:
    edits, classes = counted(len(run.result.edits), "correction"), len(run.uncorrected.result.labels)
    fit = f"{model_label(run.model_name)} with {counted(classes, 'class')}"
    return f"Go back to {edits} of {fit} on {shortened(run.dataset.title, 30)}"
