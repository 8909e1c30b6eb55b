"""Where the original notebooks are, and reading one."""

from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError

EXERCISE_TAG = "exercise"


def materials() -> Path:
    """The folder of ``notebooks``, ``docs`` and ``README.md``: the installed package, or the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package if (package / "notebooks").is_dir() else package.parent


def lesson_paths() -> list[Path]:
    """The original notebooks in order."""
    return sorted((materials() / "notebooks").glob("[0-9][0-9]_*.ipynb"))


def lesson_path(number: int) -> Path:
    """The original notebook of one lesson."""
    paths = {int(path.name[:2]): path for path in lesson_paths()}
    if number not in paths:
        raise InputError(f"There is no lesson {number}. Choose from {min(paths)} to {max(paths)}.")
    return paths[number]


def read_lesson(path: Path) -> Any:
    """The notebook in a file."""
    import nbformat

    try:
        return nbformat.read(path, as_version=4)
    except (OSError, ValueError, AttributeError, nbformat.ValidationError) as error:
        raise InputError(f"Cannot read {path} as a notebook. Move it away to get the original.") from error


def is_exercise(cell: Any) -> bool:
    return EXERCISE_TAG in cell.metadata.get("tags", ())
