"""The data in use, how it was read, and what each model is given of it."""

import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Agent, Interaction
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording
from dynseg_lab.inputs import as_items
from dynseg_lab.results.takes import Take
from dynseg_lab.workbench.files import FileSet

COUPLED = "CoupledGPHSMM"


@dataclass(frozen=True, eq=False)
class Dataset:
    """Takes of one type.

    Attributes:
        source: The calls that gave `items`; None if they were handed over as objects.
        files, example: What was chosen, if it was files or an example that needs none.
        left_out: Why each of `files` that is not in use is not.
        titles: The columns that the files offer.
    """

    takes: list[Take]
    source: Any = None
    files: FileSet | None = None
    example: str | None = None
    left_out: Mapping[Path, str] = field(default_factory=dict)
    titles: tuple[str | int, ...] = ()

    @classmethod
    def of(cls, data: Any, source: Any = None, example: str | None = None) -> "Dataset":
        """From anything that a model's ``fit`` takes."""
        return cls([Take.of(item) for item in as_items(data)], source, example=example)

    @property
    def items(self) -> list[Any]:
        return [take.item for take in self.takes]

    @property
    def fps(self) -> float | None:
        """The rate, if the data has one."""
        return self.takes[0].fps if all(take.has_rate for take in self.takes) else None

    @property
    def title(self) -> str:
        return self.takes[0].name + f" and {len(self.takes) - 1} more" * (len(self.takes) > 1)

    @property
    def layout(self) -> tuple[Any, ...]:
        """Equal for data to which the same settings apply."""
        channels = [(motion.n_channels, motion.channels) for motion in self.takes[0].motions.values()]
        return type(self.items[0]) is Recording, round(self.fps or 0), channels

    @cached_property
    def fingerprint(self) -> str:
        """Equal for data that a model cannot tell apart, also in another folder or on another computer."""

        def content(take: Take, motion: Recording) -> Any:
            if motion.image_shape and take.file and self.files:  # decoders differ in the last bit
                return self.files.boxes.get(take.file), take.file.is_file() and take.file.stat().st_size
            return zlib.crc32(np.ascontiguousarray(motion.values).data)

        facts = [
            (take.name, take.n_frames, take.fps, [content(take, motion) for motion in take.motions.values()])
            + (() if isinstance(take.item, Recording) else take.words)
            for take in self.takes
        ]
        return f"{zlib.crc32(ascii(facts).encode()):08x}"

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

    def given_to(self, model: str) -> tuple[list[Take], str]:
        """What `model` is fitted to, and that as code over the name ``data``."""
        if model not in self.models:
            needed = (
                "two agents: a recording with its transcript, or files such as a.motion.csv and b.words.csv"
                if model == COUPLED
                else "the motion of one agent"
            )
            raise InputError(f"This model needs {needed}. Load such data, or choose another model.")
        if model == COUPLED or not self.mover:
            return self.takes, "data"
        alone = [take.alone(self.mover) for take in self.takes]
        return alone, f"[interaction[{self.mover!r}].motion for interaction in data]"

    def has_the_frames_of(self, other: "Dataset") -> bool:
        """Whether these are the same takes, perhaps read with other columns or another box."""
        ours, theirs = ([(take.name, take.n_frames) for take in data.takes] for data in (self, other))
        return ours == theirs

    def continues(self, other: "Dataset") -> bool:
        """Whether this is `other` with changes, and not other data in its place."""
        shares_a_file = self.files and other.files and set(self.files.paths) & set(other.files.paths)
        return bool(shares_a_file) or self.fingerprint == other.fingerprint
