"""``dynseg-lab segment`` and ``predict``: read, find the segments, and write every result or none."""

import ast
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import dynseg_lab as dl
from dynseg_lab.cli.console import Console
from dynseg_lab.cli.reading import is_interaction, model_file, read_takes
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import ProgressCallback
from dynseg_lab.exporting.files import ALWAYS, check_extras, write_results
from dynseg_lab.exporting.folder import check_destination
from dynseg_lab.results.groups import groups_of, parse_groups
from dynseg_lab.results.result import Result
from dynseg_lab.results.takes import Take

_MODELS = {"hds": "HDS", "gp-hsmm": "GPHSMM", "coupled": "CoupledGPHSMM"}
_MOST_LISTED = 8

Options = Mapping[str, Any]
"""A command's options by their names in `commands`."""


def segment(options: Options, parameters: dict[str, Any]) -> None:
    """Fit a model with `parameters`, and then each NAME=VALUE of ``--set``."""
    method = options["method"] or ("coupled" if all(map(is_interaction, options["files"])) else "hds")
    model = getattr(dl, _MODELS[method])().set_params(**parameters)
    for setting in options["settings"] or ():
        name, equals, value = setting.partition("=")
        if not equals or name not in model.get_params():
            known = ", ".join(model.get_params())
            raise InputError(f"--set takes NAME=VALUE; got {setting!r}. The names for {method} are {known}.")
        with suppress(ValueError, SyntaxError):  # A bare word is a string.
            value = ast.literal_eval(value)
        model.set_params(**{name: value})

    def fit(takes: list[Take], progress: ProgressCallback) -> Result:
        return Result.of_fit(model.fit([take.item for take in takes], progress=progress), takes)

    _run(fit, options, method == "coupled", options["files"])


def predict(options: Options) -> None:
    """Label the files with a saved model."""
    path = model_file(options["model"])
    coupled = isinstance(dl.load(path), dl.CoupledGPHSMM)
    if not coupled and (folder := next(filter(is_interaction, options["files"]), None)):
        raise InputError(f"{folder} holds two agents, and the model is of one. Name a file in it.")
    _run(lambda takes, _: Result.of_prediction(path, takes), options, coupled, [path, *options["files"]])


def _run(
    find: Callable[[list[Take], ProgressCallback], Result],
    options: Options,
    coupled: bool,
    inputs: Sequence[Path],
) -> None:
    # Whatever can be refused is refused now, rather than after a long fit.
    out, console, extras = options["out"], Console(options["quiet"]), list(map(str, options["export"] or ()))
    names, groups = _names(options["names"] or ()), parse_groups(options["groups"] or ())
    check_destination(out, ALWAYS, inputs)
    takes = read_takes(options["files"], options, coupled, console)
    check_extras(extras, takes)
    groups_of(takes, groups)
    with console.progress() as progress:
        result = find(takes, progress).named(names).grouped(groups)
        written, kept = write_results(out, result, extras, inputs=inputs, progress=progress)
    unused = [
        f"There is no class {label} to call {names[label]!r}." for label in names.keys() - result.labels
    ]
    for line in [*result.describe(), *result.explain(), *(f"Note: {note}" for note in result.notes + unused)]:
        console.say(line)
    console.say(f"Wrote {', '.join(written[:_MOST_LISTED])}{', …' * (len(written) > _MOST_LISTED)} to {out}")
    if kept:
        console.say(f"Not of this result, and kept since you made or changed them: {', '.join(kept)}")


def _names(texts: Sequence[str]) -> dict[int, str]:
    names = {}
    for text in texts:
        label, equals, name = text.partition("=")
        if not equals or not label.strip().isdecimal():
            raise InputError(f"--name takes a class's number and its name, as in 0=rest; got {text!r}.")
        names[int(label)] = name
    return names
