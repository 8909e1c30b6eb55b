"""Public files: from the folder that DYNSEG_LAB_DATA names, or downloaded once and checked."""

import csv
import os
import sys
from functools import cache
from importlib import resources
from pathlib import Path

from dynseg_lab.core.errors import InputError

_GITHUB = "https://raw.githubusercontent.com"
_GRID = "TVR28/LipNet/7cdd534e95aa989d9ce61c8739c64563bc496d01/data"
_FOLDERS = {
    ".mpg": f"{_GRID}/s1",
    ".align": f"{_GRID}/alignments/s1",
    ".mat": "michaelchughes/mocap6dataset/0fbfc4d2e13c55e30970aaebc73c90092679f4e1",
}


@cache
def checksums() -> dict[str, str]:
    """The SHA-256 of each file that can be fetched, by its path in the data folder."""
    with resources.files(__package__).joinpath("checksums.csv").open(encoding="utf-8") as listing:
        return {row["file"]: row["sha256"] for row in csv.DictReader(listing)}


def cache_folder() -> Path:
    """Where downloads are kept."""
    import pooch

    return Path(pooch.os_cache("dynseg_lab"))


def is_local(names: list[str]) -> bool:
    """Whether `fetch` would need no network."""
    folder = Path(os.environ.get("DYNSEG_LAB_DATA") or cache_folder()).expanduser()
    return all((folder / name).is_file() for name in names)


def fetch(names: list[str], credit: str) -> list[Path]:
    """Local paths of the named files. `credit` is shown when any has to be downloaded."""
    if folder := os.environ.get("DYNSEG_LAB_DATA"):
        paths = [Path(folder).expanduser() / name for name in names]
        if absent := [path for path in paths if not path.is_file()]:
            raise InputError(f"{absent[0]} does not exist. Correct DYNSEG_LAB_DATA, or unset it to download.")
        return paths
    if not is_local(names):
        print(f"Downloading to {cache_folder()}. {credit}", file=sys.stderr)
    return [_download(name) for name in names]


def _download(name: str) -> Path:
    import pooch

    file = Path(name)
    url = f"{_GITHUB}/{_FOLDERS[file.suffix]}/{file.name}"
    pooch.get_logger().setLevel("WARNING")
    try:
        downloader = pooch.HTTPDownloader(timeout=15)
        return Path(
            pooch.retrieve(
                url, checksums()[name], file.name, cache_folder() / file.parent, downloader=downloader
            )
        )
    except OSError as error:
        raise InputError(
            f"Could not download {url} ({type(error).__name__}). Check the connection, or set "
            f"DYNSEG_LAB_DATA to a folder that holds {name}. The synthetic data works offline."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {url} does not match its checksum and was discarded. Try again."
        ) from error
