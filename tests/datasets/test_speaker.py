import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.datasets import MouthShape, speaker_classes, synthetic_speaker, synthetic_video


@pytest.fixture(scope="module")
def matsui():
    return synthetic_speaker(noise=0)


def test_matsui_has_the_papers_length_and_five_classes_for_any_seed(matsui):
    other = synthetic_speaker(random_state=7)
    for clip in (matsui, other):
        assert (len(clip), clip.fps, clip.image_shape) == (341, 60, (32, 48, 3))
        assert dl.Segmentation.from_frame_labels(clip.truth).labels.tolist() == [0, *[1, 2, 3, 4, 0] * 3]
    assert (other.truth != matsui.truth).any()
    assert len(speaker_classes()) == 5


def test_the_same_seed_gives_the_same_video():
    np.testing.assert_array_equal(synthetic_speaker("a", 1).values, synthetic_speaker("a", 1).values)


def test_each_movement_starts_fast_and_settles(matsui):
    truth = dl.Segmentation.from_frame_labels(matsui.truth)
    speed = np.linalg.norm(np.diff(matsui.values, axis=0), axis=1)
    for start, stop in zip(truth.starts[1:], truth.stops[1:], strict=True):
        assert speed[start - 1] > 4 * speed[stop - 2]


def test_a_shows_the_cavity_and_i_the_teeth(matsui):
    stops = dl.Segmentation.from_frame_labels(matsui.truth).stops
    rest, a, _, i = matsui.images[stops[:4] - 1]
    assert (rest.max(axis=2) < 60).sum() == 0 < 50 < (a.max(axis=2) < 60).sum()
    assert (rest.min(axis=2) > 180).sum() == 0 < 10 < (i.min(axis=2) > 180).sum()


def test_any_shapes_can_be_said():
    shapes = ["o", MouthShape(opening=0.3), "o"]
    assert np.unique(synthetic_speaker(shapes, 1).truth).tolist() == [0, 1, 2]
    assert speaker_classes("mamamama") == ("closed at rest", "opening to /a/", "closing")


@pytest.mark.parametrize("arguments", [("xyz",), ("",), ("a", 0), ("a", 10**7)])
def test_bad_utterances_are_refused(arguments):
    with pytest.raises(dl.InputError):
        synthetic_speaker(*arguments)


def test_the_box_of_the_whole_frames_holds_the_crops():
    video, crops = synthetic_video("a i", 1), synthetic_speaker("a i", 1, noise=0)
    x, y, width, height = video.box
    region = video.images[:, y : y + height, x : x + width]
    np.testing.assert_array_equal(video.truth, crops.truth)
    assert np.abs(dl.video.read_video(region, box="frame").values - crops.values).mean() < 0.01
