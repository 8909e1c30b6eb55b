"""The result beside the video or curves, under both Tune and Correct."""

from collections.abc import Callable
from typing import Any

import ipywidgets
import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.plots import theme
from dynseg_lab.plots.linear.components import feature_name
from dynseg_lab.plots.signals import MOST_CURVES, SignalPlot
from dynseg_lab.results.result import Result
from dynseg_lab.results.takes import Take
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, features_of
from dynseg_lab.workbench.markup import fragment
from dynseg_lab.workbench.runs import BenchRun, Place
from dynseg_lab.workbench.take_choice import TakeChoice

_GESTURES = "Tap to seek, Ctrl+scroll to zoom, double-click to reset."
_VIDEO_CURVES, _VIDEO_COMPONENTS, _MOST_ROWS = 4, 16, 4


class Stage(ipywidgets.VBox):
    """`outcome` gives a run's result with its names.

    Attributes:
        take: Chooses the take that plays. The pages above show it among their controls.
        rows: The place of each row of the timeline, and whether it holds true labels.
    """

    def __init__(self, outcome: Callable[[BenchRun], Result], guarded: Callable[..., Any]) -> None:
        self._outcome = outcome
        self.take = TakeChoice(guarded(self._draw), width=135)
        self.plot = SignalPlot()
        self.rows: list[tuple[Place, bool]] = []
        timeline = self.plot.timeline.figure
        self._edited = theme.source("left", "right", "y", name="edited")
        self._outline = theme.source("left", "right", "top", "bottom", name="selected")
        timeline.segment("left", "y", "right", "y", source=self._edited, color=theme.INK, line_width=2)
        look = {"fill_color": None, "line_color": theme.INK, "line_width": 2, "level": "overlay"}
        timeline.quad("left", "right", "top", "bottom", source=self._outline, **look)
        self.view = LiveView(self.plot.layout)
        self.view.on_tap(timeline, self._tap_row)
        self._run: BenchRun | None = None
        self._playing: Take | None = None
        self._hint, self._notes = controls.Note().add_class("soft"), ipywidgets.HTML()
        super().__init__([self.view, self._hint, self._notes])

    def show_run(self, run: BenchRun) -> None:
        self._run, outcome = run, self._outcome(run)
        self.take.offer([take.name for take in run.dataset.takes])
        redone = (
            f"Recomputed from “{run.computed[0].lower()}” on." if run.computed else "Early stages reused."
        )
        motions = run.dataset.takes[0].motions.values()
        wide = sum(motion.n_channels for motion in motions if not motion.image_shape) > MOST_CURVES
        self._hint.say(
            _GESTURES + f" {redone}" * (not run.saved_model) + " Only the first columns are drawn." * wide
        )
        rules = outcome.explain() if hasattr(run.model, "rules") else None
        self._notes.value = fragment("notes", outcome.notes, rules)
        self._draw()

    def outline(self, row: int | None, left: float = 0, right: float = 0) -> None:
        """Draw a box around these times of a row, or around nothing."""
        edges = (left, right, (row or 0) - 0.45, (row or 0) + 0.45)
        self._outline.data = {
            name: [edge] * (row is not None) for name, edge in zip(self._outline.data, edges, strict=True)
        }

    def _draw(self) -> None:
        if (run := self._run) is None:
            return
        takes, chosen = run.dataset.takes, self.take.value
        if takes[chosen] is not self._playing:
            self._play(takes[chosen])
        rows: dict[str, Segmentation] = {}
        self.rows, edited = [], []
        per_page = max(1, _MOST_ROWS * len(takes) // (len(run.found) + len(run.truth)))
        several, two_agents = len(takes) > 1 and per_page > 1, len(run.found) > len(takes)
        for (place, found), part in zip(run.found.items(), run.result.parts, strict=True):
            index, agent = place
            if index // per_page == chosen // per_page:
                spans = np.column_stack([found.starts, found.stops])[part.marks > 0] / found.fps
                edited.append(np.column_stack([spans, np.full(len(spans), len(rows) + 0.46)]))
                label = f"{index + 1}. {takes[index].name}" * several + f" {agent}" * two_agents
                rows["▸ " * (several and index == chosen) + (label.strip() or "found")] = found
                self.rows.append((place, False))
                if place in run.truth:
                    rows[f"true {agent}".strip() + f" ({index + 1})" * several] = run.truth[place]
                    self.rows.append((place, True))
        self.plot.timeline.show(rows, self._outcome(run).names, seconds=run.result.has_rate)
        self._edited.data = dict(zip(self._edited.data, np.concatenate(edited).T.copy(), strict=True))
        self.outline(None)

    def _play(self, take: Take) -> None:
        curves: dict[str, Floats] = {}
        video: Any = None
        for agent, motion in take.motions.items():
            if motion.image_shape:
                projection, (features,) = features_of([motion], _VIDEO_COMPONENTS)
                video = motion.images if len(motion) <= MOST_PLAYED_FRAMES else (projection, features)
                own = {feature_name(i): column for i, column in enumerate(features.T[:_VIDEO_CURVES])}
            else:
                names = motion.channels or [f"column {i}" for i in range(motion.n_channels)]
                own = dict(zip(names[: MOST_CURVES // len(take.motions)], motion.values.T, strict=False))
            curves |= {f"{agent} " * (len(take.motions) > 1) + name: values for name, values in own.items()}
        fps = take.fps if take.has_rate else None
        self.view.animation = self.plot.show_take(curves, take.words, take.n_frames, fps, video)
        self._playing = take

    def _tap_row(self, _: float, y: float) -> None:
        if 0 <= round(y) < len(self.rows):
            self.take.value = self.rows[round(y)][0][0]
