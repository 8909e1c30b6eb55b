"""The segmentation that a chain starts from."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Ints
from dynseg_lab.interaction.agent_model import estimate
from dynseg_lab.interaction.clustering import Tree, grow_tree, share_classes
from dynseg_lab.interaction.counts import UNLABELLED, tally
from dynseg_lab.interaction.encoding import Track, positions
from dynseg_lab.interaction.flow import read_flow
from dynseg_lab.interaction.gibbs import in_blocks
from dynseg_lab.interaction.pieces import Pieces
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts, concatenated, recording_of
from dynseg_lab.interaction.survey import Hints, Survey

REST, NO_REST = 0, -1


@dataclass(frozen=True, eq=False)
class Kind:
    """Agents whose pieces are comparable, and so share `count` classes.

    Attributes:
        classes: A tree to cut; or for bouts, which come grouped, the class of each.
    """

    agents: list[int]
    count: int
    classes: Tree | Ints


@dataclass(frozen=True, eq=False)
class Grouping:
    """All agents' pieces, ready to be given classes. `rest` is the class between bursts, or `NO_REST`."""

    pieces: list[Pieces]
    kinds: list[Kind]
    rest: int

    @property
    def n_classes(self) -> int:
        return sum(kind.count for kind in self.kinds) + self.rest + 1

    def cuts(
        self, step_edges: Ints, bounds: Ints, settings: Settings, rng: np.random.Generator | None
    ) -> list[Cuts]:
        """Each agent's pieces with their classes. With too few to go round, the last class is shared."""
        found, first = {}, self.rest + 1
        for kind in self.kinds:
            labels = kind.classes.labels(kind.count, rng) if isinstance(kind.classes, Tree) else kind.classes
            for agent in kind.agents:
                pieces, longest = self.pieces[agent], settings.longest
                if pieces.style == "bouts":  # A bout holds several segments, and they need room to grow.
                    usual = max(min(longest, pieces.longest // settings.stride), settings.shortest)
                    longest = usual - (usual - settings.shortest) // 3
                own, labels = np.split(labels, [len(pieces.starts)])
                own = np.minimum(first + own, settings.n_classes - 1)
                found[agent] = _in_steps(pieces, own, step_edges, bounds).split(longest)
            first += kind.count
        return [found[agent] for agent in range(len(self.pieces))]


def group_pieces(roles: list[Role], surveys: list[Survey], n_classes: int | None, hints: Hints) -> Grouping:
    """Divide the classes among the kinds of agent. Unbroken movement gets those that actions do not need."""
    pieces = [survey.pieces for survey in surveys]
    rest = REST if any(own.style == "bursts" for own in pieces) else NO_REST
    members = [
        [agent for agent, survey in enumerate(surveys) if survey.kind == kind]
        for kind in dict.fromkeys(survey.kind for survey in surveys)
    ]
    flowing = [agents for agents in members if pieces[agents[0]].style == "flow"]
    acting = [agents for agents in members if agents not in flowing]
    trees = [grow_tree(np.vstack([pieces[agent].descriptors for agent in agents])) for agents in acting]
    counts = [tree.natural_count() for tree in trees]
    if n_classes and trees:
        budget = n_classes - (rest + 1)
        counts = share_classes(trees, min(sum(counts), budget - 1) if flowing else budget)
    kinds = list(map(Kind, acting, counts, trees))
    for done, agents in enumerate(flowing):
        spare = n_classes and n_classes - Grouping(pieces, kinds, rest).n_classes
        count = None if spare is None else max(spare // (len(flowing) - done), 1)
        values = np.vstack([positions(roles[agent], surveys[agent].encoder.projection) for agent in agents])
        bounds = np.append(0, np.cumsum([roles[agent].n_frames for agent in agents]))
        flow = read_flow(values, bounds, count, hints.min_length or 1, hints.features)
        for place, agent in enumerate(agents):
            pieces[agent] = flow.pieces(pieces[agent], place * roles[agent].bounds[-1])
        kinds.append(Kind(agents, flow.n_classes, flow.tree or flow.labels))
    return Grouping(pieces, kinds, rest)


def _in_steps(pieces: Pieces, labels: Ints, step_edges: Ints, bounds: Ints) -> Cuts:
    """The labelled pieces on the clock of steps. Step i opens at `step_edges[i]`."""
    middles = (step_edges[:-1] + step_edges[1:] - 1) / 2
    starts, stops = np.searchsorted(middles, pieces.starts), np.searchsorted(middles, pieces.stops)
    edges = np.union1d(np.append(starts, stops), bounds)
    piece = recording_of(edges[:-1], starts)
    inside = (piece >= 0) & (edges[:-1] < stops[piece])
    return Cuts(edges[1:], np.where(inside, labels[piece], REST if pieces.style == "bursts" else UNLABELLED))


def completed(start: list[Cuts], tracks: list[Track], speaks: list[bool], settings: Settings) -> list[Cuts]:
    """The start; but where only excerpts have classes, the best segmentation under those classes."""
    partial = [agent for agent, cuts in enumerate(start) if (cuts.labels == UNLABELLED).any()]
    if not partial:
        return start
    start, counts = list(start), [tally(*own, settings) for own in zip(tracks, start, strict=True)]
    for agent in partial:
        classes = np.flatnonzero(counts[agent].steps[:, 0])
        model = estimate(agent, counts, classes, speaks[agent], None, settings)
        blocks = in_blocks([tracks[agent]]).blocks[0]
        start[agent] = concatenated([model.draw(block, None, None)[0] for block in blocks])
    return start


def random_cuts(bounds: Ints, shortest: int, longest: int, n_classes: int, rng: np.random.Generator) -> Cuts:
    """The paper's start: random lengths and random classes."""
    stops = np.cumsum(rng.integers(shortest, longest + 1, bounds[-1] // shortest + 1))
    stops = np.union1d(stops[stops < bounds[-1]], bounds[1:])
    return Cuts(stops, rng.integers(n_classes, size=len(stops)))
