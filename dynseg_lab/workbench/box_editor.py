"""The part of the data page where each video gets its box."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.stills import Stills, take_stills
from dynseg_lab.plots.box_picker import BoxPicker, Rectangle
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.workbench.reading import Reading, Region
from dynseg_lab.workbench.take_choice import TakeChoice


class BoxEditor(ipywidgets.Box):
    """Shows one video at a time, and calls `changed` with the boxes of all whenever the reader sets one."""

    def __init__(self, guarded: Callable[..., Any], changed: Callable[[dict[Path, Region]], None]) -> None:
        self._changed = changed
        self._videos: list[Path] = []
        self._boxes: dict[Path, Region] = {}
        self._stills: dict[Path, Stills | None] = {}
        self._picker, self._hint = BoxPicker(), controls.Note()
        self.choice = TakeChoice(guarded(self._draw), width=330)
        view = LiveView(self._picker.figure)
        view.on_drag(self._picker.figure, self._drag)
        find, whole = controls.button("Find the mouth"), controls.button("Whole frame")
        self._for_all = controls.button("Use for all", tooltip="Give every video this box")
        find.on_click(guarded(lambda _: self.use(None)))
        whole.on_click(guarded(lambda _: self.use("frame")))
        self._for_all.on_click(guarded(lambda _: self.use(self._boxes.get(self._video), self._videos)))
        self._hint.add_class("soft")
        buttons = controls.row(find, whole, self._for_all)
        super().__init__([self.choice, view, self._hint, buttons], layout={"display": "none"})
        self.add_class("bench-side")

    def use(self, region: Region | None, videos: list[Path] | None = None) -> None:
        """Crop `videos`, by default the one in view, to `region`; None finds the mouth."""
        boxes = self._boxes | dict.fromkeys(videos or [self._video], region)
        self._boxes = {path: box for path, box in boxes.items() if box is not None}
        self._draw()
        self._changed(self._boxes)

    def forget(self) -> None:
        self._stills = {}

    def prepare(self, reading: Reading, troubled: list[Path], faceless: bool) -> Path | None:
        """Choose the video to show, a `troubled` one first, and do the slow part of showing it."""
        videos = reading.of_kind("video")
        wanted = (*troubled, self.video, *videos)
        focus = next((path for path in wanted if path in videos), None)
        return focus if focus is not None and self._stills_of(focus, faceless) else None

    def show(self, reading: Reading | None, focus: Path | None) -> None:
        controls.set_visible(self, focus is not None)
        if reading is not None and focus is not None:
            videos = reading.of_kind("video")
            self.choice.offer([path.name for path in videos], videos.index(focus))
            self._videos, self._boxes = videos, dict(reading.boxes)
            self._draw()

    @property
    def video(self) -> Path | None:
        """The one in view."""
        return self._video if self._videos else None

    @property
    def _video(self) -> Path:
        return self._videos[self.choice.value]

    def _stills_of(self, path: Path, faceless: bool = False) -> Stills | None:
        if path not in self._stills:
            try:
                stills = take_stills(path, faceless=faceless)
            except InputError:  # reading the video says why
                stills = None
            self._stills = dict(list(self._stills.items())[-7:]) | {path: stills}
        return self._stills[path]

    def _box(self) -> Rectangle | None:
        stills, region = self._stills_of(self._video), self._boxes.get(self._video)
        if stills is None:
            return None
        return (0, 0, stills.width, stills.height) if isinstance(region, str) else region or stills.mouth

    def _draw(self) -> None:
        if (stills := self._stills_of(self._video)) is None:
            raise InputError(f"{self._video.name} cannot be read as a video.")
        # Cameras and damaged files often open on a blank frame.
        contrast = stills.images[:, ::4, ::4].std(axis=(1, 2, 3))
        self._picker.show_frame(
            stills.images[(contrast >= 0.7 * contrast.max()).argmax()], stills.width, stills.height
        )
        self._picker.show_box(box := self._box())
        hint = (
            "Drag the box or its corner, or draw a new one."
            if box
            else "Drag over the picture to draw a box."
        )
        self._hint.say(hint)
        controls.set_visible(self._for_all, len(self._videos) > 1 and self._video in self._boxes)

    def _drag(self, drag: Drag) -> None:
        box = self._picker.dragged(self._box(), complex(drag.start_x, drag.start_y), complex(drag.x, drag.y))
        self._picker.show_box(box)
        if drag.last:
            self.use(box)
