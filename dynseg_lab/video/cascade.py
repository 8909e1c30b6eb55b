"""Finding faces without the face model: scikit-image's cascade, for frontal faces that are nearly level."""

from functools import cache
from itertools import product
from typing import Any

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.face import RIGID, SMALLEST_FACE, detail, grey
from dynseg_lab.video.geometry import Pose, Window

# Pixels across the short side, and the largest face sought at that size.
_SEARCHES = ((64, 88), (110, 56), (300, 84))
_SURROUNDINGS = Window(-0.8 - 0.9j, 1.6 + 1.6j, 56, 56)
_LEAST_VOTES = 8
_TILT = np.exp(0.45j)


class Cascade:
    """A `Detector` that needs no download. It gives no landmarks, so hue and edges place the mouth."""

    has_landmarks = False

    def find(self, frame: Frame, *, thorough: bool = False) -> list[Pose]:
        """Faces from a quarter of the short side; if `thorough`, also from 8% of it, and tilted ones."""
        searches = [(1 + 0j, *size) for size in _SEARCHES[: 2 + thorough]]
        searches += [(turn, *size) for turn in (_TILT, 1 / _TILT) for size in _SEARCHES[:2] if thorough]
        for turn, pixels, largest in searches:
            if faces := _search(frame, turn, pixels, largest):
                return faces
        return []

    def look(self, frame: Frame, near: Pose, view: int = 0) -> Pose | None:
        return near if _is_face(frame, near) else None


def _search(frame: Frame, turn: complex, pixels: int, largest: int) -> list[Pose]:
    short_side = min(frame.size.real, frame.size.imag)
    # The cascade misses a face that touches the border, so the frame is padded.
    step, margin = short_side / pixels, short_side * 0.15 * largest / pixels * (1 + 1j)
    shape = (frame.size + 2 * margin) / step
    rows, columns = min(int(shape.imag), 4 * pixels), min(int(shape.real), 4 * pixels)
    view = Pose(frame.size / 2 * (1 - turn), turn)
    image = grey(frame.cut(view, Window(-margin, complex(columns, rows) * step, rows, columns)))
    found = _cascade().detect_multi_scale(image, 1.15, 1.0, (24, 24), (largest, largest), 3)
    boxes = [(complex(f["c"], f["r"]) * step - margin, f["width"] * step) for f in found]
    rough = [view.after(Pose(corner + width * (0.5 + 0.58j), 0.95 * width)) for corner, width in boxes]
    aligned = [_align(frame, pose) for pose in rough if abs(pose.axis) >= SMALLEST_FACE]
    return [pose for pose in aligned if _is_face(frame, pose)]


@cache
def _cascade() -> Any:
    from skimage.data import lbp_frontal_face_cascade_filename
    from skimage.feature import Cascade as Classifier

    return Classifier(lbp_frontal_face_cascade_filename())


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
        likeness = np.vdot(detail(grey(frame.cut(pose(step), RIGID))), _schematic_face())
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
    return detail(np.sum(layers, axis=0))
