"""Step 1: bring data, see what was understood of it, and correct that."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.inputs import as_items
from dynseg_lab.plots.report import describe_input
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.upload import Upload
from dynseg_lab.workbench.box_editor import BoxEditor
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.examples import EXAMPLES
from dynseg_lab.workbench.files import readable, typed_paths
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import box, fragment
from dynseg_lab.workbench.reading import Reading, column_titles, in_workbench_terms, read
from dynseg_lab.workbench.runs import Run
from dynseg_lab.workbench.settings import Setting, spell
from dynseg_lab.workbench.store import Store
from dynseg_lab.workbench.transfer import Camera

_MOST_LISTED = 50
_NO_EXAMPLE = "Examples…"
_RATE, _GAP = Setting("the rate", (1.0,), ""), Setting("the gaps to fill", (1,), "")


@dataclass(frozen=True)
class _Findings:
    """What the page shows after an attempt to read. `rows` are as `describe_input` gives them."""

    caption: str
    rows: list[tuple[str, str, tuple[str, ...]]]
    reading: Reading | None = None
    titles: list[str | int] = field(default_factory=list)
    video: Path | None = None


Attempt = tuple[Dataset | InputError, _Findings]


class DataPage(ipywidgets.VBox):
    """Reads in the background, and calls `loaded` with each dataset or `failed` with each error.

    Attributes:
        reading: The files that were chosen last, even if they could not be read; None for other data.
    """

    def __init__(
        self,
        store: Store,
        guarded: Callable[..., Any],
        loaded: Callable[[Dataset], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._store, self._guarded, self._loaded, self._failed = store, guarded, loaded, failed
        self.reading: Reading | None = None
        self.runner, self._hold_callbacks, self._origin = Runner(), HoldCallbacks(), ""
        self._known: dict[str, Any] = {}
        self._findings: WeakKeyDictionary[Dataset, _Findings] = WeakKeyDictionary()

        self.path = controls.text("", placeholder="or a path, such as takes/*.mp4", width=220)
        self.example = controls.choice("", [_NO_EXAMPLE, *EXAMPLES])
        self.adding = controls.toggle("add to these", tooltip="New files join those already loaded")
        self.columns = ipywidgets.SelectMultiple(rows=9, layout={"width": "auto"})
        self.fields = {
            "fps": controls.text("rate (fps)", placeholder="auto", width=55),
            "max_gap": controls.text("fill gaps up to", placeholder="frames", width=50),
            "tier": controls.text("tier", placeholder="auto", width=70),
        }
        self.editor = BoxEditor(guarded, lambda boxes: self._change(boxes=boxes))
        self._caption, self._listing = controls.Note().add_class("soft"), ipywidgets.HTML()
        self._columns = box(
            "bench-side", controls.Note("Columns in use (Ctrl+click for several)"), self.columns
        )
        self._corrections = controls.row(*self.fields.values())
        self._preview = Timeline(title="The segments so far. Refine them under Tune.", name="preview")
        upload = Upload("Upload files", guarded(self.load_uploads))
        sources = controls.row(upload, Camera(), self.path, self.example, self.adding)
        understood = box("bench-column", self._listing, self._caption, self._corrections)
        body = box("bench-split", understood, self._columns, self.editor)
        super().__init__([sources, body, LiveView(self._preview.figure)])
        responses: dict[Any, Callable[[Any], None]] = {
            self.path: lambda text: self.load_files(typed_paths(text)) if text.strip() else None,
            self.example: lambda name: self.load_example(name) if name in EXAMPLES else None,
            self.columns: self._choose_columns,
            self.fields["fps"]: lambda text: self._change(fps=_RATE.parse(text, None)),
            self.fields["max_gap"]: lambda text: self._change(max_gap=_GAP.parse(text, None)),
            self.fields["tier"]: lambda text: self._change(tier=text.strip() or None),
        }
        for control, respond in responses.items():
            self._hold_callbacks.listen(control, guarded(respond))
        self._show(_Findings("", []))

    def load_uploads(self, paths: list[Path]) -> None:
        """Move these files to where the copied code can find them later, and read them."""
        kept = self._store.keep(paths)
        self.load_files(kept, f"Kept in {kept[0].parent}")

    def load_files(self, paths: Iterable[Path], origin: str = "") -> None:
        """Read these files and folders, in place of the present ones unless "add to these" is ticked."""
        reading = Reading(readable(paths))
        if self.adding.value and self.reading is not None:
            reading = replace(self.reading, paths=tuple(dict.fromkeys(self.reading.paths + reading.paths)))
        else:
            self._begin(_NO_EXAMPLE)
        with self._hold_callbacks:
            self.path.value = ""  # so that the same path can be given again after the file has changed
        self.reading, self._origin = reading, origin
        self._change()

    def load_example(self, name: str) -> None:
        def fetch(progress: ProgressCallback, cancel: threading.Event) -> Attempt:
            found, origin = EXAMPLES[name](self._store)
            if isinstance(found, Dataset):
                return found, _Findings(origin, _rows(found))
            return self._read(Reading(tuple(found)), origin, {}, progress, cancel)

        self._begin(name)
        self._submit(fetch)

    def load_objects(self, data: Any) -> None:
        self._begin(_NO_EXAMPLE)
        self._submit(
            lambda *_: (found := Dataset(as_items(data)), _Findings("Given from Python.", _rows(found)))
        )

    def restore(self, dataset: Dataset) -> None:
        """Show again how an earlier dataset was read."""
        self._begin(_NO_EXAMPLE)
        self._show(self._findings[dataset])

    def show_run(self, run: Run) -> None:
        takes = run.dataset.takes
        shown = [run.dataset.videos.get(take.video) == self.editor.video for take in takes if take.video]
        index = shown.index(True) if any(shown) else 0
        self._preview.show(
            {agent or takes[i].name: part for (i, agent), part in run.found.items() if i == index}
        )
        self._preview.figure.xaxis.axis_label = run.dataset.time_label

    def _begin(self, example: str) -> None:
        self.reading, self._known = None, {}
        self.editor.forget()
        with self._hold_callbacks:
            self.example.value = example

    def _change(self, **changes: Any) -> None:
        if self.reading is not None:
            self.reading = replace(self.reading, **changes)
            self._submit(partial(self._read, self.reading, self._origin, self._known))

    def _choose_columns(self, chosen: tuple[str | int, ...]) -> None:
        self._change(columns=None if len(chosen) in (0, len(self.columns.options)) else chosen)

    def _read(
        self,
        reading: Reading,
        origin: str,
        known: dict[str, Any],
        progress: ProgressCallback,
        cancel: threading.Event,
    ) -> Attempt:
        opened: list[Path] = []

        def report(path: Path, share: float) -> None:
            if cancel.is_set():
                raise InputError("Reading was cancelled.")
            progress(Progress("reading", round(100 * share), 100))
            opened.append(path)

        outcome: Dataset | InputError
        troubled: list[Path]
        try:
            outcome = dataset = read(reading, known, report)
            rows, troubled, faceless = _rows(outcome), [], False
        except InputError as error:
            outcome, dataset = in_workbench_terms(error), None
            faceless = str(error).startswith("No face")
            rows, troubled = [(path.name, "not in use yet", ()) for path in reading.paths], opened[-1:]
        titles = column_titles(reading, dataset) if reading.columns is None else list(self.columns.options)
        return outcome, _Findings(
            origin, rows, reading, titles, self.editor.prepare(reading, troubled, faceless)
        )

    def _submit(self, work: Callable[[ProgressCallback, threading.Event], Attempt]) -> None:
        def done(attempt: Attempt) -> None:
            outcome, findings = attempt
            self._show(findings)
            if isinstance(outcome, Dataset):
                self._findings[outcome] = findings
                self._loaded(outcome)
            else:
                self._failed(outcome)

        self.runner.submit(work, self._guarded(done), self._failed)

    def _show(self, findings: _Findings) -> None:
        self.reading = reading = findings.reading
        self._origin, titles = findings.caption, findings.titles
        self._listing.value = fragment(
            "inputs", findings.rows[:_MOST_LISTED], len(findings.rows[_MOST_LISTED:])
        )
        self._caption.say(findings.caption)
        self.editor.show(reading, findings.video)
        controls.set_visible(self._columns, bool(titles))
        for widget in (self._corrections, self.adding):
            controls.set_visible(widget, reading is not None)
        if reading is None:
            return
        controls.set_visible(
            self.fields["tier"], bool(reading.of_kind("words") + reading.of_kind("interaction"))
        )
        with self._hold_callbacks:
            if tuple(titles) != tuple(self.columns.options):
                self.columns.value = ()  # or the page would look for the old rows among the new
                self.columns.options = titles
            self.columns.value = tuple(title for title in reading.columns or titles if title in titles)
            for name, control in self.fields.items():
                control.value = "" if (value := getattr(reading, name)) is None else spell(value)


def _rows(dataset: Dataset) -> list[tuple[str, str, tuple[str, ...]]]:
    return [describe_input(item) for item in dataset.items]
