import os
import threading

import joblib
import numpy as np
import pandas as pd
import pytest
from support import unavailable

import dynseg_lab as dl
from dynseg_lab.models.base import Segmenter
from dynseg_lab.tuning import MEASURES, hold_out

GRID = {"n_classes": [2, 0, 3]}


@pytest.fixture(scope="module")
def game():
    return dl.datasets.simulate_flag_game(n_commands=8)


@pytest.fixture(scope="module")
def walk():
    truth = np.repeat([0, 1, 2] * 4, 20)
    return dl.Recording(np.eye(3)[truth] + np.random.default_rng(0).normal(0, 0.1, (240, 3)), 20, truth=truth)


def results(table):
    return table.drop(columns="fit_seconds")


def test_a_row_holds_what_a_direct_fit_gives_and_a_failed_cell_loses_no_other(walk):
    table = dl.sweep(dl.HDS(), GRID, walk)
    assert list(table) == ["n_classes", *MEASURES, "message"]
    assert "n_classes must be" in table["message"][1]
    assert table.loc[1, list(MEASURES)].isna().all()
    for _, row in table.drop(1).iterrows():
        (found,) = dl.HDS(row["n_classes"]).fit(walk).segmentations_
        assert row["median_frames"] == np.median(found.lengths) == pytest.approx(20 * row["median_seconds"])
        assert row["frame_error"] == dl.metrics.frame_error(walk, found)
        assert row["held_out"] == dl.HDS(row["n_classes"]).fit(walk[:180]).score(walk[180:])
        assert (row["classes_used"], row["agreement"], row["message"]) == (row["n_classes"], 1, "")
    assert table["held_out_gain"].idxmax() == 2


@pytest.mark.parametrize("kind", ["motion", "words", "interaction"])
def test_the_gaussian_process_models_are_swept(game, kind):
    data = {"motion": game["performer"].motion, "words": game["instructor"], "interaction": game}[kind]
    model = (dl.CoupledGPHSMM if kind == "interaction" else dl.GPHSMM)(n_sweeps=2, n_restarts=1)
    truth = model.set_params(n_classes=5).fit(data).segmentations_
    table = dl.sweep(model, {"n_classes": [5, None], "n_restarts": [1]}, data, truth=truth)
    assert table["message"].tolist() == ["", ""]
    assert np.isfinite(table[list(MEASURES)]).all(axis=None)
    assert (table["n_classes"].tolist(), table["frame_error"][0]) == ([5, None], 0)


def test_held_out_data_is_not_trained_on(game):
    (training,), (unseen,) = hold_out([game])
    assert len(training) + len(unseen) == len(game)
    words = [word.text for part in (training, unseen) for word in part["instructor"].words]
    assert words == [word.text for word in game["instructor"].words]
    assert [len(part) for part in hold_out([game] * 9)] == [7, 2]


def test_cancelling_keeps_the_finished_cells(walk):
    cancel = threading.Event()
    options = {"cancel": cancel, "progress": lambda progress: progress.done == 3 and cancel.set()}
    table = dl.sweep(dl.HDS(), {"n_classes": [3, 4]}, walk, **options)
    assert table["message"].tolist() == ["", "cancelled"]
    assert table["held_out"].notna().tolist() == [True, False]


@pytest.mark.parametrize("grid", [{}, {"classes": [1]}, {"n_classes": 3}, {"preset": "paper"}])
def test_a_bad_grid_is_refused(walk, grid):
    with pytest.raises(dl.InputError):
        dl.sweep(dl.HDS(), grid, walk)


def test_a_worker_that_dies_loses_only_its_cell(walk):
    class Fragile(Segmenter):
        def __init__(self, dies=False):
            self.dies = dies

        def fit(self, data):
            if self.dies:
                os._exit(1)
            self.segmentations_ = [dl.Segmentation([len(data[0])], [0])]
            return self

    table = dl.sweep(Fragile(), {"dies": [False, True]}, walk, n_seeds=1, held_out=False, n_jobs=2)
    assert table["median_frames"][0] == 240
    assert "died" in table["message"][1]


def test_a_dask_cluster_of_separate_processes_gives_the_same_table(walk):
    try:
        from distributed import Client
    except ImportError:
        unavailable("dask.distributed: install the cluster extra")
    arguments = dl.GPHSMM(n_sweeps=2, n_restarts=1), GRID, walk
    expected = dl.sweep(*arguments)
    options = {"host": "127.0.0.1", "dashboard_address": None, "worker_dashboard_address": None}
    with Client(n_workers=2, threads_per_worker=1, processes=True, **options) as client:
        with joblib.parallel_config("dask"):
            table = dl.sweep(*arguments)
        assert os.getpid() not in client.run(os.getpid).values()
        assert sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) >= 9
    pd.testing.assert_frame_equal(results(table), results(expected))


def test_each_agent_is_scored_by_itself_and_frames_are_not_called_seconds():
    game = dl.datasets.simulate_flag_game(n_commands=8)
    motion, truth = game["performer"].motion.values, game.truth["performer"].frame_labels
    agents = [
        dl.Agent(name, dl.Recording(motion, truth=truth + shift)) for name, shift in (("a", 0), ("b", 50))
    ]
    pair, model = dl.Interaction(agents), dl.CoupledGPHSMM(5, n_sweeps=2, n_restarts=1)
    (row,) = dl.sweep(model, {"n_classes": [5]}, pair, n_seeds=1, held_out=False).to_dict("records")
    errors = [score.error for score in dl.Result.of_fit(model.fit(pair), pair).scores.values()]
    assert row["frame_error"] == pytest.approx(np.mean(errors)) and np.isnan(row["median_seconds"])
