"""EM for the systems, transitions and durations of a hybrid system (section 4.2)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.spans import block_edges
from dynseg_lab.linear.hybrid import Chain, in_blocks
from dynseg_lab.linear.identification import Prior, identify_each
from dynseg_lab.linear.likelihood import log_densities
from dynseg_lab.linear.statistics import Moments, Steps
from dynseg_lab.linear.system import Systems
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.semimarkov.durations import complete_counts


@dataclass(frozen=True, eq=False)
class Estimate:
    """A hybrid system, its log-likelihood plus log prior, and the posterior of each step under it.

    Attributes:
        occupied, starts: (T, C) probabilities of being in a class, and of starting it.
    """

    systems: Systems
    chain: Chain
    objective: float
    occupied: Floats
    starts: Floats


class _Emissions(NamedTuple):
    """Tempered (T, C) log densities, each row's weight in a refit, and each system's log prior."""

    inside: Floats
    first: Floats
    weights: Floats | float
    log_priors: Floats

    def expected(self, occupied: Floats, starts: Floats) -> Floats:
        """Each class's part of EM's lower bound."""
        within = np.einsum("tc,tc->c", occupied - starts, self.inside)
        return within + np.einsum("tc,tc->c", starts, self.first) + self.log_priors


def iterate(
    steps: Steps, moments: Moments, chain: Chain, prior: Prior, tempering: Tempering, robust_weights: Floats
) -> Iterator[Estimate]:
    """Ever better estimates, starting with the systems of `moments`. The objective never falls."""
    grain, chain = chain.grain, chain.of_blocks()
    edges = block_edges(steps.bounds, grain)
    counted = robust_weights[:, None]

    def fit(moments: Moments) -> tuple[Systems, _Emissions]:
        systems = identify_each(moments.placed(tempering.position), prior, stable=True)
        inside, first, weights = log_densities(steps, systems, prior.restarts, tempering)
        share = tempering.share * counted
        log_priors = tempering.share * prior.log_density(systems)
        return systems, _Emissions(share * inside, share * first, counted * weights, log_priors)

    systems, emissions = fit(moments)
    while True:
        # The E step: forward and backward over each sequence.
        inside, first = in_blocks(emissions.inside, emissions.first, edges)
        found = [
            semimarkov.posteriors(chain.scores(inside[a:b], first[a:b]))
            for a, b in pairwise(np.searchsorted(edges, steps.bounds))
        ]
        occupied = np.repeat(np.vstack([one.frames for one in found]), np.diff(edges), axis=0)
        starts = np.zeros_like(occupied)
        starts[edges[:-1]] = np.vstack([one.starts for one in found])
        objective = sum(one.log_likelihood for one in found) + emissions.log_priors.sum() + chain.log_prior()
        yield Estimate(systems, chain.stretched(grain), float(objective), occupied, starts)

        # The M step. Shrinkage and stability make it inexact, so a class changes only for the better.
        new_systems, new = fit(steps.expected(occupied, starts, prior.restarts, emissions.weights))
        better = new.expected(occupied, starts) > emissions.expected(occupied, starts)
        systems = systems.taking(new_systems, better)
        emissions = _Emissions(*(np.where(better, *pair) for pair in zip(new, emissions, strict=True)))
        firsts = np.sum([one.starts[0] for one in found], axis=0)
        moves = np.sum([one.transitions for one in found], axis=0)
        complete, cut_off = np.sum([(one.durations, one.last_durations) for one in found], axis=0)
        chain = chain.refitted(firsts, moves, complete_counts(chain.durations, complete, cut_off))
