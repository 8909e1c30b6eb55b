"""The subcommands that show the course."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

_PASS_THROUGH = {"allow_extra_args": True, "ignore_unknown_options": True}

Folder = Annotated[Path | None, Option(help="Your copy of the lessons.  [default: ./dynseg-lab-course]")]


def course(context: typer.Context, folder: Folder = None) -> None:
    """Open the course in JupyterLab. Other options, such as --no-browser, go to JupyterLab."""
    from dynseg_lab.course import open_course

    raise typer.Exit(open_course(folder, lab_options=context.args))


def present(
    context: typer.Context, lesson: Annotated[int, Argument(help="From 0 to 8.")], folder: Folder = None
) -> None:
    """Show one lesson as slides. Other options, such as --port or --theme=dark, go to Voilà."""
    from dynseg_lab.course import present

    raise typer.Exit(present(lesson, folder, voila_options=context.args))


def book(
    out: Annotated[Path, Option(help="Folder for the site.")] = Path("dynseg-book"),
    folder: Annotated[Path | None, Option(help="Publish the lessons that you edited in this folder.")] = None,
    binder: Annotated[
        str | None, Option(metavar="OWNER/REPOSITORY/BRANCH", help="Link each lesson to mybinder.org.")
    ] = None,
) -> None:
    """Write the course and the manual as a static site, which needs neither Python nor a network."""
    from dynseg_lab.course import write_book

    print(f"Open {write_book(out, folder=folder, binder=binder)}")


def add_commands(app: typer.Typer) -> None:
    for command in (course, present):
        app.command(context_settings=_PASS_THROUGH)(command)
    app.command()(book)
