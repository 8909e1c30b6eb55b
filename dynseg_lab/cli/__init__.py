"""The ``dynseg-lab`` command. Each subcommand imports its work when it runs, so ``--help`` is instant."""

from dynseg_lab.cli.commands import main

__all__ = ["main"]
