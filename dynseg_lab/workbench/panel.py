"""The pages as one panel, and the project that they share."""

import os
import shutil
import threading
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.models.base import load as load_model
from dynseg_lab.results.result import Result
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.autosave import Autosave, wait_for_saves
from dynseg_lab.workbench.compare_page import ComparePage
from dynseg_lab.workbench.correct_page import CorrectPage
from dynseg_lab.workbench.corrections import Corrections
from dynseg_lab.workbench.data_page import DataPage
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.examples import SPEAKER
from dynseg_lab.workbench.export_page import ExportPage
from dynseg_lab.workbench.files import given_paths, readable
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.names import NameBook
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.project_bar import ProjectBar
from dynseg_lab.workbench.project_file import saved_projects, write_project
from dynseg_lab.workbench.results_page import ResultsPage
from dynseg_lab.workbench.resuming import Resumption, resumption_for
from dynseg_lab.workbench.runs import BenchRun, chosen_settings, fit
from dynseg_lab.workbench.settings import SETTINGS, settings_of, with_labels
from dynseg_lab.workbench.stage import Stage
from dynseg_lab.workbench.status import describe_run, greeting
from dynseg_lab.workbench.store import DEFAULT_FOLDER, Store
from dynseg_lab.workbench.sweep_page import SweepPage
from dynseg_lab.workbench.tune_page import TunePage

FilePath = str | os.PathLike[str]


def workbench(data: Any = None, *, folder: FilePath = DEFAULT_FOLDER, resume: bool = True) -> "Workbench":
    """Load, tune, compare, correct and export, with any of the three models and without writing code.

    Args:
        data: Paths of files or folders, or anything that a model's ``fit`` takes. By default an example.
        folder: Where projects, uploads, recordings and exports are kept. It is made when first needed.
        resume: Whether to go on with the latest work in `folder`: on this `data`, or without `data`, on any.

    Example:
        >>> bench = workbench(dl.datasets.synthetic_speaker(), resume=False)
        >>> bench.parameters["model"], bench.outcome.title
        ('HDS', 'synthetic /matsui/')
    """
    return Workbench(data, Store(folder), resume)


class Workbench(Panel):
    """What `workbench` returns. Its ``result`` is a `BenchRun`; ``set`` takes ``model`` and its parameters.

    Attributes:
        step: The tabs.
        data, tune, sweep, compare, correct, paper, export: The pages.
        stage: The timeline under `tune` and `correct`.
    """

    def __init__(self, data: Any, store: Store, resume: bool = True) -> None:
        self._store, self._cache = store, StageCache()
        self._names, self._corrections = NameBook(), Corrections()
        self._autosave, self._saving = Autosave(store, self._report_saving), controls.Note().add_class("soft")
        self._dataset: Dataset | None = None
        self._run: BenchRun | None = None
        self._wanted: BenchRun | None = (
            None  # to be shown in place of a fit, if the controls still ask for it
        )
        self._saved_model: Path | None = None
        self._given: list[tuple[Path | str, ...]] = []  # the paths that Python has given, the latest first
        self._resuming: Resumption | None = None
        self._stale: set[Any] = set()
        self._summary = self._greeting = ""
        self._unresolved: Exception | None = None
        self._with_names = lru_cache(maxsize=4)(self._apply_names)
        answering, outcome = self._answering, self._outcome_of
        self.projects = ProjectBar(store, answering, self._project, self.open_project, self.new_project)
        self.data = DataPage(store, outcome, answering, self, self.projects)
        self.stage = Stage(outcome, answering)
        self.tune = TunePage(self.stage.take, answering, self.pin, lambda: self.use_model(None))
        self.sweep = SweepPage(answering, self._adopt, self._fail)
        self.compare = ComparePage(self._names, answering, self.pin, self._go_back)
        self.correct = CorrectPage(
            self.stage, self._corrections, outcome, answering, self._present, self._go_back
        )
        self.paper = ResultsPage(outcome, answering, self._rename, self._fail)
        self.export = ExportPage(
            store, self._names, outcome, answering, self._rename, self._keep_model, self._fail
        )
        self._steps: dict[str, list[Any]] = {
            "Data": [self.data],
            "Tune": [self.tune, self.stage],
            "Sweep": [self.sweep],
            "Compare": [self.compare],
            "Correct": [self.correct, self.stage],
            "Results": [self.paper],
            "Name and export": [self.export],
        }
        self._pages = [*(pages[0] for pages in self._steps.values()), self.stage]
        labels = [(f"{number}  {title}", title) for number, title in enumerate(self._steps, 1)]
        self.step = ipywidgets.ToggleButtons(options=labels, value="Data" if data is None else "Tune")
        self._again = controls.button("Fit to the end")
        parameter_controls = {"model": self.tune.model, **self.tune.parameter_controls}
        super().__init__(self._fit, self._show_run, self._pages, controls=parameter_controls, background=True)
        self._runners = [
            self.data.runner,
            self.runner,
            self.sweep.runner,
            self.paper.runner,
            self.export.runner,
        ]
        status = box("bench-status", self.status, self._again, *self._runners)
        self.children = (
            box("bench-top", self.step.add_class("bench-steps"), self._saving),
            status,
            *self._pages,
        )
        self.add_class("dynseg-bench")
        controls.set_visible(self._again, False)
        self._again.on_click(lambda _: self.refresh())
        self.step.observe(answering(lambda _: self._turn_page()), "value")
        wait_for_saves()
        self._turn_page()
        if not (resume and self._resume(data)):
            self.load(data)

    def __repr__(self) -> str:
        return f"Workbench({self._run!r})"

    @property
    def parameters(self) -> dict[str, Any]:
        """``model``, and its settings behind `result`. None stands for the model's default."""
        values = super().parameters
        return {name: values[name] for name in ("model", *settings_of(values["model"]))}

    @property
    def outcome(self) -> Result:
        """What is shown and exported: the result with its corrections, names and groups."""
        return self._outcome_of(self._current())

    @property
    def class_names(self) -> dict[int, str]:
        """The names given to the classes of `result`."""
        return {
            label: name for label, name in self.outcome.given_names.items() if label in self.outcome.labels
        }

    @property
    def code(self) -> str:
        """A script that gives `outcome` again."""
        return self._current().code(self._store, self.outcome)

    def load(self, data: Any = None) -> None:
        """Switch to other data, given as to `workbench`. If it is refused, the present result stays."""
        try:
            if data is None:
                self.data.load_example(SPEAKER)
            elif (paths := given_paths(data)) is not None:
                self._given.insert(0, readable(paths))
                self.data.load_files(paths)
            else:
                self.data.load_objects(data)
        except (InputError, OSError) as error:
            self.data_refused(error)

    def pin(self, slot: str = "A") -> None:
        """Keep the current run as "A" or "B" for comparison."""
        check_choice("slot", slot, ("A", "B"))
        self.compare.pins[slot] = run = self._current()
        self.compare.show_run(run)
        self.status.say(f"Pinned as {slot}. Change a setting or the model, then open Compare.")
        self._save()

    def set(self, **values: Any) -> None:
        """Change the model or its settings, and fit once. From a cell, this first waits for the data."""
        self._wait_for([self.data.runner], None)
        if "model" in values:
            check_choice("model", values["model"], [name for _, name in self.tune.model.options])
        self._set_saved_model(None)
        super().set(**values)

    def use_model(self, path: FilePath | None) -> None:
        """Label the data with a saved model instead of fitting one. None goes back to fitting."""
        self._wait_for([self.data.runner], None)
        if path is not None:
            load_model(path := Path(path).expanduser().absolute())
            if not path.is_relative_to(self._store.folder):  # the original may be overwritten by the next fit
                path = shutil.copy(path, self._store.new_folder("models"))
        self._set_saved_model(None if path is None else Path(path))
        self.refresh()

    def save_project(self, path: FilePath) -> None:
        """Write what **Download project** gives: one file with the data and all the work."""
        self.wait()
        write_project(Path(path).expanduser(), self._project(), self._store, with_data=True)

    def open_project(self, path: FilePath) -> None:
        """Go on with a project's file. The present work stays under **Earlier work**."""
        self.data.open_project(Path(path).expanduser())

    def new_project(self) -> None:
        """Start again from the example. The present work stays under **Earlier work**."""
        self._wait_for([self.data.runner], None)
        self._autosave.start_anew(like=self._project())
        self._take_up(Project.blank())
        self.load(None)

    def refresh(self) -> None:
        if self._dataset is not None:
            self._save()
            super().refresh()

    def wait(self, timeout: float | None = None) -> None:
        self._wait_for(self._runners, timeout)
        wait_for_saves(timeout)

    # What the data page reports

    def data_chosen(self) -> None:
        self._save()

    def data_read(self, dataset: Dataset) -> None:
        """Settings are kept for data like the last, as when one trial clip gives way to all of them."""
        earlier = self._dataset
        if earlier is not None and not dataset.continues(earlier):
            self._autosave.finish()
            self._corrections.latest = ()
            self._offer_projects()
        self._dataset, model, settings = dataset, self.tune.model.value, self._settings()
        is_alike = earlier is not None and (
            earlier.layout == dataset.layout or earlier.has_the_frames_of(dataset)
        )
        if not (is_alike or (earlier is None and (settings or self._greeting))):
            model, settings = dataset.models[0], {}
        self._set_controls(model if model in dataset.models else dataset.models[0], settings)
        self.refresh()

    def data_refused(self, error: Exception) -> None:
        self.step.value, self._unresolved = "Data", error
        self._fail(error)

    def project_read(self, project: Project, path: Path) -> None:
        resumed = self._resuming if self._resuming and self._resuming.path == path else None
        self._take_up(project)
        # Work that came back by itself is saved again only once it changes, so a second tab adds no file.
        self._autosave.start_anew(
            replace(self._project(), trying=project.trying) if resumed else Project.blank()
        )
        self._resuming, self._greeting, self.step.value = None, greeting(project), "Tune"
        if project.trying is not None:
            self.data.try_files(project.trying)
        elif project.dataset is None:
            self.data_refused(InputError("The project's data is gone. Bring it again, and the names return."))
        self.refresh()
        if resumed and resumed.new_files:
            self.data.load_files(resumed.new_files, add=True)

    # The project

    def _project(self) -> Project:
        dataset, opened_with = self._dataset, tuple[Path | str, ...]()
        if files := dataset.files if dataset else self.data.files:
            opened_with = next((given for given in self._given if {*given} & {*files.paths}), ())
        elif dataset is not None and dataset.source is None:
            opened_with = (dataset.fingerprint,)
        return Project(
            dataset,
            self.data.trying,
            self.tune.model.value,
            self._settings(),
            self._saved_model,
            self._run if self._run and self._run.dataset is dataset else None,
            dict(self.compare.pins),
            self._corrections.latest,
            self._names.given,
            self.paper.groups,
            opened_with,
        )

    def _take_up(self, project: Project) -> None:
        self._dataset, self._given = project.dataset, [project.opened_with]
        self._run = self._wanted = project.run
        self._greeting = ""
        self._names.given, self._corrections.latest = project.names, project.corrected
        self.compare.pins = dict(project.pins)
        self.paper.show_groups(project.groups)
        self._set_saved_model(project.saved_model)
        self._set_controls(project.model, project.settings)

    def _resume(self, data: Any) -> bool:
        if resuming := resumption_for(data, self._store):
            self._resuming = resuming
            self.data.open_project(resuming.path, resuming.at_hand)
        return resuming is not None

    def _save(self) -> None:
        self._autosave.save(self._project())

    def _report_saving(self, error: Exception | None) -> None:
        if error is None:
            self._saving.say("Saved")
        else:
            self._saving.say(
                f"Not saved. {getattr(error, 'strerror', None) or controls.describe(error)}", "error"
            )

    def _offer_projects(self) -> None:
        self.projects.offer([one for one in saved_projects(self._store) if one.path != self._autosave.path])

    # Runs

    def _settings(self) -> dict[str, Any]:
        values = {name: control.value for name, control in self.tune.parameter_controls.items()}
        return chosen_settings(self.tune.model.value, values)

    def _set_controls(self, model: str, settings: dict[str, Any]) -> None:
        with self.quietly():
            for name, value in ({"model": model} | dict.fromkeys(SETTINGS) | settings).items():
                self.controls[name].value = value

    def _set_saved_model(self, path: Path | None) -> None:
        self._saved_model = path
        self.tune.show_saved_model(path)

    def _keep_model(self) -> None:
        self.outcome.save_model(path := self._store.new_folder("models") / "model.dynseg")
        self._set_saved_model(path)
        self.data.adding.value, self.step.value = False, "Data"
        self.status.say("The model is kept with its names. Bring the recordings that it should label.")
        self._save()

    def _adopt(self, model: str, settings: dict[str, Any]) -> None:
        self.set(model=model, **dict.fromkeys(SETTINGS) | settings)

    def _go_back(self, run: BenchRun) -> None:
        if run.dataset is not self._dataset:
            self.data.restore(run.dataset)
        self._dataset, self._wanted = run.dataset, run
        self._set_saved_model(run.saved_model)
        self._set_controls(run.model_name, run.settings)
        self.refresh()

    def _fit(
        self, model: str, progress: ProgressCallback, cancel: threading.Event, **values: Any
    ) -> BenchRun:
        dataset, saved_model, settings = self._dataset, self._saved_model, chosen_settings(model, values)
        assert dataset is not None
        finished = [run for run in (self._run, *self._corrections.latest[::-1]) if run and not run.stopped]
        try:
            for run in filter(None, [self._wanted, *finished]):
                if run.answers(dataset, saved_model or model, settings):
                    return run if run.dataset is dataset else self._corrections.succeed(run, run.on(dataset))
            if saved_model is not None:
                return BenchRun.of(dataset, saved_model, {})
            return fit(dataset, model, settings, self._cache, progress, cancel)
        except InputError as error:
            self._unresolved = with_labels(error)
            raise self._unresolved from error

    def _present(self, run: BenchRun) -> None:
        """Show a correction of the run on show."""
        assert self._run is not None and self._shown is not None
        self._names.follow(self._run, run)
        self._accept(self._shown.parameters, "", run)

    def _outcome_of(self, run: BenchRun) -> Result:
        return self._with_names(run, tuple(self._names.of(run).items()), self.paper.groups)

    def _apply_names(self, run: BenchRun, names: tuple[tuple[int, str], ...], groups: str) -> Result:
        return self.paper.grouped(run.result.named(dict(names)))

    def _current(self) -> BenchRun:
        if (run := self.result) is None:
            raise InputError(f"There is no result yet. {self.status.text}")
        return run

    # The screen

    def _wait_for(self, runners: list[Runner], timeout: float | None) -> None:
        if not getattr(self._inside, "depth", 0):
            for runner in runners:
                runner.wait(timeout)

    def _answering(self, callback: Callable[..., Any]) -> Callable[..., None]:
        """Like `guarded`. A slip's message goes at the next action; one on the data or the fit must stay."""

        def answer(*arguments: Any) -> None:
            if self.error is not None and self.error is not self._unresolved:
                self.error = None
                self.status.say(self._summary)
                if self._unresolved is not None:
                    self._fail(self._unresolved)
            callback(*arguments)

        return self.guarded(answer)

    def _show_run(self, run: BenchRun) -> str:
        self._run, self._wanted, self._stale = run, None, {*self._pages}
        self._save()
        self._update(self.tune, self.stage, self.sweep, *self._steps[self.step.value])
        controls.set_visible(self._again, run.stopped and run.saved_model is None)
        self._summary = describe_run(run, self._names.waiting(run), bool(self._corrections.latest))
        self._unresolved = None
        welcome, self._greeting = self._greeting, ""
        return "Stopped early. " * (run.stopped and not self.runner.cancelled) + welcome + self._summary

    def _rename(self) -> None:
        self._stale |= {*self._pages} - {self.tune, self.sweep}
        self._update(*self._steps[self.step.value])
        self._save()

    def _turn_page(self) -> None:
        shown = self._steps[self.step.value]
        for page in self._pages:
            controls.set_visible(page, page in shown)
        self.stage.view.playing = False
        self.correct.set_open(self.correct in shown)
        if self.data in shown:
            self._offer_projects()
        self._update(*shown)

    def _update(self, *pages: Any) -> None:
        """Bring pages up to the current run. The others wait until they are opened."""
        for page in pages:
            if self._run is not None and page in self._stale:
                self._stale.remove(page)
                page.show_run(self._run)
