import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.course.observation_study import contrast, folds
from dynseg_lab.course.runs import changes, read_sequence, stay_of
from dynseg_lab.linear import Chain


def test_stays_and_changes_match_a_long_free_run():
    transition = np.array([[0.5, 0.4, 0.1], [0.2, 0.0, 0.8], [1.0, 0.0, 0.0]])
    chain = Chain(np.ones(3) / 3, transition, np.array([[0, 0.3, 0.7], [0.5, 0.5, 0], [0, 0, 1.0]]))
    runs = dl.Segmentation.from_frame_labels(chain.draw(40_000, np.random.default_rng(0), 0).frame_labels)
    lengths, stay = runs.lengths[runs.labels == 0], stay_of(chain, 0, 120)
    assert np.bincount(lengths, minlength=121)[1:] / len(lengths) == pytest.approx(stay.learned, abs=0.02)
    assert lengths.mean() == pytest.approx(stay.mean, rel=0.04)
    assert stay.geometric @ np.arange(1, 121) == pytest.approx(stay.mean)
    following = runs.labels[1:][runs.labels[:-1] == 0]
    assert np.bincount(following) / len(following) == pytest.approx(changes(chain)[0], abs=0.02)


def test_sequences_as_people_type_them():
    assert read_sequence(" 0, 1  2:40 3x5") == [0, 1, (2, 40), (3, 5)]
    assert read_sequence("  ") is None
    with pytest.raises(dl.InputError, match="'-1'"):
        read_sequence("0 -1")


@pytest.mark.parametrize("n_recordings", [1, 2, 4])
def test_each_frame_is_held_out_once_and_then_not_fitted(n_recordings):
    frames = np.arange(40.0 * n_recordings)
    splits = folds([dl.Recording(part) for part in np.split(frames, n_recordings)])

    def numbers(recordings):
        return sorted(np.concatenate([one.values[:, 0] for one in recordings]))

    assert numbers([one for _, held in splits for one in held]) == list(frames)
    assert all(numbers(fitted + held) == list(frames) for fitted, held in splits)


def test_blur_lowers_the_contrast():
    images = dl.datasets.synthetic_speaker(repeats=1).images
    assert contrast(images[:, 1:] // 2 + images[:, :-1] // 2) < 0.9 * contrast(images)
