"""TEMPORARY: starts for unbroken movement, until the common search lands."""

from typing import Any

import numpy as np

from dynseg_lab.bouts import find_bouts, worth
from dynseg_lab.bouts.likeness import describe
from dynseg_lab.bouts.partition import gaussian_scores
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.core.spans import block_edges, divided, recording_of
from dynseg_lab.features.lag_embedding import embedded, learn_embedding
from dynseg_lab.features.products import summed_products, triangle
from dynseg_lab.features.smoothing import best_width, signal_shares, velocities
from dynseg_lab.features.steps import coarsen, excerpts, find_stride, trust
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.clustering import WardTree


def continuous_starts(problems: list[Problem], n_classes: int | None, features: str | None) -> list[Any]:
    first = problems[0]
    problem = Problem([x for own in problems for x in own.sequences])
    values, bounds, least = problem.values, problem.bounds, first.shortest or 1
    steps = embedded(values, bounds, learn_embedding(values, bounds))
    rows, size = np.column_stack([np.ones(len(steps)), steps]), steps.shape[1]
    n_past = size - values.shape[1]

    def run_of(starts: Any, stops: Any, labels: Any) -> float:
        return float(
            np.sum(stops - starts) / (1 + ((np.diff(labels) != 0) | (starts[1:] > stops[:-1])).sum())
        )

    def merit(starts: Any, stops: Any, labels: Any, moments: Any, longest: float) -> float:
        count, run = labels.max() + 1, run_of(starts, stops, labels)
        members = np.vstack([np.arange(count)[:, None] == labels, np.ones(len(moments))])
        fits = gaussian_scores(members @ moments, size) - gaussian_scores(members @ moments, n_past)
        price = (count - 1) * (triangle(1 + size) - triangle(1 + n_past))
        gain = (fits[:-1].sum() - fits[-1] - price) / np.sum(stops - starts) - np.log(count) / run
        return float(worth(gain, 1 / min(run, longest), 0, 0.4) / count**0.2)

    rivals: list[Any] = []
    if n_classes == 1:
        rivals.append((0, bounds[:-1], bounds[1:], np.zeros(len(bounds) - 1, np.int64), 1.0))
    elif features != "dynamics":
        stride = min(find_stride(problem.sequences), max(len(values) // len(problem.sequences) // 32, 1))
        coarse = [coarsen(own, stride) for own in problem.sequences]
        changes = [np.diff(own, axis=0, prepend=own[:1]) for own in coarse]
        joined = np.vstack(changes)
        white = np.linalg.inv(
            np.linalg.cholesky(joined.T @ joined / len(joined) + 1e-6 * np.eye(size - n_past))
        )
        if bouts := find_bouts(
            coarse, [trust(c @ white.T) for c in changes], n_classes, least / stride, np.inf
        ):
            spans = bouts.intervals
            starts = bounds[spans.sequences] + stride * spans.starts
            stops = np.minimum(bounds[spans.sequences] + stride * spans.stops, bounds[spans.sequences + 1])
            moments = summed_products(rows, np.column_stack([starts, stops]).ravel())[::2]
            score = 1.1 * merit(starts, stops, bouts.labels, moments, np.inf)
            rivals.append((score, starts, stops, bouts.labels, 100 / max(bouts.gain * bouts.length, 100)))
    for length in () if rivals and (features or n_classes == 1) else (32, 16, 8):
        edges = block_edges(bounds, max(length, least))
        chosen = np.concatenate(excerpts([np.arange(len(edges) - 1)], 400))
        starts, stops, news = edges[chosen], edges[chosen + 1], slice(1 + n_past, None)
        moments = summed_products(rows, np.column_stack([starts, stops]).ravel())[::2]
        logs = describe(moments, size, with_mean=True).reshape(len(chosen), 1 + size, -1)[:, news]
        logs[..., news] /= np.sqrt(2)
        tree = WardTree(logs.reshape(len(chosen), -1))
        for count in [n_classes] if n_classes else range(2, 13):
            labels = tree.kmeans(count)
            rivals.append((merit(starts, stops, labels, moments, 50), starts, stops, labels, None))
    _, starts, stops, labels, weight = max(rivals, key=lambda rival: rival[0])
    edges = np.union1d(np.append(starts, stops), bounds)
    span = recording_of(edges[:-1], starts)
    whole = Segmentation(edges[1:], np.where((span >= 0) & (edges[:-1] < stops[span]), labels[span], -1))
    parts = divided(whole, first.bounds[-1] * np.arange(len(problems) + 1))
    if weight is None:
        return [(own, "windows", "dynamics", 4, 32) for own in parts]
    slopes = velocities(values, bounds, best_width(values, bounds))
    period = (
        2 * np.pi * np.sqrt(values.var(axis=0) @ signal_shares(values) / (slopes.var(axis=0).sum() + 1e-12))
    )
    period = max(min(period, np.median(np.diff(bounds)) / 4, first.longest or np.inf), least, 6)
    run = run_of(starts, stops, labels)
    lengths = max(int(min(period, run / 4)), 1), max(int(min(4 * period, 1.5 * run)), 2)
    return [(own, "bouts", "positions", *lengths, 0.0, 0.0, weight) for own in parts]
