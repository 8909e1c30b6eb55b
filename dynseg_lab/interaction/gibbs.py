"""The blocked Gibbs sampler (equations 13 to 18), for one agent or two."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import bounds_of, concatenated, divided
from dynseg_lab.features.agent_encoder import Observations
from dynseg_lab.interaction import coupling
from dynseg_lab.interaction.agent import AgentModel, estimate
from dynseg_lab.interaction.coupling import Coupling, PartnerView
from dynseg_lab.interaction.hyperparameters import Hyperparameters
from dynseg_lab.interaction.statistics import tally

# Short recordings are scored together, up to about this many steps.
_BLOCK_STEPS = 4096
_DECODING_ROUNDS, _KEPT_ENTRIES = 2, 2_000_000


class GibbsSampler:
    """A segmentation of every recording of every agent, and the statistics that go with it.

    Lists are indexed by agent and then by block, which is one recording or several short ones.
    """

    def __init__(self, seen: list[Observations], start: list[Segmentation], given: Hyperparameters) -> None:
        self.given, self.agents = given, range(len(seen))
        self.blocks = [_in_blocks(own, one_by_one=given.leave_one_out) for own in seen]
        edges = bounds_of([block.features for block in self.blocks[0]])
        self.drawn = [divided(own, edges) for own in start]
        self.statistics = [
            [tally(block, own, given) for block, own in zip(blocks, drawn, strict=True)]
            for blocks, drawn in zip(self.blocks, self.drawn, strict=True)
        ]
        self.totals = [sum(own[1:], own[0]) for own in self.statistics]
        self.links: dict[int, list[Floats]] = {}
        # One agent's model, and its table of motion, hold for as long as the draws repeat.
        self._unchanged: AgentModel | None = None
        self._table: Floats | None = None

    def segments(self) -> list[Segmentation]:
        """Each agent's segments, with the recordings laid end to end."""
        return [concatenated(own) for own in self.drawn]

    def sweep(self, rng: np.random.Generator) -> Iterator[float]:
        """Equation 13: redraw every block of each agent in turn, yielding each one's log-likelihood."""
        leave_out = self.given.leave_one_out and len(self.blocks[0]) > 1
        for agent in self.agents:
            views = self.views(agent) if self.given.coupled else None
            for block, seen in enumerate(self.blocks[agent]):
                if leave_out:
                    model = self.model(agent, views, without=block)
                elif block == 0:
                    model = self._model_for_sweep(agent, views)
                segments, log_likelihood = model.draw(seen, views[block] if views else None, rng, self._table)
                if views and model.coupling:
                    partners = model.coupling.draw_lags(segments, views[block], rng)[1]
                    self.links[agent][block] = self._count(segments, partners)
                self._replace(agent, block, segments)
                yield log_likelihood

    def views(self, agent: int) -> list[PartnerView]:
        """What `agent` sees of its partner in each block."""
        pairs = zip(self.drawn[1 - agent], self.blocks[agent], strict=True)
        return [PartnerView(partner, seen.bounds, self.given.max_lag) for partner, seen in pairs]

    def model(self, agent: int, views: list[PartnerView] | None, without: int | None = None) -> AgentModel:
        """The agent's parameters, from all blocks or from all but one."""
        totals = list(self.totals)
        classes = np.flatnonzero((totals[agent].steps[:, 0] > 0) | self.given.leave_one_out)
        if without is not None:
            totals[agent] -= self.statistics[agent][without]
        linked = self._coupling(agent, views, without) if views else None
        return estimate(agent, totals, classes, linked, self.given)

    def redraw_lags(self, agent: int, rng: np.random.Generator | None) -> tuple[Ints, Ints]:
        """Each segment's lag, with the segments as they are, and the partner's class at that lag."""
        views = self.views(agent)
        linked = self._coupling(agent, views)
        drawn = [linked.draw_lags(own, view, rng) for own, view in zip(self.drawn[agent], views, strict=True)]
        lags, partners = zip(*drawn, strict=True)
        self.links[agent] = list(map(self._count, self.drawn[agent], partners))
        return np.concatenate(lags), np.concatenate(partners)

    def _model_for_sweep(self, agent: int, views: list[PartnerView] | None) -> AgentModel:
        seen, *others = self.blocks[agent]
        if self._unchanged is None:
            self._unchanged = self.model(agent, views)
        elif (
            self._table is None
            and not others
            and len(seen.features) * self._unchanged.duration.size < _KEPT_ENTRIES
        ):
            self._table = self._unchanged.scores(seen).segment
        return self._unchanged

    def _replace(self, agent: int, block: int, segments: Segmentation) -> None:
        old = self.drawn[agent][block]
        same = np.array_equal(old.stops, segments.stops) and np.array_equal(old.labels, segments.labels)
        if not same or len(self.agents) > 1:
            self._unchanged = self._table = None
            statistics = tally(self.blocks[agent][block], segments, self.given)
            self.totals[agent] += statistics - self.statistics[agent][block]
            self.drawn[agent][block], self.statistics[agent][block] = segments, statistics

    def _coupling(self, agent: int, views: list[PartnerView], without: int | None = None) -> Coupling:
        given, drawn = self.given, self.drawn[agent]
        shares = self.totals[1 - agent].steps.sum(axis=1) / self.totals[1 - agent].steps.sum()
        if given.learn_lags:
            labels = np.concatenate([own.labels for own in drawn])
            around = np.vstack(list(map(PartnerView.around_ends, views, drawn)))
            lags = coupling.learned_lags(labels, around, shares, given.rest)
        else:
            lags = coupling.normal_lags(np.zeros(given.n_classes), given.max_lag / 2, given.max_lag)
        if agent not in self.links:
            unlinked = Coupling(lags, np.ones((given.n_classes, given.n_classes)))
            partners = [
                unlinked.draw_lags(own, view, None)[1] for own, view in zip(drawn, views, strict=True)
            ]
            self.links[agent] = list(map(self._count, drawn, partners))
        links = np.sum([own for block, own in enumerate(self.links[agent]) if block != without], axis=0)
        if given.learn_lags:
            return Coupling(lags, coupling.likelihood_ratios(links, shares, given.coupling_prior, given.rest))
        return Coupling(lags, coupling.given_partner(links, given.coupling_prior))

    def _count(self, segments: Segmentation, partners: Ints) -> Floats:
        return coupling.count_links(segments.labels, partners, self.given.n_classes)


def random_segments(bounds: Ints, given: Hyperparameters, rng: np.random.Generator) -> Segmentation:
    """The paper's start: random lengths and random classes."""
    stops = np.cumsum(rng.integers(given.shortest, given.longest + 1, bounds[-1] // given.shortest + 1))
    stops = np.union1d(stops[stops < bounds[-1]], bounds[1:])
    return Segmentation(stops, rng.integers(given.n_classes, size=len(stops)))


def decode(models: list[AgentModel], seen: list[Observations], *, coupled: bool = True) -> list[Segmentation]:
    """The best segmentation of each agent alone; then, with coupling, of each given the other's, in turn."""
    found = []
    for block in zip(*map(_in_blocks, seen), strict=True):
        best = [model.draw(own, None, None)[0] for model, own in zip(models, block, strict=True)]
        if coupled and (linked := models[0].coupling):
            for agent in [0, 1] * _DECODING_ROUNDS:
                view = PartnerView(best[1 - agent], block[agent].bounds, linked.max_lag)
                best[agent] = models[agent].draw(block[agent], view, None)[0]
        found.append(best)
    return [concatenated(parts) for parts in zip(*found, strict=True)]


def _in_blocks(seen: Observations, *, one_by_one: bool = False) -> list[Observations]:
    groups = seen.bounds[:-1] // (1 if one_by_one else _BLOCK_STEPS)
    firsts = np.unique(groups, return_index=True)[1]
    return [seen.part(first, stop) for first, stop in pairwise([*firsts, len(groups)])]
