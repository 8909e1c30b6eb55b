"""The kernels behind the first cut, against SciPy, and what a fit imports."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.ndimage import correlate1d

from dynseg_lab.core.intervals import owners
from dynseg_lab.interaction.clustering import ward_merges
from dynseg_lab.interaction.smoothing import filtered
from dynseg_lab.metrics import frame_error


@pytest.mark.parametrize("n_points", [2, 3, 90])
@pytest.mark.parametrize("copies", [1, 4])
def test_wards_merges(n_points, copies):
    points = np.tile(np.random.default_rng(0).normal(size=(n_points, 3)), (copies, 1))
    (merges, losses), expected = ward_merges(points), linkage(points, "ward")
    np.testing.assert_allclose(losses, expected[:, 2] ** 2 / 2, atol=1e-9)
    for count in range(1, n_points + 1):
        found = owners(merges[: len(points) - count], len(points))
        assert frame_error(fcluster(expected, count, "maxclust"), found) == 0


@pytest.mark.parametrize("n_weights", [1, 5, 41])
def test_each_recording_is_filtered_between_its_mirrors(n_weights):
    rng, bounds = np.random.default_rng(0), np.array([0, 1, 13, 600, 630])
    values, weights = rng.normal(size=(630, 3)), rng.normal(size=n_weights)
    expected = [correlate1d(values[a:b], weights, axis=0, mode="reflect") for a, b in pairwise(bounds)]
    np.testing.assert_allclose(filtered(values, bounds, weights), np.vstack(expected), atol=1e-12)


def test_a_fit_of_arrays_loads_no_slow_package():
    script = """
import sys, numpy as np, dynseg_lab as dl
dl.GPHSMM(3).fit(np.random.default_rng(0).normal(size=(400, 2)).cumsum(axis=0))
print(*sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)  # Compiling imports more.
    loaded = subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, text=True).stdout
    slow = {
        "joblib",
        "pandas",
        "sklearn",
        "scipy.cluster",
        "scipy.ndimage",
        "scipy.optimize",
        "scipy.special",
    }
    assert "numba" in loaded.split() and not slow.intersection(loaded.split())
