"""What the merges try on video and on other data."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.features.steps import find_stride
from dynseg_lab.linear.prior import Prior, firmer

LIPS, SYSTEMS, ACTIVITIES = "lips", "switching systems", "activities"
_LIP_SECONDS = (0.08, 0.12, 0.16)  # up to a syllable
# A brief system needs more steps than a lasting activity does.
_FINER = 4


@dataclass(frozen=True)
class Trial:
    """One prior for the nearest merge.

    Attributes:
        firmness: A factor on the usual prior's weight.
        position_weight: See `Prior`.
        pooled_steps: F is held to the pooled matrix by this many more steps for each dimension.
    """

    firmness: float
    position_weight: float
    pooled_steps: float = 0.0

    def of(self, prior: Prior) -> Prior:
        firm = firmer(prior, self.firmness)
        delta = float(np.hypot(firm.delta, np.sqrt(self.pooled_steps * np.trace(prior.spread))))
        return firm._replace(delta=delta, position_weight=float(self.position_weight))


@dataclass(frozen=True)
class Regime:
    """What to try.

    Attributes:
        stride, coarse_stride: Frames per step, and per step of a lasting activity.
        shortest: The values of l_min, in steps.
    """

    name: str
    stride: int
    coarse_stride: int
    shortest: list[int]
    trials: list[Trial]


def choose_regime(
    sequences: list[Floats], lip_fps: float | None, stride: int | None, coarsest: int
) -> Regime:
    """The regime for unit-free features. `lip_fps` is given for video.

    Unless `stride` is given, strides are found, and are at most `coarsest`.
    """
    if lip_fps is not None:
        stride = stride or int(np.clip(lip_fps // 45, 1, coarsest))
        shortest = sorted({max(3, round(seconds * lip_fps / stride)) for seconds in _LIP_SECONDS})
        return Regime(LIPS, stride, stride, shortest, [Trial(0.3, 1), Trial(1, 1), Trial(2, 1)])
    coarse = stride or min(find_stride(sequences), coarsest)
    return Regime(
        SYSTEMS, stride or max(1, coarse // _FINER), coarse, [6, 3, 12, 24], [Trial(2, 0, 2), Trial(0.5, 1)]
    )
