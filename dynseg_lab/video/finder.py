"""Choosing a detector for a video, and a face in each of its shots."""

import threading
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from itertools import chain, islice

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.wording import counted
from dynseg_lab.datasets import download
from dynseg_lab.inputs.gaps import describe_runs
from dynseg_lab.video.cascade import Cascade
from dynseg_lab.video.decode import Frame
from dynseg_lab.video.face import LIPS, RIGID, Detector, FaceTemplate, FaceTracker, grey
from dynseg_lab.video.geometry import Pose, Window
from dynseg_lab.video.shots import shots
from dynseg_lab.video.speakers import STUDIED_FRAMES, Speaker, study
from dynseg_lab.video.yunet import MODEL_FILE, YuNet, fetch_face_model

_MOST_FACES, _LEAST_SHARE_OF_LARGEST = 6, 1 / 3
_LEAST_TALK = 0.004
_OFFER = (
    'Give the mouth as box=(x, y, width, height), or use the whole picture with box="frame" '
    "(on the command line: --box X,Y,W,H or --box frame)."
)
_NO_MODEL = (
    "The face model could not be fetched, or onnxruntime is not installed, so a simpler finder was used. "
    "It errs more often."
)
_loading = threading.Lock()
_load = cache(YuNet)


def face_model() -> YuNet | None:
    """The network, or None if it cannot be had."""
    if find_spec("onnxruntime") is None:  # It has no build for the newest Pythons.
        return None
    with _loading:  # Files are read in threads.
        return _load(fetch_face_model()) if download.is_local([MODEL_FILE]) or _try_download() else None


@cache
def _try_download() -> bool:
    """Once in a process, so that an offline machine does not wait for each clip."""
    try:
        fetch_face_model()
    except InputError:
        return False
    return True


def drawn_faces(frame: Frame) -> list[Pose]:
    """The faces that match their mirror image more closely than any filmed one does."""

    def symmetry(face: Pose) -> float:
        return FaceTemplate(grey(frame.cut(face, RIGID))[None, :, ::-1]).follow(frame, face)[0]

    return [face for face in Cascade().find(frame) if symmetry(face) > 0.985]


class MouthFinder:
    """Finds and follows the mouth in the shots of one video, and remembers what there is to tell.

    Args:
        opening: The video's frames. A drawn face at their start is no reason to download the face model.
        face: Which face of each shot, from 1 at the left; None for the one that talks.
    """

    def __init__(self, opening: Iterator[Frame], face: int | None = None) -> None:
        is_drawn = not download.is_local([MODEL_FILE]) and any(map(drawn_faces, islice(opening, 0, 9, 4)))
        model = None if is_drawn else face_model()
        self._detector: Detector = model or Cascade()
        self._lacks_model = model is None and not is_drawn
        self._face = face
        self._boxed: Speaker | None = None
        self._found = self._choice = ""
        self._cuts: list[int] = []
        self._most_faces, self._saw_no_mouth = 0, False

    @property
    def has_found(self) -> bool:
        return bool(self._found)

    def speakers(self, shot: Iterator[Frame]) -> list[Speaker]:
        """The faces with a mouth that `shot` first shows, from left to right."""
        for frame, faces in self._sightings(shot):
            least = _LEAST_SHARE_OF_LARGEST * abs(faces[0].axis)
            large = [face for face in faces[:_MOST_FACES] if abs(face.axis) >= least]
            studied = study(self._detector, large, faces, frame, shot)
            if speakers := [speaker for speaker in studied if speaker.has_mouth]:
                return sorted(speakers, key=lambda speaker: speaker.pose.origin.real)
            self._saw_no_mouth |= bool(studied)
        return []

    def choose(self, shot: Iterator[Frame]) -> Speaker | None:
        """The face that was asked for, else the one that talks, else the largest."""
        speakers = self.speakers(shot)
        self._most_faces = max(self._most_faces, len(speakers))
        if len(speakers) < (self._face or 1):
            return None
        if self._face:
            speaker, reason = speakers[self._face - 1], "as asked"
        elif (speaker := max(speakers, key=lambda one: one.talk)).talk >= _LEAST_TALK:
            reason = "whose lips move most"
        else:
            speaker, reason = max(speakers, key=lambda one: abs(one.pose.axis)), "the largest, as none talks"
        self._found = (
            self._found or f"Mouth found at x, y, width, height = {', '.join(map(str, speaker.box))}."
        )
        if len(speakers) > 1 and not self._choice:
            self._choice = (
                f"There are {len(speakers)} faces. This is face {speakers.index(speaker) + 1} from the left, "
                f"{reason}. Pick another with face=N (--face N), or put a box on it."
            )
        return speaker

    def choose_at(self, frames: Iterator[Frame], box: Window) -> Speaker | None:
        """The face that `box` lies on in the first seconds, if any. `crops` then begins with that face."""
        centre, opening = box.corner + box.size / 2, islice(next(shots(frames), ()), 2 * STUDIED_FRAMES)

        def offset(face: Pose) -> float:
            return abs(face.inverse().at(centre) - LIPS / 2)

        for frame, faces in self._sightings(opening):
            face = min(faces, key=offset)
            is_on_face = offset(face) < 0.55 and box.size.real < 1.5 * abs(face.axis)
            if is_on_face and (studied := study(self._detector, [face], faces, frame, opening)):
                self._boxed, self._found = studied[0], "The box follows the face that it lies on."
                break
        return self._boxed

    def crops(
        self, frames: Iterator[Frame], ahead: Iterator[Frame], inner: Pose, window: Window
    ) -> Iterator[tuple[float | None, Floats | None]]:
        """Each frame's time, and `window` at `inner` from the mouth; None where there is no mouth to see.

        Args:
            ahead: The same frames again. Each shot is studied in these before it is cropped.
        """
        last, count = None, 0
        for shot, preview in zip(shots(frames), shots(ahead), strict=False):
            first = next(shot)
            speaker = self._boxed if self._boxed and not count else self._next(last, first, preview)
            if speaker is None:
                for frame in chain([first], shot):
                    count += 1
                    yield frame.time, None
                continue
            if last and speaker.template is not last.template:
                self._cuts.append(count)
            tracker = FaceTracker(
                self._detector, speaker.template, speaker.pose, speaker.others, speaker.marks
            )
            for frame in chain([first], shot):
                is_there, count = tracker.track(frame), count + 1
                mouth = tracker.lower_face.after(speaker.mouth)
                is_there = is_there and (self._boxed is not None or frame.holds(mouth.at(0.05j)))
                yield frame.time, frame.cut(mouth.after(inner), window) * speaker.gains if is_there else None
            last = replace(speaker, pose=tracker.pose)

    def _next(self, last: Speaker | None, first: Frame, shot: Iterator[Frame]) -> Speaker | None:
        """A new shot's speaker. After a flash or a jump cut it is the last one, whose framing is kept."""
        in_place = last and last.recognised(first, last)
        if in_place and (self._boxed or self._face):
            return in_place
        chosen = self.choose(shot)
        if chosen is None or last is None or last.n_views < chosen.n_views / 4:
            return chosen or in_place
        return last.recognised(first, chosen) or chosen

    def notes(self) -> list[str]:
        notes = [self._found, self._choice, _NO_MODEL if self._lacks_model and self._found else ""]
        if self._cuts:
            where = describe_runs([(cut, cut + 1) for cut in self._cuts])
            notes.append(f"The face was found afresh where the scene cuts, at {where}.")
        return [note for note in notes if note]

    def refusal(self, name: str) -> InputError:
        """Why no mouth was chosen."""
        if self._most_faces:
            faces = counted(self._most_faces, "face")
            return InputError(f"Face {self._face} was asked for, but {name} shows {faces}.")
        problem = f"No face was found in {name}."
        if self._saw_no_mouth:
            problem = f"No mouth was found in {name}: where a face should have one, it is hidden or unclear."
        return InputError(" ".join([problem, _OFFER, _NO_MODEL * self._lacks_model]).rstrip())

    def _sightings(self, shot: Iterator[Frame]) -> Iterator[tuple[Frame, list[Pose]]]:
        """Frames that show faces, with those faces from the largest down. Tries grow rarer as they fail."""
        next_try, tries = 0, 0
        for index, frame in enumerate(shot):
            if index >= next_try and not frame.damaged:
                thorough, tries = tries % 6 == 0, tries + 1
                next_try = index + 1 + min(index // 5, 50)
                if faces := self._detector.find(frame, thorough=thorough):
                    yield frame, sorted(faces, key=lambda face: -abs(face.axis))
