"""A set of files to read, what each holds, judged by its name, and which files a typed path means."""

import glob
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.io.formats import TABLE_SUFFIXES, WORD_SUFFIXES
from dynseg_lab.video.decode import IMAGE_SUFFIXES

_VIDEO_SUFFIXES = {".mp4", ".m4v", ".mov", ".webm", ".mkv", ".avi", ".mpg", ".mpeg", ".mts", ".wmv", ".3gp"}
_WORDS = re.compile(
    rf".*({'|'.join(map(re.escape, WORD_SUFFIXES))})|(.*[._ -])?(words|transcript)\.(csv|tsv|txt)",
    re.IGNORECASE,
)
_MOTION = re.compile(r".+\.motion\.\w+", re.IGNORECASE)
_ABOUT_THE_FOLDER = re.compile(r"\.|(readme|licen[cs]e)\b", re.IGNORECASE)


Region = tuple[int, int, int, int] | str | int
"""A box, "frame", or which face, from 1 at the left."""


@dataclass(frozen=True)
class FileSet:
    """What to read, and how.

    Attributes:
        options: Keywords of the readers, such as ``columns`` and ``fps``.
        boxes: In place of the search for a mouth, video by video.
    """

    paths: tuple[Path, ...]
    options: Mapping[str, Any] = field(default_factory=dict)
    boxes: Mapping[Path, Region] = field(default_factory=dict)

    def of_kind(self, *kinds: str) -> list[Path]:
        return [path for path in self.paths if kind_of(path) in kinds]

    def label_file(self, path: Path) -> Path | None:
        """The file that the option ``labels`` names for the recording at `path`: in the set, or beside it."""
        name = self.options.get("labels", "").replace("{name}", path.stem)
        if Path(name).suffix.lower() not in TABLE_SUFFIXES | WORD_SUFFIXES:
            return None
        listed = (other for other in self.paths if other.name == name)
        return path.parent / name if (path.parent / name).is_file() else next(listed, None)

    def joined(self, other: "FileSet") -> "FileSet":
        """With the files and boxes of `other` too."""
        return FileSet(
            tuple(dict.fromkeys(self.paths + other.paths)), self.options, {**self.boxes, **other.boxes}
        )

    def without(self, path: Path) -> "FileSet":
        return replace(self, paths=tuple(other for other in self.paths if other != path))

    def with_option(self, name: str, value: Any) -> "FileSet":
        options = {**self.options, name: value}
        return replace(self, options={key: value for key, value in options.items() if value is not None})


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


def given_paths(data: Any) -> list[Path] | None:
    """The files and folders that `data` names; None if it is not a path, a pattern or a list of those."""
    items = data if isinstance(data, list | tuple) else [data]
    if not items or not all(isinstance(item, str | os.PathLike) for item in items):
        return None
    return [
        path
        for item in items
        for path in ([Path(item)] if Path(item).exists() else typed_paths(os.fspath(item)))
    ]


def readable(paths: Iterable[Path]) -> tuple[Path, ...]:
    """What to read for `paths`: a folder gives its takes, and an interaction's files their folder."""
    chosen = [Path(os.path.normpath(path.absolute())) for path in paths]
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
    """Whether a folder's file is taken. Alignments are found beside videos, and most JSON is not words."""
    suffix = path.suffix.lower()
    return suffix in TABLE_SUFFIXES | _VIDEO_SUFFIXES or (
        suffix not in (".align", ".json") and bool(_WORDS.fullmatch(path.name))
    )


def _is_one_take(files: list[Path]) -> bool:
    images = sum(path.suffix.lower() in IMAGE_SUFFIXES for path in files)
    return images > 0.9 * len(files) or _is_interaction(files)


def _is_interaction(files: list[Path]) -> bool:
    return bool(agents_in(files))


def agents_in(files: list[Path]) -> list[str]:
    """The two agents that these name, if any. Two bare transcripts, or two with namesakes, are takes."""
    named = [path.name for path in files if _MOTION.fullmatch(path.name) or _WORDS.fullmatch(path.name)]
    agents = {re.sub(r"(\.(motion|words))?\.\w+$", "", name, flags=re.IGNORECASE) for name in named}
    paired = any(path.stem in agents for path in files if path.name not in named and _is_known(path))
    marked = any(re.search(r"\.(motion|words)\.", name, re.IGNORECASE) for name in named)
    return sorted(agents) if marked and not paired and len(agents) == 2 else []
