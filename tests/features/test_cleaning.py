import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab.features.cleaning import clean

NAMES = ("hip", "knee", "extra")


def joints(seed=0, n_frames=600):
    rng = np.random.default_rng(seed)
    phases = np.arange(n_frames)[:, None] / rng.uniform(4, 12, 3) + rng.uniform(0, 6, 3)
    return 40 * np.sin(phases) + rng.normal(size=(n_frames, 3))


def cleaned(*arrays):
    cleaning, recordings, notes = clean([dl.Recording(x, channels=NAMES, name="walk") for x in arrays])
    return cleaning, np.vstack([one.values for one in recordings]), " ".join(notes)


@given(st.integers(0, 10**6), st.sampled_from(dl.datasets.SWITCHING_KINDS[:2]))
def test_clean_data_is_left_alone(seed, kind):
    for x in (joints(seed), dl.datasets.simulate_switching(kind, 500, random_state=seed).values[:, :3]):
        cleaning, found, _ = cleaned(x)
        np.testing.assert_array_equal(found[:, ~cleaning.ignored], x[:, ~cleaning.ignored])
    assert not cleaned(joints(seed))[2]


@given(st.integers(0, 10**6), st.sampled_from([360, 2 * np.pi]), st.sampled_from([0, 0.5]))
def test_angles_are_unwrapped_on_one_branch(seed, period, low):
    x = (joints(seed) / 360 + low) * period
    wrapped = (x + low * period) % period - low * period
    _, found, notes = cleaned(wrapped[:250], wrapped[250:])
    np.testing.assert_allclose(found - found[0], x - x[0], atol=1e-9)
    assert "Unwrapped the angles in hip, knee, extra" in notes


def test_a_heading_that_goes_round_is_followed():
    x = joints()
    x[:, 0] += 3 * np.arange(600)
    cleaning, found, _ = cleaned(x % 360)
    np.testing.assert_allclose(np.diff(found, axis=0), np.diff(x, axis=0), atol=1e-9)
    np.testing.assert_array_equal(cleaning.apply([dl.Recording(x % 360)])[0].values, found)


@pytest.mark.parametrize(("frames", "value"), [([100], -9999), (range(100, 103), -999), ([100, 101], 300)])
def test_sentinels_and_jumps_are_bridged_and_named(frames, value):
    x = joints()
    dirty = x.copy()
    dirty[list(frames), 1] = value
    _, found, notes = cleaned(dirty)
    assert np.abs(found - x).max() < 6 and "in knee: frame 100 of walk" in notes
    assert dirty[100, 1] == value


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        (np.arange(600) + 100, "a counter"),
        (np.arange(600) % 256, "a counter"),
        (1.7e9 + np.random.default_rng(0).uniform(0.03, 0.04, 600).cumsum(), "a counter"),
        (np.arange(600) % 97 == 0, "a rare marker"),
        (np.random.default_rng(0).standard_t(3, 600), "noise"),
    ],
)
def test_a_channel_that_is_not_movement_is_ignored(extra, kind):
    cleaning, found, notes = cleaned(np.column_stack([joints()[:, :2], extra]))
    assert cleaning.ignored.tolist() == [False, False, True] and np.ptp(found[:, 2]) == 0
    assert f"Ignored extra: {kind}" in notes


@pytest.mark.parametrize("model", [dl.HDS, dl.GPHSMM])
@pytest.mark.parametrize("factor", [np.pi / 180, 1000])
def test_other_units_are_refused_by_name(model, factor):
    fitted = model(2).fit(dl.Recording(joints(), channels=NAMES))
    with pytest.raises(dl.InputError, match=r"hip, knee, extra.*radians"):
        fitted.predict(dl.Recording(factor * joints(), channels=NAMES))


def test_a_rest_like_those_that_were_seen_is_not_refused():
    rest = np.random.default_rng(0).normal(size=(600, 3))
    fitted = dl.HDS(2).fit(np.vstack([joints(), rest]))
    with pytest.warns(UserWarning, match="channel 1"):
        assert len(fitted.predict(rest)[0]) == 1


def test_markers_alone_are_the_data_in_predict_too():
    x = 1.0 * (np.random.default_rng(0).random((600, 3)) < 0.01)
    cleaning, found, _ = cleaned(x)
    np.testing.assert_array_equal([found, cleaning.apply([dl.Recording(x)])[0].values], [x, x])
