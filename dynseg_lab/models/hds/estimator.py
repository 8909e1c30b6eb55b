"""`HDS`: its parameters, and a fit from top to bottom."""

import threading
from dataclasses import replace
from typing import Self

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number
from dynseg_lab.core.fitting import Progress, ProgressCallback, StageCache, Stages, one_blas_thread
from dynseg_lab.core.limits import check_limit, check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import concatenated
from dynseg_lab.features import Projection
from dynseg_lab.features.cleaning import Cleaning, clean
from dynseg_lab.inputs import Data, as_recordings, match_channels
from dynseg_lab.linear import em, generation
from dynseg_lab.linear.forward import ForwardMerge, check_lengths
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.nearest import MergeTree
from dynseg_lab.linear.prior import PRESETS
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.system import LinearSystem, Systems
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.models.base import Segmenter
from dynseg_lab.models.file import Tree
from dynseg_lab.models.hds import arrays, starts
from dynseg_lab.models.hds.decoding import Decoder
from dynseg_lab.models.hds.encoding import Encoding, learn_projection
from dynseg_lab.models.hds.names import lip_names
from dynseg_lab.models.hds.speakers import Speakers, learn_speakers
from dynseg_lab.search.candidates import BOUTS, LEVELS, PHASES, Problem
from dynseg_lab.search.findings import findings
from dynseg_lab.search.selection import appraised, search

MAX_COMPONENTS, MAX_CLASSES, MAX_TABLE = 48, 100, 25_000_000
_ROOM_TO_MOVE = 1.1  # how far past the farthest training frame a generated state may go
_SETTLED = 1e-3  # nats per step and dimension


class HDS(Segmenter):
    """A hybrid dynamical system: linear systems that take turns, found without labels.

    In the paper a forward merge cuts the data into intervals, a nearest merge pools them into classes, and EM
    then fits the systems, the transitions between them and their durations. The default cleans the data,
    and begins EM from the best of several proposals.

    Args:
        n_classes: How many systems; fewer if the data does not support them all. None chooses.
        level: "phases" of a cycle, or "bouts" of many cycles. None takes phases for video, and else chooses.
        min_length, max_length: The shortest and longest segment, in frames; a recording's last segment may be
            shorter. None finds the time scale, and without `max_length` a segment may have any length.
        preset: "paper" is the published method: no offset, Q barely regularised, plain KL, one cut of the
            tree, and an initial state for each segment. "default" is what works on real data.
        n_components: Principal components to keep. None keeps 8 to 11 of video, and up to 16 otherwise.
        observation: "identity" takes the components as the state (H = I). "learned" finds H by subspace
            identification, so that the state also holds velocity. None is "identity" for video and for the
            paper, and otherwise stacks the last few frames if they help.
        delta: δ of equation 5, for features of variance 1. It is raised for any class that needs it to
            keep max |λ| under 1.
        merge_threshold, update_threshold: See `ForwardMerger`. They steer the paper's preset, and `forward_`.
        stride: Frames averaged into one step. None finds it; the paper's preset takes 1.
        n_iterations: The most EM steps.
        random_state: Seeds `generate`. Fitting uses no random numbers.

    Attributes:
        segmentations_: One per recording. Classes are numbered by first appearance.
        n_classes_, level_, min_length_, max_length_, stride_: The values in use.
        notes_: How far to believe the result, and what was done to the data.
        held_out_gain_: Nats per frame by which the classes predict unseen frames better than one class.
        cancelled_: Whether `cancel` was set before the fit ended.
        class_names_: For video, what each class does; otherwise its number.
        systems_: A `LinearSystem` per class, over the states, one step at a time.
        chain_: Initial, transition and duration probabilities.
        cleaning_, projection_, encoding_: From a table to clean frames, to components, and on to states.
        forward_, tree_, candidates_: The two merges, and the counts that equation 11 suggests.
        regime_: "lips", "switching systems" or "activities": the kind of class that was found.
        weighing_: How much each step's likelihood counts.
        objectives_: EM's tempered log-likelihood plus log prior at each step.

    Example:
        >>> hds = dl.HDS().fit(dl.datasets.synthetic_speaker())
        >>> hds.n_classes_, hds.generate(300).images.shape[0]
        (5, 300)
    """

    kind = "HDS"

    segmentations_: list[Segmentation]
    fps_: float
    regime_: str
    level_: str
    notes_: list[str]
    held_out_gain_: float
    cancelled_: bool
    class_names_: list[str]
    cleaning_: Cleaning | None
    encoding_: Encoding
    systems_: list[LinearSystem]
    chain_: Chain
    restarts_: bool
    weighing_: Tempering
    first_state_: Floats
    reach_: float
    speakers_: Speakers
    objectives_: Floats

    def __init__(
        self,
        n_classes: int | None = None,
        *,
        level: str | None = None,
        min_length: int | None = None,
        max_length: int | None = None,
        preset: str = "default",
        n_components: int | None = None,
        observation: str | None = None,
        delta: float | None = None,
        merge_threshold: float | None = None,
        update_threshold: float | None = None,
        stride: int | None = None,
        n_iterations: int = 20,
        random_state: int | None = 0,
    ) -> None:
        self.n_classes = n_classes
        self.level = level
        self.min_length = min_length
        self.max_length = max_length
        self.preset = preset
        self.n_components = n_components
        self.observation = observation
        self.delta = delta
        self.merge_threshold = merge_threshold
        self.update_threshold = update_threshold
        self.stride = stride
        self.n_iterations = n_iterations
        self.random_state = random_state

    def fit(
        self,
        data: Data,
        y: None = None,
        *,
        progress: ProgressCallback | None = None,
        cancel: threading.Event | None = None,
        cache: StageCache | None = None,
    ) -> Self:
        """Learn from a recording, array or DataFrame, or a list of them.

        Setting `cancel` skips the EM steps that remain and leaves a usable model.
        """
        recordings = as_recordings(data)
        self._check_request(recordings)
        stages, paper = Stages(recordings, cache, progress), self.preset == "paper"
        video = recordings[0].image_shape is not None
        with one_blas_thread():
            # 1. Prepare: clean a table, and reduce it or the pixels to principal components.
            cleaning, recordings, notes, projection, features = stages.run(
                "features", (self.n_components, paper), lambda: _prepare(recordings, self.n_components, paper)
            )
            problem = self._problem(features, video)
            thresholds = {"merge_threshold": self.merge_threshold, "update_threshold": self.update_threshold}
            timing = self.stride, self.min_length, self.max_length, self.delta

            # 2. Find the classes: by the paper's two merges, or by proposing, refining and selecting.
            if paper:
                found, stride = None, self.stride or 1
                steps = problem.in_steps(stride)
                merges = stages.run(
                    "merges", (*timing, thresholds), lambda: starts.paper_merges(steps, thresholds)
                )
                start = starts.paper_start(steps, merges)
            else:
                level = self.level or (PHASES if video else None)
                asked = *timing, self.n_classes, level, problem.most_lags
                found = stages.run("classes", asked, lambda: search(problem, level, self.stride))
                problem, stride = problem.centred() if found.centred else problem, found.stride
                start = starts.start_from(found, problem, thresholds)

            # 3. Learn the hybrid system by EM.
            n, m = start.prior.F.shape
            subspace = Subspace.of_lags(n, m // n) if m > n else None
            if self.observation == "learned":
                subspace, start = starts.with_learned_H(start, self.preset, self.delta)
            estimate, objectives = self._run_em(start, stages, cancel)

            # 4. Read the data with it, and say how far to believe the result.
            encoding = Encoding(projection, stride, subspace, centred=bool(found and found.centred))
            systems = estimate.systems.one_by_one()
            whole = Decoder(encoding, systems, estimate.chain, start.prior.restarts, start.tempering)
            decoder, in_steps = whole.pruned(start.sequences)
            segmentations = self._in_frames(in_steps, recordings, stride)
            found = found or appraised(problem, concatenated(segmentations), stride)
            notes = findings(problem, found, concatenated(segmentations), recordings[0].fps) + notes

        states = [encoding.states(y) for y in start.sequences]
        numbers = [str(c) for c in range(len(decoder.systems))]
        self.segmentations_, self.notes_, self.level_ = segmentations, notes, found.level
        self.held_out_gain_, self.cancelled_ = found.net_gain, cancel is not None and cancel.is_set()
        self.regime_ = "lips" if video else "activities" if found.level == BOUTS else "switching systems"
        self.class_names_ = lip_names(recordings, segmentations) if video else numbers
        self.fps_, self.cleaning_, self.encoding_ = recordings[0].fps, cleaning, encoding
        self.systems_, self.chain_, self.objectives_ = decoder.systems, decoder.chain, objectives
        self.restarts_, self.weighing_, self._merges = decoder.restarts, decoder.tempering, start.merges
        self.first_state_ = states[0][0].copy()
        self.reach_ = float(np.linalg.norm(np.vstack(states), axis=1).max())
        self.speakers_ = learn_speakers(recordings, states, encoding.centred, keep_states=video and not paper)
        return self

    def _problem(self, features: list[Floats], video: bool) -> Problem:
        lags = 1 if video or self.observation else None
        return Problem(features, self.n_classes, self.min_length, self.max_length, lags, video, self.delta)

    def _run_em(
        self, start: starts.Start, stages: Stages, cancel: threading.Event | None
    ) -> tuple[em.Estimate, Floats]:
        weights = np.concatenate([start.tempering.robust_weights(y) for y in start.sequences])
        estimates = em.iterate(start.steps, start.moments, start.chain, start.prior, start.tempering, weights)
        least_gain, objectives = _SETTLED * len(start.steps) * start.steps.n, []
        for estimate in estimates:
            objectives.append(estimate.objective)
            stages.report(Progress("EM", len(objectives) - 1, max(self.n_iterations, 1)))
            settled = len(objectives) > 1 and objectives[-1] - objectives[-2] < least_gain
            if settled or len(objectives) > self.n_iterations or (cancel is not None and cancel.is_set()):
                break
        return estimate, np.array(objectives)

    @property
    def n_classes_(self) -> int:
        return len(self.systems_)

    @property
    def min_length_(self) -> int:
        return int(np.flatnonzero(self.chain_.durations[0])[0] + 1) * self.stride_

    @property
    def max_length_(self) -> int:
        return self.chain_.durations.shape[1] * self.stride_

    @property
    def channels_(self) -> tuple[str, ...]:
        return self.projection_.channels

    @property
    def forward_(self) -> ForwardMerge:
        return self._made_merges()[0]

    @property
    def tree_(self) -> MergeTree:
        return self._made_merges()[1]

    @property
    def projection_(self) -> Projection:
        return self.encoding_.projection

    @property
    def stride_(self) -> int:
        return self.encoding_.stride

    @property
    def candidates_(self) -> list[int]:
        return self.tree_.candidates()

    def predict(self, data: Data) -> list[Segmentation]:
        """The likeliest segmentation of each recording, in this model's classes."""
        recordings = self._matching(data)
        observations = [self.encoding_.observations(recording) for recording in recordings]
        return self._in_frames(self._decoder().segment(observations), recordings, self.stride_)

    def score(self, data: Data, y: None = None) -> float:
        """Log-likelihood of the components per frame (per step, if `stride_` > 1), over all segmentations."""
        observations = [self.encoding_.observations(recording) for recording in self._matching(data)]
        return self._decoder().log_likelihood(observations) / sum(map(len, observations))

    def generate(
        self,
        n_frames: int | None = None,
        *,
        classes: generation.Script | None = None,
        noise: float | None = None,
        speed: float = 1.0,
        speaker: int | str = 0,
        random_state: int | None = None,
    ) -> Recording:
        """Let the model move by itself, from the first frame that it learned from.

        Args:
            n_frames: How many frames. None gives 300, or as many as `classes` takes; they repeat if need be.
            classes: A sequence to follow in place of a free run: classes, which last their mean duration,
                (class, frames) pairs, or a `Segmentation`.
            noise: 0 follows each system exactly; 1 adds all of its fitted noise. None is 1 for lips, which
                are kept near frames that were seen, and otherwise 0.8.
            speed: 2 moves twice as fast at the same frame rate.
            speaker: Who moves, if the model knows several: the number or name of a recording of theirs.
            random_state: In place of the model's.

        Returns:
            Frames like those it was fitted to, with the class of each in ``.truth``.
        """
        self._check_fitted()
        check_count("n_frames", n_frames, optional=True)
        check_number("noise", noise, least=0, most=100, optional=True)
        check_number("speed", speed, least=0.01, most=100)
        durations, stride = self.chain_.durations, self.stride_
        usual = stride * durations @ np.arange(1, durations.shape[1] + 1)
        script = None if classes is None else generation.read_script(classes, usual)
        n_frames = n_frames or (300 if script is None else max(1, round(script.n_frames / speed)))
        check_size("The generated recording", n_frames, len(self.projection_.mean))
        times = np.arange(n_frames) * speed / stride
        n_steps = int(np.ceil(times[-1])) + 1
        rng = np.random.default_rng(self.random_state if random_state is None else random_state)
        if script is None:
            steps = self.chain_.draw(n_steps, rng, first=0)
        else:
            steps = generation.follow_script(script, n_steps, stride)
        noise = (1.0 if len(self.speakers_.landmarks) else 0.8) if noise is None else noise
        shocks = noise * rng.standard_normal((steps.n_frames, len(self.first_state_)))
        person, speakers = self._speaker(speaker), self.speakers_
        systems, reach = Systems.of(self.systems_), _ROOM_TO_MOVE * self.reach_
        states = generation.run_script(systems, steps, self.first_state_, shocks, self.restarts_, reach)
        states = speakers.drawn_near(states, person)
        components = generation.at_times(self.encoding_.observe(states), times)
        look = (
            replace(self.projection_, mean=speakers.means[person])
            if self.encoding_.centred
            else self.projection_
        )
        made = look.to_recording(components, self.fps_, "generated")
        return replace(made, truth=steps.frame_labels[times.astype(int)])

    def _speaker(self, speaker: int | str) -> int:
        names = [one.name for one in self.segmentations_]
        if speaker not in (*range(len(names)), *names):
            choices = f"a number from 0 to {len(names) - 1}, or a recording's name such as {names[0]!r}"
            raise InputError(f"speaker must be {choices}; got {speaker!r}.")
        return int(self.speakers_.of_recording[names.index(speaker) if isinstance(speaker, str) else speaker])

    def _matching(self, data: Data) -> list[Recording]:
        self._check_fitted()
        recordings = match_channels(
            as_recordings(data), self.channels_, len(self.projection_.mean), fps=self.fps_
        )
        return self.cleaning_.apply(recordings) if self.cleaning_ else recordings

    def _decoder(self) -> Decoder:
        return Decoder(self.encoding_, self.systems_, self.chain_, self.restarts_, self.weighing_)

    def _in_frames(
        self, found: list[Segmentation], recordings: list[Recording], stride: int
    ) -> list[Segmentation]:
        """Segmentations of steps as those of the frames. Without `max_length`, each run is one segment."""
        if self.max_length is None:
            found = [Segmentation.from_frame_labels(one.frame_labels) for one in found]
        return [
            Segmentation(
                np.minimum(one.stops * stride, len(recording)), one.labels, recording.fps, recording.name
            )
            for one, recording in zip(found, recordings, strict=True)
        ]

    def _made_merges(self) -> starts.Merges:
        if callable(self._merges):
            self._merges = self._merges()
        return self._merges

    def _to_arrays(self) -> Tree:
        return arrays.to_arrays(self)

    def _from_arrays(self, fitted: Tree) -> None:
        arrays.from_arrays(self, fitted)

    def _check_request(self, recordings: list[Recording]) -> None:
        for name in ("n_classes", "n_components", "stride"):
            check_count(name, getattr(self, name), optional=True)
        check_count("n_iterations", self.n_iterations, least=0)
        check_count("random_state", self.random_state, least=0, optional=True)
        check_choice("preset", self.preset, PRESETS)
        check_choice("observation", self.observation, (None, "identity", "learned"))
        check_choice("level", self.level, (None, *LEVELS))
        for name in ("merge_threshold", "update_threshold"):
            check_number(name, getattr(self, name), optional=True)
        check_number("delta", self.delta, least=0, optional=True)
        check_limit("The model", self.n_classes or 1, MAX_CLASSES, "classes")
        check_limit("The model", self.n_components or 1, MAX_COMPONENTS, "components")
        check_limit(
            "The fit", sum(map(len, recordings)) * (self.n_classes or 1), MAX_TABLE, "frames × classes"
        )
        for recording in recordings:
            check_lengths(self.min_length, self.max_length, len(recording), recording.name)
        lengths = list(map(len, recordings))
        room = min(self.max_length, max(lengths)) if self.max_length else min(lengths)
        if self.stride and 2 * self.stride > room:
            raise InputError(f"A stride of {self.stride} leaves no two steps in {room} frames. Lower it.")


def _prepare(
    recordings: list[Recording], n_components: int | None, as_given: bool
) -> tuple[Cleaning | None, list[Recording], list[str], Projection, list[Floats]]:
    cleaning, recordings, notes = (
        (None, recordings, []) if as_given or recordings[0].image_shape else clean(recordings)
    )
    projection = learn_projection(recordings, n_components, within=not as_given)
    return cleaning, recordings, notes, projection, [projection.transform(one.values) for one in recordings]
