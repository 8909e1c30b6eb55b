"""Improving a candidate with the model itself: fit a linear system to each class, and segment again."""

from dataclasses import dataclass, replace
from functools import cached_property
from weakref import WeakKeyDictionary

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import compacted, runs
from dynseg_lab.features.steps import whitened
from dynseg_lab.linear.identification import Prior, identify_each
from dynseg_lab.linear.likelihood import log_densities
from dynseg_lab.linear.prior import make_prior, with_lags
from dynseg_lab.linear.statistics import Moments, Steps
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Candidate, Problem


@dataclass(frozen=True, eq=False)
class Refiner:
    """The steps of a problem, and how systems are fitted to them and compared."""

    steps: Steps
    prior: Prior
    tempering: Tempering
    shortest: int | None = None

    def refined(self, candidate: Candidate, rounds: int) -> Candidate:
        """After `rounds` of hard EM, with its gain."""
        segments, weights = candidate.segments, None
        for _ in range(rounds):
            inside, each = self._densities(self.steps.of_classes(segments, weights))
            segments = self._likeliest(inside, segments)
            weights, segments = _own(each, segments), compacted(segments)
        moments = self.steps.of_classes(segments, weights)
        gain = self.log_likelihood(segments, moments) - self._one_class
        gain -= (len(moments) - 1) * self.n_parameters
        return Candidate(segments, candidate.proposer, gain - description_length(segments))

    def extended(self, segments: Segmentation, whole: Problem) -> Segmentation:
        """The classes of these steps, which are excerpts, over the `whole`."""
        everywhere = replace(self, steps=Steps.of(whole.sequences, self.lags))
        inside = everywhere._densities(self.steps.of_classes(segments))[0]
        return compacted(everywhere._likeliest(inside, segments))

    def moments(self, segments: Segmentation) -> Moments:
        """Of each class. Wild steps are found by one fit, and count for less."""
        moments = self.steps.of_classes(segments)
        if self.tempering.tail is None:
            return moments
        return self.steps.of_classes(segments, _own(self._densities(moments)[1], segments))

    def log_likelihood(self, segments: Segmentation, moments: Moments | None = None) -> float:
        return float(_own(self._densities(moments or self.moments(segments))[0], segments).sum())

    def white_steps(self) -> tuple[Floats, Floats]:
        """The errors of one system for all the data, and the states before them, both whitened."""
        present, past = np.hsplit(self.steps.z[:, 1:] - self.steps.z[:, 1:].mean(axis=0), [self.steps.n])
        return whitened(present - past @ self.prior.F.T), whitened(past, floor=1e-3)

    @property
    def lags(self) -> int:
        return self.prior.F.shape[1] // self.steps.n

    @property
    def n_parameters(self) -> float:
        """About what one more class gains on noise: half a nat for each number in its F, g and Q."""
        n, m = self.prior.F.shape
        return (n * m + n * (n + 3) / 2) / 2

    @cached_property
    def _one_class(self) -> float:
        return self.log_likelihood(Segmentation(np.array([len(self.steps)]), np.zeros(1, np.int64)))

    def _densities(self, moments: Moments) -> tuple[Floats, Floats]:
        systems = identify_each(moments.placed(self.tempering.position), self.prior)
        inside, _, weights = log_densities(self.steps, systems, False, self.tempering)
        inside[self.steps.bounds[:-1]] = 0  # No step leads into a recording.
        return self.tempering.share * inside, np.broadcast_to(weights, inside.shape)

    def _likeliest(self, inside: Floats, like: Segmentation) -> Segmentation:
        """With runs about as long as those of `like`."""
        return likeliest_runs(inside, self.steps.bounds, like.n_frames / len(like), self.shortest)


def likeliest_runs(scores: Floats, bounds: Ints, mean_run: float, shortest: int | None) -> Segmentation:
    """The best labelling by (steps, classes) `scores`, where a change is as rare as `mean_run` implies."""
    count, shortest = scores.shape[1], shortest or shortest_segment(mean_run)
    # A class follows itself for free, so lengths up to twice the shortest reach every longer one.
    lengths = np.zeros((count, 2 * shortest - 1))
    allowed = np.where(np.arange(1, 2 * shortest) < shortest, -np.inf, lengths)
    switches = (np.eye(count) - 1) * np.log(mean_run * max(count - 1, 1))
    tables = semimarkov.Scores(np.zeros(count), switches, allowed, lengths, *semimarkov.frame_sums(scores))
    return runs(Segmentation(*semimarkov.draw_each(tables, bounds, None)[:2]), bounds)


def shortest_segment(mean_run: float) -> int:
    return int(np.clip(constants.SHORTEST_SHARE * mean_run, 2, 12))


def description_length(segments: Segmentation, places: float = np.inf) -> float:
    """The nats that it takes to say which class each run has, and at which of at most `places` it ends."""
    each = 1 + np.log(min(segments.n_frames / len(segments), places) * max(segments.labels.max(), 1))
    return float((len(segments) - 1) * each)


_refiners: WeakKeyDictionary[Problem, Refiner] = WeakKeyDictionary()


def refiner_of(problem: Problem) -> Refiner:
    """The refiner of phases, with as many lags as one system for all the data gains by. It is made once."""
    if problem not in _refiners:
        first, n = make_prior(problem.sequences), problem.values.shape[1]
        prior = first
        for lags in range(2, min(problem.most_lags or constants.MOST_LAGS, constants.LARGEST_STATE // n) + 1):
            deeper = with_lags(first, problem.sequences, lags)
            before, after = np.linalg.slogdet([prior.noise, deeper.noise])[1]
            if before - after < 2 * n * constants.LAG_GAIN:
                break
            prior = deeper
        firm = np.sqrt(np.trace(prior.noise) / n) / constants.PRIOR_SPREAD_OF_F
        delta = max(float(firm if problem.delta is None else problem.delta), 1e-4)
        _refiners[problem] = _of_phases(problem, replace(prior, delta=delta))
    return _refiners[problem]


def for_phases(problem: Problem, segments: Segmentation) -> Refiner:
    """The refiner with the number of lags that the Bayesian information criterion picks for `segments`.

    Once the classes are known, F need no longer be held so near the pool's, except on video.
    """
    deepest = refiner_of(problem)
    if problem.video:
        return deepest
    first = make_prior(problem.sequences, delta=problem.delta)
    cost = (segments.labels.max() + 1) * deepest.steps.n**2 * np.log(segments.n_frames) / 2
    each = [
        _of_phases(problem, with_lags(first, problem.sequences, lags + 1)) for lags in range(deepest.lags)
    ]
    return max(each, key=lambda one: one.log_likelihood(segments) - cost * one.lags) if each[1:] else each[0]


def _of_phases(problem: Problem, prior: Prior) -> Refiner:
    n, m = prior.F.shape
    tail = n / 2 + constants.TAIL_DEVIATIONS * np.sqrt(n / 2)
    tempering = Tempering(tail=float(tail), shape=prior.noise, shape_share=constants.SHARED_SHAPE)
    return Refiner(Steps.of(problem.sequences, m // n), prior, tempering, problem.shortest)


def for_bouts(problem: Problem, segments: Segmentation) -> Refiner:
    """Lags to span a cycle of few channels; a class's place counts too, and its evidence is tempered."""
    sequences, n = problem.sequences, problem.values.shape[1]
    lags = min(problem.cycle_lags, problem.most_lags or problem.cycle_lags)
    first, mean = make_prior(sequences, delta=problem.delta), problem.values.mean(axis=0)
    errors = np.column_stack([np.eye(n), -first.F, first.F @ mean - mean])
    tempering = Tempering(position=1.0, errors=np.linalg.solve(np.linalg.cholesky(first.noise), errors))
    plain = Refiner(Steps.of(sequences, lags), with_lags(first, sequences, lags), tempering, problem.shortest)
    per_run = (plain.log_likelihood(segments) - plain._one_class) / len(segments)
    share = constants.EVIDENCE_PER_BOUT / max(per_run, constants.EVIDENCE_PER_BOUT)
    return replace(plain, tempering=replace(tempering, share=share))


def _own(table: Floats, segments: Segmentation) -> Floats:
    """Each row's entry for its own class."""
    return table[np.arange(len(table)), segments.frame_labels]
