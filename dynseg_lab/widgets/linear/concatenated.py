"""What the widgets of lessons 03 to 05 share: their recordings concatenated, and the choice of method."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from dynseg_lab.core.errors import check_choice
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.datasets import speaker_classes
from dynseg_lab.plots import theme
from dynseg_lab.plots.linear.concatenated import Concatenated, ConcatenatedTimeline
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.sources import MOST_PLAYED_FRAMES, LipSource, Source, features_of

_METHODS = {"the paper's": "paper", "our default": "default"}


def timelines(
    rows: Mapping[str, Segmentation],
    title: str = "",
    *,
    truth: Recording | None = None,
    names: Sequence[str] = (),
) -> LiveView:
    """Segmentations of one recording, row by row, in frames.

    Args:
        truth: A recording whose true segments go on top, in grey.
        names: Of its true classes.

    Example:
        >>> clip = dl.datasets.synthetic_speaker(repeats=1)
        >>> view = timelines({"found": dl.HDS(5).fit(clip).segmentations_[0]}, truth=clip)
    """
    known = None if truth is None or truth.truth is None else Segmentation.from_frame_labels(truth.truth)
    timeline = ConcatenatedTimeline("timelines", row_height=24, title=theme.plain(title), max_width=820)
    timeline.show_under(known, names, rows)
    return LiveView(timeline.figure)


def method_choice(preset: str) -> Any:
    """The drop-down for ``preset``."""
    check_choice("preset", preset, _METHODS.values())
    return controls.choice("method", _METHODS, preset)


def concatenate(source: Source, recordings: list[Recording], n_components: int) -> Concatenated:
    """The recordings of `source` with their features, remembered so that no slider waits for them."""
    return _concatenate(tuple(recordings), n_components, truth_names(source))


def truth_names(source: Source | None) -> tuple[str, ...]:
    """Short names for the true labels of the built-in lips."""
    if not isinstance(source, LipSource) or source.kind == "own":
        return ()
    if source.kind == "grid":
        return "", "talk"
    return tuple(name.split()[-1].strip("/").replace("closing", "m") for name in speaker_classes(source.kind))


@lru_cache(maxsize=3)
def _concatenate(
    recordings: tuple[Recording, ...], n_components: int, names: tuple[str, ...]
) -> Concatenated:
    return Concatenated(
        list(recordings), *features_of(list(recordings), n_components), MOST_PLAYED_FRAMES, names
    )
