import re
from pathlib import Path

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from dynseg_lab import InputError, course
from dynseg_lab.course.lessons import is_exercise, read_lesson
from dynseg_lab.course.prose import to_html
from dynseg_lab.course.slides import slides_of

TEXT = """Words.

$$a = 1$$

> **Predict.** What
> next?

- one
  and more
- two

After.

$$b =
2 \\tag{7}$$"""


def deck(*cells):
    return slides_of(new_notebook(cells=list(cells)))


@pytest.mark.parametrize("path", course.lesson_paths(), ids=lambda path: path.stem)
def test_every_cell_of_a_lesson_says_what_its_slides_are(path):
    notebook = read_lesson(path)
    for cell in notebook.cells:
        assert is_exercise(cell) or "slides" in cell.metadata, f'Add "slides": [] to {cell.source[:60]!r}'
        if cell.cell_type == "markdown":
            assert "math-core-error" not in to_html(cell.source, path.parent, str), cell.source
    slides = slides_of(notebook)
    assert any(slide.show for slide in slides) and any(slide.notes for slide in slides)
    for slide in slides:
        assert not ("**Predict.**" in slide.text and slide.show), "a prediction comes before its figure"
        assert not re.search(r"^@|Same as the library|[Rr]un this|\babove:|\bbelow:", slide.text, re.M)


@pytest.mark.parametrize(
    ("quotation", "part"),
    [
        ("@equation", "$$a = 1$$"),
        ("@equation 2", "$$b =\n2 \\tag{7}$$"),
        ("@predict", "> **Predict.** What\n> next?"),
        ("@list", "- one\n  and more\n- two"),
    ],
)
def test_a_slide_quotes_its_cell(quotation, part):
    (slide,) = deck(new_markdown_cell(TEXT, metadata={"slides": [{"text": quotation}]}))
    assert slide.text.strip() == part


def test_cells_without_slides_are_shown_unless_skipped_or_exercises():
    slides = deck(
        new_markdown_cell("## One\n\nText\n\n## Two"),
        new_code_cell("1", metadata={"slideshow": {"slide_type": "skip"}}),
        new_code_cell("2", metadata={"tags": ["exercise"]}),
        new_code_cell("3", metadata={"slides": []}),
        new_code_cell("4"),
    )
    assert [(slide.cell, slide.show) for slide in slides] == [(0, ""), (0, ""), (4, "output")]


@pytest.mark.parametrize("entry", [{"titel": "A"}, {"text": "@table"}, {"show": "figure"}, {"text": 3}, "A"])
def test_a_mistake_in_the_slides_names_its_cell(entry):
    with pytest.raises(InputError, match=r"cell 2 \(“Words"):
        deck(new_code_cell(""), new_markdown_cell(TEXT, metadata={"slides": [entry]}))


def test_equations_become_mathml_with_their_numbers():
    page = to_html(TEXT + " Costs `$5` or $x<y$; $\\nonsense$.", Path(), str)
    assert page.count("<math") == 3 and "(7)" in page and "<code>$5</code>" in page
    assert page.count("math-core-error") == 1
