"""The test against "nothing here": do the classes predict unseen steps better than one class does?

One linear system with many lags is fitted to everything. If that is the whole story, its errors owe nothing
to the past or to the class. So each class predicts those errors from the past, on steps that it was not
fitted to. The classes were placed by looking at all the steps, and a placing that takes L nats to describe
can gain at most about L by luck, so that much is taken off.

Plain levels are the exception. The pooled system follows them closely enough that a class cannot undo it
from a few steps, so they are also tried directly: a Gaussian for each class against the pooled errors.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features.steps import shifted, usual_period, whitened
from dynseg_lab.linear.identification import Prior, identify_each
from dynseg_lab.linear.likelihood import white_errors
from dynseg_lab.linear.statistics import Moments, Steps
from dynseg_lab.search import constants
from dynseg_lab.search.candidates import Problem
from dynseg_lab.search.partition import gaussian_scores
from dynseg_lab.search.refinement import description_length

_FOLDS, _ROUNDING = 5, 1e-3


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The pooled system's errors: in `steps` beside the past, and in `plain` beside the values themselves."""

    steps: Steps
    plain: Steps

    @classmethod
    def of(cls, problem: Problem) -> "HeldOut":
        n, lags = problem.values.shape[1], _lags(problem)
        judged = np.concatenate([np.arange(len(x)) >= lags[-1] for x in problem.sequences])
        stacked = np.vstack([shifted(x, -np.append(0, lags)) for x in problem.sequences])[judged]
        present, past = np.hsplit(stacked - stacked.mean(axis=0), [n])
        past, ones = whitened(past, floor=1e-6), np.ones(len(past))
        errors = present - past @ (past.T @ present) / len(past)
        # Rounding is no finding; and by their ranks, heavy tails do not pass for a loud class.
        ranks = rankdata(errors + _ROUNDING * np.random.default_rng(0).standard_normal(errors.shape), axis=0)
        normal = whitened(ndtri(ranks / (len(ranks) + 1)), floor=1e-3)
        z, plain = np.zeros((len(judged), 1 + stacked.shape[1])), np.zeros((len(judged), 1 + 2 * n))
        z[judged] = np.column_stack([ones, normal, past.clip(-3, 3)])
        plain[judged] = np.column_stack([ones, present, errors])
        return cls(Steps(z, n, problem.bounds), Steps(plain, n, problem.bounds))

    def net_gain(self, segments: Segmentation) -> float:
        """In nats. Above 0, the classes are more than chance."""
        if not segments.labels.any():
            return 0.0
        folds, n = self._folds(segments), self.steps.n
        as_systems = (
            self._scores(folds).sum(axis=1).max() - self._scores(folds.sum(axis=0, keepdims=True)).max()
        )
        moments, errors = self.plain.of_classes(segments).steps, np.append(0, np.arange(1 + n, 1 + 2 * n))
        moments = moments[moments[:, 0, 0] > 0]
        values, pooled = (
            gaussian_scores(part, floor=0)
            for part in (moments[:, : 1 + n, : 1 + n], moments[:, errors][:, :, errors])
        )
        luck = description_length(segments, constants.PLACES_PER_RUN) + constants.DOUBT * (n - 0.5)
        return float(max(as_systems, values.sum() - pooled.sum()) - luck)

    def merged(self, segments: Segmentation, most: int, least: int) -> Ints:
        """A new label for each class, after merging down to `most` classes, and on toward `least` for as long
        as two predict unseen steps better as one."""
        folds, labels = self._folds(segments), segments.labels
        count, owners = len(folds), np.arange(len(folds))
        switches = np.bincount(labels[:-1] * count + labels[1:], minlength=count**2).reshape(count, count)
        saved = (switches + switches.T) * description_length(segments) / len(segments)
        apart = self._scores(folds)
        prior = constants.HELD_OUT_PRIORS[strongest := int(apart.sum(axis=1).argmax())]
        apart, gains, changed = apart[strongest], np.full((count, count), -np.inf), owners[1:].tolist()
        while len(left := np.unique(owners)) > least:
            for c in changed:
                others = left[left < c] if len(changed) > 1 else left[left != c]
                together = self._scores(folds[c] + folds[others], (prior,))[0]
                gains[c, others] = gains[others, c] = together - apart[c] - apart[others] + saved[c, others]
            kept, gone = np.unravel_index(gains.argmax(), gains.shape)
            if gains[kept, gone] <= 0 and len(left) <= most:
                break
            apart[kept] += apart[gone] + gains[kept, gone] - saved[kept, gone]
            folds[kept], saved[kept] = folds[kept] + folds[gone], saved[kept] + saved[gone]
            saved[:, kept], gains[gone], gains[:, gone] = saved[kept], -np.inf, -np.inf
            owners[owners == gone], changed = kept, [int(kept)] * int(len(left) > 2)
        return np.unique(owners, return_inverse=True)[1]

    def _folds(self, segments: Segmentation) -> Floats:
        """The (classes, folds, ...) moments, where the steps are dealt to the folds in turn."""
        groups = segments.frame_labels * _FOLDS + np.arange(len(self.steps)) % _FOLDS
        rows = (self.steps.z[groups == group] for group in range((segments.labels.max() + 1) * _FOLDS))
        moments = np.array([z.T @ z for z in rows])
        return moments.reshape(-1, _FOLDS, *moments.shape[1:])

    def _scores(self, folds: Floats, priors: tuple[float, ...] = constants.HELD_OUT_PRIORS) -> Floats:
        """For each strength of prior and each class, the log-likelihood of every fold under the others."""
        n, size = self.steps.n, folds.shape[-1]
        unseen, seen = (
            part.reshape(-1, size, size) for part in (folds, folds.sum(axis=1, keepdims=True) - folds)
        )
        scores = []
        for steps in priors:
            prior = Prior(
                np.zeros((n, size - 1 - n)), np.sqrt(steps), np.eye(n), steps / 4 + n, np.eye(n), 1.0
            )
            systems = identify_each(Moments(seen, seen[:, : 1 + n, : 1 + n]), prior)
            errors, peaks = white_errors(systems.F, systems.g, systems.Q)
            scores.append(peaks * unseen[:, 0, 0] - np.einsum("cij,cij->c", errors @ unseen, errors) / 2)
        return np.reshape(scores, (-1, *folds.shape[:2])).sum(axis=2)


def _lags(problem: Problem) -> Ints:
    """As many as the data can afford; for few channels, spread out to span a period."""
    n_steps, n = problem.values.shape
    count = max(min(constants.LAGGED_SIZE, n_steps // constants.STEPS_PER_REGRESSOR) // n, 1)
    span = min(usual_period(problem.sequences), 4 * count) if count >= constants.FEWEST_LAGS else 1
    lags = np.maximum(np.arange(1, count + 1), np.rint(np.geomspace(1, span, count))).astype(np.int64)
    return lags[lags <= max(np.median(np.diff(problem.bounds)) // 8, 1)]
