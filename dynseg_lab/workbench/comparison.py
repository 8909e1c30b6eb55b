"""Two runs side by side: their segments in matched colours, and a table of what differs."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynseg_lab import metrics
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.workbench.files import FileSet, Region
from dynseg_lab.workbench.runs import BenchRun, Place
from dynseg_lab.workbench.settings import SETTINGS, model_label, spell

_MOST_BOXES = 2


@dataclass(frozen=True, eq=False)
class Comparison:
    a: BenchRun
    b: BenchRun

    @cached_property
    def aligned(self) -> bool:
        """Whether the runs label the same frames."""
        ours, theirs = ([part.n_frames for part in side] for side in self._shared)
        return self.a.dataset.has_the_frames_of(self.b.dataset) and bool(ours) and ours == theirs

    @cached_property
    def matched(self) -> dict[Place, Segmentation]:
        """B's segments in the class numbers that best match A's."""
        if not self.aligned:
            return self.b.found
        numbers = metrics.match_labels(*self._shared)
        # The classes of an agent that A lacks need numbers too.
        spare = max(numbers.max() + 1, self.a.result.unused_label)
        numbers = np.append(numbers, spare + np.arange(self.b.result.unused_label))
        return {place: part.relabelled(numbers) for place, part in self.b.found.items()}

    def differences(self, place: Place) -> Segmentation | None:
        """Label 1 where the matched classes differ."""
        if not self.aligned or place not in self.a.found or place not in self.matched:
            return None
        first, second = self.a.found[place], self.matched[place]
        return Segmentation.from_frame_labels((first.frame_labels != second.frame_labels) * 1, first.fps)

    @property
    def verdict(self) -> str:
        if not self.aligned:
            return "A and B were fitted to different data, so their colours are not matched."
        sides = self._shared
        return (
            f"A and B differ in {metrics.frame_error(*sides):.0%} of the frames. Adjusted Rand index "
            f"{metrics.adjusted_rand_index(*sides):.2f}; boundary F1 {metrics.boundary_f1(*sides):.2f} "
            "within 2 frames. B is drawn in the colours and numbers of its nearest classes in A."
        )

    @property
    def _shared(self) -> tuple[list[Segmentation], list[Segmentation]]:
        places = [place for place in self.a.found if place in self.b.found]
        return [self.a.found[place] for place in places], [self.b.found[place] for place in places]


def facts(run: BenchRun, other: BenchRun) -> dict[str, str]:
    """What to say of `run` beside `other`."""
    fps = run.dataset.fps
    settings = [
        f"{SETTINGS[name].label} {SETTINGS[name].describe(v, fps)}" for name, v in run.settings.items()
    ]
    how = f"saved as {run.saved_model.name}" if run.saved_model else ", ".join(settings)
    return {
        "data": run.dataset.title,
        "reading": "; ".join(_read_otherwise(run.dataset.files, other.dataset.files)),
        "model": f"{model_label(run.model_name)}: {how or 'all settings automatic'}",
        "result": run.result.summary + "; stopped early" * run.stopped,
    }


def _read_otherwise(ours: FileSet | None, theirs: FileSet | None) -> list[str]:
    if ours is None or theirs is None:
        return []
    names = [
        name
        for name in {**ours.options, **theirs.options}
        if ours.options.get(name) != theirs.options.get(name)
    ]
    videos = [p for p in ours.paths if p in theirs.paths and ours.boxes.get(p) != theirs.boxes.get(p)]
    return [
        *(f"{name.replace('_', ' ')} {_option(ours.options.get(name))}" for name in sorted(names)),
        *(f"box of {path.name}: {_box(ours.boxes.get(path))}" for path in videos[:_MOST_BOXES]),
        *[f"{len(videos) - _MOST_BOXES} more boxes differ"] * (len(videos) > _MOST_BOXES),
    ]


def _option(value: object) -> str:
    return ", ".join(map(str, value)) if isinstance(value, list) else spell(value)


def _box(region: Region | None) -> str:
    if isinstance(region, int):
        return f"face {region}"
    return "the mouth as found" if region is None else "whole frame" if region == "frame" else str(region)
