"""Lesson 04: the nearest merge, and choosing where to cut its tree."""

import threading
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.wording import counted
from dynseg_lab.inputs import Data
from dynseg_lab.linear import MergeTree, forward_merge, nearest_merge
from dynseg_lab.plots.linear.class_count import ClassCountPlot
from dynseg_lab.plots.linear.concatenated import Concatenated
from dynseg_lab.plots.linear.merge_levels import MOST_LEVELS, MergeLevels
from dynseg_lab.plots.linear.nearest_merge import NearestMergePlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.linear.concatenated import concatenate, method_choice
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.movie_panel import MoviePanel
from dynseg_lab.widgets.panel import Panel
from dynseg_lab.widgets.sources import as_source

Merged = tuple[Concatenated, MergeLevels]


class TreePanel(Panel):
    """A panel that shows a merge tree, cut at ``parameters["n_classes"]``."""

    @property
    def result(self) -> MergeTree | None:
        return None if self._merged is None else self._merged[1].tree

    @property
    def segmentations(self) -> list[Segmentation]:
        """The cut that is shown, one per recording, with the classes numbered as in the figures."""
        if self._merged is None:
            return []
        concatenated, levels = self._merged
        found = levels.segmentations(self.parameters["n_classes"])
        return [
            Segmentation(one.stops, one.labels, recording.fps, recording.name)
            for one, recording in zip(found, concatenated.recordings, strict=True)
        ]

    @property
    def _merged(self) -> Merged | None:
        return super().result


class NearestMergePanel(TreePanel, MoviePanel):
    """The panel of `nearest_merge_player`. N moves in the browser, which reports it on a pause."""

    @property
    def parameters(self) -> dict[str, Any]:
        count = {} if self._merged is None else {"n_classes": self._merged[1].top - self.views[0].frame}
        return super().parameters | count


def nearest_merge_player(
    data: Data = None, *, preset: str = "paper", n_components: int = 8, **forward: Any
) -> NearestMergePanel:
    """Play the nearest merge in a dendrogram, a distance matrix, an MDS map and a timeline (figures 5, 7).

    Args:
        data: Lip recordings, any multichannel recordings or arrays, or a `LipSource`. By default, a
            `LipSource` of its own. The last 50 merges are played.
        preset: Where the control starts.
        n_components: The principal components that make the state.
        forward: For the forward merge that makes the intervals: ``min_length``, ``max_length``,
            ``merge_threshold`` and ``update_threshold``.

    Returns:
        A panel whose ``result`` is the ``MergeTree`` and whose ``segmentations`` are the level shown. Its
        ``parameters`` are ``preset``, ``weighted`` and ``n_classes``. ``save_movie`` writes an MP4 or GIF.
    """
    plot, previous = NearestMergePlot(), 0
    view = LiveView(plot.layout)

    def draw(merged: Merged) -> str:
        nonlocal previous
        concatenated, levels = merged
        # A reader who has gone down to some N stays at that N.
        count = previous - view.frame if view.frame else levels.top
        view.animation, previous = plot.show(concatenated, levels), levels.top
        view.cue(max(levels.top - count, 0))
        skipped = len(levels.tree) - levels.top
        done = f" Already done: the first {counted(skipped, 'merge')}." if skipped else ""
        hint = "Point at a cell, a branch, a dot or a bar."
        return f"{counted(len(levels.tree), 'interval')}.{done} {hint}{concatenated.note}"

    compute, options = _merging(data, preset, n_components, forward)
    return NearestMergePanel(compute, draw, [view], heading="Nearest merge", **options)


def class_count(
    data: Data = None, *, n_classes: int = 5, preset: str = "paper", n_components: int = 8, **forward: Any
) -> TreePanel:
    """Choose N from H(N + 1) − H(N) (figure 6), and tap a class to play its clips side by side.

    Args:
        data, preset, n_components, forward: As in `nearest_merge_player`.
        n_classes: Where the slider starts. Candidates are sought from 2 to 10, or to a little beyond this.

    Returns:
        A panel whose ``result`` is the ``MergeTree`` and whose ``segmentations`` are the chosen cut. Its
        ``parameters`` are ``preset``, ``weighted``, ``n_classes`` and the ``label`` of the class shown.
    """
    check_count("n_classes", n_classes)
    plot, most = ClassCountPlot(), min(max(10, n_classes + 2), MOST_LEVELS)
    view = LiveView(plot.layout)
    count = controls.slider("N", min(n_classes, most), 1, most, room=150)
    chosen = controls.slider("class", 0, 0, count.value - 1, room=130)

    def draw(merged: Merged, **_: int) -> str:
        concatenated, levels = merged
        count.max = min(most, levels.top)
        chosen.max = count.value - 1
        view.animation = plot.show(concatenated, levels, most, count.value, chosen.value)
        minima = ", ".join(map(str, levels.tree.candidates(2, most))) or "none"
        shares = ", ".join(f"{share:.0%}" for share in levels.shares(count.value)[:10])
        return f"Candidates, lowest first: {minima}. Shares of the frames: {shares}.{concatenated.note}"

    def choose_class(x: float, y: float) -> None:
        if (place := plot.class_at(x, y)) is not None:
            with panel.quietly():
                count.value, chosen.max, chosen.value = place[0], place[0] - 1, place[1]
            panel.redraw()
            view.cue(0, playing=True)

    compute, options = _merging(data, preset, n_components, forward)
    panel = TreePanel(compute, draw, [view], display={"n_classes": count, "label": chosen}, **options)
    view.on_tap(plot.gains, lambda x, _: setattr(count, "value", round(x)))
    view.on_tap(plot.timeline.figure, choose_class)
    return panel


def _merging(
    data: Data, preset: str, n_components: int, forward: dict[str, Any]
) -> tuple[Callable[..., Merged], dict[str, Any]]:
    """The computation, and the options of the panel, that both widgets share."""
    check_count("n_components", n_components)
    known = ("min_length", "max_length", "merge_threshold", "update_threshold")
    if unknown := forward.keys() - set(known):
        raise InputError(
            f"There is no setting {unknown.pop()!r}; the forward merge takes {', '.join(known)}."
        )
    source, method = as_source(data), method_choice(preset)
    weights = controls.toggle("weigh by size", preset != "paper")

    def compute(
        recordings: list[Recording],
        preset: str,
        weighted: bool,
        progress: ProgressCallback,
        cancel: threading.Event,
    ) -> Merged:
        progress(Progress("merging", 0, 1))
        concatenated = concatenate(source, recordings, n_components)
        return concatenated, _levels(concatenated, preset, weighted, tuple(forward.items()))

    return compute, {
        "controls": {"preset": method, "weighted": weights},
        "presets": {"paper": {"weighted": False}, "default": {"weighted": True}},
        "source": source,
        "background": True,
    }


@lru_cache(maxsize=4)
def _levels(
    concatenated: Concatenated, preset: str, weighted: bool, forward: tuple[tuple[str, Any], ...]
) -> MergeLevels:
    intervals = forward_merge(concatenated.sequences, preset=preset, **dict(forward)).intervals
    return MergeLevels(nearest_merge(concatenated.sequences, intervals, preset=preset, weighted=weighted))
