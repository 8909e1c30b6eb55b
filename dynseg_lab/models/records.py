"""TEMPORARY: fitted attributes by class name, until each model has `_to_arrays` and `_from_arrays`."""

import dataclasses
import importlib
from typing import Any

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


def plain(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {"record": type(value).__name__} | {
            f.name: plain(getattr(value, f.name)) for f in dataclasses.fields(value)
        }
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    return [plain(item) for item in value] if isinstance(value, list | tuple) else value


def built(value: Any, name: str = "") -> Any:
    if isinstance(value, list):
        tuples = (
            "channels",
            "image_shape",
            "names",
            "agents_",
            "vocabulary",
            "floors",
            "weights",
            "n_past",
            "phrase",
        )
        return (tuple if name in tuples else list)(
            built(item, name[:-1] if name == "phrases" else "") for item in value
        )
    if not isinstance(value, dict):
        return value
    fields = {key: built(item, key) for key, item in value.items() if key != "record"}
    if "record" not in value:
        return fields
    module = importlib.import_module(f"dynseg_lab.{STORED_CLASSES[value['record']]}")
    return getattr(module, value["record"])(**fields)
