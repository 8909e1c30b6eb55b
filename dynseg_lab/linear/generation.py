"""Running a hybrid system: from a script of classes to a path of states."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np

from dynseg_lab.arrays import Floats, floats
from dynseg_lab.errors import InputError, check_count
from dynseg_lab.linear.system import LinearSystem, run_systems
from dynseg_lab.segmentation import Segmentation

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


def run_script(
    systems: list[LinearSystem],
    labels: np.ndarray,
    start: Floats,
    noise: float,
    reach: float,
    rng: np.random.Generator,
) -> Floats:
    """The state at each step. It carries over from one class to the next.

    Stable systems can still diverge by taking turns, so the state is kept within `reach` of the mean.
    """
    drive = noise * rng.standard_normal((len(labels), len(start)))
    for c, system in enumerate(systems):
        own = labels == c
        drive[own] = drive[own] @ np.linalg.cholesky(system.Q).T + system.g
    matrices = floats([system.F for system in systems])
    return run_systems(matrices, labels.astype(np.int64), floats(drive), floats(start), float(reach))


def at_times(states: Floats, times: Floats) -> Floats:
    """States between steps, on straight lines."""
    return np.column_stack([np.interp(times, np.arange(len(states)), column) for column in states.T])
