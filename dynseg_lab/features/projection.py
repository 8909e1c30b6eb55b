"""Recordings as a few unit-free numbers per frame, and the way back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.core.errors import check_count
from dynseg_lab.core.recording import Recording, to_pixels

IMAGE_COMPONENTS = 8
_MOST_FRAMES_FOR_BASIS = 4000
_BLOCK = 4096


@dataclass(frozen=True, eq=False)
class Projection:
    """An affine map from channels or pixels to features: ``(values − mean) / scale @ basis.T``.

    Attributes:
        mean, scale: (channels,).
        basis: (features, channels), orthonormal rows. For video these are the eigen-lips.
        explained: (features,) share of the variance that each feature carries.
        channels, image_shape: As in the recordings it was fitted to.
    """

    mean: Floats
    scale: Floats
    basis: Floats
    explained: Floats
    channels: tuple[str, ...]
    image_shape: tuple[int, int, int] | None

    def transform(self, values: Floats) -> Floats:
        """(frames, channels) to (frames, features)."""
        weights = (self.basis / self.scale).T
        return np.vstack(
            [(values[i : i + _BLOCK] - self.mean) @ weights for i in range(0, len(values), _BLOCK)]
        )

    def inverse(self, features: Floats) -> Floats:
        """(..., k) leading features back to (..., channels)."""
        return features @ (self.basis[: features.shape[-1]] * self.scale) + self.mean

    def to_images(self, features: Floats) -> Pixels:
        """(..., k) leading features as (..., height, width, 3) bytes."""
        if self.image_shape is None:
            raise ValueError("This projection was not fitted to video.")
        return to_pixels(self.inverse(features), self.image_shape)

    def to_recording(self, features: Floats, fps: float, name: str = "") -> Recording:
        values = self.inverse(features)
        return Recording(values, fps, channels=self.channels, name=name, image_shape=self.image_shape)


def fit_projection(
    recordings: Sequence[Recording], n_components: int | None = None, *, within: bool = False
) -> Projection:
    """One PCA for all recordings.

    Channels are standardised first; pixels share one scale, which gives the features a mean variance of 1.
    Directions without variance (constant or duplicate channels) are dropped, so there may be fewer features
    than `n_components`. None keeps 8 for video and all for channels. If `within`, the axes are those along
    which each recording varies about its own mean, and say nothing of how the recordings differ.
    """
    check_count("n_components", n_components, optional=True)
    first = recordings[0]
    is_video = first.image_shape is not None
    step = -(-sum(map(len, recordings)) // _MOST_FRAMES_FOR_BASIS) if first.n_channels > 256 else 1
    values = np.concatenate([recording.values[::step] for recording in recordings])
    mean = values.mean(axis=0, dtype=np.float64)
    scale = np.ones(first.n_channels) if is_video else channel_scale(values)
    centres = mean
    if within and len(recordings) > 1:
        parts = [recording.values[::step] for recording in recordings]
        centres = np.repeat([part.mean(axis=0) for part in parts], list(map(len, parts)), axis=0)
    centred = ((values - centres) / scale).astype(values.dtype, copy=False)
    wanted = n_components or (IMAGE_COMPONENTS if is_video else first.n_channels)
    variances, basis = _principal_axes(centred, wanted)
    total = np.einsum("ij,ij->", centred, centred, dtype=np.float64) / len(centred)
    keep = max(1, int((variances > max(variances[0] * 1e-10, 1e-14)).sum()))
    variances, basis = variances[:keep], basis[:keep]
    if is_video and total > 1e-14:
        scale = scale * np.sqrt(variances.mean())
    return Projection(mean, scale, basis, variances / (total or 1.0), first.channels, first.image_shape)


def channel_scale(values: Floats) -> Floats:
    """Each channel's standard deviation; for one that is constant up to rounding, a scale that hides that."""
    spread, size = values.std(axis=0), np.abs(values).max(axis=0)
    return np.where(spread > 1e-13 * size, spread, np.where(size > 0, size, 1.0))


def _principal_axes(centred: Floats, count: int) -> tuple[Floats, Floats]:
    count = min(count, *centred.shape)
    if min(centred.shape) > 10 * count and centred.shape[1] > 256:
        from sklearn.utils.extmath import randomized_svd

        _, singular, axes = randomized_svd(centred, count, n_oversamples=16, n_iter=4, random_state=0)
    else:
        _, singular, axes = np.linalg.svd(centred, full_matrices=False)
    axes = axes[:count].astype(np.float64)
    # A fixed sign, so that the same data in other units gives the same features.
    axes *= np.where(axes @ np.linspace(1, 2, axes.shape[1]) < 0, -1, 1)[:, None]
    return singular[:count].astype(np.float64) ** 2 / len(centred), axes
