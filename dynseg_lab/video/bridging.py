"""Crops at their true times, some of them missing, as a recording on a regular clock."""

from collections.abc import Iterable

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs.clock import Clock, fit_clock, interpolate
from dynseg_lab.inputs.gaps import describe_runs, runs
from dynseg_lab.video.geometry import CROP_SHAPE

_LONGEST_BRIDGE_SECONDS = 1.0
_FOLDER_FPS = 25.0


def assemble(crops: Iterable[tuple[float | None, Floats | None]], name: str, fps: float | None) -> Recording:
    """A recording from (time, crop) pairs. Short runs without a crop are bridged; long ones stay NaN."""
    check_number("fps", fps, least=1e-9, optional=True)
    times, values = _collect(crops)
    clock, notes = Clock(_FOLDER_FPS), []
    if np.isnan(times).any() or len(times) < 2:
        notes += (
            [] if fps else [f"There is no frame rate; {_FOLDER_FPS:g} fps is assumed. Give fps to set it."]
        )
    else:
        clock = fit_clock(_rising(times), name, values.shape[1])
    if clock.positions is not None:
        notes.append(f"{len(times)} frames at uneven times were resampled to {clock.fps:g} fps.")
    values, fps = clock.values(values), fps or clock.fps
    missing = np.isnan(values[:, 0])
    if missing.all():
        raise InputError(f"Every frame of {name} is damaged.")
    short = [(a, b) for a, b in runs(missing) if b - a <= max(_LONGEST_BRIDGE_SECONDS * fps, 3)]
    for start, stop in short:
        _bridge(values, start, stop)
    if short:
        notes.append(f"Damaged or faceless frames were bridged: {describe_runs(short)}.")
    # Sound often leads by a few milliseconds of its codec's padding, which is no late start.
    start_time = times[0] * clock.fps / fps if times[0] * clock.fps >= 0.75 else 0.0
    return Recording(
        values, fps, name=name, image_shape=CROP_SHAPE, notes=tuple(notes), start_time=float(start_time)
    )


def _collect(crops: Iterable[tuple[float | None, Floats | None]]) -> tuple[Floats, Floats]:
    times: list[float | None] = []
    values = np.empty((0, np.prod(CROP_SHAPE)), np.float32)
    for index, (time, crop) in enumerate(crops):
        if index == len(values):  # Growing in place avoids holding a long video twice.
            values.resize((index + 128 + index // 8, values.shape[1]), refcheck=False)
        values[index] = np.nan if crop is None else np.minimum(crop.ravel(), 1)
        times.append(time)
    values.resize((len(times), values.shape[1]), refcheck=False)
    return np.array(times, float), values


def _rising(times: Floats) -> Floats:
    """Where stamps repeat or start again, as in joined files, time goes on by the usual step."""
    steps = np.diff(times)
    usual = np.median(steps[steps > 0]) if (steps > 0).any() else 1 / _FOLDER_FPS
    return np.cumsum([0, *np.where(steps == 0, 1e-3 * usual, np.where(steps < 0, usual, steps))])


def _bridge(values: Floats, start: int, stop: int) -> None:
    length = stop - start
    if start > 0 and stop < len(values):
        values[start:stop] = interpolate(values[[start - 1, stop]], np.arange(1, length + 1) / (length + 1))
        return
    # At an end, go back and forth over the nearest frames: a frozen frame would get a class of its own.
    nearest = values[stop : stop + 4] if start == 0 else values[max(start - 4, 0) : start]
    nearest = nearest[~np.isnan(nearest[:, 0])]
    padded = np.pad(nearest, ((length, length), (0, 0)), mode="reflect")
    values[start:stop] = padded[:length] if start == 0 else padded[-length:]
