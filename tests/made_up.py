"""Results with segments that a test chooses, in place of a fit."""

from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np

import dynseg_lab as dl
from dynseg_lab.core.results import tracks


@dataclass
class Answer:
    """As much of a fitted model as a `Result` asks for."""

    segmentations_: list
    class_names_: list
    n_classes = None
    notes_ = ("The classes recur.",)

    @property
    def n_classes_(self):
        return 1 + max(int(track.segmentation.labels.max()) for track in tracks(self.segmentations_))

    def get_params(self):
        return {}

    def save(self, path):
        ZipFile(Path(path), "w").close()


def made_up(found, data=None, names=(), **options):
    data = data or [dl.Recording(np.zeros(part.n_frames), part.fps, name=part.name) for part in found]
    return dl.Result.of_fit(Answer(found, list(names)), data, **options)
