"""Systems for activities that last, begun from their bouts."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.bouts import find_bouts
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.features.steps import coarsen, excerpts
from dynseg_lab.linear import em, search
from dynseg_lab.linear.forward import forward_merge
from dynseg_lab.linear.hybrid import Chain
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.nearest import interval_moments
from dynseg_lab.linear.outline import SEARCH_STEPS, Outline
from dynseg_lab.linear.prior import Prior, firmer, make_prior
from dynseg_lab.linear.regime import ACTIVITIES
from dynseg_lab.linear.settings import Settings
from dynseg_lab.linear.timescale import Scale
from dynseg_lab.linear.weighing import Weighing, wary_of_glitches

# Of a mean run: its blocks, its evidence in nats, and the shortest and longest segment.
_BLOCKS, _EVIDENCE, _SHORTEST, _LONGEST = 30, 30, 0.2, 2
_FIRMNESS = 0.7


@dataclass(frozen=True, eq=False)
class Activities:
    """A labelling of the blocks of `frames`, whose segments last from `shortest` to `longest` blocks."""

    stride: int
    frames: Frames
    prior: Prior
    weighing: Weighing
    labelling: Labelling
    shortest: int
    longest: int

    def labels_at(self, frames: list[Ints]) -> list[Ints]:
        """The classes of these frames of each recording."""
        blocks = self.frames.split(self.labelling.row_labels())
        size = self.stride * self.frames.grain
        return [labels[wanted // size] for labels, wanted in zip(blocks, frames, strict=True)]

    def outline(self, given: Settings, scale: Scale) -> Outline:
        """The forward merge, at `scale`, has no part in it, and is there to be looked at."""
        frames, prior, found = self.frames, self.prior, self.labelling
        lengths = {"min_length": scale.shortest, "max_length": scale.longest_interval}
        return Outline(
            ACTIVITIES,
            self.stride,
            prior,
            found.moments(frames, prior),
            em.chain_from(found.rechunked(self.longest), self.shortest, self.longest),
            forward_merge(
                excerpts(frames.sequences, SEARCH_STEPS), prior=prior, **lengths, **given.thresholds
            ),
            search.tree_of_runs(frames, found, prior, by_shape=False),
            self.weighing,
            frames.grain,
        )


def find_activities(given: Settings, features: list[Floats], stride: int) -> Activities | None:
    """The best bouts, re-segmented by their systems; None if the data is too short to hold any."""
    sequences = [coarsen(x, stride) for x in features]
    prior = make_prior(excerpts(sequences, SEARCH_STEPS), given.preset, given.delta)
    weighing = wary_of_glitches(sequences, prior)
    weights = [weighing.trust(x) for x in sequences]
    least, most = given.steps(stride)
    bouts = find_bouts(sequences, weights, given.n_classes, least or 0, most or np.inf)
    if bouts is None:
        return None
    room = (most or np.inf) - (least or 0)
    grain = max(1, int(min(bouts.length / _BLOCKS, room / 4)))
    shortest = -(-least // grain) if least else max(2, round(_SHORTEST * bouts.length / grain))
    longest = most // grain if most else round(_LONGEST * bouts.length / grain)
    weighing = replace(weighing, share=_EVIDENCE / max(bouts.gain * bouts.length, _EVIDENCE), position=1.0)
    frames = Frames(sequences, weights=weights, grain=grain)
    prior = firmer(prior, _FIRMNESS)._replace(position_weight=weighing.position)
    moments = interval_moments(frames, bouts.intervals, bouts.labels, prior)
    chain = Chain.uniform(len(moments), shortest, longest)
    found = search.resegment(frames, moments, chain, prior, weighing.share)
    return Activities(stride, frames, prior, weighing, found, shortest, longest)
