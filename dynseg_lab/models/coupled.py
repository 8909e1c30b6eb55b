"""Coupled GP-HSMM for two agents."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_choice, check_number
from dynseg_lab.core.recording import Recording
from dynseg_lab.interaction.coupling import given_partner
from dynseg_lab.interaction.gibbs import Chain
from dynseg_lab.interaction.history import Layout
from dynseg_lab.interaction.movements import ClassCurve, perform
from dynseg_lab.interaction.plan import Plan
from dynseg_lab.interaction.restarts import Answer
from dynseg_lab.interaction.roles import Role, coupled_roles
from dynseg_lab.interaction.rules import Reply, find_rules
from dynseg_lab.models.gp_base import BaseGPHSMM

if TYPE_CHECKING:
    import pandas as pd

Words = str | Sequence[str | Word]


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
        >>> model = CoupledGPHSMM(n_classes=9).fit(datasets.simulate_flag_games())
        >>> model.explain()[0]
        >>> model.respond("red up").values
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
    def features_(self) -> dict[str, str | None]:
        """For each agent "positions", "velocities" or "dynamics", or None if it has no motion."""
        self._check_fitted()
        return {encoder.name: encoder.features for encoder in self.encoders_}

    def class_curves(self, agent: str | None = None) -> dict[int, ClassCurve]:
        """The mean curve and band of each class of `agent`; by default, of the last one that moves."""
        self._check_fitted()
        return self._curves(
            int(self.encoders_[1].projection is not None) if agent is None else self._index(agent)
        )

    def names_for(self, agent: str) -> dict[int, str]:
        """The classes of one agent in words. A class that both use may look different in each."""
        self._check_fitted()
        return self._describe(self._index(agent))

    def rules(self, min_probability: float = 0.3) -> "pd.DataFrame":
        """One row per action and response, whichever agent leads.

        Columns: ``agent``, ``action`` (a class), ``action_name``, ``responder``, ``response``,
        ``response_name``, ``probability``, ``lag`` (seconds from start to start) and ``count``.
        Rarer responses than `min_probability` are left out.
        """
        import pandas as pd

        columns = ["agent", "action", "action_name", "responder", "response", "response_name"]
        return pd.DataFrame(
            self._rule_rows(min_probability), columns=[*columns, "probability", "lag", "count"]
        )

    def explain(self, min_probability: float = 0.3) -> list[str]:
        """Each row of `rules` as a sentence."""
        return [
            f"After {agent}'s {action}, {responder} answers {lag:.2f} s later: {response} "
            f"({count} of {round(count / probability)} times)."
            for agent, _, action, responder, _, response, probability, lag, count in self._rule_rows(
                min_probability
            )
        ]

    def interpret(self, words: Words, *, speaker: str | None = None) -> Reply:
        """The class of an utterance, and the rule that applies to it. Unknown words are ignored."""
        agent = self._speaker(speaker)
        model, phrasing = self.agent_models_[agent], self.encoders_[agent].phrasing
        assert model.words is not None and phrasing is not None
        ids = phrasing.ids_in(words)
        spoken = np.flatnonzero([bool(phrase) for phrase in self.habits_[agent].phrases])
        if not ids or not len(spoken):
            known = ", ".join(map(repr, phrasing.vocabulary[:12])) + ", …" * (len(phrasing.vocabulary) > 12)
            raise InputError(
                f"The model has no class for {words!r}. The words that it has heard are {known}."
            )
        action = int(model.classes[spoken[np.log(model.words[spoken][:, ids]).sum(axis=1).argmax()]])
        rule = next((rule for rule in self.rules_ if (rule.agent, rule.action) == (agent, action)), None)
        return Reply(action, rule.response, rule.probability, rule.lag) if rule else Reply(action, None, 0, 0)

    def respond(
        self, words: Words, pose: ArrayLike | None = None, *, speaker: str | None = None
    ) -> Recording:
        """The partner's movement in answer to `words`. Its first frame is `pose`, and its last the next pose.

        Args:
            words: A sentence, or a list of words.
            pose: The partner's current value in each channel. By default, where that movement usually starts.
            speaker: Who speaks, if both agents do.
        """
        agent = 1 - self._speaker(speaker)
        encoder, habits = self.encoders_[agent], self.habits_[agent]
        if encoder.projection is None:
            raise InputError(
                f"{encoder.name} has no motion to generate. Use interpret to get the answer's class."
            )
        response = self.interpret(words, speaker=speaker).response
        row = 0 if response is None else int(np.searchsorted(self.agent_models_[agent].classes, response))
        start = habits.start[row] if pose is None else _checked_pose(pose, habits.start.shape[1])
        values = np.tile(start, (self.min_length_ + 1, 1))
        if response is not None:
            values = perform(self._curves(agent)[response], habits, row, start, self.stride_, encoder.fps)
        shape, channels = encoder.projection.image_shape, encoder.projection.channels
        return Recording(values, encoder.fps, channels=channels, name=encoder.name, image_shape=shape)

    def _roles(self, data: Any, *, fitted: bool) -> list[Role]:
        return coupled_roles(data, self.agents_ if fitted else None)

    def _keep(self, roles: list[Role], plan: Plan, answer: Answer, layout: Layout) -> None:
        super()._keep(roles, plan, answer, layout)
        settings, names = answer.settings, layout.names
        step_seconds = settings.stride / roles[0].fps
        self.agents_: tuple[str, ...] = names
        self.max_lag_ = settings.max_lag * settings.stride
        self.classes_ = {name: np.unique(cuts.labels) for name, cuts in zip(names, answer.cuts, strict=True)}
        self._keep_lags(Chain(plan.corpus, answer.cuts, plan.speaks, settings), layout, step_seconds)
        onsets = np.zeros((2, settings.n_classes))
        for agent, habits in enumerate(self.habits_):
            onsets[agent, answer.models[agent].classes] = habits.onsets / settings.stride
        # Rules are read the same way for every preset, and whether or not the fit was coupled.
        chain = Chain(plan.corpus, answer.cuts, plan.speaks, replace(settings, paper=False))
        self.rules_ = find_rules(chain, onsets, step_seconds)

    def _keep_lags(self, chain: Chain, layout: Layout, step_seconds: float) -> None:
        """Draw a lag for each final segment, and count what it points to."""
        settings, cuts, rng = chain.settings, chain.segments(), np.random.default_rng(0)
        self.coupling_, lags = {}, []
        for agent, shown in enumerate(self._tidy(cuts, layout, settings.rest, settings.longest)):
            views = chain.views(agent)
            chain.relink(agent, views, rng)  # The first draw only moves the counts off their starting guess.
            drawn = chain.relink(agent, views, rng).lags[np.searchsorted(cuts[agent].stops, shown.stops)]
            seconds = np.where(shown.labels == settings.rest, np.nan, drawn * step_seconds)
            lags.append(np.split(seconds, np.searchsorted(shown.stops, layout.bounds[1:-1], side="right")))
            links = np.sum(chain.links[agent], axis=0)
            self.coupling_[layout.names[agent]] = given_partner(links, settings.coupling_prior).T
        self.lags_ = layout.by_recording(lags)

    def _rule_rows(self, min_probability: float) -> list[tuple[Any, ...]]:
        self._check_fitted()
        check_number("min_probability", min_probability, least=0, most=1)
        described, rows = [self._describe(0), self._describe(1)], []
        for rule in self.rules_:
            if rule.probability >= min_probability:
                first = self.agents_[rule.agent], rule.action, described[rule.agent][rule.action]
                second = self.agents_[1 - rule.agent], rule.response, described[1 - rule.agent][rule.response]
                rows.append((*first, *second, rule.probability, rule.lag, rule.count))
        return rows

    def _index(self, name: str) -> int:
        check_choice("The agent", name, self.agents_)
        return self.agents_.index(name)

    def _speaker(self, name: str | None) -> int:
        """By default, the agent whose words lead most often."""
        self._check_fitted()
        speakers = [agent for agent in (0, 1) if self.encoders_[agent].phrasing is not None]
        if not speakers or (name is not None and self._index(name) not in speakers):
            raise InputError(f"The model has heard no words from {name or 'either agent'}.")
        if name is not None:
            return self._index(name)
        return max(speakers, key=lambda agent: sum(rule.count for rule in self.rules_ if rule.agent == agent))


def _checked_pose(pose: ArrayLike, n_channels: int) -> Floats:
    values = np.asarray(pose)
    if values.dtype.kind not in "fiub" or values.shape != (n_channels,) or not np.isfinite(values).all():
        raise InputError(f"pose must be {n_channels} finite numbers, one per channel; got {pose!r}.")
    return values.astype(np.float64)
