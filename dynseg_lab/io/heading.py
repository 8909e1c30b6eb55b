"""The rows above a table's numbers: the titles of its columns, whose they are, and a stated rate."""

import re
from dataclasses import dataclass
from itertools import pairwise

from dynseg_lab.inputs.names import TIME, animals, names_a_role, plain_name, tidy
from dynseg_lab.inputs.numbers import MISSING, is_number
from dynseg_lab.inputs.table import distinct

Rows = list[list[str]]

_UNIT = re.compile(
    r"[(\[].*[)\]]|([mμunck]?[smgvnw]|nm+|sec|deg|rad|°|%|px|pixels?|hz|volts?|units?)([/^.·*].*)?|-?"
)
_AXIS = re.compile(r"[RT]?[XYZW]|[xyz]")
_NUMBERED_AXIS = re.compile(r"[XYZxyz]\d*")
_KEY = re.compile(r"[A-Z]+(_[A-Z]+)+|FREQUENCY|DESCRIPTION|EVENT")
_IDENTIFIER = re.compile(r"[0-9A-F:]*")
_NO_PART_OF_A_NAME = {"id", "parent", "scorer"}

_NUMBER = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?)"
_RATE_WORDS = (
    r"((export|capture|sampl(e|ing)|update|output|data|measurement|video)[ _]?)?"
    r"((frame[ _]?)?rate|freq(uency)?|fps|fs)"
)
# Matched against a row's cells joined by tabs. The first pattern to match anywhere counts.
_RATES = [
    re.compile(rf"(?:^|\t)export frame rate\t(?P<value>{_NUMBER})"),
    re.compile(
        rf"(?:^[#%/; ]*|\t|; ){_RATE_WORDS}(\W*(in )?(hz|fps))?[^\w-]*"
        rf"(?P<value>{_NUMBER}) ?(?P<kilo>khz)?(?! ?ms)"
    ),
    re.compile(rf"(?:(?<!ed) at|(sampled|recorded) at) (?P<value>{_NUMBER}) ?(hz|fps|(?P<kilo>khz))"),
]
_PERIOD = re.compile(
    r"^\W*(epoch|sampl(e|ing))[ _]?(period|interval)[^\d]*"
    rf"((?P<h>\d\d):(?P<m>\d\d):(?P<s>\d\d)|(?P<value>{_NUMBER})\s*(?P<unit>ms|s)\b)"
)


@dataclass(frozen=True)
class Heading:
    """Attributes are as in `Table`. `titles` is empty if the columns have none."""

    titles: list[str]
    fps: float | None = None
    individuals: tuple[str, ...] = ()
    exported: bool = False


def read_heading(rows: Rows, width: int, first_cells: list[str]) -> Heading:
    """What `rows` say about the data under them, `width` cells wide, whose rows begin with `first_cells`."""
    if titles := _marker_titles(rows):
        return Heading(distinct(titles), _stated_rate(rows), exported=True)
    settings = rows[: n_keyed([*rows, [""]])]
    rows = [[row[0].lstrip("#% "), *row[1:]] for row in rows[len(settings) :]]
    rows = [row[1:] if len(row) == width + 1 and not row[0] and row[-1] else row for row in rows]
    row_names = not any(map(is_number, first_cells)) or first_cells[:9] == list(
        "123456789"[: len(first_cells)]
    )
    if row_names and rows and len(rows[-1]) == width - 1 > 1 and all(rows[-1]):
        rows[-1] = ["", *rows[-1]]  # R writes row names with no title above them.
    full = [
        position
        for position, row in enumerate(rows)
        if len(row) >= width - 1 and 2 * sum(map(bool, row)) > width - (row[0] == "")
    ]
    if not full:
        fps = _stated_rate(settings + rows)
        return Heading(_listed_titles(settings, width), fps, exported=fps is not None)
    units = [""] * width
    if len(full) > 1 and holds_units(rows[full[-1]]):
        units = rows[full.pop()]
    titles, n_levels, individuals = _stacked(rows[: full[-1] + 1])
    for index, (title, unit) in enumerate(zip(titles, units, strict=False)):
        if unit and (TIME.fullmatch(plain_name(title)) or title == "t"):
            titles[index] = f"{title} {unit}"
    fps = _stated_rate(settings + rows[: full[-1]])
    return Heading(distinct(titles), fps, individuals, n_levels > 1 or fps is not None)


def holds_units(row: list[str]) -> bool:
    filled = [cell for cell in row if cell]
    return 4 * sum(_UNIT.fullmatch(tidy(cell)) is not None for cell in filled) >= 3 * len(filled)


def n_keyed(rows: Rows) -> int:
    """How many rows at the top are settings with keys like MARKER_NAMES, whose lists can pass for data."""
    keyed = [count for count, row in enumerate(rows, 1) if _KEY.fullmatch(row[0])]
    numbers_follow = is_number(rows[-1][0]) or tidy(rows[-1][0]) in MISSING
    return keyed[-1] if len({rows[count - 1][0] for count in keyed}) > 2 and numbers_follow else 0


def _marker_titles(rows: Rows) -> list[str]:
    """A TRC file has "Frame# Time hip knee" over "X1 Y1 Z1 X2 Y2 Z2", with or without empty cells between."""
    names, axes = ([cell for cell in row if cell] for row in [[], [], *rows][-2:])
    if not axes or len(axes) != 3 * (len(names) - 2) or not all(map(_NUMBERED_AXIS.fullmatch, axes)):
        return []
    return [*names[:2], *(f"{name} {axis}" for name in names[2:] for axis in "XYZ")] * names_a_role(names[1])


def _listed_titles(rows: Rows, width: int) -> list[str]:
    for key, *names in rows:
        names = [name for name in names if name]
        for titles in ([f"{name} {axis}" for name in names for axis in "XYZ"], names):
            if key.endswith("_NAMES") and width - len(titles) in (0, 2):
                return distinct(["Frame", "Time"][: width - len(titles)] + titles)
    return []


def _stacked(rows: Rows) -> tuple[list[str], int, tuple[str, ...]]:
    """The last row's titles, after as many levels from above as it takes to tell them apart.

    Also returns how many rows that took, and the individuals if a level names them.
    """
    titles, above = list(rows[-1]), rows[:-1]
    if titles[0] == "coords":  # The first cells name the levels, and that column counts frames.
        titles[0] = "frame"
    levels: Rows = []
    while above and _is_level(above[-1], titles):
        levels.append(above.pop())
    owners = next((row[1:] for row in levels if row[0] == "individuals"), [])
    n_used = 1
    for n_rows, level in enumerate(levels, 2):
        filled = [title for title in titles if title]
        done = len(set(filled)) == len(filled) and not any(map(_AXIS.fullmatch, filled))
        if done and not (level[0] == "individuals" and len(set(owners)) > 1):
            break
        is_code = level is not levels[-1] and all(map(_IDENTIFIER.fullmatch, level)) and n_rows > 2
        if not is_code and not _NO_PART_OF_A_NAME & set(map(tidy, level[:2])):
            titles, n_used = _under(level, titles), n_rows
    return titles, n_used, animals(owners) if len(set(owners)) > 1 else ()


def _is_level(row: list[str], titles: list[str]) -> bool:
    """Whether `row` names groups of the columns, and is no title or setting."""
    if not any(row[1:]):
        return False
    return not row[0] or names_a_role(row[0]) or (len(row) == len(titles) and sum(map(bool, row)) > 2)


def _under(level: list[str], titles: list[str]) -> list[str]:
    """`titles` after the names of their groups. A name stands over its group's first column, or over all."""
    level = [*level, *[""] * len(titles)][: len(titles)]
    groups = list(level)
    for index in range(1, len(groups)):
        groups[index] = groups[index] or groups[index - 1]
    return [
        title if names_a_role(title) else f"{group} {title}".strip() if title else own
        for title, own, group in zip(titles, level, groups, strict=True)
    ]


def _stated_rate(rows: Rows) -> float | None:
    lines = ["\t".join(row).lower().rstrip("\t") for row in rows]
    # A row of keys may stand over a row of values.
    lines += [
        f"{key}\t{value}".lower()
        for keys, values in pairwise(rows)
        if not any(map(is_number, keys))
        for key, value in zip(keys, values, strict=False)
    ]
    for pattern in _RATES:
        for match in filter(None, map(pattern.search, lines)):
            if rate := float(match["value"].replace(",", ".")):
                return rate * (1000 if match.groupdict().get("kilo") else 1)
    for match in filter(None, map(_PERIOD.search, lines)):
        if match["value"]:
            seconds = float(match["value"].replace(",", ".")) * (1e-3 if match["unit"] == "ms" else 1)
        else:
            seconds = 3600 * int(match["h"]) + 60 * int(match["m"]) + int(match["s"])
        if seconds:
            return 1 / seconds
    # Vicon gives the bare number, under the section's name and over the names of markers or devices.
    bare = re.search(rf"^[a-z ]+\n{_NUMBER}(\thz)?\n\t", "\n".join(lines), re.MULTILINE)
    return float(bare[1].replace(",", ".")) or None if bare else None
