"""What a file holds, judged by its name, and which files a typed path means."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from dynseg_lab.core.errors import InputError
from dynseg_lab.io.recordings import TABLE_SUFFIXES
from dynseg_lab.video.decode import IMAGE_SUFFIXES

_VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".3gp"}
_WORDS = re.compile(r".*\.(textgrid|eaf)|(.*[._ -])?(words|transcript)\.(csv|tsv|txt)", re.IGNORECASE)
_MOTION = re.compile(r".+\.motion\.\w+", re.IGNORECASE)
_ABOUT_THE_FOLDER = re.compile(r"\.|(readme|licen[cs]e)\b", re.IGNORECASE)


def kind_of(path: Path) -> str:
    """One of "interaction" (a folder), "words", "table" and "video", which is whatever is left."""
    if path.is_dir():
        return "interaction" if _is_interaction(_listing(path)) else "video"
    if _WORDS.fullmatch(path.name):
        return "words"
    return "table" if path.suffix.lower() in TABLE_SUFFIXES else "video"


def typed_paths(text: str) -> list[Path]:
    """The files and folders in a line such as ``takes/*.mp4; "extra take.mp4"``."""
    found: list[Path] = []
    for part in filter(None, (part.strip(" \t\"'") for part in text.split(";"))):
        path = Path(part).expanduser()
        matches = [path] if path.exists() else sorted(map(Path, glob.glob(str(path))))  # noqa: PTH207
        if not matches:
            raise InputError(
                f"Nothing matches {part}. Paths start from {Path.cwd()}, where Python runs; "
                "from another computer, upload the files."
            )
        found += matches
    return found


def readable(paths: Iterable[Path]) -> tuple[Path, ...]:
    """What to read for `paths`: a folder gives its takes, and an interaction's files their folder."""
    chosen = [path.absolute() for path in paths]
    found: list[Path] = []
    for parent in dict.fromkeys(path.parent for path in chosen):
        own = [path for path in chosen if path.parent == parent]
        whole = len(own) > 1 and set(_listing(parent)) <= set(own) and _is_one_take(own)
        found += [parent] if whole else [take for path in own for take in _takes_in(path)]
    if not found:
        raise InputError("No files were given.")
    return tuple(dict.fromkeys(found))


def _takes_in(path: Path) -> list[Path]:
    if not path.is_dir() or _is_one_take(inside := _listing(path)):
        return [path]
    takes = [
        entry for entry in inside if (_is_one_take(_listing(entry)) if entry.is_dir() else _is_known(entry))
    ]
    if not takes:
        raise InputError(f"The folder {path} holds no tables, videos, images or transcripts.")
    return takes


def _listing(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if not _ABOUT_THE_FOLDER.match(path.name))


def _is_known(path: Path) -> bool:
    return path.suffix.lower() in TABLE_SUFFIXES | _VIDEO_SUFFIXES or bool(_WORDS.fullmatch(path.name))


def _is_one_take(files: list[Path]) -> bool:
    images = sum(path.suffix.lower() in IMAGE_SUFFIXES for path in files)
    return images > 0.9 * len(files) or _is_interaction(files)


def _is_interaction(files: list[Path]) -> bool:
    """Whether these name two agents. Two bare transcripts, or each with a namesake, are two takes."""
    named = [path.name for path in files if _MOTION.fullmatch(path.name) or _WORDS.fullmatch(path.name)]
    agents = {re.sub(r"(\.(motion|words))?\.\w+$", "", name, flags=re.IGNORECASE) for name in named}
    paired = any(path.stem in agents for path in files if path.name not in named and _is_known(path))
    return (
        not paired
        and len(agents) == 2
        and any(re.search(r"\.(motion|words)\.", name, re.IGNORECASE) for name in named)
    )
