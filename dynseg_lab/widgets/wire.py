"""Columns and animations in the form that ``static/live_view.js`` reads."""

from typing import Any

import numpy as np

from dynseg_lab.plots.animation import Animation

_BROWSER_TYPES = {"uint8", "int8", "uint16", "int16", "uint32", "int32", "float32", "float64"}


def encode_column(values: Any) -> Any:
    """Numbers as one binary buffer whose first axis is the row; text and ragged rows as lists."""
    if not isinstance(values, np.ndarray):
        values = list(values)
        shapes = {np.shape(row) if isinstance(row, list | tuple | np.ndarray) else () for row in values}
        if len(shapes) > 1:
            return [encode_column(row) for row in values]
        values = np.asarray(values)
    if values.dtype.kind not in "fiub":
        return values.tolist()
    values = values.astype(
        values.dtype.name if values.dtype.name in _BROWSER_TYPES else "float64", copy=False
    )
    return {"dtype": values.dtype.name, "shape": list(values.shape), "bytes": values.tobytes()}


def encode_animation(animation: Animation) -> dict[str, Any]:
    """The animation under the key ``animation``, and each pool under its own, to be sent only once."""
    entries: dict[str, Any] = {}
    tracks = []
    for number, track in enumerate(animation.tracks):
        keys = {name: f"pool {number} {name}" for name in track.pools}
        entries |= {keys[name]: encode_column(pool) for name, pool in track.pools.items()}
        rows = {"starts": track.starts, "stops": track.stops, "index": track.index}
        ends = {name: encode_column(row.astype(np.int32)) for name, row in rows.items() if row is not None}
        if (projection := track.projection) is not None and projection.image_shape is not None:
            images = 255 * np.vstack([projection.mean, projection.basis * projection.scale])
            entries[f"pool {number}"] = encode_column(images.astype(np.float32))
            ends["basis"] = {"key": f"pool {number}", "shape": list(projection.image_shape[:2])}
        tracks.append({"id": track.source.id, "pools": keys, **ends})
    entries["animation"] = {
        "length": animation.n_frames,
        "fps": animation.fps,
        "label": animation.label,
        "captions": None if animation.captions is None else list(animation.captions),
        "loop": animation.loop,
        "tracks": tracks,
        "properties": [[model.id, name, encode_column(row)] for model, name, row in animation.properties],
        "seekers": [[figure.id, encode_column(np.array(places))] for figure, places in animation.seekers],
    }
    return entries
