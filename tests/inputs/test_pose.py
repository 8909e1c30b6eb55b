"""Pose tracks: lost points, and classes of movement rather than of place."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.transform import Rotation

import dynseg_lab as dl
from dynseg_lab.inputs import as_recordings, match_channels

FPS = 30
PARTS = {"nose": 40, "left ear": 25 + 9j, "right ear": 25 - 9j, "back": 0, "tail base": -35}


def mouse(seed, n_bouts=16, noise=0.3):
    """Rests, runs, turns on the spot and head swings, as (frames, parts) in the complex plane, and labels."""
    random = np.random.default_rng(seed)
    kinds = np.concatenate([random.permutation(4) for _ in range(n_bouts // 4)])
    labels = kinds.repeat(random.integers(40, 80, len(kinds)))
    heading = random.uniform(0, 7) + np.cumsum(np.array([0, 0.004, 0.08, 0])[labels])
    place = np.cumsum(np.array([0, 5, 0, 0])[labels] * np.exp(1j * heading))
    shape = np.tile(list(PARTS.values()), (len(labels), 1))
    shape[:, :3] *= np.exp(0.4j * (labels == 3) * np.sin(np.arange(len(labels)) / 2))[:, None]
    jitter = random.normal(0, noise, (*shape.shape, 2)) @ [1, 1j]
    return 900 + 900j + place[:, None] + shape * np.exp(1j * heading)[:, None] + jitter, labels


def tracked(points, likelihood=0.99, names=PARTS):
    """As DeepLabCut's DataFrame."""
    cells = np.stack(np.broadcast_arrays(points.real, points.imag, likelihood), axis=2).reshape(
        len(points), -1
    )
    levels = [["net"], list(names), ["x", "y", "likelihood"]]
    return pd.DataFrame(
        cells, columns=pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    )


@pytest.fixture
def read(tmp_path):
    def write_and_read(frame, **options):
        frame.to_csv(tmp_path / "mouse.csv")
        reader = dl.read_recordings if "max_gap" in options else dl.read_recording
        return reader(tmp_path / "mouse.csv", fps=FPS, **options)

    return write_and_read


def as_points(recording):
    return recording.values[:, ::2] + 1j * recording.values[:, 1::2]


def test_a_lost_point_turns_with_the_body(read):
    points, _ = mouse(0)
    likelihood, seen = np.full(points.shape, 0.99), points.copy()
    for frames, part in ((slice(200, 420), 4), (slice(0, 50), 3), (slice(7, 9), 0)):
        likelihood[frames, part], seen[frames, part] = 0.3, 5 + 5j
    recording = read(tracked(seen, likelihood))
    straight = np.linspace(points[199, 4], points[420, 4], 222)
    assert np.abs(as_points(recording) - points).max() < np.abs(straight - points[199:421, 4]).max() / 4
    assert "bridged in 270 frames (0–49, 200–419)" in " ".join(recording.notes)
    np.testing.assert_allclose(as_points(read(tracked(seen, likelihood), min_confidence=0.2)), seen)


def test_a_lost_body_is_bridged_for_a_second_and_is_then_a_gap(read):
    points, _ = mouse(0)
    likelihood = np.full(points.shape, 0.99)
    likelihood[:50] = likelihood[100:120] = 0.01
    recording = read(tracked(points, likelihood))
    assert (len(recording), recording.start_time) == (len(points) - 50, 50 / FPS)
    assert len(read(tracked(points, likelihood), max_gap=5)) == 2
    likelihood[100:140] = 0.01
    with pytest.raises(dl.InputError, match=r"100–139\) in which the tracker lost its subject.*max_gap"):
        read(tracked(points, likelihood))


def test_frames_that_a_face_tracker_failed_on_are_bridged():
    frame = pd.DataFrame({"success": [1, 0, 1, 1], "pose_Rx": [1.5, 0, 2.5, 2]})
    assert as_recordings(frame)[0].values.ravel().tolist() == [1.5, 2, 2.5, 2]


def test_a_point_that_is_seldom_seen_is_left_out_of_all_recordings(read):
    points, _ = mouse(0)
    whole, partial = read(tracked(points)), read(tracked(points, [0.9, 0.9, 0.9, 0.1, 0.9]))
    assert "seldom found them: 'back x', 'back y'" in " ".join(partial.notes)
    assert [one.n_channels for one in as_recordings([whole, partial])] == [4 * 2 + 2] * 2


def test_body_centred_channels_ignore_place_and_direction(read):
    points, labels = mouse(1, noise=0)
    here, there = (read(tracked(each), pose="body") for each in (points, 300 + points * np.exp(2j)))
    np.testing.assert_allclose(here.values, there.values, atol=1e-6)
    channel = dict(zip(here.channels, here.values.T, strict=True))
    assert np.median(channel["speed"][labels == 1]) == pytest.approx(5, rel=0.01)
    assert np.median(channel["turning"][labels == 2]) == pytest.approx(0.08)
    assert np.median(channel["nose forward"] - channel["tail base forward"]) == pytest.approx(75)


@pytest.mark.parametrize("up", ["y", "z"])
def test_in_three_dimensions_the_height_is_kept(up):
    points, _ = mouse(2, noise=0)
    height = np.broadcast_to(30 + np.sin(np.arange(len(points)) / 5)[:, None], points.shape)
    tracks = np.stack([points.real, points.imag, height], axis=2).reshape(-1, 3)
    tracks = Rotation.from_euler("x", -90 * (up == "y"), degrees=True).apply(tracks).reshape(len(points), -1)
    (centred,) = as_recordings(pd.DataFrame(tracks, columns=[f"{p}_{axis}" for p in PARTS for axis in "xyz"]))
    np.testing.assert_allclose(centred.values[:, centred.channels.index("back height")], height[:, 3])


def test_only_a_body_that_wanders_is_centred_and_then_all_are(read):
    points, _ = mouse(3)
    corners = np.hstack([points, np.tile([0.5, 2000, 2000j, 2000 + 2000j], (len(points), 1))])
    wandering, resting = read(tracked(points)), read(tracked(points - points[:, 3:4] + 500))
    assert as_recordings(resting)[0].channels == resting.channels == wandering.channels
    assert ["body-centred" in one.notes[-1] for one in (wandering, resting)] == [True, False]
    centred = as_recordings(wandering)[0].channels
    assert centred[-2:] == ("speed", "turning")
    assert [one.channels for one in as_recordings([resting, wandering])] == [centred] * 2
    assert match_channels([resting], centred, len(centred))[0].channels == centred
    assert as_recordings(read(tracked(corners, names=[*PARTS, *"abcd"])))[0].channels == centred
    assert as_recordings(read(tracked(points), pose="arena"))[0].channels == wandering.channels
    with pytest.raises(dl.InputError, match=r"body-centred.*pose="):
        match_channels(as_recordings(wandering), wandering.channels, 10)


def test_sensors_with_three_axes_are_no_body():
    walk = np.random.default_rng(0).normal(size=(200, 1)).cumsum(axis=0) + np.arange(9) / 10
    titles = [f"{sensor}_{axis}" for sensor in ("leftAcc", "rightAcc", "Gyr") for axis in "XYZ"]
    assert as_recordings(pd.DataFrame(walk, columns=titles))[0].channels == tuple(titles)


@pytest.mark.parametrize("seed", range(3))
def test_by_default_a_wandering_mouse_gets_classes_of_movement(read, seed):
    (points, labels), (other, other_labels) = mouse(seed), mouse(seed + 10)
    model = dl.HDS(n_classes=4).fit(read(tracked(points)))
    assert dl.metrics.frame_error(labels, model.segmentations_[0]) < 0.1
    assert dl.metrics.frame_error(other_labels, model.predict(read(tracked(other)))[0]) < 0.1
