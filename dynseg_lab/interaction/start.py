"""The segmentation that a chain starts from."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.arrays import Ints
from dynseg_lab.interaction.clustering import (
    Tree,
    average_linkage_labels,
    distinct_count,
    grow_tree,
    share_classes,
)
from dynseg_lab.interaction.flow import flow_distance
from dynseg_lab.interaction.pieces import Pieces
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts, recording_of
from dynseg_lab.interaction.survey import Survey

REST, NO_REST = 0, -1


@dataclass(frozen=True, eq=False)
class Grouping:
    """The pieces of all agents, ready to be given classes. Agents of one kind share a tree and classes."""

    pieces: list[Pieces]
    members: list[list[int]]
    trees: list[Tree]

    @property
    def rest(self) -> int:
        """The class of the frames between bursts, or `NO_REST`."""
        return REST if any(pieces.style == "bursts" for pieces in self.pieces) else NO_REST

    def class_counts(self, n_classes: int | None) -> list[int]:
        """The number of classes of each tree, rest aside."""
        if n_classes is None:
            return [
                distinct_count(tree.descriptors, flow_distance(tree.descriptors))
                if self.pieces[members[0]].style == "flow"
                else tree.natural_count()
                for members, tree in zip(self.members, self.trees, strict=True)
            ]
        return share_classes(self.trees, n_classes - (self.rest + 1))

    def cuts(
        self,
        counts: list[int],
        step_edges: Ints,
        bounds: Ints,
        settings: Settings,
        rng: np.random.Generator | None,
    ) -> list[Cuts]:
        """Each agent's pieces with their classes. With too few to go round, the last class is shared."""
        found, first = {}, self.rest + 1
        for members, tree, count in zip(self.members, self.trees, counts, strict=True):
            group = [self.pieces[member] for member in members]
            if group[0].style == "flow":
                sizes = np.concatenate([pieces.stops - pieces.starts for pieces in group])
                least = max(0.7 * group[0].longest, sizes.sum() / count / 5)
                labels = average_linkage_labels(tree.descriptors, sizes, count, least)
            else:
                labels = tree.labels(count, rng)
            longest = settings.longest
            if group[0].style == "flow":  # A stretch holds several segments, and they need room to grow.
                usual = max(min(longest, group[0].longest // settings.stride), settings.shortest)
                longest = usual - (usual - settings.shortest) // 3
            for agent, pieces in zip(members, group, strict=True):
                own, labels = np.split(labels, [len(pieces.starts)])
                own = np.minimum(first + own, settings.n_classes - 1)
                found[agent] = _in_steps(pieces, own, step_edges, bounds).split(longest)
            first += count
        return [found[agent] for agent in range(len(self.pieces))]


def group_pieces(surveys: list[Survey]) -> Grouping:
    kinds = dict.fromkeys(survey.kind for survey in surveys)
    members = [[i for i, survey in enumerate(surveys) if survey.kind == kind] for kind in kinds]
    trees = [grow_tree(np.vstack([surveys[i].pieces.descriptors for i in group])) for group in members]
    return Grouping([survey.pieces for survey in surveys], members, trees)


def _in_steps(pieces: Pieces, labels: Ints, step_edges: Ints, bounds: Ints) -> Cuts:
    """The labelled pieces on the clock of steps, with rest between them. Step i opens at `step_edges[i]`."""
    middles = (step_edges[:-1] + step_edges[1:] - 1) / 2
    starts, stops = np.searchsorted(middles, pieces.starts), np.searchsorted(middles, pieces.stops)
    edges = np.union1d(np.append(starts, stops), bounds)
    piece = recording_of(edges[:-1], starts)
    inside = (piece >= 0) & (edges[:-1] < stops[piece])
    return Cuts(edges[1:], np.where(inside, labels[piece], REST))


def random_cuts(bounds: Ints, shortest: int, longest: int, n_classes: int, rng: np.random.Generator) -> Cuts:
    """The paper's start: random lengths and random classes."""
    stops = np.cumsum(rng.integers(shortest, longest + 1, bounds[-1] // shortest + 1))
    stops = np.union1d(stops[stops < bounds[-1]], bounds[1:])
    return Cuts(stops, rng.integers(n_classes, size=len(stops)))
