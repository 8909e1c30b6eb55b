"""A project as one file: a zip of its document, its fitted models and, in a download, its data."""

import functools
import json
import os
import shutil
import tempfile
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_limit
from dynseg_lab.models.base import load
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.project import Project, from_document, to_document
from dynseg_lab.workbench.reading import Report
from dynseg_lab.workbench.store import Store

SUFFIX = ".dynseg-project"
_VERSION = 1
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, AttributeError)


class SavedProject(NamedTuple):
    """What a list of projects shows of one. `saved` counts seconds since 1970."""

    path: Path
    saved: float
    title: str
    opened_with: tuple[Path | str, ...]

    @property
    def when(self) -> str:
        return time.strftime("%d %b %H:%M", time.localtime(self.saved))


def write_project(path: Path, project: Project, store: Store, *, with_data: bool = False) -> None:
    """Write the file beside `path` and then rename it, so that a kill at any moment leaves a whole one."""
    packed: dict[Path, str] = {}
    parents: dict[Path, int] = {}

    def pack(file: Path) -> dict[str, str]:
        # Neighbours stay neighbours, and a group may be given by the name of their folder.
        packed[file] = (
            f"data/{parents.setdefault(file.parent, len(parents))}/{file.parent.name or '_'}/{file.name}"
        )
        return {"packed": packed[file]}

    def refer(file: Path) -> dict[str, str]:
        near = file.is_relative_to(store.folder.parent)
        return {"path": str(file)} | ({"near": os.path.relpath(file, store.folder)} if near else {})

    opened_with = () if with_data else project.opened_with
    about = {"version": _VERSION, "saved": time.time(), "title": project.title, "opened_with": opened_with}
    with replacing(path) as draft, draft.open("wb") as file:
        with zipfile.ZipFile(file, "w", strict_timestamps=False) as archive:
            archive.writestr("about.json", json.dumps(about, default=refer))
            document = json.dumps(to_document(project, store), default=pack if with_data else refer)
            archive.writestr("project.json", document, zipfile.ZIP_DEFLATED, 1)
            for number, model in enumerate(project.models):
                archive.writestr(f"models/{number}.dynseg", _model_bytes(model))
            for source, name in packed.items():
                inside = (
                    {own: f"{name}/{own.name}" for own in source.iterdir()}
                    if source.is_dir()
                    else {source: name}
                )
                for own in filter(Path.is_file, inside):
                    archive.write(own, inside[own])
        file.flush()
        os.fsync(file.fileno())


def read_project(
    path: Path, store: Store, known: dict[str, Any], report: Report, at_hand: Dataset | None = None
) -> Project:
    """The project in `path`, with its data read again. Data that it holds is first unpacked into `store`."""
    with _opened(path) as archive, tempfile.TemporaryDirectory() as scratch:
        about = _about(path, archive, store)
        if members := [member for member in archive.infolist() if member.filename.startswith("data/")]:
            home = store.new_folder("uploads")
            check_limit(path.name, sum(m.file_size for m in members), shutil.disk_usage(home).free, "bytes")
            archive.extractall(home, members)

        def unpacked(name: str) -> Path:
            if not members or not (home / name).resolve().is_relative_to(home.resolve()):
                raise LookupError(name)
            return home / name

        @functools.cache
        def model_at(number: int) -> Any:
            return load(archive.extract(f"models/{number}.dynseg", scratch))

        document = json.loads(archive.read("project.json"), object_hook=_finding_paths(store, unpacked))
        return from_document(document, about.opened_with, model_at, store, known, report, at_hand)


def saved_projects(store: Store) -> list[SavedProject]:
    """Those in `store` that can be opened, the latest first."""
    found = []
    for path in (store.folder / "projects").glob(f"[!.]*{SUFFIX}"):
        with suppress(InputError), _opened(path) as archive:
            found.append(_about(path, archive, store))
    return sorted(found, key=lambda project: project.saved, reverse=True)


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with zipfile.ZipFile(path) as archive:
            yield archive
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot open {path.name}: {error.strerror or error}.") from error
    except _DAMAGE as error:
        raise InputError(f"{path.name} is not a workbench project, or it is cut short or damaged.") from error


def _about(path: Path, archive: zipfile.ZipFile, store: Store) -> SavedProject:
    about = json.loads(archive.read("about.json"), object_hook=_finding_paths(store, Path))
    if about["version"] > _VERSION:
        raise InputError(f"{path.name} is from a later dynseg_lab. Upgrade dynseg_lab to open it.")
    return SavedProject(path, float(about["saved"]), str(about["title"]), tuple(about["opened_with"]))


def _finding_paths(store: Store, unpacked: Callable[[str], Path]) -> Callable[[dict[str, Any]], Any]:
    def find(entry: dict[str, Any]) -> Any:
        if entry.keys() == {"packed"}:
            return unpacked(entry["packed"])
        if entry.keys() not in ({"path"}, {"path", "near"}):
            return entry
        # A file that has moved together with the store is preferred to one that stayed behind.
        near = Path(os.path.normpath(store.folder / entry.get("near", entry["path"])))
        return near if near.exists() else Path(entry["path"])

    return find


@functools.lru_cache(maxsize=8)  # pinned models are saved with every change
def _model_bytes(model: Any) -> bytes:
    with tempfile.TemporaryDirectory() as scratch:
        model.save(path := Path(scratch, "model.dynseg"))
        return path.read_bytes()
