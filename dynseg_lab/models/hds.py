"""The estimator for paper 1."""

import threading
from dataclasses import replace
from typing import Self

import numpy as np

from dynseg_lab.core.errors import InputError, check_choice, check_count, check_number
from dynseg_lab.core.fitting import ProgressCallback, StageCache, Stages, one_blas_thread
from dynseg_lab.core.limits import check_limit, check_size
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import Projection
from dynseg_lab.inputs import Data, as_recordings, match_channels
from dynseg_lab.linear import generation
from dynseg_lab.linear.decoding import Decoder
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.forward import ForwardMerge, check_lengths
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.learning import in_frames, learn
from dynseg_lab.linear.nearest import MergeTree
from dynseg_lab.linear.prior import PRESETS
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.linear.weighing import Weighing
from dynseg_lab.models.base import Segmenter

MAX_COMPONENTS, MAX_CLASSES, MAX_TABLE = 48, 100, 25_000_000
_ROOM_TO_MOVE = 1.1  # how far past the farthest training frame a generated state may go


class HDS(Segmenter):
    """A hybrid dynamical system: linear systems that take turns, found without labels.

    A forward merge cuts the data into intervals, a nearest merge pools them into classes, and EM then fits
    the systems, the transitions between them and their durations. On data other than video the default has
    two more searches, for systems that overlap and for activities that last, and keeps the best.

    Args:
        n_classes: How many systems. None chooses.
        min_length, max_length: The shortest and longest segment, in frames; a recording's last segment may be
            shorter. None finds the time scale, and without `max_length` a segment may have any length.
        preset: "paper" is the published method: no offset, Q barely regularised, plain KL, one cut of the
            tree, and an initial state for each segment. "default" is what works on real data.
        n_components: Principal components to keep. None keeps 8 to 11 of video, and up to 16 otherwise.
        observation: "identity" takes the components as the state (H = I). "learned" finds H by subspace
            identification, so that the state also holds velocity. None learns it for video, and otherwise
            stacks up to three frames if they help. The paper's preset has H = I.
        delta: δ of equation 5, for features of variance 1. It is raised for any class that needs it to
            keep max |λ| under 1.
        merge_threshold, update_threshold: See `ForwardMerger`.
        stride: Frames averaged into one step. None finds it; the paper's preset takes 1.
        n_iterations: The most EM steps.
        random_state: Seeds `generate`. Fitting uses no random numbers.

    Attributes:
        segmentations_: One per recording. Classes are numbered by first appearance.
        n_classes_, min_length_, max_length_, stride_: The values in use.
        systems_: A `LinearSystem` per class, over the states, one step at a time.
        chain_: Initial, transition and duration probabilities.
        projection_, encoding_: From frames to components, and the whole way to states.
        forward_, tree_, candidates_: The two merges, and the counts that equation 11 suggests.
        regime_: "lips", "switching systems" or "activities": the kind of class that was found.
        weighing_: How much each step's evidence counts.
        objectives_: EM's weighed log-likelihood plus log prior at each step.

    Example:
        >>> hds = HDS(n_classes=5).fit(dynseg_lab.datasets.synthetic_speaker())
        >>> hds.segmentations_[0].to_frame()
        >>> hds.generate(300).images
    """

    kind = "HDS"

    segmentations_: list[Segmentation]
    n_classes_: int
    min_length_: int
    max_length_: int
    fps_: float
    regime_: str
    encoding_: Encoding
    systems_: list[LinearSystem]
    chain_: Chain
    restarts_: bool
    weighing_: Weighing
    first_state_: np.ndarray
    reach_: float
    forward_: ForwardMerge
    tree_: MergeTree
    objectives_: np.ndarray

    def __init__(
        self,
        n_classes: int | None = None,
        *,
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
        with one_blas_thread():
            fitted = learn(
                self._settings(recordings), recordings, Stages(recordings, cache, progress), cancel
            )
        self.__dict__.update(fitted)
        return self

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
        found = self._decoder().segment(observations, [self.weighing_.trust(y) for y in observations])
        return [
            in_frames(one, recording, self.stride_, self.max_length is None)
            for one, recording in zip(found, recordings, strict=True)
        ]

    def score(self, data: Data, y: None = None) -> float:
        """Log-likelihood of the components per frame (per step, if `stride_` > 1), over all segmentations."""
        observations = [self.encoding_.observations(recording) for recording in self._matching(data)]
        return self._decoder().log_likelihood(observations) / sum(map(len, observations))

    def generate(
        self,
        n_frames: int | None = None,
        *,
        classes: generation.Script | None = None,
        noise: float = 0.8,
        speed: float = 1.0,
        random_state: int | None = None,
    ) -> Recording:
        """Let the model move by itself, from the first frame that it learned from.

        Args:
            n_frames: How many frames. None gives 300, or as many as `classes` takes; they repeat if need be.
            classes: A sequence to follow in place of a free run: classes, which last their mean duration,
                (class, frames) pairs, or a `Segmentation`.
            noise: 0 follows each system exactly; 1 adds all of its fitted noise.
            speed: 2 moves twice as fast at the same frame rate.
            random_state: In place of the model's.

        Returns:
            Frames like those it was fitted to, with the class of each in ``.truth``.
        """
        self._check_fitted()
        check_count("n_frames", n_frames, optional=True)
        check_number("noise", noise, least=0, most=100)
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
        reach = _ROOM_TO_MOVE * self.reach_
        states = generation.run_script(
            self.systems_, steps, self.first_state_, rng, noise=noise, reach=reach, restarts=self.restarts_
        )
        components = generation.at_times(self.encoding_.observe(states), times)
        made = self.projection_.to_recording(components, self.fps_, "generated")
        return replace(made, truth=steps.frame_labels[times.astype(int)])

    def _matching(self, data: Data) -> list[Recording]:
        self._check_fitted()
        projection = self.projection_
        return match_channels(as_recordings(data), projection.channels, len(projection.mean), fps=self.fps_)

    def _decoder(self) -> Decoder:
        return Decoder(self.encoding_, self.systems_, self.chain_, self.restarts_, self.weighing_)

    def _settings(self, recordings: list[Recording]) -> Settings:
        for name in ("n_classes", "n_components", "stride"):
            check_count(name, getattr(self, name), optional=True)
        check_count("n_iterations", self.n_iterations, least=0)
        check_count("random_state", self.random_state, least=0, optional=True)
        check_choice("preset", self.preset, PRESETS)
        check_choice("observation", self.observation, (None, "identity", "learned"))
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
        return Settings(
            **{name: value for name, value in self._parameters().items() if name != "random_state"}
        )
