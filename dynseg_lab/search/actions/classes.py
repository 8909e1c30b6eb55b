"""Classes for the actions of one agent or two, and how many each gets."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.search.clustering import WardTree, centres_of
from dynseg_lab.search.constants import CLEAR_DROP, MOST_ACTION_CLASSES, ODD_ACTION, SAME_ACTION, SLIGHT_GAIN


def gains_of(tree: WardTree) -> Floats:
    """The share of the descriptors' energy that the first, second, ... class explains, and then 0.

    Shares, unlike likelihoods, weigh words against motion alike at any frame rate and noise.
    """
    gains = np.concatenate([[(len(tree.gains) + 1) * (tree.points.mean(axis=0) ** 2).sum()], tree.gains, [0]])
    return gains / (gains.sum() + 1e-12)


def natural_count(tree: WardTree) -> int:
    """The last number of classes after which the gain drops about as sharply as it ever does."""
    gains = gains_of(tree)[: min(MOST_ACTION_CLASSES, max(2, 2 * len(tree.points) // 3)) + 1]
    drops = np.log((gains[:-1] + SLIGHT_GAIN) / (gains[1:] + SLIGHT_GAIN))
    drops[0] *= 0.5  # The first class only tells activity from rest.
    return int(np.flatnonzero(drops >= min(0.7 * drops.max(), drops.max()))[-1]) + 1


def supported_count(tree: WardTree) -> int:
    """The most classes worth having: the last whose gain stands clear of slight ones soon after it."""
    gains, odd = np.append(gains_of(tree), 0), ODD_ACTION / min(len(tree.points), 100)
    clear = (gains[:-2] > CLEAR_DROP * gains[2:] + odd) & (gains[1:-1] < max(3 * SLIGHT_GAIN, 2 * odd))
    return int(max(np.flatnonzero(clear) + 1, default=np.count_nonzero(gains > odd) or 1))


def classify(trees: list[WardTree], budget: int | None, *, comparable: bool) -> list[Ints]:
    """Each agent's actions in classes from 0, at most `budget` for all together.

    If two agents' descriptors are `comparable`, the classes in which they do the same get one number.
    """

    def cut(counts: list[int]) -> list[Ints]:
        labels = [tree.kmeans(count) for tree, count in zip(trees, counts, strict=True)]
        if len(trees) == 2:
            centres = [centres_of(tree.points, own) for tree, own in zip(trees, labels, strict=True)]
            numbers = _twins(*centres) if comparable else np.full(len(centres[1]), -1)
            numbers[numbers < 0] = len(centres[0]) + np.arange(np.count_nonzero(numbers < 0))
            labels[1] = numbers[labels[1]]
        return labels

    natural = list(map(natural_count, trees))
    if budget is None or (sum(natural) > budget and np.concatenate(cut(natural)).max() < budget):
        return cut(natural)
    # Each agent gets one class, and the others go to the splits that gain most.
    gains = [gains_of(tree)[1 : supported_count(tree)] for tree in trees]
    owners = np.repeat(np.arange(len(trees)), list(map(len, gains)))
    best = np.argsort(-np.concatenate(gains), kind="stable")[: max(budget - len(trees), 0)]
    return cut((1 + np.bincount(owners[best], minlength=len(trees))).tolist())


def _twins(first: Floats, second: Floats) -> Ints:
    """For each centre of `second`, the one of `first` that is the same action, or −1."""
    distances = cdist(second, first, "sqeuclidean") / 2
    twins = np.full(len(second), -1)
    for own, other in zip(*linear_sum_assignment(np.minimum(distances, SAME_ACTION)), strict=True):
        twins[own] = other if distances[own, other] < SAME_ACTION else -1
    return twins
