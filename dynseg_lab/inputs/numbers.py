"""Numbers and times as spreadsheets spell them."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.inputs.names import tidy

MISSING = {"", "nan", "-nan", "na", "n/a", "#n/a", "<na>", "null", "none", "-", "--", "?", "."}

_NUMBER = re.compile(r"[+-]?((\d+([.,]\d+)*[.,]?|[.,]\d+)(e[+-]?\d+)?%?|inf(inity)?)")
_CLOCK_TIME = re.compile(r"(.*\d.*[ t]|\w{3} |t)?\d+:\d\d.*")
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}(\{mark}\d{{3}})+([^\d{mark}]\d*)?") for mark in ".,"}


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(tidy(cell)) is not None


def is_measurement(cell: str) -> bool:
    """A number or a time of day: something that a header would not hold."""
    return is_number(cell) or _CLOCK_TIME.fullmatch(tidy(cell)) is not None


def decimal_mark(cells: Iterable[object], name: str, *, commas_expected: bool = False) -> str:
    """Whether the numbers among `cells` use "." or "," before their decimals."""
    numbers = [text for cell in cells if _NUMBER.fullmatch(text := tidy(cell))]
    for mark, other in (",.", ".,"):
        if any(
            n.rfind(mark) > n.rfind(other) and (other in n or not _GROUPED[mark].fullmatch(n))
            for n in numbers
        ):
            return mark
    doubtful = next((number for number in numbers if number.count(",") == 1), None)
    if doubtful and not commas_expected:
        raise InputError(
            f"In {name}, the comma in {doubtful!r} could mark decimals or thousands. "
            "Save the numbers with a decimal point and no thousands separator."
        )
    return "," if doubtful else "."


def to_numbers(column: pd.Series, decimal: str) -> tuple[Floats, np.ndarray]:
    """The column as floats, and the rows that hold text which is no number. Those and blanks are NaN."""
    if column.dtype.kind in "fiub":
        return column.to_numpy(np.float64, na_value=np.nan), np.empty(0, int)
    codes, cells = pd.factorize(column)
    values, is_text = np.full(len(cells) + 1, np.nan), np.zeros(len(cells) + 1, bool)
    thousands = "." if decimal == "," else ","
    for index, text in enumerate(map(tidy, cells)):
        if _GROUPED[thousands].fullmatch(text):
            text = text.replace(thousands, "")
        try:
            values[index] = float(text.replace(decimal, ".").removesuffix("%")) / (100 if "%" in text else 1)
        except ValueError:
            is_text[index] = text not in MISSING
    return values[codes], np.flatnonzero(is_text[codes])


def to_seconds(column: pd.Series, decimal: str) -> Floats:
    """Numbers as they are; 1:02.5 as a duration; dates as seconds after the first. Anything else is NaN."""
    if column.dtype.kind not in "mM":
        numbers, text_rows = to_numbers(column, decimal)
        if len(text_rows) <= len(column) / 2:
            return numbers
        text = column.astype(str).str.strip().str.replace(",", ".")
        parts = text.str.extract(r"^(?:(\d+):)?(\d+):(\d\d(?:\.\d*)?)$").astype(float)
        if parts[2].notna().any():
            seconds = np.asarray(3600 * parts[0].fillna(0) + 60 * parts[1] + parts[2])
            return seconds + 86_400 * np.cumsum(np.diff(seconds, prepend=0) < -43_200)  # past midnight
        column = _dates(text.where(text.str.contains(r"\d[-/.:]\d+[-/.:]\d|:|[^\W\d]{3}\W*\d")))  # not "5 s"
    durations = column - column.min() if column.dtype.kind == "M" else column
    return durations.dt.total_seconds().to_numpy(np.float64, na_value=np.nan)


def _dates(text: pd.Series) -> pd.Series:
    """Whether day or month comes first matters only past midnight, and then the shorter span is right."""
    if text.str.match(r"\d{4}-").any():
        return pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    readings = [
        pd.to_datetime(text, format="mixed", dayfirst=first, errors="coerce", utc=True)
        for first in (False, True)
    ]
    return min(readings, key=lambda dates: dates.max() - dates.min())
