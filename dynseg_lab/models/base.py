"""What every model shares: scikit-learn's conventions, saving and loading."""

import inspect
import os
from collections.abc import Callable
from dataclasses import fields
from typing import Any, ClassVar

from sklearn.base import BaseEstimator

from dynseg_lab.core.errors import InputError
from dynseg_lab.models.file import Tree, read_model, write_model


class Segmenter(BaseEstimator):
    """Base of the models.

    Each has ``fit(data, y=None, *, progress=None, cancel=None, cache=None)``, ``predict`` and ``score``, and
    after fitting ``segmentations_``, ``n_classes_``, ``class_names_`` and ``notes_``.
    """

    kind: ClassVar[str]
    """The model's name in a file. A subclass inherits it, and so opens as the model that it extends."""

    n_classes: Any
    max_length: Any
    random_state: Any
    fit: Callable[..., Any]

    def set_params(self, **params: Any) -> Any:
        """Change arguments for the next `fit`: all of them, or none if one is unknown."""
        known = self.get_params()
        if unknown := [name for name in params if name not in known]:
            raise InputError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}, which has {', '.join(known)}."
            )
        return super().set_params(**params)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to `path`. An earlier file survives any failure."""
        self._check_fitted()
        write_model(path, self.kind, self._parameters(), self._to_arrays())

    def _parameters(self) -> dict[str, Any]:
        """The arguments of this package's model, whatever a subclass's constructor takes."""
        return {name: getattr(self, name) for name in inspect.signature(_kinds()[self.kind]).parameters}

    def _to_arrays(self) -> Tree:
        """All that was fitted, under the names of the file format."""
        raise NotImplementedError

    def _from_arrays(self, fitted: Tree) -> None:
        """The reverse of `_to_arrays`."""
        raise NotImplementedError

    def _check_fitted(self) -> None:
        if not hasattr(self, "segmentations_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")


def load(path: str | os.PathLike[str]) -> Any:
    """The model that ``save`` wrote to `path`. Nothing in the file is unpickled or run."""
    return read_model(path, _kinds())


def as_tree(record: Any) -> Tree:
    """The fields of a flat dataclass whose field names are also the file format's."""
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _kinds() -> dict[str, type[Segmenter]]:
    from dynseg_lab.models.coupled import CoupledGPHSMM
    from dynseg_lab.models.gp_hsmm import GPHSMM
    from dynseg_lab.models.hds import HDS

    return {model.kind: model for model in (HDS, GPHSMM, CoupledGPHSMM)}
