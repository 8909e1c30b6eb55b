"""Each class's words: a multinomial with a Dirichlet prior (equations 10 and 11)."""

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.features.agent_encoder import Observations


def word_scores(theta: Floats, seen: Observations) -> Floats:
    """Equation 10, p(w | c) = Π θ[c, w], as (T, C) logarithms to be summed over a segment's steps."""
    scores = np.zeros((len(seen.features), len(theta)))
    np.add.at(scores, seen.word_steps, np.log(theta.T)[seen.word_ids])
    return scores


def word_probabilities(counts: Floats, phi: float) -> Floats:
    """Equation 11: θ[c, w] = (N[c, w] + φ) / (N[c] + Wφ)."""
    return (counts + phi) / (counts.sum(axis=1, keepdims=True) + phi * counts.shape[1])


def word_noise(counts: Floats, n_segments: Floats) -> float:
    """Half the share of strays in the (C, W) counts: words that are not usual for their class.

    A bag splits its probability among a phrase's words, so the full share would overrate the odds of a stray.
    """
    return float(counts[~_usual(counts, n_segments)].sum() / max(counts.sum(), 1) / 2)


def with_word_noise(counts: Floats, n_segments: Floats, share: float) -> Floats:
    """The counts, rearranged so that every class has this `share` of strays, spread evenly.

    "Red or white, then up or down" is as likely under one vague class as under four sharp ones. Left free,
    the share of strays drifts upwards until the classes have blurred into each other.
    """
    usual = _usual(counts, n_segments)
    own, strays = (part / np.maximum(part.sum(axis=1, keepdims=True), 1) for part in (counts * usual, ~usual))
    return counts.sum(axis=1, keepdims=True) * ((1 - share) * own + share * strays)


def _usual(counts: Floats, n_segments: Floats) -> Bools:
    """The words of half a class's segments, or with half the count of its commonest word."""
    return 2 * counts >= np.minimum(counts.max(axis=1, initial=0), n_segments)[:, None]
