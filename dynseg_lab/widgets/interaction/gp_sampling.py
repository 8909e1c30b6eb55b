"""Lesson 06: forward filtering, backward sampling and Gibbs sweeps."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import ProgressCallback, StageCache
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.wording import counted
from dynseg_lab.course.shape_study import (
    Draws,
    draw_backward,
    excerpt_frames,
    features_seen,
    quantity_seen,
    tabulate,
)
from dynseg_lab.course.strokes import flag_heights
from dynseg_lab.inputs import Data, as_recordings
from dynseg_lab.metrics import frame_error, match_labels
from dynseg_lab.models.gp_hsmm import GPHSMM
from dynseg_lab.plots.interaction.backward_draws import BackwardPlot
from dynseg_lab.plots.interaction.forward_table import ForwardPlot, ForwardTable
from dynseg_lab.plots.interaction.sweeps import SweepPlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import Panel

_DRAWS = 200
_PRESETS = {
    "paper": {"start": "random", "features": "positions"},
    "default": {"start": "informed", "features": "automatic"},
}


def forward_table(data: Data = None, model: GPHSMM | None = None) -> Panel:
    """The forward table filling in, as a heat map. Hover over a cell to light its segment in the motion.

    Args:
        data: Recordings or arrays; a few seconds of the first are shown. By default, a simulated flag.
        model: A `GPHSMM`, which is fitted to `data` unless it is fitted already.

    Returns:
        A panel whose ``result`` is the ``ForwardTable``. Its ``parameters`` are the ``start`` frame and the
        ``weight`` on the motion's log density.
    """
    compute, sliders = _table_of(data, model)
    plot = ForwardPlot()
    view = LiveView(plot.layout)

    def draw(table: ForwardTable) -> str:
        view.animation = plot.show(table)
        steps, classes, lengths = table.terms.shape
        size = " × ".join([counted(steps, "step"), counted(classes, "class"), counted(lengths, "length")])
        return f"{size}. All segmentations together have the log score {table.messages.log_likelihood:.1f}."

    panel = Panel(compute, draw, [view], controls=sliders)
    view.cue(view.animation.n_frames - 1 if view.animation else 0)
    return panel


def backward_draws(data: Data = None, model: GPHSMM | None = None) -> Panel:
    """Segmentations drawn from the forward table, last segment first, and how often they cut at each step.

    Args:
        data, model: As for `forward_table`.

    Returns:
        A panel whose ``result`` holds the ``table``, the drawn ``segmentations`` and the ``exact`` chance
        of a cut. Its ``parameters`` are those of `forward_table`, and ``random_state``.
    """
    table_at, sliders = _table_of(data, model)
    plot = BackwardPlot()
    view = LiveView(plot.layout)

    def compute(random_state: int, **place: Any) -> Draws:
        return draw_backward(table_at(**place), _DRAWS, random_state)

    def draw(draws: Draws) -> str:
        view.animation = plot.show(draws.table, draws.segmentations, draws.exact)
        cuts = draws.exact[1:]
        surest = cuts.max(initial=0)
        return f"A draw makes {cuts.sum():.1f} cuts on average. The surest has probability {surest:.2f}."

    sliders["random_state"] = controls.slider("seed", 0, 0, 20, room=130)
    return Panel(compute, draw, [view], controls=sliders)


def gibbs_sweeps(data: Data = None, model: GPHSMM | None = None) -> Panel:
    """Fit one Gibbs chain, and replay its sweeps: timelines, each class's segments, and the likelihood.

    Args:
        data: Recordings or arrays. If they have ``truth``, the first one's is shown, and the frame error.
            By default, a simulated flag.
        model: A `GPHSMM` whose parameters to start from. It is left as it is.

    Returns:
        A panel whose ``result`` is the fitted `GPHSMM`. Its ``parameters`` are ``n_classes``, ``n_sweeps``,
        ``random_state``, ``preset``, ``start`` and ``features``, where "automatic" stands for None.
    """
    recordings, model = _checked(data, model)
    given, cache = model.get_params(), StageCache()
    plot = SweepPlot()
    view = LiveView(plot.layout)

    def compute(progress: ProgressCallback, cancel: threading.Event, **chosen: Any) -> GPHSMM:
        if chosen["features"] == "automatic":
            chosen["features"] = None
        chain = clone(model).set_params(**chosen | {"n_restarts": 1})
        return chain.fit(recordings, progress=progress, cancel=cancel, cache=cache)

    def draw(fitted: GPHSMM) -> str:
        history, seen = list(fitted.history_), [features_seen(fitted, each) for each in recordings]
        has_truth = all(each.truth is not None for each in recordings)
        animation = plot.show(history, _true_row(recordings, fitted) if has_truth else {})
        steps = {"stride": fitted.stride_, "longest": fitted.max_length_ // fitted.stride_}
        features, quantity = [values for values, _ in seen], quantity_seen(fitted)
        plot.show_classes(animation, history, features, names=seen[0][1], quantity=quantity, **steps)
        view.animation = animation
        view.cue(animation.n_frames - 1)
        error = f" Frame error {frame_error(recordings, fitted.segmentations_):.2f}." if has_truth else ""
        lengths = f"lengths {fitted.min_length_} to {fitted.max_length_} frames"
        return f"{counted(fitted.n_classes_, 'class')}, {lengths}.{error}"

    usual, count = _PRESETS[given["preset"]], given["n_classes"] or 5
    start, features = given["start"] or usual["start"], given["features"] or usual["features"]
    slow: dict[str, Any] = {"live": False, "room": 170}
    seed, sweeps = given["random_state"] or 0, given["n_sweeps"]
    settings = {
        "n_classes": controls.slider("classes", count, 1, max(12, count), **slow),
        "n_sweeps": controls.slider("sweeps", sweeps, 0, max(50, sweeps), **slow),
        "random_state": controls.slider("seed", seed, 0, max(20, seed), **slow),
        "preset": controls.choice(
            "model", {"the paper's": "paper", "our default": "default"}, given["preset"]
        ),
        "start": controls.choice("start", ["random", "informed"], start),
        "features": controls.choice(
            "features", ["positions", "velocities", "dynamics", "automatic"], features
        ),
    }
    return Panel(compute, draw, [view], controls=settings, presets=_PRESETS, background=True)


def _checked(data: Data, model: GPHSMM | None) -> tuple[list[Recording], GPHSMM]:
    """The reader's data and model, or the lesson's."""
    if model is not None and not isinstance(model, GPHSMM):
        raise InputError(f"model must be a GPHSMM; got a {type(model).__name__}.")
    if data is None:
        return flag_heights(), model or GPHSMM(4, preset="paper", min_length=6, max_length=12, n_sweeps=20)
    return as_recordings(data), model or GPHSMM()


def _table_of(data: Data, model: GPHSMM | None) -> tuple[Callable[..., ForwardTable], dict[str, Any]]:
    """The table as a function of two sliders, and those sliders."""
    recordings, fitted = _checked(data, model)
    if not hasattr(fitted, "segmentations_"):
        fitted = GPHSMM(**fitted.get_params()).fit(recordings)
    if fitted.features_ is None:
        raise InputError("This model knows only words, and the table is drawn over motion. Fit it to motion.")
    length = excerpt_frames(fitted)

    def table_at(start: int, weight: float) -> ForwardTable:
        return tabulate(fitted, recordings[0][start : start + length], weight)

    return table_at, {
        "start": controls.slider("from frame", 0, 0, max(len(recordings[0]) - length, 0)),
        "weight": controls.slider("weight of motion", 1.0, 0.001, 10, log=True, readout_format=".2g"),
    }


def _true_row(recordings: list[Recording], model: GPHSMM) -> dict[str, Segmentation]:
    """The first recording's truth, in the colours of the classes that match it best."""
    codes = np.unique(np.concatenate([np.asarray(each.truth) for each in recordings]), return_inverse=True)[1]
    numbers = match_labels(np.concatenate([found.frame_labels for found in model.segmentations_]), codes)
    first = Segmentation.from_frame_labels(numbers[codes[: len(recordings[0])]], recordings[0].fps)
    return {"truth of the first": first}
