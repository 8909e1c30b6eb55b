"""Scores of a segmentation against true labels, or against another segmentation.

Each side is frame labels (of any type), a Segmentation, a Recording with ``.truth``, or a list of those, one
per recording. Classes are matched once over all recordings, and frames whose true label is `UNLABELLED` (−1)
are left out.
"""

from typing import Any, TypeAlias

import numpy as np

from dynseg_lab.core.arrays import Bools, Ints
from dynseg_lab.core.errors import InputError, check_number
from dynseg_lab.core.recording import UNLABELLED, Recording, with_shared_truth
from dynseg_lab.core.segmentation import Segmentation

Labels: TypeAlias = Any


def frame_error(truth: Labels, found: Labels) -> float:
    """The share of frames labelled wrongly after the best one-to-one matching of classes. 0 is perfect."""
    from scipy.optimize import linear_sum_assignment

    counts, _, _ = _overlaps(truth, found)
    return float(1 - counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum())


def purity(truth: Labels, found: Labels) -> float:
    """The share of frames that have the commonest true label of their class. Splitting is free."""
    counts, _, _ = _overlaps(truth, found)
    return float(counts.max(axis=0).sum() / counts.sum())


def adjusted_rand_index(truth: Labels, found: Labels) -> float:
    """Agreement on which pairs of frames share a class: 1 is perfect, and chance gives about 0."""
    from sklearn.metrics import adjusted_rand_score

    return float(adjusted_rand_score(*_labelled(truth, found)))


def adjusted_mutual_information(truth: Labels, found: Labels) -> float:
    """How much a frame's class says of its true label: 1 is everything, and chance gives about 0."""
    from sklearn.metrics import adjusted_mutual_info_score

    return float(adjusted_mutual_info_score(*_labelled(truth, found)))


def boundary_f1(truth: Labels, found: Labels, *, tolerance: float = 2) -> float:
    """F1 of the frames where the class changes. A true and a found one pair up within `tolerance` frames."""
    check_number("tolerance", tolerance, least=0)
    hits = total = 0
    for pair in zip(*_frame_labels(truth, found), strict=True):
        known = _known(pair[0])
        judged = known[1:] & known[:-1]
        expected, seen = (np.flatnonzero((labels[1:] != labels[:-1]) & judged).tolist() for labels in pair)
        total += len(expected) + len(seen)
        while expected and seen:  # On a line, pairing greedily from one end is optimal.
            lead = expected[-1] - seen[-1]
            hits += abs(lead) <= tolerance
            if lead >= -tolerance:
                expected.pop()
            if lead <= tolerance:
                seen.pop()
    return 2 * hits / total if total else 1.0


def match_labels(reference: Labels, found: Labels) -> Ints:
    """New numbers for the classes of `found` that agree best with `reference`; both count classes from 0.

    Class c becomes ``result[c]``, as `Segmentation.relabelled` takes it. A class without a partner gets a
    number that `reference` does not use.
    """
    from scipy.optimize import linear_sum_assignment

    counts, theirs, ours = _overlaps(reference, found)
    if any(classes.dtype.kind not in "iu" or classes[0] < 0 for classes in (theirs, ours)):
        raise InputError("match_labels needs classes numbered from 0 on both sides.")
    rows, columns = linear_sum_assignment(counts, maximize=True)
    result = np.full(ours[-1] + 1, -1, np.int64)
    result[ours[columns]] = theirs[rows]
    result[result < 0] = theirs[-1] + 1 + np.arange((result < 0).sum())
    return result


def _overlaps(truth: Labels, found: Labels) -> tuple[Ints, np.ndarray, np.ndarray]:
    """Frames shared by each true and each found class, then the classes of each side."""
    (theirs, rows), (ours, columns) = (
        np.unique(side, return_inverse=True) for side in _labelled(truth, found)
    )
    counts = np.bincount(rows * len(ours) + columns, minlength=len(theirs) * len(ours))
    return counts.reshape(len(theirs), len(ours)), theirs, ours


def _labelled(truth: Labels, found: Labels) -> tuple[np.ndarray, np.ndarray]:
    """Both sides' labels of all the frames that have a true one."""
    expected, seen = map(np.concatenate, _frame_labels(truth, found))
    if not (known := _known(expected)).any():
        raise InputError("No frame has a true label, so there is nothing to score against.")
    return expected[known], seen[known]


def _known(labels: np.ndarray) -> Bools:
    return labels != UNLABELLED if labels.dtype.kind in "if" else np.ones(len(labels), bool)


def _frame_labels(truth: Labels, found: Labels) -> tuple[list[np.ndarray], list[np.ndarray]]:
    expected, seen = _sequences(truth), _sequences(found)
    lengths = [[len(labels) for labels in side] for side in (expected, seen)]
    if lengths[0] != lengths[1]:
        raise InputError(f"Both sides need one label per frame; got {lengths[0]} and {lengths[1]} frames.")
    return expected, seen


def _sequences(labels: Labels) -> list[np.ndarray]:
    if isinstance(labels, list | tuple) and labels and not np.isscalar(labels[0]):
        if all(isinstance(item, Recording) for item in labels):
            labels = with_shared_truth(list(labels))
        return [sequence for item in labels for sequence in _sequences(item)]
    if isinstance(labels, Recording):
        if labels.truth is None:
            raise InputError(f"{labels.name or 'The recording'} has no true labels. Add a label column.")
        labels = labels.truth
    array = labels.frame_labels if isinstance(labels, Segmentation) else np.asarray(labels)
    if array.ndim != 1 or not array.size:
        raise InputError(
            f"Expected one label per frame; got a {type(labels).__name__} of shape {array.shape}."
        )
    return [array]
