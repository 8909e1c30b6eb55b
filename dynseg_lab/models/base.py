"""What every model shares: scikit-learn's conventions, saving and loading."""

import functools
import inspect
import os
from collections.abc import Callable
from typing import Any, Self, TypeVar

from dynseg_lab.core.errors import InputError
from dynseg_lab.models.file import read_model, write_model

Model = TypeVar("Model", bound="Segmenter")


class Segmenter:
    """Base of the models.

    Each has ``fit(data, *, progress=None, cancel=None, cache=None)``, ``predict`` and ``score``, and after
    fitting ``segmentations_`` and ``n_classes_``, the number of classes in use.

    Importing scikit-learn takes longer than most fits, so this follows its protocol without its base class,
    and borrows from that only what scikit-learn or a notebook asks for.
    """

    n_classes: Any
    max_length: Any
    random_state: Any
    fit: Callable[..., Any]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments. None is itself an estimator, so `deep` changes nothing."""
        return {name: getattr(self, name) for name in _defaults(type(self))}

    def set_params(self, **params: Any) -> Self:
        """Change arguments for the next `fit`."""
        known = _defaults(type(self))
        if unknown := [name for name in params if name not in known]:
            raise InputError(
                f"Invalid parameter {unknown[0]!r} for {type(self).__name__}, which has {', '.join(known)}."
            )
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __repr__(self) -> str:
        defaults = _defaults(type(self))
        changed = [f"{k}={v!r}" for k, v in self.get_params().items() if repr(v) != repr(defaults[k])]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_tags__(self) -> Any:
        return self._as_base_estimator().__sklearn_tags__()

    def get_metadata_routing(self) -> Any:
        """Which arguments of `fit` scikit-learn's searches and pipelines pass on."""
        return self._as_base_estimator().get_metadata_routing()

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Choose those arguments, where scikit-learn's metadata routing is enabled."""
        self._as_base_estimator().set_fit_request(**requests)
        return self

    def _repr_mimebundle_(self, **options: Any) -> dict[str, str]:
        return self._as_base_estimator()._repr_mimebundle_(**options)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fitted model to `path`. An earlier file survives any failure."""
        self._check_fitted()
        write_model(path, self)

    def _check_fitted(self) -> None:
        if not hasattr(self, "segmentations_"):
            raise InputError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _as_base_estimator(self) -> Any:
        model: type = type(self)
        twin: Any = object.__new__(_with_base_estimator(model))
        twin.__dict__ = self.__dict__
        return twin


def _defaults(model: type) -> dict[str, Any]:
    parameters = inspect.signature(model).parameters
    return {name: parameters[name].default for name in sorted(parameters)}


@functools.cache
def _with_base_estimator(model: type) -> type:
    from sklearn.base import BaseEstimator

    shared = ("__module__", "__doc__", "__init__", "fit", "predict", "score")
    return type(model.__name__, (BaseEstimator,), {name: getattr(model, name) for name in shared})


def unfitted_copy(model: Model, **changes: Any) -> Model:
    """What scikit-learn's ``clone(model).set_params(**changes)`` gives."""
    return type(model)(**model.get_params()).set_params(**changes)


def load(path: str | os.PathLike[str]) -> Any:
    """The model that ``save`` wrote to `path`. Nothing in the file is unpickled or run."""
    model = read_model(path)
    if not isinstance(model, Segmenter) or not hasattr(model, "segmentations_"):
        raise InputError(f"{path} does not hold a fitted dynseg_lab model.")
    return model
