"""The five pages as one panel."""

import os
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.compare_page import ComparePage
from dynseg_lab.workbench.data_page import DataPage
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.examples import SPEAKER
from dynseg_lab.workbench.export_page import ExportPage
from dynseg_lab.workbench.files import typed_paths
from dynseg_lab.workbench.markup import box
from dynseg_lab.workbench.names import ClassNames
from dynseg_lab.workbench.runs import Run, fit, same_frames
from dynseg_lab.workbench.settings import SETTINGS, model_label, settings_of, with_labels
from dynseg_lab.workbench.store import DEFAULT_FOLDER, Store
from dynseg_lab.workbench.sweep_page import SweepPage
from dynseg_lab.workbench.tune_page import TunePage


def workbench(data: Any = None, *, folder: str | os.PathLike[str] = DEFAULT_FOLDER) -> "Workbench":
    """Load, tune, sweep, compare and export, with any of the three models and without writing code.

    Args:
        data: Paths of files or folders, or anything that a model's ``fit`` takes. By default an example.
        folder: Where uploads, recordings and exports are kept. It is made when first needed.

    Example:
        >>> bench = workbench("takes/*.csv")
        >>> bench.set(model="GPHSMM", n_classes=6)
        >>> bench.result.model, bench.result.segmentations, bench.code
    """
    return Workbench(data, Store(folder))


class Workbench(Panel):
    """What `workbench` returns. Its ``result`` is a `Run`; ``set`` takes ``model`` and the parameters' names.

    Attributes:
        step: The tabs.
        data, tune, sweep, compare, export: The pages.
    """

    def __init__(self, data: Any, store: Store) -> None:
        self._store, self._cache, self._names = store, StageCache(), ClassNames()
        self._dataset: Dataset | None = None
        self._run: Run | None = None
        self._stale: set[Any] = set()
        self._summary = ""
        self._unresolved: Exception | None = None
        self.data = DataPage(store, self._answering, self._use, self._refuse_data)
        self.tune = TunePage(self._names, self._answering, self.pin)
        self.sweep = SweepPage(self._answering, self._adopt, self._fail)
        self.compare = ComparePage(self._answering, self._restore)
        self.export = ExportPage(store, self._names, self._answering, self._rename, self._fail)
        self._pages = {
            "Data": self.data,
            "Tune": self.tune,
            "Sweep": self.sweep,
            "Compare": self.compare,
            "Name and export": self.export,
        }
        labels = [(f"{number}  {title}", title) for number, title in enumerate(self._pages, 1)]
        self.step = ipywidgets.ToggleButtons(options=labels, value="Data" if data is None else "Tune")
        self._again = controls.button("Fit to the end")
        parameter_controls = {"model": self.tune.model, **self.tune.parameter_controls}
        super().__init__(
            self._fit, self._show_run, [*self._pages.values()], controls=parameter_controls, background=True
        )
        self._runners = [self.data.runner, self.runner, self.sweep.runner, self.export.runner]
        status = box("bench-status", self.status, self._again, *self._runners)
        self.children = (self.step.add_class("bench-steps"), status, *self._pages.values())
        self.add_class("dynseg-bench")
        controls.set_visible(self._again, False)
        self._again.on_click(lambda _: self.refresh())
        self.step.observe(self._answering(lambda _: self._turn_page()), "value")
        self._turn_page()
        self.load(data)

    def __repr__(self) -> str:
        return f"Workbench({self._run!r})"

    @property
    def parameters(self) -> dict[str, Any]:
        """``model``, and its settings behind `result`. None stands for the model's default."""
        values = super().parameters
        return {name: values[name] for name in ("model", *settings_of(values["model"]))}

    @property
    def class_names(self) -> dict[int, str]:
        """The names given to the classes of `result`."""
        return self._names.of(self._current())

    @property
    def code(self) -> str:
        """A script that gives `result` again."""
        return self._current().code(self._store, self.class_names)

    def load(self, data: Any = None) -> None:
        """Switch to other data, given as to `workbench`. If it is refused, the present result stays."""
        items = data if isinstance(data, list | tuple) else [data]
        if data is None:
            self.data.load_example(SPEAKER)
        elif items and all(isinstance(item, str | os.PathLike) for item in items):
            try:
                self.data.load_files(path for item in items for path in _paths(item))
            except (InputError, OSError) as error:
                self._refuse_data(error)
        else:
            self.data.load_objects(data)

    def pin(self, slot: str = "A") -> None:
        """Keep the current run as "A" or "B" for comparison."""
        check_choice("slot", slot, ("A", "B"))
        self.compare.pin(slot, self._current())
        self.status.say(f"Pinned as {slot}. Change a setting or the model, then open Compare.")

    def set(self, **values: Any) -> None:
        """Change the model or its settings, and fit once. From a cell, this first waits for the data."""
        self._wait_for([self.data.runner], None)
        if "model" in values:
            check_choice("model", values["model"], [name for _, name in self.tune.model.options])
        super().set(**values)

    def refresh(self) -> None:
        if self._dataset is not None:
            super().refresh()

    def wait(self, timeout: float | None = None) -> None:
        self._wait_for(self._runners, timeout)

    def _wait_for(self, runners: list[Runner], timeout: float | None) -> None:
        if not getattr(self._inside, "depth", 0):
            for runner in runners:
                runner.wait(timeout)

    def _current(self) -> Run:
        if (run := self.result) is None:
            raise InputError(f"There is no result yet. {self.status.text}")
        return run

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

    def _use(self, dataset: Dataset) -> None:
        """Settings are kept for data like the last, as when one trial clip gives way to all of them."""
        earlier, self._dataset = self._dataset, dataset
        if earlier is not None and (earlier.layout == dataset.layout or same_frames(earlier, dataset)):
            model = self.tune.model.value
            self.set(model=model if model in dataset.models else dataset.models[0])
        else:
            self._adopt(dataset.models[0], {})

    def _refuse_data(self, error: Exception) -> None:
        self.step.value, self._unresolved = "Data", error
        self._fail(error)

    def _adopt(self, model: str, settings: dict[str, Any]) -> None:
        self.set(model=model, **dict.fromkeys(SETTINGS) | settings)

    def _restore(self, run: Run) -> None:
        if run.dataset is not self._dataset:
            self._dataset = run.dataset
            self.data.restore(run.dataset)
        self._adopt(run.model_name, run.settings)

    def _fit(self, model: str, progress: ProgressCallback, cancel: threading.Event, **values: Any) -> Run:
        assert self._dataset is not None
        try:
            return fit(self._dataset, model, values, self._cache, progress, cancel)
        except InputError as error:
            self._unresolved = with_labels(error)
            raise self._unresolved from error

    def _show_run(self, run: Run) -> str:
        self._run, self._stale = run, set(self._pages.values())
        self._update(self.tune, self.sweep, self._pages[self.step.value])
        controls.set_visible(self._again, run.stopped)
        mover = f" ({run.dataset.mover} alone)" * (run.dataset.given_to(run.model_name)[1] != "data")
        self._summary, self._unresolved = (
            f"{model_label(run.model_name)} on {run.dataset.title}{mover}: {run.summary}.",
            None,
        )
        return self._summary

    def _rename(self) -> None:
        self._stale |= {self.tune, self.export}
        self._update(self.export)

    def _turn_page(self) -> None:
        for title, page in self._pages.items():
            controls.set_visible(page, title == self.step.value)
        self.tune.view.playing = False
        self._update(self._pages[self.step.value])

    def _update(self, *pages: Any) -> None:
        """Bring pages up to the current run. The others wait until they are opened."""
        for page in pages:
            if self._run is not None and page in self._stale:
                self._stale.remove(page)
                page.show_run(self._run)


def _paths(item: str | os.PathLike[str]) -> list[Path]:
    return [Path(item)] if Path(item).exists() else typed_paths(os.fspath(item))
