import numpy as np
import pytest
from harness.kernel import assert_sound, move_to_both_ends

import dynseg_lab as dl
from dynseg_lab import course, widgets
from dynseg_lab.course.shape_study import tabulate


def source(panel, name):
    return panel.views[0].root.select_one({"name": name})


def test_the_parameters_of_a_process_reproduce_it_in_any_units():
    panel = widgets.gaussian_process([100, 130, 200], [4e3, -2e3, 1e3])
    move_to_both_ends(panel)
    again = dl.interaction.gp_posterior(grid=panel.result.grid, **panel.parameters)
    np.testing.assert_allclose(panel.result.mean, again.mean)
    np.testing.assert_allclose(np.interp(130, again.grid, again.mean), -2e3, rtol=0.1)


@pytest.mark.parametrize("points", [([1, 2], [1]), ([1, 2], None), ([1, np.nan], [1, 2]), (["a"], ["b"])])
def test_a_process_refuses_bad_points(points):
    with pytest.raises(dl.InputError, match="one output per input"):
        widgets.gaussian_process(*points)


@pytest.mark.parametrize("preset", ["paper", "default"])
def test_the_terms_of_a_cell_add_up_to_it(preset):
    hands = course.flag_motions(2, 2)
    table = tabulate(
        dl.GPHSMM(5, preset=preset, max_length=16, n_restarts=1).fit(hands), hands[0][20:90], 0.3
    )
    np.testing.assert_allclose(np.logaddexp.reduce(table.terms, axis=2), table.messages.ends)


def test_the_counted_cuts_approach_the_exact_ones_and_sharpen_with_the_weight():
    panel = widgets.backward_draws()
    animation, cuts = panel.views[0].animation, source(panel, "cuts")
    assert np.abs(animation.at(cuts, animation.n_frames - 1)["share"] - cuts.data["exact"]).max() < 0.12
    sureness = []
    for weight in (0.001, 1, 10):
        panel.set(weight=weight)
        sureness.append(np.sum(panel.result.exact**2))
    assert sureness == sorted(sureness)


def test_the_sweeps_are_those_of_the_fit_that_the_parameters_give():
    heights, model = course.flag_heights(2), dl.GPHSMM(4, min_length=6, max_length=12)
    panel = widgets.gibbs_sweeps(heights, model)
    panel.set(start="random", random_state=3, features="positions")
    again = dl.GPHSMM(min_length=6, max_length=12, n_restarts=1, **panel.parameters).fit(heights)
    for sweep in (0, 4):
        bars = panel.views[0].animation.at(source(panel, "sweep timeline"), sweep)
        np.testing.assert_array_equal(
            bars["label"][bars["row"] == 1], again.history_[sweep].segmentations[0].labels
        )
    assert not hasattr(model, "segmentations_")


@pytest.mark.parametrize("widget", [widgets.forward_table, widgets.backward_draws, widgets.gibbs_sweeps])
def test_the_readers_own_data(widget):
    walk = np.random.default_rng(0).normal(size=(45, 20)).cumsum(axis=0)
    move_to_both_ends(widget(walk))
    assert_sound(widget(dl.datasets.synthetic_speaker(repeats=1), dl.GPHSMM(3, stride=2, n_sweeps=2)))
    with pytest.raises(dl.InputError, match="must be a GPHSMM"):
        widget(walk, dl.HDS())


def test_dynamics_are_drawn_as_the_positions_that_they_explain():
    recording = dl.datasets.simulate_switching("tremors", 600)
    model = dl.GPHSMM(3, features="dynamics").fit(recording)
    table, expected = (
        tabulate(model, recording[:100]),
        model.encoders_[0].projection.transform(recording.values),
    )
    assert table.quantity == "positions" and table.shapes.shape[2] == len(table.feature_names) == 3
    assert np.median(np.abs(table.features - expected[:100])) < 1e-9
    assert_sound(widgets.gibbs_sweeps(recording, model))
