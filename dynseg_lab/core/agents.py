"""Two people on one clock: what each of them says and how each of them moves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from dynseg_lab.core.errors import InputError, check_count, check_number
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording

WORDS_ONLY_FPS = 10.0


@dataclass(frozen=True, order=True)
class Word:
    """One spoken word from `start` to `stop`, in seconds. An instant has ``stop == start``."""

    start: float
    stop: float
    text: str

    def __post_init__(self) -> None:
        check_number(f"The start of the word {self.text!r}", self.start)
        check_number(f"The stop of the word {self.text!r}", self.stop, least=self.start)
        object.__setattr__(self, "start", float(self.start))
        object.__setattr__(self, "stop", float(self.stop))
        object.__setattr__(self, "text", str(self.text))


def in_time_order(words: Iterable[Word]) -> list[Word]:
    """Words that share their times stay in the order given, and do not turn alphabetical."""
    return sorted(words, key=lambda word: (word.start, word.stop))


@dataclass(frozen=True, eq=False, repr=False)
class Agent:
    """One party to an interaction, with motion, words or both.

    Attributes:
        name: The role, such as "performer". It identifies the agent across interactions.
        motion: The movement, if any.
        words: Words, or (start, stop, text) triples, on the motion's clock. They are kept in time order.
    """

    name: str
    motion: Recording | None = None
    words: tuple[Word, ...] = ()

    def __post_init__(self) -> None:
        words = in_time_order(word if isinstance(word, Word) else Word(*word) for word in self.words)
        object.__setattr__(self, "words", tuple(words))
        if isinstance(self.motion, list) and len(self.motion) == 1:  # as `resample` gives it
            object.__setattr__(self, "motion", self.motion[0])
        if self.motion is not None and not isinstance(self.motion, Recording):
            raise InputError(
                f"The motion of {self.name} is a {type(self.motion).__name__}, which has no frame rate. "
                "Give Recording(values, fps)."
            )

    def __repr__(self) -> str:
        parts = [f"{self.motion.n_channels} channels"] if self.motion else []
        return f"Agent({', '.join([repr(self.name), *parts, f'{len(self.words)} words'])})"


@dataclass(frozen=True, eq=False, repr=False)
class Interaction:
    """Two agents on one clock. ``interaction["performer"]`` is the agent of that name.

    Attributes:
        agents: The two agents. If both move, their recordings have the same rate and length.
        name: Usually the folder's name.
        fps, n_frames: The clock: that of the motion. When nobody moves they may be given, and are
            otherwise 10 frames per second until a second after the last word.
        notes: What was done to the source, such as words clipped to the motion's time range.
    """

    agents: tuple[Agent, ...]
    name: str = ""
    fps: float = field(default=0.0, kw_only=True)
    n_frames: int = field(default=0, kw_only=True)
    notes: tuple[str, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "agents", tuple(self.agents))
        title = self.name or "An interaction"
        if not all(isinstance(agent, Agent) for agent in self.agents):
            raise InputError(f"{title} is made of Agent objects; got {self.agents!r}.")
        if len(self.agents) != 2 or len(set(self.names)) != 2:
            raise InputError(f"{title} needs two agents with different names; got {list(self.names)}.")
        fps, n_frames = self._clock(title)
        check_size(title, n_frames, 1)
        object.__setattr__(self, "fps", fps)
        object.__setattr__(self, "n_frames", n_frames)
        clipped = [note for agent in self.agents if (note := clipping_note(agent, self.duration))]
        object.__setattr__(self, "notes", tuple(dict.fromkeys([*self.notes, *clipped])))

    def _clock(self, title: str) -> tuple[float, int]:
        motions = [agent.motion for agent in self.agents if agent.motion is not None]
        if motions:
            first, last = motions[0], motions[-1]
            if len(first) != len(last) or not np.isclose(first.fps, last.fps, rtol=1e-3):
                raise InputError(
                    f"In {title}, the agents have {len(first)} frames at {first.fps:g} fps and {len(last)} "
                    f"frames at {last.fps:g} fps. They need one clock: resample or trim one of them."
                )
            return first.fps, len(first)
        check_number("fps", self.fps, least=0)
        check_count("n_frames", self.n_frames, least=0)
        words = [word for agent in self.agents for word in agent.words]
        fps, n_frames = words_clock(words, title, self.fps or WORDS_ONLY_FPS)
        return fps, int(self.n_frames or n_frames)

    def __getitem__(self, name: str) -> Agent:
        if name not in self.names:
            raise InputError(f"{self.name or 'The interaction'} has {list(self.names)}, not {name!r}.")
        return self.agents[self.names.index(name)]

    def __len__(self) -> int:
        return self.n_frames

    def __repr__(self) -> str:
        return f"Interaction({self.name!r}, {self.agents}, {self.n_frames} frames, {self.fps:g} fps)"

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(agent.name for agent in self.agents)

    @property
    def duration(self) -> float:
        """Length in seconds."""
        return self.n_frames / self.fps


def words_clock(words: Sequence[Word], title: str, fps: float = WORDS_ONLY_FPS) -> tuple[float, int]:
    """A rate and a number of frames that last until a second after the last word."""
    if not words:
        raise InputError(f"{title} has no motion and no words. Give either or both.")
    return float(fps), int(np.ceil((max(0, *(word.stop for word in words)) + 1) * fps))


def clipping_note(agent: Agent, duration: float) -> str:
    """A sentence on the agent's words that reach outside 0 to `duration` seconds; empty if none do."""
    outside = [word for word in agent.words if word.start < 0 or word.stop > duration]
    if not outside:
        return ""
    return (
        f"{len(outside)} of {agent.name}'s {len(agent.words)} words reach outside 0 to {duration:g} s and "
        f"are clipped to that range; the first is {outside[0].text!r} at {outside[0].start:g} s."
    )
