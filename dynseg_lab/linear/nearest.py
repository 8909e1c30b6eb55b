"""Nearest merge (Algorithm 2, equations 8 to 11): pool the two closest systems until one is left."""

from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints, floats
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.intervals import Intervals, owners
from dynseg_lab.inputs import Data
from dynseg_lab.linear import kernels
from dynseg_lab.linear.fits import Fits
from dynseg_lab.linear.forward import forward_merge
from dynseg_lab.linear.identification import state_sequences
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior, make_prior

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
    return build_tree(
        Frames(sequences), intervals, prior, preset != "paper" if weighted is None else weighted
    )


def build_tree(frames: Frames, intervals: Intervals, prior: Prior, weighted: bool) -> MergeTree:
    if len(intervals) > MAX_INTERVALS:
        raise InputError(
            f"Got {len(intervals):,} intervals to merge; the limit is {MAX_INTERVALS:,}. "
            "Raise max_length, lower merge_threshold, or use part of the data."
        )
    moments = interval_moments(frames, intervals, np.arange(len(intervals)), prior)
    pairs, costs, spread, history = merge_down(moments, floats(intervals.lengths), prior, bool(weighted), 1)
    return MergeTree(intervals, pairs, costs, np.append([np.nan, 0.0], spread[::-1]), history)


def merge_down(
    moments: Floats, sizes: Floats, prior: Prior, weighted: bool, keep: int
) -> tuple[Ints, Floats, Floats, Floats]:
    """Algorithm 2 until `keep` systems are left. `moments` and `sizes` are pooled in place.

    Returns each merge's pair and cost, H(N) before each merge, and `MergeTree.history`.
    """
    count, total, coefficients = len(moments), sizes.sum(), Fits.of(moments, prior).coefficients()
    cross = moments @ coefficients.T
    own = np.diag(cross).copy()
    divergence = (own[:, None] - cross) / sizes[:, None]
    distance = (divergence + divergence.T) / 2
    history, merges = np.vstack([distance, np.zeros((count - keep, count))]), np.empty((count - keep, 4))
    for merge in range(count - keep):
        merges[merge] = first, *_ = kernels.pool_closest(distance, sizes, weighted, moments)
        coefficients[first] = Fits.of(moments[first : first + 1], prior).coefficients()
        kernels.measure_from(first, moments, coefficients, own, sizes, distance)
        history[count + merge] = distance[first]
    return merges[:, :2].astype(np.int64), merges[:, 2].copy(), merges[:, 3] / total**2, history


def interval_moments(frames: Frames, intervals: Intervals, groups: Ints, prior: Prior) -> Floats:
    shift = frames.edges[intervals.sequences]
    starts, stops = (shift - (-steps // frames.grain) for steps in (intervals.starts, intervals.stops))
    return frames.of_spans(starts, stops, groups, prior)
