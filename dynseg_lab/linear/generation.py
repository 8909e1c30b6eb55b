"""Running a hybrid system: from a script of classes to a path of states."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree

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


class Territory(NamedTuple):
    """Where a generated state may go. Stable systems can diverge by taking turns, or drift off the data.

    Attributes:
        reach: Its greatest distance from the origin.
        landmarks, radius: (k, n) states that were seen, and its greatest distance from the nearest one.
            A fast move may stray by a third of its step, for few frames are ever caught on the way.
    """

    reach: float
    landmarks: Floats
    radius: float

    @classmethod
    def near(cls, landmarks: Floats, reach: float) -> "Territory":
        """No farther from the `landmarks`, if there are any, than they usually are from each other."""
        if len(landmarks) < 2:
            return cls(float(reach), floats(landmarks), np.inf)
        gaps = KDTree(landmarks).query(landmarks, [2])[0]
        return cls(float(reach), floats(landmarks), float(np.median(gaps)))


def run_script(
    systems: Systems,
    script: Segmentation,
    start: Floats,
    shocks: Floats,
    restarts: bool,
    territory: Territory,
) -> Floats:
    """The state at each step, from (steps, n) white `shocks`.

    Unless a segment `restarts` from its initial state, it takes over the last one.
    """
    labels, drive = script.frame_labels, np.empty_like(shocks)
    for c in range(len(systems.F)):
        own = labels == c
        drive[own] = shocks[own] @ np.linalg.cholesky(systems.Q[c]).T + systems.g[c]
        if restarts:
            first, root = script.starts[script.labels == c], np.linalg.cholesky(systems.initial_covariance[c])
            drive[first], labels[first] = shocks[first] @ root.T + systems.initial_mean[c], len(systems.F)
    drive[0], forget = start, np.zeros_like(systems.F[0])
    _run(floats([*systems.F, forget]), labels, drive, territory)
    return drive


@kernel
def _run(F: Floats, labels: Ints, x: Floats, territory: Territory) -> None:
    """Equation 1, in place: `x` comes holding each step's g plus noise."""
    reach, landmarks, radius = territory
    n, origin = x.shape[1], np.zeros((1, x.shape[1]))
    for t in range(len(x)):
        step = 0.0
        for i in range(n if t else 0):
            for j in range(n):
                x[t, i] += F[labels[t], i, j] * x[t - 1, j]
            step += (x[t, i] - x[t - 1, i]) ** 2
        _keep_near(x, t, origin, reach)
        _keep_near(x, t, landmarks, max(radius, np.sqrt(step) / 3))


@kernel
def _keep_near(x: Floats, t: int, points: Floats, radius: float) -> None:
    nearest, least = -1, np.inf
    for k in range(len(points)):
        square = 0.0
        for i in range(x.shape[1]):
            square += (x[t, i] - points[k, i]) ** 2
        if square < least:
            nearest, least = k, square
    if nearest >= 0 and least > radius**2:
        for i in range(x.shape[1]):
            x[t, i] = points[nearest, i] + (x[t, i] - points[nearest, i]) * radius / np.sqrt(least)


def at_times(states: Floats, times: Floats) -> Floats:
    """States between steps, on straight lines."""
    return np.column_stack([np.interp(times, np.arange(len(states)), column) for column in states.T])
