"""A first labelling from how each window departs from one system for all the data.

A step's error times the state before it is the direction in which that step would move F, and the error's size
would move Q. Under one system these are white noise. Where systems take turns they persist, so their means over
windows vary most along the few directions that tell the systems apart, wherever the state happens to be.
"""

from collections.abc import Iterator

import numpy as np

from dynseg_lab.arrays import Floats, Ints
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior
from dynseg_lab.steps import block_bounds, shifted

_BLOCKS = 3  # in a window
_ROUNDS = 8


def departure_labellings(frames: Frames, prior: Prior, block: int, counts: list[int]) -> Iterator[Labelling]:
    """A labelling for each of `counts`, from windows of three blocks of `block` steps."""
    bounds, edges = block_bounds(list(map(len, frames.sequences)), block)
    points = _departures(frames, prior, bounds, block)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    for count in counts:
        labels = _cluster(points @ axes[:, : max(count - 1, 1)], count)
        yield Labelling(bounds[1:], labels, bounds[edges]).runs().compacted()


def _departures(frames: Frames, prior: Prior, bounds: Ints, block: int) -> Floats:
    """A row for the window around each block, scaled so that one system gives each entry the same variance."""
    n, sizes = len(prior.F), np.diff(bounds)

    def windows(sums: Floats) -> Floats:
        around = np.arange(_BLOCKS) - _BLOCKS // 2
        total = shifted(sums.reshape(len(sums), -1), around).reshape(len(sums), _BLOCKS, -1).sum(axis=1)
        return total / shifted(sizes, around).sum(axis=1, keepdims=True)

    def local(values: Floats) -> Floats:
        return np.repeat(windows(np.add.reduceat(values, bounds[:-1]))[:, 0], sizes)

    stacked = np.vstack([shifted(x, -np.arange(frames.lags + 1)) for x in frames.sequences])
    stacked -= stacked.mean(axis=0)
    errors = _whitened(stacked[:, :n] - stacked[:, n:] @ prior.F.T, prior.noise)
    past = _whitened(
        stacked[:, n:], stacked[:, n:].T @ stacked[:, n:] / len(stacked) + 1e-3 * np.eye(prior.F.shape[1])
    )
    squares = np.mean(errors**2, axis=1) + 1e-3
    level = local(np.log(squares))
    # Neither a loud class nor a wild step may drown the others.
    errors /= np.sqrt(2 * np.exp(level) + squares)[:, None]
    past /= np.sqrt(local(np.mean(past**2, axis=1)) + 0.5)[:, None]
    rows = np.minimum(bounds[:-1, None] + np.arange(block), len(past) - 1)
    inside = (np.arange(block) < sizes[:, None])[..., None]
    pulls = windows((errors[rows] * inside).transpose(0, 2, 1) @ past[rows])
    points = np.column_stack(
        [
            pulls / (errors.std() * past.std() or 1.0),
            level[bounds[:-1]] / (np.std(np.log(squares) - level) or 1.0),
        ]
    )
    return points - points.mean(axis=0)


def _whitened(values: Floats, covariance: Floats) -> Floats:
    return values @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def _cluster(points: Floats, count: int) -> Ints:
    """k-means that adds each centre by halving the cluster with the most scatter along one axis."""
    labels = np.zeros(len(points), np.int64)
    for new in range(1, count):
        centred = [points[labels == c] - points[labels == c].mean(axis=0) for c in range(labels.max() + 1)]
        scatters, axes = np.linalg.eigh([part.T @ part for part in centred])
        widest = scatters[:, -1].argmax()
        labels[np.flatnonzero(labels == widest)[centred[widest] @ axes[widest, :, -1] > 0]] = new
        for _ in range(_ROUNDS if new == count - 1 else 2):
            members = labels == np.unique(labels)[:, None]
            centres = members @ points / members.sum(axis=1, keepdims=True)
            labels = np.argmax(2 * points @ centres.T - np.sum(centres**2, axis=1), axis=1)
        labels = np.unique(labels, return_inverse=True)[1]
    return labels
