"""Lesson 03: overlapping intervals, paths in the trellis, and tuning the thresholds."""

from collections.abc import Callable, Mapping
from itertools import product
from typing import Any

import numpy as np

from dynseg_lab.course.checking import Hint, exercise, expect_shape
from dynseg_lab.datasets import synthetic_speaker
from dynseg_lab.features import fit_projection
from dynseg_lab.linear import forward_merge

_MOST_INTERVALS, _NEAR = 50, 3


@exercise(mistake=lambda cuts, n_frames, l_min: list(zip([0, *cuts], [*cuts, n_frames], strict=True)))
def exercise_1(intervals_from: Callable[..., Any]) -> str:
    for cuts, n_frames, l_min in (([10, 11, 25], 30, 4), ([7], 12, 2), ([], 9, 3)):
        answer = expect_shape(
            list(intervals_from(list(cuts), n_frames, l_min)), (len(cuts) + 1, 2), "the pairs"
        )
        starts, stops = answer.T.tolist()
        if stops != [*cuts, n_frames]:
            raise Hint(
                f"With cuts at {cuts} in {n_frames} frames your stops are {stops}. An interval keeps every "
                "frame before the one that caused the cut, and the last one runs to the end."
            )
        if starts != [0, *(cut - l_min + 1 for cut in cuts)]:
            raise Hint(
                f"The stops are right. With cuts at {cuts} and l_min = {l_min} your starts are {starts}. "
                "An interval begins with the whole window: the l_min frames that end with the cut's frame."
            )
    return "Right. Two cuts in a row leave an interval of just l_min frames: a sliver."


@exercise(mistake=lambda n_frames, l_min, l_max: 2 ** (n_frames - l_min))
def exercise_2(count_paths: Callable[..., Any]) -> str:
    for n_frames, l_min, l_max in ((7, 3, 5), (14, 4, 7), (9, 2, 2), (4, 4, 6)):
        answer = expect_shape(count_paths(n_frames, l_min, l_max), ())
        paths = map("".join, product("ec", repeat=n_frames - l_min))
        expected = sum("e" * (l_max - l_min + 1) not in path for path in paths)
        if answer != expected and answer == 2 ** (n_frames - l_min):
            raise Hint("That is two choices at every frame. At l_max there is only one.")
        if answer != expected:
            raise Hint(
                f"count_paths({n_frames}, {l_min}, {l_max}) is {expected}; you gave {answer}. There are "
                f"{n_frames - l_min} choices. Which nodes lead to length l_min, and which to the others?"
            )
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
