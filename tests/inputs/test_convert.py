import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab.inputs import as_recordings, match_channels

VALUES = np.random.default_rng(0).normal(size=(60, 2))
FRAME = pd.DataFrame(VALUES, columns=["x", "y"])
STEPS = np.arange(60)


@pytest.mark.parametrize(
    "frame",
    [
        FRAME.assign(time=5 + STEPS / 30),
        FRAME.assign(Time_s=(STEPS / 30).round(2), frame=STEPS, who="A"),
        FRAME.assign(timestamp=1_700_000_000_000 + (STEPS * 1000 / 30).round()),
        FRAME.assign(time=(STEPS + np.resize([0, 0.3, -0.2], 60)) / 30),
        FRAME.set_axis(pd.Index(STEPS / 30, name="time")),
        FRAME.set_axis(pd.Timestamp("2020-01-01") + pd.to_timedelta(STEPS / 30, "s")),
        FRAME.assign(time=STEPS / 30).reset_index().astype("Float64"),
    ],
)
def test_a_dataframes_clock_gives_the_rate_and_is_no_feature(frame):
    before = frame.copy()
    (recording,) = as_recordings(frame)
    np.testing.assert_array_equal(recording.values, VALUES)
    assert (recording.fps, recording.channels) == (30, ("x", "y"))
    pd.testing.assert_frame_equal(frame, before)


def test_a_label_column_is_the_truth():
    (recording,) = as_recordings(FRAME.assign(label=STEPS // 20))
    assert recording.n_channels == 2
    np.testing.assert_array_equal(recording.truth, STEPS // 20)


def test_dropped_rows_are_interpolated_and_a_pause_is_a_gap():
    ramp = pd.DataFrame({"time": STEPS / 30, "x": 2.0 * STEPS + 5})
    np.testing.assert_allclose(as_recordings(ramp.drop([20, 41]))[0].values[:, 0], ramp["x"])
    paused = ramp.drop(range(20, 35))
    with pytest.raises(dl.InputError, match=r"row 20.*max_gap"):
        as_recordings(paused)
    assert [(len(piece), round(piece.start_time * 30)) for piece in dl.mend_gaps(paused, 5)] == [
        (20, 0),
        (25, 35),
    ]


def test_channels_are_matched_by_name():
    for recording in as_recordings([VALUES, FRAME, FRAME[["y", "x"]]]):
        np.testing.assert_array_equal(recording.values, VALUES)
        assert recording.channels == ("x", "y")
    with pytest.raises(dl.InputError, match=r"'z', 'x'.*'y', 'x'"):
        as_recordings([FRAME, FRAME.rename(columns={"y": "z"})])


def test_mixed_rates_are_refused_until_resampled():
    mixed = [dl.Recording(VALUES, 30), dl.Recording(VALUES, 60)]
    with pytest.raises(dl.InputError, match=r"dl.resample\(data, 30\)"):
        as_recordings(mixed)
    with pytest.raises(dl.InputError, match="the model has 25"):
        match_channels(mixed[:1], (), 2, fps=25)
    with pytest.raises(dl.InputError, match="has 1 frames per second"):
        as_recordings([mixed[0], dl.Recording(VALUES, 1, has_rate=True)])
    np.testing.assert_allclose(as_recordings(dl.resample(mixed, 30))[1].values[:30], VALUES[::2])
    assert len(as_recordings([dl.Recording(VALUES, 30), dl.Recording(VALUES, 29.97), VALUES])) == 3


def test_plain_lists_are_one_recording():
    assert [r.values.shape for r in as_recordings(VALUES.tolist())] == [(60, 2)]
    assert [r.values.shape for r in as_recordings([VALUES.tolist()] * 2)] == [(60, 2)] * 2
    assert as_recordings(FRAME["x"])[0].channels == ("x",)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("walk.csv", "dl.read_recording"),
        (None, "NoneType"),
        ([], "No recordings"),
        ([[1, 2], [3]], "differ in length"),
        (VALUES * 1e200, "the limit is 1e"),
        (VALUES * 1j, "real numbers"),
        (np.ma.masked_greater(VALUES, 1), "row 3 .*column 0"),
    ],
)
def test_what_is_no_recording_is_refused(data, message):
    with pytest.raises(dl.InputError, match=message):
        as_recordings(data)


@given(st.integers(12, 30), st.integers(1, 12), st.integers(0, 12))
def test_short_gaps_are_filled_and_long_ones_split(start, length, max_gap):
    whole = np.column_stack([STEPS, -STEPS]).astype(float)
    holed = whole.copy()
    holed[start : start + length, 1] = np.inf
    pieces = dl.mend_gaps(dl.Recording(holed, truth=STEPS), max_gap)
    assert [len(p) for p in pieces] == ([60] if length <= max_gap else [start, 60 - start - length])
    for piece in pieces:
        np.testing.assert_allclose(piece.values, whole[piece.truth])
        assert piece.start_time == piece.truth[0]
    assert np.isinf(holed).sum() == length


def test_a_resampled_recording_goes_wherever_a_recording_does():
    fast, slow = dl.Recording(VALUES, 60), dl.Recording(VALUES, 30)
    assert [len(one) for one in as_recordings([dl.resample(fast, 30), slow])] == [31, 60]
    assert dl.Agent("a", dl.resample(fast, 30)).motion.fps == 30
