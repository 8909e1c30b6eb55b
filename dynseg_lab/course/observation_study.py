"""H = I against a learned H, on frames that neither model was fitted to."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from dynseg_lab.core.arrays import Floats, Pixels
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback, StageCache
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.wording import counted
from dynseg_lab.models.hds import HDS

OBSERVATIONS = ("identity", "learned")
_FOLDS, _FEWEST_FRAMES, _MOST_REPLAYED = 3, 30, 600


@dataclass(frozen=True, eq=False)
class ObservationStudy:
    """Each third of the data is held out in turn. Rows are those folds; columns are H = I and a learned H.

    Attributes:
        scores: Log-likelihood of the held-out components, in nats per frame.
        errors: Distance of a noiseless replay of the held-out classes from the held-out components, as a
            share of their spread.
        sharpness: For video, the contrast between neighbouring pixels in that replay, as a share of the
            recording's.
        ceiling: The same share for the recording rebuilt from its components, which is all the models see.
        models, example, replays: The first fold's two models, a clip that it held out, and its two replays.
    """

    scores: Floats
    errors: Floats
    sharpness: Floats | None
    ceiling: float | None
    models: list[HDS]
    example: Recording
    replays: list[Recording]

    def __repr__(self) -> str:
        return self.verdict()

    def verdict(self) -> str:
        """What was found, in words."""
        measures = {"likelihood": self.scores, "replay error": -self.errors, "sharpness": self.sharpness}
        wins = [
            f"{np.sum(values[:, 1] > values[:, 0])} by {name}"
            for name, values in measures.items()
            if values is not None
        ]
        return f"Of {counted(len(self.scores), 'fold')}, the learned H wins {', '.join(wins)}."


def folds(recordings: list[Recording]) -> list[tuple[list[Recording], list[Recording]]]:
    """Three splits into fitted and held-out parts: by recording if there are enough, else within each."""
    parts = [recordings[k::_FOLDS] for k in range(_FOLDS)]
    if len(recordings) < _FOLDS:
        if (shortest := min(map(len, recordings))) < _FEWEST_FRAMES:
            raise InputError(f"Holding out a third needs {_FEWEST_FRAMES} frames or more; got {shortest}.")
        parts = [
            [one[len(one) * k // _FOLDS : len(one) * (k + 1) // _FOLDS] for one in recordings]
            for k in range(_FOLDS)
        ]
    return [([one for part in parts if part is not held for one in part], held) for held in parts]


def contrast(images: Pixels) -> float:
    """The typical difference between vertical neighbours, after smoothing along rows against camera noise."""
    grey = images.mean(axis=3, dtype=np.float32)
    rows = grey[:, :, :-2] + grey[:, :, 1:-1] + grey[:, :, 2:] if grey.shape[2] > 2 else grey
    return float(np.sqrt(np.mean(np.diff(rows, axis=1) ** 2))) or 1.0


def compare_observations(
    template: HDS,
    recordings: list[Recording],
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
    cache: StageCache | None = None,
) -> ObservationStudy:
    """Fit `template` with each kind of H to each fold. After `cancel` is set, no further fold begins."""
    is_video, examples = recordings[0].image_shape is not None, []
    measured: list[list[Any]] = []
    for done, (fitted, held) in enumerate(folds(recordings)):
        if measured and cancel is not None and cancel.is_set():
            break
        if progress is not None:
            progress(Progress("fitting both", done, _FOLDS))
        models = [
            clone(template).set_params(observation=kind).fit(fitted, cache=cache) for kind in OBSERVATIONS
        ]
        clip, projection = held[0][:_MOST_REPLAYED], models[0].projection_
        seen = projection.transform(clip.values)
        replays = [model.generate(classes=model.predict(clip)[0], noise=0) for model in models]
        errors = [np.linalg.norm(projection.transform(one.values) - seen) for one in replays]
        rows = [[model.score(held) for model in models], np.divide(errors, np.linalg.norm(seen) or 1.0)]
        if is_video:
            pictures = [one.images for one in replays] + [projection.to_images(seen)]
            shares = np.array(list(map(contrast, pictures))) / contrast(clip.images)
            rows += [shares[:2], shares[[2, 2]]]
        measured.append(rows)
        examples.append((models, clip, replays))
    scores, misses, *rest = np.array(measured).transpose(1, 0, 2)
    sharpness, ceiling = (rest[0], float(rest[1].mean())) if is_video else (None, None)
    return ObservationStudy(scores, misses, sharpness, ceiling, *examples[0])
