"""Putting candidates of either level on one footing."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, concatenated, divided, runs_of_labels
from dynseg_lab.features.steps import excerpts, steady_period
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import BOUTS, Candidate, Problem
from dynseg_lab.search.clustering import centres_of
from dynseg_lab.search.held_out import HeldOut
from dynseg_lab.search.refinement import for_bouts, refiner_of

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


class View:
    """A problem in `steps` of `stride` frames, and the excerpts of those that are `seen`: at most `most`."""

    def __init__(self, problem: Problem, stride: int, most: int) -> None:
        self.stride, self.most, self.steps = stride, most, problem.in_steps(stride)
        self.seen = self.steps.excerpted(most)
        self.in_excerpts = self.seen is not self.steps


class Judge:
    """Puts candidates of both levels to the held-out test, all on the same steps.

    Attributes:
        fine, coarse: The views for phases and the test, and for bouts.
        period: In frames, if the data is a steady cycle; else 0.
    """

    def __init__(self, problem: Problem, fine_stride: int, coarse_stride: int) -> None:
        affordable = constants.PHASE_VALUES // problem.values.shape[1]
        most = int(np.clip(affordable, constants.PHASE_STEPS // 2, constants.PHASE_STEPS))
        self.problem, self.fine = problem, View(problem, fine_stride, most)
        self.coarse = View(problem, coarse_stride, constants.BOUT_STEPS)
        self.test = HeldOut.of(self.fine.seen)
        in_steps = steady_period(self.coarse.steps.sequences, constants.PERIODIC, constants.LONGEST_CYCLE)
        self.period = coarse_stride * in_steps

    def selection(self, candidate: Candidate, view: View, level: str) -> Selection:
        """A candidate for what `view` sees, as one for all the frames, with the result of its test."""
        segments = candidate.segments
        if view.in_excerpts:
            refiner = for_bouts(view.seen, segments) if level == BOUTS else refiner_of(view.seen)
            segments = refiner.extended(segments, view.steps)
        parts = zip(divided(segments, view.steps.bounds), self.problem.sequences, strict=True)
        frames = [
            Segmentation(np.minimum(part.stops * view.stride, len(x)), part.labels) for part, x in parts
        ]
        segments = concatenated(frames)
        return Selection(segments, level, candidate.proposer, view.stride, self.net_gain(segments))

    def too_many(self, found: Selection) -> bool:
        """Whether under half as many classes would predict unseen steps better."""
        seen = compacted(self._as_seen(found.segments))
        return (
            found.n_classes > 4
            and 2 * (self.test.merged(seen, found.n_classes, 2).max() + 1) < found.n_classes
        )

    def net_gain(self, segments: Segmentation) -> float:
        """Per frame, of a segmentation of all the frames."""
        return self.test.net_gain(compacted(self._as_seen(segments))) / (
            self.fine.stride * len(self.test.steps)
        )

    def _as_seen(self, segments: Segmentation) -> Segmentation:
        labels = [part.frame_labels[:: self.fine.stride] for part in divided(segments, self.problem.bounds)]
        return runs_of_labels(np.concatenate(excerpts(labels, self.fine.most)), self.fine.seen.bounds)

    def per_value(self, found: Selection) -> float:
        return found.net_gain * self.fine.stride / self.problem.values.shape[1]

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
