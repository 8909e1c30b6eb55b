"""Fitting a model at every point of a grid of parameters, here or on a cluster."""

import time
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from itertools import combinations, product
from threading import Event
from typing import Any

import joblib
import numpy as np
import pandas as pd
from sklearn.base import clone

from dynseg_lab import metrics
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback, StageCache
from dynseg_lab.core.limits import check_limit
from dynseg_lab.core.results import Results, SegmentTrack, tracks
from dynseg_lab.inputs import Data, agents_of, as_items
from dynseg_lab.models.base import Segmenter
from dynseg_lab.tuning.holdout import hold_out

MEASURES = {
    "median_frames": "median duration (frames)",
    "median_seconds": "median duration (s)",
    "classes_used": "classes in use",
    "held_out": "held-out log-likelihood per frame",
    "held_out_gain": "gain over one class on unseen frames (nats per frame)",
    "agreement": "agreement between seeds (adjusted Rand index)",
    "frame_error": "frame error against the true labels",
    "fit_seconds": "time of one fit (s)",
}
"""The numeric columns of a sweep, each with a label for an axis."""

_MOST_CELLS = 10_000
_HELD_OUT = -1


@dataclass(frozen=True)
class _Job:
    """One fit. `run` counts the seeds after the model's own, or is `_HELD_OUT`."""

    cell: int
    run: int


@dataclass(frozen=True)
class _Outcome:
    job: _Job
    found: list[SegmentTrack] | None = None
    score: float = np.nan
    seconds: float = np.nan
    gain: float = np.nan
    message: str = ""


def sweep(
    model: Segmenter,
    grid: Mapping[str, Iterable[Any]],
    recordings: Data,
    *,
    n_seeds: int = 2,
    held_out: bool = True,
    truth: Results | None = None,
    n_jobs: int | None = None,
    progress: ProgressCallback | None = None,
    cancel: Event | None = None,
) -> pd.DataFrame:
    """Fit copies of `model` at each combination of the values in `grid`, and measure each result.

    Args:
        grid: Values by parameter name, such as ``{"n_classes": range(2, 8)}``.
        recordings: Whatever the model's ``fit`` takes.
        n_seeds: Fits per cell. The first has the model's own seed and gives the durations, class count and
            error; the others serve only for ``agreement``.
        held_out: Whether to spend one more fit per cell on the held-out likelihood (see `hold_out`).
        truth: True segmentations, shaped like ``segmentations_``. By default the recordings' ``.truth``.
        n_jobs: As in joblib, whose active backend is used: ``joblib.parallel_config("dask")`` for a cluster.
        progress, cancel: Called after each fit; set to stop early and keep the finished cells.

    Returns:
        A row per cell: the parameters, the `MEASURES`, and ``message``, which is empty unless a fit of that
        cell failed or was cancelled. What could not be measured is NaN.
    """
    check_count("n_seeds", n_seeds)
    cells, items = _cells(model, grid), as_items(recordings)
    known = _true_labels(items, truth)
    has_rate = all(a.motion is None or a.motion.has_rate for item in items for a in agents_of(item).values())
    jobs = [
        _Job(cell, run) for cell in range(len(cells)) for run in [*range(n_seeds), *[_HELD_OUT] * held_out]
    ]
    outcomes = {job: _Outcome(job, message="cancelled") for job in jobs}
    models = [clone(model).set_params(**cell) for cell in cells]
    for done, outcome in enumerate(_run_all(jobs, models, items, n_jobs, cancel), 1):
        outcomes[outcome.job] = outcome
        if progress is not None:
            progress(Progress("Fitting the grid", done, len(jobs)))
    ordered, each = list(outcomes.values()), n_seeds + held_out
    rows = [_measure(ordered[start : start + each], known, has_rate) for start in range(0, len(jobs), each)]
    # None among whole numbers would turn them into floats, which no model accepts back.
    settings = {name: [cell[name] for cell in cells] for name in grid}
    columns = {name: pd.Series(v, dtype=object if None in v else None) for name, v in settings.items()}
    return pd.DataFrame(columns).join(pd.DataFrame(rows, columns=[*MEASURES, "message"]))


def _cells(model: Segmenter, grid: Mapping[str, Iterable[Any]]) -> list[dict[str, Any]]:
    if not isinstance(model, Segmenter) or not isinstance(grid, Mapping) or not grid:
        raise InputError(
            "sweep needs a model and a grid, as in sweep(dl.HDS(), {'n_classes': [3, 4]}, data)."
        )
    axes = []
    for name, values in grid.items():
        if name not in model.get_params():
            raise InputError(
                f"{type(model).__name__} has no parameter {name!r}; it has {list(model.get_params())}."
            )
        axis = [] if isinstance(values, str) or not isinstance(values, Iterable) else list(values)
        if not axis:
            raise InputError(f"The grid needs a list of values for {name}; got {values!r}.")
        axes.append([value.item() if isinstance(value, np.generic) else value for value in axis])
    check_limit("The grid", int(np.prod([float(len(axis)) for axis in axes])), _MOST_CELLS, "cells")
    return [dict(zip(grid, values, strict=True)) for values in product(*axes)]


def _true_labels(items: list[Any], truth: Results | None) -> dict[tuple[int, str], Any]:
    """True labels by position and agent, for as many as have them."""
    if truth is not None:
        return {(track.position, track.agent): track.segmentation for track in tracks(truth)}
    return {
        (position, name): agent.motion
        for position, item in enumerate(items)
        for name, agent in agents_of(item).items()
        if agent.motion and agent.motion.truth is not None
    }


def _run_all(
    jobs: list[_Job], models: list[Segmenter], items: list[Any], n_jobs: int | None, cancel: Event | None
) -> Iterator[_Outcome]:
    def cancelled() -> bool:
        return cancel is not None and cancel.is_set()

    # In this process, fits can share their early stages and be stopped halfway.
    shared = {"cache": StageCache(), "cancel": cancel} if joblib.effective_n_jobs(n_jobs) == 1 else {}
    waiting, batch_size = dict.fromkeys(jobs), len(jobs)
    while waiting and not cancelled():
        batch = list(waiting)[:batch_size]
        calls = (
            joblib.delayed(_run)(job, models[job.cell], items, shared) for job in batch if not cancelled()
        )
        try:
            for outcome in joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)(calls):
                if not (shared and cancelled()):
                    del waiting[outcome.job]
                    yield outcome
        except Exception as error:
            if not isinstance(error, BrokenExecutor) and type(error).__name__ != "KilledWorker":
                raise
            # A worker died and took its neighbours with it. One at a time shows which fit is to blame.
            if len(batch) == 1:
                del waiting[batch[0]]
                yield _Outcome(batch[0], message="The worker process died, perhaps for lack of memory.")
            batch_size = len(jobs) if len(batch) == 1 else 1


def _run(job: _Job, model: Segmenter, items: list[Any], options: dict[str, Any]) -> _Outcome:
    try:
        model, started = clone(model), time.perf_counter()
        if job.run == _HELD_OUT:
            training, unseen = hold_out(items)
            return _Outcome(job, score=float(model.fit(training, **options).score(unseen)))
        if job.run and model.random_state is not None:
            model.set_params(random_state=model.random_state + job.run)
        found = tracks(model.fit(items, **options).segmentations_)
        return _Outcome(
            job, found, seconds=time.perf_counter() - started, gain=getattr(model, "held_out_gain_", np.nan)
        )
    except Exception as error:
        message = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        return _Outcome(job, message="No held-out score: " * (job.run == _HELD_OUT) + message)


def _measure(outcomes: list[_Outcome], known: dict[tuple[int, str], Any], has_rate: bool) -> dict[str, Any]:
    row = {"held_out": outcomes[-1].score, "message": next((o.message for o in outcomes if o.message), "")}
    if not (found := outcomes[0].found):
        return row
    runs = [[track.segmentation for track in outcome.found] for outcome in outcomes if outcome.found]
    row["median_frames"] = np.median(np.concatenate([part.lengths for part in runs[0]]))
    if has_rate:
        row["median_seconds"] = np.median(np.concatenate([part.lengths / part.fps for part in runs[0]]))
    row["classes_used"] = len(np.unique(np.concatenate([part.labels for part in runs[0]])))
    row["fit_seconds"], row["held_out_gain"] = outcomes[0].seconds, outcomes[0].gain
    if len(runs) > 1:
        row["agreement"] = np.mean([metrics.adjusted_rand_index(*pair) for pair in combinations(runs, 2)])
    labelled = [track for track in found if (track.position, track.agent) in known]
    if by_agent := [
        [track for track in labelled if track.agent == agent] for agent in {t.agent for t in labelled}
    ]:
        sides = (
            ([known[t.position, t.agent] for t in own], [t.segmentation for t in own]) for own in by_agent
        )
        row["frame_error"] = np.mean([metrics.frame_error(*pair) for pair in sides])
    return row
