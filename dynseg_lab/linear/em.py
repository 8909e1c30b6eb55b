"""EM for the systems, transitions and durations of a hybrid system."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats
from dynseg_lab.linear import durations
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior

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
    frames: Frames, moments: Floats, chain: Chain, prior: Prior, share: float = 1.0
) -> Iterator[Estimate]:
    """Ever better estimates, starting with the systems of (classes, moments). The objective never falls.

    Shrinkage and stability keep the M step from being an exact maximum, so a class keeps its old system
    unless the new one is better. The systems' part of the objective is multiplied by `share`.
    """
    fits = Fits.stable(moments, prior)
    priors = fits.log_priors(prior)
    while True:
        found = posteriors(frames, share * fits.coefficients, chain, prior)
        objective = sum(one.log_likelihood for one in found) + share * priors.sum() + _log_chain_prior(chain)
        yield Estimate(fits, chain, float(objective))

        moments = expected_moments(frames, found, prior)
        proposed = Fits.stable(moments, prior)
        new_priors = proposed.log_priors(prior)
        better = np.sum((proposed.coefficients - fits.coefficients) * moments, axis=1) + new_priors > priors
        fits, priors = fits.taking(proposed, better), np.where(better, new_priors, priors)

        lengths = durations.complete_counts(
            chain.durations,
            np.sum([one.durations for one in found], axis=0),
            np.sum([one.last_durations for one in found], axis=0),
        )
        moves = np.sum([one.transitions for one in found], axis=0)
        chain = _fit_chain(chain.durations, np.sum([one.starts[0] for one in found], axis=0), moves, lengths)


def posteriors(
    frames: Frames, coefficients: Floats, chain: Chain, prior: Prior
) -> list[semimarkov.Posteriors]:
    """Those of each sequence, under the systems with these coefficients."""
    inside, first = frames.log_densities(coefficients, prior.restarts, prior.position_weight)
    pairs = zip(frames.split(inside), frames.split(first), strict=True)
    return [semimarkov.posteriors(chain.scores(*pair)) for pair in pairs]


def expected_moments(frames: Frames, found: list[semimarkov.Posteriors], prior: Prior) -> Floats:
    """Each class's moments, with every frame weighted by its probability of belonging there."""
    occupied, starts = np.vstack([one.frames for one in found]), np.vstack([one.starts for one in found])
    return frames.weighted(occupied, starts, prior)


def _fit_chain(previous_durations: Floats, firsts: Floats, moves: Floats, lengths: Floats) -> Chain:
    rows = np.vstack([firsts, moves]) + PRIOR_TRANSITIONS / len(firsts)
    rows /= rows.sum(axis=1, keepdims=True)
    return Chain(rows[0], rows[1:], durations.fit_durations(previous_durations, lengths))


def _log_chain_prior(chain: Chain) -> float:
    moves = np.log(chain.initial).sum() + np.log(chain.transition).sum()
    return float(PRIOR_TRANSITIONS / len(chain.initial) * moves) + durations.log_prior(chain.durations)
