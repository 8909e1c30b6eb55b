"""Work is kept: through a new workbench, a move, a second tab, a full disk and a kill."""

import errno
import json
import shutil
import subprocess
import sys
import threading
import zipfile
from dataclasses import replace

import pytest
from harness.bench import GAME, MOTION, QUICK, cuts, enter, press, table, upload

import dynseg_lab as dl
from dynseg_lab.widgets import workbench
from dynseg_lab.workbench import autosave, project_file
from dynseg_lab.workbench.files import FileSet
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.store import Store


def name(bench, label, text):
    enter(bench, bench.step, "Name and export")
    enter(bench, bench.export.fields[label], text)


def work_of(bench):
    """All that must come back."""
    bench.wait(120)
    assert bench.error is None, bench.status.text
    files = bench.data.files
    return {
        "files": [path.name for path in files.paths],
        "options": files.options,
        "boxes": {path.name: box for path, box in files.boxes.items()},
        "parameters": bench.parameters,
        "pins": {slot: (run.settings, cuts(run.segmentations)) for slot, run in bench.compare.pins.items()},
        "segments": bench.outcome.segments().to_csv(),
        "edits": bench.outcome.edits,
        "groups": bench.outcome.group_patterns,
        "words": [take.words for take in bench.outcome.takes],
    }


def read(path, store):
    return project_file.read_project(path, store, {}, lambda _: None)


@pytest.fixture(scope="module")
def worked(tmp_path_factory):
    """A folder with much work in it, what that work is, and the workbench that did it."""
    home = tmp_path_factory.mktemp("home")
    clip = dl.datasets.synthetic_speaker()
    for stem, frames in (("a", slice(0, 90)), ("b", slice(90, 170))):
        dl.video.write_movie(home / f"{stem}.mp4", clip.images[frames], 25, scale=2)
    (home / "a.words.csv").write_text("start,stop,word\n0.5,1,ma\n")
    bench = workbench(table(), folder=home / "store")
    bench.wait(120)
    bench.pin("B")
    bench.data.try_files(project_file_set(home))
    bench.wait(120)
    enter(bench, bench.data.fields["max_gap"], "2")
    bench.set(n_classes=3)
    bench.pin("A")
    bench.set(n_classes=4, min_length=4)
    name(bench, 1, "öffnen")
    enter(bench, bench.step, "Correct")
    bench.correct.correct("merge", 0, 2)
    enter(bench, bench.step, "Results")
    enter(bench, bench.paper.group_field, "first = home*/a*")
    return home, work_of(bench), bench


def project_file_set(home):
    paths = (home / "a.mp4", home / "b.mp4")
    return FileSet(paths, boxes={paths[0]: (4, 4, 80, 50), paths[1]: "frame"})


def test_work_comes_back_after_a_move_without_a_new_fit_or_a_new_file(worked, tmp_path, monkeypatch):
    home, work, _ = worked
    moved = shutil.copytree(home, tmp_path / "home moved")
    before = set(moved.rglob("*"))
    monkeypatch.setattr(dl.HDS, "fit", None)
    bench = workbench(folder=moved / "store")
    assert work_of(bench) == work and "earlier work is back" in bench.status.text
    assert str(moved) in bench.code and str(home) not in bench.code and set(moved.rglob("*")) == before
    enter(bench, bench.step, "Correct")
    press(bench, "Undo")
    assert bench.outcome.labels == [0, 1, 2, 3] and bench.class_names == {1: "öffnen"}


def test_a_download_opens_elsewhere_with_its_files(worked, bench, tmp_path):
    _, work, source = worked
    source.save_project(path := tmp_path / "mine.dynseg-project")
    upload(bench, {path.name: path})
    assert work_of(bench) == work and str(worked[0]) not in bench.code
    for broken in (path.read_bytes()[:-300], b"hello"):
        upload(bench, {path.name: broken})
        assert "cut short or damaged" in bench.status.text and bench.outcome.edits == work["edits"]


def test_changed_or_missing_files_never_get_the_old_segments(worked, tmp_path):
    moved = shutil.copytree(worked[0], tmp_path / "home moved")
    shutil.copy(moved / "a.mp4", moved / "b.mp4")
    store = Store(moved / "store")
    project = read(project_file.saved_projects(store)[0].path, store)
    assert (
        project.run is None
        and list(project.pins) == ["B"]
        and project.losses == ("pin A", "some corrections")
    )
    assert project.settings == {"n_classes": 4, "min_length": 4} and project.names[0].text == "öffnen"


def test_two_tabs_keep_their_own_work_and_given_data_finds_its_own_project(tmp_path):
    for stem in "abc":
        table(MOTION[: 100 + 9 * ord(stem) % 50]).to_csv(tmp_path / f"{stem}.csv")
    first = workbench(tmp_path / "[ab].csv", folder=tmp_path / "store")
    first.set(model="GPHSMM", **QUICK)
    name(first, 0, "shared")
    second = workbench(tmp_path / "*.csv", folder=tmp_path / "store")
    assert second.class_names == {0: "shared"} and len(second.result.segmentations) == 3
    name(second, 0, "second")
    name(first, 0, "first")
    second.load(GAME)
    second.wait(120)
    store = Store(tmp_path / "store")
    projects = [read(saved.path, store) for saved in project_file.saved_projects(store)]
    found = {(len(project.dataset.takes), project.names[0].text) for project in projects}
    assert found == {(2, "first"), (3, "second"), (1, "second")}
    assert not second._resume(tmp_path / "c.csv") and second._resume(GAME)
    enter(second, second.step, "Data")
    earlier = next(path for title, path in second.projects.earlier.options if "and 1 more" in title)
    enter(second, second.projects.earlier, earlier)
    assert second.class_names == {0: "first"}


def test_no_control_waits_for_a_save_and_a_failed_one_is_shown(bench, monkeypatch):
    release = threading.Event()

    def slow_and_full(*_):
        release.wait(120)
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(autosave, "write_project", slow_and_full)
        for count in (3, 4):
            bench.set(n_classes=count)
            bench.runner.wait(60)
            assert f"{count} classes" in bench.status.text
        release.set()
        bench.wait(120)
    assert bench._saving.text == "Not saved. No space left on device"
    bench.pin("A")
    bench.wait(120)
    assert bench._saving.text == "Saved" and read(bench._autosave.path, bench._store).settings == {
        "n_classes": 4
    }


KILLED_IN_MID_SAVE = """
import dataclasses, os, signal, sys, zipfile
from pathlib import Path
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.project_file import write_project
from dynseg_lab.workbench.files import FileSet
from dynseg_lab.workbench.project import Project
from dynseg_lab.workbench.store import Store

zipfile.ZipFile.close = lambda archive: (archive.fp.flush(), os._exit(9))
write_project(Path(sys.argv[1]), dataclasses.replace(Project.blank(), groups="new"), Store(sys.argv[2]))
"""


def test_a_kill_in_mid_save_leaves_the_last_whole_project(tmp_path):
    store, path = Store(tmp_path), tmp_path / "projects/a.dynseg-project"
    project_file.write_project(path, replace(Project.blank(), groups="old"), store)
    assert subprocess.run([sys.executable, "-c", KILLED_IN_MID_SAVE, path, tmp_path]).returncode == 9
    assert len(list(path.parent.iterdir())) == 2
    assert [read(saved.path, store).groups for saved in project_file.saved_projects(store)] == ["old"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"datasets": [{"objects": {"call": "np.save", "arguments": [], "options": {}}}]}, "damaged"),
        ({"saved_model": {"packed": "../../elsewhere"}}, "damaged"),
        ({"model": "read_recording"}, "must be one of"),
        ({"version": 99}, "Upgrade"),
    ],
)
def test_a_project_file_can_ask_for_nothing_but_data(tmp_path, change, message):
    project_file.write_project(good := tmp_path / "good", Project.blank(), store := Store(tmp_path))
    with zipfile.ZipFile(good) as source, zipfile.ZipFile(tmp_path / "bad", "w") as target:
        for member in source.namelist():
            target.writestr(member, json.dumps(json.loads(source.read(member)) | change))
    with pytest.raises(dl.InputError, match=message):
        read(tmp_path / "bad", store)


def test_a_project_whose_files_are_away_is_not_saved_over(worked, tmp_path):
    home, work, _ = worked
    store = Store(home / "store")
    before = project_file.saved_projects(store)
    away = [path.rename(tmp_path / path.name) for path in home.glob("*.mp4")]
    try:
        deprived = workbench(folder=store.folder)
        deprived.wait(120)
    finally:
        for path in away:
            path.rename(home / path.name)
    assert "a.mp4" in deprived.status.text and project_file.saved_projects(store) == before
    deprived.open_project(before[0].path)
    assert work_of(deprived) == work
