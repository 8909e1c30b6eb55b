"""The proposer of bouts: classes that are alike throughout, and hold many cycles of an activity.

The recordings are cut at change points of their lagged covariances, at every time scale, and at each scale
the intervals are grouped.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, recording_of, runs
from dynseg_lab.features.steps import shifted, usual_period
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Candidate, Problem
from dynseg_lab.search.clustering import WardTree, average_linkage
from dynseg_lab.search.partition import block_moments, gaussian_scores, interval_scores, partition


@dataclass(frozen=True, eq=False)
class _Scale:
    """Blocks of one size. `bounds` are the recordings' edges in blocks, and `edges` the blocks' in steps."""

    edges: Ints
    bounds: Ints
    postures: Floats
    slopes: Floats
    scores: Floats

    def arbitrary_cut(self) -> float:
        """What cutting eight blocks in half usually gains."""
        last = np.arange(len(self.scores))
        last = last[last - 7 >= self.bounds[recording_of(last, self.bounds)]]
        gains = self.scores[last, 3] + self.scores[last - 4, 3] - self.scores[last, 7]
        return float(np.median(gains)) if len(last) else np.inf


def change_points(problem: Problem) -> Iterator[Candidate]:
    postures, lags = _lagged(problem)
    scales = list(_scales(problem, postures))
    noise, finest = _noise_and_finest(
        np.array([scale.arbitrary_cut() for scale in scales]), postures.shape[1]
    )
    for scale in scales[finest:]:
        for stops in _partitions(scale):
            moments = [
                np.add.reduceat(view, np.append(0, stops[:-1])) for view in (scale.postures, scale.slopes)
            ]
            for labels in _groupings(moments, lags, recording_of(stops - 1, scale.bounds), problem.n_classes):
                segments = runs(Segmentation(scale.edges[stops], labels), problem.bounds)
                chance = constants.CHANCE_PER_RUN * len(segments) + constants.CHANCE_PER_CLASS * labels.max()
                yield Candidate(segments, "change points", _gain(moments, labels) - noise * chance)


def _noise_and_finest(cuts: Floats, size: int) -> tuple[float, int]:
    """What an arbitrary cut gains on noise, and the finest scale that is worth searching, from each scale's.

    Where cuts gain no more than at a coarser scale, they find only noise or the phases of a cycle. Scales
    past a steep rise do not count: a routine of real bouts is, seen from far enough, a cycle too.
    """
    risen = np.maximum.accumulate(cuts > constants.STEEP_RISE * np.maximum(np.minimum.accumulate(cuts), size))
    below = np.where(risen, np.inf, cuts)
    noise = max(float(below.min()), 0) if np.isfinite(below.min()) else 0.0
    last_flat = max(np.flatnonzero(below <= constants.PLATEAU * noise), default=0)
    return noise, min(int(last_flat), max(len(cuts) - 2, 0))


def _lagged(problem: Problem) -> tuple[Floats, int]:
    if (lags := problem.cycle_lags) == 1:
        return problem.values, 1
    shifts = (np.arange(lags) - lags // 2) * max(1, round(usual_period(problem.sequences) / lags))
    # Near a recording's ends the nearest whole window stands in, since a padded one would look like a class.
    rows = (
        np.clip(np.arange(len(x)), -shifts[0], len(x) - 1 - shifts[-1]).clip(0) for x in problem.sequences
    )
    return np.vstack([shifted(x, shifts)[own] for x, own in zip(problem.sequences, rows, strict=True)]), lags


def _scales(problem: Problem, postures: Floats) -> Iterator[_Scale]:
    """From the shortest intervals whose spread can be measured to a few for each recording."""
    slopes = np.vstack([shifted(x, np.array([1])) - shifted(x, np.array([-1])) for x in problem.sequences])
    slopes /= np.sqrt(np.mean(slopes**2)) or 1.0
    shortest = constants.STEPS_PER_DIMENSION * postures.shape[1] / constants.BLOCKS_PER_INTERVAL[0]
    block = 2 ** int(np.ceil(np.log2(max(shortest, 2))))
    fewest = constants.BLOCKS_PER_INTERVAL[-1] * max(2, len(problem.sequences))
    while True:
        edges = block_edges(problem.bounds, block)
        views = block_moments(postures, edges), block_moments(slopes, edges)
        scores = interval_scores(views[0]) + constants.SLOPE_WEIGHT * interval_scores(views[1])
        yield _Scale(edges, np.searchsorted(edges, problem.bounds), *views, scores)
        block *= 2
        if len(postures) / block < fewest:
            return


def _partitions(scale: _Scale) -> Iterator[Ints]:
    """Ever finer partitions. The number of intervals falls roughly as the penalty rises."""
    penalty = 4.0 * scale.postures.shape[1] * scale.postures[:, 0, 0].max()
    for blocks in constants.BLOCKS_PER_INTERVAL:
        for _ in range(5):
            stops = partition(scale.scores, scale.bounds, penalty)
            excess = len(stops) * blocks / len(scale.scores)
            if abs(np.log(excess)) < 0.07 + 0.5 / len(stops):
                break
            penalty *= excess**1.3
        yield stops
        penalty *= 0.75


def _groupings(moments: list[Floats], lags: int, recordings: Ints, n_classes: int | None) -> Iterator[Ints]:
    """Two bouts of one activity differ by more than chance, so they are compared by the logarithms of their
    covariances, which ignore a bout's length, and not by likelihood."""
    sizes = moments[0][:, 0, 0]
    counts = [
        c
        for c in ([n_classes] if n_classes else range(2, constants.MOST_BOUT_CLASSES + 1))
        if c <= len(sizes)
    ]
    if not counts:
        return
    postures, slopes = _logarithms(moments[0], constants.MEAN_WEIGHT / lags**0.5), _logarithms(moments[1], 0)
    points = np.hstack([postures, constants.SLOPE_WEIGHT * slopes])
    if few := [count for count in counts if count * constants.FEW_PER_CLASS <= len(sizes)]:
        copies = np.maximum(1, np.rint(2 * sizes / sizes.mean())).astype(np.int64)
        tree = WardTree(np.repeat(points, copies, axis=0))
        yield from (
            np.unique(tree.cut(count)[np.cumsum(copies) - 1], return_inverse=True)[1] for count in few
        )
    if many := counts[len(few) :]:
        factors = np.sqrt(np.outer(sizes, sizes) / np.add.outer(sizes, sizes))
        factors[recordings[:, None] == recordings] *= constants.SAME_RECORDING
        yield from average_linkage(points, factors, many)


def _logarithms(moments: Floats, mean_weight: float) -> Floats:
    """Each interval as the flattened logarithm of its covariance, bordered by its weighted mean."""
    counts, size = moments[:, :1, :1], moments.shape[1] - 1
    products = moments / counts
    mean = products[:, 0] * np.append(1, np.full(size, mean_weight))
    products += mean[:, :, None] * mean[:, None] - products[:, :, :1] * products[:, :1]
    products[:, 1:, 1:] += (constants.VARIANCE_FLOOR + constants.SHORT_FLOOR * size / counts) * np.eye(size)
    values, axes = np.linalg.eigh(products)
    return ((axes * np.log(values)[:, None]) @ axes.mT).reshape(len(moments), -1)


def _gain(moments: list[Floats], labels: Ints) -> float:
    members = np.vstack([labels == np.arange(labels.max() + 1)[:, None], np.ones(len(labels))])
    postures, slopes = (gaussian_scores(np.tensordot(members, view, 1)) for view in moments)
    fits = postures + constants.SLOPE_WEIGHT * slopes
    return float(fits[:-1].sum() - fits[-1])
