import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import SWITCHING_KINDS, simulate_switching


@pytest.mark.parametrize("kind", SWITCHING_KINDS)
def test_a_simulation_is_seeded_and_shows_every_class(kind):
    one, same, other = (simulate_switching(kind, random_state=seed) for seed in (1, 1, 2))
    np.testing.assert_array_equal(one.values, same.values)
    assert not np.array_equal(one.truth, other.truth)
    assert np.bincount(one.truth).min() > 0.02 * len(one)
    assert len(simulate_switching(kind, 7)) == 7


def test_an_unknown_kind_is_refused():
    with pytest.raises(dl.InputError, match="rotations"):
        simulate_switching("flying")
