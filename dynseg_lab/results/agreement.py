"""Classes against true labels or spoken words: the table, the pairing, and a score beside its baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment

from dynseg_lab import metrics
from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.recording import UNLABELLED
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.results.takes import FrameLabels


class Pairing(NamedTuple):
    """The label that each class stands for, and the label to guess for one who ignores the classes."""

    labels: dict[int, str]
    commonest: str


@dataclass(frozen=True, eq=False)
class Agreement:
    """How the classes of one agent line up with labels or words. Frames without one count in no score.

    Attributes:
        against: "labels", which pair with classes one to one, or "words", of which each class takes its
            commonest.
        texts: The labels or words, as their files have them.
        expected, found: For each recording, each frame's index into `texts` or `UNLABELLED`, and its class.
        learned: The pairing of an earlier fit, to use in place of the best one for these frames.
    """

    agent: str
    against: str
    texts: list[str]
    expected: list[Ints]
    found: list[Ints]
    learned: Pairing | None = None

    @classmethod
    def between(
        cls,
        agent: str,
        against: str,
        pairs: Sequence[tuple[FrameLabels, Segmentation]],
        learned: Pairing | None = None,
    ) -> "Agreement":
        """Files number their labels as they like, so labels are told apart by their text."""
        indices: dict[str, int] = {}
        expected = []
        for labels, _ in pairs:
            own, positions = np.unique(labels.numbers, return_inverse=True)
            shared = [
                UNLABELLED if number == UNLABELLED else indices.setdefault(labels.texts[number], len(indices))
                for number in own.tolist()
            ]
            expected.append(np.array(shared)[positions])
        return cls(agent, against, list(indices), expected, [part.frame_labels for _, part in pairs], learned)

    @cached_property
    def classes(self) -> list[int]:
        return np.flatnonzero(np.bincount(np.concatenate(self.found))).tolist()

    @cached_property
    def counts(self) -> Ints:
        """(classes, texts + 1) frames. The last column counts those without a label or word."""
        rows, width = np.searchsorted(self.classes, np.concatenate(self.found)), len(self.texts) + 1
        cells = rows * width + np.concatenate(self.expected) % width
        return np.bincount(cells, minlength=len(self.classes) * width).reshape(-1, width)

    @cached_property
    def pairing(self) -> Pairing:
        if self.learned is not None:
            return self.learned
        counts = self.counts[:, :-1]
        rows, columns = np.arange(len(counts)), counts.argmax(axis=1)
        if self.against == "labels":
            rows, columns = linear_sum_assignment(counts, maximize=True)
        labels = {self.classes[i]: self.texts[j] for i, j in zip(rows, columns, strict=True) if counts[i, j]}
        return Pairing(labels, self.texts[counts.sum(axis=0).argmax()])

    @property
    def error(self) -> float:
        """The share of the labelled frames whose class stands for another label, or for none."""
        return self._error([self.pairing.labels.get(label) for label in self.classes])

    @property
    def baseline(self) -> float:
        """The same for one class that holds every frame, and stands for the commonest label."""
        return self._error([self.pairing.commonest] * len(self.classes))

    @cached_property
    def adjusted_rand_index(self) -> float:
        return metrics.adjusted_rand_index(self.expected, self.found)

    def shown_columns(self, most: int) -> list[int]:
        """The indices of the `most` commonest texts, those that share a class side by side."""
        counts = self.counts[:, :-1]
        commonest = np.argsort(-counts.sum(axis=0), kind="stable")[:most]
        return sorted(commonest.tolist(), key=lambda column: counts[:, column].argmax())

    def __str__(self) -> str:
        whose = f" of {self.agent}" * bool(self.agent)
        if self.against == "words":
            return (
                f"Against the words: frame error {self.error:.3f} if each class{whose} stands for its "
                f"commonest word (one class for all: {self.baseline:.3f}). Silence is left out."
            )
        paired = " Classes are paired with labels as in training." * (self.learned is not None)
        unlabelled = self.counts[:, -1].sum() / self.counts.sum()
        left_out = f" The {unlabelled:.1%} of frames without a label are left out." * bool(unlabelled)
        return (
            f"Against the true labels{whose}: frame error {self.error:.3f} (one class for all: "
            f"{self.baseline:.3f}), adjusted Rand index {self.adjusted_rand_index:.3f} (chance: 0)."
            f"{paired}{left_out}"
        )

    def _error(self, guesses: list[str | None]) -> float:
        right = np.array([[guess == text for text in self.texts] for guess in guesses])
        return float(1 - self.counts[:, :-1][right].sum() / self.counts[:, :-1].sum())
