"""Names for classes that outlive a refit, in which classes are numbered afresh."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Bools
from dynseg_lab.workbench.runs import Place, Run, same_frames


@dataclass(frozen=True, eq=False)
class _Name:
    text: str
    run: Run
    label: int


class ClassNames:
    """A name belongs to the frames it was given to. A later class of mostly those frames inherits it."""

    def __init__(self) -> None:
        self._given: list[_Name] = []

    def give(self, run: Run, label: int, text: str) -> None:
        """Name a class of `run`; empty text takes its name away."""
        self._given = [name for name in self._given if _heir(name, run) != label]
        if text := text.strip():
            self._given.append(_Name(text, run, label))

    def of(self, run: Run) -> dict[int, str]:
        """The names of those classes of `run` that have one."""
        heirs = {_heir(name, run): name.text for name in self._given}
        return {label: heirs[label] for label in run.classes if label in heirs}


def _heir(name: _Name, run: Run) -> int | None:
    """The class of `run` whose overlap with the named frames is over half of their union, if any."""
    if run is name.run:
        return name.label
    places: list[Place] = [place for place in run.found if place in name.run.found]
    if not places or not same_frames(run.dataset, name.run.dataset):
        return None
    named: Bools = np.concatenate([name.run.found[place].frame_labels == name.label for place in places])
    labels = np.concatenate([run.found[place].frame_labels for place in places])
    sizes = np.bincount(labels)
    both = np.bincount(labels[named], minlength=len(sizes))
    heirs = np.flatnonzero(2 * both > sizes + named.sum() - both)
    return int(heirs[0]) if len(heirs) else None
