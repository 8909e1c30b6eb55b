"""First pieces for unbroken movement: bouts of activities, or windows of quickly switching dynamics."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dynseg_lab.bouts import find_bouts, worth
from dynseg_lab.bouts.likeness import describe
from dynseg_lab.bouts.partition import gaussian_scores
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.features.products import summed_products, triangle
from dynseg_lab.features.steps import coarsen, excerpts, find_stride, trust
from dynseg_lab.interaction.clustering import Tree, grow_tree
from dynseg_lab.interaction.memory import learn_memory, recalled
from dynseg_lab.interaction.pieces import Pieces
from dynseg_lab.interaction.smoothing import signal_shares, whitening
from dynseg_lab.interaction.spans import block_edges

# The nats by which a bout may favour its class. Frames are not independent, and classes that took them to be
# would follow every phase of a movement.
_EVIDENCE_PER_BOUT = 100.0
_WINDOWS, _MOST_WINDOWS = (32, 16, 8), 400
# In frames. A class may follow itself, so these do not limit how long it lasts.
_SEGMENTS_OF_DYNAMICS = 4, 32
_COUNTS_TO_CHOOSE_FROM = range(2, 13)
_RUN_POWER, _CLASS_POWER = 0.4, 0.2
# Windows are grouped by the very statistics that judge them, so they must win by this factor.
_MARGIN = 1.1
# The search for bouts needs about this many steps in a recording.
_FEWEST_STEPS = 32
# Classes that last longer than this, in frames, are for bouts to find: windows get no credit for it.
_LONGEST_SWITCH = 50


@dataclass(frozen=True, eq=False)
class Flow:
    """Labelled spans of recordings laid end to end. On long data they cover only excerpts.

    Attributes:
        tree: Of the windows; None for bouts.
        weight: What a step's log density should count for.
    """

    starts: Ints
    stops: Ints
    labels: Ints
    tree: Tree | None = None
    weight: float = 1.0

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @cached_property
    def run(self) -> float:
        """The mean stay in one class, in frames."""
        changes = (np.diff(self.labels) != 0) | (self.starts[1:] > self.stops[:-1])
        return float(np.sum(self.stops - self.starts) / (1 + changes.sum()))

    def pieces(self, uncut: Pieces, offset: int) -> Pieces:
        """The spans of the agent whose recordings begin at `offset`."""
        own = (self.starts >= offset) & (self.starts < offset + uncut.stops[-1])
        spans = self.starts[own] - offset, self.stops[own] - offset, np.zeros((own.sum(), 0))
        if self.tree:
            return Pieces(*spans, "windows", *_SEGMENTS_OF_DYNAMICS)
        # From one cycle to four, unless a whole bout is shorter than that.
        shortest, longest = min(2 * uncut.shortest, self.run / 4), min(2 * uncut.longest, 1.5 * self.run)
        return Pieces(*spans, "bouts", max(int(shortest), 1), max(int(longest), 2), self.weight)


def flow_period(values: Floats, velocities: Floats) -> float:
    """The period, in frames, of a sine wave with the same ratio of speed to size."""
    signal = values.var(axis=0) @ signal_shares(values)
    return float(2 * np.pi * np.sqrt(signal / (velocities.var(axis=0).sum() + 1e-12)))


def uncut_flow(bounds: Ints, period: float) -> Pieces:
    """Each recording as one piece, since where to cut depends on the number of classes."""
    nothing = np.zeros((len(bounds) - 1, 0))
    return Pieces(bounds[:-1], bounds[1:], nothing, "flow", int(period / 2), int(2 * period))


def read_flow(
    values: Floats, bounds: Ints, n_classes: int | None, min_length: int, features: str | None
) -> Flow:
    """Bouts, unless windows that are grouped by their dynamics predict the next frame clearly better."""
    if n_classes == 1:
        return Flow(bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.int64))
    bouts = None if features == "dynamics" else _bouts(values, bounds, n_classes, min_length)
    if bouts and features:
        return bouts
    judge = _Judge(values, bounds)
    lengths = dict.fromkeys(max(length, min_length) for length in _WINDOWS)
    rivals = [rival for length in lengths for rival in _windows(judge, bounds, length, n_classes)]
    if bouts:
        rivals.insert(0, (_MARGIN * judge.merit(bouts, judge.moments(bouts.starts, bouts.stops)), bouts))
    return max(rivals, key=lambda rival: rival[0])[1]


class _Judge:
    """Rates labellings by how well a linear system for each class predicts the next frame."""

    def __init__(self, values: Floats, bounds: Ints) -> None:
        steps = recalled(values, bounds, learn_memory(values, bounds))
        self.rows = np.column_stack([np.ones(len(steps)), steps])
        self.size, self.n_past = steps.shape[1], steps.shape[1] - values.shape[1]

    def moments(self, starts: Ints, stops: Ints) -> Floats:
        return summed_products(self.rows, np.column_stack([starts, stops]).ravel())[::2]

    def merit(self, flow: Flow, moments: Floats) -> float:
        """The gain over one class, less Akaike's nat for each parameter, weighed against the runs."""
        members = np.vstack([np.arange(flow.n_classes)[:, None] == flow.labels, np.ones(len(moments))])
        fits = gaussian_scores(members @ moments, self.size) - gaussian_scores(members @ moments, self.n_past)
        n_parameters = (flow.n_classes - 1) * (triangle(1 + self.size) - triangle(1 + self.n_past))
        gain = (fits[:-1].sum() - fits[-1] - n_parameters) / np.sum(flow.stops - flow.starts)
        gain -= np.log(flow.n_classes) / flow.run  # what picking the best class for each run gains on noise
        run = min(flow.run, _LONGEST_SWITCH) if flow.tree else flow.run
        return worth(gain, 1 / run, 0, _RUN_POWER) / flow.n_classes**_CLASS_POWER


def _windows(judge: _Judge, bounds: Ints, length: int, n_classes: int | None) -> Iterator[tuple[float, Flow]]:
    """Windows of one length, grouped by how the news in their frames goes with the past and with itself."""
    edges = block_edges(bounds, length)
    chosen = np.concatenate(excerpts([np.arange(len(edges) - 1)], _MOST_WINDOWS))
    starts, stops = edges[chosen], edges[chosen + 1]
    moments, news = judge.moments(starts, stops), slice(1 + judge.n_past, None)
    logs = describe(moments, judge.size, with_mean=True).reshape(len(chosen), 1 + judge.size, -1)[:, news]
    logs[..., news] /= np.sqrt(2)  # This block holds each product twice.
    tree = grow_tree(logs.reshape(len(chosen), -1))
    for count in [n_classes] if n_classes else _COUNTS_TO_CHOOSE_FROM:
        flow = Flow(starts, stops, np.unique(tree.labels(count), return_inverse=True)[1], tree)
        yield judge.merit(flow, moments), flow


def _bouts(values: Floats, bounds: Ints, n_classes: int | None, min_length: int) -> Flow | None:
    recordings = np.split(values, bounds[1:-1])
    stride = min(find_stride(recordings), max(len(values) // len(recordings) // _FEWEST_STEPS, 1))
    steps = [coarsen(recording, stride) for recording in recordings]
    changes = [np.diff(own, axis=0, prepend=own[:1]) for own in steps]
    white = whitening(np.vstack(changes)).T
    bouts = find_bouts(steps, [trust(own @ white) for own in changes], n_classes, min_length / stride, np.inf)
    if bouts is None:
        return None
    spans = bouts.intervals
    first, last = bounds[spans.sequences], bounds[spans.sequences + 1]
    starts, stops = first + stride * spans.starts, np.minimum(first + stride * spans.stops, last)
    evidence = max(bouts.gain * bouts.length, _EVIDENCE_PER_BOUT)
    return Flow(starts, stops, bouts.labels, weight=_EVIDENCE_PER_BOUT / evidence)
