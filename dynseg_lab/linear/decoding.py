"""Reading sequences with a fitted hybrid system."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation, order_of_appearance
from dynseg_lab.features.steps import block_bounds
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.linear.weighing import Weighing


@dataclass(frozen=True, eq=False)
class Decoder:
    encoding: Encoding
    systems: list[LinearSystem]
    chain: Chain
    restarts: bool
    weighing: Weighing

    def segment(self, observations: list[Floats], trust: list[Floats]) -> list[Segmentation]:
        """The best segmentation of each sequence's steps, by the weighed evidence."""
        weights = self.weighing.share * np.concatenate(trust)[:, None]
        inside, first = (weights * table for table in self._densities(observations, self.weighing))
        bounds, edges = block_bounds(list(map(len, observations)), self.chain.grain)
        blocks = Labelling.likeliest(self.chain.scores(*_summed(inside, first, bounds)), edges)
        found = Labelling(bounds[blocks.stops], blocks.labels, bounds[edges])
        return (self._sharpened(found, inside) if self.chain.grain > 1 else found).segmentations()

    def pruned(self, observations: list[Floats], trust: list[Floats]) -> tuple["Decoder", list[Segmentation]]:
        """The decoder of only the classes that occur, in order of appearance, and what it finds."""
        found = self.segment(observations, trust)
        used = order_of_appearance(one.labels for one in found)
        kept = replace(self, systems=[self.systems[c] for c in used], chain=self.chain.keeping(used))
        if len(used) < len(self.systems):  # The others' odds have risen, and may move a boundary.
            return kept.pruned(observations, trust)
        return kept, [one.relabelled(np.argsort(used)) for one in found]

    def log_likelihood(self, observations: list[Floats]) -> float:
        """The plain likelihood, summed over all segmentations."""
        bounds, edges = block_bounds(list(map(len, observations)), self.chain.grain)
        inside, first = _summed(*self._densities(observations, Weighing()), bounds)
        tables = (self.chain.scores(inside[a:b], first[a:b]) for a, b in pairwise(edges))
        return sum(semimarkov.forward(scores).log_likelihood for scores in tables)

    def _densities(self, observations: list[Floats], weighing: Weighing) -> tuple[Floats, Floats]:
        return self.encoding.log_densities(observations, self.systems, self.restarts, weighing)

    def _sharpened(self, found: Labelling, inside: Floats) -> Labelling:
        """Each change of class moved to its best step within a block, as far as the lengths allow."""
        edges, labels, grain = np.append(0, found.stops), found.labels, self.chain.grain
        shortest, longest = np.flatnonzero(self.chain.durations[0])[[0, -1]] + 1
        last = found.last
        for i in np.flatnonzero(~last[:-1] & (np.diff(labels) != 0)):
            start, at, stop = edges[i : i + 3]
            low = max(at - grain, start + shortest, stop - longest)
            high = min(at + grain, start + longest, stop - (1 if last[i + 1] else shortest))
            lead = np.cumsum(inside[low:high, labels[i]] - inside[low:high, labels[i + 1]])
            edges[i + 1] = low + np.append(0, lead).argmax()
        return replace(found, stops=edges[1:])


def _summed(inside: Floats, first: Floats, bounds: Ints) -> tuple[Floats, Floats]:
    """Tables of steps as tables of blocks."""
    if len(bounds) > len(inside):
        return inside, first
    blocks = np.add.reduceat(inside, bounds[:-1])
    return blocks, blocks + (first - inside)[bounds[:-1]]
