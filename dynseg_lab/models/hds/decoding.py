"""Reading sequences with a fitted hybrid system."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from dynseg_lab import semimarkov
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation, order_of_appearance
from dynseg_lab.core.spans import block_edges, divided, is_last
from dynseg_lab.linear.hybrid import Chain, in_blocks
from dynseg_lab.linear.likelihood import log_densities
from dynseg_lab.linear.system import LinearSystem, Systems
from dynseg_lab.linear.tempering import Tempering
from dynseg_lab.models.hds.encoding import Encoding


@dataclass(frozen=True, eq=False)
class Decoder:
    encoding: Encoding
    systems: list[LinearSystem]
    chain: Chain
    restarts: bool
    tempering: Tempering

    def segment(self, observations: list[Floats]) -> list[Segmentation]:
        """The best segmentation of each sequence's steps, by the tempered likelihood."""
        weights = self.tempering.share * np.concatenate(
            list(map(self.tempering.robust_weights, observations))
        )
        bounds, inside, first = self._densities(observations, self.tempering)
        inside, first = weights[:, None] * inside, weights[:, None] * first
        edges = block_edges(bounds, self.chain.grain)
        scores = self.chain.scores(*in_blocks(inside, first, edges))
        stops, labels, _ = semimarkov.draw_each(scores, np.searchsorted(edges, bounds), None)
        found = Segmentation(edges[stops], labels)
        return divided(self._sharpened(found, bounds, inside) if self.chain.grain > 1 else found, bounds)

    def pruned(self, observations: list[Floats]) -> tuple["Decoder", list[Segmentation]]:
        """The decoder of only the classes that occur, in order of appearance, and what it finds."""
        found = self.segment(observations)
        used = order_of_appearance(one.labels for one in found)
        kept = replace(self, systems=[self.systems[c] for c in used], chain=self.chain.keeping(used))
        if len(used) < len(self.systems):  # The others' odds have risen, and may move a boundary.
            return kept.pruned(observations)
        return kept, [one.relabelled(np.argsort(used)) for one in found]

    def log_likelihood(self, observations: list[Floats]) -> float:
        """The plain likelihood, summed over all segmentations."""
        bounds, inside, first = self._densities(observations, Tempering())
        edges = block_edges(bounds, self.chain.grain)
        inside, first = in_blocks(inside, first, edges)
        tables = (
            self.chain.scores(inside[a:b], first[a:b]) for a, b in pairwise(np.searchsorted(edges, bounds))
        )
        return sum(semimarkov.forward(scores).log_likelihood for scores in tables)

    def _densities(self, observations: list[Floats], tempering: Tempering) -> tuple[Ints, Floats, Floats]:
        steps, systems = self.encoding.steps(observations), self.encoding.through_H(Systems.of(self.systems))
        return steps.bounds, *log_densities(steps, systems, self.restarts, tempering)[:2]

    def _sharpened(self, found: Segmentation, bounds: Ints, inside: Floats) -> Segmentation:
        """Each change of class moved to its best step within a block, as far as the lengths allow."""
        edges, labels, grain = np.append(0, found.stops), found.labels, self.chain.grain
        shortest, longest = np.flatnonzero(self.chain.durations[0])[[0, -1]] + 1
        last = is_last(found, bounds)
        for i in np.flatnonzero(~last[:-1] & (np.diff(labels) != 0)):
            start, at, stop = edges[i : i + 3]
            low = max(at - grain, start + shortest, stop - longest)
            high = min(at + grain, start + longest, stop - (1 if last[i + 1] else shortest))
            lead = np.cumsum(inside[low:high, labels[i]] - inside[low:high, labels[i + 1]])
            edges[i + 1] = low + np.append(0, lead).argmax()
        return Segmentation(edges[1:], labels)
