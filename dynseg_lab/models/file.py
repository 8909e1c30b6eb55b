"""The ``.dynseg`` format: a zip of one JSON document and plain ``.npy`` arrays. Nothing is pickled."""

import dataclasses
import importlib
import json
import os
import zipfile
import zlib
from typing import Any

import numpy as np

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError

FORMAT, VERSION = "dynseg-lab model", 2

# The only classes that a file can name, and where each lives now. Names and fields are part of the format.
STORED_CLASSES = {
    "Recording": "core.recording",
    "Segmentation": "core.segmentation",
    "Intervals": "core.intervals",
    "Projection": "features",
    "GPHSMM": "models.gp_hsmm",
    "CoupledGPHSMM": "models.coupled",
    "AgentModel": "interaction.agent_model",
    "Coupling": "interaction.coupling",
    "Cuts": "interaction.spans",
    "Encoder": "interaction.encoding",
    "Habits": "interaction.movements",
    "History": "interaction.history",
    "Layout": "interaction.history",
    "MotionModel": "interaction.motion",
    "Phrasing": "interaction.utterances",
    "Rule": "interaction.rules",
    "Settings": "interaction.settings",
    "HDS": "models.hds",
    "Chain": "linear.hybrid",
    "Decisions": "linear.forward",
    "Encoding": "linear.encoding",
    "ForwardMerge": "linear.forward",
    "LinearSystem": "linear.system",
    "MergeTree": "linear.nearest",
    "Subspace": "linear.subspace",
    "Weighing": "linear.weighing",
}


def write_model(path: str | os.PathLike[str], model: Any) -> None:
    """Store an estimator's parameters and every attribute that ends in an underscore."""
    arrays: list[np.ndarray] = []
    fitted = {name: value for name, value in vars(model).items() if name.endswith("_") and name[0] != "_"}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": type(model).__name__,
        "parameters": _encode(model.get_params(), arrays),
        "fitted": _encode(fitted, arrays),
    }
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
    ):
        zipped.writestr("model.json", json.dumps(document))
        for index, array in enumerate(arrays):
            with zipped.open(f"{index}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_model(path: str | os.PathLike[str]) -> Any:
    """The estimator stored at `path`."""
    try:
        with zipfile.ZipFile(path) as zipped:
            document = json.loads(zipped.read("model.json"))
            if document["format"] != FORMAT:
                raise KeyError("format")
            if document["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {document['version']}, and this dynseg_lab reads up to "
                    f"version {VERSION}. Upgrade dynseg_lab to open it."
                )
            model = _stored_class(document["model"])(**_decode(document["parameters"], zipped))
            vars(model).update(_decode(document["fitted"], zipped))
            _upgrade(model, document["version"])
            return model
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
        RuntimeError,
    ) as error:
        raise InputError(f"{path} is not a dynseg_lab model, or it is cut short or damaged.") from error


def _upgrade(model: Any, version: int) -> None:
    """Give a model from an older file what it lacks, with the values that leave its answers as they were."""
    if version < 2 and type(model).__name__ == "HDS":
        model.weighing_ = _stored_class("Weighing")()


def _stored_class(name: str) -> Any:
    return getattr(importlib.import_module(f"dynseg_lab.{STORED_CLASSES[name]}"), name)


def _encode(value: Any, arrays: list[np.ndarray]) -> Any:
    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray():
            arrays.append(value)
            return {"array": len(arrays) - 1}
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": _encode(list(value), arrays)}
        case dict():
            return {"dict": [_encode(list(pair), arrays) for pair in value.items()]}
    if type(value).__name__ not in STORED_CLASSES:
        raise TypeError(f"A model file cannot hold a {type(value).__name__}.")
    fields = {field.name: _encode(getattr(value, field.name), arrays) for field in dataclasses.fields(value)}
    return {"record": type(value).__name__, "fields": fields}


def _decode(value: Any, zipped: zipfile.ZipFile) -> Any:
    match value:
        case list():
            return [_decode(item, zipped) for item in value]
        case {"array": index}:
            with zipped.open(f"{index}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case {"tuple": items}:
            return tuple(_decode(items, zipped))
        case {"dict": pairs}:
            return dict(_decode(pairs, zipped))
        case {"record": name, "fields": dict(fields)}:
            return _stored_class(name)(**{key: _decode(item, zipped) for key, item in fields.items()})
    return value
