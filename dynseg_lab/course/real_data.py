"""The real recordings of the lessons, and what a reader gets who cannot download them."""

import textwrap

import numpy as np

from dynseg_lab import datasets
from dynseg_lab.core.agents import Interaction, Word
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.recording import Recording

_N_STAND_INS = 10
_SLIDE_WIDTH = 60  # letters


def real_lips() -> list[Recording]:
    """The 25 GRID sentences, with their credit printed. Failing that, a message and the synthetic speaker."""
    try:
        clips = datasets.load_grid()
    except InputError as error:
        _say("The real clips are not available. The SYNTHETIC speaker stands in, unlike in the text.")
        _say(str(error))
        return [datasets.synthetic_speaker("matsui", 1, random_state=take) for take in range(_N_STAND_INS)]
    _say(f"{len(clips)} sentences from the {datasets.GRID_CREDIT}")
    return clips


def real_pair() -> Interaction | None:
    """The fist bump, with its credit printed. Failing that, a message and None."""
    try:
        pair = datasets.load_fist_bump()
    except InputError as error:
        _say(f"The real pair is not available, so its figures are skipped. {error}")
        return None
    _say(" ".join(pair.notes))
    return pair


def is_real(clip: Recording) -> bool:
    """Whether a clip of `real_lips` is filmed."""
    return datasets.GRID_CREDIT in clip.notes


def spoken_words(clip: Recording) -> list[Word]:
    """What is said in a clip of `real_lips`, and when."""
    if is_real(clip):
        return datasets.grid_words(clip.name)
    if clip.truth is None or not clip.truth.any():
        raise InputError(f"The words of {clip.name} are not known. Use the clips of course.real_lips().")
    moving = clip.times[np.flatnonzero(clip.truth)]
    return [Word(float(moving[0]), float(moving[-1]), "matsui")]


def _say(text: str) -> None:
    print(textwrap.fill(text, _SLIDE_WIDTH, break_long_words=False, break_on_hyphens=False))
