"""What the widgets of lessons 03 to 05 share: their recordings as a reel, and the choice of method."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from dynseg_lab.datasets import speaker_classes
from dynseg_lab.errors import check_choice
from dynseg_lab.plots import theme
from dynseg_lab.plots.reel import Reel, ReelTimeline
from dynseg_lab.recording import Recording
from dynseg_lab.segmentation import Segmentation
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
        >>> timelines({"found": hds.segmentations_[0]}, truth=clip)
    """
    known = None if truth is None or truth.truth is None else Segmentation.from_frame_labels(truth.truth)
    timeline = ReelTimeline("timelines", row_height=24, title=theme.plain(title), max_width=820)
    timeline.show_under(known, names, rows)
    return LiveView(timeline.figure)


def method_choice(preset: str) -> Any:
    """The drop-down for ``preset``."""
    check_choice("preset", preset, _METHODS.values())
    return controls.choice("method", _METHODS, preset)


def reel_of(source: Source, recordings: list[Recording], n_components: int) -> Reel:
    """The recordings of `source` with their features, remembered so that no slider waits for them."""
    return _reel_of(tuple(recordings), n_components, truth_names(source))


def truth_names(source: Source | None) -> tuple[str, ...]:
    """Short names for the true labels of the built-in lips."""
    if not isinstance(source, LipSource) or source.kind == "own":
        return ()
    if source.kind == "grid":
        return "", "talk"
    return tuple(name.split()[-1].strip("/").replace("closing", "m") for name in speaker_classes(source.kind))


@lru_cache(maxsize=3)
def _reel_of(recordings: tuple[Recording, ...], n_components: int, names: tuple[str, ...]) -> Reel:
    return Reel(list(recordings), *features_of(list(recordings), n_components), MOST_PLAYED_FRAMES, names)
