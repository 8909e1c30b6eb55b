"""EM for the systems, transitions and durations of a hybrid system."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats, floats
from dynseg_lab.linear import durations, kernels
from dynseg_lab.linear.hybrid import Chain, coefficients_of
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior
from dynseg_lab.linear.ridge import Ridge
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.segmentation import Segmentation

# Pseudo-counts shared by each row of the transition matrix: few, so that free runs keep to what was seen.
PRIOR_TRANSITIONS = 0.1


@dataclass(frozen=True, eq=False)
class Estimate:
    """A hybrid system, and its log-likelihood plus log prior."""

    systems: list[LinearSystem]
    chain: Chain
    objective: float


def fit_system(moments: Floats, prior: Prior) -> LinearSystem:
    """A stable system from moments: δ is raised above the prior's if max |λ| needs it."""
    n = len(prior.F)
    F, delta = kernels.fit_matrix(moments, prior), prior.delta
    before = kernels.scatter(moments, 2 * n, prior.offset)[1][n:, n:] + delta**2 * np.eye(n)
    ridge = Ridge.from_products(before, F @ before)
    if extra := ridge.stable_delta(moments[0]):
        F, delta = floats(ridge.matrix(extra)), float(np.hypot(delta, extra))
    g, Q, mean, covariance = kernels.fit_rest(moments, F, prior)
    return LinearSystem(F, g, (Q + Q.T) / 2, delta, mean, covariance)


def log_priors(systems: list[LinearSystem], prior: Prior) -> Floats:
    """Each system's log prior, up to a constant: the likelihood of the prior's imagined frames."""

    def imagined(covariances: list[Floats], seen: Floats) -> Floats:
        stack = np.array(covariances)
        return -0.5 * (np.linalg.slogdet(stack)[1] + np.einsum("cij,ji->c", np.linalg.inv(stack), seen))

    noise = imagined([system.Q for system in systems], prior.noise)
    spread = imagined([system.initial_covariance for system in systems], prior.spread)
    return prior.noise_frames * noise + prior.spread_frames * spread


def chain_from(segmentations: list[Segmentation], min_length: int, max_length: int) -> Chain:
    """The chain that counting in `segmentations` gives. Their labels run from 0 without gaps."""
    n_classes = 1 + max(int(found.labels.max()) for found in segmentations)
    firsts, moves, lengths = (
        np.zeros(n_classes),
        np.zeros((n_classes, n_classes)),
        np.zeros((n_classes, max_length)),
    )
    for found in segmentations:
        firsts[found.labels[0]] += 1
        np.add.at(moves, (found.labels[:-1], found.labels[1:]), 1)
        np.add.at(lengths, (found.labels[:-1], np.clip(found.lengths[:-1], min_length, max_length) - 1), 1)
    return _fit_chain(durations.uniform_durations(n_classes, min_length, max_length), firsts, moves, lengths)


def iterate(frames: Frames, moments: Floats, chain: Chain, prior: Prior) -> Iterator[Estimate]:
    """Ever better estimates, starting with the systems of (classes, moments). The objective never falls.

    Shrinkage and stability keep the M step from being an exact maximum, so a class keeps its old system
    unless the new one is better.
    """
    systems = [fit_system(row, prior) for row in moments]
    coefficients, priors = coefficients_of(systems), log_priors(systems, prior)
    while True:
        found = [semimarkov.posteriors(scores) for scores in chain.all_scores(frames, coefficients, prior)]
        objective = sum(one.log_likelihood for one in found) + priors.sum() + _log_chain_prior(chain)
        yield Estimate(list(systems), chain, float(objective))

        moments = expected_moments(frames, found, prior)
        proposed = [fit_system(row, prior) for row in moments]
        new_coefficients, new_priors = coefficients_of(proposed), log_priors(proposed, prior)
        gains = np.sum((new_coefficients - coefficients) * moments, axis=1) + new_priors - priors
        for c in np.flatnonzero(gains > 0):
            systems[c], coefficients[c], priors[c] = proposed[c], new_coefficients[c], new_priors[c]

        lengths = durations.complete_counts(
            chain.durations,
            np.sum([one.durations for one in found], axis=0),
            np.sum([one.last_durations for one in found], axis=0),
        )
        moves = np.sum([one.transitions for one in found], axis=0)
        chain = _fit_chain(chain.durations, np.sum([one.starts[0] for one in found], axis=0), moves, lengths)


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
