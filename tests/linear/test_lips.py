"""Real lips open and close, whoever's they are."""

import lips
import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab.metrics import frame_error, purity


@pytest.fixture(scope="module")
def others(data_dir):
    return lips.speaker_clips("others")


@pytest.mark.parametrize("count", [5, None])
def test_opening_and_closing_are_different_classes(grid_clips, count):
    hds = dl.HDS(count).fit(grid_clips)
    assert hds.n_classes_ <= 10 and lips.direction_score("s1", grid_clips, hds.segmentations_) >= 0.85
    assert lips.clip_ami(hds.segmentations_) <= 0.05
    assert purity(grid_clips, hds.segmentations_) >= 0.85
    assert {name.split()[0] for name in hds.class_names_} >= {"opens", "closes", "rest"}


@pytest.mark.parametrize("count", [5, 8, None])
def test_generated_lips_look_real_and_move_as_much(grid_clips, count):
    seen, unseen = grid_clips[:20], grid_clips[20:]
    made = (hds := dl.HDS(count).fit(seen)).generate(3000)
    assert lips.strange_share(made, seen, unseen) <= 0.02
    assert 0.85 < lips.liveliness(hds, made, seen) < 1.2


def test_five_speakers_share_their_classes(others):
    hds = dl.HDS(5).fit(others)
    assert lips.direction_score("others", others, hds.segmentations_) >= 0.72
    assert lips.clip_ami(hds.segmentations_) <= 0.15
    faces = np.array([clip.values.mean(axis=0) for clip in others])
    for number, clip in enumerate(others):
        made = hds.generate(100, speaker=clip.name).values.mean(axis=0)
        assert np.linalg.norm(faces - made, axis=1).argmin() == number
    with pytest.raises(dl.InputError, match="from 0 to 4"):
        hds.generate(speaker=5)


def test_a_new_speaker_is_read_with_the_classes_of_others(others, grid_clips):
    assert lips.direction_score("s1", grid_clips, dl.HDS(5).fit(others).predict(grid_clips)) >= 0.72


def test_mamamama_has_three_classes():
    clips = [dl.datasets.synthetic_speaker("mamamama", random_state=seed) for seed in range(10)]
    assert sum(dl.HDS().fit(clip).n_classes_ == 3 for clip in clips) >= 7


def test_a_free_run_of_the_synthetic_speaker_visits_every_pose_and_is_named():
    clip = dl.datasets.synthetic_speaker()
    hds = dl.HDS().fit(clip)
    made = hds.generate(1000)
    assert frame_error(made, hds.predict(made)) < 0.2
    assert hds.class_names_[:2] == ["rest", "opens"]
