"""From an agent's recordings and words to the unit-free steps that the model sees."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints, floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.features import Projection, channel_scale, fit_projection
from dynseg_lab.inputs import match_channels
from dynseg_lab.interaction.memory import learn_memory, recalled
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.smoothing import despiked, filtered, slope_filter
from dynseg_lab.interaction.spans import block_edges, block_means, covered
from dynseg_lab.interaction.utterances import Phrasing

MOST_FEATURES = 16


@dataclass(frozen=True, eq=False)
class Track:
    """One agent in some recordings laid end to end, on the clock of steps.

    Attributes:
        bounds: The edges of the recordings.
        features: (steps, D); D is 0 for an agent without motion.
        speaking: (steps,) 1 during an utterance, otherwise 0.
        continuing: (steps,) whether the step goes on with an utterance that began earlier.
        word_steps, word_ids: When each known word is said, and which it is.
    """

    bounds: Ints
    features: Floats
    speaking: Ints
    continuing: Bools
    word_steps: Ints
    word_ids: Ints

    def part(self, first: int, stop: int) -> "Track":
        """The recordings from `first` up to `stop`."""
        begin, end = self.bounds[first], self.bounds[stop]
        said = (self.word_steps >= begin) & (self.word_steps < end)
        return Track(
            self.bounds[first : stop + 1] - begin,
            self.features[begin:end],
            self.speaking[begin:end],
            self.continuing[begin:end],
            self.word_steps[said] - begin,
            self.word_ids[said],
        )


@dataclass(frozen=True, eq=False)
class Encoder:
    """What was learned about one agent's signals before any class was.

    Attributes:
        projection: Channels or pixels to standardised positions; None for an agent without motion.
        smoothing: The width, in frames, over which velocities are taken; 0 if the features are positions.
        scale: (D,) the size of one unit of each feature, in positions or positions per frame.
        phrasing: None for an agent without words.
        memory: From `learn_memory`, if the features are dynamics.
    """

    name: str
    fps: float
    projection: Projection | None
    smoothing: float
    scale: Floats
    phrasing: Phrasing | None
    memory: Floats | None = None

    @property
    def features(self) -> str | None:
        if self.projection is None:
            return None
        return "dynamics" if self.memory is not None else "velocities" if self.smoothing else "positions"

    @property
    def n_past(self) -> int:
        """How many of the features, the first ones, describe earlier steps."""
        return 0 if self.memory is None else len(self.memory) - len(self.scale)

    @property
    def to_present(self) -> Floats:
        """The matrix that takes rows of features back to the step's own positions or velocities."""
        return np.eye(len(self.scale)) if self.memory is None else np.linalg.inv(self.memory)[self.n_past :].T

    def with_memory(self, role: Role, stride: int) -> "Encoder":
        track = self.encode(role, stride)
        return replace(self, memory=learn_memory(track.features, track.bounds))

    def match(self, role: Role) -> Role:
        """New data with this agent's channels, at this rate."""
        if self.projection is None:
            return replace(role, motions=[])
        if not role.motions:
            raise InputError(f"The model knows {self.name or 'the agent'} by motion, and the data has none.")
        channels, count = self.projection.channels, len(self.projection.mean)
        return replace(role, motions=match_channels(role.motions, channels, count, fps=self.fps))

    def encode(self, role: Role, stride: int) -> Track:
        """One step for every `stride` frames."""
        bounds = role.bounds
        edges = block_edges(bounds, stride)
        features = positions(role, self.projection)
        if self.smoothing:
            features = filtered(despiked(features), bounds, slope_filter(self.smoothing)) / self.scale
        speaking, steps, ids = np.zeros(len(edges) - 1, np.int64), edges[:0], edges[:0]
        continuing = speaking > 0
        if self.phrasing is not None:
            spoken = self.phrasing.place(role)
            heard = covered(spoken.starts, spoken.stops, bounds[-1])
            speaking = (block_means(heard[:, None] * 1.0, edges)[:, 0] >= 0.5).astype(np.int64)
            steps = np.searchsorted(edges, spoken.frames, side="right") - 1
            speaking[steps] = 1
            continuing[1:] = speaking[1:] & speaking[:-1]
            continuing[np.searchsorted(edges, spoken.starts, side="right") - 1] = False
            steps, ids = steps[spoken.ids >= 0], spoken.ids[spoken.ids >= 0]
        step_bounds, features = np.searchsorted(edges, bounds), block_means(features, edges)
        if self.memory is not None:
            features = recalled(features, step_bounds, self.memory)
        return Track(
            step_bounds,
            floats(features),
            speaking,
            continuing,
            steps,
            ids,
        )


def learn_projection(recordings: list[Recording], n_components: int | None) -> Projection:
    """Standardised channels; principal components for video, for many channels, or on request."""
    first = recordings[0]
    if n_components or first.image_shape:
        return fit_projection(recordings, n_components)
    if first.n_channels > MOST_FEATURES:
        return fit_projection(recordings, MOST_FEATURES)
    values, count = np.concatenate([recording.values for recording in recordings]), first.n_channels
    shares = np.full(count, 1 / count)
    return Projection(values.mean(axis=0), channel_scale(values), np.eye(count), shares, first.channels, None)


def positions(role: Role, projection: Projection | None) -> Floats:
    """The (frames, D) standardised motion of all recordings."""
    if projection is None:
        return np.zeros((role.bounds[-1], 0))
    return np.vstack([projection.transform(motion.values) for motion in role.motions])
