"""``dynseg-lab generate``: new movement from a saved model."""

from pathlib import Path
from typing import Any

import numpy as np

import dynseg_lab as dl
from dynseg_lab.cli.console import Console
from dynseg_lab.cli.reading import model_file
from dynseg_lab.core.atomic import replacing
from dynseg_lab.core.errors import InputError, check_choice, check_count
from dynseg_lab.core.recording import Recording


def run(
    path: Path, out: Path | None, options: dict[str, Any], words: str | None, scale: int, seed: int
) -> None:
    """Write what the model at `path` generates with `options`, or its answer to `words`."""
    made = _generate(dl.load(model_file(path)), options, words, seed)
    endings = (".mp4", ".gif") if made.image_shape else (".csv", ".npy")
    out = out or Path("generated" + endings[0])
    check_choice(
        f"For {'lips' if made.image_shape else 'channels'}, the ending of --out", out.suffix.lower(), endings
    )
    if made.image_shape:
        dl.video.write_movie(out, made.images, made.fps, scale=scale)
    else:
        _write_channels(out, made)
    Console().say(f"Wrote {len(made)} frames at {made.fps:g} fps to {out}")


def _generate(model: Any, options: dict[str, Any], words: str | None, seed: int) -> Recording:
    if hasattr(model, "respond"):
        if words is None or options.keys() - {"speaker"}:
            raise InputError('A coupled model answers words. Give only --words, as in --words "red up".')
        return model.respond(words, **options)
    if not hasattr(model, "generate"):
        raise InputError(f"A {type(model).__name__} cannot generate. Fit one with --method hds.")
    if words is not None:
        raise InputError("--words needs a model that was fitted with --method coupled.")
    if "classes" in options:
        labels = options["classes"].replace(",", " ").split()
        if not labels or not all(label.isdecimal() for label in labels):
            raise InputError(f"--classes takes class numbers, as in 0,2,1; got {options['classes']!r}.")
        options = options | {"classes": [int(label) for label in labels]}
    if options.get("speaker", "").isdecimal():
        options = options | {"speaker": int(options["speaker"])}
    check_count("seed", seed, least=0)
    return model.generate(**options, random_state=seed)


def _write_channels(path: Path, made: Recording) -> None:
    if path.suffix.lower() == ".npy":
        with replacing(path) as draft, draft.open("wb") as file:
            np.save(file, made.values)
        return
    import pandas as pd

    table = pd.DataFrame(
        made.values, columns=made.channels or [f"channel {i}" for i in range(made.n_channels)]
    )
    table.insert(0, "time", made.times, allow_duplicates=True)
    dl.io.write_csv(path, table if made.truth is None else table.assign(label=made.truth))
