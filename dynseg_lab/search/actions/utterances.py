"""Cuts at silences: what is one utterance, which words are fillers, and where their order matters."""

import math
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.spans import recording_of
from dynseg_lab.features.speech import Phrase, Phrasing, Utterances, transcript
from dynseg_lab.inputs.agent_data import AgentData
from dynseg_lab.search.constants import LONGEST_HESITATION, WORD_SECONDS

UTTERANCES = "cuts at silences"
_MOST_WORDS_FOR_PAUSE, _MOST_BAG_COLUMNS = 600, 256


def learn_phrasings(agents: list[AgentData]) -> list[Phrasing | None]:
    """Each agent's, with the same tokens; None for one that says nothing within its recordings."""
    vocabulary = tuple(
        dict.fromkeys(word.text for agent in agents for words in agent.words for word in words)
    )
    phrasings, phrases = [_timing(agent, vocabulary) for agent in agents], Counter[Phrase]()
    for i, (agent, phrasing) in enumerate(zip(agents, phrasings, strict=True)):
        if phrasing:
            phrasings[i] = phrasing = replace(
                phrasing, fillers=_wandering_words(phrasing.utterances(agent).phrases)
            )
            phrases.update(phrasing.utterances(agent).phrases)
    return [phrasing and replace(phrasing, pairs=_telling_pairs(phrases)) for phrasing in phrasings]


def word_bags(said: Utterances, n_tokens: int, starts: Ints, stops: Ints) -> Floats:
    """A unit vector of the counts of tokens for each span; zero for a silent one."""
    span = recording_of(said.frames, starts)
    inside = (span >= 0) & (said.frames < stops[span])
    bags = np.zeros((len(starts), min(n_tokens, _MOST_BAG_COLUMNS)))
    np.add.at(bags, (span[inside], said.tokens[inside] % _MOST_BAG_COLUMNS), 1)
    return bags / np.maximum(np.linalg.norm(bags, axis=1, keepdims=True), 1)


def idle_words(said: Utterances, starts: Ints, labels: Ints, *, lone: bool) -> tuple[str, ...]:
    """Optional words that make no difference to the class of the partner's action which follows.

    Those that are only ever said alone, and then get no answer, count if `lone` is true.
    """
    following = np.searchsorted(starts, said.starts)
    answered = np.diff(following, append=len(starts)) > 0
    answers = np.where(answered, np.append(labels, -1)[following], -1).tolist()
    usual = {(): -1} | dict(
        pair for pair, _ in Counter(zip(said.phrases, answers, strict=True)).most_common()[::-1]
    )
    return tuple(
        word
        for word, bares in _optional_words(said.phrases).items()
        if (lone or any(bares.values()))
        and np.mean([answers[i] == usual[b] for i, b in bares.items()]) > 2 / 3
    )


def _wandering_words(phrases: list[Phrase]) -> tuple[str, ...]:
    """Optional words that turn up at different places in different phrases."""
    return tuple(
        word
        for word, bares in _optional_words(phrases).items()
        if len({*bares.values()} - {()}) > 1
        and len({(phrases[i][0] == word, phrases[i][-1] == word) for i in bares}) > 1
    )


def _optional_words(phrases: list[Phrase]) -> dict[str, dict[int, Phrase]]:
    """The words whose utterances are mostly heard without them too, and what is left of each such one."""
    heard, uses = {(), *phrases}, defaultdict[str, dict[int, Phrase]](dict)
    for i, phrase in enumerate(phrases):
        for word in dict.fromkeys(phrase):
            uses[word][i] = tuple(other for other in phrase if other != word)
    known = {word: {i: bare for i, bare in bares.items() if bare in heard} for word, bares in uses.items()}
    optional = {word: bares for word, bares in known.items() if 2 * len(bares) > len(uses[word])}
    # Where words combine freely, most are optional inside phrases and none is a filler.
    return optional if 2 * sum(any(bares.values()) for bares in optional.values()) < len(uses) else {}


def _telling_pairs(phrases: Counter[Phrase]) -> tuple[Phrase, ...]:
    """The neighbouring words in which recurring phrases of the same words differ."""
    orders = defaultdict(list)
    for phrase, count in phrases.items():
        if count > 1 and 5 * count > max(phrases.values()):
            orders[tuple(sorted(phrase))].append(set(pairwise(phrase)))
    return tuple(
        sorted({pair for sets in orders.values() for pair in set.union(*sets) - set.intersection(*sets)})
    )


def _timing(agent: AgentData, vocabulary: tuple[str, ...]) -> Phrasing | None:
    words = transcript(agent)
    if not words.texts:
        return None
    gaps = words.gaps
    pause = _best_pause(words.texts[:_MOST_WORDS_FOR_PAUSE], gaps[:_MOST_WORDS_FOR_PAUSE])
    if pause is None:
        pause = float(np.median(words.stops - words.starts)) / 2
    within, finite = gaps[(gaps <= pause) & (gaps > 0)], gaps[np.isfinite(gaps)]
    alone = min(WORD_SECONDS, float(np.median(finite)) / 2) if len(finite) else WORD_SECONDS
    return Phrasing(vocabulary, pause, float(np.median(within) if len(within) else alone))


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
    clear = (ratios[places] > 1.5) & (places > 0.2 * len(ratios)) & (ordered[places] < LONGEST_HESITATION)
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
