"""A first labelling from how each window departs from one system for all the data.

A step's error times the state before it is the direction in which that step would move F, and the error's
size would move Q. Under one system these are white noise. Where systems take turns they persist, so their
means over windows vary most along the few directions that tell the systems apart, wherever the state is.
"""

from collections.abc import Iterator

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.features.steps import block_bounds, shifted, with_past
from dynseg_lab.linear.labelling import Labelling
from dynseg_lab.linear.moments import Frames
from dynseg_lab.linear.prior import Prior

_WINDOW = np.array([-1, 0, 1])  # in blocks
_ROUNDS = 8


def departure_labellings(frames: Frames, prior: Prior, block: int, counts: list[int]) -> Iterator[Labelling]:
    """A labelling for each of `counts`, from windows of three blocks of `block` steps."""
    bounds, edges = block_bounds(list(map(len, frames.sequences)), block)
    points = departures(frames, prior, bounds)
    axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
    for count in counts:
        labels = _cluster(points @ axes[:, : max(count - 1, 1)], count)
        yield Labelling(bounds[1:], labels, bounds[edges]).runs()


def departures(frames: Frames, prior: Prior, bounds: Ints) -> Floats:
    """A row for the window around each block. Under one system, all entries have about the same variance."""
    n, sizes = len(prior.F), np.diff(bounds)
    around = shifted(np.arange(len(sizes)), _WINDOW)

    def means(sums: Floats) -> Floats:
        return sums.reshape(len(sums), -1)[around].sum(axis=1) / sizes[around].sum(axis=1, keepdims=True)

    def local(values: Floats) -> Floats:
        return np.repeat(means(np.add.reduceat(values, bounds[:-1]))[:, 0], sizes)

    stacked = with_past(frames.sequences, frames.lags)
    present, past = np.hsplit(stacked - stacked.mean(axis=0), [n])
    errors = whitened(present - past @ prior.F.T, prior.noise)
    past = whitened(past, past.T @ past / len(past) + 1e-3 * np.eye(past.shape[1]))
    squares = np.mean(errors**2, axis=1) + 1e-3
    level = local(np.log(squares))
    # Neither a loud class nor a wild step may drown the others.
    errors /= np.sqrt(2 * np.exp(level) + squares)[:, None]
    past /= np.sqrt(local(np.mean(past**2, axis=1)) + 0.5)[:, None]
    offsets = np.arange(sizes.max())
    rows, inside = np.minimum(bounds[:-1, None] + offsets, len(past) - 1), offsets < sizes[:, None]
    pulls = means((errors[rows] * inside[..., None]).transpose(0, 2, 1) @ past[rows])
    loudness = level[bounds[:-1]] / (np.std(np.log(squares) - level) or 1.0)
    points = np.column_stack([pulls / (errors.std() * past.std() or 1.0), loudness])
    return points - points.mean(axis=0)


def whitened(values: Floats, covariance: Floats) -> Floats:
    return values @ np.linalg.inv(np.linalg.cholesky(covariance)).T


def _cluster(points: Floats, count: int) -> Ints:
    """k-means without chance: each new centre halves the cluster with the most scatter along one axis."""
    centres = points.mean(axis=0, keepdims=True)
    labels = np.zeros(len(points), np.int64)
    for size in range(2, count + 1):
        scatters = np.eye(size - 1)[labels].T @ (points - centres[labels]) ** 2
        widest, axis = np.unravel_index(scatters.argmax(), scatters.shape)
        labels[(labels == widest) & (points[:, axis] > centres[widest, axis])] = size - 1
        for _ in range(_ROUNDS if size == count else 1):
            members = np.eye(size)[labels].T
            centres = members @ points / np.maximum(members.sum(axis=1, keepdims=True), 1)
            labels = np.argmax(2 * points @ centres.T - np.sum(centres**2, axis=1), axis=1)
    return np.unique(labels, return_inverse=True)[1]
