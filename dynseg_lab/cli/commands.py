"""The subcommands and their options."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from dynseg_lab.cli import teaching
from dynseg_lab.core.errors import InputError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

Seed = Annotated[int, Option(metavar="N", help="The same seed gives the same result.")]


class Method(StrEnum):
    HDS = "hds"
    GP_HSMM = "gp-hsmm"
    COUPLED = "coupled"


class Preset(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


class Level(StrEnum):
    PHASES = "phases"
    BOUTS = "bouts"


class Export(StrEnum):
    TEXTGRID = "textgrid"
    ELAN = "elan"
    VIDEO = "video"
    SVG = "svg"
    PNG = "png"


Files = Annotated[list[Path], Argument(help="Videos, tables, image folders or interaction folders.")]
SavedModel = Annotated[Path, Argument(help="A model.dynseg, or the folder that holds it.")]
Out = Annotated[Path, Option(help="Folder for the results.")]
Columns = Annotated[
    list[str] | None, Option(metavar="A,B", help="Columns to use, by name or by position from 0.")
]
Fps = Annotated[float | None, Option(help="The true rate, if the files have none or a wrong one.")]
Box = Annotated[str | None, Option(metavar="X,Y,W,H|frame", help="Crop here instead of finding the mouth.")]
MaxGap = Annotated[
    int | None, Option(metavar="N", help="Fill gaps of up to this many frames, and split at longer ones.")
]
Tier = Annotated[str | None, Option(help="The tier of TextGrid and ELAN files, such as phones.")]
Face = Annotated[
    int | None, Option(metavar="N", help="Which of several faces, from 1 at the left.  [default: who talks]")
]
Labels = Annotated[
    str | None,
    Option(metavar="COLUMN|FILE", help="The true labels. {name} stands for each recording's name."),
]
Individual = Annotated[str | None, Option(metavar="NAME|each", help="Which animal of a tracker's file.")]
Pose = Annotated[str | None, Option(metavar="body|arena", help="Centre keypoints on the body, or do not.")]
MinConfidence = Annotated[float | None, Option(help="A tracked point is lost under this confidence.")]
Part = Annotated[
    str | None, Option(metavar="NAME", help="The sheet, section or array of a file with several.")
]
Names = Annotated[list[str] | None, Option("--name", metavar="N=TEXT", help="Name a class. Repeatable.")]
Groups = Annotated[
    list[str] | None, Option("--group", metavar="NAME=PATTERN", help="A group of recordings. Repeatable.")
]
Exports = Annotated[list[Export] | None, Option(help="Also write this, per recording or figure. Repeatable.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print nothing but errors.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"dynseg-lab {version('dynseg-lab')}")
        raise typer.Exit


@app.callback()
def _about(
    _: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Learn and try unsupervised segmentation of movement. With no command, opens the course."""


teaching.add_commands(app)


@app.command()
def segment(
    files: Files,
    out: Out = Path("dynseg-out"),
    method: Annotated[
        Method | None, Option(help="[default: coupled for interaction folders, else hds]")
    ] = None,
    classes: Annotated[int | None, Option(metavar="N", help="How many classes.  [default: chosen]")] = None,
    level: Annotated[
        Level | None, Option(help="The phases of a cycle, or bouts of many cycles.  [default: chosen]")
    ] = None,
    min_length: Annotated[int | None, Option(metavar="N", help="Shortest segment, in frames.")] = None,
    max_length: Annotated[int | None, Option(metavar="N", help="Longest segment, in frames.")] = None,
    preset: Annotated[Preset, Option(help="'paper' is the method exactly as published.")] = Preset.DEFAULT,
    seed: Seed = 0,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any other parameter of the model.")
    ] = None,
    columns: Columns = None,
    fps: Fps = None,
    box: Box = None,
    face: Face = None,
    max_gap: MaxGap = None,
    tier: Tier = None,
    labels: Labels = None,
    individual: Individual = None,
    pose: Pose = None,
    min_confidence: MinConfidence = None,
    part: Part = None,
    names: Names = None,
    groups: Groups = None,
    export: Exports = None,
    quiet: Quiet = False,
) -> None:
    """Find the segments and classes in recordings.

    Writes segments.csv, classes.csv, transitions.csv, model.dynseg and report.html.
    """
    options = dict(locals())
    from dynseg_lab.cli import segmenting

    parameters: dict[str, Any] = {"n_classes": classes, "min_length": min_length, "max_length": max_length}
    parameters |= {"level": level.value} if level else {}
    segmenting.segment(options, parameters | {"preset": preset.value, "random_state": seed})


@app.command()
def predict(
    model: SavedModel,
    files: Files,
    out: Out = Path("dynseg-predicted"),
    columns: Columns = None,
    fps: Fps = None,
    box: Box = None,
    face: Face = None,
    max_gap: MaxGap = None,
    tier: Tier = None,
    labels: Labels = None,
    individual: Individual = None,
    pose: Pose = None,
    min_confidence: MinConfidence = None,
    part: Part = None,
    names: Names = None,
    groups: Groups = None,
    export: Exports = None,
    quiet: Quiet = False,
) -> None:
    """Label new recordings with a saved model, in its classes and with their names.

    Writes what segment writes.
    """
    options = dict(locals())
    from dynseg_lab.cli import segmenting

    segmenting.predict(options)


@app.command()
def generate(
    model: SavedModel,
    out: Annotated[
        Path | None,
        Option(help="An .mp4 or .gif for lips; a .csv or .npy for channels.  [default: generated.*]"),
    ] = None,
    frames: Annotated[int | None, Option(min=1, help="How many frames.  [default: 300]")] = None,
    classes: Annotated[
        str | None, Option(metavar="0,2,1", help="Follow these classes instead of running freely.")
    ] = None,
    noise: Annotated[float | None, Option(min=0, help="0 is none, and 1 all of the fitted noise.")] = None,
    speed: Annotated[float | None, Option(help="2 moves twice as fast.")] = None,
    speaker: Annotated[
        str | None, Option(metavar="NAME|N", help="Who moves: a recording's name, or its position from 0.")
    ] = None,
    words: Annotated[str | None, Option(help="For a coupled model: the words to answer.")] = None,
    scale: Annotated[int, Option(min=1, max=40, help="Enlarge a movie by this factor.")] = 8,
    seed: Seed = 0,
) -> None:
    """Let a fitted model move by itself, or answer some words."""
    from dynseg_lab.cli import generating

    options = {"n_frames": frames, "classes": classes, "noise": noise, "speed": speed, "speaker": speaker}
    generating.run(
        model, out, {name: value for name, value in options.items() if value is not None}, words, scale, seed
    )


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command, and turn a user's mistake into one message and a non-zero exit."""
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    if not arguments or (arguments[0].startswith("-") and arguments[0] not in ("-h", "--help", "--version")):
        arguments.insert(0, "course")
    try:
        app(arguments, prog_name="dynseg-lab")
    except InputError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        sys.exit(f"Error: {error.strerror or error}{place}. Earlier results are unchanged.")
    except MemoryError:
        sys.exit("Error: out of memory. Use fewer or shorter recordings, or a smaller --max-length.")
