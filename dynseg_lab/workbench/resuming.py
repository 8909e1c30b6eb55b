"""Which saved project a new workbench goes on with."""

from pathlib import Path
from typing import Any, NamedTuple

from dynseg_lab.core.errors import InputError
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.files import given_paths, readable
from dynseg_lab.workbench.project_file import saved_projects
from dynseg_lab.workbench.store import Store


class Resumption(NamedTuple):
    """A project's file, the data that is at hand as objects, and the files that a pattern has gained."""

    path: Path
    at_hand: Dataset | None = None
    new_files: tuple[Path, ...] = ()


def resumption_for(data: Any, store: Store) -> Resumption | None:
    """The latest project that began with `data` or some of its files; without `data`, the latest of all."""
    saved = saved_projects(store)
    if data is None or not saved:
        return Resumption(saved[0].path) if saved else None
    try:
        paths = () if (given := given_paths(data)) is None else readable(given)
        at_hand = None if paths else Dataset.of(data)
    except (InputError, OSError):  # loading it afresh will say what is wrong
        return None
    known = {at_hand.fingerprint} if at_hand else {*paths}
    for project in saved:
        if project.opened_with and {*project.opened_with} <= known:
            return Resumption(project.path, at_hand, tuple(p for p in paths if p not in project.opened_with))
    return None
