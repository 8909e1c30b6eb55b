"""Step 1: bring data, see what was understood of it, and correct that."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import ipywidgets

from dynseg_lab.errors import InputError
from dynseg_lab.fitting import Progress, ProgressCallback
from dynseg_lab.inputs import as_items
from dynseg_lab.plots.report import describe_input
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.bench.box_editor import BoxEditor
from dynseg_lab.widgets.bench.dataset import Dataset
from dynseg_lab.widgets.bench.examples import EXAMPLES
from dynseg_lab.widgets.bench.files import readable, typed_paths
from dynseg_lab.widgets.bench.markup import box, fragment
from dynseg_lab.widgets.bench.reading import Reading, column_titles, in_workbench_terms, read
from dynseg_lab.widgets.bench.runs import Run
from dynseg_lab.widgets.bench.settings import Setting
from dynseg_lab.widgets.bench.store import Store
from dynseg_lab.widgets.bench.transfer import Camera
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.upload import Upload

_MOST_LISTED = 50
_RATE, _GAP = Setting("the rate", (1.0,), ""), Setting("the gaps to fill", (1,), "")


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
        self.runner = Runner()
        self._known: dict[str, Any] = {}
        self._shown: WeakKeyDictionary[Dataset, Callable[[], None]] = WeakKeyDictionary()
        self._showing = False

        self.path = controls.text("", placeholder="or a path: takes/*.mp4", width=230)
        self.example = controls.choice("", ["Examples…", *EXAMPLES])
        self.adding = controls.toggle("add to these", tooltip="New files join those already loaded")
        upload = Upload("Upload files", guarded(lambda paths: self.load_files(store.keep(paths), kept=True)))
        self.columns = ipywidgets.SelectMultiple(rows=9, layout={"width": "auto"})
        self.options = {
            "fps": controls.text("rate (fps)", placeholder="auto", width=60),
            "max_gap": controls.text("fill gaps up to", placeholder="frames", width=55),
            "tier": controls.text("tier", placeholder="auto", width=90),
        }
        self.editor = BoxEditor(guarded, lambda boxes: self._change(boxes=boxes))
        self._caption, self._listing = controls.Note(tone="quiet"), ipywidgets.HTML()
        self._columns = box(
            "bench-side", controls.Note("Columns in use (Ctrl+click for several)"), self.columns
        )
        self._corrections = controls.row(*self.options.values())
        self._preview = Timeline(title="The segments so far. Refine them under Tune.", name="preview")
        understood = box("bench-column", self._listing, self._caption, self._corrections)
        super().__init__(
            [
                controls.row(upload, Camera(), self.path, self.example, self.adding),
                box("bench-split", understood, self._columns, self.editor),
                LiveView(self._preview.figure),
            ]
        )
        self._when_set(self.path, lambda text: text.strip() and self.load_files(typed_paths(text)))
        self._when_set(self.example, lambda name: name in EXAMPLES and self.load_example(name))
        self._when_set(self.columns, self._choose_columns)
        self._when_set(self.options["fps"], lambda text: self._change(fps=_RATE.parse(text, None)))
        self._when_set(self.options["max_gap"], lambda text: self._change(max_gap=_GAP.parse(text, None)))
        self._when_set(self.options["tier"], lambda text: self._change(tier=text.strip() or None))
        self._show_choices(None, [])

    def load_files(self, paths: Iterable[Path], *, kept: bool = False) -> None:
        """Read these files and folders, in place of the present ones unless "add to these" is ticked."""
        reading = Reading(readable(paths))
        if self.adding.value and self.reading is not None:
            reading = replace(self.reading, paths=tuple(dict.fromkeys(self.reading.paths + reading.paths)))
        caption = f"Uploads are kept in {self._store.folder / 'uploads'}." if kept else ""
        self._set_quietly({self.example: "Examples…", self.path: ""})
        self._submit(lambda: (reading, caption), afresh=True)

    def load_example(self, name: str) -> None:
        def fetch() -> tuple[Reading | Dataset, str]:
            found, caption = EXAMPLES[name](self._store)
            return found if isinstance(found, Dataset) else Reading(tuple(found)), caption

        self._set_quietly({self.example: name})
        self._submit(fetch, afresh=True)

    def load_objects(self, data: Any) -> None:
        self._submit(lambda: (Dataset(as_items(data)), "Given from Python."), afresh=True)

    def restore(self, dataset: Dataset) -> None:
        """Show again how an earlier dataset was read."""
        self._shown[dataset]()

    def show_run(self, run: Run) -> None:
        take = run.dataset.takes[0]
        rows = {agent or take.name: part for (index, agent), part in run.found.items() if index == 0}
        self._preview.show(rows)
        self._preview.figure.xaxis.axis_label = "time (s)" if run.dataset.fps else "frame"

    def _change(self, **changes: Any) -> None:
        if self.reading is not None:
            reading = self.reading = replace(self.reading, **changes)
            self._submit(lambda: (reading, self._caption.text), afresh=False)

    def _choose_columns(self, chosen: tuple[str | int, ...]) -> None:
        everything = len(chosen) in (0, len(self.columns.options))
        self._change(columns=None if everything else chosen)

    def _submit(self, choose: Callable[[], tuple[Reading | Dataset, str]], *, afresh: bool) -> None:
        def work(progress: ProgressCallback, cancel: threading.Event) -> Callable[[], None]:
            chosen, caption = choose()
            if isinstance(chosen, Dataset):
                return lambda: self._show(None, chosen, caption, [])
            if afresh:  # a file may have changed since it was last read
                self._known.clear()
                self.editor.forget()
            opened: list[Path] = []

            def opening(path: Path) -> None:
                if cancel.is_set():
                    raise InputError("Reading was cancelled.")
                progress(Progress("reading", len(opened), len(chosen.paths)))
                opened.append(path)

            outcome: Dataset | InputError
            try:
                outcome = read(chosen, self._known, opening)
            except InputError as error:
                outcome = in_workbench_terms(error)
            dataset = outcome if isinstance(outcome, Dataset) else None
            titles = column_titles(chosen, dataset) if chosen.columns is None else list(self.columns.options)
            focus = self.editor.prepare(chosen, opened[-1] if opened and dataset is None else None)
            return lambda: self._show(chosen, outcome, caption, titles, focus)

        self.runner.submit(work, self._guarded(lambda show: show()), self._failed)

    def _show(
        self,
        reading: Reading | None,
        outcome: Dataset | InputError,
        caption: str,
        titles: list[str | int],
        focus: Path | None = None,
    ) -> None:
        if isinstance(outcome, Dataset):
            rows = [describe_input(item) for item in outcome.items]
        else:
            rows = [(path.name, "not read yet", ()) for path in (reading.paths if reading else ())]

        def show() -> None:
            self.reading = reading
            self._listing.value = fragment("inputs", rows[:_MOST_LISTED], len(rows[_MOST_LISTED:]))
            self._caption.say(caption, "quiet")
            self._show_choices(reading, titles)
            self.editor.show(reading, focus)

        show()
        if isinstance(outcome, Dataset):
            self._shown[outcome] = show
            self._loaded(outcome)
        else:
            self._failed(outcome)

    def _show_choices(self, reading: Reading | None, titles: list[str | int]) -> None:
        for widget in (self._corrections, self.adding):
            controls.set_visible(widget, reading is not None)
        controls.set_visible(self._columns, bool(titles))
        if reading is None:
            return
        controls.set_visible(
            self.options["tier"], len(reading.of_kind("words") + reading.of_kind("interaction")) > 0
        )
        values = {self.options[name]: getattr(reading, name) for name in self.options}
        self._showing = True
        if tuple(titles) != tuple(self.columns.options):
            self.columns.options = titles
        texts = {widget: "" if value is None else str(value) for widget, value in values.items()}
        self._set_quietly(texts | {self.columns: tuple(t for t in reading.columns or titles if t in titles)})

    def _when_set(self, widget: Any, respond: Callable[[Any], Any]) -> None:
        guarded = self._guarded(respond)
        widget.observe(lambda change: self._showing or guarded(change.new), "value")

    def _set_quietly(self, values: dict[Any, Any]) -> None:
        self._showing = True
        try:
            for widget, value in values.items():
                widget.value = value
        finally:
            self._showing = False
