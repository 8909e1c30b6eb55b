"""A hybrid system seen as runs: a class that follows itself is one longer stay."""

import re
from dataclasses import dataclass

import numpy as np
import scipy.signal

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.linear import Chain

_STEP = re.compile(r"(\d{1,6})(?:[:x×*](\d{1,6}))?")


@dataclass(frozen=True, eq=False)
class Stay:
    """How long one class lasts.

    Attributes:
        learned, geometric: Entry k − 1 is the probability of k steps, by the model and by a geometric law
            of the same mean.
        mean: In steps.
    """

    learned: Floats
    geometric: Floats
    mean: float


def changes(chain: Chain) -> Floats:
    """(C, C) the probability of each next class, given that the class changes."""
    others = chain.transition * (1 - np.eye(len(chain.transition)))
    return others / np.maximum(others.sum(axis=1, keepdims=True), 1e-300)


def stay_of(chain: Chain, label: int, n_steps: int) -> Stay:
    """The law of an unbroken stay in a class, up to `n_steps`."""
    once, again = chain.durations[label], min(chain.transition[label, label], 1 - 1e-9)
    # A stay is one segment, or one segment and then a stay: a recursive filter sums the series.
    law = scipy.signal.lfilter((1 - again) * once, np.append(1, -again * once), np.eye(1, n_steps)[0])
    mean = float(once @ np.arange(1, len(once) + 1) / (1 - again))
    return Stay(law, (1 - 1 / mean) ** np.arange(n_steps) / mean, mean)


def read_sequence(text: str) -> list[int | tuple[int, int]] | None:
    """``"0 1 2:40"`` as the ``classes`` of ``HDS.generate``. An empty text gives None: a free run."""
    script: list[int | tuple[int, int]] = []
    for word in text.replace(",", " ").split():
        if not (step := _STEP.fullmatch(word)):
            raise InputError(
                f"Cannot read {word!r}. Write classes as in 0 1 2, or 2:40 for 40 frames of class 2."
            )
        if step[2] and not int(step[2]):
            raise InputError(f"In {word!r}, the class has to last at least one frame.")
        script.append((int(step[1]), int(step[2])) if step[2] else int(step[1]))
    return script or None
