"""Finding faces with YuNet, a small network that marks the eyes, the nose and the corners of the mouth."""

from functools import cache
from pathlib import Path

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.datasets import download
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.face import SMALLEST_FACE
from dynseg_lab.video.geometry import Pose, Window

MODEL_FILE = "yunet/yunet_n_dynamic.onnx"
_CREDIT = "YuNet face detector (Shiqi Yu and others), Apache 2.0."

# Where the network puts its marks on a level face, in face coordinates: eyes, nose, corners of the mouth.
_MARKS = np.array([-0.197 - 0.185j, 0.197 - 0.185j, 0.05j, -0.167 + 0.23j, 0.167 + 0.23j])
_STRIDES = (8, 16, 32)
# Pixels along the long side, the margin around the frame as a share of that side, and the turn.
_QUICK_SEARCHES = ((320, 0.0, 0.0), (128, 0.3, 0.0))
_FURTHER_SEARCHES = ((640, 0.0, 0.0), (224, 0.1, 0.9), (224, 0.1, -0.9))
# Scores at which a place is worth a closer look, a known face is still there, and a new one is believed.
_CANDIDATE, _STILL_THERE, _CERTAIN = 0.45, 0.6, 0.8
_MOST_CANDIDATES = 12


def fetch_face_model() -> Path:
    """The face model's file (323 kB), downloaded if need be. Reading a video of a real face calls this."""
    return download.fetch([MODEL_FILE], _CREDIT)[0]


class YuNet:
    """A `Detector` for faces of any size, tone and tilt."""

    has_landmarks = True

    def __init__(self, model: Path) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # The pictures are small, and files are read side by side.
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def find(self, frame: Frame, *, thorough: bool = False) -> list[Pose]:
        faces = self._search(frame, _QUICK_SEARCHES)
        return faces or (self._search(frame, _FURTHER_SEARCHES) if thorough else [])

    def look(self, frame: Frame, near: Pose, view: int = 0) -> Pose | None:
        score, pose = self._close_up(frame, near, view)
        return pose if score >= _STILL_THERE else None

    def _search(self, frame: Frame, searches: tuple[tuple[int, float, float], ...]) -> list[Pose]:
        candidates: list[Pose] = []
        for pixels, margin, turn in searches:
            side = max(frame.size.real, frame.size.imag)
            step = side * (1 + 2 * margin) / pixels
            shape = (frame.size + 2 * margin * side * (1 + 1j)) / step
            rows, columns = (32 * int(np.ceil(length / 32 - 1e-6)) for length in (shape.imag, shape.real))
            view = Pose(frame.size / 2, step * np.exp(1j * turn))
            size = complex(columns, rows)
            scores, marks = self._run(frame.cut(view, Window(-size / 2, size, rows, columns)))
            for index in np.argsort(-scores)[: np.sum(scores >= _CANDIDATE)]:
                _add_if_new(candidates, view.after(_fit(marks[index] - size / 2)))
        faces: list[Pose] = []
        for pose in sorted(candidates, key=lambda pose: -abs(pose.axis))[:_MOST_CANDIDATES]:
            if abs(pose.axis) >= 0.7 * SMALLEST_FACE and (face := self._confirm(frame, pose)):
                _add_if_new(faces, face)
        return faces

    def _confirm(self, frame: Frame, pose: Pose) -> Pose | None:
        """Look again from nearer and more level, since the marks understate a tilt, until they stay put."""
        for view in range(6):
            before, (score, pose) = pose, self._close_up(frame, pose, view)
            if score < _CANDIDATE:
                return None
            if view and before.distance(pose) < 0.04:
                break
        return pose if score >= _CERTAIN and abs(pose.axis) >= SMALLEST_FACE else None

    def _close_up(self, frame: Frame, near: Pose, view: int) -> tuple[float, Pose]:
        """The score and pose of the face at `near`. Views differ in size, shift and handedness."""
        size, mirrored = (1.7, 2.0, 1.5, 1.85)[view // 2 % 4], view % 2 == 1
        centre = 0.06 * np.exp(2.4j * view)
        image = frame.cut(near, Window(centre - size * (0.5 + 0.5j), size * (1 + 1j), 96, 96))
        scores, marks = self._run(image[:, ::-1] if mirrored else image)
        marks = (marks / 96 - (0.5 + 0.5j)) * size
        marks = centre + (-marks.conj()[:, [1, 0, 2, 4, 3]] if mirrored else marks)
        scores = scores * (np.abs(marks.mean(axis=1)) < 0.45)  # not a neighbour's face
        if (best := float(scores.max())) == 0:
            return 0.0, near
        return best, near.after(_fit(marks[scores >= 0.85 * best].mean(axis=0)))

    def _run(self, image: Floats) -> tuple[Floats, np.ndarray]:
        """For each cell of the network's three grids, a score and five marks in the image's pixels."""
        blue_first = np.ascontiguousarray(255 * image[None, :, :, ::-1].transpose(0, 3, 1, 2))
        outputs = self._session.run(None, {"input": blue_first})
        is_face, is_object, _, offsets = (np.hstack(outputs[k : k + 3])[0] for k in (0, 3, 6, 9))
        corners, strides = _cells(*image.shape[:2])
        marks = corners + strides * (offsets[:, ::2] + 1j * offsets[:, 1::2])
        return np.sqrt(is_face * is_object)[:, 0], marks


@cache
def _cells(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's corner and size, as columns."""
    grids = [np.arange(0, columns, step) + 1j * np.arange(0, rows, step)[:, None] for step in _STRIDES]
    strides = np.repeat(_STRIDES, [grid.size for grid in grids])
    return np.concatenate([grid.ravel() for grid in grids])[:, None], strides[:, None]


def _fit(marks: np.ndarray) -> Pose:
    """The size and angle that fit all five marks best, placed so that the mouth is exactly on its own."""
    usual = _MARKS - _MARKS.mean()
    axis = complex(np.vdot(usual, marks) / np.vdot(usual, usual))
    return Pose(complex(marks[3:].mean() - axis * _MARKS[3:].mean()), axis)


def _add_if_new(faces: list[Pose], pose: Pose) -> None:
    if all(abs(pose.origin - face.origin) > 0.5 * abs(face.axis) for face in faces):
        faces.append(pose)
