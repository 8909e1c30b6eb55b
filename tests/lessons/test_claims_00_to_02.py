"""What the prose of lessons 00 to 02 says that the reader will see."""

import numpy as np
import pytest

import dynseg_lab as dl
from dynseg_lab import widgets
from dynseg_lab.course.stills import take_stills


@pytest.mark.parametrize("n_classes", [2, 3, 5])
def test_each_row_of_the_tour_repeats_three_times(n_classes):
    clip = dl.datasets.synthetic_speaker("matsui")
    found = dl.HDS(n_classes).fit(clip).segmentations_[0]
    labels = dl.Segmentation.from_frame_labels(found.frame_labels).labels[1:].tolist()
    assert labels == labels[: len(labels) // 3] * 3
    if n_classes == 5:  # rest, open, purse, spread, close
        assert np.mean(found.frame_labels == clip.truth) > 0.85


def test_the_tour_says_when_it_gives_fewer_classes():
    tour = widgets.tour(n_classes=8)
    assert tour.result.n_classes_ == 5 and "does not support 8" in tour.status.text


def test_the_cues_alone_peak_on_an_ear_and_the_finder_does_not():
    stills = take_stills(dl.datasets.synthetic_video("matsui", 1).images)
    row, column = np.unravel_index(dl.video.lip_map(stills.images[0]).argmax(), (240, 240))
    assert abs(column - 120) > 50 and 90 < row < 130
    assert abs(stills.mouth.x + stills.mouth.width / 2 - 120) < 4


def test_the_three_regimes_of_delta():
    study = widgets.delta_slider().study
    deltas, radii = study.path.deltas, study.path.radii
    assert radii[0] == pytest.approx(3, abs=0.2) and study.path.errors[0] < 1e-9
    assert (radii[deltas < 0.08] > 1).all() and (radii[deltas > 0.13] < 1).all()
    assert 0.1 < deltas[study.unseen_errors.argmin()] < 1.2
    assert (np.diff(radii) > 0.005).any(), "in places it climbs"
    assert dl.identify([100 * x for x in study.states], delta=0.5, offset=False).spectral_radius > 1.2
