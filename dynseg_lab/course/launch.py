"""Starting JupyterLab on the course, or Voilà on one lesson."""

import os
import re
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.lessons import DEFAULT_FOLDER, EXERCISE_TAG, copy_lessons, lesson_path

Folder = str | os.PathLike[str] | None

# The reader's other JupyterLab extensions need parts of JupyterLab that Voilà lacks.
_VOILA_EXTENSIONS = ("anywidget", "@jupyter-widgets/jupyterlab-manager", "@voila-dashboards/widgets-manager8")
# A presented page runs by itself, and is the only one that its server has.
_RUN_ALL_PARAGRAPH = re.compile(r"^\(Choose \*\*Run ▸ Run All Cells(.+\n?)+", re.MULTILINE)
_LESSON_LINK = re.compile(r"\[([^\]]+)\]\(\w+\.ipynb\)")


def open_course(folder: Folder = None, *, lab_options: Sequence[str] = ()) -> int:
    """Open the tour in JupyterLab, and return JupyterLab's exit code when it stops.

    The lessons are copied into `folder` (``./dynseg-lab-course``), except those already there, so edits
    survive; delete a notebook to get a fresh one. The kernels are compiled meanwhile.
    """
    home = copy_lessons(folder)
    print(f"Your copy of the lessons is in {home}", flush=True)
    tour = f"--LabApp.default_url=/lab/tree/{lesson_path(0).name}"
    return _serve(["jupyterlab", f"--ServerApp.root_dir={home}", tour, *lab_options], home)


def present(lesson: int, folder: Folder = None, *, voila_options: Sequence[str] = ()) -> int:
    """Serve one lesson as a page without code or exercises, and return Voilà's exit code when it stops.

    If the working copy in `folder` (``./dynseg-lab-course``) has the lesson, that version is shown.
    """
    import nbformat

    original = lesson_path(lesson)
    edited = Path(folder or DEFAULT_FOLDER).expanduser().resolve() / original.name
    path = edited if edited.is_file() else original
    try:
        notebook = nbformat.read(path, as_version=4)
    except (OSError, ValueError, nbformat.ValidationError) as error:
        raise InputError(f"Cannot read {path} as a notebook. Move it away to get the original.") from error
    print(f"Presenting {path}", flush=True)
    notebook.cells = [cell for cell in notebook.cells if EXERCISE_TAG not in cell.metadata.get("tags", ())]
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = _LESSON_LINK.sub(r"\1", _RUN_ALL_PARAGRAPH.sub("", cell.source))
    # The page is a temporary file, but paths in the lesson mean what they mean in JupyterLab.
    home = edited.parent if path == edited else Path.cwd()
    notebook.cells.insert(0, nbformat.v4.new_code_cell(f"import os; os.chdir({str(home)!r})"))
    extensions = [f"--VoilaConfiguration.extension_allowlist={name}" for name in _VOILA_EXTENSIONS]
    with tempfile.TemporaryDirectory(prefix="dynseg-present-") as stage:
        page = Path(stage) / original.name
        nbformat.write(notebook, page)
        return _serve(["voila", str(page), "--template=lecture", *extensions, *voila_options], Path(stage))


def _serve(arguments: Sequence[str], folder: Path) -> int:
    # Notebook terminals and `!dynseg-lab` should find this environment even if it was never activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    templates = [str(Path(__file__).parent / "jupyter"), *filter(None, [os.environ.get("JUPYTER_PATH")])]
    environment = os.environ | {"PATH": path, "JUPYTER_PATH": os.pathsep.join(templates)}
    python = [sys.executable, "-m"]
    quiet = subprocess.DEVNULL
    with (
        subprocess.Popen([*python, "dynseg_lab.course.warm_up", "--background"], stdout=quiet) as compiler,
        subprocess.Popen([*python, *arguments], cwd=folder, env=environment) as server,
    ):
        # Ctrl+C reaches the server from the terminal, and it may ask before it stops.
        handlers = {signal.SIGINT: lambda *_: None, signal.SIGTERM: lambda *_: server.terminate()}
        before = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        try:
            return server.wait()
        finally:
            compiler.terminate()
            for number, handler in before.items():
                signal.signal(number, handler)
