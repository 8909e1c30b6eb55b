"""Step 7: name the classes, and take the result away as files, as code, or to new recordings."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.plots import theme
from dynseg_lab.plots.report_cards import class_cards
from dynseg_lab.results.result import Result
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.exports import archive_of, export
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import box, fragment
from dynseg_lab.workbench.names import NameBook
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.store import Store
from dynseg_lab.workbench.transfer import CodeBox, Downloads

_ON_THEIR_OWN = ("segments.csv", "model.dynseg", "report.html")
_WHAT = (
    "Writes the segments as CSV, TextGrid and ELAN, the tables and figures, the model, a report and the code."
)


class ExportPage(ipywidgets.VBox):
    """`renamed` is called when a class gets a name, and `label_others` to keep the model for new recordings.

    Attributes:
        folders: The exports so far.
        fields: The text box of each class, by its number.
    """

    def __init__(
        self,
        store: Store,
        names: NameBook,
        outcome: Callable[[BenchRun], Result],
        guarded: Callable[..., Any],
        renamed: Callable[[], None],
        label_others: Callable[[], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._store, self._names, self._outcome = store, names, outcome
        self._guarded, self._renamed, self._failed = guarded, renamed, failed
        self.runner, self._hold_callbacks = Runner(), HoldCallbacks()
        self.folders: list[Path] = []
        self.fields: dict[int, Any] = {}
        self._run: BenchRun | None = None
        self._exported: Result | None = None
        self._omissions: list[str] = []
        self._cards: dict[int, Any] = {}
        self._grid, self._code, self._downloads = box("bench-cards"), CodeBox(), Downloads()
        self.movies = controls.toggle("with marked video", tooltip="An MP4 that shows each frame's class")
        start = controls.button("Export", button_style="primary")
        start.on_click(guarded(lambda _: self.start()))
        keep = controls.button("Label new recordings", tooltip="With this model and these names")
        keep.on_click(guarded(lambda _: label_others()))
        keep.layout.margin = "2px 2px 2px auto"
        self._note = controls.Note().add_class("soft")
        super().__init__(
            [self._grid, controls.row(start, self.movies, self._downloads, keep), self._note, self._code]
        )

    def show_run(self, run: BenchRun) -> None:
        if run is not self._run:
            # A class that both agents use is shown as the last of them does it.
            cards = {
                card.label: card for agent in run.result.agents for card in class_cards(run.result, agent)
            }
            names = self._names.of(run)
            for label, card in cards.items():
                self._card(label).children[1].value = fragment("card", card, theme.class_color(label))
                with self._hold_callbacks:
                    self.fields[label].value = names.get(label, "")
                self.fields[label].placeholder = card.name or "name this class"
            self._grid.children = [self._cards[label] for label in sorted(cards)]
            self._run = run
            controls.set_visible(self.movies, run.dataset.takes[0].video is not None)
        self._explain()
        self._code.code = run.code(self._store, self._outcome(run))

    def start(self) -> None:
        """Export the run on show."""
        if (run := self._run) is None:
            raise InputError("There is no result to export yet. Load some data first.")
        outcome, with_movies = (
            self._outcome(run),
            self.movies.value and run.dataset.takes[0].video is not None,
        )

        def offer(written: tuple[Path, list[str]]) -> None:
            folder, self._omissions = written
            self.folders.append(folder)
            self._exported = outcome
            singles = {name: partial(folder.joinpath, name) for name in _ON_THEIR_OWN}
            self._downloads.offer({"Download all (zip)": partial(archive_of, folder)} | singles)
            self._explain()

        extras = ["textgrid", "elan", "svg", "png", *["video"] * with_movies]
        work = partial(export, outcome, run.code(self._store, outcome), self._store, extras)
        self.runner.submit(work, self._guarded(offer), self._failed)

    def _explain(self) -> None:
        assert self._run is not None
        self._downloads.stale = stale = self._exported not in (None, self._outcome(self._run))
        if self._exported is None:
            lines = [_WHAT]
        elif not stale:
            lines = [
                f"Written to {self.folders[-1]}",
                "On a temporary server such as Binder, download it now.",
            ]
            lines += [f"Not every file could be written. {reason}" for reason in self._omissions]
        else:
            lines = ["These downloads are from before your last change. Press Export for the present result."]
        self._note.say("\n".join(lines))

    def _card(self, label: int) -> Any:
        if label not in self._cards:
            field = self.fields[label] = ipywidgets.Text(continuous_update=False)
            self._hold_callbacks.listen(field, self._guarded(lambda text: self._name(label, text)))
            color = theme.class_color(label)
            badge = ipywidgets.HTML(fragment("badge", label, color, theme.text_color_on(color)))
            self._cards[label] = box("bench-card", ipywidgets.HBox([badge, field]), ipywidgets.HTML())
        return self._cards[label]

    def _name(self, label: int, text: str) -> None:
        if self._run is not None:
            self._names.give(self._run, label, text)
            self._renamed()
