"""A first cut of an agent's recordings, before any model: pieces, and a description of each to cluster by.

Motion is read in one of three ways: as shapes with a jump between them, as bursts with rests between them,
or as an unbroken flow whose character changes now and then. See also `bursts` and `flow`.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.interaction.smoothing import signal_shares, white_noise
from dynseg_lab.interaction.spans import block_means, covered

_PHASES = 8


@dataclass(frozen=True, eq=False)
class Pieces:
    """Spans of the recordings laid end to end.

    Attributes:
        descriptors: (pieces, n), close together for pieces that are alike.
        style: "bursts", with rest in the frames between them; "shapes", which leave no gaps; or
            "flow", whole recordings that `flow` goes on to cut into "bouts" or "windows".
        shortest, longest: The range of segment lengths that they suggest.
        weight: The most that a step's log density should count for.
    """

    starts: Ints
    stops: Ints
    descriptors: Floats
    style: str
    shortest: int
    longest: int
    weight: float = 1.0


def burst_pieces(starts: Ints, stops: Ints, descriptors: Floats) -> Pieces:
    short, long = np.quantile(stops - starts, [0.1, 0.95])
    return Pieces(starts, stops, descriptors, "bursts", max(1, round(short / 3)), int(1.5 * long) + 1)


def find_jumps(values: Floats, bounds: Ints, min_length: int | None) -> Ints | None:
    """The frames at which the motion jumps, if it has sudden jumps that stand clear of its usual steps."""
    steps = np.diff(values, axis=0, prepend=values[:1])
    steps[bounds[:-1]] = 0
    sizes = np.sqrt(np.einsum("td,td->t", steps, steps))
    usual = np.median(sizes)
    threshold = usual + max(3 * 1.48 * np.median(np.abs(sizes - usual)), 0.05)
    reach = max(2, (min_length or 0) // 2)
    jumps = np.flatnonzero(sizes > threshold)
    jumps = jumps[sizes[jumps] == sliding_window_view(np.pad(sizes, reach), 2 * reach + 1).max(axis=1)[jumps]]
    if len(jumps) < 2:
        return None
    # A quick movement carries on over the neighbouring frames, and a glitch comes straight back.
    excess = np.append(sizes**2 - usual**2, [0, 0])
    sudden = excess[np.add.outer(jumps, [-2, -1, 1, 2])].sum(axis=1) < 0.4 * excess[jumps]
    weights = sizes[jumps] - threshold
    typical = np.average(sizes[jumps], weights=weights)
    if np.average(sudden, weights=weights) < 0.7 or typical < 1.25 * threshold:
        return None
    return jumps[(sizes[jumps] > typical / 4) & (sudden | (sizes[jumps] > typical / 2))]


def shape_pieces(values: Floats, bounds: Ints, jumps: Ints) -> Pieces | None:
    """The pieces between jumps, unless they are too short or too wiggly to be single shapes."""
    edges = np.union1d(jumps, bounds)
    starts, lengths = edges[:-1], np.diff(edges)
    short, usual, long = np.quantile(lengths, [0.1, 0.5, 0.9])
    if usual < 3:
        return None
    if wiggle(values, starts, edges[1:]) > 0.15:
        return None
    shortest, longest = max(1, int(0.6 * max(short, usual / 3))), int(1.3 * min(long, 2 * usual)) + 1
    return Pieces(starts, edges[1:], opening_shapes(values, starts, lengths), "shapes", shortest, longest)


def wiggle(values: Floats, starts: Ints, stops: Ints) -> float:
    """The share of the signal's variance that a coarse outline of each span misses; 0 for short spans."""
    lengths = stops - starts
    if np.average(lengths, weights=lengths) <= 4 * _PHASES:
        return 0.0
    blocks = np.union1d(
        starts[:, None] + lengths[:, None] * np.arange(_PHASES + 1) // _PHASES, [0, len(values)]
    )
    outline = np.repeat(block_means(values, blocks), np.diff(blocks), axis=0)
    missed = (values - outline)[covered(starts, stops, len(values))].var(axis=0).sum()
    noise = np.sum(white_noise(values) ** 2)
    return float((missed - noise) / max(values.var(axis=0).sum() - noise, 1e-9))


def opening_shapes(values: Floats, starts: Ints, lengths: Ints) -> Floats:
    """The first part of each span, step by step from its start, as the model will compare them."""
    opening = np.minimum(np.arange(int(0.75 * np.median(lengths)) + 1), lengths[:, None] - 1)
    edges = np.unique(np.linspace(0, opening.shape[1], _PHASES + 1).astype(int))
    phases = np.add.reduceat(values[starts[:, None] + opening], edges[:-1], axis=1)
    return (phases / np.diff(edges)[:, None]).reshape(len(starts), -1)


def burst_shapes(values: Floats, starts: Ints, stops: Ints) -> Floats:
    """The path of each span from where it starts, on a common time base, with a mean square length of 1."""
    signal = np.sqrt(signal_shares(values))
    edges = starts[:, None] + np.linspace(0, 1, _PHASES + 1) * (stops - starts)[:, None]
    first = edges[:, :-1].astype(np.int64)
    last = np.maximum(edges[:, 1:].astype(np.int64), first + 1)
    running = np.vstack([np.zeros(values.shape[1]), np.cumsum(values * signal, axis=0)])
    phases = (running[last] - running[first]) / (last - first)[..., None]
    paths = (phases[:, 1:] - phases[:, :1]).reshape(len(starts), -1)
    return paths / (np.sqrt((paths**2).sum(axis=1).mean()) + 1e-9)
