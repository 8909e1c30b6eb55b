"""Systems that take turns and differ in how they move.

Drafts come from the paper's merges, which find classes that sit apart, and from departures, which find those
that overlap. All are refined and judged in one way, with as many lags as prove worth their parameters.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.steps import with_past
from dynseg_lab.linear import em, search
from dynseg_lab.linear.departures import departure_labellings, whitened
from dynseg_lab.linear.evidence import Evidence
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.outline import Outline
from dynseg_lab.linear.prior import Prior, firmer, with_lags
from dynseg_lab.linear.regime import SYSTEMS
from dynseg_lab.linear.search import Draft, Merges
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.linear.weighing import wary_of_noise

_FINALISTS, _ROUNDS = 7, 3
_DEPARTURE_COUNTS = [2, 3, 4, 5, 6, 7, 8, 10]
# Nats for a change of class, and more for each dimension.
_SWITCH_COST, _SWITCH_COST_EACH = 3.0, 0.5
# A class costs a share of the information criterion's penalty, and one of the gain up to a nat per step.
_CLASS_COST, _CLASS_SHARE = 0.35, 0.02
_GIVEAWAY_COST = 0.5


@dataclass(frozen=True, eq=False)
class Candidate(Draft):
    """A refined draft.

    Attributes:
        moments: Of its classes, in which wild steps count for less.
        gain, merit: `Contest.gain`, and what is left of it after the costs.
    """

    moments: Floats
    gain: float
    merit: float


@dataclass(frozen=True, eq=False)
class Contest:
    """Drafts of `frames`, judged under one `prior` and so with one number of lags."""

    frames: Frames
    prior: Prior
    n_classes: int | None

    def departures(self, scales: list[Scale]) -> list[Draft]:
        counts = [self.n_classes] if self.n_classes else _DEPARTURE_COUNTS
        return [
            Draft(scale, found)
            for scale in scales
            for found in departure_labellings(
                self.frames, self.prior, max(2, 2 * scale.shortest // 3), counts
            )
        ]

    def entered(self, drafts: list[Draft]) -> list[Candidate]:
        """Each draft after one round of refinement."""
        return [self._refined(one.scale, one.labelling.moments(self.frames, self.prior), 1) for one in drafts]

    def ranked(self, entered: list[Candidate]) -> list[Candidate]:
        """The most promising after more rounds, best first."""
        promising = sorted(entered, key=lambda one: (self.n_classes and one.labelling.n_classes, one.merit))
        finalists = [self._refined(one.scale, one.moments, _ROUNDS) for one in promising[-_FINALISTS:]]
        return search.best_first(finalists, lambda one: one.merit, self.n_classes)

    def deepened(self, found: Labelling, most_lags: int) -> "Contest":
        """The contest with the number of lags that the Bayesian information criterion picks for `found`."""
        sequences, n = self.frames.sequences, len(self.prior.F)
        best, cost = self, found.n_classes * n * n * np.log(len(self.frames)) / 2
        for lags in range(2, most_lags + 1):
            deeper = replace(
                self, frames=Frames(sequences, lags=lags), prior=with_lags(self.prior, sequences, lags)
            )
            # Lags also shrink the pooled noise, and a tighter prior would pass for a gain in every class.
            level = replace(deeper, prior=deeper.prior._replace(noise=best.prior.noise))
            if level._likelihood(found) - best._likelihood(found) < cost:
                break
            best = deeper
        return best

    def gain(self, found: Labelling, moments: Floats | None = None) -> float:
        """How much more of the dynamics the classes explain than a single one, in nats."""
        return self._likelihood(found, moments) - self._baseline

    def error_correlations(self, found: Labelling) -> Floats:
        """For each class, how like the one before a step's error is. Under a true system, not at all."""
        labels, steps = found.row_labels(), Fits.of(found.moments(self.frames, self.prior), self.prior).steps
        stacked = with_past(self.frames.sequences, self.frames.lags)
        n, correlations = len(self.prior.F), np.zeros(len(steps))
        for c, step in enumerate(steps):
            rows, (g, Q, F) = stacked[labels == c], np.hsplit(step, [1, 1 + n])
            errors = whitened(rows[:, :n] - rows[:, n:] @ F.T - g.T, Q)
            errors /= np.linalg.norm(errors, axis=1, keepdims=True) + 1e-12
            correlations[c] = np.sum(errors[1:] * errors[:-1]) / len(errors)
        return correlations

    @cached_property
    def _baseline(self) -> float:
        edges = self.frames.edges
        return self._likelihood(Labelling(edges[1:], np.zeros(len(edges) - 1, np.int64), edges))

    def _evidence(self, moments: Floats, prior: Prior) -> Evidence:
        return Evidence.of(self.frames, Fits.of(moments, prior), prior, wary_of_noise(prior))

    def _moments(self, evidence: Evidence, found: Labelling) -> Floats:
        members = np.eye(evidence.inside.shape[1])[found.row_labels()]
        return evidence.moments(members, members)[np.unique(found.labels)]

    def _likelihood(self, found: Labelling, moments: Floats | None = None) -> float:
        if moments is None:
            moments = self._moments(self._evidence(found.moments(self.frames, self.prior), self.prior), found)
        inside = self._evidence(moments, firmer(self.prior, search.JUDGING_FIRMNESS)).inside
        return float(np.take_along_axis(inside, found.row_labels()[:, None], axis=1).sum())

    def _refined(self, scale: Scale, moments: Floats, rounds: int) -> Candidate:
        for _ in range(rounds):
            evidence = self._evidence(moments, self.prior)
            even = Chain.uniform(len(moments), scale.shortest, min(2 * scale.shortest - 1, scale.longest))
            found = evidence.likeliest(replace(even, transition=(even.transition + np.eye(len(moments))) / 2))
            moments, found = self._moments(evidence, found), found.compacted()
        gain = self.gain(found, moments)
        per_switch = _SWITCH_COST + _SWITCH_COST_EACH * len(self.prior.F)
        per_class = _CLASS_COST * search.class_penalty(self.frames) + _CLASS_SHARE * min(
            gain, len(self.frames)
        )
        costs = found.n_switches * per_switch + found.n_classes * per_class
        return Candidate(scale, found, moments, gain, gain - costs - _GIVEAWAY_COST * self._giveaway(found))

    def _giveaway(self, found: Labelling) -> float:
        """How much a slow state's place already tells of the class, in nats.

        Such classes may be only straight pieces of one curved law, as when they follow an animal's heading.
        """
        sizes = np.bincount(found.labels, found.stops - found.starts)
        entropy = -sizes @ np.log(sizes / sizes.sum())
        noise, spread = np.linalg.slogdet([self.prior.noise, self.prior.spread])[1]
        persistence = 1 - np.exp((noise - spread) / len(self.prior.F))
        return float(persistence**2 * min(search.position_gain(self.frames, found, self.prior), entropy))


def compete(
    contest: Contest, scales: list[Scale], entered: list[Candidate], most_lags: int
) -> tuple[Contest, Candidate]:
    """The winner, and the contest that it won, which has more lags if they are worth it."""
    ranked = contest.ranked(entered)
    if (deeper := contest.deepened(ranked[0].labelling, most_lags)) is contest:
        return contest, ranked[0]
    drafts = [*ranked[:2], *deeper.departures(scales)]
    return deeper, deeper.ranked(deeper.entered(drafts))[0]


def outline_of(contest: Contest, best: Candidate, merges: Merges, stride: int) -> Outline:
    scale, prior = best.scale, contest.prior
    chain = em.chain_from(best.labelling.rechunked(scale.longest), scale.shortest, scale.longest)
    tree = search.tree_of_runs(merges.frames, best.labelling, merges.prior, by_shape=False)
    return Outline(
        SYSTEMS, stride, prior, best.moments, chain, merges.forward(scale), tree, wary_of_noise(prior)
    )
