"""Step 5: name the classes, and take the result away as files or as code."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.results import tracks
from dynseg_lab.inputs import agents_of
from dynseg_lab.plots import theme
from dynseg_lab.plots.report_cards import Card, class_cards
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.exports import archive_of, export
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import box, fragment
from dynseg_lab.workbench.names import ClassNames
from dynseg_lab.workbench.runs import Run
from dynseg_lab.workbench.store import Store
from dynseg_lab.workbench.transfer import CodeBox, Downloads

_ON_THEIR_OWN = ("segments.csv", "model.dynseg", "report.html")


class ExportPage(ipywidgets.VBox):
    """`renamed` is called when a class gets a name.

    Attributes:
        folders: The exports so far.
        fields: The text box of each class, by its number.
    """

    def __init__(
        self,
        store: Store,
        names: ClassNames,
        guarded: Callable[..., Any],
        renamed: Callable[[], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._store, self._names, self._guarded, self._renamed = store, names, guarded, renamed
        self._failed, self.runner, self._hold_callbacks = failed, Runner(), HoldCallbacks()
        self.folders: list[Path] = []
        self.fields: dict[int, Any] = {}
        self._run: Run | None = None
        self._exported: tuple[Run, dict[int, str]] | None = None
        self._cards: dict[int, Any] = {}
        self._grid, self._code, self._downloads = box("bench-cards"), CodeBox(), Downloads()
        self.movies = controls.toggle("with marked video", tooltip="An MP4 that shows each frame's class")
        start = controls.button("Export", button_style="primary")
        start.on_click(guarded(lambda _: self.start()))
        self._note = controls.Note().add_class("soft")
        super().__init__(
            [self._grid, controls.row(start, self.movies, self._downloads), self._note, self._code]
        )

    def show_run(self, run: Run) -> None:
        names = self._names.of(run)
        if run is not self._run:
            suggestions = dict(enumerate(getattr(run.model, "class_names_", ())))
            for label, card in (cards := _cards(run)).items():
                self._card(label).children[1].value = fragment("card", card, theme.class_color(label))
                with self._hold_callbacks:
                    self.fields[label].value = names.get(label, "")
                self.fields[label].placeholder = suggestions.get(label, "name this class")
            self._grid.children = [self._cards[label] for label in sorted(cards)]
            self._run = run
            controls.set_visible(self.movies, run.dataset.takes[0].video is not None)
        self._explain()
        self._code.code = run.code(self._store, names)

    def start(self) -> None:
        """Export the run on show."""
        if (run := self._run) is None:
            raise InputError("There is no result to export yet. Load some data first.")
        names, movies = self._names.of(run), self.movies.value

        def offer(folder: Path) -> None:
            self.folders.append(folder)
            self._exported = run, names
            singles = {name: folder / name for name in _ON_THEIR_OWN}
            self._downloads.offer({"Download all (zip)": archive_of(folder)} | singles)
            self._explain()

        self.runner.submit(
            lambda progress, cancel: export(
                run, names, self._store, movies=movies, progress=progress, cancel=cancel
            ),
            self._guarded(offer),
            self._failed,
        )

    def _explain(self) -> None:
        stale = self._run is not None and self._exported not in (None, (self._run, self._names.of(self._run)))
        self._downloads.stale = stale
        if self._exported is None:
            text = "Writes the segments as CSV, TextGrid and ELAN, the model, a report and the code below."
        elif not stale:
            text = f"Written to {self.folders[-1]}\nOn a temporary server such as Binder, download it now."
        else:
            text = "These downloads are from before your last change. Press Export for the present result."
        self._note.say(text)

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


def _cards(run: Run) -> dict[int, Card]:
    """A card per class; one that both agents use is shown as the last of them does it."""
    items, found = run.dataset.given_to(run.model_name)[0], tracks(run.segmentations)
    parts = [(agents_of(items[track.position])[track.agent], track) for track in found]
    roles = dict.fromkeys(track.agent for track in found)
    return {
        card.label: card
        for role in roles
        for card in class_cards([part for part in parts if part[1].agent == role], None)
    }
