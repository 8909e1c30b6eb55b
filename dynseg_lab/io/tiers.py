"""The tiers of annotation tools: Praat's TextGrid and ELAN's EAF."""

import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from dynseg_lab.core.limits import MAX_WORDS_BYTES, check_file
from dynseg_lab.inputs.table import distinct
from dynseg_lab.io.formats import refusing
from dynseg_lab.io.text import read_text

Entries = list[tuple[float, float, str]]
Tiers = dict[str, Entries]

# Praat reads only quoted texts and free-standing numbers, so its long and short layouts are one format.
# praatio's reader drops minus signs and exponents.
_PRAAT_TOKEN = re.compile(r'"((?:[^"]|"")*)"|!.*|\[\d*\]|(?<![^\s=])([+-]?[\d.]+(?:[eE][+-]?\d+)?)(?!\S)')


def textgrid_tiers(path: Path) -> Tiers:
    text = read_text(path, MAX_WORDS_BYTES, "a TextGrid text file")
    found = (match for match in _PRAAT_TOKEN.finditer(text) if match.lastindex)
    tokens = (match[2] or match[1].replace('""', '"') for match in found)
    titles, tiers = [], []
    with refusing(path, "TextGrid", "Save it from Praat as a text file"):
        _file_type, kind, _start, _stop = (next(tokens) for _ in range(4))
        if kind != "TextGrid":
            raise ValueError(kind)
        for _ in range(int(next(tokens, 0))):
            kind, title, _start, _stop, count = (next(tokens) for _ in range(5))
            size = 3 if kind == "IntervalTier" else 2  # (start, stop, text) or (time, text)
            rows = [[next(tokens) for _ in range(size)] for _ in range(int(count))]
            titles.append(title)
            tiers.append([(float(row[0]), float(row[-2]), row[-1]) for row in rows])
    return dict(zip(distinct(titles), tiers, strict=True))


def elan_tiers(path: Path) -> Tiers:
    """Times are on the clock of the first linked medium. Words without times share their parent's evenly."""
    check_file(path, MAX_WORDS_BYTES)
    with refusing(path, "ELAN file", "Give the .eaf that ELAN saves"):
        document = ElementTree.parse(path).getroot()
        if document.tag != "ANNOTATION_DOCUMENT":
            raise ValueError(document.tag)
        media = document.find("HEADER/MEDIA_DESCRIPTOR")
        origin = 0.0 if media is None else float(media.get("TIME_ORIGIN", 0))
        spans = _elan_spans(document)
        return {
            tier.attrib["TIER_ID"]: [
                ((origin + spans[one][0]) / 1000, (origin + spans[one][1]) / 1000, "".join(one.itertext()))
                for one in tier.iterfind("ANNOTATION/*")
            ]
            for tier in document.iterfind("TIER")
        }


def _elan_spans(document: ElementTree.Element) -> dict[ElementTree.Element, tuple[float, float]]:
    """Each annotation's start and stop, in milliseconds."""
    times = _slot_times(document)
    annotations = {one.attrib["ANNOTATION_ID"]: one for one in document.iterfind("TIER/ANNOTATION/*")}
    n_parts: dict[ElementTree.Element, tuple[int, int]] = {}
    for tier in document.iterfind("TIER"):
        children = defaultdict(list)
        for one in tier.iterfind("ANNOTATION/REF_ANNOTATION"):
            children[one.attrib["ANNOTATION_REF"]].append(one)
        for siblings in children.values():
            n_parts |= {one: (place, len(siblings)) for place, one in enumerate(_chained(siblings))}

    @cache
    def span(one: ElementTree.Element) -> tuple[float, float]:
        if one not in n_parts:
            start, stop = times[one.attrib["TIME_SLOT_REF1"]], times[one.attrib["TIME_SLOT_REF2"]]
            return start, max(start, stop)
        (start, stop), (place, count) = span(annotations[one.attrib["ANNOTATION_REF"]]), n_parts[one]
        return start + (stop - start) * place / count, start + (stop - start) * (place + 1) / count

    return {one: span(one) for one in document.iterfind("TIER/ANNOTATION/*")}


def _chained(siblings: list[ElementTree.Element]) -> list[ElementTree.Element]:
    """Subdivisions in the order of their links, or in the file's if those are incomplete."""
    after = {one.get("PREVIOUS_ANNOTATION"): one for one in siblings}
    chain: list[ElementTree.Element] = []
    while (one := after.pop(chain[-1].get("ANNOTATION_ID") if chain else None, None)) is not None:
        chain.append(one)
    return chain if len(chain) == len(siblings) else siblings


def _slot_times(document: ElementTree.Element) -> dict[str, float]:
    """Unaligned slots share the span between their aligned neighbours on the tier, parents' tiers first."""
    slots = {slot.attrib["TIME_SLOT_ID"]: slot.get("TIME_VALUE") for slot in document.iter("TIME_SLOT")}
    times = {slot: float(value) for slot, value in slots.items() if value is not None}
    parents = {tier.get("TIER_ID"): tier.get("PARENT_REF") for tier in document.iterfind("TIER")}

    def depth(title: str | None) -> int:
        return 0 if title not in parents else 1 + depth(parents[title])

    for tier in sorted(document.iterfind("TIER"), key=lambda tier: depth(tier.get("TIER_ID"))):
        aligned = tier.iterfind("ANNOTATION/ALIGNABLE_ANNOTATION")
        following = {one.attrib["TIME_SLOT_REF1"]: one.attrib["TIME_SLOT_REF2"] for one in aligned}
        for first in [slot for slot in following if slot in times]:
            chain = [first, following.pop(first)]
            while chain[-1] not in times and chain[-1] in following:
                chain.append(following.pop(chain[-1]))
            if len(chain) > 2 and chain[-1] in times:
                times |= zip(
                    chain, np.linspace(times[first], times[chain[-1]], len(chain)).tolist(), strict=True
                )
    if len(times) == len(slots):
        return times
    # Any that are left have only their place in the file's order of time.
    known = [(place, times[slot]) for place, slot in enumerate(slots) if slot in times]
    return dict(zip(slots, np.interp(range(len(slots)), *np.transpose(known)).tolist(), strict=True))
