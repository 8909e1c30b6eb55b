"""Lesson 03: overlapping intervals, paths in the trellis, and tuning the thresholds."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, compare, exercise
from dynseg_lab.datasets import synthetic_speaker
from dynseg_lab.features import fit_projection
from dynseg_lab.linear import forward_merge

_MOST_INTERVALS, _NEAR = 50, 3


@exercise(mistake=lambda cuts, n_frames, l_min: list(zip([0, *cuts], [*cuts, n_frames], strict=True)))
def exercise_1(intervals_from: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[Any, ...]:
        l_min = int(rng.integers(2, 7))
        cuts = l_min - 1 + rng.integers(1, 12, (number + 2) % 6).cumsum()
        return cuts.tolist(), int(cuts.max(initial=l_min) + rng.integers(1, 9)), l_min

    def intervals(cuts: list[int], n_frames: int, l_min: int) -> list[tuple[int, int]]:
        return list(zip([0, *(cut - l_min + 1 for cut in cuts)], [*cuts, n_frames], strict=True))

    window = "An interval begins with the whole window: the l_min frames that end with the cut's frame."
    slips = {
        f"The stops are right, but nothing overlaps. {window}": lambda cuts, n, l_min: intervals(cuts, n, 1),
        f"The starts are one too early. {window}": lambda cuts, n, l_min: intervals(cuts, n, l_min + 1),
    }
    advice = f"{window} It keeps every frame before the next cut, and the last one runs to the end."
    compare(intervals_from, intervals, draw, advice, slips, tolerance=0)
    return "Right. Two cuts in a row leave an interval of just l_min frames: a sliver."


@exercise(mistake=lambda n_frames, l_min, l_max: 2 ** (n_frames - l_min))
def exercise_2(count_paths: Callable[..., Any]) -> str:
    def draw(rng: np.random.Generator, number: int) -> tuple[int, ...]:
        l_min = int(rng.integers(2, 6))
        return l_min + (number + 4) % 13, l_min, l_min + int(rng.integers(5))

    def paths(n_frames: int, l_min: int, l_max: int) -> int:
        choices = map("".join, product("ec", repeat=n_frames - l_min))
        return sum("e" * (l_max - l_min + 1) not in path for path in choices)

    slips = {
        "That is two choices at every frame. At l_max there is only one.": lambda n, low, high: (
            2 ** (n - low)
        ),
        "A length of l_max is itself allowed.": lambda n, low, high: paths(n, low, max(high - 1, low)),
    }
    advice = "There are n_frames − l_min choices. Which nodes lead to length l_min, and which to the others?"
    compare(count_paths, paths, draw, advice, slips, tolerance=0)
    return (
        "Right. The paper's figure 3 has 13 paths. Ours has about 10¹⁰¹, and you can count them in a blink."
    )


@exercise(mistake={"merge_threshold": -3, "update_threshold": -37})
def exercise_3(thresholds: Any) -> str:
    names = ("merge_threshold", "update_threshold")
    if not isinstance(thresholds, Mapping) or not set(names) <= thresholds.keys():
        raise Hint("Give a dict with a merge_threshold and an update_threshold.")
    clip = synthetic_speaker("matsui")
    states = fit_projection([clip], 8).transform(clip.values)
    stops = forward_merge(
        states, preset="paper", **{name: thresholds[name] for name in names}
    ).intervals.stops
    assert clip.truth is not None
    missed = [int(t) for t in np.flatnonzero(np.diff(clip.truth)) + 1 if np.abs(stops - t).min() > _NEAR]
    if missed:
        raise Hint(f"No cut is near the frames {missed}. Jump there: is the system still updating?")
    if len(stops) > _MOST_INTERVALS:
        raise Hint(
            f"Nothing is missed, but that makes {len(stops)} intervals. Lower Th_merge, and try the other."
        )
    return f"Right: {len(stops)} intervals, and no boundary missed."
