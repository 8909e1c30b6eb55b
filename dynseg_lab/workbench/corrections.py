"""Corrections by hand. They belong to one fit, and are kept while the user looks at other fits."""

from dynseg_lab.core.errors import InputError
from dynseg_lab.workbench.runs import BenchRun


class Corrections:
    """Each method takes the run on show, and returns the one to show next.

    Attributes:
        latest: The last run of each line of corrections, the most recent last.
    """

    def __init__(self) -> None:
        self.latest: tuple[BenchRun, ...] = ()
        self._undone: list[BenchRun] = []

    def make(self, run: BenchRun, method: str, *arguments: object) -> BenchRun:
        corrected = run.corrected([(method, arguments)])
        self._undone = []
        return self.succeed(run, corrected)

    def undo(self, run: BenchRun) -> BenchRun:
        if run.before is None:
            raise InputError("There is no correction to undo.")
        self._undone = [*self._undone, run] if self.can_redo(run) else [run]
        return self.succeed(run, run.before)

    def can_redo(self, run: BenchRun) -> bool:
        return bool(self._undone) and self._undone[-1].before is run

    def redo(self, run: BenchRun) -> BenchRun:
        if not self.can_redo(run):
            raise InputError("There is no correction to redo.")
        return self.succeed(run, self._undone.pop())

    def succeed(self, run: BenchRun, successor: BenchRun) -> BenchRun:
        """Keep `successor` in place of `run`."""
        others = [kept for kept in self.latest if kept is not run and kept is not successor]
        self.latest = (*others, *[successor] * bool(successor.result.edits))
        return successor
