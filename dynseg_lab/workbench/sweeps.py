"""A sweep around one run, arranged as a grid."""

import threading
from dataclasses import dataclass
from typing import Any

import pandas as pd

import dynseg_lab as dl
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.fitting import ProgressCallback
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.results.true_rows import true_rows
from dynseg_lab.workbench.runs import BenchRun, unfitted

# These change what is scored, and so the scale of a likelihood.
_CHANGE_THE_FEATURES = {"n_components", "stride", "features", "observation", "preset"}


@dataclass(frozen=True, eq=False)
class SettingSweep:
    """`table` is what ``dl.sweep`` gave for `grid`, with all other settings as in `base`."""

    base: BenchRun
    grid: dict[str, list[Any]]
    table: pd.DataFrame

    @property
    def shape(self) -> tuple[int, int]:
        across, up, *_ = *map(len, self.grid.values()), 1
        return across, up

    def values(self, measure: str) -> Floats:
        return self.table[measure].to_numpy(float).reshape(self.shape)

    def settings_at(self, cell: tuple[int, int]) -> dict[str, Any]:
        """All the settings of one cell."""
        swept = {name: values[index] for (name, values), index in zip(self.grid.items(), cell, strict=False)}
        return {name: value for name, value in (self.base.settings | swept).items() if value is not None}

    def is_about(self, run: BenchRun) -> bool:
        """Whether `run` is a fit of the same model to the same data."""
        return run.saved_model is None and self.base.answers(run.dataset, run.model_name, self.base.settings)

    def cell_of(self, run: BenchRun) -> tuple[int, int] | None:
        """The cell that `run` repeats, if any."""
        cells = ((i, j) for i in range(self.shape[0]) for j in range(self.shape[1]))
        comparable = self.is_about(run)
        return next((cell for cell in cells if comparable and self.settings_at(cell) == run.settings), None)

    @property
    def remarks(self) -> list[str]:
        """What a reader must know before trusting the pictures."""
        failed = self.table["message"][self.table["message"] != ""]
        remarks = [f"{len(failed)} of {len(self.table)} cells are incomplete: {m}" for m in failed[:1]]
        if _CHANGE_THE_FEATURES & self.grid.keys():
            remarks.append("These cells score different features, so do not compare their likelihoods.")
        return remarks


def sweep_around(
    run: BenchRun, grid: dict[str, list[Any]], progress: ProgressCallback, cancel: threading.Event
) -> SettingSweep:
    model, takes = run.model_name, run.result.takes
    defaults = unfitted(model, {}).get_params()
    cells = {name: [defaults[name] if v is None else v for v in values] for name, values in grid.items()}
    data, truth = [take.item for take in takes], _truth(run)
    table = dl.sweep(
        unfitted(model, run.settings),
        cells,
        data,
        held_out=False,
        truth=truth,
        progress=progress,
        cancel=cancel,
    )
    return SettingSweep(run, grid, table)


def _truth(run: BenchRun) -> list[Any] | None:
    """True segmentations shaped like the model's, if every take has them."""
    found: list[dict[str, Segmentation]] = [{} for _ in run.result.takes]
    for (position, agent), row in true_rows(run.result).items():
        found[position][agent] = row
    return [own.get("", own) for own in found] if all(found) else None
