"""Timed words or labels from any file that holds them."""

import os
import re
import unicodedata
from pathlib import Path

from dynseg_lab.core.agents import Word, in_time_order
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_WORDS_BYTES, check_file
from dynseg_lab.core.recording import Recording
from dynseg_lab.io.formats import SHEET_SUFFIXES, TABLE_SUFFIXES, TEXT_SUFFIXES, refuse_known
from dynseg_lab.io.formats import WORD_SUFFIXES as WORD_SUFFIXES


def read_words(path: str | os.PathLike[str], tier: str | None = None) -> list[Word]:
    """The words in a file, in time order. Empty entries are silence and are left out.

    Args:
        path: A ``.TextGrid``, ``.eaf``, ``.srt``, ``.vtt`` or Whisper's ``.json``; an export of Audacity,
            ELAN or BORIS; or a table with the columns ``start``, ``stop`` and ``word``, in seconds.
            Without ``stop``, the words are instants.
        tier: Which tier, subject or speaker to read. By default the only tier that has entries, or else the
            one named "words".
    """
    words, unit = _read(Path(path).expanduser(), tier, "word|単語")
    if unit == "frames":
        raise InputError(f"{Path(path).name} counts frames. Words need their times in seconds.")
    return words


def labelled(recording: Recording, path: Path, tier: str | None) -> Recording:
    """`recording` with the intervals in a file as its true labels."""
    from dynseg_lab.inputs.labels import with_intervals

    intervals, unit = _read(path, tier, "label|behavio|class|ラベル")
    if unit == "seconds" and not recording.has_rate:
        raise InputError(
            f"{recording.name} gives no frame rate, so the labels in {path.name} cannot be placed. "
            "Add a time column, or give fps=."
        )
    if unit == "frames":
        intervals = [Word(one.start / recording.fps, one.stop / recording.fps, one.text) for one in intervals]
    return with_intervals(recording, intervals, path.name)


def _read(path: Path, tier: str | None, usual_name: str) -> tuple[list[Word], str | None]:
    """One tier's entries, and the unit of their times as in `TimedTexts`."""
    from dynseg_lab.io import tiers, transcripts
    from dynseg_lab.io.interval_tables import TimedTexts, table_tiers

    check_file(path, MAX_WORDS_BYTES)
    readers = {
        ".textgrid": tiers.textgrid_tiers,
        ".eaf": tiers.elan_tiers,
        ".srt": transcripts.subtitle_tiers,
        ".vtt": transcripts.subtitle_tiers,
        ".json": transcripts.whisper_tiers,
        ".align": transcripts.grid_tiers,
    }
    suffix = path.suffix.lower()
    if suffix in TABLE_SUFFIXES - TEXT_SUFFIXES - SHEET_SUFFIXES:
        raise InputError(f"{path.name} holds movement, not words or labels. Read it with dl.read_recording.")
    if suffix not in WORD_SUFFIXES | TABLE_SUFFIXES:
        refuse_known(path)
    found = TimedTexts(readers[suffix](path)) if suffix in readers else table_tiers(path)
    if suffix not in (".textgrid", ".eaf") and len(found.tiers) < 2:
        tier = None  # There is nothing to choose, and tier= may be meant for the partner's file.
    if found.everyone is not None and tier not in found.tiers:
        entries = found.everyone
    else:
        entries = _choose_tier(found.tiers, tier, usual_name, path.name)
    # Composed and decomposed accents look alike, so they must count as the same word.
    words = [Word(start, stop, unicodedata.normalize("NFC", text).strip()) for start, stop, text in entries]
    return in_time_order(word for word in words if word.text), found.unit


def _choose_tier(
    tiers: dict[str, list[tuple[float, float, str]]], wanted: str | None, usual_name: str, name: str
) -> list[tuple[float, float, str]]:
    if wanted is None:
        filled = [title for title, entries in tiers.items() if any(text.strip() for *_, text in entries)]
        likely = [title for title in filled if re.search(usual_name, title, re.IGNORECASE)] or filled
        likely = [title for title in likely if re.fullmatch(f"({usual_name})s?", title.lower())] or likely
        if len(likely) < 2:
            return tiers[likely[0]] if likely else []
    elif wanted in tiers:
        return tiers[wanted]
    problem = "several tiers" if wanted is None else f"no tier {wanted!r}"
    raise InputError(
        f"{name} has {problem}: its tiers are {', '.join(map(repr, tiers))}. Choose one with tier=."
    )
