"""Text tables as people save them: any separator, decimal commas, titles, blank rows, or no header."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import (
    MAX_CHANNELS,
    MAX_FRAMES,
    MAX_TABLE_BYTES,
    check_file,
    check_limit,
    check_size,
)
from dynseg_lab.inputs.columns import Table, names_a_role
from dynseg_lab.inputs.numbers import MISSING, decimal_mark, is_measurement, is_number, tidy

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 300, 100_000
_BLANK = re.compile(r'(?!""$)[\s,;|"\x1a]*')  # A lone "" is how pandas writes NaN in a single column.
_COMMENT = re.compile(r"#(?!#+[,;\t]|N/A|[A-Z/0]+[!?])")  # Not a spreadsheet's #DIV/0!
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|合計|平均):?")
_UNIT = re.compile(r"[(\[].*[)\]]|([mμunck]?[smgvn]|sec|deg|rad|°|%|px|hz|units?)([/^].*)?|-?")

Rows = list[list[str]]


def read_delimited(path: Path, *, as_text: bool = False) -> Table:
    """The cells of a text table. With `as_text`, nothing is taken for a number or a missing value."""
    lines = _read_lines(path)
    numbers = [
        number for number, line in enumerate(lines) if line[-1:].isdigit() or not _BLANK.fullmatch(line)
    ]
    if not numbers:
        raise InputError(f"{path.name} is empty.")
    count = int(np.clip(_SAMPLE_CHARACTERS // len(lines[numbers[-1]]), 30, _SAMPLE_LINES))
    sample = [lines[number] for number in numbers[:count]]
    separator = _find_separator(sample, path.name)
    rows = [_split(line, separator) for line in sample]
    if as_text and len(rows) == 1 and not any(map(_is_data, rows[0])):
        return Table(pd.DataFrame(columns=_split(re.sub("[;\t]", ",", sample[0]), ",")), path.name)
    first = _first_data_row(rows, path.name)
    width = max(Counter(map(len, rows[first:])).most_common(1)[0][0], len(rows[first]))
    header = _header(rows[:first], width, [row[0] for row in rows[first:]])
    width = len(header) or width
    check_size(path.name, len(numbers) - first, width)

    heading = sample[:first]
    body = [
        n
        for n in numbers[first:]
        if (line := lines[n]) not in heading and not (line[0] == "#" and _COMMENT.match(line))
    ]
    notes = []
    while len(body) > 1 and _is_footer(_split(lines[body[-1]], separator)):
        notes.append(f"Line {body.pop() + 1} is a footer or a total, and was skipped.")
    if (skipped := body[-1] - body[0] + 1 - len(body)) > 0:
        notes.append(f"{skipped} blank, comment or repeated header lines among the rows were skipped.")
    spread = [cell for n in body[:: -(-len(body) // count)] for cell in _split(lines[n], separator)]
    decimal = decimal_mark(spread, path.name, commas_expected=separator == ";")
    cells = _parse(lines, body, separator, width, decimal, as_text, path.name)
    cells.columns = pd.Index(header or range(width), dtype=object)
    if not header:
        cells = cells.dropna(axis=1, how="all")
    return Table(
        cells, path.name, decimal, np.array(body) + 1 if len(body) == len(cells) else None, tuple(notes)
    )


def _read_lines(path: Path) -> list[str]:
    check_file(path, MAX_TABLE_BYTES)
    with path.open("rb") as file:
        first_line = (file.read(1 << 22).splitlines() or [b""])[0]
        width = max(*map(first_line.count, (b",", b";", b"\t")), len(first_line.split()) // 2)
        check_limit(path.name, width if width > 2 * MAX_CHANNELS else 0, MAX_CHANNELS, "channels or more")
        file.seek(0)
        rows = sum(block.count(b"\n") for block in iter(lambda: file.read(1 << 20), b""))
        # Twice each limit leaves room for blank lines and decimal commas; the exact count comes later.
        check_limit(path.name, rows if rows > 2 * MAX_FRAMES else 0, MAX_FRAMES, "frames")
    text = (
        UnicodeDammit(path.read_bytes() or b"\n", user_encodings=["utf-8", "windows-1252"]).unicode_markup
        or ""
    )
    if "\0" in text:
        raise InputError(f"{path.name} is not a text table. Save it as CSV in UTF-8.")
    return (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = line.replace("\t", " ").strip()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return [line]


def _is_data(cell: str) -> bool:
    return is_measurement(cell) or tidy(cell) == "nan"


def _is_footer(row: list[str]) -> bool:
    return _TOTAL.fullmatch(tidy(row[0])) is not None or not any(map(_is_data, row))


def _find_separator(sample: list[str], name: str) -> str:
    """The separator that leaves the largest share of the later lines' cells as numbers."""
    later = sample[len(sample) // 2 :][:40]

    def merit(separator: str) -> tuple[bool, float]:
        rows = [_split(line, separator) for line in later]
        cells = [cell for row in rows for cell in row if cell]
        divides = np.median([len(row) for row in rows]) > 1 and any(map(_is_data, cells))
        # Tabs and semicolons are seldom there by chance; spaces often are.
        bonus = {"\t": 1.0, ";": 1.0, " ": -0.2}.get(separator, 0.0)
        return bool(divides), bonus + sum(map(_is_data, cells)) / max(len(cells), 1)

    separator = max(_SEPARATORS, key=merit)
    if all(re.fullmatch(r"\s*[+-]?\d+(,\d+([eE][+-]?\d+)?)?\s*", line) for line in later):
        return _one_column_or_two(sample, name) if separator == "," else "\t"
    spaced = [cell for line in later for cell in line.split()]
    if separator == "," and len(spaced) > len(later) and all(map(is_number, spaced)):
        return "," if any(cell.endswith(",") for cell in spaced) else " "
    return separator if merit(separator)[0] else "\t"


def _one_column_or_two(sample: list[str], name: str) -> str:
    """Lines like 12,5 are two whole numbers or one with a decimal comma."""
    titles = [line for line in sample if not is_number(line)]
    if titles and "," in titles[-1]:
        return ","
    if titles or any(re.search(r",0\d|^-0,|^[^,]+$", line) for line in sample):
        return "\t"
    raise InputError(
        f"In {name}, a line such as {sample[0]!r} could be two columns or one number with a decimal comma. "
        "Add a first line that names the columns."
    )


def _first_data_row(rows: Rows, name: str) -> int:
    """The first row that has numbers in the columns where the later rows do."""
    later = rows[len(rows) // 2 :][:40]
    counts = Counter(index for row in later for index, cell in enumerate(row) if _is_data(cell))
    numeric = [index for index, count in counts.items() if 2 * count >= len(later)] or list(counts)
    width = Counter(map(len, later)).most_common(1)[0][0]
    for position, row in enumerate(rows):
        cells = [row[index] for index in numeric if index < len(row)]
        data = sum(map(_is_data, cells))
        text = sum(not _is_data(cell) and tidy(cell) not in MISSING for cell in cells)
        # pandas names columns 0, 1, 2, ... and leaves its index unnamed.
        named = row[row[0] == "" :]
        counting = named == [str(i) for i in range(len(named))] and (len(named) > 1 or row[0] == "")
        if counting and position == 0 and not all(cell.isdigit() for row in later for cell in row[1:]):
            continue
        if any(map(names_a_role, cells)):
            continue
        after_header = position > 0 and all(rows[position - 1][1:]) and len(rows[position - 1]) >= width
        gappy = not text and len(row) >= width and any(tidy(cell) in MISSING - {"", "-"} for cell in cells)
        if gappy or (data and 2 * len(row) > width and (data > text or (after_header and data == text))):
            # A line of settings, such as "rate,100", is shorter than a header that follows it.
            following = rows[position + 1 : min(position + 12, len(rows) // 2)]
            if after_header or not any(_could_be_header(later_row, width) for later_row in following):
                return position
    raise InputError(f"{name} has no rows of numbers at its start. It needs one row of numbers per frame.")


def _could_be_header(row: list[str], width: int) -> bool:
    return (
        len(row) >= max(width, 2)
        and all(row[1:])
        and not any(_is_data(c) or tidy(c) in MISSING for c in row[1:])
    )


def _header(rows: Rows, width: int, first_cells: list[str]) -> list[str]:
    """Column names from the rows above the data, which may also hold titles and units."""
    rows = [[row[0].lstrip("#% "), *row[1:]] for row in rows]
    rows = [row[1:] if len(row) == width + 1 and not row[0] else row for row in rows]
    if not any(map(is_number, first_cells)) or first_cells[:9] == list("123456789"[: len(first_cells)]):
        # R writes row names with no title above them.
        rows = [["", *row] if len(row) == width - 1 > 1 and all(row) else row for row in rows]
    full = [row for row in rows if len(row) >= width - 1 and 2 * sum(map(bool, row)) > width - (row[0] == "")]
    if not full:
        return []
    units = [""] * width
    if len(full) > 1 and all(_UNIT.fullmatch(tidy(cell)) for cell in full[-1]):
        units = full.pop()
    names = full[-1]
    filled = [name for name in names if name]
    if len(set(filled)) < len(filled) and len(full) > 1 and len(full[-2]) == len(names):
        names = [f"{group} {name}".strip() for group, name in zip(full[-2], names, strict=True)]
    timed = [f"{n} {u}" if tidy(n) in ("time", "t") and u else n for n, u in zip(names, units, strict=False)]
    return timed + names[len(timed) :]


def _parse(
    lines: list[str], body: list[int], separator: str, width: int, decimal: str, as_text: bool, name: str
) -> pd.DataFrame:
    def refuse_long_rows() -> None:
        for number in body:
            if len(cells := _split(lines[number], separator)) > width and any(cells[width:]):
                raise InputError(
                    f"Line {number + 1} of {name} has {len(cells)} cells, where {width} are expected. "
                    "Check it for a stray separator or a decimal comma."
                )

    padding = separator + " "
    try:
        cells = pd.read_csv(
            io.BytesIO("\n".join([lines[number].rstrip(padding) for number in body]).encode()),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            decimal="." if decimal == separator else decimal,
            skipinitialspace=True,
            low_memory=False,
            dtype=str if as_text else None,
            na_filter=not as_text,
        )
    except pd.errors.ParserError as error:
        refuse_long_rows()
        raise InputError(f"{name} has a quotation mark that is never closed.") from error
    if not cells.index.identical(pd.RangeIndex(len(cells))):  # pandas makes an index of a surplus column.
        refuse_long_rows()
    return cells
