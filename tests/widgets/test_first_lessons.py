"""The widgets of lessons 00 to 02 on the caller's own data."""

import numpy as np
import pandas as pd
import pytest
from harness.kernel import assert_sound, move_to_both_ends
from hypothesis import given
from hypothesis import strategies as st

import dynseg_lab as dl
from dynseg_lab import widgets
from dynseg_lab.course import find_openings
from dynseg_lab.course.plane import Plane

WALK = np.random.default_rng(0).normal(size=(120, 3)).cumsum(axis=0)
TABLES = {
    "frame": pd.DataFrame(WALK, columns=["<b>", "$$x$$", "=1"]),
    "one channel": WALK[:, 0],
    "constant": np.ones((60, 2)),
    "several": [WALK[:50], WALK[50:]],
}


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("widget", [widgets.tour, widgets.trajectory, widgets.delta_slider])
def test_channels_work_too(widget, name):
    assert_sound(widget(TABLES[name]))


def test_what_cannot_be_shown_is_explained():
    assert "needs a video" in widgets.eigen_lips(WALK).status.text
    assert "fewer than 5" in widgets.delta_slider(WALK[:3]).status.text
    with pytest.raises(dl.InputError):
        widgets.trajectory(np.array([1.0, np.nan, 2.0]))


def test_the_slider_shows_the_system_that_it_returns():
    panel = widgets.delta_slider(dl.datasets.synthetic_speaker("mamamama"))
    view = panel.views[0]
    assert panel.result.spectral_radius > 2
    view.frame = 55
    system, source = panel.result, view.root.select_one({"name": "eigenvalues"})
    drawn = view.animation.at(source, 55)
    assert np.allclose(np.sort(np.hypot(drawn["x"], drawn["y"])), np.sort(np.abs(system.eigenvalues)))
    assert np.allclose(panel.study.rollouts[55], system.rollout(panel.study.states[0][0], 12))
    assert system.spectral_radius < 1 and system.delta == panel.parameters["delta"] > 0


def test_openings_are_openings():
    opening = dl.datasets.speaker_classes("mamamama").index("opening to /a/")
    found = find_openings(dl.datasets.synthetic_speaker("mamamama"), count=12)
    assert [part.truth[-1] for part in found] == [opening] * 12


@given(st.integers(0, 10_000))
def test_a_matrix_is_rebuilt_from_its_eigenvalues(seed):
    F = np.random.default_rng(seed).normal(size=(2, 2))
    plane = Plane.of(F)
    assert np.allclose(plane.matrix(plane.modulus, plane.angle, plane.second), F)


def test_a_picture_without_a_face_still_gets_a_box():
    panel = widgets.crop_box(np.zeros((2, 900, 500, 3), np.uint8))
    assert "No face" in panel.status.text and panel.result.width == 166
    move_to_both_ends(panel)


def test_real_lips(data_dir):
    lips = widgets.LipSource(n_clips=3)
    panels = [
        make(lips) for make in (widgets.crop_box, widgets.delta_slider, widgets.eigen_lips, widgets.tour)
    ]
    lips.switch.value = "grid"
    for panel in panels:
        assert_sound(panel)
    assert "Cooke" in lips.caption.text
    assert panels[0].result == pytest.approx(dl.locate_mouth(lips.paths[0]), abs=1)
    assert panels[1].result.spectral_radius > 1.5
