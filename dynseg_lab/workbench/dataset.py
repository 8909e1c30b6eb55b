"""Recordings, transcripts or interactions behind one face, and what each model is given of them."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from dynseg_lab.core.agents import Agent, Interaction, Word, words_clock
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording, with_shared_truth
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.datasets import FlagGame
from dynseg_lab.inputs import agents_of
from dynseg_lab.inputs.convert import NO_RATE

COUPLED = "CoupledGPHSMM"


@dataclass(frozen=True, eq=False)
class Take:
    """One recording, transcript or interaction. Its parts are keyed by agent; a lone agent is ``""``."""

    name: str
    n_frames: int
    fps: float
    motions: dict[str, Recording] = field(default_factory=dict)
    words: tuple[Word, ...] = ()
    truth: dict[str, Segmentation] = field(default_factory=dict)

    @property
    def start_time(self) -> float:
        return next((motion.start_time for motion in self.motions.values()), 0.0)

    @property
    def video(self) -> Recording | None:
        return next((motion for motion in self.motions.values() if motion.image_shape), None)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Items of one type.

    Attributes:
        source: The calls that gave `items`; None if they were handed over as objects.
        videos: The file behind each video recording, by the recording's identity.
    """

    items: list[Any]
    source: Any = None
    videos: dict[Any, Path] = field(default_factory=dict)

    @cached_property
    def takes(self) -> list[Take]:
        plain = all(isinstance(item, Recording) for item in self.items)
        return [_take(item) for item in (with_shared_truth(self.items) if plain else self.items)]

    @property
    def fps(self) -> float | None:
        """The rate, if the data has one."""
        rate = max(take.fps for take in self.takes)
        return None if rate == NO_RATE else rate

    @property
    def title(self) -> str:
        return self.takes[0].name + f" and {len(self.takes) - 1} more" * (len(self.takes) > 1)

    @property
    def time_label(self) -> str:
        return "time (s)" if self.fps else "frame"

    @property
    def layout(self) -> tuple[Any, ...]:
        """Equal for data to which the same settings apply."""
        channels = [(motion.n_channels, motion.channels) for motion in self.takes[0].motions.values()]
        return type(self.items[0]) is Recording, round(self.fps or 0), channels

    @property
    def mover(self) -> str:
        """The agent of an interaction whom a model for one agent studies: the last that moves."""
        return ["", *self.takes[0].motions][-1]

    @property
    def models(self) -> list[str]:
        """The models that can take this data, the most suitable first."""
        single = ["HDS", "GPHSMM"] if self.takes[0].motions else []
        if isinstance(self.items[0], Interaction):
            return [COUPLED, *single]
        return ["GPHSMM"] if isinstance(self.items[0], Agent) else single

    def given_to(self, model: str) -> tuple[list[Any], str]:
        """What `model` is fitted to, and that as code over the name ``data``."""
        if model not in self.models:
            needed = (
                "two agents: a recording with its transcript, or files such as a.motion.csv and b.words.csv"
                if model == COUPLED
                else "the motion of one agent"
            )
            raise InputError(f"This model needs {needed}. Load such data, or choose another model.")
        if model == COUPLED or not self.mover:
            return self.items, "data"
        motions = [item[self.mover].motion for item in self.items]
        return motions, f"[interaction[{self.mover!r}].motion for interaction in data]"

    def truth_for(self, model: str) -> list[Any] | None:
        """True segmentations shaped like `model`'s, if every take has them."""
        if model == COUPLED:
            found: list[Any] = [take.truth or None for take in self.takes]
        else:
            found = [take.truth.get(self.mover) for take in self.takes]
        return None if any(truth is None for truth in found) else found


def _take(item: Recording | Agent | Interaction) -> Take:
    agents = agents_of(item)
    motions = {name: agent.motion for name, agent in agents.items() if agent.motion is not None}
    words = tuple(sorted(word for agent in agents.values() for word in agent.words))
    clocked = item.motion if isinstance(item, Agent) else item
    fps, n_frames = words_clock(words, item.name) if clocked is None else (clocked.fps, len(clocked))
    truth = {
        name: Segmentation.from_frame_labels(motion.truth, fps)
        for name, motion in motions.items()
        if motion.truth is not None
    }
    return Take(
        item.name or "unnamed",
        n_frames,
        fps,
        motions,
        words,
        item.truth if isinstance(item, FlagGame) else truth,
    )
