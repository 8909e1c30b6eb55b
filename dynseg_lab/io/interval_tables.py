"""Words or labels with their times, in a table: typed by hand, or from Audacity, ELAN, BORIS or Whisper."""

import re
import unicodedata
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs.names import plain_name, seconds_per_unit
from dynseg_lab.inputs.numbers import is_measurement, to_seconds
from dynseg_lab.inputs.table import Table, listed
from dynseg_lab.io.delimited import read_delimited
from dynseg_lab.io.tiers import Entries, Tiers

_SUFFIX = r"( ?time)?( in)?( \w+| (hh mm )?ss m(s|sec))?"
_START = re.compile(rf"(source |frame |t )?(start|begin|onset|tmin|xmin|from){_SUFFIX}|開始")
_STOP = re.compile(rf"(source |frame |t )?(stop|end|offset|tmax|xmax|to){_SUFFIX}|終了")
_TIME = re.compile(r"time( \w+)?")
_DURATION = re.compile(rf"duration{_SUFFIX}")
_TEXTS = [
    re.compile(r"words?|text|tokens?|annotation|単語"),
    re.compile(r"behaviou?r|name"),
    re.compile(r"label|class|activity|action|gesture|state|event|trial type"),
]
_TIER = re.compile(r"tier( name)?|subject|observation id|recording|agent")
_KIND = re.compile(r"type")
_SPEAKER = re.compile(r"speaker|participant")
_EDGES = {"START", "STOP", "POINT"}
_LONGEST_WORD = 30  # Seconds. Whisper's segments are no longer, so larger whole numbers are milliseconds.


@dataclass(frozen=True)
class TimedTexts:
    """The entries of a file, by tier.

    Attributes:
        unit: "seconds", "frames", or None for bare whole numbers, which are seconds if there is a rate.
        everyone: All entries, if the tiers are speakers, who are read together unless one is chosen.
    """

    tiers: Tiers
    unit: str | None = "seconds"
    everyone: Entries | None = None


def table_tiers(path: Path) -> TimedTexts:
    table = read_delimited(path, titled=_is_heading)
    if isinstance(table.titles[0], int):
        table = _with_titles(table)
    names = list(map(plain_name, table.titles))
    start, stop, duration = (_timing_column(table, pattern) for pattern in (_START, _STOP, _DURATION))
    instants = start is None
    start = _timing_column(table, _TIME) if start is None else start
    texts = _text_columns(table, names)
    if start is None or not texts or (stop is None and duration is None and len(names) > 2 and not instants):
        raise InputError(
            f"{path.name} needs the columns start, stop and word; it has {listed(table.titles)}."
        )
    if len(table.cells) and not any(any(_texts(table, text)) for text in texts):
        raise InputError(
            f"Column {table.titles[texts[0]]!r} of {path.name} is empty. It should hold the words."
        )

    starts = stops = _times(table, start)
    if not np.isfinite(starts).all():
        raise table.refuse_cell(int(np.isfinite(starts).argmin()), start, "a time in seconds")
    if stop is not None:
        stops = _times(table, stop)
        if not (valid := np.isfinite(stops) & (stops >= starts)).all():
            raise table.refuse_cell(int(valid.argmin()), stop, "a time in seconds, not before the start,")
    elif duration is not None:
        stops = starts + np.nan_to_num(_times(table, duration))
    unit = "frames" if "frame" in names[start] else "seconds" if seconds_per_unit(names[start]) else None
    if unit is None and np.any(np.append(starts, stops) % 1):
        unit = "seconds"
    elif unit is None and _in_milliseconds(names[texts[0]], starts, stops):
        starts, stops, unit = starts / 1000, stops / 1000, "seconds"

    if texts[1:]:
        columns = {str(table.titles[text]): _texts(table, text) for text in texts}
        return TimedTexts(
            {t: list(zip(starts, stops, cells, strict=True)) for t, cells in columns.items()}, unit
        )
    entries: Entries = list(zip(starts.tolist(), stops.tolist(), _texts(table, texts[0]), strict=True))
    kinds = _owners(table, _KIND)  # An aligner lists words and phones in one table.
    owners = kinds if "words" in kinds else _owners(table, _TIER)
    tiers: Tiers = defaultdict(list)
    edges = _edges(table) if instants else None
    for owner, entry in (
        _paired(table, entries, owners, edges) if edges else zip(owners, entries, strict=True)
    ):
        tiers[owner].append(entry)
    if len(tiers) > 1 or len(set(speakers := _owners(table, _SPEAKER))) < 2:
        return TimedTexts(dict(tiers), unit)
    spoken = {
        who: [e for e, other in zip(entries, speakers, strict=True) if other == who] for who in speakers
    }
    return TimedTexts(spoken, unit, entries)


def _is_heading(row: list[str]) -> bool:
    names = list(map(plain_name, row))
    timed = any(_START.fullmatch(name) or _TIME.fullmatch(name) for name in names)
    return timed and sum(map(bool, row)) > 1 and not any(map(is_measurement, row))


def _with_titles(table: Table) -> Table:
    """Titles for a table without: perhaps a tier, then the times in one or more notations, then the text."""
    cells = table.cells.fillna("")
    kept = (cells.iloc[:, 0] != "\\").to_numpy()  # Audacity's frequencies of the label above
    cells, lines = cells[kept], None if table.lines is None else table.lines[kept]
    timed = [i for i in range(cells.shape[1]) if cells.iloc[:20, i].map(is_measurement).all()]
    titles = [f"column {index}" for index in range(cells.shape[1])]
    text = next((i for i in range(timed[0], len(titles)) if i not in timed), len(titles) - 1) if timed else 0
    if timed := [index for index in timed if index < text]:
        notations = [
            {mark for mark in ":." if cells.iloc[:, i].str.contains(mark, regex=False).any()} for i in timed
        ]
        alike = [index for index, marks in zip(timed, notations, strict=True) if marks == notations[0]]
        exported = timed[0] > 0  # by ELAN, whose whole numbers are milliseconds
        unit = " s" if notations[0] else " ms" if exported and table.decimal == "." else ""
        titles[0], titles[text] = "tier", "annotation" if exported else "label"
        for index, title in zip(alike if exported else timed, ("start", "stop"), strict=False):
            titles[index] = title + unit
    return Table(cells.set_axis(titles, axis=1), table.name, table.decimal, lines)


def _timing_column(table: Table, pattern: re.Pattern[str]) -> int | None:
    """Of several, the one on the source's clock, and then the one that names a unit of time."""
    names = list(map(plain_name, table.titles))
    found = [index for index, name in enumerate(names) if pattern.fullmatch(name)]
    return max(
        found, key=lambda i: (names[i].startswith("source"), bool(seconds_per_unit(names[i]))), default=None
    )


def _text_columns(table: Table, names: list[str]) -> list[int]:
    """The column that is named for its text, or else all that hold any: ELAN can give each tier one."""
    for pattern in _TEXTS:
        found = [index for index, name in enumerate(names) if pattern.fullmatch(name)]
        if found and (pattern is not _TEXTS[1] or any(_texts(table, found[0]))):
            return found[:1]
    return [
        index
        for index, name in enumerate(names)
        if not (name.startswith(("column ", "file")) or _TIER.fullmatch(name) or _SPEAKER.fullmatch(name))
        and any(cell and not is_measurement(cell) for cell in _texts(table, index))
    ]


def _texts(table: Table, index: int) -> list[str]:
    # An apostrophe before = is how a spreadsheet, and `write_csv`, mark text.
    cells = (re.sub(r"^'(?=[=+@-])", "", cell) for cell in table.cells.iloc[:, index].fillna(""))
    # Composed and decomposed accents look alike, so they must count as the same.
    return [unicodedata.normalize("NFC", cell).strip() for cell in cells]


def _times(table: Table, index: int) -> Floats:
    column = table.cells.iloc[:, index]
    times = to_seconds(column, table.decimal)
    unit = 1.0 if column.astype(str).str.contains(":").any() else seconds_per_unit(column.name) or 1.0
    return times / round(1 / unit) if unit < 1 else times * unit


def _in_milliseconds(text_title: str, starts: Floats, stops: Floats) -> bool:
    spoken = _TEXTS[0].fullmatch(text_title) and text_title != "annotation"
    return bool(spoken and len(starts) and np.median(stops - starts) > _LONGEST_WORD)


def _owners(table: Table, pattern: re.Pattern[str]) -> list[str]:
    """Each row's tier, from those of the columns named by `pattern` that vary."""
    columns = [
        _texts(table, i) for i, title in enumerate(table.titles) if pattern.fullmatch(plain_name(title))
    ]
    columns = [column for column in columns if len(set(column)) > 1] or columns[-1:]
    return [" ".join(parts) for parts in zip(*columns, strict=True)] or [""] * len(table.cells)


def _edges(table: Table) -> list[str] | None:
    """The column that says whether a row starts or stops its behaviour, if there is one."""
    for index in range(table.cells.shape[1]) if table.cells.shape[1] > 2 else ():
        known = [cell.upper() in _EDGES for cell in _texts(table, index)]
        if sum(known) > 0.8 * len(known):
            if not all(known):
                raise table.refuse_cell(known.index(False), index, "START, STOP or POINT")
            return [cell.upper() for cell in _texts(table, index)]
    return None


def _paired(
    table: Table, events: Entries, owners: list[str], edges: list[str]
) -> list[tuple[str, tuple[float, float, str]]]:
    begun: dict[tuple[str, str], list[int]] = defaultdict(list)
    entries = {}
    for row, ((time, _, text), owner, edge) in enumerate(zip(events, owners, edges, strict=True)):
        if edge == "START":
            begun[owner, text].append(row)
        elif edge == "POINT" or begun[owner, text]:
            first = row if edge == "POINT" else begun[owner, text].pop(0)
            entries[first] = owner, (events[first][0], time, text)
        else:
            raise InputError(f"In {table.name}, {text!r} stops at {table.place(row)} without a start.")
    if unfinished := [row for rows in begun.values() for row in rows]:
        row = min(unfinished)
        raise InputError(f"In {table.name}, {events[row][2]!r} starts at {table.place(row)} and never stops.")
    return [entries[row] for row in sorted(entries)]
