"""Setting a quarter of the data aside, to score a model on what it has not seen."""

from dataclasses import replace
from typing import TypeVar

from dynseg_lab.agents import Agent, Interaction, Word
from dynseg_lab.recording import Recording

Item = TypeVar("Item", Recording, Interaction)


def hold_out(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """(training, held out): every fourth item, or with fewer than four, the last quarter of each."""
    if len(items) >= 4:
        return [item for index, item in enumerate(items) if index % 4 != 3], items[3::4]
    cuts = [(item, len(item) * 3 // 4) for item in items]
    return [_part(item, 0, cut) for item, cut in cuts], [_part(item, cut, len(item)) for item, cut in cuts]


def _part(item: Item, start: int, stop: int) -> Item:
    if isinstance(item, Recording):
        return item[start:stop]
    begin, end = start / item.fps, stop / item.fps
    agents = [
        Agent(
            agent.name,
            None if agent.motion is None else agent.motion[start:stop],
            tuple(
                Word(w.start - begin, w.stop - begin, w.text) for w in agent.words if begin <= w.start < end
            ),
        )
        for agent in item.agents
    ]
    return replace(item, agents=tuple(agents), n_frames=stop - start, notes=())
