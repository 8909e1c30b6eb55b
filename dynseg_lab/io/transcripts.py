"""What speech recognisers and aligners write: subtitles, Whisper's JSON and GRID's alignments."""

import json
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_WORDS_BYTES
from dynseg_lab.io.formats import refusing
from dynseg_lab.io.text import read_text
from dynseg_lab.io.tiers import Entries, Tiers

_GRID_TICKS_PER_SECOND = 25_000


def subtitle_tiers(path: Path) -> Tiers:
    import pysubs2

    text = read_text(path, MAX_WORDS_BYTES, "a file of subtitles")
    with refusing(path, "file of subtitles", "Export it again as SRT or VTT"):
        if text.strip() not in ("", "WEBVTT") and "-->" not in text:
            raise ValueError("no cues")
        cues = pysubs2.SSAFile.from_string(text, path.suffix[1:].lower())
    # A cue ends at a blank line, but pysubs2 takes the next cue's name or a note for more of its text.
    texts = (" ".join(cue.plaintext.partition("\n\n")[0].split()) for cue in cues)
    return {
        "words": [(cue.start / 1000, cue.end / 1000, said) for cue, said in zip(cues, texts, strict=True)]
    }


def whisper_tiers(path: Path) -> Tiers:
    """The tier "segments", and "words" if the file has their times."""
    text = read_text(path, MAX_WORDS_BYTES, "JSON")
    advice = "It needs segments or words, each with a start, an end and a text"
    with refusing(path, "transcript in Whisper's JSON", advice):
        content = json.loads(text)
        keys = ("segments", "transcription", "chunks", "words")
        segments = content if isinstance(content, list) else next(content[k] for k in keys if k in content)
        words = [
            word for segment in segments for word in _timed(segment.get("words") or [], _span(segment)[0])
        ]
        if isinstance(content, dict) and not words:
            words = _timed(content.get("words") or [], 0.0)
        if segments and not words and all(_span(segment)[0] is None for segment in segments):
            raise ValueError("no times")
        return {"segments": _timed(segments, 0.0)} | ({"words": words} if words else {})


def _span(item: dict[str, Any]) -> tuple[float | None, float | None]:
    if "offsets" in item:  # whisper.cpp
        return item["offsets"]["from"] / 1000, item["offsets"]["to"] / 1000
    start, stop = item.get("timestamp") or (item.get("start"), item.get("end"))
    return start, stop


def _timed(items: list[dict[str, Any]], last: float | None) -> Entries:
    """An aligner gives no times to a word such as "42". It then lies between its neighbours."""
    spans, entries = list(map(_span, items)), []
    for index, (item, (start, stop)) in enumerate(zip(items, spans, strict=True)):
        start = float((last or 0) if start is None else start)
        if stop is None:
            stop = next((later for later, _ in spans[index + 1 :] if later is not None), start)
        last = max(start, float(stop))
        entries.append((start, last, str(item.get("word") or item.get("text") or "")))
    return entries


def grid_tiers(path: Path) -> Tiers:
    rows = [
        line.split() for line in read_text(path, MAX_WORDS_BYTES, "an alignment").splitlines() if line.strip()
    ]
    if not all(len(row) == 3 and (row[0] + row[1]).isdecimal() for row in rows):
        raise InputError(f"{path.name} is not a GRID alignment, whose lines are like '23750 29500 bin'.")
    spoken = [row for row in rows if row[2] not in ("sil", "sp")]
    return {
        "words": [(int(a) / _GRID_TICKS_PER_SECOND, int(b) / _GRID_TICKS_PER_SECOND, w) for a, b, w in spoken]
    }
