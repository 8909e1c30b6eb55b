"""Running a hybrid system: from a script of classes to a path of states."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, floats
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.linear.system import LinearSystem, run_systems

Script = Segmentation | Sequence[int | tuple[int, int]]


def read_script(classes: Script, usual_lengths: Floats) -> Segmentation:
    """Classes, or (class, frames) pairs, as segments. A bare class lasts its usual length."""
    items: Any = (
        zip(classes.labels, classes.lengths, strict=True) if isinstance(classes, Segmentation) else classes
    )
    labels, lengths = [], []
    for item in items:
        label, *length = item if isinstance(item, tuple | list) else [item]
        if not isinstance(label, Integral) or not 0 <= int(label) < len(usual_lengths):
            raise InputError(f"This model has the classes 0 to {len(usual_lengths) - 1}; got {label!r}.")
        labels.append(int(label))
        lengths.append(length[0] if length else round(usual_lengths[int(label)]))
        check_count("The length of a class", lengths[-1])
    if not labels:
        raise InputError("classes is empty. Give at least one class, or leave it out to run freely.")
    return Segmentation(np.cumsum(lengths), np.array(labels))


def follow_script(script: Segmentation, n_steps: int, stride: int) -> Segmentation:
    """The script on the model's clock, repeated or cut to last `n_steps`."""
    rounds, frames = np.divmod(np.arange(n_steps) * stride, script.n_frames)
    segments = np.searchsorted(script.stops, frames, side="right")
    steps = Segmentation.from_frame_labels(rounds * len(script) + segments)
    return steps.relabelled(np.tile(script.labels, rounds[-1] + 1))


def run_script(
    systems: list[LinearSystem],
    script: Segmentation,
    start: Floats,
    rng: np.random.Generator,
    *,
    noise: float,
    reach: float,
    restarts: bool,
) -> Floats:
    """The state at each step. Unless a segment `restarts` from its initial state, it takes over the last one.

    Stable systems can still diverge by taking turns, so the state is kept within `reach` of the mean.
    """
    labels = script.frame_labels
    shocks = noise * rng.standard_normal((len(labels), len(start)))
    drive = np.empty_like(shocks)
    for c, system in enumerate(systems):
        own = labels == c
        drive[own] = shocks[own] @ np.linalg.cholesky(system.Q).T + system.g
        if restarts:
            first = script.starts[script.labels == c]
            drive[first] = (
                shocks[first] @ np.linalg.cholesky(system.initial_covariance).T + system.initial_mean
            )
            labels[first] = len(systems)
    forget = np.zeros_like(systems[0].F)
    matrices = floats([*(system.F for system in systems), forget])
    return run_systems(matrices, labels, drive, floats(start), float(reach))


def at_times(states: Floats, times: Floats) -> Floats:
    """States between steps, on straight lines."""
    return np.column_stack([np.interp(times, np.arange(len(states)), column) for column in states.T])
