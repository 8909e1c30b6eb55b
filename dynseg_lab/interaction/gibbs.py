"""The blocked Gibbs sampler (equations 13 to 18), for one agent or two."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.interaction import coupling
from dynseg_lab.interaction.agent_model import AgentModel, estimate
from dynseg_lab.interaction.counts import Counts, tally
from dynseg_lab.interaction.coupling import Coupling, PartnerView
from dynseg_lab.interaction.encoding import Track
from dynseg_lab.interaction.settings import Settings
from dynseg_lab.interaction.spans import Cuts, concatenated

# Short recordings are scored together, up to about this many steps.
_BLOCK_STEPS = 4096
_DECODING_ROUNDS = 2


@dataclass(frozen=True, eq=False)
class Corpus:
    """The recordings in blocks: ``blocks[agent][block]``. `edges` holds the blocks' edges, in steps."""

    blocks: list[list[Track]]
    edges: Ints
    bounds: Ints

    def divide(self, cuts: Cuts) -> list[Cuts]:
        return [cuts.between(first, stop) for first, stop in pairwise(self.edges)]


def in_blocks(tracks: list[Track], *, one_by_one: bool = False) -> Corpus:
    bounds = tracks[0].bounds
    groups = np.arange(len(bounds) - 1) if one_by_one else bounds[:-1] // _BLOCK_STEPS
    firsts = np.append(np.unique(groups, return_index=True)[1], len(groups))
    return Corpus(
        [[track.part(*ends) for ends in pairwise(firsts)] for track in tracks], bounds[firsts], bounds
    )


@dataclass(frozen=True, eq=False)
class Links:
    """For each segment of one agent: its lag in steps, and the partner's class there."""

    lags: Ints
    partners: Ints


class Chain:
    """A segmentation of every recording of every agent, and the statistics that go with it."""

    def __init__(self, corpus: Corpus, start: list[Cuts], speaks: list[bool], settings: Settings) -> None:
        self.corpus, self.speaks, self.settings = corpus, speaks, settings
        self.agents = range(len(start))
        self.cuts = [corpus.divide(cuts) for cuts in start]
        self.counts = [
            [tally(track, cuts, settings) for track, cuts in zip(tracks, divided, strict=True)]
            for tracks, divided in zip(corpus.blocks, self.cuts, strict=True)
        ]
        self.totals = [sum(counts[1:], counts[0]) for counts in self.counts]
        self.links: dict[int, list[Floats]] = {}

    def segments(self) -> list[Cuts]:
        return [concatenated(cuts) for cuts in self.cuts]

    def sweep(self, rng: np.random.Generator) -> Iterator[float]:
        """Redraw every block of each agent in turn, yielding each one's log-likelihood.

        The paper takes a recording out of the statistics before redrawing it. The default redraws all from
        the same statistics, since a class that lives in one recording would vanish with it.
        """
        leave_out = self.settings.paper and len(self.corpus.edges) > 2
        for agent in self.agents:
            views = self.views(agent) if self.settings.coupled else None
            model = None if leave_out else self.model(agent, views)
            for block, track in enumerate(self.corpus.blocks[agent]):
                current = model or self.model(agent, views, without=block)
                view = views[block] if views else None
                cuts, log_likelihood = current.draw(track, view, rng)
                if view and current.coupling:
                    links = draw_links(current.coupling, cuts, view, rng)
                    self.links[agent][block] = self._count(cuts, links)
                counts = tally(track, cuts, self.settings)
                self.totals[agent] += counts - self.counts[agent][block]
                self.cuts[agent][block], self.counts[agent][block] = cuts, counts
                yield log_likelihood

    def views(self, agent: int) -> list[PartnerView]:
        """What `agent` sees of its partner in each block."""
        pairs = zip(self.cuts[1 - agent], self.corpus.blocks[agent], strict=True)
        return [PartnerView(cuts, track.bounds, self.settings.max_lag) for cuts, track in pairs]

    def model(self, agent: int, views: list[PartnerView] | None, without: int | None = None) -> AgentModel:
        """The agent's parameters, from all blocks or from all but one."""
        counts: list[Counts] = list(self.totals)
        classes = np.arange(self.settings.n_classes)
        if not self.settings.paper:
            classes = np.flatnonzero(counts[agent].steps[:, 0])
        if without is not None:
            counts[agent] -= self.counts[agent][without]
        linked = self.coupling(agent, views, without)[0] if views else None
        return estimate(agent, counts, classes, self.speaks[agent], linked, self.settings)

    def coupling(
        self, agent: int, views: list[PartnerView], without: int | None = None
    ) -> tuple[Coupling, Bools]:
        """The agent's coupling to its partner, and which of its classes depend on the partner at all."""
        settings, n_classes = self.settings, self.settings.n_classes
        shares = self.totals[1 - agent].steps.sum(axis=1) / self.corpus.edges[-1]
        unlinked = np.zeros((n_classes, n_classes))
        if settings.paper:
            prior, informative = coupling.paper_coupling(unlinked, settings), np.ones(n_classes, bool)
        else:
            labels = np.concatenate([cuts.labels for cuts in self.cuts[agent]])
            seen = np.vstack(list(map(PartnerView.around_ends, views, self.cuts[agent])))
            lags, informative = coupling.find_lags(labels, seen, shares, settings.rest)
            prior = Coupling(lags, unlinked + 1)
        if agent not in self.links:
            pairs = zip(self.cuts[agent], views, strict=True)
            self.links[agent] = [
                self._count(cuts, draw_links(prior, cuts, view, None)) for cuts, view in pairs
            ]
        links = sum((links for block, links in enumerate(self.links[agent]) if block != without), unlinked)
        if settings.paper:
            return coupling.paper_coupling(links, settings), informative
        return coupling.learned_coupling(links, prior.lags, shares, settings), informative

    def relink(self, agent: int, views: list[PartnerView], rng: np.random.Generator | None) -> Links:
        """Redraw the agent's lags alone."""
        linked = self.coupling(agent, views)[0]
        drawn = [
            draw_links(linked, cuts, view, rng) for cuts, view in zip(self.cuts[agent], views, strict=True)
        ]
        self.links[agent] = list(map(self._count, self.cuts[agent], drawn))
        return Links(np.concatenate([d.lags for d in drawn]), np.concatenate([d.partners for d in drawn]))

    def _count(self, cuts: Cuts, links: Links) -> Floats:
        return coupling.count_links(cuts.labels, links.partners, self.settings.n_classes)


def draw_links(linked: Coupling, cuts: Cuts, view: PartnerView, rng: np.random.Generator | None) -> Links:
    """Each segment's lag, given the segmentation; the likeliest if there is no `rng`."""
    seen = view.around_ends(cuts)
    columns = linked.draw_lags(cuts.labels, seen, rng)
    return Links(columns - view.n_lags // 2, seen[np.arange(len(seen)), columns])


def decode(models: list[AgentModel], corpus: Corpus, settings: Settings) -> list[Cuts]:
    """The best segmentation of each agent alone, then of each given the other's, in turn."""
    found: list[list[Cuts]] = [[] for _ in models]
    for tracks in zip(*corpus.blocks, strict=True):
        cuts = [model.draw(track, None, None)[0] for model, track in zip(models, tracks, strict=True)]
        for agent in [0, 1] * _DECODING_ROUNDS if settings.coupled else []:
            view = PartnerView(cuts[1 - agent], tracks[agent].bounds, settings.max_lag)
            cuts[agent] = models[agent].draw(tracks[agent], view, None)[0]
        for agent, own in enumerate(cuts):
            found[agent].append(own)
    return [concatenated(parts) for parts in found]
