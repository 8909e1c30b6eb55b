"""Setting a quarter of the data aside, to score a model on what it has not seen."""

from typing import Any, TypeVar

from dynseg_lab.core.agents import WORDS_ONLY_FPS, Agent, Interaction, Word
from dynseg_lab.core.recording import Recording

_TRAINING = 0.75

Item = TypeVar("Item", Recording, Agent, Interaction)


def hold_out(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """(training, held out): every fourth item, or with fewer than four, the last quarter of each."""
    if len(items) >= 4:
        return [item for index, item in enumerate(items) if index % 4 != 3], items[3::4]
    return [_part(item, 0, _TRAINING) for item in items], [_part(item, _TRAINING, 1) for item in items]


def _part(item: Recording | Agent | Interaction, begin: float, end: float) -> Any:
    """From the share `begin` of the item to the share `end`."""
    if isinstance(item, Recording):
        return item[int(begin * len(item)) : int(end * len(item))]
    if isinstance(item, Agent):
        spoken = int(WORDS_ONLY_FPS * max((word.stop for word in item.words), default=0)) + 1
        n_frames, fps = (len(item.motion), item.motion.fps) if item.motion else (spoken, WORDS_ONLY_FPS)
        return _agent_part(item, int(begin * n_frames), int(end * n_frames), fps)
    start, stop = int(begin * len(item)), int(end * len(item))
    agents = tuple(_agent_part(agent, start, stop, item.fps) for agent in item.agents)
    return Interaction(agents, item.name, fps=item.fps, n_frames=stop - start)


def _agent_part(agent: Agent, start: int, stop: int, fps: float) -> Agent:
    zero = start / fps
    words = [Word(w.start - zero, w.stop - zero, w.text) for w in agent.words if zero <= w.start < stop / fps]
    return Agent(agent.name, None if agent.motion is None else agent.motion[start:stop], tuple(words))
