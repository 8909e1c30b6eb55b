"""Nearest merge (Algorithm 2, equations 7 to 11): pool the two closest systems until one is left."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats, kernel
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.intervals import Intervals, owners
from dynseg_lab.inputs import Data
from dynseg_lab.linear.forward import forward_merge
from dynseg_lab.linear.identification import Prior, identify_each, state_sequences
from dynseg_lab.linear.likelihood import coefficients, flattened
from dynseg_lab.linear.prior import make_prior
from dynseg_lab.linear.statistics import Moments, Steps

MAX_INTERVALS = 3000


@dataclass(frozen=True, eq=False)
class MergeTree:
    """Every step of a nearest merge of K intervals. A system is named after its earliest interval.

    Attributes:
        pairs: (K − 1, 2) the systems joined by each merge; the first lives on.
        costs: (K − 1,) what each merge minimised: the distance, by default weighted by nᵢnⱼ/(nᵢ + nⱼ).
        H: (K + 1,) ``H[N]`` is equation 10 with N systems left.
        history: (2K − 1, K) the starting distances, then the merged system's new row after each merge.
    """

    intervals: Intervals
    pairs: Ints
    costs: Floats
    H: Floats
    history: Floats

    def __len__(self) -> int:
        return len(self.intervals)

    def systems(self, n: int) -> Ints:
        """The name of each interval's system when `n` are left."""
        check_count("n", n)
        if n > len(self):
            raise InputError(f"There are {len(self)} intervals, so there cannot be {n} systems.")
        return owners(self.pairs[: len(self) - n], len(self))

    def cut(self, n: int) -> Ints:
        """Each interval's class when `n` are left, numbered by first appearance."""
        return np.unique(self.systems(n), return_inverse=True)[1]

    def shares(self, n: int) -> Floats:
        """P(i) of equation 10: each class's share of the frames."""
        return np.bincount(self.cut(n), self.intervals.lengths) / self.intervals.lengths.sum()

    def distances(self, n: int) -> Floats:
        """(n, n) equation 9 between the classes of ``cut(n)``, in nats per frame."""
        left, done = np.unique(self.systems(n)), len(self) - n
        latest = np.arange(len(self))
        np.maximum.at(latest, self.pairs[:done, 0], len(self) + np.arange(done))
        rows = self.history[np.ix_(latest[left], left)]
        return np.where(latest[left, None] >= latest[left], rows, rows.T)

    def gains(self) -> Floats:
        """``gains()[N]`` is H(N + 1) − H(N), for N from 1 to K − 1."""
        return np.diff(self.H)

    def candidates(self, low: int = 2, high: int = 10) -> list[int]:
        """The N from `low` to `high` where H(N + 1) − H(N) is a local minimum, lowest first (equation 11)."""
        gains = np.append(self.gains(), np.inf)
        span = range(max(low, 1), min(high, len(self) - 1) + 1)
        minima = [n for n in span if (n == 1 or gains[n] < gains[n - 1]) and gains[n] <= gains[n + 1]]
        return sorted(minima, key=lambda n: gains[n])

    def coordinates(self, n: int, previous: Floats | None = None) -> Floats:
        """(K, 2) each interval at its system's place on a classical MDS map of `n` systems (figure 7).

        A divergence behaves as a squared distance, so the map shows its root. Given `previous`
        coordinates, the map is turned and shifted to lie as near them as it can.
        """
        import scipy.linalg

        squares = np.maximum(self.distances(n), 0)
        centred = squares.mean(axis=0) + squares.mean(axis=1)[:, None] - squares.mean() - squares
        values, vectors = scipy.linalg.eigh(centred / 2, subset_by_index=(max(n - 2, 0), n - 1))
        points = np.zeros((n, 2))
        points[:, : len(values)] = (vectors * np.sqrt(np.maximum(values, 0)))[:, ::-1]
        points = points[self.cut(n)]
        if previous is None:
            return points
        points -= points.mean(axis=0)
        turn, _ = scipy.linalg.orthogonal_procrustes(points, previous - previous.mean(axis=0))
        return points @ turn + previous.mean(axis=0)

    def linkage(self) -> Floats:
        """The tree as ``scipy.cluster.hierarchy`` takes it, with heights that never fall."""
        nodes, counts, rows = np.arange(len(self)), np.ones(len(self)), []
        for merge, ((i, j), height) in enumerate(
            zip(self.pairs, np.maximum.accumulate(self.costs), strict=True)
        ):
            counts[i] += counts[j]
            rows.append((nodes[i], nodes[j], max(height, 0), counts[i]))
            nodes[i] = len(self) + merge
        return np.array(rows, dtype=np.float64).reshape(-1, 4)


def nearest_merge(
    states: Data,
    intervals: Intervals | None = None,
    *,
    preset: str = "default",
    delta: float | None = None,
    weighted: bool | None = None,
) -> MergeTree:
    """The whole merge tree over `intervals` of (frames, n) states, or of a list of them.

    Args:
        intervals: By default, those of `forward_merge`.
        preset, delta: As in `ForwardMerger`.
        weighted: Weigh distances by nᵢnⱼ/(nᵢ + nⱼ), so that odd short intervals do not survive as classes.
            None follows the preset: the paper does not.
    """
    sequences = state_sequences(states)
    prior = make_prior(sequences, preset, delta)
    if intervals is None:
        intervals = forward_merge(sequences, prior=prior).intervals
    sizes = np.array([len(x) for x in sequences])
    inside = len(intervals) and np.isin(intervals.sequences, range(len(sizes))).all()
    if (
        not inside
        or (
            (intervals.starts < 0) | (intervals.lengths < 1) | (intervals.stops > sizes[intervals.sequences])
        ).any()
    ):
        raise InputError("Each interval must hold at least one frame and lie inside its sequence.")
    if prior.offset:
        mean = np.vstack(sequences).mean(axis=0)
        sequences = [x - mean for x in sequences]
    prior = prior if weighted is None else replace(prior, by_size=bool(weighted))
    return merge_tree(Steps.of(sequences), intervals, prior)


def merge_tree(steps: Steps, intervals: Intervals, prior: Prior) -> MergeTree:
    if len(intervals) > MAX_INTERVALS:
        raise InputError(
            f"Got {len(intervals):,} intervals to merge; the limit is {MAX_INTERVALS:,}. "
            "Raise max_length, lower merge_threshold, or use part of the data."
        )
    return MergeTree(
        intervals, *algorithm_2(interval_moments(steps, intervals, prior), intervals.lengths, prior)
    )


def interval_moments(steps: Steps, intervals: Intervals, prior: Prior) -> Moments:
    shift = steps.bounds[intervals.sequences]
    moments = steps.of_intervals(shift + intervals.starts, shift + intervals.stops, prior.restarts)
    return moments.placed(prior.position_weight)


def algorithm_2(moments: Moments, lengths: Ints, prior: Prior) -> tuple[Ints, Floats, Floats, Floats]:
    """Merge the two closest systems, pool their intervals and identify again, until one is left.

    `moments` are pooled in place. Returns the fields of a `MergeTree` that follow its intervals.
    """
    count, sizes = len(moments), floats(lengths).copy()
    data, systems = flattened(moments), coefficients(identify_each(moments, prior))
    log_L = data @ systems.T  # [i, j] is equation 7: the intervals of i under system j
    own = np.diag(log_L).copy()
    distance = distances(own[:, None], log_L, sizes[:, None], own, log_L.T, sizes)
    pairs, costs, H = np.empty((count - 1, 2), np.int64), np.empty(count - 1), np.zeros(count + 1)
    history = np.vstack([distance, np.empty((count - 1, count))])
    for merge in range(count - 1):
        i, j, costs[merge], H[count - merge] = closest_pair(distance, sizes, prior.by_size)
        pairs[merge] = i, j
        for pooled in (moments.steps, moments.starts, data, sizes):
            pooled[i], pooled[j] = pooled[i] + pooled[j], 0
        systems[i] = coefficients(identify_each(moments[i : i + 1], prior))
        there, back = systems @ data[i], data @ systems[i]
        own[i] = there[i]
        distance[i] = distance[:, i] = distances(own[i], there, sizes[i], own, back, np.maximum(sizes, 1))
        distance[i, i] = 0
        history[count + merge] = distance[i]
    H[0] = np.nan
    return pairs, costs, H, history


def distances(L_ii: Floats, L_ij: Floats, n_i: Floats, L_jj: Floats, L_ji: Floats, n_j: Floats) -> Floats:
    """Equations 8 and 9, from the log-likelihoods L_ij of system i's n_i frames under system j.

    KL(i‖j) = (L_ii − L_ij) / n_i, and Dist(i, j) is the mean of both directions.
    """
    return ((L_ii - L_ij) / n_i + (L_jj - L_ji) / n_j) / 2


@kernel
def closest_pair(distance: Floats, sizes: Floats, by_size: bool) -> tuple[int, int, float, float]:
    """The closest two of the systems that have frames, their cost, and equation 10:

    H(N) = Σ P(i) P(j) Dist(i, j) over i < j, where P is a system's share of the frames.
    """
    first, second, lowest, H, total = 0, 0, np.inf, 0.0, 0.0
    for i in range(len(sizes)):
        total += sizes[i]
        for j in range(i + 1, len(sizes) if sizes[i] else 0):
            if sizes[j]:
                product = sizes[i] * sizes[j] * distance[i, j]
                H += product
                scale = sizes[i] + sizes[j] if by_size else sizes[i] * sizes[j]
                if product < lowest * scale or second == 0:
                    first, second, lowest = i, j, product / scale
    return first, second, lowest, H / total**2
