"""A recording and a transcript, made apart, as one interaction."""

from collections.abc import Iterable

from dynseg_lab.core.agents import Agent, Interaction, Word
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording


def pair_with_words(recordings: Iterable[Recording], words: Iterable[Word]) -> list[Interaction]:
    """Each recording as the agent "motion", answering or answered by the agent "speech".

    Args:
        recordings: What `read_recordings` gives for one file: the whole of it, or its pieces between gaps.
        words: On that file's clock. Each piece gets those that overlap it; a whole file gets them all.
    """
    pieces, words, interactions = list(recordings), list(words), []
    for piece in pieces:
        if not piece.has_rate:
            raise InputError(
                f"{piece.name} gives no frame rate, so words cannot be placed on it. Add a time column, or "
                "give fps=."
            )
        shifted = [Word(w.start - piece.start_time, w.stop - piece.start_time, w.text) for w in words]
        own = [w for w in shifted if len(pieces) == 1 or (w.stop >= 0 and w.start < piece.duration)]
        agents = Agent("speech", words=tuple(own)), Agent("motion", piece)
        interactions.append(Interaction(agents, piece.name, notes=piece.notes))
    return interactions
