"""The course and the manual as a static site, through nbconvert."""

import os
import re
import shutil
import sys
import tempfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from nbconvert import HTMLExporter
from tqdm import tqdm

from dynseg_lab.core.errors import InputError
from dynseg_lab.course.copies import Folder, readers_version
from dynseg_lab.course.lessons import EXERCISE_TAG, lesson_paths, materials, read_lesson
from dynseg_lab.course.prose import PAGES, to_html
from dynseg_lab.widgets.live_view import BOKEH_SCRIPT, SCENE_SCRIPTS, STATIC

_ASSETS = "dynseg-assets"


@dataclass(frozen=True)
class _Page:
    source: Path
    notebook: Any

    @property
    def is_lesson(self) -> bool:
        return self.source.suffix == ".ipynb"

    @property
    def address(self) -> str:
        return f"{self.source.stem}.html"

    @property
    def headings(self) -> list[str]:
        """The title, and for a lesson its question."""
        texts = [cell.source for cell in self.notebook.cells if cell.cell_type == "markdown"]
        return re.findall(r"^##? (.+)", "".join(texts[:1]), re.MULTILINE)[:2] or [self.source.stem]


def write_book(out: str | os.PathLike[str], *, folder: Folder = None, binder: str | None = None) -> Path:
    """Run every lesson, write the site into `out`, and return its ``index.html``.

    An earlier book in `out` is replaced, once all lessons have run. Other files there are left alone.

    Args:
        folder: A working copy whose edited lessons are published in place of the originals.
        binder: ``OWNER/REPOSITORY/BRANCH`` on GitHub, to link each lesson to mybinder.org.
    """
    home = Path(out).expanduser().resolve()
    if folder is not None and not Path(folder).expanduser().is_dir():
        raise InputError(f"There is no folder {folder}.")
    if binder is not None and not re.fullmatch(r"[\w.-]+/[\w.-]+/\S+", binder):
        raise InputError(f"Give the Binder repository as OWNER/REPOSITORY/BRANCH; got {binder!r}.")
    lessons = [path if folder is None else readers_version(path, folder) for path in lesson_paths()]
    pages = [_Page(path, read_lesson(path)) for path in lessons]
    for path in [materials() / "README.md", *sorted((materials() / "docs").glob("*.md"))]:
        pages.append(_Page(path, _notebook_of(path.read_text("utf-8"))))
    taken = [name for name in ("index.html", *(page.address for page in pages)) if (home / name).exists()]
    if taken and not (home / _ASSETS).is_dir():
        raise InputError(f"{home / taken[0]} is not from an earlier book. Choose another folder.")
    try:
        home.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".draft-", dir=home) as draft:
            _write_site(pages, Path(draft), binder)
            shutil.rmtree(home / _ASSETS, ignore_errors=True)
            for path in Path(draft).iterdir():
                path.replace(home / path.name)
    except OSError as error:
        raise InputError(f"Cannot write the book in {home}: {error.strerror}.") from error
    return home / "index.html"


def _write_site(pages: list[_Page], site: Path, binder: str | None) -> None:
    assets = site / _ASSETS
    assets.mkdir()
    shutil.copyfile(BOKEH_SCRIPT, assets / "bokeh.js")
    bundles = {
        "book.js": [*(STATIC / f"{name}.js" for name in SCENE_SCRIPTS), PAGES / "book.js"],
        "book.css": [STATIC / "style.css", PAGES / "prose.css", PAGES / "book.css"],
    }
    for name, parts in bundles.items():
        (assets / name).write_bytes(b"".join(part.read_bytes() for part in parts))
    lessons = [page for page in pages if page.is_lesson]
    for page in tqdm(lessons, "Running the lessons", file=sys.stderr, disable=None, leave=False):
        shutil.copyfile(page.source, assets / page.source.name)
        _run(page, assets)

    addresses = {page.source.name: page.address for page in pages}

    def relink(url: str) -> str | None:
        path, mark, anchor = url.partition("#")
        address = addresses.get(Path(path).name)
        return address and address + mark + anchor

    exporter = HTMLExporter(
        template_name="basic", template_file="book.html.j2", extra_template_paths=[str(PAGES)]
    )
    shared = {"pages": pages, "assets": _ASSETS, "binder": binder and quote(binder)}
    for page in [_Page(Path("index"), _notebook_of()), *pages]:
        prose = partial(to_html, folder=page.source.parent, relink=relink)
        text, _ = exporter.from_notebook_node(page.notebook, shared | {"page": page, "prose": prose})
        (site / page.address).write_text(text, "utf-8")


def _run(page: _Page, assets: Path) -> None:
    """Fill in the lesson's outputs, with each widget as HTML whose data is in `assets`."""
    setup = f"from dynseg_lab.widgets.snapshot import show_as_html; show_as_html({str(assets)!r})"
    page.notebook.cells.insert(0, nbformat.v4.new_code_cell(setup))
    # With no folders to search, the kernel is this Python, whatever the user's own "python3" kernel is.
    kernel = AsyncKernelManager(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]))
    client = NotebookClient(page.notebook, kernel, skip_cells_with_tag=EXERCISE_TAG, store_widget_state=False)
    client.extra_arguments = ["--log-level=ERROR"]
    # An edited lesson may read files beside it. An original gets a place where nothing is left behind.
    with tempfile.TemporaryDirectory() as scratch:
        folder = scratch if page.source in lesson_paths() else page.source.parent
        try:
            client.execute(cwd=folder, cleanup_kc=True)
        except CellExecutionError as error:
            raise InputError(f"{page.source} stopped with {error.ename}: {error.evalue}") from error
    del page.notebook.cells[0]


def _notebook_of(*texts: str) -> Any:
    return nbformat.v4.new_notebook(cells=[nbformat.v4.new_markdown_cell(text) for text in texts])
