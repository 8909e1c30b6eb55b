"""Timed words from a table, a Praat TextGrid or an ELAN file."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

import numpy as np

from dynseg_lab.core.agents import Word
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_WORDS_BYTES, check_file

_START = re.compile(r"(start|begin|onset|tmin|xmin|from)( ?time)?( \w+)?|time( \w+)?|開始")
_STOP = re.compile(r"(stop|end|offset|tmax|xmax|to)( ?time)?( \w+)?|終了")
_TEXT = re.compile(r"words?|text|tokens?|annotation|label|単語")

Tiers = dict[str, list[tuple[float, float, str]]]


def read_words(path: str | os.PathLike[str], tier: str | None = None) -> list[Word]:
    """The words in a file, in time order. Empty entries are silence and are left out.

    Args:
        path: A ``.TextGrid``, an ``.eaf``, or a table with the columns ``start``, ``stop`` and ``word``, in
            seconds. Without ``stop``, the words are instants.
        tier: Which tier to read. By default the only one that has entries, or else the one named "words".
    """
    path = Path(path)
    check_file(path, MAX_WORDS_BYTES)
    readers: dict[str, Callable[[Path], Tiers]] = {".textgrid": _textgrid_tiers, ".eaf": _elan_tiers}
    reader = readers.get(path.suffix.lower())
    entries = _choose_tier(reader(path), tier, path.name) if reader else _table_entries(path)
    # Composed and decomposed accents look alike, so they must count as the same word.
    words = [Word(start, stop, unicodedata.normalize("NFC", text).strip()) for start, stop, text in entries]
    return sorted(word for word in words if word.text)


def _choose_tier(tiers: Tiers, wanted: str | None, name: str) -> list[tuple[float, float, str]]:
    if wanted is None:
        filled = [title for title, entries in tiers.items() if any(text.strip() for *_, text in entries)]
        likely = [title for title in filled if re.search(r"word|単語", title, re.IGNORECASE)] or filled
        if len(likely) < 2:
            return tiers[likely[0]] if likely else []
    elif wanted in tiers:
        return tiers[wanted]
    problem = "several tiers" if wanted is None else f"no tier {wanted!r}"
    raise InputError(
        f"{name} has {problem}: its tiers are {', '.join(map(repr, tiers))}. "
        "Choose one with tier=, or name one of them 'words'."
    )


def _textgrid_tiers(path: Path) -> Tiers:
    from praatio import textgrid
    from praatio.utilities.errors import PraatioException

    try:
        grid = textgrid.openTextgrid(str(path), False, reportingMode="silence", duplicateNamesMode="rename")
    except (PraatioException, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(
            f"{path.name} is not a readable TextGrid. Save it from Praat as a UTF-8 text file."
        ) from error
    # An interval is (start, stop, text) and a point is (time, text).
    return {tier.name: [(entry[0], entry[-2], entry[-1]) for entry in tier.entries] for tier in grid.tiers}


def _elan_tiers(path: Path) -> Tiers:
    from pympi import Eaf

    try:
        document = Eaf(str(path), suppress_version_warning=True)
        tiers = {title: document.get_annotation_data_for_tier(title) for title in document.get_tier_names()}
        return {
            title: [
                (start / 1000, stop / 1000, text or "")
                for start, stop, text, *_ in rows
                if None not in (start, stop)
            ]
            for title, rows in tiers.items()
        }
    except Exception as error:  # pympi raises plain Exception for a file that is not XML.
        raise InputError(f"{path.name} is not a readable ELAN file. Save it again from ELAN.") from error


def _table_entries(path: Path) -> list[tuple[float, float, str]]:
    from dynseg_lab.inputs.columns import plain_name, seconds_per_unit
    from dynseg_lab.inputs.numbers import to_seconds
    from dynseg_lab.io.delimited import read_delimited

    table = read_delimited(path, as_text=True)
    titles = list(table.cells.columns)
    start, stop, text = (
        next((index for index, title in enumerate(titles) if pattern.fullmatch(plain_name(title))), None)
        for pattern in (_START, _STOP, _TEXT)
    )
    if titles in ([0, 1], [0, 1, 2]):  # No header, as Audacity writes its labels.
        start, stop, text = 0, len(titles) - 2, len(titles) - 1
    if (
        start is None
        or text is None
        or (stop is None and len(titles) > 2 and "time" not in plain_name(titles[start]))
    ):
        raise InputError(f"{path.name} needs the columns start, stop and word; it has {titles}.")
    if len(table.cells) and not any(table.cells.iloc[:, text].fillna("")):
        raise InputError(f"Column {titles[text]!r} of {path.name} is empty. It should hold the words.")
    starts, stops = (
        to_seconds(table.cells.iloc[:, index], table.decimal) * seconds_per_unit(titles[index])
        for index in (start, start if stop is None else stop)
    )
    if not np.isfinite(starts).all():
        raise table.refuse_cell(int(np.isfinite(starts).argmin()), start, "a time in seconds")
    if stop is not None and not (valid := np.isfinite(stops) & (stops >= starts)).all():
        raise table.refuse_cell(int(valid.argmin()), stop, "a time in seconds, not before the start,")
    # An apostrophe before = is how a spreadsheet, and `write_csv`, mark text.
    words = table.cells.iloc[:, text].fillna("").str.replace(r"^'(?=[=+@-])", "", regex=True)
    return list(zip(starts.tolist(), stops.tolist(), words, strict=True))
