"""Public files: from the folder that DYNSEG_LAB_DATA names, or downloaded once and checked."""

import csv
import os
import sys
from functools import cache
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING

from dynseg_lab.core.errors import InputError

if TYPE_CHECKING:
    from tenacity import RetryCallState

_GITHUB = "https://raw.githubusercontent.com"
_GRID = "TVR28/LipNet/7cdd534e95aa989d9ce61c8739c64563bc496d01/data"
_FOLDERS = {
    ".mpg": f"{_GRID}/s1",
    ".align": f"{_GRID}/alignments/s1",
    ".mat": "michaelchughes/mocap6dataset/0fbfc4d2e13c55e30970aaebc73c90092679f4e1",
    ".onnx": "ShiqiYu/libfacedetection.train/0047ac24afb1a50a0c6105001c89d1b5b805dbf1/onnx",
    ".txt": "souljaboy764/nuisi_dataset/85108f35d587171fcd303fdbb898b35bf961dce2/data",
}
_ATTEMPTS = 4
_FIRST_WAIT, _LONGEST_WAIT = 1.0, 20.0  # seconds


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
    from tenacity import Retrying, retry_if_exception, stop_after_attempt

    file = Path(name)
    url = f"{_GITHUB}/{_FOLDERS[file.suffix]}/{file.name}"
    pooch.get_logger().setLevel("WARNING")
    # pooch's own retries would also make an offline machine, or a missing file, wait.
    patiently = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(_ATTEMPTS), wait=_wait, reraise=True
    )
    try:
        folder, downloader = cache_folder() / file.parent, pooch.HTTPDownloader(timeout=(3, 15))
        return Path(
            patiently(pooch.retrieve, url, checksums()[name], file.name, folder, downloader=downloader)
        )
    except OSError as error:
        response = getattr(error, "response", None)
        cause = type(error).__name__ if response is None else f"HTTP {response.status_code} {response.reason}"
        raise InputError(
            f"Could not download {url} ({cause}). "
            f"{'Check the connection' if response is None else 'Try again in a few minutes'}, or set "
            f"DYNSEG_LAB_DATA to a folder that holds {name}. The synthetic data works offline."
        ) from error
    except ValueError as error:
        raise InputError(
            f"The download of {url} does not match its checksum and was discarded. Try again."
        ) from error


def _may_pass(error: BaseException) -> bool:
    """Whether the server was busy or the transfer was cut, as opposed to there being no way to the file."""
    from urllib3.exceptions import ProtocolError, ReadTimeoutError

    if (response := getattr(error, "response", None)) is not None:
        return bool(response.status_code == 429 or response.status_code >= 500)
    cut = any(isinstance(cause, ProtocolError | ReadTimeoutError) for cause in error.args)
    return cut or type(error) is ValueError  # A wrong checksum may be a cut that nothing announced.


def _wait(state: "RetryCallState") -> float:
    """As long as the server asks, or else twice as long each time."""
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = "" if response is None else response.headers.get("Retry-After", "")
    return min(
        int(asked) if asked.isdecimal() else _FIRST_WAIT * 2 ** (state.attempt_number - 1), _LONGEST_WAIT
    )
