"""Text files as text, and as lines."""

import io
from collections.abc import Callable
from pathlib import Path

import numpy as np
from bs4 import UnicodeDammit

from dynseg_lab.core.arrays import Bools, Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_file

_BLOCK = 1 << 20


def read_utf8(path: Path, most_bytes: int, kind: str) -> bytes:
    """A file in UTF-8, UTF-16 or Windows-1252, as UTF-8 with LF or CRLF. `kind` is what it should be."""
    check_file(path, most_bytes)
    content = path.read_bytes()
    if not content.isascii():
        text = UnicodeDammit(content, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
        content = text.encode(errors="replace")
    if b"\0" in content:
        raise InputError(f"{path.name} is not {kind}. Save it as text in UTF-8.")
    return content if content.find(b"\n", 0, -1) >= 0 else content.replace(b"\r", b"\n")


def read_text(path: Path, most_bytes: int, kind: str) -> str:
    """As `read_utf8`, as text with plain line ends."""
    return read_utf8(path, most_bytes, kind).decode().replace("\r", "")


class Lines:
    """The lines of a text by number. A million of them cost an array of offsets, and not a string each."""

    def __init__(self, utf8: bytes) -> None:
        self._content = utf8 if utf8.endswith(b"\n") else utf8 + b"\n"
        self._bytes = np.frombuffer(self._content, np.uint8)
        blocks = range(0, len(self._bytes), _BLOCK)
        self._stops = np.concatenate(
            [at + np.flatnonzero(self._bytes[at : at + _BLOCK] == ord("\n")) for at in blocks]
        )
        self._starts = np.append(0, self._stops[:-1] + 1)
        while (returns := self._bytes[self._stops - 1] == ord("\r")).any():
            self._stops -= returns

    def __len__(self) -> int:
        return len(self._stops)

    def __getitem__(self, number: int) -> str:
        return self._content[self._starts[number] : self._stops[number]].decode()

    def where(self, numbers: Ints, test: Callable[[str], bool], *, starting: str) -> Bools:
        """Which of those lines pass `test`. Only lines that start with one of those characters are tried."""
        found = np.isin(self._bytes[self._starts[numbers]], list(starting.encode()))
        found[found] = [test(self[number]) for number in numbers[found].tolist()]
        return found

    def joined(self, numbers: Ints, padding: str) -> io.BytesIO:
        """Those lines as a stream of UTF-8, each without any of the characters in `padding` at its end."""
        padded = np.isin(self._bytes[self._stops[numbers] - 1], list(padding.encode()))
        breaks = np.flatnonzero((np.diff(numbers) > 1) | padded[:-1])
        starts = self._starts[numbers[np.append(0, breaks + 1)]].tolist()
        stops = self._stops[numbers[np.append(breaks, -1)]].tolist()
        if len(starts) == 1 and not padded[-1] and not self._content[stops[0] :].strip(b"\r\n"):
            stream = io.BytesIO(self._content)  # shares the memory
            stream.seek(starts[0])
            return stream
        runs = (self._content[start:stop] for start, stop in zip(starts, stops, strict=True))
        return io.BytesIO(b"\n".join([run.rstrip(padding.encode()) for run in runs]))
