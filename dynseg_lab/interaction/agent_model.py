"""One agent's parameters, and the score tables that they give the semi-Markov engine."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.interaction.counts import Counts
from dynseg_lab.interaction.coupling import Coupling, PartnerView
from dynseg_lab.interaction.encoding import Track
from dynseg_lab.interaction.motion import MotionModel, fit_curves
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts
from dynseg_lab.interaction.utterances import with_slips
from dynseg_lab.semimarkov import Scores, draw_each, frame_sums

# Before any data, a class's log length is taken to vary by this much, with the weight of two segments.
_LENGTH_SPREAD = 0.25
# The probability kept for lengths that the log-normal law would all but forbid.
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
        words: (C, W) probabilities (equation 11); None for an agent without words.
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

    def scores(self, track: Track, partner: PartnerView | None = None) -> Scores:
        """The terms of equation 18. Without `partner`, the coupling is left out."""
        scores, segment_table = self._scores(track, partner)
        return replace(scores, segment=segment_table(slice(None))) if segment_table else scores

    def draw(
        self, track: Track, partner: PartnerView | None, rng: np.random.Generator | None
    ) -> tuple[Cuts, float]:
        """A segmentation by forward filtering and backward sampling; the best one if there is no `rng`."""
        scores, segment_table = self._scores(track, partner)
        stops, rows, score = draw_each(scores, track.bounds, rng, segment_table)
        return Cuts(stops, self.classes[rows]), score

    def _scores(
        self, track: Track, partner: PartnerView | None
    ) -> tuple[Scores, Callable[[slice], Floats] | None]:
        """All the small tables, and the means to make the large one for any steps."""
        frame: Floats = np.zeros((len(track.features), len(self.classes)))
        begin, end = np.zeros_like(frame), np.zeros_like(frame)
        if self.speaking is not None:
            frame += np.log(self.speaking.T)[track.speaking]
        if self.words is not None:
            np.add.at(frame, track.word_steps, np.log(self.words.T)[track.word_ids])
        if self.motion is None:
            begin, end = frame_sums(frame)
        if self.speaking is not None:
            begin = begin + np.log(_CUT_UTTERANCE) * track.continuing[:, None]
        if self.coupling is not None and partner is not None:
            end = end + self.coupling.end_scores(partner, self.classes)
        with np.errstate(divide="ignore"):
            logs = [np.log(p) for p in (self.initial, self.transition, self.duration, self.last_duration)]
        scores, motion = Scores(logs[0], logs[1], logs[2], logs[3], begin, end), self.motion
        return scores, (
            lambda own: motion.segment_scores(track.features[own], frame[own])
        ) if motion else None

    def usual_lengths(self) -> Ints:
        """The mean length of each class, in steps."""
        weights = self.duration / self.duration.sum(axis=1, keepdims=True)
        return np.rint(weights @ np.arange(1, weights.shape[1] + 1)).astype(np.int64)


def estimate(
    agent: int,
    counts: list[Counts],
    classes: Ints,
    speaks: bool,
    coupling: Coupling | None,
    settings: Settings,
) -> AgentModel:
    """The model of one agent, from the `counts` of all of them."""
    own, motion, words, speaking = counts[agent], None, None, None
    if own.sums.shape[2]:
        seen = sum(counts[1:], counts[0]) if settings.pooled_motion else own
        moments = seen.steps[classes], seen.sums[classes], seen.squares[classes]
        curves = fit_curves(*moments, settings.kernel_width, settings.noise, settings.floors[agent])
        motion = MotionModel(*curves, settings.weights[agent], settings.n_past[agent])
    if speaks:
        heard = np.sum([each.words for each in counts], axis=0)[classes]
        words = _smoothed(
            heard if settings.slips is None else with_slips(heard, settings.slips), settings.word_prior
        )
        speaking = None if settings.paper else _smoothed(own.speaking[classes], 0.5)
    chain = _smoothed(own.transitions[np.append(classes, -1)][:, classes], settings.transition_prior)
    duration, last_duration = _durations(own.lengths[classes], classes, settings)
    return AgentModel(
        classes, chain[-1], chain[:-1], duration, last_duration, motion, words, speaking, coupling
    )


def _smoothed(counts: Floats, prior: float) -> Floats:
    """Equations 11 and 19: each row's counts, plus a Dirichlet prior, as probabilities."""
    return (counts + prior) / (counts.sum(axis=1, keepdims=True) + prior * counts.shape[1])


def _durations(lengths: Floats, classes: Ints, settings: Settings) -> tuple[Floats, Floats]:
    """A log-normal law per class, and a flat one for rest. The paper has no such term."""
    logs = np.log(np.arange(1, settings.longest + 1))
    allowed = np.arange(1, settings.longest + 1) >= settings.shortest
    if settings.paper:
        return np.ones(lengths.shape) * allowed, np.ones(lengths.shape)
    flat = allowed / allowed.sum()
    seen = lengths + 0.01 * flat
    sizes = seen.sum(axis=1, keepdims=True)
    deviations = (logs - (seen @ logs)[:, None] / sizes) ** 2
    variances = ((lengths * deviations).sum(axis=1, keepdims=True) + 2 * _LENGTH_SPREAD**2) / (sizes + 2)
    exponents = np.where(allowed, -deviations / (2 * variances) - logs, -np.inf)
    law = np.exp(exponents - exponents.max(axis=1, keepdims=True))
    law = (1 - _ODD_LENGTHS) * law / law.sum(axis=1, keepdims=True) + _ODD_LENGTHS * flat
    law[classes == settings.rest] = flat
    return law, np.cumsum(law[:, ::-1], axis=1)[:, ::-1]
