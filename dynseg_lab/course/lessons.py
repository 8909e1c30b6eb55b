"""Where the notebooks are, and the reader's working copy of them."""

import os
from pathlib import Path

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError

DEFAULT_FOLDER = "dynseg-lab-course"
EXERCISE_TAG = "exercise"


def lesson_paths() -> list[Path]:
    """The original notebooks in order: inside the installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parents[1]
    folder = package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"
    return sorted(folder.glob("[0-9][0-9]_*.ipynb"))


def lesson_path(number: int) -> Path:
    """The original notebook of one lesson."""
    paths = {int(path.name[:2]): path for path in lesson_paths()}
    if number not in paths:
        raise InputError(f"There is no lesson {number}. Choose from {min(paths)} to {max(paths)}.")
    return paths[number]


def copy_lessons(folder: str | os.PathLike[str] | None = None) -> Path:
    """Copy into `folder` the lessons that it lacks, and return it. A file that exists is never touched."""
    target = Path(folder or DEFAULT_FOLDER).expanduser().resolve()
    try:
        for original in lesson_paths():
            if not os.path.lexists(target / original.name):
                with replacing(target / original.name) as draft:
                    draft.write_bytes(original.read_bytes())
    except OSError as error:
        raise InputError(
            f"Cannot put the lessons in {target}: {error.strerror}. Choose another folder."
        ) from error
    return target
