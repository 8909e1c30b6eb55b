"""What the merges try on video and on other data, and how their drafts are judged."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.arrays import Floats
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior, firmer
from dynseg_lab.linear.search import Draft
from dynseg_lab.steps import find_stride

LIPS, SYSTEMS, ACTIVITIES = "lips", "switching systems", "activities"
_MANY_CLIPS = 4
_LIP_SECONDS = (0.08, 0.12, 0.16)  # up to a syllable
KNOB = dict(
    trials=[(2, 0, 2), (0.5, 1, 0)],
    shortest=[6, 3, 12, 24],
    pos=0.0,
    sw=0.5,
    cc=0.35,
    sur=(4, 3, 2.3, 1.8, 1.4, 1.1, 1, 1),
    div=4,
)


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
    """What to try, and how to judge the drafts.

    Attributes:
        stride: Frames per step.
        shortest: The values of l_min to try, in steps.
        position_share: Weight of a draft's positions beside its dynamics.
        switch_cost: Nats per dimension for each change of class.
        class_cost: Share of the Bayesian information criterion's penalty for each class.
        surplus: How many times too many classes each round of re-segmentation has.
    """

    name: str
    stride: int
    shortest: list[int]
    trials: list[Trial]
    position_share: float
    switch_cost: float
    class_cost: float
    surplus: tuple[float, ...] = (4, 3, 2.3, 1.8, 1.4, 1.1, 1, 1)

    def ranked(self, drafts: list[Draft], frames: Frames, n_classes: int | None) -> list[Draft]:
        """Best first, those with as nearly `n_classes` as any has, or with the best count if that is None."""
        n = frames.sequences[0].shape[1]
        per_class = self.class_cost * 1.5 * n * (n + 1) * np.log(len(frames)) / 2

        def merit(draft: Draft) -> float:
            found = draft.labelling
            costs = found.n_switches * (self.switch_cost * n + 2) + found.n_classes * per_class
            return float(draft.dynamics + self.position_share * draft.positions - costs)

        if n_classes is None:
            count = max(drafts, key=merit).labelling.n_classes
        else:
            count = max(draft.labelling.n_classes for draft in drafts)
        rivals = [draft for draft in drafts if draft.labelling.n_classes == count]
        if self.name == LIPS and len(frames.sequences) >= _MANY_CLIPS:
            # A class that one clip has to itself describes its light or its crop, not a movement.
            rivals = [draft for draft in rivals if draft.labelling.least_shared > 1] or rivals
        return sorted(rivals, key=merit, reverse=True)


def choose_regime(
    sequences: list[Floats], lip_fps: float | None, stride: int | None, coarsest: int
) -> tuple[Regime, int]:
    """The regime for unit-free features, and the stride for activities. `lip_fps` is given for video.

    Unless `stride` is given, strides are found, and are at most `coarsest`.
    """
    if lip_fps is not None:
        stride = stride or int(np.clip(lip_fps // 45, 1, coarsest))
        rate = lip_fps / stride
        return Regime(
            LIPS,
            stride,
            shortest=sorted({max(3, round(seconds * rate)) for seconds in _LIP_SECONDS}),
            trials=[Trial(0.3, 1), Trial(1, 1), Trial(2, 1)],
            position_share=0.5,
            switch_cost=max(rate, 25) / 12.5,  # a faster camera counts the same evidence more often
            class_cost=0.45,
        ), stride
    natural = stride or min(find_stride(sequences), coarsest)
    return Regime(
        SYSTEMS,
        stride or max(1, natural // KNOB["div"]),
        shortest=KNOB["shortest"],
        trials=[Trial(*t) for t in KNOB["trials"]],
        position_share=KNOB["pos"],
        switch_cost=KNOB["sw"],
        class_cost=KNOB["cc"],
        surplus=KNOB["sur"],
    ), natural
