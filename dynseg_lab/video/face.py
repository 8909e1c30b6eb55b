"""Finding a face, and following it to a fraction of a pixel.

A face's pose maps face coordinates to upright pixels. In face coordinates the head is about 1 wide, the
origin is just above the tip of the nose, and the eyes are at (±0.19, −0.22).
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from dynseg_lab.core.arrays import Floats
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.geometry import Pose, Window

# Brows, eyes, nose and cheeks: what stays still while the lips and the jaw move.
RIGID = Window(-0.32 - 0.32j, 0.64 + 0.44j, 22, 32)

# Pixels across the short side, and the largest face sought at that size.
_SEARCHES = ((64, 88), (110, 56), (300, 84))
_SURROUNDINGS = Window(-0.8 - 0.9j, 1.6 + 1.6j, 56, 56)
_SMALLEST_FACE, _LEAST_VOTES = 32, 8
_LEAST_LIKENESS, _SURE_LIKENESS = 0.55, 0.8


def grey(images: Floats) -> Floats:
    """Brightness of (..., 3) RGB images."""
    return images @ np.array([0.299, 0.587, 0.114], np.float32)


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade

    return Cascade(lbp_frontal_face_cascade_filename())


def detect_faces(frame: Frame, *, thorough: bool = True) -> list[Pose]:
    """Rough poses of the frontal faces in `frame`, largest first.

    Faces from a quarter of the short side are found quickly; if there are none, `thorough` goes down to 8%.
    """
    short_side = min(frame.size.real, frame.size.imag)
    for pixels, largest in _SEARCHES[: 2 + thorough]:
        # The cascade misses a face that touches the border, so the frame is padded.
        step, margin = short_side / pixels, short_side * 0.15 * largest / pixels * (1 + 1j)
        shape = (frame.size + 2 * margin) / step
        rows, columns = min(int(shape.imag), 4 * pixels), min(int(shape.real), 4 * pixels)
        image = grey(frame.cut(Pose(), Window(-margin, complex(columns, rows) * step, rows, columns)))
        found = _cascade().detect_multi_scale(image, 1.15, 1.0, (24, 24), (largest, largest), 3)
        boxes = [(complex(f["c"], f["r"]) * step - margin, f["width"] * step) for f in found]
        rough = [Pose(corner + width * (0.5 + 0.58j), 0.95 * width) for corner, width in boxes]
        aligned = [_align(frame, pose) for pose in rough if abs(pose.axis) >= _SMALLEST_FACE]
        if faces := [pose for pose in aligned if _is_face(frame, pose)]:
            return sorted(faces, key=lambda pose: -abs(pose.axis))
    return []


def is_small(face_width: float, frame: Frame) -> bool:
    """Whether a face of this many pixels needs the thorough search."""
    return face_width < 0.27 * min(frame.pixels.shape[:2])


def _is_face(frame: Frame, pose: Pose) -> bool:
    """A real face, once centred, is detected at many nearby places and sizes; a chance likeness is not."""
    image = grey(frame.cut(pose, _SURROUNDINGS))
    return bool(_cascade().detect_multi_scale(image, 1.08, 1.0, (26, 26), (52, 52), _LEAST_VOTES))


def _align(frame: Frame, rough: Pose) -> Pose:
    """The pose near `rough` that puts eyes and nose where face coordinates have them."""
    from scipy.optimize import minimize

    def pose(step: Floats) -> Pose:
        return rough.after(Pose(0.3 * complex(step[0], step[1]), np.exp(complex(step[2], step[3]))))

    def unlikeness(step: Floats) -> float:
        likeness = np.vdot(_detail(grey(frame.cut(pose(step), RIGID))), _schematic_face())
        return float(0.1 * step @ step - likeness)

    guesses = product([0.0], (-0.15, 0, 0.15), (-0.15, 0, 0.15), (-0.3, -0.15, 0, 0.15, 0.3))
    start = min(map(np.array, guesses), key=unlikeness)
    options = {"initial_simplex": start + 0.08 * np.eye(5, 4, -1), "xatol": 0.02, "fatol": 0.01}
    best = minimize(unlikeness, start, method="Nelder-Mead", options=options)
    return pose(best.x)


@cache
def _schematic_face() -> Floats:
    """Dark eyes and nostrils, light nose and cheeks."""
    x, y = np.abs(RIGID.points.real), RIGID.points.imag
    blobs = (  # brightness, centre, spread
        (-1.0, 0.18, -0.23, 0.09, 0.05),
        (-0.6, 0.05, 0.06, 0.06, 0.03),
        (0.4, 0.0, -0.12, 0.04, 0.14),
        (0.3, 0.2, -0.08, 0.09, 0.07),
    )
    layers = [b * np.exp(-(((x - u) / w) ** 2) - ((y - v) / h) ** 2) for b, u, v, w, h in blobs]
    return _detail(np.sum(layers, axis=0))


def _band(size: int, sigma: float) -> Floats:
    return gaussian_filter(np.eye(size), (sigma, 0), mode="nearest")


_FINE, _COARSE = ((_band(RIGID.rows, s), _band(RIGID.columns, s).T) for s in (0.8, 5.0))


def _detail(patch: Floats) -> Floats:
    """A grey patch without noise or slow changes of lighting, at unit length."""
    detail = _FINE[0] @ patch @ _FINE[1] - _COARSE[0] @ patch @ _COARSE[1]
    return detail / (np.linalg.norm(detail) + 1e-4)


class FaceTemplate:
    """The rigid part of one face, to which frames are registered (inverse compositional Lucas–Kanade).

    Args:
        patches: (frames, rows, columns) grey views of `RIGID`. Pixels that vary among them, as blinking
            eyes do, count for less.
    """

    def __init__(self, patches: Floats) -> None:
        details = np.stack([_detail(patch) for patch in patches])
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
            detail = _detail(grey(frame.cut(pose, RIGID))).ravel()
            likeness = detail @ self._mean
            dx, dy, grow, turn = self._solver @ (detail - self._mean) / max(likeness, 0.5)
            pose = pose.after(Pose(complex(dx, dy), complex(1 + grow, turn)).inverse())
            if abs(dx) + abs(dy) + 0.3 * (abs(grow) + abs(turn)) < 1e-3:
                break
            if not abs(pose.axis / start.axis - 1) < 0.4:
                return 0.0, start
        return float(likeness), pose


class FaceTracker:
    """Follows one face from frame to frame, and looks for it again when it is lost."""

    def __init__(self, template: FaceTemplate, pose: Pose) -> None:
        self.template, self.pose = template, pose
        self._doubtful_frames = 0

    def track(self, frame: Frame) -> bool:
        """Move `pose` to the face in `frame`. If it is not there, keep the pose and return False."""
        if frame.damaged:
            return False
        likeness, pose = self.template.follow(frame, self.pose)
        if likeness < _SURE_LIKENESS:
            for start in self._other_places(frame, lost=likeness < _LEAST_LIKENESS):
                other_likeness, other_pose = self.template.follow(frame, start)
                if other_likeness > likeness + 0.05:
                    likeness, pose = other_likeness, other_pose
                if likeness >= _SURE_LIKENESS:
                    break
        self._doubtful_frames = 0 if likeness >= _SURE_LIKENESS else self._doubtful_frames + 1
        if likeness >= _LEAST_LIKENESS:
            self.pose = pose
        return likeness >= _LEAST_LIKENESS

    def _other_places(self, frame: Frame, *, lost: bool) -> Iterator[Pose]:
        """Where the face may have jumped. A search costs as much as 100 tracked frames, so it is rationed."""
        if self._doubtful_frames % (5 if lost else 25) == 0:
            yield from (self.pose.after(Pose(0.09 * direction)) for direction in (1, -1, 1j, -1j))
            faces = detect_faces(frame, thorough=is_small(abs(self.pose.axis), frame))
            yield from sorted(faces, key=lambda face: abs(face.origin - self.pose.origin))
