"""The ``.dynseg`` format: a zip of one JSON document and named ``.npy`` arrays. Nothing is pickled."""

import json
import os
import zipfile
import zlib
from typing import Any, TypeAlias

import numpy as np

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_limit
from dynseg_lab.models import formats_1_2

FORMAT, VERSION = "dynseg-lab model", 3
MAX_MODEL_BYTES = 4_000_000_000

Tree: TypeAlias = dict[str, Any]
"""Nested dicts and lists of arrays, numbers, text and None. Tuples come back as lists."""

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError)


def write_model(path: str | os.PathLike[str], kind: str, parameters: Tree, fitted: Tree) -> None:
    """Each array goes into the member that its place in `fitted` names, such as ``systems/F.npy``."""
    arrays: dict[str, np.ndarray] = {}
    document = {
        "format": FORMAT,
        "version": VERSION,
        "model": kind,
        "parameters": _without_arrays(parameters, "parameters/", arrays),
        "fitted": _without_arrays(fitted, "", arrays),
    }
    with (
        replacing(path) as draft,
        zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as zipped,
    ):
        zipped.writestr("model.json", json.dumps(document))
        for name, array in arrays.items():
            with zipped.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_model(path: str | os.PathLike[str], kinds: dict[str, Any]) -> Any:
    """The model stored at `path`, as one of `kinds`."""
    try:
        with zipfile.ZipFile(path) as zipped:
            size = sum(member.file_size for member in zipped.infolist())
            check_limit(os.fspath(path), size, MAX_MODEL_BYTES, "bytes once unpacked")
            document = json.loads(zipped.read("model.json"))
            if document["format"] != FORMAT:
                raise KeyError("format")
            if document["version"] > VERSION:
                raise InputError(
                    f"{path} has format version {document['version']}, and this dynseg_lab reads up to "
                    f"version {VERSION}. Upgrade dynseg_lab to open it."
                )
            document = _with_arrays(document, zipped)
        if document["version"] < 3:
            document = formats_1_2.converted(document)
        # The file of a subclass, in the older formats, also holds that class's own parameters.
        model = kinds[document["model"]]()
        model.set_params(**{k: v for k, v in document["parameters"].items() if k in model.get_params()})
        model._from_arrays(document["fitted"])
        return model
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    except InputError:
        raise
    except (*_DAMAGE, AttributeError, OverflowError, MemoryError) as error:  # A header can declare any size.
        raise InputError(f"{path} is not a dynseg_lab model, or it is cut short or damaged.") from error


def _without_arrays(value: Any, place: str, arrays: dict[str, np.ndarray]) -> Any:
    match value:
        case np.generic():
            return value.item()
        case np.ndarray():
            arrays[place.rstrip("/")] = value
            return {"array": place.rstrip("/")}
        case dict():
            return {key: _without_arrays(item, f"{place}{key}/", arrays) for key, item in value.items()}
        case list() | tuple():
            return [_without_arrays(item, f"{place}{i}/", arrays) for i, item in enumerate(value)]
    return value


def _with_arrays(value: Any, zipped: zipfile.ZipFile) -> Any:
    match value:
        case {"array": name}:
            with zipped.open(f"{name}.npy") as member:
                return np.lib.format.read_array(member, allow_pickle=False)
        case dict():
            return {key: _with_arrays(item, zipped) for key, item in value.items()}
        case list():
            return [_with_arrays(item, zipped) for item in value]
    return value
