"""Step 6: figures and tables for a paper."""

import base64
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.results.groups import groups_of, groups_with_members, parse_groups
from dynseg_lab.results.result import Result
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.workbench.hold_callbacks import HoldCallbacks
from dynseg_lab.workbench.markup import fragment
from dynseg_lab.workbench.runs import BenchRun
from dynseg_lab.workbench.transfer import Downloads

_AGAINST = "against"
_VIEWS = {
    "Ethogram": "ethogram",
    "Durations": "durations",
    "Transitions": "transitions",
    "Groups": "groups",
    "Against labels or words": _AGAINST,
}
_NOTHING_TO_JUDGE_BY = (
    "There is nothing to set the classes against. Give a table a column named label, or put a transcript "
    "of the same name beside a recording."
)


class ResultsPage(ipywidgets.VBox):
    """Draws in the background. `regrouped` is called when the groups change.

    Attributes:
        view: Chooses the figure or table.
        groups: The last sound text of the field `group_field`.
    """

    def __init__(
        self,
        outcome: Callable[[BenchRun], Result],
        guarded: Callable[..., Any],
        regrouped: Callable[[], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self._outcome, self._guarded, self._regrouped, self._failed = outcome, guarded, regrouped, failed
        self._run: BenchRun | None = None
        self.runner, self._hold_callbacks, self.groups = Runner(), HoldCallbacks(), ""
        self._scratch = tempfile.TemporaryDirectory(prefix="dynseg-figures-")
        self.view, self._downloads, self._sheet = controls.tabs(_VIEWS), Downloads(), ipywidgets.HTML()
        example = "by name, as in: control = c*.csv; patient = p*.csv, extra.csv"
        self.group_field = controls.text("groups", placeholder=example, width=520)
        self.view.observe(guarded(lambda _: self._draw()), "value")
        self._hold_callbacks.listen(self.group_field, guarded(self._regroup))
        super().__init__([controls.row(self.view, self._downloads), self.group_field, self._sheet])
        self._draw()

    def show_run(self, run: BenchRun) -> None:
        self._run = run
        self._draw()

    def show_groups(self, text: str) -> None:
        with self._hold_callbacks:
            self.groups = self.group_field.value = text

    def grouped(self, result: Result) -> Result:
        """`result` in those of the groups that still have recordings."""
        return result.grouped(groups_with_members(result.takes, parse_groups(self.groups.split(";"))))

    def _regroup(self, text: str) -> None:
        groups = parse_groups(text.split(";"))
        if self._run is None:
            raise InputError("There are no recordings to group yet. Load some data first.")
        groups_of(self._run.result.takes, groups)
        self.groups = text
        self._regrouped()

    def _draw(self) -> None:
        controls.set_visible(self.group_field, self.view.value == "groups")
        if self._run is not None:
            work = partial(self._sheet_of, self._outcome(self._run), self.view.value)
            self.runner.submit(work, self._guarded(self._show), self._failed)

    def _sheet_of(self, result: Result, name: str, *_: object) -> tuple[str, dict[str, Callable[[], Path]]]:
        """The HTML, and what can be saved of it."""
        from dynseg_lab.plots import paper  # Matplotlib loads only when needed

        def save(kind: str) -> Path:
            path = Path(tempfile.mkdtemp(dir=self._scratch.name), f"{name}.{kind}")
            path.write_bytes(paper.rendered(result, name, kind))
            return path

        if name == _AGAINST:
            return fragment("agreements", result, _NOTHING_TO_JUDGE_BY), {}
        if name not in paper.figures_for(result):
            return fragment("remark", "Groups are compared by their recordings, so load at least two."), {}
        figure, svg = paper.FIGURES[name], base64.b64encode(paper.rendered(result, name, "svg")).decode()
        return fragment("figure", figure, svg), {
            f"Save {k.upper()}": partial(save, k) for k in ("svg", "png")
        }

    def _show(self, sheet: tuple[str, dict[str, Callable[[], Path]]]) -> None:
        self._sheet.value, files = sheet
        self._downloads.offer(files)
