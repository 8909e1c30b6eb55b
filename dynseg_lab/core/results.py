"""One view of what any model returns: a flat list of segmentations, each with its place."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeAlias

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.segmentation import Segmentation

_PerRecording: TypeAlias = Segmentation | Mapping[str, Segmentation]
Results: TypeAlias = _PerRecording | Sequence[_PerRecording]
"""A model's ``segmentations_`` or one item of it: per recording, a Segmentation or one for each agent."""

ClassNames: TypeAlias = Mapping[int, str] | Sequence[str] | None


class SegmentTrack(NamedTuple):
    """The segmentation of the recording or interaction at `position`. `agent` is empty for a recording."""

    position: int
    recording: str
    agent: str
    segmentation: Segmentation

    @property
    def title(self) -> str:
        return f"{self.recording} {self.agent}".strip()


def tracks(results: Results) -> list[SegmentTrack]:
    """Every segmentation in `results`. Recordings that share a name are numbered."""
    flat, seen = [], Counter[str]()
    for position, result in enumerate([results] if isinstance(results, Segmentation | Mapping) else results):
        parts = result if isinstance(result, Mapping) else {"": result}
        if not parts or not all(isinstance(part, Segmentation) for part in parts.values()):
            raise InputError(f"Expected a model's segmentations_; got a {type(result).__name__} among them.")
        name = next(iter(parts.values())).name or f"recording {position + 1}"
        seen[name] += 1
        name += f" ({seen[name]})" * (seen[name] > 1)
        flat += [SegmentTrack(position, name, agent, part) for agent, part in parts.items()]
    if not flat:
        raise InputError("No segmentations were given.")
    return flat


def class_name(label: int, class_names: ClassNames) -> str:
    """The name of a class, or its number if it has none."""
    names = class_names if isinstance(class_names, Mapping) else dict(enumerate(class_names or ()))
    return one_line(str(names.get(int(label), ""))) or str(label)


def piece_of(name: str) -> tuple[str, int]:
    """The file's name and the first frame, for a piece between gaps such as ``walk.csv[120:400]``."""
    piece = re.fullmatch(r"(.*)\[(\d+):\d+\]", name, re.DOTALL)
    return (piece[1], int(piece[2])) if piece else (name, 0)


def one_line(text: str) -> str:
    """A user's text without the line breaks and control characters that XML, fonts and terminals refuse."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufffe\uffff]+", " ", text).strip()
