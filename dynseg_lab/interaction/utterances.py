"""Words on the frame clock, and the pauses that group them into utterances."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Bools, Floats, Ints
from dynseg_lab.interaction.roles import Role
from dynseg_lab.interaction.spans import recording_of

# An instant that stands alone is widened to about one spoken word.
_WORD_SECONDS = 0.5
_LONGEST_HESITATION = 1.5
_MOST_WORDS_FOR_PAUSE = 600
# A word is usual for a class if it is heard there at least this often, relative to the commonest.
_USUAL_WORD = 0.5


@dataclass(frozen=True, eq=False)
class Spoken:
    """Words and utterances in frames of the recordings laid end to end.

    Attributes:
        frames, ids: Each word's middle frame, and its place in the vocabulary (−1 if it has none).
        starts, stops: Each utterance.
    """

    frames: Ints
    ids: Ints
    starts: Ints
    stops: Ints


@dataclass(frozen=True, eq=False)
class Phrasing:
    """How an agent speaks.

    Attributes:
        vocabulary: The words that have been seen.
        pause: A silence longer than this, in seconds, ends an utterance.
        instant_width: The seconds that a word given as an instant is taken to last.
    """

    vocabulary: tuple[str, ...]
    pause: float
    instant_width: float

    def ids_in(self, words: str | Sequence[str | Word]) -> list[int]:
        """The known words of a list or a sentence, whatever their case. A sentence needs no spaces."""
        index = {text.casefold(): i for i, text in enumerate(self.vocabulary)}
        texts = [words] if isinstance(words, str) else [getattr(word, "text", word) for word in words]
        # Longest first; a word in the Latin alphabet is not found inside another.
        known = "|".join(map(re.escape, sorted(filter(None, index), key=len, reverse=True)))
        pattern = rf"(?:(?<![a-z])|(?![a-z]))(?:{known})(?:(?![a-z])|(?<![a-z]))"
        return [index[text] for text in re.findall(pattern, " ".join(map(str, texts)).casefold()) if text]

    def place(self, role: Role) -> Spoken:
        """The role's words that fall inside their recordings."""
        texts, starts, stops, owners = _inside(role)
        index = {text: i for i, text in enumerate(self.vocabulary)}
        bounds = role.bounds
        first, last, rates = bounds[owners], bounds[owners + 1], role.rates[owners]
        middles = np.minimum(first + np.rint((starts + stops) / 2 * rates).astype(np.int64), last - 1)
        margin = np.where(stops == starts, self.instant_width / 2, 0)
        begin = np.clip(first + np.rint((starts - margin) * rates).astype(np.int64), first, middles)
        end = np.clip(first + np.rint((stops + margin) * rates).astype(np.int64), middles + 1, last)
        opens = np.flatnonzero(_gaps(starts, stops, owners) > self.pause)
        ids = np.array([index.get(text, -1) for text in texts], dtype=np.int64)
        return Spoken(middles, ids, begin[opens], np.maximum.reduceat(end, opens))


def learn_phrasing(role: Role, vocabulary: tuple[str, ...]) -> Phrasing | None:
    """None if the role says nothing within its recordings."""
    texts, starts, stops, owners = _inside(role)
    if not texts:
        return None
    gaps = _gaps(starts, stops, owners)
    pause = _best_pause(texts[:_MOST_WORDS_FOR_PAUSE], gaps[:_MOST_WORDS_FOR_PAUSE])
    if pause is None:
        pause = float(np.median(stops - starts)) / 2
    within, finite = gaps[(gaps <= pause) & (gaps > 0)], gaps[np.isfinite(gaps)]
    alone = min(_WORD_SECONDS, float(np.median(finite)) / 2) if len(finite) else _WORD_SECONDS
    return Phrasing(vocabulary, pause, float(np.median(within) if len(within) else alone))


def word_bags(spoken: Spoken, starts: Ints, stops: Ints, most_words: int = 200) -> Floats:
    """A unit vector of the counts of the commonest words for each span; zero for a silent one."""
    counts = np.bincount(spoken.ids)
    common = np.argsort(-counts, kind="stable")[:most_words]
    column = np.full(len(counts), -1)
    column[common] = np.arange(len(common))
    span = recording_of(spoken.frames, starts)
    counted = (span >= 0) & (spoken.frames < stops[span]) & (column[spoken.ids] >= 0)
    bags = np.zeros((len(starts), len(common)))
    np.add.at(bags, (span[counted], column[spoken.ids[counted]]), 1)
    return bags / np.maximum(np.linalg.norm(bags, axis=1, keepdims=True), 1)


def slip_rate(heard: Floats) -> float:
    """Half the share of strays in the (C, W) word counts: words that are not usual for their class.

    A bag splits its probability among a phrase's words, so the full share would overrate the odds of a slip.
    """
    return float(heard[~_usual(heard)].sum() / max(heard.sum(), 1) / 2)


def with_slips(heard: Floats, slips: float) -> Floats:
    """The counts, rearranged so that every class has this share of strays, spread evenly.

    "Red or white, then up or down" is as likely under one vague class as under four sharp ones. Left free,
    the share of strays drifts upwards until the classes have blurred into each other.
    """
    usual = _usual(heard)
    own, strays = heard * usual, ~usual * 1.0
    own, strays = (part / np.maximum(part.sum(axis=1, keepdims=True), 1) for part in (own, strays))
    return heard.sum(axis=1, keepdims=True) * ((1 - slips) * own + slips * strays)


def _usual(heard: Floats) -> Bools:
    return heard >= _USUAL_WORD * heard.max(axis=1, keepdims=True, initial=0)


def _inside(role: Role) -> tuple[list[str], Floats, Floats, Ints]:
    """Texts, clipped times and recordings of the words that reach into their recording."""
    kept = [
        (word.text, max(word.start, 0), min(word.stop, duration), owner)
        for owner, (words, duration) in enumerate(zip(role.words, role.durations, strict=True))
        for word in words
        if word.stop >= 0 and word.start <= duration
    ]
    starts, stops, owners = np.array([row[1:] for row in kept]).reshape(-1, 3).T
    return [row[0] for row in kept], starts, stops, owners.astype(np.int64)


def _gaps(starts: Floats, stops: Floats, owners: Ints) -> Floats:
    """The silence before each word; infinite before a recording's first."""
    gaps = np.maximum(starts - np.roll(stops, 1), 0)
    gaps[np.diff(owners, prepend=-1) > 0] = np.inf
    return gaps


def _best_pause(texts: list[str], gaps: Floats) -> float | None:
    """The pause under which utterances repeat most, among the clear breaks in the gaps if there are any."""
    ordered = np.sort(gaps[np.isfinite(gaps)])
    if len(ordered) < 2:
        return None
    ratios = ordered[1:] / np.maximum(ordered[:-1], 1e-3)
    places = np.union1d(np.argsort(-ratios)[:4], np.linspace(0, len(ratios) - 1, 21).astype(int))
    places = places[ratios[places] > 1]
    pauses = (ordered[places] + ordered[places + 1]) / 2
    savings = np.array([_saving(texts, np.flatnonzero(gaps > pause).tolist()) for pause in pauses])
    clear = (ratios[places] > 1.5) & (places > 0.2 * len(ratios)) & (ordered[places] < _LONGEST_HESITATION)
    if clear.any():
        return float(pauses[clear][np.argmax(savings[clear])])
    # A tenth of a nat per word is far less than fixed phrases save, and more than chance does.
    return float(pauses[np.argmax(savings)]) if savings.max(initial=0) > 2 + len(texts) / 10 else None


def _saving(texts: list[str], opens: list[int]) -> float:
    """Nats saved by naming each utterance from those heard before, against spelling all of them out.

    The first code is a Chinese restaurant process over the second: independent words and pauses.
    """
    frequency, pausing = Counter(texts), len(opens) / (len(texts) + 1)
    heard: Counter[tuple[str, ...]] = Counter()
    novelty, saving = math.sqrt(len(opens)), 0.0
    for count, (first, stop) in enumerate(zip(opens, [*opens[1:], len(texts)], strict=True)):
        phrase = tuple(texts[first:stop])
        saving -= math.log(count / novelty + 1)
        if heard[phrase]:
            spelled = sum(math.log(frequency[text] / len(texts) * (1 - pausing)) for text in phrase)
            spelled += math.log(pausing / (1 - pausing))
            saving += float(np.logaddexp(0, math.log(heard[phrase] / novelty) - spelled))
        heard[phrase] += 1
    return saving
