"""Text files as text, and as lines."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from bs4 import UnicodeDammit

from dynseg_lab.core.arrays import Bools, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_file


def read_text(path: Path, most_bytes: int, kind: str) -> str:
    """A file in UTF-8, UTF-16 or Windows-1252, with plain line ends. `kind` is what it should be."""
    check_file(path, most_bytes)
    decoded = UnicodeDammit(path.read_bytes() or b"\n", user_encodings=["utf-8", "windows-1252"])
    text = decoded.unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path.name} is not {kind}. Save it as text in UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


class Lines:
    """The lines of a text by number. A million of them cost an array of offsets, and not a string each."""

    def __init__(self, text: str) -> None:
        self._content = (text if text.endswith("\n") else text + "\n").encode(errors="replace")
        self._bytes = np.frombuffer(self._content, np.uint8)
        self._stops = np.flatnonzero(self._bytes == ord("\n"))
        self._starts = np.append(0, self._stops[:-1] + 1)

    def __len__(self) -> int:
        return len(self._stops)

    def __getitem__(self, number: int) -> str:
        return self._content[self._starts[number] : self._stops[number]].decode()

    def where(self, numbers: Ints, test: Callable[[str], bool], *, starting: str) -> Bools:
        """Which of those lines pass `test`. Only lines that start with one of those characters are tried."""
        found = np.isin(self._bytes[self._starts[numbers]], list(starting.encode()))
        found[found] = [test(self[number]) for number in numbers[found].tolist()]
        return found

    def joined(self, numbers: Ints, padding: str) -> bytes:
        """Those lines as UTF-8, each without any of the characters in `padding` at its end."""
        padded = np.isin(self._bytes[self._stops[numbers] - 1], list(padding.encode()))
        breaks = np.flatnonzero((np.diff(numbers) > 1) | padded[:-1])
        starts = self._starts[numbers[np.append(0, breaks + 1)]].tolist()
        stops = self._stops[numbers[np.append(breaks, -1)]].tolist()
        ends = padding.encode()
        return b"\n".join([self._content[a:b].rstrip(ends) for a, b in zip(starts, stops, strict=True)])
