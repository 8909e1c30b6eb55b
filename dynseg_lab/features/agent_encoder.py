"""From an agent's recordings and words to the unit-free steps that GP-HSMM sees."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints, floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.spans import block_edges, covered
from dynseg_lab.features.cleaning import Cleaning
from dynseg_lab.features.lag_embedding import embedded, learn_embedding
from dynseg_lab.features.projection import Projection, channel_scale, fit_projection
from dynseg_lab.features.smoothing import despiked, velocities
from dynseg_lab.features.speech import Phrasing
from dynseg_lab.features.steps import coarsen
from dynseg_lab.inputs import match_channels
from dynseg_lab.inputs.agent_data import AgentData

MOST_FEATURES = 16


@dataclass(frozen=True, eq=False)
class Observations:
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

    def part(self, first: int, stop: int) -> "Observations":
        """The recordings from `first` up to `stop`."""
        begin, end = self.bounds[first], self.bounds[stop]
        said = (self.word_steps >= begin) & (self.word_steps < end)
        return Observations(
            self.bounds[first : stop + 1] - begin,
            self.features[begin:end],
            self.speaking[begin:end],
            self.continuing[begin:end],
            self.word_steps[said] - begin,
            self.word_ids[said],
        )


@dataclass(frozen=True, eq=False)
class AgentEncoder:
    """What was learned about one agent's signals before any class was.

    Attributes:
        projection: Channels or pixels to standardised positions; None for an agent without motion.
        phrasing: None for an agent without words.
        scale: (D,) the size of one unit of each feature, in positions or positions per frame.
        smoothing: The width, in frames, over which velocities are taken; 0 if the features are positions.
        embedding: From `learn_embedding`, if the features are dynamics.
        cleaning: How new recordings are cleaned, if the fitted ones were.
        centred: Whether each recording's own mean is taken off.
    """

    name: str
    fps: float
    has_rate: bool
    projection: Projection | None
    phrasing: Phrasing | None
    scale: Floats
    smoothing: float = 0.0
    embedding: Floats | None = None
    cleaning: Cleaning | None = None
    centred: bool = False

    @property
    def features(self) -> str | None:
        if self.projection is None:
            return None
        return "dynamics" if self.embedding is not None else "velocities" if self.smoothing else "positions"

    @property
    def n_past(self) -> int:
        """How many of the features, the first ones, describe earlier steps."""
        return 0 if self.embedding is None else len(self.embedding) - len(self.scale)

    @property
    def to_present(self) -> Floats:
        """The matrix that takes rows of features back to the step's own positions or velocities."""
        if self.embedding is None:
            return np.eye(len(self.scale))
        return np.linalg.inv(self.embedding)[self.n_past :].T

    def without_constants(self, agent: AgentData) -> "AgentEncoder":
        """With no feature for a channel that never changes, so that one that is ignored leaves no trace."""
        varying = np.ptp(self.positions(agent), axis=0) > 1e-9
        if self.projection is None or varying.all() or not varying.any():
            return self
        kept = replace(
            self.projection,
            basis=self.projection.basis[varying],
            explained=self.projection.explained[varying],
        )
        return replace(self, projection=kept, scale=self.scale[varying])

    def by_velocities(self, agent: AgentData, width: float) -> "AgentEncoder":
        spread = velocities(despiked(self.positions(agent)), agent.bounds, width).std(axis=0)
        return replace(self, smoothing=width, scale=np.maximum(spread, 1e-6))

    def by_dynamics(self, agent: AgentData, stride: int) -> "AgentEncoder":
        seen = self.encode(agent, stride)
        return replace(self, embedding=learn_embedding(seen.features, seen.bounds))

    def match(self, agent: AgentData) -> AgentData:
        """New data with this agent's channels, at this rate, and cleaned."""
        if self.projection is None:
            return replace(agent, motions=[])
        if not agent.motions:
            raise InputError(f"The model knows {self.name or 'the agent'} by motion, and the data has none.")
        channels, count = self.projection.channels, len(self.projection.mean)
        motions = match_channels(agent.motions, channels, count, fps=self.fps)
        return replace(agent, motions=self.cleaning.apply(motions) if self.cleaning else motions)

    def positions(self, agent: AgentData) -> Floats:
        """The (frames, D) standardised motion of all recordings."""
        if self.projection is None:
            return np.zeros((agent.bounds[-1], 0))
        parts = (self.projection.transform(motion.values) for motion in agent.motions)
        return np.vstack([own - own.mean(axis=0) if self.centred else own for own in parts])

    def encode(self, agent: AgentData, stride: int) -> Observations:
        """One step for every `stride` frames."""
        bounds, features = agent.bounds, self.positions(agent)
        edges = block_edges(bounds, stride)
        step_bounds = np.searchsorted(edges, bounds)
        if self.smoothing:
            features = velocities(despiked(features), bounds, self.smoothing) / self.scale
        features = _in_steps(features, bounds, stride)
        if self.embedding is not None:
            features = embedded(features, step_bounds, self.embedding)
        speaking, continuing = np.zeros((2, len(features)), bool)
        steps = tokens = edges[:0]
        if self.phrasing is not None:
            said = self.phrasing.utterances(agent)
            heard = covered(said.starts, said.stops, bounds[-1])[:, None] * 1.0
            speaking = _in_steps(heard, bounds, stride)[:, 0] >= 0.5
            steps, tokens = np.searchsorted(edges, said.frames, side="right") - 1, said.tokens
            speaking[steps] = True
            continuing[1:] = speaking[1:] & speaking[:-1]
            continuing[np.searchsorted(edges, said.starts, side="right") - 1] = False
        return Observations(
            step_bounds, floats(features), speaking.astype(np.int64), continuing, steps, tokens
        )


def learn_projection(recordings: list[Recording], n_components: int | None) -> Projection:
    """Standardised channels; principal components for video, for many channels, or on request."""
    first = recordings[0]
    if n_components or first.image_shape:
        return fit_projection(recordings, n_components)
    values = np.concatenate([recording.values for recording in recordings])
    kept = np.flatnonzero((np.ptp(values, axis=0) > 0) | (first.n_channels <= MOST_FEATURES))
    if not 0 < len(kept) <= MOST_FEATURES:
        return fit_projection(recordings, MOST_FEATURES)
    basis, shares = (kept[:, None] == np.arange(first.n_channels)) * 1.0, np.full(len(kept), 1 / len(kept))
    return Projection(values.mean(axis=0), channel_scale(values), basis, shares, first.channels, None)


def _in_steps(values: Floats, bounds: Ints, stride: int) -> Floats:
    return (
        values if stride == 1 else np.vstack([coarsen(own, stride) for own in np.split(values, bounds[1:-1])])
    )


def same_channels(encoders: list[AgentEncoder]) -> bool:
    layouts = {own.projection and (own.projection.channels, own.projection.basis.shape) for own in encoders}
    return len(encoders) == 2 and len(layouts) == 1 and None not in layouts


def same_units(encoders: list[AgentEncoder]) -> bool:
    """Whether two agents' channels are near enough in place and size to be standardised together."""
    one, other = (own.projection for own in encoders)
    assert one is not None and other is not None
    near = np.abs(one.mean - other.mean) < one.scale + other.scale
    return bool(near.all() and (np.abs(np.log(one.scale / other.scale)) < np.log(3)).all())
