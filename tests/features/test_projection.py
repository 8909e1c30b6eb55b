import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.features import fit_projection


def test_channels_come_back_from_their_features():
    x = np.random.default_rng(0).normal(size=(50, 2)) * [1e6, 1e-6] + [1e9, 0]
    values = np.column_stack([x, x[:, 0], np.full(50, 0.1)])
    projection = fit_projection([dl.Recording(values)])
    features = projection.transform(values)
    assert features.shape == (50, 2)
    np.testing.assert_allclose(projection.inverse(features), values, rtol=1e-9)


def test_eigen_lips_explain_what_the_exact_ones_do():
    clip = dl.datasets.synthetic_speaker()
    variances = np.linalg.svd(clip.values - clip.values.mean(axis=0), compute_uv=False) ** 2
    projection = fit_projection([clip])
    np.testing.assert_allclose(projection.explained, variances[:8] / variances.sum(), rtol=0.01)
    assert projection.transform(clip.values).var(axis=0).mean() == pytest.approx(1, rel=0.01)


def test_segments_tile_and_tabulate():
    found = dl.Segmentation.from_frame_labels([2, 2, 0, 0, 0, 2], fps=2)
    assert found.frame_labels.tolist() == [2, 2, 0, 0, 0, 2]
    assert found.to_frame().values.tolist() == [[0, 2, 2, 0, 1], [2, 5, 0, 1, 2.5], [5, 6, 2, 2.5, 3]]
    with pytest.raises(dl.InputError):
        dl.Segmentation([3, 3], [0, 1])
