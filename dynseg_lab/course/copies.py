"""The reader's working copy of the lessons. It follows upgrades, and never loses an edit."""

import hashlib
import json
import os
from itertools import count
from pathlib import Path

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.course.lessons import lesson_paths

Folder = str | os.PathLike[str] | None

DEFAULT_FOLDER = "dynseg-lab-course"

# In the reader's folder: the fingerprint of every lesson that was ever copied there.
_RECORD = ".lesson-versions"
# The lessons of version 0.1.0, which kept no record.
_UNRECORDED = {
    "61f8c3280fece04a",
    "5108283724753418",
    "394cc49c1d789b63",
    "06fef641535e9aa1",
    "55f0664de50bc947",
    "d76b76b50c9f7534",
    "4b4f1fc2402f3c5a",
    "d996e4e8bcba1519",
    "853bce6798a9ed2c",
}


def copy_lessons(folder: Folder = None) -> Path:
    """Bring the lessons in `folder` (``./dynseg-lab-course``) up to date, and return it.

    A missing lesson is copied, and an old one is replaced if its cells were not edited; running them is no
    edit. An edited lesson is never touched: its new version is put beside it, once, and a line says so.
    """
    home = _resolve(folder)
    try:
        recorded = _recorded(home)
        latest = {original: fingerprint(original) for original in lesson_paths()}
        known = recorded | _UNRECORDED | set(latest.values())
        for original, version in latest.items():
            own = target = home / original.name
            if _is_edited(own, known):
                if version in recorded:
                    continue
                names = (f"{own.stem} (new version{f' {n}' * (n > 1)}).ipynb" for n in count(1))
                target = next(home / name for name in names if not _is_edited(home / name, known))
            if fingerprint(target) != version:
                with replacing(target) as draft:
                    draft.write_bytes(original.read_bytes())
                if target != own:
                    print(f"Kept your edited {own.name}. The lesson has changed: see {target.name}")
        if not recorded >= set(latest.values()):
            with replacing(home / _RECORD) as draft:
                draft.write_text("\n".join(sorted(recorded | set(latest.values()))), "utf-8")
    except OSError as error:
        raise InputError(
            f"Cannot put the lessons in {home}: {error.strerror}. Choose another folder."
        ) from error
    return home


def readers_version(original: Path, folder: Folder = None) -> Path:
    """The copy of a lesson in `folder` if the reader has edited it, and otherwise `original`."""
    home = _resolve(folder)
    known = _recorded(home) | _UNRECORDED | {fingerprint(original)}
    return home / original.name if _is_edited(home / original.name, known) else original


def fingerprint(path: Path) -> str:
    """A hash of what an author writes in a notebook, without what running or saving it adds.

    It is empty for a file that cannot be read as a notebook.
    """
    try:
        written = [
            [
                cell["cell_type"],
                "".join(cell["source"]),
                cell["metadata"].get("tags") or [],
                cell["metadata"].get("slides"),
                cell["metadata"].get("slideshow", {}).get("slide_type") or "",
            ]
            for cell in json.loads(path.read_bytes())["cells"]
            if "".join(cell["source"]).strip()  # running the last cell adds an empty one
        ]
    except (OSError, ValueError, KeyError, TypeError, AttributeError):
        return ""
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()[:16]


def _resolve(folder: Folder) -> Path:
    return Path(folder or DEFAULT_FOLDER).expanduser().resolve()


def _recorded(home: Path) -> set[str]:
    record = home / _RECORD
    return set(record.read_text("utf-8", "replace").split()) if record.is_file() else set()


def _is_edited(path: Path, known: set[str]) -> bool:
    return path.is_symlink() or (path.exists() and fingerprint(path) not in known)
