"""The reader's copy across upgrades."""

import shutil
import subprocess

import nbformat
import pytest
from support import unavailable

from dynseg_lab import InputError, course
from dynseg_lab.course import copies, lessons

TOUR, BESIDE = "00_tour.ipynb", "00_tour (new version).ipynb"


def change(path, action):
    notebook = nbformat.read(path, as_version=4)
    action(notebook)
    nbformat.write(notebook, path)
    return path.read_bytes()


def add_remark(notebook):
    notebook.cells[0].source += " A remark."


def run_and_save(notebook):
    notebook.metadata.language_info["version"] = "3.12.1"
    notebook.cells.append(nbformat.v4.new_code_cell(""))
    for cell in notebook.cells:
        cell.metadata |= {
            "editable": True,
            "slideshow": {"slide_type": ""},
            "tags": cell.metadata.get("tags", []),
        }
        if cell.cell_type == "code":
            cell.execution_count, cell.outputs = 1, [nbformat.v4.new_output("stream", text="Hello")]


@pytest.fixture
def upgrade(tmp_path, monkeypatch):
    """Call it to install a new version of the tour. It returns that version."""
    original = shutil.copy(lessons.lesson_path(0), tmp_path / TOUR)
    monkeypatch.setattr(copies, "lesson_paths", lambda: [original])
    return lambda: change(original, lambda notebook: notebook.cells.append(nbformat.v4.new_raw_cell("New")))


def test_a_lesson_that_was_only_run_keeps_its_outputs_until_an_upgrade(tmp_path, upgrade):
    home = course.copy_lessons(tmp_path / "mine")
    ran = change(home / TOUR, run_and_save)
    assert (course.copy_lessons(home) / TOUR).read_bytes() == ran
    new = upgrade()
    assert copies.readers_version(tmp_path / TOUR, home) == tmp_path / TOUR
    course.copy_lessons(home)
    assert {path.name: path.read_bytes() for path in home.glob("*.ipynb")} == {TOUR: new}


@pytest.mark.parametrize(
    "edit",
    [
        lambda path: change(path, add_remark),
        lambda path: change(path, lambda notebook: notebook.cells.pop()),
        lambda path: change(path, lambda notebook: notebook.cells[0].metadata.slides[0].update(notes="Mine")),
        lambda path: path.write_text("my notes"),
    ],
)
def test_an_edited_lesson_stays_and_gets_the_new_version_beside_it_once(tmp_path, upgrade, edit, capsys):
    home = course.copy_lessons(tmp_path / "mine")
    edit(home / TOUR)
    mine = (home / TOUR).read_bytes()
    assert not (course.copy_lessons(home) / BESIDE).exists()
    for _ in range(2):
        new = upgrade()
        course.copy_lessons(home)
        assert {path.name: path.read_bytes() for path in home.glob("*.ipynb")} == {TOUR: mine, BESIDE: new}
        assert BESIDE in capsys.readouterr().out
    (home / BESIDE).unlink()
    assert not (course.copy_lessons(home) / BESIDE).exists()
    (home / TOUR).unlink()
    assert (course.copy_lessons(home) / TOUR).read_bytes() == new


def test_edits_in_the_version_beside_are_kept_too(tmp_path, upgrade):
    home = course.copy_lessons(tmp_path / "mine")
    change(home / TOUR, add_remark)
    upgrade()
    mine = change(course.copy_lessons(home) / BESIDE, add_remark)
    new = upgrade()
    course.copy_lessons(home)
    assert (home / BESIDE).read_bytes() == mine
    assert (home / "00_tour (new version 2).ipynb").read_bytes() == new


def test_the_copies_that_the_first_release_made_are_refreshed(tmp_path):
    for original in course.lesson_paths():
        command = ["git", "-C", original.parent, "show", f"b286710:notebooks/{original.name}"]
        shown = shutil.which("git") and subprocess.run(command, capture_output=True).stdout
        if not shown:
            unavailable("the git history")
        (tmp_path / original.name).write_bytes(shown)
        change(tmp_path / original.name, run_and_save)
    mine = change(tmp_path / TOUR, add_remark)
    course.copy_lessons(tmp_path)
    expected = {path.name: path.read_bytes() for path in course.lesson_paths()}
    expected |= {TOUR: mine, BESIDE: expected[TOUR]}
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.ipynb")} == expected


def test_a_file_in_the_folders_place_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="Choose another folder"):
        course.copy_lessons(tmp_path / "taken")
    assert (tmp_path / "taken").read_text() == "mine"
