"""A folder of results that is replaced as a whole, and that knows which of its files are ours."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError

Writers = Mapping[str, Callable[[Path], object]]

RECORD = ".dynseg-written.json"
# To name a folder for results is to expect these in it, so they are replaced whoever wrote them.
_ALWAYS_REPLACED = ("segments.csv", "model.dynseg", "report.html", "rules.csv")


def check_destination(folder: Path, names: Iterable[str], inputs: Collection[Path] = ()) -> None:
    """Refuse a place where files of these names cannot go, or would replace something else."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir() or not os.access(existing, os.W_OK):
        raise InputError(f"Cannot write to {folder}: {existing} is not a writable folder. Choose another.")
    needed, ours = {path.resolve() for path in inputs}, _written_before(folder)
    for name in names:
        target = folder / name
        if target.resolve() in needed or target.is_dir():
            raise InputError(
                f"{target} is an input or a folder, and would be replaced. Choose another folder."
            )
        if target.exists() and name not in (*ours, *_ALWAYS_REPLACED) and ".segments." not in name:
            raise InputError(
                f"{target} is not an earlier result, and would be replaced. Choose another folder."
            )


def write_folder(folder: Path, writers: Writers, inputs: Collection[Path] = ()) -> list[str]:
    """Write every file or none, then remove what is left of an earlier result.

    Returns:
        The earlier files that stay, because they have been changed since or are among `inputs`.
    """
    check_destination(folder, writers, inputs)
    earlier, written = _written_before(folder), {}
    needed = {path.resolve() for path in inputs}
    left_over = {name: folder / name for name in earlier if name not in writers and (folder / name).is_file()}
    kept = [
        name for name, path in left_over.items() if path.resolve() in needed or _digest(path) != earlier[name]
    ]
    with ExitStack() as drafts:
        record = drafts.enter_context(replacing(folder / RECORD))
        for name, write in writers.items():
            write(draft := drafts.enter_context(replacing(folder / name)))
            written[name] = _digest(draft)
        record.write_text(json.dumps(written, indent=1))
    for name in left_over.keys() - kept:
        left_over[name].unlink(missing_ok=True)
    return kept


def _written_before(folder: Path) -> dict[str, str]:
    """The digest of each file that the last export put here. Without a sound record, nothing is ours."""
    try:
        record = dict(json.loads((folder / RECORD).read_bytes()))
    except (OSError, ValueError, TypeError):
        return {}
    return {name: digest for name, digest in record.items() if Path(name).name == name}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
