"""The one implementation behind `GPHSMM` and `CoupledGPHSMM`."""

import itertools
import threading
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Self

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.fitting import Progress, ProgressCallback, StageCache, Stages, one_blas_thread
from dynseg_lab.interaction.agent_model import AgentModel
from dynseg_lab.interaction.coupling import PartnerView
from dynseg_lab.interaction.encoding import Track
from dynseg_lab.interaction.gibbs import decode, in_blocks
from dynseg_lab.interaction.history import History, Layout, layout_of
from dynseg_lab.interaction.movements import ClassCurve, class_curve, describe_movement, learn_habits
from dynseg_lab.interaction.parameters import check_parameters
from dynseg_lab.interaction.plan import Plan, check_lengths, check_request, check_tables, make_plan
from dynseg_lab.interaction.restarts import Answer, Watcher, conclude, renumbered, run_restarts
from dynseg_lab.interaction.roles import Role, on_one_clock
from dynseg_lab.interaction.spans import Cuts
from dynseg_lab.interaction.survey import Hints, survey
from dynseg_lab.models.base import Segmenter


class BaseGPHSMM(Segmenter):
    """Subclasses name the parameters and say how data becomes roles."""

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
            cache: Keeps the survey of the data between fits.
        """
        given = self._parameters()
        check_parameters(given)
        roles = self._roles(data, fitted=False)
        roles = on_one_clock(roles, roles[0].fps)
        check_request(roles[0], given)
        stages, paper = Stages(roles, cache, progress), given["preset"] == "paper"
        features = given["features"] or ("positions" if paper else None)
        hints = Hints(features, given["n_components"], given["min_length"], given["max_length"], paper)
        with one_blas_thread():
            surveys = stages.run("Finding the first pieces", (hints,), lambda: survey(roles, hints))
            plan = make_plan(roles, surveys, hints, given)
            layout = layout_of(roles, plan.settings.stride)
            watch = self._watcher(stages, layout, plan, given) if progress else None
            counts = given["n_restarts"], given["n_sweeps"]
            runs = run_restarts(plan, *counts, given["random_state"], given["n_jobs"], watch, cancel)
            best = max(runs, key=lambda run: run.merit)
            answer = conclude(plan, best.states[-1])
        self.encoders_ = plan.encoders
        self.restart_scores_ = np.array([run.merit for run in runs])
        self.cancelled_ = any(len(run.states) <= given["n_sweeps"] for run in runs)
        states = [
            self._tidy(state, layout, plan.settings.rest, plan.settings.longest) for state in best.states
        ]
        self.history_ = History(
            layout, [renumbered(state, answer.numbers) for state in states], np.array(best.log_likelihoods)
        )
        self._keep(roles, plan, answer, layout)
        return self

    def predict(self, data: Any) -> list[Any]:
        """The best segmentation of each recording, shaped like ``segmentations_``."""
        layout, tracks = self._encode(data)
        return layout.segmentations(self._tidy(self._decode(tracks), layout, *self._rest_and_longest))

    def score(self, data: Any, y: None = None) -> float:
        """The log-likelihood per step of the standardised features and the words. Higher is better.

        With coupling, each agent is scored given the best segmentation of the other.
        """
        layout, tracks = self._encode(data)
        models = [replace(m, motion=m.motion and replace(m.motion, weight=1.0)) for m in self.agent_models_]
        tables = itertools.chain.from_iterable(self._tables(tracks, models))
        return sum(semimarkov.forward(scores).log_likelihood for scores in tables) / int(layout.bounds[-1])

    def score_tables(self, data: Any) -> list[Any]:
        """Each recording's `semimarkov.Scores`, shaped like ``segmentations_``, for the engine's functions.

        Rows are steps of ``stride_`` frames. Columns are the agent's classes in rising order.
        """
        layout, tracks = self._encode(data)
        return layout.by_recording(
            [list(own) for own in zip(*self._tables(tracks, self.agent_models_), strict=True)]
        )

    def boundary_probabilities(self, data: Any) -> list[Any]:
        """For each frame, the probability that an action starts there or has just ended.

        The arrays are arranged like ``segmentations_``.
        """
        layout, tracks = self._encode(data)
        found: list[list[Floats]] = [[] for _ in tracks]
        for tables, n_frames in zip(self._tables(tracks, self.agent_models_), layout.n_frames, strict=True):
            for own, model, scores in zip(found, self.agent_models_, tables, strict=True):
                own.append(np.zeros(n_frames))
                own[-1][:: self.stride_] = _boundaries(scores, model.classes == self.settings_.rest)
        return layout.by_recording(found)

    @property
    def class_names_(self) -> list[str]:
        """Each class in a few words: what is said, how it moves, or "rest"."""
        self._check_fitted()
        names: dict[int, str] = {}
        for agent in reversed(range(len(self.agent_models_))):
            names |= self._describe(agent)
        return [names[c] for c in range(self.n_classes_)]

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep each of the constructor's arguments under its own name, as scikit-learn asks."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def _roles(self, data: Any, *, fitted: bool) -> list[Role]:
        raise NotImplementedError

    def _keep(self, roles: list[Role], plan: Plan, answer: Answer, layout: Layout) -> None:
        settings = self.settings_ = answer.settings
        self.agent_models_, self.n_classes_ = answer.models, settings.n_classes
        self.rest_class_ = settings.rest if settings.rest >= 0 else None
        self.min_length_, self.max_length_ = plan.lengths
        self.stride_, self.kernel_width_ = settings.stride, settings.kernel_width * settings.stride
        cuts = self._tidy(answer.cuts, layout, *self._rest_and_longest)
        self.habits_ = [
            learn_habits(role, encoder, track, own, plan.step_edges, model.classes, settings.rest)
            for role, encoder, track, own, model in zip(
                roles, self.encoders_, plan.tracks, cuts, answer.models, strict=True
            )
        ]
        self.notes_ = [note for role in roles for note in role.notes]
        if self.n_classes_ < (asked := self.n_classes or 0):
            self.notes_.append(f"The data supports {self.n_classes_} of the {asked} classes asked for.")
        self.segmentations_ = layout.segmentations(cuts)

    @property
    def _rest_and_longest(self) -> tuple[int, int]:
        return self.settings_.rest, self.settings_.longest

    def _tidy(self, cuts: list[Cuts], layout: Layout, rest: int, longest: int) -> list[Cuts]:
        """A cut between two rests means nothing, so they are joined, up to a max_length that was given."""
        if rest < 0:
            return cuts
        joined = [own.joined(rest, layout.bounds) for own in cuts]
        return joined if self.max_length is None else [own.split(longest) for own in joined]

    def _watcher(self, stages: Stages, layout: Layout, plan: Plan, given: dict[str, Any]) -> Watcher:
        lock, done = threading.Lock(), itertools.count(1)
        total = given["n_restarts"] * given["n_sweeps"]

        def watch(_: int, cuts: list[Cuts]) -> None:
            shown = layout.segmentations(self._tidy(cuts, layout, plan.settings.rest, plan.settings.longest))
            with lock:
                stages.report(Progress("Gibbs sampling", next(done), total, shown))

        return watch

    def _encode(self, data: Any) -> tuple[Layout, list[Track]]:
        self._check_fitted()
        roles = [
            e.match(role) for e, role in zip(self.encoders_, self._roles(data, fitted=True), strict=True)
        ]
        roles = on_one_clock(roles, self.encoders_[0].fps)
        check_lengths(roles[0], self.min_length_)
        check_tables(roles[0], self.n_classes_, self.settings_.longest, self.stride_)
        tracks = [e.encode(role, self.stride_) for e, role in zip(self.encoders_, roles, strict=True)]
        return layout_of(roles, self.stride_), tracks

    def _decode(self, tracks: list[Track]) -> list[Cuts]:
        with one_blas_thread():
            return decode(self.agent_models_, in_blocks(tracks), self.settings_)

    def _tables(self, tracks: list[Track], models: list[AgentModel]) -> Iterator[list[semimarkov.Scores]]:
        """For each recording in turn, every agent's scores."""
        for index in range(len(tracks[0].bounds) - 1):
            parts = [track.part(index, index + 1) for track in tracks]
            views: list[PartnerView | None] = [None] * len(parts)
            if self.settings_.coupled:
                views = [PartnerView(c, parts[0].bounds, self.settings_.max_lag) for c in self._decode(parts)]
            yield [m.scores(p, view) for m, p, view in zip(models, parts, views[::-1], strict=True)]

    def _curves(self, agent: int) -> dict[int, ClassCurve]:
        self._check_fitted()
        model, encoder = self.agent_models_[agent], self.encoders_[agent]
        if model.motion is None:
            return {}
        return {int(c): class_curve(model, encoder, row, self.stride_) for row, c in enumerate(model.classes)}

    def _describe(self, agent: int) -> dict[int, str]:
        self._check_fitted()
        model, encoder, habits = self.agent_models_[agent], self.encoders_[agent], self.habits_[agent]
        names = {}
        for row, c in enumerate(model.classes.tolist()):
            parts = [f"“{' '.join(habits.phrases[row])}”"] if habits.phrases[row] else []
            if model.motion:
                parts.append(describe_movement(model, encoder, row, habits.shift[row], self.stride_))
            name = ", ".join(filter(None, parts)) or ("a slight movement" if model.motion else "silence")
            names[c] = "rest" if c == self.rest_class_ else name
        return names


def _boundaries(scores: semimarkov.Scores, is_rest: Any) -> Floats:
    """The probability of a new segment at each step, unless rest follows rest."""
    ahead, behind = semimarkov.forward(scores), semimarkov.backward(scores)
    after = behind.begins - ahead.log_likelihood
    found = np.exp(ahead.begins + after).sum(axis=1)
    for rest in np.flatnonzero(is_rest):
        opening = scores.transition[rest, rest] + (0 if scores.begin is None else scores.begin[1:, rest])
        found[1:] -= np.exp(ahead.ends[:-1, rest] + opening + after[1:, rest])
    found[0] = 0
    return np.clip(found, 0, 1)
