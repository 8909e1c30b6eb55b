"""Names for classes that outlive a refit, in which classes are numbered afresh."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from dynseg_lab.core.results import one_line
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.workbench.runs import BenchRun


class GivenName(NamedTuple):
    """A name and the frames that it was given to.

    Attributes:
        spans: The (start, stop) of those frames, in every track that was in view.
        by_hand: Whether its class was made by a correction. A model's own class keeps its number through
            corrections, so its name is tied to the frames that the model gave it.
    """

    text: str
    spans: dict[str, list[list[int]]]
    by_hand: bool


class NameBook:
    """A name belongs to frames. A later class of mostly those frames inherits it, whatever else was added."""

    def __init__(self) -> None:
        self.given: tuple[GivenName, ...] = ()

    def give(self, run: BenchRun, label: int, text: str) -> None:
        """Name a class of `run`; empty text takes its name away."""
        text, result = one_line(text), run.result

        def is_replaced(name: GivenName) -> bool:
            heir = _heir(name, run)
            return (
                name.text == text and _is_about(name, run) if heir is None else result.now_in(heir) == label
            )

        self.given = tuple(name for name in self.given if not is_replaced(name))
        if text:
            by_hand = label not in run.uncorrected.result.labels
            spans = {
                key: np.column_stack([part.starts, part.stops])[part.labels == label].tolist()
                for key, part in _tracks(run if by_hand else run.uncorrected).items()
            }
            self.given += (GivenName(text, spans, by_hand),)

    def follow(self, earlier: BenchRun, later: BenchRun) -> None:
        """Keep the names of classes made by hand, whatever frames a correction gives or takes."""
        for label, text in self.of(earlier).items():
            if label in later.result.labels and label not in later.uncorrected.result.labels:
                self.given = tuple(n for n in self.given if not (n.by_hand and _heir(n, earlier) == label))
                self.give(later, label, text)

    def of(self, run: BenchRun) -> dict[int, str]:
        """The names of those classes of `run` that have one. A merged class prefers its own."""
        heirs = {heir: name.text for name in self.given if (heir := _heir(name, run)) is not None}
        names = {run.result.now_in(label): text for label, text in heirs.items()} | heirs
        return {label: names[label] for label in run.result.labels if label in names}

    def waiting(self, run: BenchRun) -> list[str]:
        """The names given to frames of this data that no class of `run` has inherited."""
        placed = {name.text for name in self.given if _heir(name, run) is not None}
        return list(dict.fromkeys(n.text for n in self.given if n.text not in placed and _is_about(n, run)))


def _tracks(run: BenchRun) -> dict[str, Segmentation]:
    """The segmentations by a key that does not change when other takes come and go."""
    keyed, seen = {}, Counter[str]()
    for (position, agent), part in run.found.items():
        key = f"{run.dataset.takes[position].name}, {agent}, {part.n_frames}"
        seen[key] += 1
        keyed[f"{key}, {seen[key]}"] = part
    return keyed


def _is_about(name: GivenName, run: BenchRun) -> bool:
    return any(name.spans.get(key) for key in _tracks(run))


def _heir(name: GivenName, run: BenchRun) -> int | None:
    """The class whose overlap with the named frames is over half of their union, in the shared takes."""
    run = run if name.by_hand else run.uncorrected
    sizes, both = np.zeros((2, run.result.unused_label))
    for key, part in _tracks(run).items():
        if key in name.spans:
            starts, stops = np.array(name.spans[key], np.int64).reshape(-1, 2).T
            steps = np.bincount(starts, minlength=part.n_frames + 1) - np.bincount(
                stops, minlength=part.n_frames + 1
            )
            named = np.add.reduceat(np.cumsum(steps[:-1]), part.starts)
            sizes += np.bincount(part.labels, part.lengths, len(sizes))
            both += np.bincount(part.labels, named, len(sizes))
    heirs = np.flatnonzero(2 * both > sizes + both.sum() - both)
    return int(heirs[0]) if len(heirs) else None
