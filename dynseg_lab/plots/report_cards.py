"""What each class looks like, for the report: example frames, curves and words."""

import base64
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

import imageio.v3 as iio
import numpy as np

from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import SegmentTrack
from dynseg_lab.inputs import agents_of
from dynseg_lab.results.result import Result
from dynseg_lab.results.takes import Take

_STRIPS, _STRIP_FRAMES = 3, 6
_CHANNELS, _CURVES, _CURVE_POINTS = 6, 12, 150


class _Segment(NamedTuple):
    motion: Recording | None
    recording: str
    start: int
    stop: int

    @property
    def length(self) -> int:
        return self.stop - self.start


@dataclass(frozen=True)
class Card:
    """One class.

    Attributes:
        share: Of all frames.
        strips: (caption, PNG in base 64) for a few typical segments.
        panels: (channel, SVG point lists in a 100×100 box, the most typical last).
        span: The time across a panel.
        words: The commonest, with their counts.
    """

    label: int
    name: str
    share: float
    count: int
    median: str
    strips: list[tuple[str, str]]
    panels: list[tuple[str, list[str]]]
    span: str
    words: list[tuple[str, int]]


def class_cards(result: Result, agent: str) -> list[Card]:
    """A card for each class that occurs in the tracks of one agent, or of plain recordings."""
    parts = [(result.takes[track.position], track) for track in result.tracks if track.agent == agent]
    by_class: dict[int, list[_Segment]] = {}
    for take, track in parts:
        found = track.segmentation
        for start, stop, label in zip(
            found.starts.tolist(), found.stops.tolist(), found.labels.tolist(), strict=True
        ):
            by_class.setdefault(label, []).append(
                _Segment(take.motions.get(agent), track.recording, start, stop)
            )
    fps, total = result.fps, sum(track.segmentation.n_frames for _, track in parts)
    motions = [take.motions[agent] for take, _ in parts if agent in take.motions]
    is_video, words = bool(motions and motions[0].image_shape), _words_by_class(parts)
    scales = {} if is_video or not motions else _channel_scales(motions)
    cards = []
    for label, segments in sorted(by_class.items()):
        lengths = [segment.length for segment in segments]
        median = float(np.median(lengths))
        typical = sorted(segments, key=lambda segment: abs(segment.length - median - 0.25))[:_CURVES]
        span = min(max(segment.length for segment in typical), int(2 * median) + 1)
        card = Card(
            label=label,
            name=result.names.get(label, ""),
            share=sum(lengths) / total,
            count=len(segments),
            median=_duration(median, fps),
            strips=[_strip(segment, fps) for segment in _varied(typical)] if is_video else [],
            panels=[_panel(typical[::-1], span, channel, *scale) for channel, scale in scales.items()],
            span=_duration(span, fps),
            words=Counter(words.get(label, ())).most_common(8),
        )
        cards.append(card)
    return cards


def _duration(frames: float, fps: float | None) -> str:
    return f"{frames:g} frames" if fps is None else f"{frames / fps:.2f} s"


def _varied(segments: list[_Segment]) -> list[_Segment]:
    """The first few, from different recordings where possible."""
    one_each = {segment.recording: segment for segment in reversed(segments)}
    return sorted(segments, key=lambda segment: one_each[segment.recording] is not segment)[:_STRIPS]


def _strip(segment: _Segment, fps: float | None) -> tuple[str, str]:
    assert segment.motion is not None
    frames = np.linspace(segment.start, segment.stop - 1, _STRIP_FRAMES).round().astype(int)
    images = [segment.motion[frame : frame + 1].images[0] for frame in frames]
    png = iio.imwrite("<bytes>", np.hstack(images), extension=".png", plugin="pillow")
    caption = f"{segment.recording}, {_duration(segment.start, fps)} to {_duration(segment.stop, fps)}"
    return caption, base64.b64encode(png).decode()


def _channel_scales(motions: list[Recording]) -> dict[int, tuple[str, float, float]]:
    """The name and range of the channels that vary most."""
    values = np.concatenate([motion.values[:: len(motion) // 5000 + 1] for motion in motions])
    low, high = np.quantile(values, [0.001, 0.999], axis=0)
    chosen = sorted(np.argsort(low - high, kind="stable")[:_CHANNELS].tolist())
    names = motions[0].channels or [f"channel {index}" for index in range(values.shape[1])]
    return {index: (names[index], low[index], high[index]) for index in chosen}


def _panel(
    segments: list[_Segment], span: int, channel: int, name: str, low: float, high: float
) -> tuple[str, list[str]]:
    def points(values: Floats) -> str:
        frames = np.arange(0, len(values), len(values) // _CURVE_POINTS + 1)
        heights = 95 - 90 * (values[frames] - low) / (high - low or 1)
        return " ".join(
            f"{x:.1f},{y:.1f}" for x, y in zip(100 * frames / max(span - 1, 1), heights, strict=True)
        )

    return name, [points(s.motion.values[s.start : s.stop, channel][:span]) for s in segments if s.motion]


def _words_by_class(parts: list[tuple[Take, SegmentTrack]]) -> dict[int, list[str]]:
    words: dict[int, list[str]] = {}
    for take, track in parts:
        labels, fps = track.segmentation.frame_labels, track.segmentation.fps
        for word in agents_of(take.item)[track.agent].words if track.agent else take.words:
            if 0 <= (frame := (word.start + word.stop) / 2 * fps) < len(labels):
                words.setdefault(int(labels[int(frame)]), []).append(word.text)
    return words
