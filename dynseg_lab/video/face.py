"""Following a face to a fraction of a pixel.

A face's pose maps face coordinates to upright pixels. In face coordinates the head is about 1 wide, the
origin is just above the tip of the nose, the eyes are at (±0.19, −0.22) and the lips at (0, 0.25).
"""

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.ndimage import gaussian_filter

from dynseg_lab.core.arrays import Floats
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.geometry import Pose, Window

# Brows, eyes, nose and cheeks: what stays still while the lips and the jaw move.
RIGID = Window(-0.32 - 0.32j, 0.64 + 0.44j, 22, 32)
LIPS = 0.25j
SMALLEST_FACE = 32

_LEAST_LIKENESS, _SURE_LIKENESS, _UNTURNED_LIKENESS = 0.55, 0.8, 0.96
# The share of the way to the detector's pose that is gone in one frame. It scales the detector's jitter.
_PULL = 0.15
# The detector's mouth wanders this far on a still head. From twice as far, it is believed in full.
_WANDER, _FRAMES_PER_LOOK = 0.03, 3


class Detector(Protocol):
    """What finds faces. Its poses are good to a few pixels, which is too unsteady to crop by."""

    has_landmarks: bool

    def find(self, frame: Frame, *, thorough: bool = False) -> list[Pose]:
        """The faces in `frame`. `thorough` also tries for small and tilted ones."""

    def look(self, frame: Frame, near: Pose, view: int = 0) -> Pose | None:
        """The face at about `near`, if there is one. Different `view` numbers err differently."""


def grey(images: Floats) -> Floats:
    """Brightness of (..., 3) RGB images."""
    return images @ np.array([0.299, 0.587, 0.114], np.float32)


def _band(size: int, sigma: float) -> Floats:
    return gaussian_filter(np.eye(size), (sigma, 0), mode="nearest")


_FINE, _COARSE = ((_band(RIGID.rows, s), _band(RIGID.columns, s).T) for s in (0.8, 5.0))


def detail(patch: Floats) -> Floats:
    """A grey patch without noise or slow changes of lighting, at unit length."""
    band = _FINE[0] @ patch @ _FINE[1] - _COARSE[0] @ patch @ _COARSE[1]
    return band / (np.linalg.norm(band) + 1e-4)


class FaceTemplate:
    """The rigid part of one face, to which frames are registered (inverse compositional Lucas–Kanade).

    Args:
        patches: (frames, rows, columns) grey views of `RIGID`. Pixels that vary among them, as blinking
            eyes do, count for less.
    """

    def __init__(self, patches: Floats) -> None:
        details = np.stack([detail(patch) for patch in patches])
        mean = details.mean(axis=0)
        variance = gaussian_filter(details.var(axis=0), 1.0) + 1e-9
        weights = 1 / (variance + np.median(variance)).ravel()
        down, across = np.gradient(mean, RIGID.size.real / RIGID.columns)
        slope, points = (across - 1j * down).ravel(), RIGID.points.ravel()
        # How the patch changes with shift, size and angle, then with contrast.
        changes = [slope.real, -slope.imag, (slope * points).real, -(slope * points).imag, mean.ravel()]
        weighted = np.array(changes) * weights
        self._solver = (np.linalg.pinv(weighted @ np.transpose(changes)) @ weighted)[:4]
        self._mean = mean.ravel() / (np.linalg.norm(mean) + 1e-9)

    def follow(self, frame: Frame, start: Pose) -> tuple[float, Pose]:
        """How like this face `frame` is (1 at best) at the best pose near `start`, and that pose."""
        pose = start
        for _ in range(20):
            seen = detail(grey(frame.cut(pose, RIGID))).ravel()
            likeness = seen @ self._mean
            dx, dy, grow, turn = self._solver @ (seen - self._mean) / max(likeness, 0.5)
            pose = pose.after(Pose(complex(dx, dy), complex(1 + grow, turn)).inverse())
            if abs(dx) + abs(dy) + 0.3 * (abs(grow) + abs(turn)) < 1e-3:
                break
            if not abs(pose.axis / start.axis - 1) < 0.4:
                return 0.0, start
        return float(likeness), pose


def believed(slip: complex) -> complex:
    """As much of a shift of the detector's mouth as is not just its unsteadiness."""
    return slip * min(max(abs(slip) / _WANDER - 1, 0), 1)


class FaceTracker:
    """Follows one face through a shot.

    While the face looks like its template, registration alone gives the pose. When it turns away, blurs or
    is partly hidden, each frame is registered to the one before, and the detector keeps that from drifting.

    Args:
        others: Where the shot's other faces are, so that none is taken for this one when it is lost.
        marks: The pose that the detector usually gives this face, in the template's coordinates.
            Without it, `slip` stays 0.

    Attributes:
        slip: How far a turn or nod of the head has moved the mouth from its place below the eyes and nose.
    """

    def __init__(
        self,
        detector: Detector,
        template: FaceTemplate,
        pose: Pose,
        others: Sequence[Pose] = (),
        marks: Pose | None = None,
    ) -> None:
        self.pose, self.slip = pose, 0j
        self._marks, self._follows_mouth = marks or Pose(), marks is not None
        self._marked_slip, self._count = 0j, 0
        self._detector, self._template, self._others = detector, template, others
        self._previous: Frame | None = None
        self._on_template = self._is_unturned = True
        self._lost_frames = self._next_search = 0

    @property
    def lower_face(self) -> Pose:
        """`pose`, moved by `slip`."""
        return self.pose.after(Pose(self.slip))

    def track(self, frame: Frame) -> bool:
        """Move `pose` to the face in `frame`. If it is not there, keep the pose and return False."""
        pose = None if frame.damaged else self._locate(frame)
        if pose is None:
            self._previous, self._lost_frames = None, self._lost_frames + 1
            return False
        self.pose, self._previous = pose, frame
        self._lost_frames = self._next_search = 0
        if self._follows_mouth:
            self._follow_mouth(frame)
        return True

    def _follow_mouth(self, frame: Frame) -> None:
        looks, since = divmod(self._count, _FRAMES_PER_LOOK)
        self._count += 1
        if self._is_unturned:
            self._marked_slip = 0j
        elif since == 0 and (seen := self._detector.look(frame, self.lower_face, looks)):
            slip = self.pose.inverse().at(seen.at(LIPS)) - self._marks.at(LIPS)
            self._marked_slip += 0.5 * (slip - self._marked_slip)
        self.slip += 0.3 * (believed(self._marked_slip) - self.slip)

    def _locate(self, frame: Frame) -> Pose | None:
        likeness, target = self._template.follow(frame, self.pose)
        self._is_unturned = likeness >= _UNTURNED_LIKENESS
        if likeness < _SURE_LIKENESS:
            start = target if likeness >= _LEAST_LIKENESS else self.pose
            if (seen := self._detector.look(frame, start) or self._search(frame)) is None:
                return None
            seen = seen.after(self._marks.inverse())
            likeness, target = self._template.follow(frame, seen)
            if likeness < (_SURE_LIKENESS if self._detector.has_landmarks else _LEAST_LIKENESS):
                target = seen
        sure = likeness >= _SURE_LIKENESS
        carried = None if sure and self._on_template else self._carried(frame, target)
        if carried is None:
            self._on_template = sure
            return target
        self._on_template = sure and carried.distance(target) < 0.003
        return carried.towards(target, _PULL)

    def _carried(self, frame: Frame, target: Pose) -> Pose | None:
        """The last pose, moved as the picture has moved since, if that ends near `target`."""
        if self._previous is None:
            return None
        before = FaceTemplate(grey(self._previous.cut(self.pose, RIGID))[None])
        for start in (self.pose, target):
            likeness, pose = before.follow(frame, start)
            if likeness >= _LEAST_LIKENESS and pose.distance(target) < 0.15:
                return pose
        return None

    def _search(self, frame: Frame) -> Pose | None:
        """The nearest face in the whole frame. It is sought in every frame for a second, then less often."""
        if self._lost_frames < self._next_search:
            return None
        self._next_search = self._lost_frames + 1 + min(self._lost_frames // 25, 11)
        is_small = abs(self.pose.axis) < 0.27 * min(frame.pixels.shape[:2])
        faces = self._detector.find(frame, thorough=is_small and self._lost_frames % 5 == 0)
        own = [f for f in faces if all(f.distance(self.pose) < f.distance(one) for one in self._others)]
        return min(own, key=self.pose.distance, default=None)
