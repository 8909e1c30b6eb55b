"""Coupled GP-HSMM for two agents."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import softmax

from dynseg_lab import semimarkov
from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import InputError, check_choice, check_number
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import ClassNames
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import runs
from dynseg_lab.inputs.agent_data import AgentData, one_agent, two_agents
from dynseg_lab.interaction.chance import Bouts, bouts_of
from dynseg_lab.interaction.coupling import given_partner
from dynseg_lab.interaction.curves import ClassCurve, perform
from dynseg_lab.interaction.gibbs import GibbsSampler, decode
from dynseg_lab.interaction.history import Layout
from dynseg_lab.interaction.rules import SIGNIFICANCE, Reply, Rule, find_rules
from dynseg_lab.interaction.sentences import Deed, sentence
from dynseg_lab.interaction.summaries import ClassSummary, onset_offsets
from dynseg_lab.models.gp.base import BaseGPHSMM
from dynseg_lab.models.gp.chains import Answer
from dynseg_lab.models.gp.parameters import check_tables
from dynseg_lab.models.gp.plan import Plan
from dynseg_lab.search.actions.gestures import GESTURES
from dynseg_lab.search.actions.start import REST

if TYPE_CHECKING:
    import pandas as pd

Action = str | Sequence[str | Word] | Recording | ArrayLike
"""Words, as a sentence or a list; or a movement, as a Recording or (frames, channels)."""


class CoupledGPHSMM(BaseGPHSMM):
    """Segments two agents' motion and words together, and learns which action answers which.

    `fit` takes an `Interaction` or a list of them. Parameters and attributes are those of `GPHSMM`, and:

    Args:
        n_classes: The most classes for both agents together, with one rest class for the two.
        coupling: False segments each agent without regard to the other. Rules are still read off afterwards.
        max_lag: D of equation 18, in frames: how far from a segment's end the partner's class may be read.
        coupling_prior: γ of equation 20.

    Attributes:
        segmentations_: For each interaction, a dict from each agent's name to its `Segmentation`.
        agents_: The two names.
        classes_: For each agent, the classes that it uses.
        coupling_: For each agent, (C, C) with ``[p, c]`` the chance of its class c given the partner's p.
        lags_: Like ``segmentations_``: each segment's sampled lag d in seconds, NaN for rest.
        max_lag_: The D that was used.

    Example:
        >>> model = CoupledGPHSMM(n_classes=9).fit(dl.datasets.simulate_flag_games())
        >>> model.class_names_[model.interpret("red up").response]
        'red_y rises by 1'
    """

    kind = "CoupledGPHSMM"

    def __init__(
        self,
        n_classes: int | None = None,
        *,
        min_length: int | None = None,
        max_length: int | None = None,
        preset: str = "default",
        coupling: bool = True,
        max_lag: int | None = None,
        level: str | None = None,
        start: str | None = None,
        features: str | None = None,
        n_components: int | None = None,
        stride: int | None = None,
        kernel_width: float | None = None,
        noise: float | None = None,
        word_prior: float = 0.05,
        transition_prior: float = 0.1,
        coupling_prior: float = 0.1,
        n_sweeps: int = 10,
        n_restarts: int = 3,
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self._store(locals())

    @property
    def agents_(self) -> tuple[str, ...]:
        self._check_fitted()
        return tuple(encoder.name for encoder in self.encoders_)

    @property
    def classes_(self) -> dict[str, Ints]:
        return {
            name: np.unique(np.concatenate([found[name].labels for found in self.segmentations_]))
            for name in self.agents_
        }

    @property
    def features_(self) -> dict[str, str | None]:
        """For each agent "positions", "velocities" or "dynamics", or None if it has no motion."""
        self._check_fitted()
        return {encoder.name: encoder.features for encoder in self.encoders_}

    @property
    def channels_(self) -> dict[str, tuple[str, ...]]:
        """For each agent, the names that new data is matched by; empty if its channels had none."""
        self._check_fitted()
        return {own.name: own.projection.channels if own.projection else () for own in self.encoders_}

    def class_curves(self, agent: str | None = None) -> dict[int, ClassCurve]:
        """The mean curve and band of each class of `agent`; by default, of the last one that moves."""
        self._check_fitted()
        return self._curves(
            int(self.encoders_[1].projection is not None) if agent is None else self._index(agent)
        )

    def names_for(self, agent: str) -> dict[int, str]:
        """The classes of one agent in words. A class that both use may look different in each."""
        return self._names(self._index(agent))

    def rules(self, min_probability: float = 0.3, *, class_names: ClassNames = None) -> "pd.DataFrame":
        """One row per action and response that beat a shuffled partner, whichever agent leads.

        Columns: ``agent``, ``action`` (a class), ``action_name``, ``responder``, ``response``,
        ``response_name``, ``probability``, and the other fields of `interaction.rules.Rule`: ``lag``,
        ``count``, ``out_of``, ``together``, ``surprise`` and ``p_value``.

        Args:
            min_probability: Rarer responses are left out.
            class_names: Your own names, as a list or by class. The model's stand in for those left blank.
        """
        import pandas as pd

        figures, rows = ["probability", "lag", "count", "out_of", "together", "surprise", "p_value"], []
        for rule, action, response in self._described_rules(min_probability, class_names):
            sides = action.agent, rule.action, action.name, response.agent, rule.response, response.name
            rows.append([*sides, *(getattr(rule, name) for name in figures)])
        columns = ["agent", "action", "action_name", "responder", "response", "response_name"]
        return pd.DataFrame(rows, columns=columns + figures)

    def explain(self, min_probability: float = 0.3, *, class_names: ClassNames = None) -> list[str]:
        """Each row of `rules` as a sentence."""
        described = self._described_rules(min_probability, class_names)
        return [sentence(*each, has_rate=self.encoders_[0].has_rate) for each in described]

    def interpret(self, words: Action, *, speaker: str | None = None) -> Reply:
        """The class of an utterance or a movement, how sure that is, and the rule that applies to it.

        Args:
            words: A sentence or a list of words; or one movement, as a Recording or (frames, channels).
            speaker: Whose words or movement they are. By default, of the agent who leads most often.
        """
        agent = self._actor(words, speaker)
        chances, unknown = self._hear(agent, words) if _are_words(words) else (self._watch(agent, words), [])
        order, classes = np.argsort(-chances, kind="stable"), self.agent_models_[agent].classes
        candidates = {
            int(classes[row]): float(chances[row]) for row in order if chances[row] >= 0.01 * chances.max()
        }
        action = int(classes[order[0]])
        answers = [
            (r.response, r.probability, r.lag) for r in self.rules_ if (r.agent, r.action) == (agent, action)
        ]
        answers += [
            (r.action, r.probability, r.lag)
            for r in self.rules_
            if r.together and (r.agent, r.response) == (1 - agent, action)
        ]
        response, probability, lag = answers[0] if answers else (None, 0.0, 0.0)
        return Reply(action, response, candidates[action] * probability, lag, candidates, tuple(unknown))

    def respond(
        self, words: Action, pose: ArrayLike | None = None, *, speaker: str | None = None
    ) -> Recording:
        """The partner's movement in answer. Its first frame is `pose`, and its last the next pose.

        Args:
            words, speaker: As for `interpret`. What could be either of two actions is refused.
            pose: The partner's current value in each channel. By default, where that movement usually starts.
        """
        agent = 1 - self._actor(words, speaker)
        encoder = self.encoders_[agent]
        if (projection := encoder.projection) is None:
            raise InputError(
                f"{encoder.name} has no motion to generate. Use interpret to get the answer's class."
            )
        reply = self.interpret(words, speaker=speaker)
        notes = tuple(f"The model has never heard “{word}”." for word in reply.unknown)
        if reply.ambiguous:
            names = self._names(1 - agent)
            rivals = " or ".join(f"{names[c]} ({p:.0%})" for c, p in list(reply.candidates.items())[:4])
            raise InputError(" ".join([f"That could be {rivals}.", *notes]))
        summary = (
            self.summaries_[agent][0] if reply.response is None else self._summary(agent, reply.response)
        )
        start = summary.start if pose is None else _checked_pose(pose, len(summary.start))
        values = np.tile(start, (self.min_length_ + 1, 1))
        if reply.response is not None:
            values = perform(self._curves(agent)[reply.response], summary, start, encoder, self.stride_)
        shape, channels = projection.image_shape, projection.channels
        return Recording(
            values, encoder.fps, channels=channels, name=encoder.name, image_shape=shape, notes=notes
        )

    def _agents(self, data: Any, *, fitted: bool) -> list[AgentData]:
        return two_agents(data, self.agents_ if fitted else None)

    def _keep(self, agents: list[AgentData], plan: Plan, answer: Answer, layout: Layout) -> list[str]:
        notes = super()._keep(agents, plan, answer, layout)
        given, bounds = answer.given, agents[0].bounds
        self.max_lag_ = given.max_lag * plan.stride
        self._keep_lags(GibbsSampler(plan.seen, answer.segments, given), layout)
        offsets = [
            onset_offsets(agent, encoder, layout.in_frames(runs(own, layout.bounds, given.rest)), given)
            for agent, encoder, own in zip(agents, plan.encoders, answer.segments, strict=True)
        ]

        def bouts(segments: list[Segmentation]) -> list[Bouts]:
            found = [bouts_of(layout.in_frames(own), bounds, given.rest) for own in segments]
            for i, (own, start) in enumerate(zip(found, plan.starts, strict=True)):
                found[i] = replace(own, starts=own.starts + offsets[i][own.labels])
                if start.proposer == GESTURES:
                    found[i] = own.timed_by(bouts_of(start.segments, bounds, REST))
            return found

        alone = decode(answer.models, plan.seen, coupled=False) if given.coupled else answer.segments
        self.rules_, p_value = find_rules(bouts(answer.segments), bouts(alone), given.speaks, self.fps_)
        if p_value > SIGNIFICANCE:
            notes.append(
                f"There are no rules: {p_value:.0%} of shuffled partners go as well with {layout.names[0]}."
            )
        return notes

    def _keep_lags(self, sampler: GibbsSampler, layout: Layout) -> None:
        """Draw a lag for each final segment, and count what it points to."""
        given, segments, rng = sampler.given, sampler.segments(), np.random.default_rng(0)
        self.coupling_, lags = {}, []
        for agent, shown in enumerate(self._tidy(segments, layout, given.rest, given.longest)):
            sampler.redraw_lags(agent, rng)  # The first draw only moves the counts off their starting guess.
            drawn = sampler.redraw_lags(agent, rng)[0][np.searchsorted(segments[agent].stops, shown.stops)]
            seconds = np.where(shown.labels == given.rest, np.nan, drawn * self.stride_ / self.fps_)
            lags.append(np.split(seconds, np.searchsorted(shown.stops, layout.bounds[1:-1], side="right")))
            links = np.sum(sampler.links[agent], axis=0)
            self.coupling_[layout.names[agent]] = given_partner(links, given.coupling_prior).T
        self.lags_ = layout.by_recording(lags)

    def _described_rules(
        self, min_probability: float, class_names: ClassNames
    ) -> list[tuple[Rule, Deed, Deed]]:
        self._check_fitted()
        check_number("min_probability", min_probability, least=0, most=1)
        own_names = class_names if isinstance(class_names, Mapping) else dict(enumerate(class_names or ()))

        def deed(agent: int, c: int) -> Deed:
            own = str(own_names.get(c) or "").strip()
            return Deed(
                self.agents_[agent], self._summary(agent, c), "" if own == self.class_names_[c] else own
            )

        likely = [rule for rule in self.rules_ if rule.probability >= min_probability]
        return [(rule, deed(rule.agent, rule.action), deed(1 - rule.agent, rule.response)) for rule in likely]

    def _hear(self, agent: int, words: Any) -> tuple[Floats, list[str]]:
        """Equation 10 for the words under each spoken class, as probabilities; and the unknown words."""
        theta, phrasing = self.agent_models_[agent].words, self.encoders_[agent].phrasing
        assert theta is not None and phrasing is not None
        known, unknown = phrasing.read(words)
        spoken = np.array([bool(summary.phrase) for summary in self.summaries_[agent]])
        if not known or not spoken.any():
            heard = ", ".join(map(repr, phrasing.vocabulary[:12])) + ", …" * (len(phrasing.vocabulary) > 12)
            raise InputError(
                f"The model has no class for {words!r}. The words that it has heard are {heard}."
            )
        scores = np.log(theta[:, phrasing.tokens_in([tuple(known)])[0]]).sum(axis=1)
        return softmax(np.where(spoken, scores, -np.inf)), unknown

    def _watch(self, agent: int, movement: Any) -> Floats:
        """Each class's share of the movement's active frames; all for rest if there are none."""
        encoder, model = replace(self.encoders_[agent], phrasing=None), self.agent_models_[agent]
        data = encoder.match(one_agent(movement))
        if len(data.motions) > 1:
            raise InputError(
                f"Give one movement, shaped (frames, channels); got {len(data.motions)} recordings."
            )
        check_tables(data, self.n_classes_, self.max_length_ // self.stride_, self.stride_)
        # It may begin with the action, whatever the recordings began with.
        model = replace(model, initial=np.ones(len(model.classes)), words=None, speaking=None)
        steps = semimarkov.posteriors(model.scores(encoder.encode(data, self.stride_))).frames.sum(axis=0)
        active = steps * (model.classes != self._rest)
        return active / active.sum() if active.sum() >= 1 else steps / steps.sum()

    def _summary(self, agent: int, c: int) -> ClassSummary:
        return self.summaries_[agent][int(np.searchsorted(self.agent_models_[agent].classes, c))]

    def _index(self, name: str) -> int:
        check_choice("The agent", name, self.agents_)
        return self.agents_.index(name)

    def _actor(self, action: Any, name: str | None) -> int:
        """The named agent, or of those who could have done `action`, the one who leads most often."""
        self._check_fitted()
        words = _are_words(action)
        able = [i for i, own in enumerate(self.encoders_) if (own.phrasing if words else own.projection)]
        if not able or (name is not None and self._index(name) not in able):
            lack = "heard no words" if words else "seen no motion"
            raise InputError(f"The model has {lack} from {name or 'either agent'}.")
        if name is not None:
            return self._index(name)
        return max(able, key=lambda agent: sum(rule.count for rule in self.rules_ if rule.agent == agent))


def _are_words(action: Any) -> bool:
    if isinstance(action, np.ndarray):
        return action.dtype.kind == "U"
    return isinstance(action, Sequence) and all(isinstance(word, str | Word) for word in action)


def _checked_pose(pose: ArrayLike, n_channels: int) -> Floats:
    values = np.asarray(pose)
    if values.dtype.kind not in "fiub" or values.shape != (n_channels,) or not np.isfinite(values).all():
        raise InputError(f"pose must be {n_channels} finite numbers, one per channel; got {pose!r}.")
    return values.astype(np.float64)
