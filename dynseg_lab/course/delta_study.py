"""The paper's figure 2 at every δ: fits to a few mouth openings, and what each does when run forward."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.linear import DeltaPath, delta_path, identify


@dataclass(frozen=True, eq=False)
class DeltaStudy:
    """One system per δ.

    Attributes:
        states: The (frames, n) sequences that were fitted.
        path: F, eigenvalues and the one-step error on `states`, for each of D values of δ; the first is 0.
        unseen_errors: (D,) the same error on other sequences; NaN if there were none.
        rollouts: (D, frames, n) each system run from the first state of the first sequence.
        default_delta: The δ that ``identify`` picks by itself, which is one of the D.
    """

    states: list[Floats]
    path: DeltaPath
    unseen_errors: Floats
    rollouts: Floats
    default_delta: float


def study_delta(
    states: list[Floats], unseen: list[Floats], *, offset: bool, n_frames: int = 12
) -> DeltaStudy:
    """Fit `states` along the δ path, test on `unseen`, and roll each fit out for `n_frames`."""
    default = identify(states, offset=offset).delta
    size = np.linalg.norm(np.vstack(states), 2) or 1.0
    path = delta_path(states, np.unique([0, default, *size * np.geomspace(1e-4, 2, 90)]), offset=offset)
    errors = np.full(len(path.deltas), np.nan)
    if unseen:
        before, after = np.vstack([x[:-1] for x in unseen]), np.vstack([x[1:] for x in unseen])
        errors = np.sqrt(np.mean((after - before @ path.F.mT - path.g[:, None]) ** 2, axis=(1, 2)))
    rollouts = [np.broadcast_to(states[0][0], path.g.shape)]
    for _ in range(n_frames - 1):
        rollouts.append(np.einsum("dij,dj->di", path.F, rollouts[-1]) + path.g)
    return DeltaStudy(states, path, errors, np.stack(rollouts, axis=1), default)
