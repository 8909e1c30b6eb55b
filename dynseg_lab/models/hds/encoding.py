"""From a recording's frames to the states that the systems act on, and back."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.spans import bounds_of
from dynseg_lab.features import IMAGE_COMPONENTS, Projection, fit_projection
from dynseg_lab.features.steps import coarsen, shifted
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.linear.subspace import Subspace
from dynseg_lab.linear.system import Systems

_TABLE_COMPONENTS, _MOST_LIP_COMPONENTS = 16, 11
_WORTH_KEEPING = 0.01  # share of the variance


@dataclass(frozen=True, eq=False)
class Encoding:
    """Frames become components, `stride` of those are averaged, and lags or a learned H make states of them.

    Attributes:
        centred: Whether each recording's own mean is taken off.
    """

    projection: Projection
    stride: int
    subspace: Subspace | None
    centred: bool = False

    def observations(self, recording: Recording) -> Floats:
        components = self.projection.transform(recording.values)
        return coarsen(components - components.mean(axis=0) if self.centred else components, self.stride)

    def states(self, observations: Floats) -> Floats:
        return observations if self.subspace is None else self.subspace.states(observations)

    def observe(self, states: Floats) -> Floats:
        return states if self.subspace is None else self.subspace.observe(states)

    def steps(self, observations: list[Floats]) -> Steps:
        """Each observation beside the state before it."""
        before = np.vstack([shifted(self.states(y), np.array([-1])) for y in observations])
        z = np.column_stack([np.ones(len(before)), np.vstack(observations), before])
        return Steps(z, observations[0].shape[1], bounds_of(observations))

    def through_H(self, systems: Systems) -> Systems:
        """The systems as predictors of `steps`, so that models with different H can be compared."""
        if self.subspace is None:
            return systems
        H, R = self.subspace.H, self.subspace.R
        F, g, Q, delta, mean, spread = systems
        return Systems(
            H @ F, self.observe(g), H @ Q @ H.T + R, delta, self.observe(mean), H @ spread @ H.T + R
        )


def learn_projection(recordings: list[Recording], n_components: int | None, *, within: bool) -> Projection:
    """The PCA. If `within`, that of video sees only how each recording varies about its own mean."""
    if not recordings[0].image_shape:
        return fit_projection(recordings, n_components or _TABLE_COMPONENTS)
    projection = fit_projection(recordings, n_components or _MOST_LIP_COMPONENTS, within=within)
    shares = projection.explained
    count = n_components or max(IMAGE_COMPONENTS, int(np.sum(shares >= _WORTH_KEEPING)))
    scale = projection.scale * np.sqrt(shares[:count].mean() / shares.mean() if count < len(shares) else 1)
    return replace(projection, scale=scale, basis=projection.basis[:count], explained=shares[:count])
