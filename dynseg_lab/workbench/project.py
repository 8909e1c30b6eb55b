"""All that the user has chosen in the workbench, and that as a JSON document and back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dynseg_lab.core.errors import InputError, check_choice
from dynseg_lab.core.wording import counted
from dynseg_lab.workbench.calls import Call, evaluate
from dynseg_lab.workbench.dataset import Dataset
from dynseg_lab.workbench.examples import EXAMPLES
from dynseg_lab.workbench.files import FileSet
from dynseg_lab.workbench.names import GivenName
from dynseg_lab.workbench.reading import Report, Unreadable, read
from dynseg_lab.workbench.runs import BenchRun, chosen_settings
from dynseg_lab.workbench.settings import MODELS
from dynseg_lab.workbench.store import Store

# A project may come from anyone, so these are all that it can have called.
_DATA_CALLS = ("dl.Interaction", "dl.Agent", "dl.Recording")


@dataclass(frozen=True, eq=False)
class Project:
    """One moment of a workbench.

    Attributes:
        trying: Files that were chosen after `dataset`, and are being read or were refused.
        model, settings, saved_model: What the controls say, which may be ahead of `run`.
        corrected: The latest run of each line of corrections.
        opened_with: What the data was given as from Python: its paths, or the fingerprint of objects.
        losses: After opening, what could not be brought back.
    """

    dataset: Dataset | None
    trying: FileSet | None
    model: str
    settings: dict[str, Any]
    saved_model: Path | None
    run: BenchRun | None
    pins: Mapping[str, BenchRun]
    corrected: tuple[BenchRun, ...]
    names: tuple[GivenName, ...]
    groups: str
    opened_with: tuple[Path | str, ...]
    losses: tuple[str, ...] = field(default=(), kw_only=True)

    @classmethod
    def blank(cls) -> "Project":
        return cls(None, None, "HDS", {}, None, None, {}, (), (), "", ())

    @property
    def runs(self) -> list[BenchRun]:
        return list(dict.fromkeys(filter(None, [self.run, *self.pins.values(), *self.corrected])))

    @property
    def datasets(self) -> list[Dataset]:
        return list(dict.fromkeys(filter(None, [self.dataset, *(run.dataset for run in self.runs)])))

    @property
    def models(self) -> list[Any]:
        """The fitted ones. They are kept, since a fit may be long and another version may fit otherwise."""
        return list({id(run.model): run.model for run in self.runs if run.saved_model is None}.values())

    @property
    def holds_work(self) -> bool:
        """False while it would come back just by running the cell again."""
        chosen = self.trying or self.saved_model or (self.dataset and self.dataset.files)
        other_model = self.dataset and self.model != self.dataset.models[0]
        other_example = self.dataset and self.dataset.example not in (None, next(iter(EXAMPLES)))
        done = self.settings or self.pins or self.corrected or self.names or self.groups
        return bool(chosen or other_model or other_example or done)

    @property
    def title(self) -> str:
        data = self.dataset.title if self.dataset else self.trying.paths[0].name if self.trying else "no data"
        edits = sum(len(run.result.edits) for run in self.corrected)
        counts = {"name": len(self.names), "pin": len(self.pins), "correction": edits}
        return ", ".join([data, *(counted(n, noun) for noun, n in counts.items() if n)])


def to_document(project: Project, store: Store) -> dict[str, Any]:
    """Plain values and paths. Datasets, runs and `Project.models` are referred to by position."""
    datasets, runs, models = project.datasets, project.runs, list(map(id, project.models))
    return {
        "datasets": [_from_dataset(dataset, store) for dataset in datasets],
        "runs": [
            {
                "dataset": datasets.index(run.dataset),
                "model": run.saved_model or models.index(id(run.model)),
                "settings": run.settings,
                "stopped": run.stopped,
                "edits": run.result.edits,
            }
            for run in runs
        ],
        "dataset": project.dataset and datasets.index(project.dataset),
        "trying": project.trying and _from_files(project.trying),
        "model": project.model,
        "settings": project.settings,
        "saved_model": project.saved_model,
        "run": project.run and runs.index(project.run),
        "pins": {slot: runs.index(run) for slot, run in project.pins.items()},
        "corrected": [runs.index(run) for run in project.corrected],
        "names": project.names,
        "groups": project.groups,
    }


def from_document(
    document: dict[str, Any],
    opened_with: tuple[Path | str, ...],
    model_at: Callable[[int], Any],
    store: Store,
    known: dict[str, Any],
    report: Report,
    at_hand: Dataset | None = None,
) -> Project:
    """Read the project's data again. A run whose data has changed or gone is left behind, and that is said.

    Args:
        known: As in `read`.
        at_hand: Data that need not be rebuilt if the project has it.
    """
    check_choice("The project's model", document["model"], MODELS.values())
    # The one in use comes first, and is read last so that `known` is left holding it.
    datasets = [_to_dataset(saved, store, known, report, at_hand) for saved in document["datasets"][::-1]][
        ::-1
    ]
    runs: dict[int, BenchRun] = {}
    for number, saved in enumerate(document["runs"]):
        dataset = datasets[saved["dataset"]]
        if dataset and dataset.fingerprint == document["datasets"][saved["dataset"]]["fingerprint"]:
            model = saved["model"] if isinstance(saved["model"], Path) else model_at(saved["model"])
            settings = chosen_settings(type(model).__name__, saved["settings"]) if saved["settings"] else {}
            runs[number] = BenchRun.of(dataset, model, settings, saved["stopped"]).corrected(saved["edits"])
    lost = [f"pin {slot}" for slot, number in document["pins"].items() if number not in runs]
    lost += ["some corrections"] * any(number not in runs for number in document["corrected"])
    dataset, trying = None, document["trying"]
    if (current := document["dataset"]) is not None and (dataset := datasets[current]) is None:
        trying = trying or document["datasets"][current].get("files")
    return Project(
        dataset,
        trying and _to_files(trying),
        document["model"],
        chosen_settings(document["model"], document["settings"]),
        document["saved_model"],
        runs.get(document["run"]),
        {slot: runs[number] for slot, number in document["pins"].items() if number in runs},
        tuple(runs[number] for number in document["corrected"] if number in runs),
        tuple(GivenName(*name) for name in document["names"]),
        document["groups"],
        opened_with,
        losses=tuple(lost),
    )


def _from_files(files: FileSet) -> dict[str, Any]:
    return {"paths": files.paths, "options": dict(files.options), "boxes": list(files.boxes.items())}


def _to_files(saved: dict[str, Any]) -> FileSet:
    boxes = {path: tuple(box) if isinstance(box, list) else box for path, box in saved["boxes"]}
    return FileSet(tuple(saved["paths"]), saved["options"], boxes)


def _from_dataset(dataset: Dataset, store: Store) -> dict[str, Any]:
    saved: dict[str, Any] = {"fingerprint": dataset.fingerprint}
    if dataset.files is not None:
        # Named only so that a download of the project takes them along.
        files = dataset.files
        needed = {*(take.transcript for take in dataset.takes), *map(files.label_file, files.paths)}
        beside = sorted(path for path in needed - {*files.paths} if path)
        return saved | {
            "files": _from_files(dataset.files),
            "beside": beside,
            "left_out": list(dataset.left_out),
        }
    if dataset.example is not None:
        return saved | {"example": dataset.example}
    return saved | {"objects": _from_calls(store.call_for(dataset.items))}


def _to_dataset(
    saved: dict[str, Any], store: Store, known: dict[str, Any], report: Report, at_hand: Dataset | None
) -> Dataset | None:
    if "files" in saved:
        try:
            files = _to_files(saved["files"])
            return read(files, known, report, {*files.paths} - {*saved["left_out"]})
        except Unreadable:
            return None
    if at_hand is not None and at_hand.fingerprint == saved["fingerprint"]:
        return at_hand
    if "example" in saved:
        found = EXAMPLES[saved["example"]](store)[0]
        return found if isinstance(found, Dataset) else None
    try:
        return Dataset.of(evaluate(_to_calls(saved["objects"]), {}))
    except FileNotFoundError:
        return None


def _from_calls(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_from_calls, node))
    if not isinstance(node, Call):
        return node
    if node.name == "np.load":
        return Path(node.arguments[0])
    options = {name: _from_calls(value) for name, value in node.options.items()}
    return {"call": node.name, "arguments": _from_calls(list(node.arguments)), "options": options}


def _to_calls(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_to_calls, node))
    if isinstance(node, Path):
        return Call("np.load", str(node))
    if not isinstance(node, dict):
        return node
    if node["call"] not in _DATA_CALLS:
        raise InputError(f"The project's data is damaged: it names {node['call']!r}.")
    options = {name: _to_calls(value) for name, value in node["options"].items()}
    options |= {
        name: tuple(options[name]) for name in ("image_shape", "truth_names", "bodies") if name in options
    }
    return Call(node["call"], *_to_calls(node["arguments"]), **options)
