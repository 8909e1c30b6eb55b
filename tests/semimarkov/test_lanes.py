import numba
import numpy as np
import pytest
from scipy.special import logsumexp

from dynseg_lab import InputError, semimarkov
from dynseg_lab.semimarkov.lanes import LANES, exp, load, log, store


@numba.njit(fastmath={"reassoc", "contract", "nsz"})
def exp_and_log(x, y):
    for i in range(0, len(x), LANES):
        store(x, i, exp(load(x, i)))
        store(y, i, log(load(y, i)))


def test_vector_exp_and_log_are_exact_to_rounding():
    rng = np.random.default_rng(0)
    x = np.concatenate([rng.uniform(-699, 700, 4000), rng.normal(size=4000), [0, -np.inf, -701, np.nan]])
    y = np.concatenate([np.exp(x[:-4]), [1, 2, 0.5, 1e-300]])
    exps, logs = x.copy(), y.copy()
    exp_and_log(exps, logs)
    np.testing.assert_allclose(exps, np.append(np.exp(x[:-3]), [0, 0, 0]), rtol=2e-14)
    np.testing.assert_allclose(logs, np.log(y), rtol=2e-15, atol=1e-15)


def random_scores(rng, frames, classes, longest=6):
    shapes = [classes, (classes, classes), *[(classes, longest)] * 2, *[(frames, classes)] * 2]
    tables = [3 * rng.normal(size=shape) for shape in [*shapes, (frames, classes, longest)]]
    tables[2][:, :2] = -np.inf
    return semimarkov.Scores(*tables)


@pytest.mark.parametrize("classes", [1, 3, 4, 5, 8, 11])
def test_any_number_of_classes_fits_the_lanes(classes):
    s = random_scores(np.random.default_rng(classes), 30, classes)
    begins, ends = np.empty((2, 30, classes))
    for t in range(30):
        begins[t] = s.begin[t] + (logsumexp(ends[t - 1][:, None] + s.transition, axis=0) if t else s.initial)
        lengths = s.last_duration if t == 29 else s.duration
        terms = [begins[t - k] + lengths[:, k] + s.segment[t, :, k] for k in range(min(6, t + 1))]
        ends[t] = logsumexp(terms, axis=0) + s.end[t]
    np.testing.assert_allclose(semimarkov.forward(s).ends, ends, atol=1e-10)
    assert semimarkov.backward(s).log_likelihood == pytest.approx(logsumexp(ends[-1]))
    found = semimarkov.posteriors(s)
    np.testing.assert_allclose(found.transitions.sum(axis=0), found.starts[1:].sum(axis=0), atol=1e-10)
    np.testing.assert_allclose((found.durations + found.last_durations).sum(axis=1), found.starts.sum(axis=0))


def test_recordings_laid_end_to_end_are_drawn_each_alone():
    s, bounds = random_scores(np.random.default_rng(0), 40, 5), np.array([0, 13, 14, 40])
    alone = [
        semimarkov.viterbi(semimarkov.Scores(*s.tables()[:4], s.begin[own], s.end[own], s.segment[own]))
        for own in map(slice, bounds[:-1], bounds[1:])
    ]
    for table in (None, lambda own: s.segment[own]):
        stops, labels, _ = semimarkov.draw_each(s, bounds, None, table)
        assert np.array_equal(
            stops, np.concatenate([a.stops + b for a, b in zip(alone, bounds, strict=False)])
        )
        assert np.array_equal(labels, np.concatenate([a.labels for a in alone]))
    with pytest.raises(InputError, match="shape"):
        semimarkov.draw_each(s, bounds, None, lambda own: s.segment[:3])
    with pytest.raises(InputError, match="bounds"):
        semimarkov.draw_each(s, np.array([0, 13, 13, 50]), None)
