import nbformat
import pytest

from dynseg_lab import InputError, course
from dynseg_lab.course import launch


@pytest.fixture
def served(monkeypatch):
    """What would have been served, in place of a server."""
    calls = []

    def serve(arguments, folder):
        calls.append((arguments, {path.name: path.read_text("utf-8") for path in folder.iterdir()}))
        return 0

    monkeypatch.setattr(launch, "_serve", serve)
    return calls


def test_edits_survive_and_a_deleted_lesson_comes_back(tmp_path, served):
    course.open_course(tmp_path)
    (tmp_path / "00_tour.ipynb").write_text("my notes")
    (tmp_path / "02_one_system.ipynb").unlink()
    course.open_course(tmp_path, lab_options=["--no-browser"])
    arguments, files = served[-1]
    assert sorted(files) == [path.name for path in course.lesson_paths()]
    assert files["00_tour.ipynb"] == "my notes"
    assert arguments[-1] == "--no-browser" and any(part.endswith("/00_tour.ipynb") for part in arguments)


def test_a_file_in_the_folders_place_is_refused(tmp_path):
    (tmp_path / "taken").write_text("mine")
    with pytest.raises(InputError, match="Choose another folder"):
        course.copy_lessons(tmp_path / "taken")
    assert (tmp_path / "taken").read_text() == "mine"


def test_present_shows_the_lecturers_edits_and_leaves_them_alone(tmp_path, served):
    path = course.copy_lessons(tmp_path) / "02_one_system.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("My own remark"))
    nbformat.write(notebook, path)
    before = path.read_bytes()
    course.present(2, tmp_path)
    page = served[0][1][path.name]
    assert "My own remark" in page and "course.check" not in page
    assert "Lesson 03 has" in page and "Run All" not in page
    assert path.read_bytes() == before


def test_present_refuses_what_it_cannot_show(tmp_path, served):
    with pytest.raises(InputError, match="no lesson 12"):
        course.present(12)
    (tmp_path / "02_one_system.ipynb").write_text("{")
    with pytest.raises(InputError, match="Cannot read"):
        course.present(2, tmp_path)
