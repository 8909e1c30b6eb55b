"""One fit or prediction with all that is needed to judge it, compare it and repeat it."""

import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import check_choice
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.models.base import load
from dynseg_lab.results.result import Result
from dynseg_lab.results.true_rows import TrueRow, true_rows
from dynseg_lab.workbench.calls import Call, as_code, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.settings import settings_of
from dynseg_lab.workbench.store import Store

Place = tuple[int, str]
"""A take's position in the dataset, and an agent."""

CORRECTIONS = ("merge", "split", "move_boundary", "relabel")


@dataclass(frozen=True, eq=False, repr=False)
class BenchRun:
    """A result and where it came from.

    Attributes:
        result: With the corrections, but without the names and groups, which outlive a run.
        settings: The parameters that were not left to the model.
        saved_model: The file of the model that labelled the data; None if a model was fitted to it.
        computed: The early stages that could not be reused from an earlier run.
        before: The run before the last correction, if there is one.
    """

    dataset: Dataset
    result: Result
    settings: dict[str, Any]
    saved_model: Path | None = None
    computed: tuple[str, ...] = ()
    before: "BenchRun | None" = None

    @classmethod
    def of(cls, dataset: Dataset, model: Any, settings: dict[str, Any], stopped: bool = False) -> "BenchRun":
        """From a `model` that is fitted to `dataset`, or the path of one to label it with."""
        remarks = tuple(
            f"Left out: {reason}" if path.name in reason else f"Left out: {path.name}. {reason}"
            for path, reason in dataset.left_out.items()
        )
        if isinstance(model, Path):
            result = Result.of_prediction(model, dataset.given_to(type(load(model)).__name__)[0])
            return cls(dataset, replace(result, remarks=remarks), {}, model)
        result = Result.of_fit(model, dataset.given_to(type(model).__name__)[0])
        return cls(dataset, replace(result, stopped=stopped or result.stopped, remarks=remarks), settings)

    def __repr__(self) -> str:
        return f"BenchRun({self.model!r}: {self.result.summary})"

    @property
    def model(self) -> Any:
        return self.result.model

    @property
    def model_name(self) -> str:
        return type(self.model).__name__

    @property
    def segmentations(self) -> list[Any]:
        return self.result.segmentations

    @property
    def stopped(self) -> bool:
        return self.result.stopped

    @property
    def uncorrected(self) -> "BenchRun":
        run = self
        while run.before is not None:
            run = run.before
        return run

    @cached_property
    def found(self) -> dict[Place, Segmentation]:
        """In the order of the result's tracks."""
        return {(t.position, t.agent or self.dataset.mover): t.segmentation for t in self.result.tracks}

    @cached_property
    def truth(self) -> dict[Place, TrueRow]:
        return {(i, agent or self.dataset.mover): row for (i, agent), row in true_rows(self.result).items()}

    def corrected(self, edits: Iterable[Sequence[Any]]) -> "BenchRun":
        """After each (method of `Result`, its arguments)."""
        run = self
        for method, arguments, *_ in edits:
            check_choice("A correction", method, CORRECTIONS)
            run = replace(run, result=getattr(run.result, method)(*arguments), before=run)
        return run

    def answers(self, dataset: Dataset, model: str | Path, settings: dict[str, Any]) -> bool:
        """Whether fitting the `model` of this name, or labelling with this saved one, would repeat it."""
        ours = (self.saved_model, settings) if self.saved_model else (self.model_name, self.settings)
        return ours == (model, settings) and self.dataset.fingerprint == dataset.fingerprint

    def on(self, dataset: Dataset) -> "BenchRun":
        """This run on the same frames read anew, perhaps now with labels or a transcript."""
        if dataset is self.dataset:
            return self
        fresh = BenchRun.of(dataset, self.saved_model or self.model, self.settings, self.stopped)
        return fresh.corrected(self.result.edits)

    def code(self, store: Store, outcome: Result) -> str:
        """A script that repeats this run with the names and groups of `outcome`. Arrays go into `store`."""
        source = self.dataset.source or store.call_for(self.dataset.items)
        _, data = self.dataset.given_to(self.model_name)
        lines = [
            *["import numpy as np", ""] * (self.dataset.source is None),
            "import dynseg_lab as dl",
            "",
            f"data = {as_code(source)}",
            *[f"data = {data}"] * (data != "data"),
        ]
        if self.saved_model is not None:
            lines.append(f"result = dl.Result.of_prediction({str(self.saved_model)!r}, data)")
        else:
            lines += ["# The workbench's fit was stopped early. This one runs to the end."] * self.stopped
            lines.append(f"model = {as_code(Call(f'dl.{self.model_name}', **self.settings))}")
            lines += ["model.fit(data)", "result = dl.Result.of_fit(model, data)"]
        lines += [f"result = result.{edit.code}" for edit in self.result.edits]
        if names := {label: text for label, text in outcome.given_names.items() if label in outcome.labels}:
            lines += [f"class_names = {names!r}", "result = result.named(class_names)"]
        lines += [f"result = result.grouped({outcome.group_patterns!r})"] * bool(outcome.group_patterns)
        return "\n".join([*lines, "segments = result.segments()", "print(segments)"]) + "\n"


def unfitted(model: str, settings: dict[str, Any]) -> Any:
    return evaluate(Call(f"dl.{model}", **settings), {})


def chosen_settings(model: str, values: dict[str, Any]) -> dict[str, Any]:
    """Those of `values` that `model` has and that are not None."""
    return {name: values[name] for name in settings_of(model) if values.get(name) is not None}


def fit(
    dataset: Dataset,
    model: str,
    settings: dict[str, Any],
    cache: StageCache,
    progress: ProgressCallback,
    cancel: threading.Event,
) -> BenchRun:
    data = [take.item for take in dataset.given_to(model)[0]]
    fitted = unfitted(model, settings).fit(data, progress=progress, cancel=cancel, cache=cache)
    return replace(BenchRun.of(dataset, fitted, settings, cancel.is_set()), computed=tuple(cache.computed))
