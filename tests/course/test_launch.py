import nbformat
import pytest

from dynseg_lab import InputError, course
from dynseg_lab.course import launch
from dynseg_lab.course.lecture import deck_page


@pytest.fixture
def served(monkeypatch):
    """What would have been served, in place of a server."""
    calls = []

    def serve(arguments, folder):
        calls.append((arguments, {path.name: path.read_text("utf-8") for path in folder.iterdir()}))
        return 0

    monkeypatch.setattr(launch, "_serve", serve)
    return calls


def test_the_course_opens_on_the_tour_in_the_readers_copy(tmp_path, served):
    course.open_course(tmp_path, lab_options=["--no-browser"])
    arguments, files = served[-1]
    assert {path.name for path in course.lesson_paths()} <= set(files)
    assert arguments[-1] == "--no-browser" and any(part.endswith("/00_tour.ipynb") for part in arguments)


def presented(served, tmp_path):
    """The HTML of the deck that was last served."""
    ((name, text),) = served[-1][1].items()
    (tmp_path / f"staged {name}").write_text(text, "utf-8")
    return deck_page(tmp_path / f"staged {name}", "light")


def test_present_shows_the_lecturers_edits_and_leaves_them_alone(tmp_path, served):
    path = course.copy_lessons(tmp_path) / "02_one_system.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells.append(nbformat.v4.new_markdown_cell("My own remark on [the tour](00_tour.ipynb)"))
    nbformat.write(notebook, path)
    before = path.read_bytes()
    course.present(2, tmp_path)
    deck = presented(served, tmp_path)
    assert "My own remark on the tour" in deck and "Exercises" not in deck and "Run All" not in deck
    assert path.read_bytes() == before


def test_an_edited_copy_from_before_slides_gets_ours_for_its_unchanged_cells(tmp_path, served):
    notebook = nbformat.read(course.lesson_paths()[2], as_version=4)
    for cell in notebook.cells:
        cell.metadata.pop("slides", None)
    notebook.cells[0].source += "\n\nGood morning."
    nbformat.write(notebook, tmp_path / "02_one_system.ipynb")
    course.present(2, tmp_path)
    deck = presented(served, tmp_path)
    assert "Good morning." in deck and "The δ slider" in deck and "Run All" not in deck


def test_present_refuses_what_it_cannot_show(tmp_path, served):
    with pytest.raises(InputError, match="no lesson 12"):
        course.present(12)
    (tmp_path / "02_one_system.ipynb").write_text("{")
    with pytest.raises(InputError, match="Cannot read"):
        course.present(2, tmp_path)
