"""What holds for every notebook."""

import re

import nbformat
import pytest
from harness.notebook import fresh_kernel, is_exercise, run_lesson, solutions

from dynseg_lab.course import check, lesson_paths
from dynseg_lab.course.checking import find_exercise

each_lesson = pytest.mark.parametrize("path", lesson_paths(), ids=lambda path: path.stem)


def exercise_numbers(code):
    return re.findall(r'check\(\s*"(\d+\.\d+)"', code)


def exercise_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code" and exercise_numbers(cell.source)]


def verdicts(outputs):
    pages = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    return re.findall(r'data-verdict="(\w+)"', pages)


@each_lesson
def test_notebook_is_committed_clean(path):
    notebook = nbformat.read(path, as_version=4)
    nbformat.validate(notebook)
    assert set(notebook.metadata) <= {"kernelspec", "language_info"}
    for cell in notebook.cells:
        assert not cell.get("outputs") and cell.get("execution_count") is None
        for link in re.findall(r"\]\((\w+\.ipynb)\)", cell.source):
            assert (path.parent / link).exists()


@each_lesson
def test_each_exercise_has_a_solution_and_refuses_a_wrong_answer(path):
    notebook = nbformat.read(path, as_version=4)
    cells = exercise_cells(notebook)
    numbers = [number for cell in cells for number in exercise_numbers(cell.source)]
    assert len(numbers) >= 2 and all(map(is_exercise, cells))
    assert [number for code in solutions(notebook) for number in exercise_numbers(code)] == numbers
    for number in numbers:
        verdict = check(number, find_exercise(number).mistake)
        assert verdict.state == "wrong" and "raised" not in verdict.message, verdict
        assert check(number, "nonsense").state == "wrong"


@each_lesson
def test_lesson_runs_offline_with_every_control_and_solution(path, tmp_path):
    notebook = nbformat.read(path, as_version=4)
    with fresh_kernel(tmp_path) as run:
        printed = run_lesson(run, notebook)
        assert not re.search(r"Same .*: +False", printed)
        if any("course.real_" in cell.source for cell in notebook.cells):
            assert "not available" in printed
        run("_panels = _harness.live_panels(); assert _panels")
        run("for _panel in _panels: _harness.move_to_both_ends(_panel)")
        for cell in notebook.cells:
            if cell.cell_type == "code" and is_exercise(cell):
                assert verdicts(run(cell.source)) == ["open"] * len(exercise_numbers(cell.source))
        for code in solutions(notebook):
            outputs = run(code)
            assert verdicts(outputs) == ["right"], outputs
