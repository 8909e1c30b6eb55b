"""What every model shares: scikit-learn's conventions, saving and loading."""

import os
from typing import Any

from sklearn.base import BaseEstimator

from dynseg_lab.errors import InputError
from dynseg_lab.model_file import read_model, write_model


class Segmenter(BaseEstimator):
    """Base of the models.

    Each has ``fit(data, *, progress=None, cancel=None, cache=None)``, ``predict`` and ``score``, and after
    fitting ``segmentations_`` and ``n_classes_``, the number of classes in use.
    """

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to `path`. An earlier file survives any failure."""
        self._check_fitted()
        write_model(path, self)

    def _check_fitted(self) -> None:
        if not hasattr(self, "segmentations_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")


def load(path: str | os.PathLike[str]) -> Any:
    """The model that ``save`` wrote to `path`. Nothing in the file is unpickled or run."""
    model = read_model(path)
    if not isinstance(model, Segmenter) or not hasattr(model, "segmentations_"):
        raise InputError(f"{path} does not hold a fitted dynseg_lab model.")
    return model
