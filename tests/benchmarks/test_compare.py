import importlib
import itertools
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dynseg_lab as dl


@pytest.fixture
def compare(monkeypatch, capsys, tmp_path):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["compare.py", *map(str, arguments), f"--peers={tmp_path}"])
        module = importlib.import_module("compare")
        module.compare(module.parse())
        return capsys.readouterr().out

    return run


@pytest.fixture
def folder(tmp_path):
    whole = dl.datasets.simulate_switching("levels", 800)
    (tmp_path / "takes").mkdir()
    for name, part in {"a": whole[:430], "b": whole[430:]}.items():
        table = pd.DataFrame(part.values).add_prefix("x").assign(label=np.array(list("wxyz"))[part.truth])
        table.to_csv(tmp_path / "takes" / f"{name}.csv", index=False)
    return tmp_path / "takes"


def test_the_tables_of_a_folder(compare, folder, tmp_path):
    recordings, kept = dl.read_recordings(sorted(folder.iterdir())), f"--results={tmp_path / 'kept.json'}"
    error = dl.metrics.frame_error(recordings, dl.HDS(4).fit(recordings).segmentations_)
    printed = compare(folder, "--tools=hds", "--tables=accuracy,spread,warm", "--rounds=1", kept)
    assert error < 0.2 and f"| takes | **{error:.2f}** |" in printed
    assert re.search(r"\| takes \| 0\.\d\d \(0\.\d\d to 0\.\d\d\) \|", printed)
    assert re.search(r"\| HDS \| [\d.]+ m?s \| 1\.0× \|", printed)
    late = ("--tools=gp-hsmm", "--tables=accuracy", "--time-limit=0.01", kept)
    assert f"| takes | **{error:.2f}** | over 0.01 s |" in compare(folder, *late)
    assert "| takes | over 0.01 s |" in compare(folder, *late, "--block=2")  # other data: nothing is reused
    counts = compare(folder, "--tools=hds-count", "--tables=accuracy", "--separately")
    assert re.search(r"\| takes \| 4, 4 \| \d+, \d+ \|", counts)


def test_mistakes_are_named(compare, folder, tmp_path):
    for arguments, message in {
        (tmp_path / "absent",): "is not a folder",
        (tmp_path,): "holds no CSV",
        (folder, "--block=300"): "too few for --block",
        (folder, "--tools=hmm"): "--tools must be one of",
        (folder, "--tools=hds", f"--results={folder / 'a.csv'}"): "not a file that --results wrote",
        (folder,): "not a virtual environment",
    }.items():
        with pytest.raises(dl.InputError, match=message):
            compare(*arguments)
    pd.read_csv(folder / "b.csv").drop(columns="label").to_csv(folder / "b.csv", index=False)
    with pytest.raises(dl.InputError, match=r"b\.csv has no column named label"):
        compare(folder)


def test_the_merging_after_ruptures_is_the_greedy_one(compare):
    rng = np.random.default_rng(0)
    pieces = [rng.normal(rng.normal(), rng.uniform(1, 3), (rng.integers(8, 30), 2)) for _ in range(9)]

    def cost(group):
        frames = np.vstack([pieces[i] for i in group])
        return len(frames) * np.linalg.slogdet(np.cov(frames.T, bias=True))[1]

    groups = [(i,) for i in range(9)]
    while len(groups) > 3:
        a, b = min(itertools.combinations(groups, 2), key=lambda p: cost(p[0] + p[1]) - sum(map(cost, p)))
        groups = [group for group in groups if group not in (a, b)] + [a + b]
    labels = importlib.import_module("comparison.tools").merge_gaussians(pieces, 3)
    assert {frozenset(np.flatnonzero(labels == c)) for c in labels} == set(map(frozenset, groups))
