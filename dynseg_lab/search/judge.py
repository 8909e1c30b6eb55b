"""Putting candidates of either level on one footing."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, concatenated, divided, runs_of_labels
from dynseg_lab.features.steps import excerpts, steady_period
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Candidate, Problem
from dynseg_lab.search.clustering import centres_of
from dynseg_lab.search.held_out import HeldOut

_CHI2_MEAN = 2.2  # over its median


@dataclass(frozen=True, eq=False)
class Selection:
    """The search's answer.

    Attributes:
        segments: Runs of classes over all the frames, laid end to end.
        level, proposer: "phases" or "bouts", and what found them. One class counts as a bout.
        stride: The frames in one step, at which the classes were told apart.
        net_gain: Nats per frame by which the classes predict unseen steps better than one class does,
            beyond luck. Above 0, they are real.
        centred: Whether each recording's own mean was taken off.
        cycles: Whether the data is a steady cycle.
    """

    segments: Segmentation
    level: str
    proposer: str
    stride: int
    net_gain: float = 0.0
    centred: bool = False
    cycles: bool = False

    @property
    def n_classes(self) -> int:
        return int(self.segments.labels.max()) + 1


class Judge:
    """Puts candidates of both levels to the held-out test, all on the same steps.

    Attributes:
        steps, seen: The problem in steps of `stride` frames, and the excerpts of it that are tested.
        period: In frames, if the data is a steady cycle; else 0.
    """

    def __init__(self, problem: Problem, stride: int, coarse_stride: int) -> None:
        self.problem, self.stride, self.steps = problem, stride, problem.in_steps(stride)
        affordable = constants.PHASE_VALUES // problem.values.shape[1]
        self._most = int(np.clip(affordable, constants.PHASE_STEPS // 2, constants.PHASE_STEPS))
        self.seen = self.steps.excerpted(self._most)
        self.test = HeldOut.of(self.seen)
        coarse = problem.in_steps(coarse_stride).sequences
        self.period = coarse_stride * steady_period(coarse, constants.PERIODIC, constants.LONGEST_CYCLE)

    def selection(self, candidate: Candidate, steps: Problem, level: str, stride: int) -> Selection:
        """A candidate for `steps`, of `stride` frames each, as one for the frames, with its test result."""
        parts = zip(divided(candidate.segments, steps.bounds), self.problem.sequences, strict=True)
        segments = concatenated(
            [Segmentation(np.minimum(p.stops * stride, len(x)), p.labels) for p, x in parts]
        )
        gain = self.net_gain(segments)
        return Selection(segments, level, candidate.proposer, stride, gain)

    def too_many(self, found: Selection) -> bool:
        """Whether under half as many classes would predict unseen steps better."""
        seen = compacted(self._as_seen(found.segments))
        return (
            found.n_classes > 4
            and 2 * (self.test.merged(seen, found.n_classes, 2).max() + 1) < found.n_classes
        )

    def net_gain(self, segments: Segmentation) -> float:
        """Per frame, of a segmentation of all the frames."""
        return self.test.net_gain(compacted(self._as_seen(segments))) / (self.stride * len(self.test.steps))

    def _as_seen(self, segments: Segmentation) -> Segmentation:
        labels = [part.frame_labels[:: self.stride] for part in divided(segments, self.problem.bounds)]
        return runs_of_labels(np.concatenate(excerpts(labels, self._most)), self.seen.bounds)

    def per_value(self, found: Selection) -> float:
        return found.net_gain * self.stride / self.problem.values.shape[1]

    def cuts_a_cycle(self, found: Selection) -> bool:
        """Whether the data is a steady cycle and these are its parts."""
        return found.segments.n_frames / len(found.segments) < self.period

    def comes_to_rest(self, found: Selection) -> bool:
        """Whether the classes are over by their middles, as moves between poses are even in a fixed order."""
        segments, x = found.segments, self.problem.values
        before, middle, last = (
            (segments.starts - 1).clip(0),
            (segments.starts + segments.stops) // 2,
            segments.stops - 1,
        )
        late, whole = (
            np.sum(centres_of(x[last] - x[since], segments.labels) ** 2) for since in (middle, before)
        )
        # What white noise alone adds to a mean over a class's runs.
        noise = (
            np.median(np.diff(x, axis=0) ** 2, axis=0).sum()
            * _CHI2_MEAN
            * np.sum(1 / np.bincount(segments.labels))
        )
        return bool(late - noise < constants.SETTLED**2 * whole)
