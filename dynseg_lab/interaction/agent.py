"""One agent's parameters, and the terms of equation 18 that they give the semi-Markov engine."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features.agent_encoder import Observations
from dynseg_lab.interaction.coupling import Coupling, PartnerView
from dynseg_lab.interaction.hyperparameters import Hyperparameters
from dynseg_lab.interaction.motion import MotionModel, fit_curves
from dynseg_lab.interaction.statistics import Statistics
from dynseg_lab.interaction.words import with_word_noise, word_probabilities, word_scores
from dynseg_lab.semimarkov import Scores, draw_each, frame_sums
from dynseg_lab.semimarkov.durations import durations_by_moments, survival, uniform_durations

# The probability kept for lengths that the fitted law would all but forbid.
_ODD_LENGTHS = 0.01
# The odds of a cut inside an utterance. A bag of words alone would rather make "red" and "up" two actions.
_CUT_UTTERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class AgentModel:
    """Row i of every table is for class ``classes[i]``.

    Attributes:
        classes: The C classes that this agent uses, in rising order.
        initial, transition: (C,) and (C, C) probabilities (equation 19).
        duration: (C, K) the weight of each length from 1 to K steps.
        last_duration: (C, K) the same for a segment that the recording's end cuts off.
        motion: None for an agent without motion.
        words: (C, W) θ of equation 11; None for an agent without words.
        speaking: (C, 2) the probability that a step is silent and that it is spoken, if that is modelled.
        coupling: None if the partner is ignored. Its tables are indexed by class, not by row.
    """

    classes: Ints
    initial: Floats
    transition: Floats
    duration: Floats
    last_duration: Floats
    motion: MotionModel | None
    words: Floats | None
    speaking: Floats | None
    coupling: Coupling | None

    def scores(self, seen: Observations, partner: PartnerView | None = None) -> Scores:
        """The logarithms of the terms of equation 18. Without `partner`, the coupling is left out.

        A[t, k, c, d] = GP(x[t−k:t] | c) · p(w[t−k:t] | c) · p(c | c̄[t + d]) · p(d)
                        · Σ p(c | c′) · A[t − k, k′, c′, d′]
        """
        scores, speech = self._scores_but_motion(seen, partner)
        if self.motion is None:
            return scores
        return replace(scores, segment=self.motion.segment_scores(seen.features, speech))

    def draw(
        self,
        seen: Observations,
        partner: PartnerView | None,
        rng: np.random.Generator | None,
        segment: Floats | None = None,
    ) -> tuple[Segmentation, float]:
        """Forward filtering and backward sampling; the best segmentation if there is no `rng`.

        The motion's table is large, so it is made a part at a time, unless it is given as `segment`.
        """
        (scores, speech), motion = self._scores_but_motion(seen, partner), self.motion

        def table(part: slice) -> Floats:
            assert motion is not None
            return (
                motion.segment_scores(seen.features[part], speech[part]) if segment is None else segment[part]
            )

        stops, rows, log_likelihood = draw_each(scores, seen.bounds, rng, table if motion else None)
        return Segmentation(stops, self.classes[rows]), log_likelihood

    def usual_lengths(self) -> Ints:
        """The mean length of each class, in steps."""
        weights = self.duration / self.duration.sum(axis=1, keepdims=True)
        return np.rint(weights @ np.arange(1, weights.shape[1] + 1)).astype(np.int64)

    def _scores_but_motion(self, seen: Observations, partner: PartnerView | None) -> tuple[Scores, Floats]:
        """The small tables, and the (T, C) scores of speech, which are summed along with any motion."""
        zeros: Floats = np.zeros((3, len(seen.features), len(self.classes)))
        speech, begin, end = zeros
        if self.words is not None:
            speech += word_scores(self.words, seen)
        if self.speaking is not None:
            speech += np.log(self.speaking.T)[seen.speaking]
        if self.motion is None:
            begin, end = frame_sums(speech)
        if self.speaking is not None:
            begin = begin + np.log(_CUT_UTTERANCE) * seen.continuing[:, None]
        if self.coupling is not None and partner is not None:
            end = end + self.coupling.end_scores(partner, self.classes)
        with np.errstate(divide="ignore"):
            initial, transition = np.log(self.initial), np.log(self.transition)
            duration, last_duration = np.log(self.duration), np.log(self.last_duration)
        return Scores(initial, transition, duration, last_duration, begin, end), speech


def estimate(
    agent: int, statistics: list[Statistics], classes: Ints, coupling: Coupling | None, given: Hyperparameters
) -> AgentModel:
    """The model of one agent, from the `statistics` of all of them."""
    own, motion, words, speaking = statistics[agent], None, None, None
    if own.sums.shape[2]:
        seen = sum(statistics[1:], statistics[0]) if given.pooled_motion else own
        moments = seen.steps[classes], seen.sums[classes], seen.squares[classes]
        curves = fit_curves(*moments, given.kernel_width, given.noise)
        motion = MotionModel(*curves, given.tempering[agent], given.n_past[agent])
    if given.speaks[agent]:
        heard = np.sum([each.words for each in statistics], axis=0)[classes]
        if given.word_noise is not None:
            heard = with_word_noise(heard, own.steps[classes, 0], given.word_noise)
        words = word_probabilities(heard, given.word_prior)
        speaking = word_probabilities(own.speaking[classes], 0.5) if given.learn_silence else None
    followers = own.transitions[np.append(classes, -1)][:, classes]
    chain = transition_probabilities(followers, given.transition_prior)
    if given.via_rest[agent] and given.rest in classes:
        acting = classes != given.rest
        chain[:-1][acting[:, None] & acting & ~np.eye(len(classes), dtype=bool)] = 0
        chain /= chain.sum(axis=1, keepdims=True)
    durations = _durations(own.lengths[classes], classes, given)
    return AgentModel(classes, chain[-1], chain[:-1], *durations, motion, words, speaking, coupling)


def transition_probabilities(counts: Floats, lam: float) -> Floats:
    """Equation 19: p(c | c′) = (N[c′, c] + λ) / (N[c′] + Cλ)."""
    return (counts + lam) / (counts.sum(axis=1, keepdims=True) + lam * counts.shape[1])


def _durations(lengths: Floats, classes: Ints, given: Hyperparameters) -> tuple[Floats, Floats]:
    """A gamma law per class, and a flat one for rest. The paper has no such term, which is a weight of 1."""
    flat = uniform_durations(len(classes), given.shortest, given.longest)
    if not given.learn_durations:
        return np.sign(flat), np.ones(flat.shape)
    law = (1 - _ODD_LENGTHS) * durations_by_moments(lengths, given.shortest) + _ODD_LENGTHS * flat
    law[classes == given.rest] = flat[0]
    return law, survival(law)
