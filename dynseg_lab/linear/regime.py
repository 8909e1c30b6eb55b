"""Which kind of movement the data holds, and so how far its likelihood can be trusted.

Where first-order systems leave white errors, the likelihood is a fair judge. Smooth body motion leaves
errors that follow each other: its frames count many times over, and the likeliest classes are phases of a
stride rather than the walk. There, changes of class must cost more and where a movement sits must count.
"""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.arrays import Floats
from dynseg_lab.linear import kernels, search
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import interval_moments
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.timescale import Scale, excerpts, find_stride

LIPS = "lips"
_CORRELATED = 0.2
_MANY_CLIPS = 4
_QUICK_DESCENT = (2, 1.4, 1, 1)
_PROBE_STEPS = 800
_LIP_SECONDS = (0.08, 0.12, 0.16)  # up to a syllable


@dataclass(frozen=True)
class Regime:
    """What to try, and how to judge the drafts.

    Attributes:
        stride: Frames per step.
        shortest: The values of l_min to try, in steps.
        trials: The pairs to try of a factor on the prior's weight, and `Prior.position_weight`.
        position_share: Weight of a draft's positions beside its dynamics.
        positions_add_classes: Whether positions also have a say in the number of classes. They can always
            pay for one more, by cutting a single decay into a start and a tail.
        switch_cost: Nats per dimension for each change of class.
        class_cost: Share of the Bayesian information criterion's penalty for each class.
        surplus: How many times too many classes each round of re-segmentation has.
    """

    name: str
    stride: int
    shortest: list[int]
    trials: list[tuple[float, float]]
    position_share: float
    positions_add_classes: bool
    switch_cost: float
    class_cost: float
    surplus: tuple[float, ...] = (4, 3, 2.3, 1.8, 1.4, 1.1, 1, 1)

    def best(self, drafts: list[search.Draft], frames: Frames, n_classes: int | None) -> search.Draft:
        """The best draft with as nearly `n_classes` as any has, or with the best count if that is None."""
        n = frames.sequences[0].shape[1]
        per_class = self.class_cost * 1.5 * n * (n + 1) * np.log(len(frames)) / 2

        def merit(draft: search.Draft, positions: bool = True) -> float:
            costs = draft.n_switches * (self.switch_cost * n + 2) + draft.n_classes * per_class
            return float(draft.dynamics + positions * self.position_share * draft.positions - costs)

        if n_classes is None:
            count = max(drafts, key=lambda draft: merit(draft, self.positions_add_classes)).n_classes
        else:
            count = max(draft.n_classes for draft in drafts)
        rivals = [draft for draft in drafts if draft.n_classes == count]
        if self.name == LIPS and len(frames.sequences) >= _MANY_CLIPS:
            # A class that one clip has to itself describes its light or its crop, not a movement.
            rivals = [draft for draft in rivals if draft.least_shared > 1] or rivals
        return max(rivals, key=merit)


def choose_regime(
    sequences: list[Floats], lip_fps: float | None, stride: int | None, coarsest: int
) -> Regime:
    """The regime for unit-free features; `lip_fps` is their rate if they come from video.

    Unless `stride` is given, it is found, and is at most `coarsest`.
    """
    if lip_fps is not None:
        stride = stride or int(np.clip(lip_fps // 45, 1, coarsest))
        rate = lip_fps / stride
        return Regime(
            LIPS,
            stride,
            shortest=sorted({max(3, round(seconds * rate)) for seconds in _LIP_SECONDS}),
            trials=[(0.3, 1), (1, 1), (2, 1)],
            position_share=0.5,
            positions_add_classes=True,
            switch_cost=max(rate, 25) / 12.5,  # a faster camera counts the same evidence more often
            class_cost=0.45,
        )
    natural = stride or min(find_stride(sequences), coarsest)
    # Skipping frames, unlike averaging them, keeps a first-order system first-order.
    probe = excerpts([x[:: max(1, natural // 2)] for x in sequences], _PROBE_STEPS)
    if _leftover_correlation(probe) > _CORRELATED:
        return Regime(
            "smooth motion",
            natural,
            shortest=[6, 12, 24],
            trials=[(1, 0), (1, 1)],
            position_share=0.35,
            positions_add_classes=True,
            switch_cost=5,
            class_cost=1,
            surplus=_QUICK_DESCENT,
        )
    return Regime(
        "first-order systems",
        stride or max(1, natural // 4),
        shortest=[3, 6, 12, 24],
        trials=[(2, 0), (0.5, 1)],
        position_share=0.25,
        positions_add_classes=False,
        switch_cost=2,
        class_cost=0.35,
    )


def _leftover_correlation(sequences: list[Floats]) -> float:
    """How strongly one-step errors follow each other after a quick fit of a few short-lived systems."""
    if max(map(len, sequences)) < 20:
        return 0.0
    frames, prior, scale = Frames(sequences), make_prior(sequences), Scale(3, 9, 18)
    start = search.merge_nearest(frames, search.merge_forward(frames, scale, prior), scale, prior, 100)
    found = next(
        search.descend(frames, start, prior, int(np.clip(len(frames) // 100, 3, 8)), _QUICK_DESCENT)
    ).segmentations
    states, labels = np.vstack(sequences), np.concatenate([one.frame_labels for one in found])
    labels[frames.edges[:-1]] = -1
    errors = np.zeros_like(states)
    for c, moments in enumerate(interval_moments(frames, *search.spans_of(found), prior)):
        F = kernels.fit_matrix(moments, prior)
        g, Q, _, _ = kernels.fit_rest(moments, F, prior)
        own = np.flatnonzero(labels == c)
        errors[own] = (states[own] - states[own - 1] @ F.T - g) @ kernels.whitener(Q)[0].T
    return float(np.sum(errors[1:] * errors[:-1]) / (np.sum(errors**2) or 1.0))
