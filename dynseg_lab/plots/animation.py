"""What changes in a figure from frame to frame, worked out in advance so that a browser can play it alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from bokeh.model import Model
from bokeh.models import ColumnDataSource
from numpy.typing import ArrayLike

from dynseg_lab.core.arrays import Ints
from dynseg_lab.features import Projection
from dynseg_lab.plots.images import rgba


@dataclass(frozen=True, eq=False)
class AnimatedColumns:
    """At frame f, `source` shows rows ``starts[f]:stops[f]`` of each pool, through `index` if given."""

    source: ColumnDataSource
    pools: dict[str, np.ndarray]
    starts: Ints
    stops: Ints
    index: Ints | None = None
    projection: Projection | None = None  # if set, the pool holds features, to be shown as images


@dataclass(eq=False)
class Animation:
    """Frames for a ``widgets.LiveView`` to play, step through and scrub.

    A method replaces only the columns it names; the source's other columns must have as many rows. An entry
    of a column is a number, a string, a 1-D array (``multi_line``) or a 2-D array (``images.rgba``).

    Args:
        n_frames: Positions of the slider.
        fps: Frames per second at normal speed. None makes it a plain slider, with no play button.
        label: The slider's name.
        captions: Text beside the slider for each frame. The default counts frames.
        loop: Start again after the last frame.

    Example:
        >>> clip = dl.datasets.synthetic_speaker(repeats=1)
        >>> timeline = dl.plots.Timeline({"true": dl.Segmentation.from_frame_labels(clip.truth, clip.fps)})
        >>> animation = Animation(len(clip), fps=clip.fps)
        >>> _ = animation.frames(timeline.playhead, x=clip.times)
    """

    n_frames: int
    fps: float | None = None
    label: str = "frame"
    captions: Sequence[str] | None = None
    loop: bool = True
    tracks: list[AnimatedColumns] = field(default_factory=list, init=False)
    properties: list[tuple[Model, str, list[Any]]] = field(default_factory=list, init=False)
    seekers: list[tuple[Model, list[float]]] = field(default_factory=list, init=False)

    def frames(self, source: ColumnDataSource, **columns: ArrayLike) -> None:
        """Show ``column[f]`` at frame f. A column is (n_frames, rows, ...), or (n_frames,) for one row."""
        arrays = {name: np.asarray(column) for name, column in columns.items()}
        arrays = {name: array[:, None] if array.ndim == 1 else array for name, array in arrays.items()}
        pools_by_rows: dict[int, dict[str, np.ndarray]] = {}
        for name, array in arrays.items():
            self._check_length(name, array)
            pool = array.reshape(self.n_frames * array.shape[1], *array.shape[2:])
            pools_by_rows.setdefault(array.shape[1], {})[name] = pool
        for n_rows, pools in pools_by_rows.items():
            edges = np.arange(self.n_frames + 1) * n_rows
            self.tracks.append(AnimatedColumns(source, pools, edges[:-1], edges[1:]))

    def states(self, source: ColumnDataSource, states: Sequence[Mapping[str, ArrayLike]]) -> None:
        """Show the columns ``states[f]`` at frame f. The number of rows may change from frame to frame."""
        self._check_length("states", states)
        counts = np.array([len(np.asarray(next(iter(state.values())))) for state in states])
        filled = [state for state, count in zip(states, counts, strict=True) if count] or states[:1]
        pools = {name: np.concatenate([np.asarray(state[name]) for state in filled]) for name in states[0]}
        self.tracks.append(AnimatedColumns(source, pools, counts.cumsum() - counts, counts.cumsum()))

    def reveal(
        self,
        source: ColumnDataSource,
        stops: ArrayLike | None = None,
        starts: ArrayLike = 0,
        **columns: ArrayLike,
    ) -> None:
        """Show rows ``starts[f]:stops[f]`` at frame f: a window, or by default a growing path."""
        pools = {name: np.asarray(column) for name, column in columns.items()}
        n_rows = min(map(len, pools.values()))
        stops = np.arange(1, self.n_frames + 1) if stops is None else stops
        first, last = (np.broadcast_to(np.clip(ends, 0, n_rows), self.n_frames) for ends in (starts, stops))
        self.tracks.append(AnimatedColumns(source, pools, np.minimum(first, last), last))

    def pick(self, source: ColumnDataSource, index: ArrayLike, **pools: ArrayLike) -> None:
        """Show ``pool[index[f]]`` at frame f, so that an image used many times travels once.

        `index` is (n_frames, rows), or (n_frames,) for one row.
        """
        chosen = np.asarray(index)
        self._check_length("index", chosen)
        edges = np.arange(self.n_frames + 1) * (chosen.size // self.n_frames)
        arrays = {name: np.asarray(pool) for name, pool in pools.items()}
        self.tracks.append(AnimatedColumns(source, arrays, edges[:-1], edges[1:], chosen.ravel()))

    def lips(self, source: ColumnDataSource, projection: Projection, features: ArrayLike) -> None:
        """Show ``projection.to_images(features[f])`` in column ``image``, for a hundredth of the bytes.

        `features` is (n_frames, rows, k), or (n_frames, k) for one image. The browser multiplies them out.
        """
        bounded = np.clip(np.nan_to_num(features), -1e9, 1e9).astype(np.float32)
        self.frames(source, image=bounded[:, None] if bounded.ndim == 2 else bounded)
        self.tracks[-1] = replace(self.tracks[-1], projection=projection)

    def values(self, model: Any, name: str, values: ArrayLike) -> None:
        """Set a plain property, such as a range's ``end``, to ``values[f]``."""
        listed = np.asarray(values).tolist()
        self._check_length(name, listed)
        self.properties.append((model, name, listed))

    def seek(self, figure: Any, positions: ArrayLike) -> None:
        """A tap on `figure` goes to the frame whose entry in `positions` is nearest to the tap's x."""
        listed = np.asarray(positions, dtype=float).tolist()
        self._check_length("positions", listed)
        self.seekers.append((figure, listed))

    def at(self, source: ColumnDataSource, frame: int) -> dict[str, np.ndarray]:
        """The animated columns of `source` at `frame`, as the browser shows them."""
        columns: dict[str, np.ndarray] = {}
        for track in self.tracks:
            if track.source is source:
                rows = slice(track.starts[frame], track.stops[frame])
                chosen = rows if track.index is None else track.index[rows]
                columns |= {name: pool[chosen] for name, pool in track.pools.items()}
                if track.projection is not None:
                    columns["image"] = rgba(track.projection.to_images(columns["image"]))
        return columns

    def _check_length(self, name: str, values: Any) -> None:
        if len(values) != self.n_frames:
            raise ValueError(f"{name} has {len(values)} entries for an animation of {self.n_frames} frames.")
