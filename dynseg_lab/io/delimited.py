"""Text tables as people save them: any separator, decimal commas, titles, blank rows, or no header."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import (
    MAX_CHANNELS,
    MAX_FRAMES,
    MAX_TABLE_BYTES,
    check_file,
    check_limit,
    check_size,
)
from dynseg_lab.inputs.names import names_a_role, tidy
from dynseg_lab.inputs.numbers import MISSING, decimal_mark, is_measurement, is_number
from dynseg_lab.inputs.table import Table
from dynseg_lab.io.formats import SHEET_SUFFIXES
from dynseg_lab.io.heading import Heading, Rows, holds_units, n_keyed, read_heading
from dynseg_lab.io.parts import choose_part, part_note
from dynseg_lab.io.sheets import sheet_text
from dynseg_lab.io.text import Lines, read_utf8

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SAMPLE_LINES, _SAMPLE_CELLS = 200, 3000
_CHUNK_CELLS = 1_000_000
_BLANK = re.compile(r'(?!""$)[\s,;|"\x1a]*')  # A lone "" is how pandas writes NaN in a single column.
_COMMENT = re.compile(r"#(?!#+[,;\t]|N/A|[A-Z/0]+[!?])")  # Not a spreadsheet's #DIV/0!
_TOTAL = re.compile(r"(grand )?(totals?|sum|mean|average|合計|平均):?")
# A name, a rate and then a row of several cells, as Vicon starts each table in its files.
_SECTION = re.compile(r'\n"?([A-Z][A-Za-z ]*)"?[,;\t]*\n"?\d[\d.]*"?([,;\t]Hz)?[,;\t]*\n(?=.*[,;\t])')
_USUAL_SECTION = "Trajectories"

IsHeading = Callable[[list[str]], bool]


def read_delimited(path: Path, *, part: str | None = None, titled: IsHeading | None = None) -> Table:
    """The cells of a text table or a sheet.

    Args:
        part: The sheet or section.
        titled: For a table of text, what tells its row of titles. No cell is then taken for a number.
    """
    if path.suffix.lower() in SHEET_SUFFIXES:
        text, notes = sheet_text(path, part)
        lines, part = Lines(text.encode()), None
    else:
        _check_extent(path)
        lines, notes = Lines(read_utf8(path, MAX_TABLE_BYTES, "a text table")), ()
    numbers, section_note = _section(lines, part, path.name)
    table = _table(lines, numbers, titled, path.name)
    return replace(table, notes=(*notes, *section_note, *table.notes))


def _check_extent(path: Path) -> None:
    check_file(path, MAX_TABLE_BYTES)
    with path.open("rb") as file:
        first_line = (file.readline(1 << 22).splitlines() or [b""])[0]
        width = max(*map(first_line.count, (b",", b";", b"\t")), len(first_line.split()) // 2)
        check_limit(path.name, width if width > 2 * MAX_CHANNELS else 0, MAX_CHANNELS, "channels or more")
        file.seek(0)
        blocks = (np.frombuffer(block, np.uint8) for block in iter(lambda: file.read(1 << 20), b""))
        rows = sum(int(np.count_nonzero(block == ord("\n"))) for block in blocks)
        # Twice each limit leaves room for blank lines and decimal commas; the exact count comes later.
        check_limit(path.name, rows if rows > 2 * MAX_FRAMES else 0, MAX_FRAMES, "frames")


def _section(lines: Lines, part: str | None, name: str) -> tuple[Ints, tuple[str, ...]]:
    """The lines of the one table to read that are not blank, and a note if the file has other tables."""
    numbers = np.arange(len(lines))
    blank = lines.where(numbers, lambda line: _BLANK.fullmatch(line) is not None, starting='\t\n\r ,;|"\x1a')
    numbers = numbers[~blank]
    if not len(numbers):
        raise InputError(f"{name} is empty.")

    def title(position: int) -> str | None:
        match = _SECTION.match("".join(f"\n{lines[n]}" for n in numbers[position : position + 3]))
        return match and match[1]

    if not title(0):
        return numbers, ()
    after_blank = np.flatnonzero(np.diff(numbers, prepend=-2) > 1).tolist()
    starts = {found: position for position in after_blank if (found := title(position))}
    sizes = dict.fromkeys(starts, 1)
    chosen = choose_part(
        sizes, part or (_USUAL_SECTION if _USUAL_SECTION in starts else None), name, "section"
    )
    stop = min((start for start in starts.values() if start > starts[chosen]), default=len(numbers))
    return numbers[starts[chosen] : stop], part_note(sizes, chosen, "section")


def _table(lines: Lines, numbers: Ints, titled: IsHeading | None, name: str) -> Table:
    sample = [lines[number] for number in numbers[:_SAMPLE_LINES]]
    separator = _find_separator(sample, name)
    rows = [_split(line, separator) for line in sample]
    if titled and len(rows) == 1 and not any(map(_is_data, rows[0])):
        return Table(pd.DataFrame(columns=_split(re.sub("[;\t]", ",", sample[0]), ",")), name)
    first, heading, width = _layout(rows, titled, name)
    check_size(name, len(numbers) - first, width)

    above = {line for line in sample[:first] if line[0] not in "0123456789-"}
    body = numbers[first:]
    odd = "#" + "".join(line[0] for line in above)
    body = body[~lines.where(body, lambda line: line in above or bool(_COMMENT.match(line)), starting=odd)]
    if not len(body):
        return Table(pd.DataFrame(columns=heading.titles), name)
    notes = []
    while len(body) > 1 and _is_footer(_split(lines[body[-1]], separator)):
        notes.append(f"Line {body[-1] + 1} is a footer or a total, and was skipped.")
        body = body[:-1]
    if (skipped := body[-1] - body[0] + 1 - len(body)) > 0:
        notes.append(f"{skipped} blank, comment or repeated header lines among the rows were skipped.")
    stride = -(-len(body) // max(_SAMPLE_CELLS // width, 20))
    spread = [cell for number in body[::stride] for cell in _split(lines[number], separator)]
    decimal = decimal_mark(spread, name, commas_expected=separator == ";")
    cells = _parse(lines, body, separator, width, decimal, titled is not None, name)
    cells.columns = pd.Index(heading.titles or range(width), dtype=object)
    unnamed = [i for i, title in enumerate(cells.columns) if title == "" or not heading.titles]
    if empty := {index for index in unnamed if cells.iloc[:, index].isna().all()}:
        cells = cells.iloc[:, [index for index in range(width) if index not in empty]]
    places = body + 1 if len(body) == len(cells) else None
    return Table(
        cells, name, decimal, places, tuple(notes), heading.fps, heading.individuals, heading.exported
    )


def _layout(rows: Rows, titled: IsHeading | None, name: str) -> tuple[int, Heading, int]:
    """The first row of data, what stands above it, and the number of columns."""
    if titled and (first := next((n for n, row in enumerate(rows, 1) if titled(row)), 0)):
        has_units = first < len(rows) and holds_units(rows[first])
        return first + has_units, Heading(rows[first - 1]), len(rows[first - 1])
    timed = [n for n, row in enumerate(rows) if sum(map(_is_data, row)) > 1] if titled else []
    if timed and (
        not timed[0] or not all(rows[timed[0] - 1]) or len(rows[timed[0] - 1]) < len(rows[timed[0]])
    ):
        return timed[0], Heading([]), max(map(len, rows[timed[0] :]))
    if titled and not any(_is_data(cell) for row in rows for cell in row):
        raise InputError(f"{name} has no times. Give a transcript with a start for each word, such as SRT.")
    # Settings and numbered groups above a row with the title "Frame" or "Time" can pass for data.
    usual = Counter(map(len, rows[-20:])).most_common(1)[0][0]
    anchor = next((n for n, row in enumerate(rows[:-1]) if _titles_a_clock(row, usual)), n_keyed(rows))
    first = anchor + _first_data_row(rows[anchor:], name)
    width = max(Counter(map(len, rows[first:])).most_common(1)[0][0], len(rows[first]))
    used = max(len("\t".join(row).rstrip("\t").split("\t")) for row in rows[anchor:])
    rows = [row[:used] if not any(row[used:]) else row for row in rows]  # A sheet pads its rows.
    heading = read_heading(rows[:first], min(width, used), [row[0] for row in rows[first:]])
    return first, heading, len(heading.titles) or width


def _titles_a_clock(row: list[str], width: int) -> bool:
    named = (row[0] == "coords" or names_a_role(row[0])) and not any(map(_is_data, row[:2]))
    spans = len(row) >= width - 3 or all(map(names_a_role, row[:2]))
    return named and spans and sum(map(bool, row)) > 1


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
    later = sample[len(sample) // 2 :][-40:]
    later = later[-max(10 * _SAMPLE_CELLS // len(later[-1]), 3) :]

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
    later = rows[len(rows) // 2 :][-max(min(_SAMPLE_CELLS // len(rows[-1]), 40), 3) :]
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


def _parse(
    lines: Lines, body: Ints, separator: str, width: int, decimal: str, as_text: bool, name: str
) -> pd.DataFrame:
    def refuse_long_rows() -> None:
        for number in body:
            if len(cells := _split(lines[number], separator)) > width and any(cells[width:]):
                raise InputError(
                    f"Line {number + 1} of {name} has {len(cells)} cells, where {width} are expected. "
                    "Check it for a stray separator or a decimal comma."
                )

    # Whisper writes a sentence's own quotation marks between its tabs, as they come.
    unquoted = as_text and separator == "\t" and any(lines[number].count('"') % 2 for number in body)

    def chunks(n_rows: int) -> list[pd.DataFrame]:
        with pd.read_csv(
            lines.joined(body, padding=separator + " "),
            sep=r"\s+" if separator == " " else separator,
            names=range(width),
            decimal="." if decimal == separator else decimal,
            skipinitialspace=True,
            quoting=csv.QUOTE_NONE if unquoted else csv.QUOTE_MINIMAL,
            low_memory=False,
            chunksize=n_rows,
            dtype=str if as_text else None,
            na_filter=not as_text,
        ) as reader:
            return list(reader)

    try:
        parts = chunks(_CHUNK_CELLS // width + 1)
        if len({tuple(dtype.kind == "O" for dtype in part.dtypes) for part in parts}) > 1:
            parts = chunks(len(body))  # A column must be text throughout or nowhere.
    except pd.errors.ParserError as error:
        refuse_long_rows()
        raise InputError(f"{name} has a quotation mark that is never closed.") from error
    if not parts[0].index.identical(
        pd.RangeIndex(len(parts[0]))
    ):  # pandas makes an index of a surplus column.
        refuse_long_rows()
    return pd.concat(parts, ignore_index=True)
