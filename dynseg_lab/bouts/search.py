"""Classes that last: bouts of an activity, which are alike throughout and hold many cycles of it.

The recordings are partitioned at every time scale, from a few intervals down to the shortest whose spread can
be measured. At each the intervals are grouped, and the grouping with the best `worth` is kept.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dynseg_lab.bouts import likeness, partition
from dynseg_lab.core.arrays import Floats, Ints, floats
from dynseg_lab.core.intervals import Intervals, owners
from dynseg_lab.features.products import summed_products, summed_rows
from dynseg_lab.features.steps import block_bounds, excerpts, shifted

_VELOCITY_WEIGHT = 0.5
# Three steps of 2^(1/3), after which the blocks are halved.
_BLOCKS_PER_INTERVAL = (12.7, 10.1, 8.0)
_MOST_BLOCKS, _BLOCKS_PER_CLASS = 1200, 40
_STEPS_PER_DIMENSION = 2.5
_MOST_CLASSES_TO_CHOOSE_FROM = 24
_CLASS_SHARE = 0.03
_RUN_POWER = 0.15
_CHANCE = 1.5


@dataclass(frozen=True, eq=False)
class Bouts:
    """Labelled intervals, which on long data cover only excerpts.

    Attributes:
        length: The mean run of one class, in steps.
        gain: The log-likelihood per step that the classes gain over a single one.
    """

    intervals: Intervals
    labels: Ints
    length: float
    gain: float
    worth: float

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1


def worth(gain: float, n_runs: float, n_classes: int, power: float = _RUN_POWER) -> float:
    """What a labelling is worth that gains so much log-likelihood over a single class.

    Shorter runs always gain more: quickly while they still span several true ones, then hardly at all.
    Dividing by a small power of their number finds that knee, however much the steps overstate the gain.
    Each class must add a share, because no real one is quite Gaussian and on long data every split would pay.
    """
    return float(max(gain, 0.0) * np.exp(-_CLASS_SHARE * n_classes) / (n_runs + n_classes) ** power)


def find_bouts(
    sequences: list[Floats], weights: list[Floats], n_classes: int | None, shortest: float, longest: float
) -> Bouts | None:
    """The best grouping whose mean run is from `shortest` to `longest` steps, if there is one."""
    lengths, size = list(map(len, sequences)), sequences[0].shape[1]
    slopes = np.vstack([shifted(x, np.array([1])) - shifted(x, np.array([-1])) for x in sequences])
    views = [np.vstack(sequences), slopes / (np.sqrt(np.mean(slopes**2)) or 1.0)]
    roots = np.sqrt(np.concatenate(weights))[:, None]
    views = [floats(np.hstack([roots, roots * view])) for view in views]
    coarsest = min(sum(lengths) / max(n_classes or 2, len(lengths)), longest) / _BLOCKS_PER_INTERVAL[-1]
    finest = max(max(_STEPS_PER_DIMENSION * size, shortest / 2) / _BLOCKS_PER_INTERVAL[0], 2)
    # Clips too short to cut can still be grouped whole.
    powers = np.arange(np.ceil(np.log2(finest)), max(np.log2(coarsest) // 1, np.ceil(np.log2(finest))) + 1)
    found = [
        bouts
        for block in 2 ** powers[::-1]
        for bouts in _bouts_of_blocks(views, lengths, int(block), n_classes)
        if shortest <= bouts.length <= longest and bouts.n_classes == (n_classes or bouts.n_classes)
    ]
    return max(found, key=lambda bouts: bouts.worth, default=None)


def _bouts_of_blocks(
    views: list[Floats], lengths: list[int], block: int, n_classes: int | None
) -> Iterator[Bouts]:
    size = views[0].shape[1] - 1
    bounds, edges = block_bounds(lengths, block)
    most = max(_MOST_BLOCKS, _BLOCKS_PER_CLASS * (n_classes or 0))
    runs: list[Ints] = excerpts(np.split(np.arange(edges[-1]), edges[1:-1]), most)
    chosen: Ints = np.concatenate(runs)
    joins = np.cumsum([0, *map(len, runs)])
    places, velocities = (
        np.vstack([summed_products(view, bounds[run[0] : run[-1] + 2]) for run in runs]) for view in views
    )
    scores = partition.interval_scores(places, size)
    scores += _VELOCITY_WEIGHT * partition.interval_scores(velocities, size)
    covered = int(np.sum(bounds[chosen + 1] - bounds[chosen]))
    described: dict[tuple[int, int], Floats] = {}

    for stops in _partitions(scores, joins, 4.0 * size * block):
        if len(stops) < (n_classes or 2):
            continue
        starts = np.append(0, stops[:-1])
        both = [summed_rows(rows, starts, stops, np.arange(len(stops))) for rows in (places, velocities)]
        spans = list(zip(starts.tolist(), stops.tolist(), strict=True))
        if new := [i for i, span in enumerate(spans) if span not in described]:
            place = likeness.describe(both[0][new], size, with_mean=True)
            velocity = likeness.describe(both[1][new], size, with_mean=False)
            points = np.hstack([place, _VELOCITY_WEIGHT * velocity])
            described.update(zip([spans[i] for i in new], points, strict=True))
        sources = np.searchsorted(edges, chosen[starts], side="right") - 1
        pairs = likeness.group(np.array([described[span] for span in spans]), both[0][:, 0], sources)
        shift = bounds[edges[sources]]
        intervals = Intervals(sources, bounds[chosen[starts]] - shift, bounds[chosen[stops - 1] + 1] - shift)
        opens = np.isin(starts, joins)
        counts = [n_classes] if n_classes else range(2, min(_MOST_CLASSES_TO_CHOOSE_FROM, len(stops)) + 1)
        for count in counts:
            labels = np.unique(owners(pairs[: len(stops) - count], len(stops)), return_inverse=True)[1]
            members = np.vstack([labels == np.arange(count)[:, None], np.ones(len(labels))])
            fit = (1, _VELOCITY_WEIGHT) @ partition.gaussian_scores(members @ np.array(both), size)
            gain = (fit[:-1].sum() - fit[-1]) / covered
            length = covered / np.count_nonzero(opens | (np.diff(labels, prepend=-1) != 0))
            by_chance = 0 if n_classes else _CHANCE * (count - 1) * size * (size + 1) / covered
            merit = worth(gain - by_chance, sum(lengths) / length, count)
            yield Bouts(intervals, labels, float(length), float(gain), merit)


def _partitions(scores: Floats, joins: Ints, penalty: float) -> Iterator[Ints]:
    """Ever finer partitions. The number of intervals falls roughly as the penalty rises."""
    for blocks in _BLOCKS_PER_INTERVAL:
        for _ in range(5):
            stops = partition.partition(scores, joins, penalty)
            excess = len(stops) * blocks / len(scores)
            if abs(np.log(excess)) < 0.07 + 0.5 / len(stops):
                break
            penalty *= excess**1.3
        yield stops
        penalty *= 0.75
