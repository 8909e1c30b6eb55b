"""Whether classes mean something on real lips: k-means to compare with, and the repeats of a word."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.fitting import one_blas_thread
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.features import fit_projection
from dynseg_lab.models.hds.names import mouth_opening


def opening_speed(clips: Sequence[Recording]) -> Floats:
    """For all frames in turn, how much wider the mouth is than a frame ago, in standard deviations."""
    return np.concatenate([np.diff(x, prepend=x[0]) / (x.std() or 1.0) for x in map(mouth_opening, clips)])


def kmeans_classes(clips: list[Recording], n_classes: int, *, velocity: bool) -> list[Segmentation]:
    """k-means on each frame's pose, or on its pose and velocity at equal weight."""
    projection = fit_projection(clips, 8)
    poses = [x - x.mean(axis=0) for x in (projection.transform(clip.values) for clip in clips)]
    points = np.vstack(poses)
    if velocity:
        changes = np.vstack([np.diff(x, axis=0, prepend=x[:1]) for x in poses])
        points = np.hstack([points, changes * points.std() / changes.std()])
    with one_blas_thread():
        labels = KMeans(n_classes, n_init=10, random_state=0).fit_predict(points)
    each = np.split(labels, np.cumsum(list(map(len, clips)))[:-1])
    return [Segmentation.from_frame_labels(own, clip.fps) for own, clip in zip(each, clips, strict=True)]


@dataclass(frozen=True, eq=False)
class Sayings:
    """Every word of some clips: its text, its clip, and its frames."""

    texts: list[str]
    clips: Ints
    starts: Ints
    stops: Ints

    @classmethod
    def of(cls, clips: Sequence[Recording], words: Sequence[Sequence[Word]]) -> "Sayings":
        said = [(number, word) for number, own in enumerate(words) for word in own]
        seconds = np.array([(word.start, word.stop) for _, word in said])
        starts, stops = np.rint(seconds * clips[0].fps).astype(np.int64).T
        return cls([word.text for _, word in said], np.array([number for number, _ in said]), starts, stops)

    def repeated(self) -> list[str]:
        """The words that are said more than once: those with the most frames first."""
        frames = {text: (self.stops - self.starts)[self.are(text)].sum() for text in self.texts}
        return sorted((text for text in frames if self.texts.count(text) > 1), key=lambda t: -frames[t])

    def are(self, text: str) -> Ints:
        return np.flatnonzero(np.array(self.texts) == text)

    def frames(self, count: int) -> Ints:
        """(sayings, count) frames spread evenly over each, which lines up quick and slow ones."""
        return np.rint(np.linspace(self.starts, self.stops - 1, count, axis=1)).astype(np.int64)

    def agreement(self, text: str, found: Sequence[Segmentation], count: int) -> tuple[float, float]:
        """How often a saying of `text` has the same class as its repeats, and as other words (or NaN)."""
        rows = zip(self.clips, self.frames(count), strict=True)
        labels = np.array([found[clip].frame_labels[frames] for clip, frames in rows])
        own = self.are(text)
        alike = (labels[own, None] == labels).mean(axis=2)
        others = np.delete(alike, own, axis=1)
        repeats = alike[:, own][~np.eye(len(own), dtype=bool)]
        return float(repeats.mean()), float(others.mean()) if others.size else np.nan
