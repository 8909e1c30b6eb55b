"""The one widget that hosts Bokeh figures."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import anywidget
import bokeh
import traitlets
from bokeh.core.serialization import Serializer
from bokeh.document import Document
from bokeh.models import ColumnDataSource
from bokeh.util.paths import static_path

from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.theme import INK
from dynseg_lab.widgets.wire import encode_animation, encode_column

STATIC = Path(__file__).parent / "static"
SCENE_SCRIPTS = ("player", "painting", "live_view")
"""What draws and plays a view, in a notebook or in the book."""
BOKEH_SCRIPT = static_path() / "js" / "bokeh.min.js"


def page_module(*scripts: str) -> str:
    """The ``_esm`` of a widget, from scripts in ``static/`` of which one defines ``render``."""
    code = "".join((STATIC / f"{name}.js").read_text("utf-8") for name in ("recovery", *scripts))
    return code + "export default { initialize, render };"


@dataclass(frozen=True)
class Drag:
    """A pointer held down on a figure, in data coordinates. Moves are skipped while Python is busy.

    Attributes:
        x, y: Where it is.
        start_x, start_y: Where it went down.
        first, last: Whether this is the first report of this drag, and whether the pointer was released.
    """

    x: float
    y: float
    start_x: float
    start_y: float
    first: bool
    last: bool


class _Library(anywidget.AnyWidget):
    """Carries BokehJS from the installed package to the page, once for all views: no download."""

    _esm = "export default {}"
    code = traitlets.Bytes().tag(sync=True)
    _shared: "_Library | None" = None

    @classmethod
    def shared(cls) -> "_Library":
        if cls._shared is None or cls._shared.comm is None:
            cls._shared = cls(code=BOKEH_SCRIPT.read_bytes())
        return cls._shared


class LiveView(anywidget.AnyWidget):
    """Shows a Bokeh figure or layout, and keeps the page in step with it.

    Change the Bokeh objects as usual (``source.data = ...``, ``figure.title.text = ...``) and only what
    changed is sent, numbers as binary. It is all widget state, so it is right before the first display and
    after a page reload. Adding a model, such as a glyph or a figure, redraws the whole view.

    Attributes:
        frame, playing: The position and state of the animation. The page reports its frame on a pause, a
            step, or the release of the slider.
        speed: The player's speed: 0.1, 0.25, 0.5, 1, 2 or 4.

    Example:
        >>> timeline = dl.plots.Timeline()
        >>> view = LiveView(timeline.figure)
        >>> timeline.show([dl.Segmentation([20, 50], [0, 1], fps=10)])
    """

    _esm = page_module(*SCENE_SCRIPTS, "notebook")
    _css = (STATIC / "style.css").read_text("utf-8")

    frame = traitlets.Int(0).tag(sync=True)
    playing = traitlets.Bool(False).tag(sync=True)
    speed = traitlets.Float(1.0).tag(sync=True)
    # A trait, because the page holds back trait changes while the kernel is busy and then sends the latest.
    _gestures = traitlets.Dict().tag(sync=True, echo_update=False)

    def __init__(self, root: Any) -> None:
        self.root = root
        self.guard: Callable[[Callable[[], None]], None] = self._call_held
        self._lock = threading.RLock()
        self._holds = 0
        self._entries: dict[str, Any] = {}
        self._revisions: dict[str, int] = {}
        self._unsent: set[str] = set()
        self._changed: dict[tuple[Any, str], bool] = {}
        self._listeners: list[Callable[..., None]] = []
        self._animation: Animation | None = None
        self._cue: tuple[int, bool] | None = None
        self._document = Document()
        self._document.add_root(root)
        self._document.on_change(self._note_change)
        self._put("setup", {"library": _Library.shared().model_id, "version": bokeh.__version__, "ink": INK})
        self._put("listeners", [])
        self._put_document()
        self._unsent.clear()
        super().__init__()
        self.on_msg(lambda _, message, __: self._deliver(*message))

    @property
    def animation(self) -> Animation | None:
        """What the player shows. Assign a finished `Animation`; the frame is kept if it still exists."""
        return self._animation

    @animation.setter
    def animation(self, animation: Animation | None) -> None:
        with self.hold():
            self._animation = animation
            entries = {"animation": None} if animation is None else encode_animation(animation)
            for key, value in entries.items():
                self._put(key, value)
            self.frame = min(self.frame, animation.n_frames - 1 if animation else 0)

    def cue(self, frame: int, *, playing: bool = False) -> None:
        """Go to `frame` of the animation just assigned, wherever the page is, and play or pause there."""
        with self.hold():
            self._cue = frame, playing
            self._put("cue", frame, force=True)

    @contextmanager
    def hold(self) -> Iterator[None]:
        """Send the changes made inside as one message, so that they are painted together."""
        with self._lock:
            self._holds += 1
            try:
                yield
            finally:
                self._holds -= 1
                if not self._holds:
                    self._flush()

    def on_tap(self, figure: Any, callback: Callable[[float, float], None]) -> None:
        """Call ``callback(x, y)``, in data coordinates, for every tap on `figure`."""
        self._listen("tap", figure, "", callback)

    def on_drag(self, figure: Any, callback: Callable[[Drag], None]) -> None:
        """Call `callback` while the pointer is dragged over `figure`, which should have no pan tool."""
        current = None

        def report(number: float, x: float, y: float, start_x: float, start_y: float, last: bool) -> None:
            nonlocal current
            first, current = number != current, number
            callback(Drag(x, y, start_x, start_y, first, last))

        self._listen("drag", figure, "", report)

    def on_select(self, source: Any, callback: Callable[[list[int]], None]) -> None:
        """Call ``callback(rows)`` when a tap or box tool changes the selected rows of `source`."""
        self.on_change(source.selected, "indices", callback)

    def on_change(self, model: Any, name: str, callback: Callable[[Any], None]) -> None:
        """When the reader changes a property, copy it to `model` and call ``callback(value)``.

        It suits a range's ``start`` and ``end``, and the ``data`` of a source under an edit tool.
        """

        def copy(value: Any) -> None:
            setattr(model, name, value)
            if (model, name) in self._changed:
                self._changed[model, name] = False  # an echo would fight the reader's hand
            callback(value)

        self._listen("change", model, name, copy)

    def get_state(self, key: Any = None, drop_defaults: bool = False) -> dict[str, Any]:
        """The traits, and each entry as a key of its own, so that the page's model keeps them all."""
        keys = None if key is None else {key} if isinstance(key, str) else set(key)
        state = super().get_state(keys and keys - self._entries.keys(), drop_defaults)
        if keys is None or keys & self._entries.keys():
            with self._lock:  # a reload may ask while a background run is drawing
                wanted = self._entries.keys() if keys is None else keys & self._entries.keys()
                state |= {name: [self._revisions[name], self._entries[name]] for name in wanted}
                state["revisions"] = dict(self._revisions)
        return state

    def _listen(self, kind: str, model: Any, name: str, callback: Callable[..., None]) -> None:
        with self.hold():
            self._listeners.append(callback)
            self._put("listeners", [*self._entries["listeners"], [kind, model.id, name]])

    def _deliver(self, listener: int, arguments: list[Any]) -> None:
        self.guard(partial(self._listeners[listener], *arguments))

    def _call_held(self, action: Callable[[], None]) -> None:
        with self.hold():
            action()

    @traitlets.observe("_gestures")
    def _deliver_gestures(self, change: Any) -> None:
        for listener, gesture in change.new.items():
            if gesture != (change.old or {}).get(listener):
                self._deliver(int(listener), gesture["values"])

    def _note_change(self, event: Any) -> None:
        if getattr(event, "model", None) is None:
            return
        with self.hold():
            # A new home for a range also ends the reader's zoom, which Python has not seen.
            moved = ("start", "end") if event.attr in ("reset_start", "reset_end") else ()
            self._changed |= {(event.model, name): True for name in (event.attr, *moved)}

    def _flush(self) -> None:
        changed, self._changed = self._changed, {}
        if any(name != "data" for _, name in changed) and not set(self._document.models) <= self._models:
            self._put_document()
            changed = {}
        for (model, name), send in changed.items():
            self._put_property(model, name, send)
        if self._unsent:
            keys, self._unsent = self._unsent, set()
            self.send_state(keys)
        if self._cue is not None:  # only now does the page have the animation that it is meant for
            (self.frame, self.playing), self._cue = self._cue, None

    def _put_property(self, model: Any, name: str, send: bool) -> None:
        if isinstance(model, ColumnDataSource) and name == "data":
            for column, values in model.data.items():
                self._put(f"column {model.id} {column}", encode_column(values))
            self._put(f"source {model.id}", list(model.data))
        else:
            value = model.lookup(name).get_value(model)
            # A serializer indexes all its references first, and a number needs none.
            references = set() if isinstance(value, int | float | str) else self._models
            encoded = Serializer(references=references, deferred=False).encode(value)
            key = f"property {model.id} {name}"
            if send:
                self._put(key, encoded, force=True)
            else:  # kept for the next page reload, under the revision that this page has already
                self._entries[key] = encoded
                self._revisions.setdefault(key, 0)

    def _put_document(self) -> None:
        for key in [key for key in self._entries if key.startswith(("column", "source", "property"))]:
            del self._entries[key], self._revisions[key]
            self._unsent.discard(key)
        self._models = set(self._document.models)
        self._put("document", json.dumps(self._document.to_json(deferred=False)))

    def _put(self, key: str, value: Any, *, force: bool = False) -> None:
        if force or key not in self._entries or self._entries[key] != value:
            self._entries[key] = value
            self._revisions[key] = self._revisions.get(key, 0) + 1
            self._unsent.add(key)
