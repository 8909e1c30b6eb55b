"""Running a hybrid system: from a script of classes to a path of states."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.linear.system import Systems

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
    systems: Systems, script: Segmentation, start: Floats, shocks: Floats, restarts: bool, reach: float
) -> Floats:
    """The state at each step, from (steps, n) white `shocks`.

    Unless a segment `restarts` from its initial state, it takes over the last one. Stable systems can still
    diverge by taking turns, so the state is kept within `reach` of the origin.
    """
    labels, drive = script.frame_labels, np.empty_like(shocks)
    for c in range(len(systems.F)):
        own = labels == c
        drive[own] = shocks[own] @ np.linalg.cholesky(systems.Q[c]).T + systems.g[c]
        if restarts:
            first, root = script.starts[script.labels == c], np.linalg.cholesky(systems.initial_covariance[c])
            drive[first], labels[first] = shocks[first] @ root.T + systems.initial_mean[c], len(systems.F)
    drive[0], forget = start, np.zeros_like(systems.F[0])
    _run(floats([*systems.F, forget]), labels, drive, float(reach))
    return drive


@kernel
def _run(F: Floats, labels: Ints, x: Floats, reach: float) -> None:
    """Equation 1, in place: `x` comes holding each step's g plus noise."""
    for t in range(1, len(x)):
        square = 0.0
        for i in range(x.shape[1]):
            for j in range(x.shape[1]):
                x[t, i] += F[labels[t], i, j] * x[t - 1, j]
            square += x[t, i] ** 2
        for i in range(x.shape[1] if square > reach**2 else 0):
            x[t, i] *= reach / np.sqrt(square)


def at_times(states: Floats, times: Floats) -> Floats:
    """States between steps, on straight lines."""
    return np.column_stack([np.interp(times, np.arange(len(states)), column) for column in states.T])
