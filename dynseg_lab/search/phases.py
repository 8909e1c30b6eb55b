"""Proposers of phases: classes that may last only a few steps, each a law of motion."""

from collections.abc import Iterator

import numpy as np
from scipy.signal import find_peaks

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, runs, runs_of_labels
from dynseg_lab.features.steps import shifted, with_past
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Candidate, Problem
from dynseg_lab.search.clustering import WardTree
from dynseg_lab.search.refinement import refiner_of


def departures(problem: Problem) -> Iterator[Candidate]:
    """k-means on how each window departs from one system for all the data. It finds classes that overlap.

    A step's error times the state before it is the direction in which that step would move F, and the
    error's size would move Q. Under one system these are white noise. Where systems take turns they persist,
    so their means over windows vary most along the few directions that tell the systems apart.
    """
    if problem.video:  # It would find the changes of light and pose.
        return
    errors, past = refiner_of(problem).white_steps()
    for block in constants.WINDOW_BLOCKS:
        edges = block_edges(problem.bounds, block)
        points = _window_departures(errors, past, edges)
        axes = np.linalg.eigh(points.T @ points)[1][:, ::-1]
        for count in _counts(problem):
            labels = WardTree(points @ axes[:, : count - 1]).kmeans(count)
            yield Candidate(runs(Segmentation(edges[1:], labels), problem.bounds), "departures")


def velocities(problem: Problem) -> Iterator[Candidate]:
    """k-means on the state and its velocity. It tells going from coming back."""
    if problem.video and _settling(problem) is not None:  # It would only part each movement from its hold.
        return
    change = _changes(problem)
    change /= np.sqrt(
        np.linalg.norm(change, axis=1, keepdims=True) + 1e-12
    )  # Slow moves have a direction too.
    change *= problem.values.std() / (change.std() or 1.0)
    for weight in constants.VELOCITY_WEIGHTS[: None if problem.video else 1]:
        tree = WardTree(np.hstack([problem.values, weight * change]))
        for count in _counts(problem):
            yield Candidate(runs_of_labels(tree.kmeans(count), problem.bounds), "velocities")


def pauses(problem: Problem) -> Iterator[Candidate]:
    """If movements start fast and settle: a cut at each start, and a class for each place where they end."""
    if (edges := _settling(problem)) is not None:
        tree = WardTree(problem.values[edges[1:] - 1])
        for count in _counts(problem):
            yield Candidate(Segmentation(edges[1:], tree.kmeans(count)), "pauses")


def _counts(problem: Problem) -> tuple[int, ...]:
    if not problem.n_classes:
        return constants.PHASE_COUNTS
    # On video, merging down joins opening and closing, which one system can explain as an oscillation.
    return (problem.n_classes, int(constants.SURPLUS * problem.n_classes) + 1)[: 1 if problem.video else 2]


def _settling(problem: Problem) -> Ints | None:
    """The edges between movements, if each has all but stopped when the next one starts."""
    speeds = np.linalg.norm(_changes(problem), axis=1)
    onsets = find_peaks(np.diff(speeds, prepend=0), height=np.median(speeds), distance=3)[0]
    edges = np.union1d(onsets, problem.bounds)
    settles = speeds[edges[1:] - 1].sum() < constants.SETTLED * np.maximum.reduceat(speeds, edges[:-1]).sum()
    return edges if settles else None


def _changes(problem: Problem) -> Floats:
    present, before = np.hsplit(with_past(problem.sequences, 1), 2)
    return present - before


def _window_departures(errors: Floats, past: Floats, edges: Ints) -> Floats:
    """A row for the three blocks around each. Under one system, all entries have about the same variance."""
    sizes = np.diff(edges)
    around = shifted(np.arange(len(sizes)), np.array([-1, 0, 1]))

    def means(sums: Floats) -> Floats:
        return sums.reshape(len(sums), -1)[around].sum(axis=1) / sizes[around].sum(axis=1, keepdims=True)

    def local(values: Floats) -> Floats:
        return np.repeat(means(np.add.reduceat(values, edges[:-1]))[:, 0], sizes)

    squares = np.mean(errors**2, axis=1) + 1e-3
    level = local(np.log(squares))
    # Neither a loud class nor a wild step may drown the others.
    errors = errors / np.sqrt(2 * np.exp(level) + squares)[:, None]
    past = past / np.sqrt(local(np.mean(past**2, axis=1)) + 0.5)[:, None]
    offsets = np.arange(sizes.max())
    rows, inside = np.minimum(edges[:-1, None] + offsets, len(past) - 1), offsets < sizes[:, None]
    pulls = means((errors[rows] * inside[..., None]).mT @ past[rows])
    loudness = level[edges[:-1]] / (np.std(np.log(squares) - level) or 1.0)
    points = np.column_stack([pulls / (errors.std() * past.std() or 1.0), loudness])
    return points - points.mean(axis=0)
