"""A folder of results that is replaced as a whole, and that knows which of its files are ours."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError

Writers = Mapping[str, Callable[[Path], object]]

RECORD = ".dynseg-written.json"
# To name a folder for results is to expect these in it, so they are not refused whoever wrote them.
_EXPECTED = ("segments.csv", "model.dynseg", "report.html", "rules.csv")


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
        if target.exists() and name not in (*ours, *_EXPECTED) and ".segments." not in name:
            raise InputError(
                f"{target} is not an earlier result, and would be replaced. Choose another folder."
            )


def write_folder(folder: Path, writers: Writers, inputs: Collection[Path] = ()) -> list[str]:
    """Write every file or none, then remove what is left of an earlier result.

    A file that someone has changed since, as by correcting it in Praat, is neither removed nor overwritten.

    Returns:
        The files that look like results but are not of this one, under the names that they now have.
    """
    check_destination(folder, writers, inputs)
    earlier, written, needed = _written_before(folder), {}, {path.resolve() for path in inputs}
    names = {*earlier, "rules.csv", *(path.name for path in folder.glob("*.segments.*"))}
    present = {name: folder / name for name in names if (folder / name).is_file()}
    ours = {
        name
        for name, path in present.items()
        if path.resolve() not in needed and _digest(path) == earlier.get(name)
    }
    kept = sorted(present.keys() - ours - writers.keys())
    with ExitStack() as drafts:
        record = drafts.enter_context(replacing(folder / RECORD))
        for name, write in writers.items():
            write(draft := drafts.enter_context(replacing(folder / name)))
            written[name] = _digest(draft)
        record.write_text(json.dumps(written, indent=1))
        kept += [_set_aside(present[name]) for name in sorted((present.keys() - ours) & writers.keys())]
    for name in ours - writers.keys():
        present[name].unlink(missing_ok=True)
    return kept


def _set_aside(path: Path) -> str:
    places = (path.with_stem(f"{path.stem} (yours{f' {number}' * (number > 1)})") for number in count(1))
    return path.rename(next(place for place in places if not place.exists())).name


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
