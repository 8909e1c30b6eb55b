"""What a saved model needs beyond its parameters, so that new recordings are labelled like the first."""

import json
import os
import zipfile
from dataclasses import asdict, dataclass, field
from typing import Any

from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError
from dynseg_lab.results.agreement import Pairing
from dynseg_lab.results.edits import ClassChange

_MEMBER = "classes.json"


@dataclass(frozen=True)
class ClassKey:
    """It is one more member of the model's zip, which ``dl.load`` passes over.

    Attributes:
        names: Those that the user gave.
        changes: The merges and splits, in order.
        pairings: By agent, if the training data had true labels.
    """

    names: dict[int, str] = field(default_factory=dict)
    changes: tuple[ClassChange, ...] = ()
    pairings: dict[str, Pairing] = field(default_factory=dict)

    def save_with(self, model: Any, path: str | os.PathLike[str]) -> None:
        with replacing(path) as draft:
            model.save(draft)
            with zipfile.ZipFile(draft, "a", zipfile.ZIP_DEFLATED) as archive:
                archive.writestr(_MEMBER, json.dumps(asdict(self)))

    @classmethod
    def beside_model(cls, path: str | os.PathLike[str]) -> "ClassKey":
        """The key in a model's file; an empty one if the model was saved by itself."""
        try:
            with zipfile.ZipFile(path) as archive:
                if _MEMBER not in archive.namelist():
                    return cls()
                saved = json.loads(archive.read(_MEMBER))
            return cls(
                _by_class(saved["names"]),
                tuple(ClassChange(*change) for change in saved["changes"]),
                {agent: Pairing(_by_class(own), most) for agent, (own, most) in saved["pairings"].items()},
            )
        except (zipfile.BadZipFile, ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(f"The class names in {path} are damaged. Export the model again.") from error


def _by_class(texts: dict[str, str]) -> dict[int, str]:
    return {int(label): str(text) for label, text in texts.items()}
