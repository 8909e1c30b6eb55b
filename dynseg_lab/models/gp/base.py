"""The one implementation behind `GPHSMM` and `CoupledGPHSMM`."""

import itertools
import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Self

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Bools, Floats
from dynseg_lab.core.fitting import Progress, ProgressCallback, StageCache, Stages, one_blas_thread
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import runs, split_longer
from dynseg_lab.features.agent_encoder import Observations
from dynseg_lab.inputs.agent_data import AgentData, on_one_clock
from dynseg_lab.interaction.agent import AgentModel
from dynseg_lab.interaction.coupling import PartnerView
from dynseg_lab.interaction.curves import ClassCurve, class_curve
from dynseg_lab.interaction.gibbs import decode
from dynseg_lab.interaction.history import History, Layout, layout_of
from dynseg_lab.interaction.hyperparameters import NO_REST
from dynseg_lab.interaction.summaries import summarise
from dynseg_lab.models.base import Segmenter
from dynseg_lab.models.file import Tree
from dynseg_lab.models.gp import arrays
from dynseg_lab.models.gp.chains import Answer, Watcher, conclude, run_chains
from dynseg_lab.models.gp.notes import Appraisal, appraise
from dynseg_lab.models.gp.parameters import Options, check_lengths, check_request, check_tables, options_of
from dynseg_lab.models.gp.plan import Plan, prepare, propose


class BaseGPHSMM(Segmenter):
    """Subclasses name the parameters and say how data is gathered by agent."""

    _appraisal: Appraisal | Callable[[], Appraisal]

    def fit(
        self,
        data: Any,
        y: None = None,
        *,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
        cache: StageCache | None = None,
    ) -> Self:
        """Learn the classes and segment `data`.

        Args:
            progress: Called after every sweep of every restart, with that sweep's segmentations.
            cancel: Once set, the fit ends with the best chain so far, and ``cancelled_`` is true.
            cache: Keeps the search for a start between fits.
        """
        options, agents = options_of(self._parameters()), self._agents(data, fitted=False)
        agents = on_one_clock(agents, agents[0].fps)
        check_request(agents[0], options)
        stages = Stages(agents, cache, progress)
        with one_blas_thread():
            # Prepare the channels and the words.
            agents, encoders, cleaning_notes = prepare(agents, options)
            # Propose a start, which also sets the features and the time scale.
            plan = propose(agents, encoders, options, stages)
            layout = layout_of(agents, plan.stride)
            # Refine it with the paper's sampler, a few times over.
            watch = self._watcher(stages, layout, plan, options) if progress else None
            chains = run_chains(plan, options, watch, cancel)
            # Select the likeliest chain.
            best = max(chains, key=lambda chain: chain.score)
            answer = conclude(plan, best.states[-1], keep_draw=options.keep_draw)
            notes = self._keep(agents, plan, answer, layout)
        states = [self._tidy(state, layout, plan.given.rest, plan.given.longest) for state in best.states]
        states = [[own.relabelled(answer.numbers) for own in state] for state in states]
        self.history_ = History(layout, states, np.array(best.log_likelihoods))
        final = list(map(layout.in_frames, answer.segments))
        self._appraisal = partial(appraise, agents, plan, final, notes, cleaning_notes)
        self.restart_scores_ = np.array([chain.score for chain in chains])
        self.cancelled_ = any(len(chain.states) <= options.n_sweeps for chain in chains)
        return self

    def predict(self, data: Any) -> list[Any]:
        """The best segmentation of each recording, shaped like ``segmentations_``."""
        layout, seen = self._encode(data)
        with one_blas_thread():
            best = decode(self.agent_models_, seen)
        return layout.segmentations(self._tidy(best, layout, self._rest, self.max_length_ // self.stride_))

    def score(self, data: Any, y: None = None) -> float:
        """The log-likelihood per step of the standardised features and the words. Higher is better.

        With coupling, each agent is scored given the best segmentation of the other.
        """
        layout, seen = self._encode(data)
        models = [replace(m, motion=m.motion and replace(m.motion, weight=1.0)) for m in self.agent_models_]
        tables = itertools.chain.from_iterable(self._tables(seen, models))
        return sum(semimarkov.forward(scores).log_likelihood for scores in tables) / int(layout.bounds[-1])

    def score_tables(self, data: Any) -> list[Any]:
        """Each recording's `semimarkov.Scores`, shaped like ``segmentations_``, for the engine's functions.

        Rows are steps of ``stride_`` frames. Columns are the agent's classes in rising order.
        """
        layout, seen = self._encode(data)
        return layout.by_recording(
            [list(own) for own in zip(*self._tables(seen, self.agent_models_), strict=True)]
        )

    def boundary_probabilities(self, data: Any) -> list[Any]:
        """For each frame, the probability that an action starts there or has just ended.

        The arrays are arranged like ``segmentations_``.
        """
        layout, seen = self._encode(data)
        found: list[list[Floats]] = [[] for _ in seen]
        for tables, n_frames in zip(self._tables(seen, self.agent_models_), layout.n_frames, strict=True):
            for own, model, scores in zip(found, self.agent_models_, tables, strict=True):
                own.append(np.zeros(n_frames))
                own[-1][:: self.stride_] = _boundaries(scores, model.classes == self._rest)
        return layout.by_recording(found)

    @property
    def class_names_(self) -> list[str]:
        """Each class in a few words: what is said, how it moves, or "rest"."""
        self._check_fitted()
        names = self._names(-1) | self._names(0)
        return [names[c] for c in range(self.n_classes_)]

    @property
    def notes_(self) -> list[str]:
        """How far to believe the fit, and what was done to the data."""
        return self._appraised()[0]

    @property
    def held_out_gain_(self) -> float:
        """Nats per frame by which the classes predict unseen motion better than one class does."""
        return self._appraised()[1]

    @property
    def fps_(self) -> float:
        """The rate that new data must have."""
        self._check_fitted()
        return self.encoders_[0].fps

    @property
    def _rest(self) -> int:
        return NO_REST if self.rest_class_ is None else self.rest_class_

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep each of the constructor's arguments under its own name, as scikit-learn asks."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _agents(self, data: Any, *, fitted: bool) -> list[AgentData]:
        raise NotImplementedError

    def _keep(self, agents: list[AgentData], plan: Plan, answer: Answer, layout: Layout) -> list[str]:
        """Set the attributes that describe the answer. Returns the notes that come first."""
        given = answer.given
        self.level_ = next((own.level for own in plan.starts if own.found), plan.starts[0].level)
        self.encoders_, self.agent_models_, self.n_classes_ = plan.encoders, answer.models, given.n_classes
        self.rest_class_ = None if given.rest == NO_REST else given.rest
        self.min_length_, self.max_length_ = plan.lengths
        self.stride_, self.kernel_width_ = plan.stride, given.kernel_width * plan.stride
        segments = self._tidy(answer.segments, layout, given.rest, given.longest)
        self.summaries_ = [
            summarise(agent, encoder, layout.in_frames(own), model.classes, given.rest)
            for agent, encoder, own, model in zip(agents, plan.encoders, segments, answer.models, strict=True)
        ]
        self.segmentations_ = layout.segmentations(segments)
        if self.n_classes_ < (asked := self.n_classes or 0):
            return [f"The data supports {self.n_classes_} of the {asked} classes asked for."]
        return []

    def _appraised(self) -> Appraisal:
        """The test against one class would add a third to a small fit, so it waits until it is wanted."""
        self._check_fitted()
        if callable(self._appraisal):
            self._appraisal = self._appraisal()
        return self._appraisal

    def _to_arrays(self) -> Tree:
        return arrays.to_arrays(dict(vars(self))) | {
            "notes": self.notes_,
            "held_out_gain": self.held_out_gain_,
        }

    def _from_arrays(self, fitted: Tree) -> None:
        self.__dict__.update(
            arrays.from_arrays(fitted), _appraisal=(fitted["notes"], fitted["held_out_gain"])
        )

    def _tidy(
        self, segments: list[Segmentation], layout: Layout, rest: int, longest: int
    ) -> list[Segmentation]:
        """A cut between two rests means nothing, so they are joined, up to a max_length that was given."""
        joined = segments if rest == NO_REST else [runs(own, layout.bounds, rest) for own in segments]
        return joined if self.max_length is None else [split_longer(own, longest) for own in joined]

    def _watcher(self, stages: Stages, layout: Layout, plan: Plan, options: Options) -> Watcher:
        lock, done, total = threading.Lock(), itertools.count(1), options.n_restarts * options.n_sweeps

        def watch(segments: list[Segmentation]) -> None:
            shown = layout.segmentations(self._tidy(segments, layout, plan.given.rest, plan.given.longest))
            with lock:
                stages.report(Progress("Gibbs sampling", next(done), total, shown))

        return watch

    def _encode(self, data: Any) -> tuple[Layout, list[Observations]]:
        self._check_fitted()
        agents = [
            e.match(agent) for e, agent in zip(self.encoders_, self._agents(data, fitted=True), strict=True)
        ]
        agents = on_one_clock(agents, self.fps_)
        check_lengths(agents[0], self.min_length_)
        check_tables(agents[0], self.n_classes_, self.max_length_ // self.stride_, self.stride_)
        seen = [e.encode(agent, self.stride_) for e, agent in zip(self.encoders_, agents, strict=True)]
        return layout_of(agents, self.stride_), seen

    def _tables(
        self, seen: list[Observations], models: list[AgentModel]
    ) -> Iterator[list[semimarkov.Scores]]:
        """For each recording in turn, every agent's scores."""
        for index in range(len(seen[0].bounds) - 1):
            parts = [own.part(index, index + 1) for own in seen]
            views: list[PartnerView | None] = [None] * len(parts)
            if coupling := models[0].coupling:
                best = decode(self.agent_models_, parts)
                views = [PartnerView(own, parts[0].bounds, coupling.max_lag) for own in best[::-1]]
            yield [model.scores(part, view) for model, part, view in zip(models, parts, views, strict=True)]

    def _curves(self, agent: int) -> dict[int, ClassCurve]:
        self._check_fitted()
        model, encoder = self.agent_models_[agent], self.encoders_[agent]
        if model.motion is None:
            return {}
        return {int(c): class_curve(model, encoder, row, self.stride_) for row, c in enumerate(model.classes)}

    def _names(self, agent: int) -> dict[int, str]:
        pairs = zip(self.agent_models_[agent].classes.tolist(), self.summaries_[agent], strict=True)
        return {c: "rest" if c == self.rest_class_ else summary.name for c, summary in pairs}


def _boundaries(scores: semimarkov.Scores, is_rest: Bools) -> Floats:
    """The probability of a new segment at each step, unless rest follows rest."""
    ahead, behind = semimarkov.forward(scores), semimarkov.backward(scores)
    after = behind.begins - ahead.log_likelihood
    found = np.exp(ahead.begins + after).sum(axis=1)
    for rest in np.flatnonzero(is_rest):
        opening = scores.transition[rest, rest] + (0 if scores.begin is None else scores.begin[1:, rest])
        found[1:] -= np.exp(ahead.ends[:-1, rest] + opening + after[1:, rest])
    found[0] = 0
    return np.clip(found, 0, 1)
