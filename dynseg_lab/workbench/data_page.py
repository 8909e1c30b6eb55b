"""Step 1: bring data, see what was understood of it, and correct that."""

import threading
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.plots.timeline import Timeline
from dynseg_lab.results.result import Result
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.upload import Upload
from dynseg_lab.workbench import project_file
from dynseg_lab.workbench.box_editor import BoxEditor
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.examples import EXAMPLES
from dynseg_lab.workbench.files import FileSet, readable, typed_paths
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.read_options import ReadOptions
from dynseg_lab.workbench.reading import Cancelled, Report, Unreadable, column_titles, forget, read
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.store import Store
from dynseg_lab.workbench.transfer import Camera, FileList

_NO_EXAMPLE = "Examples…"


class Listener(Protocol):
    """What the page tells the workbench."""

    def data_chosen(self) -> None: ...
    def data_read(self, dataset: Dataset) -> None: ...
    def data_refused(self, error: Exception) -> None: ...
    def project_read(self, project: Project, path: Path) -> None: ...
    def use_model(self, path: Path) -> None: ...


@dataclass(frozen=True)
class _Attempt:
    """What came of reading. `video` is the one for the box editor."""

    dataset: Dataset | None
    error: InputError | None = None
    reasons: Mapping[Path, str] = field(default_factory=dict)
    titles: tuple[str | int, ...] = ()
    video: Path | None = None


class DataPage(ipywidgets.VBox):
    """Reads in the background. Data that is refused is listed under the data in use, until mended or removed.

    Attributes:
        dataset: The data in use.
        files: Those that the controls apply to: the last that were chosen, even if they could not be read.
    """

    def __init__(
        self,
        store: Store,
        outcome: Callable[[BenchRun], Result],
        guarded: Callable[..., Any],
        listener: Listener,
        projects: Any,
    ) -> None:
        self._store, self._outcome, self._guarded, self._listener = store, outcome, guarded, listener
        self.dataset: Dataset | None = None
        self.files: FileSet | None = None
        self.runner, self._hold_callbacks = Runner(), HoldCallbacks()
        self._known: dict[str, Any] = {}
        self._run: BenchRun | None = None

        self.path = controls.text("", placeholder="or a path, such as takes/*.mp4", width=220)
        self.example = controls.choice("", [_NO_EXAMPLE, *EXAMPLES])
        self.adding = controls.toggle("add to these", tooltip="New files join those already loaded")
        self.read_options = ReadOptions(guarded, self._set_option)
        self.columns, self.fields = self.read_options.columns, self.read_options.fields
        self.editor = BoxEditor(guarded, self._set_boxes, self._draw_preview)
        self.listing, self._camera = FileList(guarded(lambda key: self.remove(Path(key)))), Camera()
        self._caption = controls.Note().add_class("soft")
        self._preview = Timeline(title="The segments so far. Refine them under Tune.", name="preview")
        self._preview_box = box("bench-column", LiveView(self._preview.figure))
        upload = Upload("Upload files", guarded(self.load_uploads))
        sources = controls.row(upload, self._camera, self.path, self.example, self.adding)
        understood = box("bench-column", self.listing, self._caption, self.read_options)
        body = box("bench-split", understood, self.read_options.columns_box, self.editor)
        super().__init__([sources, body, self._preview_box, projects])
        responses: dict[Any, Callable[[str], None]] = {
            self.path: lambda text: self.load_files(typed_paths(text)) if text.strip() else None,
            self.example: lambda name: self.load_example(name) if name in EXAMPLES else None,
        }
        for control, respond in responses.items():
            self._hold_callbacks.listen(control, guarded(respond))
        self._show(_Attempt(None))

    @property
    def trying(self) -> FileSet | None:
        """`files`, unless they are what is in use."""
        return None if self.dataset and self.files == self.dataset.files else self.files

    def load_uploads(self, paths: list[Path]) -> None:
        """Move these files to where the project and the copied code can find them later, and read them."""
        kept = self._store.keep(paths)
        self._camera.received = [path.name for path in kept]
        self.load_files(kept, f"Kept in {kept[0].parent}")

    def load_files(self, paths: Iterable[Path], origin: str = "", *, add: bool = False) -> None:
        """Read files and folders, in place of the present ones unless `add` or "add to these" says otherwise.

        A project among them is opened, and a saved model labels the rest.
        """
        paths = list(paths)
        with self._hold_callbacks:
            self.path.value = ""  # so that the same path can be given again after the file has changed
        if project := next((path for path in paths if path.suffix == project_file.SUFFIX), None):
            if len(paths) > 1:
                raise InputError(f"{project.name} is a whole project. Open it by itself, and then add files.")
            return self.open_project(project)
        models = [path for path in paths if path.suffix == ".dynseg"]
        for model in models:
            self._listener.use_model(model)
        if models and len(paths) == len(models):
            return None
        files = FileSet(readable(path for path in paths if path not in models))
        forget(self._known, files.paths)
        self.editor.forget(files.paths)
        if (add or self.adding.value) and self.files is not None:
            in_use = self.dataset and self.dataset.files
            refused_in_its_place = in_use and not set(in_use.paths) & set(self.files.paths)
            files = (in_use.joined(self.files) if in_use and refused_in_its_place else self.files).joined(
                files
            )
        self._say(origin)
        return self.try_files(files)

    def load_example(self, name: str) -> None:
        def fetch(report: Report) -> tuple[_Attempt, FileSet | None, str]:
            found, origin = EXAMPLES[name](self._store)
            if isinstance(found, Dataset):
                return _Attempt(found), None, origin
            return self._attempt(files := FileSet(tuple(found)), report), files, origin

        def done(fetched: tuple[_Attempt, FileSet | None, str]) -> None:
            attempt, self.files, origin = fetched
            self._say(origin, name)
            self._finish(attempt)

        self._submit(fetch, done)

    def load_objects(self, data: Any) -> None:
        def done(dataset: Dataset) -> None:
            self.files = None
            self._say("Given from Python.")
            self._finish(_Attempt(dataset))

        self._submit(lambda _: Dataset.of(data), done)

    def open_project(self, path: Path, at_hand: Dataset | None = None) -> None:
        def work(report: Report) -> tuple[Project, _Attempt]:
            self._known.clear()
            project = project_file.read_project(path, self._store, self._known, report, at_hand)
            return project, self._looked_at(project.dataset)

        def done(opened: tuple[Project, _Attempt]) -> None:
            project, attempt = opened
            self._take_up(attempt)
            self._listener.project_read(project, path)

        self._submit(work, done)

    def restore(self, dataset: Dataset) -> None:
        """Show again how an earlier dataset was read."""
        self._take_up(self._looked_at(dataset))

    def try_files(self, files: FileSet) -> None:
        self.files = files
        self._listener.data_chosen()
        self._submit(partial(self._attempt, files), self._finish)

    def remove(self, path: Path) -> None:
        """Take a file off the list. It stays where it is on disk."""
        in_use = self.dataset and self.dataset.files
        files = self.files if self.files and path in self.files.paths else in_use
        if files and (rest := files.without(path)).paths:
            self.try_files(rest)
        elif self.dataset is not None and not (in_use and path in in_use.paths):
            self.restore(self.dataset)
            self._listener.data_read(self.dataset)
        else:
            raise InputError(f"{path.name} is the only file. Bring other data to take its place.")

    def show_run(self, run: BenchRun) -> None:
        self._run = run
        self._draw_preview()

    def _draw_preview(self) -> None:
        """The segments of the video in the box editor, if it has any, or else of the first take."""
        rows = {}
        if (run := self._run) is not None:
            takes, video = run.dataset.takes, self.editor.video
            shown = [i for i, take in enumerate(takes) if take.file == video] if video else [0]
            rows = {
                f"{takes[i].name} {agent}".strip(): part
                for (i, agent), part in run.found.items()
                if i in shown
            }
            if rows:
                self._preview.show(rows, self._outcome(run).names, seconds=run.result.has_rate)
        self._preview_box.layout.visibility = None if rows else "hidden"

    def _say(self, origin: str, example: str = _NO_EXAMPLE) -> None:
        self._caption.say(origin)
        with self._hold_callbacks:
            self.example.value = example

    def _set_option(self, name: str, value: Any) -> None:
        if self.files is not None:
            self.try_files(self.files.with_option(name, value))

    def _set_boxes(self, boxes: Mapping[Path, Any]) -> None:
        if self.files is not None:
            self.try_files(replace(self.files, boxes=boxes))

    def _attempt(self, files: FileSet, report: Report) -> _Attempt:
        in_use = [take.file for take in self.dataset.takes if take.file] if self.dataset else []
        try:
            return self._looked_at(read(files, self._known, report, in_use))
        except Unreadable as error:
            return _Attempt(
                None, error, error.reasons, column_titles(files), self.editor.prepare(files, error.reasons)
            )

    def _looked_at(self, dataset: Dataset | None) -> _Attempt:
        if dataset is None or dataset.files is None:
            return _Attempt(dataset)
        video = self.editor.prepare(dataset.files, dataset.left_out)
        return _Attempt(dataset, None, dataset.left_out, dataset.titles, video)

    def _submit(self, work: Callable[[Report], Any], done: Callable[[Any], None]) -> None:
        def reporting(progress: ProgressCallback, cancel: threading.Event) -> Any:
            def report(share: float) -> None:
                if cancel.is_set():
                    raise Cancelled("Reading was cancelled.")
                progress(Progress("reading", round(100 * share), 100))

            return work(report)

        def failed(error: Exception) -> None:
            if self.trying is not None:
                self._show(_Attempt(None))
            self._listener.data_refused(error)

        self.runner.submit(reporting, self._guarded(done), self._guarded(failed))

    def _take_up(self, attempt: _Attempt) -> None:
        self.dataset = attempt.dataset
        self.files = attempt.dataset.files if attempt.dataset else None
        self._say("", (attempt.dataset and attempt.dataset.example) or _NO_EXAMPLE)
        self._show(attempt)

    def _finish(self, attempt: _Attempt) -> None:
        self.dataset = attempt.dataset or self.dataset
        self._show(attempt)
        if attempt.dataset is not None:
            self._listener.data_read(attempt.dataset)
        elif attempt.error is not None:
            self._listener.data_refused(attempt.error)

    def _show(self, attempt: _Attempt) -> None:
        self.listing.rows = _rows(self.dataset, self.files, attempt.reasons)
        takes = self.dataset.takes if self.dataset else []
        crowded = [take.file for take in takes if take.file and any("face=N" in note for note in take.notes)]
        self.editor.show(self.files, attempt.video, crowded)
        self.read_options.show(self.files, attempt.titles, attempt.reasons)
        controls.set_visible(self.adding, self.files is not None)
        self._draw_preview()


def _rows(
    dataset: Dataset | None, files: FileSet | None, reasons: Mapping[Path, str]
) -> list[dict[str, Any]]:
    """The files that need attention, then the takes in use, then whatever else was chosen."""

    def row(
        name: str, path: Path | None, line: str, notes: Iterable[str] = (), problem: str = ""
    ) -> dict[str, Any]:
        return {"name": name, "line": line, "notes": list(notes), "problem": problem, "key": str(path or "")}

    takes = [take for take in dataset.takes if take.file not in reasons] if dataset else []
    settled = dataset.files.paths if dataset and dataset.files else ()
    others = [
        path for path in (files.paths if files else ()) if path not in {*reasons, *(t.file for t in takes)}
    ]
    return [
        *(row(path.name, path, "is not in use", problem=reason) for path, reason in reasons.items()),
        *(row(take.name, take.file, take.contents, take.notes) for take in takes),
        *(
            row(path.name, path, "gives words or labels" if path in settled else "is not in use yet")
            for path in others
        ),
    ]
