"""EM for the systems, transitions and durations of a hybrid system."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats
from dynseg_lab.linear.evidence import Evidence
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.weighing import Weighing
from dynseg_lab.semimarkov import durations

# Pseudo-counts shared by each row of the transition matrix: few, so that free runs keep to what was seen.
PRIOR_TRANSITIONS = 0.1


@dataclass(frozen=True, eq=False)
class Estimate:
    """A hybrid system, and its log-likelihood plus log prior."""

    fits: Fits
    chain: Chain
    objective: float


def chain_from(found: Labelling, min_length: int, max_length: int) -> Chain:
    """The chain that counting in `found` gives."""
    count, labels, followed = found.n_classes, found.labels, np.flatnonzero(~found.last)
    firsts = np.bincount(labels[np.roll(found.last, 1)], minlength=count).astype(np.float64)
    moves, lengths = np.zeros((count, count)), np.zeros((count, max_length))
    np.add.at(moves, (labels[followed], labels[followed + 1]), 1)
    lasted = np.clip((found.stops - found.starts)[followed], min_length, max_length)
    np.add.at(lengths, (labels[followed], lasted - 1), 1)
    return _fit_chain(durations.uniform_durations(count, min_length, max_length), firsts, moves, lengths)


def iterate(
    frames: Frames, moments: Floats, chain: Chain, prior: Prior, weighing: Weighing
) -> Iterator[Estimate]:
    """Ever better estimates, starting with the systems of (classes, moments). The objective never falls.

    Shrinkage and stability keep the M step from being an exact maximum, so a class keeps its old system
    unless the new one is better.
    """

    def assess(moments: Floats) -> tuple[Fits, Evidence, Floats]:
        fits = Fits.stable(moments, prior)
        return fits, Evidence.of(frames, fits, prior, weighing), weighing.share * fits.log_priors(prior)

    fits, evidence, priors = assess(moments)
    while True:
        found = evidence.posteriors(chain)
        objective = sum(one.log_likelihood for one in found) + priors.sum() + _log_chain_prior(chain)
        yield Estimate(fits, chain, float(objective))

        shares = memberships(found)
        new_fits, new_evidence, new_priors = assess(evidence.moments(*shares))
        better = new_evidence.totals(*shares) + new_priors > evidence.totals(*shares) + priors
        fits, evidence = fits.taking(new_fits, better), evidence.taking(new_evidence, better)
        priors = np.where(better, new_priors, priors)

        lengths = durations.complete_counts(
            chain.durations,
            np.sum([one.durations for one in found], axis=0),
            np.sum([one.last_durations for one in found], axis=0),
        )
        moves = np.sum([one.transitions for one in found], axis=0)
        chain = _fit_chain(chain.durations, np.sum([one.starts[0] for one in found], axis=0), moves, lengths)


def memberships(found: list[semimarkov.Posteriors]) -> tuple[Floats, Floats]:
    """The (rows, classes) probabilities of being in a class and of starting it, over all the sequences."""
    return np.vstack([one.frames for one in found]), np.vstack([one.starts for one in found])


def _fit_chain(previous_durations: Floats, firsts: Floats, moves: Floats, lengths: Floats) -> Chain:
    rows = np.vstack([firsts, moves]) + PRIOR_TRANSITIONS / len(firsts)
    rows /= rows.sum(axis=1, keepdims=True)
    return Chain(rows[0], rows[1:], durations.fit_durations(previous_durations, lengths))


def _log_chain_prior(chain: Chain) -> float:
    moves = np.log(chain.initial).sum() + np.log(chain.transition).sum()
    return float(PRIOR_TRANSITIONS / len(chain.initial) * moves) + durations.log_prior(chain.durations)
