"""Starting JupyterLab on the course, or the slides of one lesson."""

import os
import signal
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dynseg_lab.course.copies import Folder, copy_lessons, readers_version
from dynseg_lab.course.lessons import is_exercise, lesson_path, read_lesson
from dynseg_lab.course.slides import slides_of

JUPYTER_DATA = Path(__file__).parent / "jupyter"
"""Our Voilà template and our JupyterLab extension, for ``JUPYTER_PATH``."""

# The reader's other JupyterLab extensions need parts of JupyterLab that Voilà lacks.
_VOILA_EXTENSIONS = ("anywidget", "@jupyter-widgets/jupyterlab-manager", "@voila-dashboards/widgets-manager8")
_VOILA_OPTIONS = (
    "--template=lecture",
    "--show_tracebacks=True",
    # A page that crashes, or is reloaded while the lesson runs, cannot end its own kernel.
    "--MappingKernelManager.cull_idle_timeout=60",
    "--MappingKernelManager.cull_interval=10",
    *(f"--VoilaConfiguration.extension_allowlist={name}" for name in _VOILA_EXTENSIONS),
)


def open_course(folder: Folder = None, *, lab_options: Sequence[str] = ()) -> int:
    """Open the tour in JupyterLab, and return JupyterLab's exit code when it stops.

    The reader works on a copy in `folder`; see `copy_lessons`. The kernels are compiled meanwhile.
    """
    home = copy_lessons(folder)
    print(f"Your copy of the lessons is in {home}", flush=True)
    tour = f"--LabApp.default_url=/lab/tree/{lesson_path(0).name}"
    return _serve(["jupyterlab", f"--ServerApp.root_dir={home}", tour, *lab_options], home)


def present(lesson: int, folder: Folder = None, *, voila_options: Sequence[str] = ()) -> int:
    """Serve one lesson as slides, and return Voilà's exit code when it stops.

    If the lesson was edited in `folder` (``./dynseg-lab-course``), that version is shown.
    """
    import nbformat

    original = lesson_path(lesson)
    path = readers_version(original, folder)
    notebook = read_lesson(path)
    # A copy from before there were slides gets them for the cells that are still the same.
    ours = {cell.source: cell.metadata for cell in read_lesson(original).cells}
    for cell in notebook.cells:
        if "slides" in ours.get(cell.source, {}) and not cell.metadata.get("slideshow", {}).get("slide_type"):
            cell.metadata.setdefault("slides", ours[cell.source].slides)
    slides_of(notebook)  # a mistake in them is reported here, and not in the browser
    notebook.cells = [cell for cell in notebook.cells if "slides" in cell.metadata or not is_exercise(cell)]
    # The staged notebook is a temporary file, but paths in the lesson mean what they mean in JupyterLab.
    notebook.metadata.home = home = str(Path.cwd() if path == original else path.parent)
    notebook.cells.insert(
        0, nbformat.v4.new_code_cell(f"import os; os.chdir({home!r})", metadata={"slides": []})
    )
    print(
        f"Presenting {path}\nPress → for the next slide, S for your notes, and F for full screen.", flush=True
    )
    with tempfile.TemporaryDirectory(prefix="dynseg-present-") as stage:
        nbformat.write(notebook, Path(stage) / original.name)
        return _serve(["dynseg_lab.course.lecture", stage, *_VOILA_OPTIONS, *voila_options], Path(stage))


def _serve(arguments: Sequence[str], folder: Path) -> int:
    # Notebook terminals and `!dynseg-lab` should find this environment even if it was never activated.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)])
    templates = [str(JUPYTER_DATA), *filter(None, [os.environ.get("JUPYTER_PATH")])]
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
