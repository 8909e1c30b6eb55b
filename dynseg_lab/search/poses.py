"""The proposer of held poses: plain levels under noise, with no dynamics to speak of."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.spatial.distance import cdist

from dynseg_lab.core.spans import compacted
from dynseg_lab.linear.statistics import Steps
from dynseg_lab.search.candidates import Candidate, Problem
from dynseg_lab.search.clustering import WardTree, centres_of
from dynseg_lab.search.constants import PHASE_COUNTS, POSE_RUN, POSE_WINDOW, VARIANCE_FLOOR
from dynseg_lab.search.partition import gaussian_scores
from dynseg_lab.search.refinement import description_length, likeliest_runs


def held_poses(problem: Problem) -> Iterator[Candidate]:
    """k-means on the state, with its flicker smoothed away."""
    x, steps = problem.values, Steps.of(problem.sequences, lags=0)
    tree = WardTree(np.column_stack([median_filter(column, POSE_WINDOW) for column in x.T]))
    noise = np.median(np.diff(x, axis=0) ** 2) + VARIANCE_FLOOR  # The median of 2χ² is about 1.
    for count in [problem.n_classes] if problem.n_classes else PHASE_COUNTS:
        labels = tree.kmeans(count)
        run = POSE_RUN
        for _ in range(2):
            scores = cdist(x, centres_of(x, labels), "sqeuclidean") / (-2 * noise)
            segments = compacted(likeliest_runs(scores, problem.bounds, run, problem.shortest))
            labels, run = segments.frame_labels, problem.mean_run(segments)
        moments = steps.of_classes(segments).steps
        gain = gaussian_scores(moments[moments[:, 0, 0] > 0]).sum() - gaussian_scores(moments.sum(axis=0))
        yield Candidate(segments, "held poses", float(gain) - description_length(segments))
