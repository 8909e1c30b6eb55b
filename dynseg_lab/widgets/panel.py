"""Controls, a status line and views, wired so that a lesson widget is just `compute` and `draw`."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import ipywidgets

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.widgets.controls import Note, describe, row
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.runner import Runner
from dynseg_lab.widgets.sources import Source


@dataclass(frozen=True, eq=False)
class _Outcome:
    """A result, with the values of the controls and the credit of the data that gave it."""

    parameters: dict[str, Any]
    credit: str
    result: Any


class Panel(ipywidgets.VBox):
    """A lesson widget. When a control moves, the result is computed again and drawn into the same figures.

    An error appears in the status line, and the previous result stays. The error stays too, until the
    figures again show what the controls say.

    Args:
        compute: Takes the value of each control by its name, and returns the result. With a `source`, its
            recordings come first. In the `background` it also takes ``progress`` and ``cancel``.
        draw: Takes the result, and the value of each `display` control by its name. It changes the figures,
            and may return a sentence for the status line.
        views: The widgets below the controls; usually one `LiveView`.
        controls: Those that change the result.
        display: Those that change only how it is drawn.
        presets: For each value of the control named ``preset``, the values that it gives other controls.
        extras: Further widgets for the row of controls, such as buttons.
        source: Where the recordings come from; see ``sources.as_source``.
        background: Compute in a thread, with a progress bar and a Cancel button.
        draw_progress: Takes each ``Progress`` of a background run, to show learning as it happens.

    Attributes:
        controls: All named controls. Setting ``panel.controls["n_classes"].value`` is the same as moving it.
        error: The exception in the status line, or None.
    """

    children: tuple[Any, ...]

    def __init__(
        self,
        compute: Callable[..., Any],
        draw: Callable[..., str | None],
        views: Sequence[Any],
        *,
        controls: Mapping[str, Any] | None = None,
        display: Mapping[str, Any] | None = None,
        presets: Mapping[Any, Mapping[str, Any]] | None = None,
        extras: Sequence[Any] = (),
        source: Source | None = None,
        background: bool = False,
        draw_progress: Callable[[Progress], None] | None = None,
    ) -> None:
        self._compute, self._draw, self._draw_progress = compute, draw, draw_progress
        self._inputs, self._display = dict(controls or {}), dict(display or {})
        self.controls = self._inputs | self._display
        self.source: Source | None = None
        self.status, self.runner, self._takes_recordings = Note(), Runner(), source is not None
        self.error: Exception | None = None
        self._background = background
        self._presets = presets or {}
        # These differ while a display control's value cannot be drawn with the latest result.
        self._latest: _Outcome | None = None
        self._shown: _Outcome | None = None
        self._refusal: Exception | None = None  # why the controls as they stand have no result
        self._lock = threading.RLock()
        self._inside = threading.local()
        status = row(self.status, self.runner)
        status.layout.min_height = "32px" if background else "22px"
        super().__init__([row(*self.controls.values(), *extras), status, *views])
        self.add_class("dynseg-panel")
        self.views = [widget for widget in descendants(self) if isinstance(widget, LiveView)]
        for view in self.views:
            view.guard = self._attempt
        if presets:
            self.controls["preset"].observe(lambda change: self._follow_preset(change.new), "value")
        for control in self._inputs.values():
            control.observe(lambda _: self._control_moved(self.refresh), "value")
        for control in self._display.values():
            control.observe(lambda _: self._control_moved(self.redraw), "value")
        if source is not None:
            self.follow(source, lambda _: self.refresh())
        self.refresh()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({_values(self.controls)})"

    @property
    def result(self) -> Any:
        """What is drawn, or None if nothing is yet. From a cell, this waits for a run in the background."""
        self.wait()
        return None if self._shown is None else self._shown.result

    @property
    def parameters(self) -> dict[str, Any]:
        """The values of the controls that gave `result`."""
        self.wait()
        inputs = _values(self._inputs) if self._shown is None else self._shown.parameters
        return inputs | _values(self._display)

    def wait(self, timeout: float | None = None) -> None:
        """Return when all work in the background is drawn. In the panel's own callbacks, return at once."""
        if not getattr(self._inside, "depth", 0):
            if self.source is not None:
                self.source.runner.wait(timeout)
            self.runner.wait(timeout)

    def follow(self, source: Source, respond: Callable[[Any], None]) -> None:
        """Show `source` on top, and call `respond` when it changes. ``source=`` does this with `refresh`."""
        self.source, self.children = source, (source, *self.children)
        source.observe(self.guarded(respond), "recordings")

    def set(self, **values: Any) -> None:
        """Move several controls, and compute once."""
        with self.quietly():
            for name, value in sorted(values.items(), key=lambda pair: pair[0] != "preset"):
                if name not in self.controls:
                    raise InputError(f"There is no control {name!r}; there are {', '.join(self.controls)}.")
                self.controls[name].value = value
        self.refresh()

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Inside, controls can be moved or given new limits without anything being computed."""
        before, self._inside.quiet = getattr(self._inside, "quiet", False), True
        try:
            yield
        finally:
            self._inside.quiet = before

    def refresh(self) -> None:
        """Compute and draw again."""
        parameters = _values(self._inputs)
        data = (self.source.recordings,) if self.source and self._takes_recordings else ()
        compute = partial(self._compute, *data, **parameters)
        accept = self.guarded(partial(self._accept, parameters, self.source.credit if self.source else ""))
        if not self._background:
            self._attempt(lambda: accept(compute()), self._refuse)
            return

        def work(report: ProgressCallback, cancel: threading.Event) -> Any:
            def progress(step: Progress) -> None:
                report(step)
                if self._draw_progress is not None and not cancel.is_set():
                    self._attempt(partial(self._draw_progress, step))

            return compute(progress=progress, cancel=cancel)

        self.runner.submit(work, accept, self._refuse)

    def redraw(self) -> None:
        """Draw the latest result again."""
        self._attempt(self._show)

    def guarded(self, callback: Callable[..., Any]) -> Callable[..., None]:
        """`callback`, with its errors shown in place and its changes to the figures sent together."""
        return lambda *arguments: self._attempt(partial(callback, *arguments))

    def _control_moved(self, respond: Callable[[], None]) -> None:
        if not getattr(self._inside, "quiet", False):
            respond()

    def _follow_preset(self, preset: Any) -> None:
        with self.quietly():
            for name, value in self._presets[preset].items():
                self.controls[name].value = value

    def _accept(self, parameters: dict[str, Any], credit: str, result: Any) -> None:
        self._latest, self._refusal = _Outcome(parameters, credit, result), None
        self._show()

    def _refuse(self, error: Exception) -> None:
        self._refusal = error
        self._fail(error)

    def _show(self) -> None:
        if self._latest is None:
            return
        with self.quietly():
            summary = self._draw(self._latest.result, **_values(self._display))
        self._shown, self.error = self._latest, None
        if self._refusal is not None:
            self._fail(self._refusal)
        else:
            self.status.say(("Stopped early. " if self.runner.cancelled else "") + (summary or ""))

    def _attempt(self, action: Callable[[], Any], failed: Callable[[Exception], None] | None = None) -> None:
        with self._lock:
            depth = getattr(self._inside, "depth", 0)
            self._inside.depth = depth + 1
            try:
                with ExitStack() as held:
                    held.enter_context(self.status.hold_sync())  # released last: the figures go first
                    for view in self.views:
                        held.enter_context(view.hold())
                    action()
            except Exception as error:
                (failed or self._fail)(error)
            finally:
                self._inside.depth = depth

    def _fail(self, error: Exception) -> None:
        self.error = error
        kept = "" if self._shown is None else " The figures show the previous result."
        self.status.say(self._with_labels(describe(error)) + kept, "error")

    def _with_labels(self, message: str) -> str:
        """`message` with the label on screen for each argument that has a control."""
        for name, control in self.controls.items():
            if label := getattr(control, "description", ""):
                # A name that is also a plain word counts only where it is used as an argument.
                pattern = rf"\b{name}\b" + ("" if "_" in name else r"(?==| must\b)")
                message = re.sub(pattern, f"“{label}”".replace("\\", r"\\"), message)
        return message


def descendants(widget: Any) -> Iterator[Any]:
    """`widget` and everything inside it."""
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def _values(controls: Mapping[str, Any]) -> dict[str, Any]:
    return {name: control.value for name, control in controls.items()}
