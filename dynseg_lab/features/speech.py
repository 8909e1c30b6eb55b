"""Words on the frame clock, grouped into utterances."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.inputs.agent_data import AgentData

Phrase = tuple[str, ...]


class Transcript(NamedTuple):
    """The words that reach into their recording, with their times clipped to it, in seconds."""

    texts: list[str]
    starts: Floats
    stops: Floats
    recordings: Ints

    @property
    def gaps(self) -> Floats:
        """The silence before each word; infinite before a recording's first."""
        offsets = self.recordings * self.stops.max(
            initial=0
        )  # Words may overlap, but not those of two recordings.
        gaps = np.maximum(self.starts - np.roll(np.maximum.accumulate(self.stops + offsets) - offsets, 1), 0)
        gaps[np.diff(self.recordings, prepend=-1) > 0] = np.inf
        return gaps.round(9)


def transcript(agent: AgentData) -> Transcript:
    kept = [
        (word.text, max(word.start, 0), min(word.stop, duration), recording)
        for recording, (words, duration) in enumerate(zip(agent.words, agent.durations, strict=True))
        for word in words
        if word.stop >= 0 and word.start <= duration
    ]
    starts, stops, recordings = np.array([row[1:] for row in kept]).reshape(-1, 3).T
    return Transcript([row[0] for row in kept], starts, stops, recordings.astype(np.int64))


@dataclass(frozen=True, eq=False)
class Utterances:
    """Speech in frames of the recordings laid end to end.

    Attributes:
        starts, stops, phrases: Each utterance.
        frames, tokens: When each known token is said, and its number.
    """

    starts: Ints
    stops: Ints
    phrases: list[Phrase]
    frames: Ints
    tokens: Ints


@dataclass(frozen=True, eq=False)
class Phrasing:
    """How an agent speaks. Its tokens are the words of `vocabulary` and then the `pairs`.

    Attributes:
        pause: A silence longer than this, in seconds, ends an utterance.
        instant_width: The seconds that a word given as an instant is taken to last.
        pairs: Neighbouring words that tell apart phrases of the same words in another order.
        fillers: Words such as "um", which are passed over.
    """

    vocabulary: tuple[str, ...]
    pause: float
    instant_width: float
    pairs: tuple[Phrase, ...] = ()
    fillers: tuple[str, ...] = ()

    @property
    def n_tokens(self) -> int:
        return len(self.vocabulary) + len(self.pairs)

    def read(self, words: str | Sequence[str | Word]) -> tuple[list[str], list[str]]:
        """The known words of a list or a sentence, whatever their case, and the unknown ones.

        A sentence needs no spaces.
        """
        spelling = {text.casefold(): text for text in self.vocabulary if text}
        texts = [words] if isinstance(words, str) else [getattr(word, "text", word) for word in words]
        # Longest first; a word in the Latin alphabet is not found inside another.
        known = "|".join(map(re.escape, sorted(spelling, key=len, reverse=True))) or "(?!)"
        pattern = rf"(?:(?<![a-z])|(?![a-z]))({known})(?:(?![a-z])|(?<![a-z]))"
        parts = re.split(pattern, " ".join(map(str, texts)).casefold())
        heard = [spelling[text] for text in parts[1::2] if spelling[text] not in self.fillers]
        return heard, re.findall(r"\w[\w'’]*", " ".join(parts[::2]))

    def tokens_in(self, phrases: list[Phrase]) -> tuple[Ints, Ints]:
        """The known tokens of `phrases`, and for each the place of its last word among all their words."""
        number = {token: i for i, token in enumerate([*zip(self.vocabulary), *self.pairs])}
        found, place = [], 0
        for phrase in phrases:
            for end in range(1, len(phrase) + 1):
                endings = {phrase[end - 1 : end], phrase[max(end - 2, 0) : end]}
                found += [(number[token], place + end - 1) for token in endings if token in number]
            place += len(phrase)
        tokens, places = np.array(found, np.int64).reshape(-1, 2).T
        return tokens, places

    def utterances(self, agent: AgentData) -> Utterances:
        """A word counts at its middle. A filler holds an utterance together, but is no part of it."""
        words = transcript(agent)
        kept = np.flatnonzero([text not in self.fillers for text in words.texts])
        opens = np.unique(np.cumsum(words.gaps > self.pause)[kept], return_index=True)[1]
        starts, stops, recordings = words.starts[kept], words.stops[kept], words.recordings[kept]
        first, last, rates = agent.bounds[recordings], agent.bounds[recordings + 1], agent.rates[recordings]
        middles = np.minimum(first + np.rint((starts + stops) / 2 * rates).astype(np.int64), last - 1)
        margin = np.where(stops == starts, self.instant_width / 2, 0)
        begin = np.clip(first + np.rint((starts - margin) * rates).astype(np.int64), first, middles)
        end = np.clip(first + np.rint((stops + margin) * rates).astype(np.int64), middles + 1, last)
        phrases = [tuple(words.texts[i] for i in kept[a:b]) for a, b in pairwise([*opens, len(kept)])]
        tokens, places = self.tokens_in(phrases)
        return Utterances(begin[opens], np.maximum.reduceat(end, opens), phrases, middles[places], tokens)
