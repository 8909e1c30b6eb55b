"""Reading sequences with a fitted hybrid system."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.linear.encoding import Encoding
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.system import LinearSystem
from dynseg_lab.linear.weighing import Weighing
from dynseg_lab.segmentation import Segmentation, order_of_appearance
from dynseg_lab.steps import block_bounds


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
        inside, first, edges = self._blocks(observations, self.weighing, weights)
        found = Labelling.likeliest(self.chain.scores(inside, first), edges).segmentations()
        return [
            Segmentation(np.minimum(one.stops * self.chain.grain, len(y)), one.labels)
            for one, y in zip(found, observations, strict=True)
        ]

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
        inside, first, edges = self._blocks(observations, Weighing(), np.ones(1))
        tables = (self.chain.scores(inside[a:b], first[a:b]) for a, b in pairwise(edges))
        return sum(semimarkov.forward(scores).log_likelihood for scores in tables)

    def _blocks(
        self, observations: list[Floats], weighing: Weighing, weights: Floats
    ) -> tuple[Floats, Floats, Ints]:
        inside, first = self.encoding.log_densities(observations, self.systems, self.restarts, weighing)
        inside, first = inside * weights, first * weights
        bounds, edges = block_bounds(list(map(len, observations)), self.chain.grain)
        if self.chain.grain > 1:
            opening = (first - inside)[bounds[:-1]]
            inside = np.add.reduceat(inside, bounds[:-1])
            first = inside + opening
        return inside, first, edges
