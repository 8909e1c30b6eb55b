"""What the first seconds of a shot show of each face: its look, where its mouth is, and whether it talks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice

import numpy as np
from scipy.ndimage import gaussian_filter

from dynseg_lab.core.arrays import Floats
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.face import LIPS, RIGID, Detector, FaceTemplate, FaceTracker, believed, grey
from dynseg_lab.video.geometry import Box, Pose, Window
from dynseg_lab.video.mouth import (
    CROP,
    PORTRAIT,
    mouth_pose,
    recentred,
    refined_mouth_pose,
    shows_mouth,
    white_balance,
)

STUDIED_FRAMES = 75
_FRAMES_TO_HEAR_ALL, _STEP = 300, 3
_SAME_FACE = 0.93
# The nose above the lips, at the same size: what changes there is noise, light or a turn of the head.
_NOSE_AND_LIPS = Window(-0.2 - 0.12j, 0.4 + 0.52j, 26, 20)


@dataclass(frozen=True, eq=False)
class Speaker:
    """One face of a shot.

    Attributes:
        pose: Where it was first seen.
        marks: The mean pose of its landmarks in face coordinates, if the detector gives any.
        mouth: The mouth's pose in face coordinates.
        gains: For red, green and blue; see `white_balance`.
        talk: How much more the lips change than the nose, as a share of the face's brightness.
        has_mouth: Whether what is at `mouth` looks like one.
        others: Where the other faces were.
        n_views: How many frames this was learned from.
    """

    pose: Pose
    template: FaceTemplate
    marks: Pose | None
    mouth: Pose
    gains: Floats
    talk: float
    has_mouth: bool
    others: Sequence[Pose]
    n_views: int

    @property
    def box(self) -> Box:
        pose = self.pose.after(self.mouth)
        size = CROP.size * abs(pose.axis)
        corner = pose.at(CROP.corner + CROP.size / 2) - size / 2
        return Box(*(round(value) for value in (corner.real, corner.imag, size.real, size.imag)))

    def recognised(self, frame: Frame, seen: "Speaker") -> "Speaker | None":
        """This speaker in the place of `seen`, if the face there in `frame` is surely the same."""
        likeness, pose = self.template.follow(frame, seen.pose)
        return replace(self, pose=pose, others=seen.others) if likeness >= _SAME_FACE else None


def study(
    detector: Detector, faces: list[Pose], everyone: list[Pose], first: Frame, later: Iterator[Frame]
) -> list[Speaker]:
    """Follow `faces`, some of `everyone` in `first`, and keep those that last."""
    sittings = [_Sitting(detector, first, face, [f for f in everyone if f != face]) for face in faces]
    length = STUDIED_FRAMES if len(faces) == 1 else _FRAMES_TO_HEAR_ALL
    for count, frame in enumerate(chain([first], islice(later, _STEP - 1, length - 1, _STEP))):
        # A chance likeness lasts a frame or two.
        sittings = [sitting for sitting in sittings if sitting.add(frame) or count >= 2]
        if not sittings:
            break
    return [sitting.speaker() for sitting in sittings]


class _Sitting:
    """Collects views of one face."""

    def __init__(self, detector: Detector, first: Frame, pose: Pose, others: list[Pose]) -> None:
        self._detector, self._pose, self._others = detector, pose, others
        self._tracker = FaceTracker(detector, FaceTemplate(grey(first.cut(pose, RIGID))[None]), pose, others)
        self._patches: list[Floats] = []
        self._portraits: list[Floats] = []
        self._lower_faces: list[Floats] = []
        self._marks: list[Pose] = []

    def add(self, frame: Frame) -> bool:
        if not self._tracker.track(frame):
            return False
        pose, count = self._tracker.pose, len(self._lower_faces)
        self._lower_faces.append(grey(frame.cut(pose, _NOSE_AND_LIPS)))
        if count < STUDIED_FRAMES // _STEP:
            self._patches.append(grey(frame.cut(pose, RIGID)))
            self._portraits.append(frame.cut(pose, PORTRAIT))
            if self._detector.has_landmarks:
                self._marks.append(pose.inverse().after(self._detector.look(frame, pose, count) or pose))
        return True

    def speaker(self) -> Speaker:
        if self._marks:
            marks = Pose(*map(complex, np.mean(self._marks, axis=0)))
            # With the mouth in one place, the mean is sharp there even if the head turns.
            slips = [believed(one.at(LIPS) - marks.at(LIPS)) for one in self._marks]
            views = list(map(recentred, self._portraits, slips))
            portrait = np.mean(views, axis=0)
            mouth = refined_mouth_pose(portrait, marks)
            passes = (shows_mouth(view, mouth, vouched=True) for view in views)
            has_mouth = shows_mouth(portrait, mouth, vouched=True) or sum(passes) > len(views) / 2
        else:
            marks, portrait = None, np.mean(self._portraits, axis=0)
            mouth = mouth_pose(portrait)
            has_mouth = shows_mouth(portrait, mouth, vouched=False)
        template, gains = FaceTemplate(np.array(self._patches)), white_balance(portrait)
        talk, n_views = self._talk(), len(self._patches)
        return Speaker(self._pose, template, marks, mouth, gains, talk, has_mouth, self._others, n_views)

    def _talk(self) -> float:
        if len(self._lower_faces) < 2:
            return 0.0
        views = gaussian_filter(np.array(self._lower_faces), 0.7, axes=(1, 2))
        change = np.abs(np.diff(views, axis=0)).mean(axis=(0, 2)) / (views.mean() + 0.01)
        is_lips = _NOSE_AND_LIPS.points[:, 0].imag > LIPS.imag - 0.09
        return float(change[is_lips].mean() - change[~is_lips].mean())
