"""The part of the data page where each video gets its box."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.stills import Stills, take_stills
from dynseg_lab.plots.box_picker import BoxPicker, Rectangle
from dynseg_lab.video import Box, locate_mouths
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import Drag, LiveView
from dynseg_lab.workbench.files import FileSet, Region
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.take_choice import TakeChoice

_TALKER = "the one that talks"


class BoxEditor(ipywidgets.Box):
    """Shows one video. Calls `changed` with all boxes when one is set, and `turned` for another video."""

    def __init__(
        self,
        guarded: Callable[..., Any],
        changed: Callable[[dict[Path, Region]], None],
        turned: Callable[[], None],
    ) -> None:
        self._changed, self._turned = changed, turned
        self._videos: list[Path] = []
        self._boxes: dict[Path, Region] = {}
        self._stills: dict[Path, Stills | None] = {}
        self._picker, self._hint = BoxPicker(), controls.Note()
        self.choice = TakeChoice(guarded(self._turn), width=330)
        view = LiveView(self._picker.figure)
        view.on_drag(self._picker.figure, self._drag)
        find, whole = controls.button("Find the mouth"), controls.button("Whole frame")
        self._for_all = controls.button("Use for all", tooltip="Give every video this box")
        find.on_click(guarded(lambda _: self.use(None)))
        whole.on_click(guarded(lambda _: self.use("frame")))
        self._for_all.on_click(guarded(lambda _: self.use(self._boxes.get(self._video), self._videos)))
        self._hint.add_class("soft")
        self._mouths: dict[Path, list[Box]] = {}
        self._crowded: Collection[Path] = ()
        self.face, self._hold_callbacks = controls.choice("face", {_TALKER: None}), HoldCallbacks()
        self._hold_callbacks.listen(self.face, guarded(self.use))
        buttons = controls.row(find, whole, self._for_all)
        super().__init__([self.choice, view, self._hint, self.face, buttons], layout={"display": "none"})
        self.add_class("bench-side")

    def use(self, region: Region | None, videos: list[Path] | None = None) -> None:
        """Crop `videos`, by default the one in view, to `region`; None finds the mouth."""
        boxes = self._boxes | dict.fromkeys(videos or [self._video], region)
        self._boxes = {path: box for path, box in boxes.items() if box is not None}
        self._draw()
        self._changed(self._boxes)

    def forget(self, paths: Collection[Path]) -> None:
        self._stills = {path: stills for path, stills in self._stills.items() if path not in paths}
        self._mouths = {path: mouths for path, mouths in self._mouths.items() if path not in paths}

    def prepare(self, files: FileSet, reasons: Mapping[Path, str]) -> Path | None:
        """Choose the video to show, and do the slow part of showing it. One that needs a box comes first."""
        videos = files.of_kind("video")
        boxless = [path for path in videos if "Drag a box" in reasons.get(path, "")]
        wanted = [self.video] * (self.video in boxless) + boxless + [self.video, *videos]
        showable = (
            path for path in wanted if path and path in videos and self._stills_of(path, path in boxless)
        )
        return next(showable, None)

    def show(self, files: FileSet | None, focus: Path | None, crowded: Collection[Path] = ()) -> None:
        """`crowded` are the videos with several faces."""
        self._crowded = crowded
        controls.set_visible(self, focus is not None)
        self._videos = []
        if files is not None and focus is not None:
            videos = files.of_kind("video")
            self.choice.offer([path.name for path in videos], videos.index(focus))
            self._videos, self._boxes = videos, dict(files.boxes)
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

    def _faces(self) -> list[Box]:
        """The mouths to choose among. Looking takes time, so it is done only if there is a choice."""
        video = self._video
        if video not in self._mouths and (video in self._crowded or isinstance(self._boxes.get(video), int)):
            self._mouths[video] = locate_mouths(video)
        return self._mouths.get(video, [])

    def _box(self) -> Rectangle | None:
        stills, region = self._stills_of(self._video), self._boxes.get(self._video)
        if stills is None:
            return None
        if isinstance(region, int):
            return next(iter(self._faces()[region - 1 :]), None)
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
        region, numbers = self._boxes.get(self._video), range(1, len(self._faces()) + 1)
        with self._hold_callbacks:
            self.face.options = [
                (_TALKER, None),
                *((f"{number} from the left", number) for number in numbers),
            ]
            self.face.index = region if region in numbers else 0
        controls.set_visible(self.face, len(numbers) > 1)
        controls.set_visible(self._for_all, len(self._videos) > 1 and self._video in self._boxes)

    def _turn(self) -> None:
        self._turned()
        self._draw()

    def _drag(self, drag: Drag) -> None:
        box = self._picker.dragged(self._box(), complex(drag.start_x, drag.start_y), complex(drag.x, drag.y))
        self._picker.show_box(box)
        if drag.last:
            self.use(box)
