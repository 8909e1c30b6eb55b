"""Running a lesson in a fresh kernel, offline."""

import os
import re
from contextlib import contextmanager
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from dynseg_lab.course.lessons import is_exercise

TESTS = Path(__file__).resolve().parents[1]


def solutions(notebook):
    """The code in each folded solution."""
    folded = [cell.source for cell in notebook.cells if cell.cell_type == "markdown" and is_exercise(cell)]
    return [code for text in folded for code in re.findall(r"<details>.*?```python\n(.*?)```", text, re.S)]


@contextmanager
def fresh_kernel(folder):
    """Yield ``run(code) -> outputs``, which fails on an exception, an error output or a warning."""
    # An empty data folder is refused as a failed download is, and nothing is tried.
    environment = os.environ | {"DYNSEG_LAB_DATA": str(folder)}
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, [str(TESTS), os.environ.get("PYTHONPATH")]))
    client = NotebookClient(nbformat.v4.new_notebook(), timeout=300, store_widget_state=False)

    def run(code):
        cell = nbformat.v4.new_code_cell(code)
        client.nb.cells.append(cell)
        client.execute_cell(cell, len(client.nb.cells) - 1)
        for output in cell.outputs:
            assert output.output_type != "error", "\n".join(output.traceback)
            assert output.get("name") != "stderr", f"{output.text}\nfrom\n{code}"
        return cell.outputs

    client.reset_execution_trackers()
    with client.setup_kernel(cwd=str(folder), env=environment):
        run("import harness.kernel as _harness; _harness.forbid_network()")
        yield run


def run_lesson(run, notebook):
    """Run the code cells that are not exercises, which shows that none depends on one. Returns their text."""
    cells = [cell for cell in notebook.cells if cell.cell_type == "code" and not is_exercise(cell)]
    return "".join(output.get("text", "") for cell in cells for output in run(cell.source))
