"""Recordings, transcripts and interactions behind one face."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction, Word, words_clock
from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import UNLABELLED, Recording
from dynseg_lab.core.results import piece_of
from dynseg_lab.core.wording import counted
from dynseg_lab.datasets.flag_game import FlagGame
from dynseg_lab.inputs import agents_of
from dynseg_lab.io.words import read_words

_TRANSCRIPT_ENDINGS = ".TextGrid .textgrid .eaf .align .words.csv .words.tsv .words.txt .srt .vtt"


class FrameLabels(NamedTuple):
    """A number for each frame, or `UNLABELLED`, and the source's own text for each number."""

    numbers: Ints
    texts: dict[int, str]


@dataclass(frozen=True, eq=False)
class Take:
    """One recording, transcript or interaction. Its parts are keyed by agent; a lone agent is ``""``.

    Attributes:
        item: What a model is given.
        words: The agents' own, or those of a transcript that only serves to judge the classes.
        file, transcript: Where it was read from, and where words to judge it by are, if known.
        notes: What was done to the source.
        on_its_files_clock: False if the user gave another rate, so that a time no longer finds a frame there.
    """

    item: Any
    name: str
    n_frames: int
    fps: float
    has_rate: bool
    motions: dict[str, Recording] = field(default_factory=dict)
    words: tuple[Word, ...] = ()
    truth: dict[str, FrameLabels] = field(default_factory=dict)
    file: Path | None = None
    notes: tuple[str, ...] = ()
    on_its_files_clock: bool = True
    transcript: Path | None = None

    @classmethod
    def of(cls, item: Recording | Agent | Interaction, file: Path | None = None) -> "Take":
        agents = agents_of(item)
        motions = {name: agent.motion for name, agent in agents.items() if agent.motion is not None}
        words = tuple(sorted(word for agent in agents.values() for word in agent.words))
        clocked = item.motion if isinstance(item, Agent) else item
        fps, n_frames = words_clock(words, item.name) if clocked is None else (clocked.fps, len(clocked))
        truth = {name: _own_labels(motion) for name, motion in motions.items() if motion.truth is not None}
        if isinstance(item, FlagGame):
            texts = dict(enumerate(item.class_names))
            truth = {name: FrameLabels(part.frame_labels, texts) for name, part in item.truth.items()}
        truth = {name: labels for name, labels in truth.items() if labels.texts}
        has_rate = all(motion.has_rate for motion in motions.values())
        notes = () if clocked is None else clocked.notes
        return cls(item, item.name or "unnamed", n_frames, fps, has_rate, motions, words, truth, file, notes)

    @property
    def start_time(self) -> float:
        return next((motion.start_time for motion in self.motions.values()), 0.0)

    @property
    def video(self) -> Recording | None:
        return next((motion for motion in self.motions.values() if motion.image_shape), None)

    @property
    def contents(self) -> str:
        """What was understood of it, in one line."""
        rate = f" at {self.fps:g} fps ({self.n_frames / self.fps:.1f} s)"
        parts = [f"{self.n_frames:,} frames{rate if self.has_rate else ', no frame rate'}"]
        for name, agent in agents_of(self.item).items():
            has = [_channels(agent.motion)] if agent.motion else []
            has += [counted(len(agent.words), "word")] * bool(agent.words)
            parts.append(f"{name}: " * bool(name) + (" and ".join(has) or "nothing"))
        return "; ".join(parts)

    def alone(self, agent: str) -> "Take":
        """The motion of one agent. The words stay, to judge its classes by."""
        motion = self.motions[agent]
        truth = {"": self.truth[agent]} if agent in self.truth else {}
        return replace(self, item=motion, motions={"": motion}, truth=truth)

    def with_transcript(self, tier: str | None = None) -> "Take":
        """With the words of `transcript`, by default the one beside its file. Trouble is only a note."""
        path = self.transcript or (self.file and transcript_beside(self.file))
        if path is None or self.words:
            return self
        try:
            if not self.has_rate:
                raise InputError("Its words cannot be placed without a frame rate.")
            zero = self.start_time
            words = [Word(word.start - zero, word.stop - zero, word.text) for word in read_words(path, tier)]
        except (InputError, OSError) as error:
            return replace(self, notes=(*self.notes, f"The transcript {path.name} is not used. {error}"))
        own = tuple(word for word in words if word.stop >= 0 and word.start < self.n_frames / self.fps)
        note = f"The classes are set against the words of {path.name}, which the model does not see."
        return replace(self, words=own, transcript=path, notes=(*self.notes, note))

    def spoken(self) -> FrameLabels:
        """The word that is being said in each frame. An instant takes one frame."""
        numbers, vocabulary = np.full(self.n_frames, UNLABELLED), dict[str, int]()
        for word in self.words:
            start = round(word.start * self.fps)
            stop = max(round(word.stop * self.fps), start + 1)
            numbers[max(start, 0) : max(stop, 0)] = vocabulary.setdefault(word.text, len(vocabulary))
        return FrameLabels(numbers, dict(enumerate(vocabulary)))


def takes_of(items: Sequence[Any], files: Iterable[str | os.PathLike[str]] = ()) -> list[Take]:
    """A take for each item, which knows the one of `files` that it is named after."""
    paths = [Path(file).expanduser() for file in files]
    by_name = {name: path for path in paths for name in (path.name, path.as_posix(), f"./{path.as_posix()}")}
    names = (piece_of(item.name)[0] for item in items)
    # One animal of several is named like "mice.csv (left)".
    own = (by_name.get(name) or by_name.get(name.rpartition(" (")[0]) for name in names)
    return list(map(Take.of, items, own))


def transcript_beside(file: Path) -> Path | None:
    """The transcript of the same name, such as ``take1.TextGrid`` for ``take1.mp4``."""
    stem = re.sub(r"\.motion$", "", file.stem)
    namesakes = (file.parent / (stem + ending) for ending in _TRANSCRIPT_ENDINGS.split())
    return next((path for path in namesakes if path != file and path.is_file()), None)


def _own_labels(motion: Recording) -> FrameLabels:
    numbers = np.asarray(motion.truth)
    if numbers.dtype.kind not in "iu":  # text or fractions, given from Python
        values, positions = np.unique(numbers, return_inverse=True)
        texts = {i: str(value) for i, value in enumerate(values) if value == value and value != UNLABELLED}
        return FrameLabels(np.where(np.isin(positions, list(texts)), positions, UNLABELLED), texts)
    used = np.unique(numbers[numbers != UNLABELLED]).tolist()
    return FrameLabels(numbers, {label: motion.truth_name(label) for label in used})


def _channels(recording: Recording) -> str:
    if recording.image_shape:
        return f"{recording.image_shape[1]}×{recording.image_shape[0]} crops"
    names = ", ".join(recording.channels[:24]) + ", …" * (len(recording.channels) > 24)
    return counted(recording.n_channels, "channel") + f" ({names})" * bool(names)
