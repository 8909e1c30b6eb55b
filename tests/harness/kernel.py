"""Checks that run beside the widgets, in a notebook's kernel or in a plain test."""

import gc
import ipaddress
import sys
import time

import ipywidgets
import numpy as np

from dynseg_lab import InputError
from dynseg_lab.widgets import Panel
from dynseg_lab.widgets.panel import descendants


def forbid_network():
    """Make any look-up or connection beyond this machine fail before it is attempted."""

    def audit(event, arguments):
        if event == "socket.getaddrinfo":
            host = arguments[0]
        elif event == "socket.connect" and isinstance(arguments[1], tuple):
            host = arguments[1][0]
        else:
            return
        if host not in (None, "localhost") and not (
            host[0].isdigit() and ipaddress.ip_address(host).is_loopback
        ):
            raise RuntimeError(f"A lesson tried to reach {host}.")

    sys.addaudithook(audit)


def live_panels():
    """Every open panel of this process."""
    return [item for item in gc.get_objects() if issubclass(type(item), Panel) and item.comm is not None]


def ends(control):
    """The extreme values of a control; none for one that has no range."""
    if isinstance(control, ipywidgets.FloatLogSlider):
        return [control.base**control.min, control.base**control.max]
    if isinstance(control, ipywidgets.IntRangeSlider | ipywidgets.FloatRangeSlider):
        return [(control.min, control.min), (control.max, control.max), (control.min, control.max)]
    if isinstance(control, ipywidgets.Checkbox | ipywidgets.ToggleButton):
        return [False, True]
    if hasattr(control, "min") and not isinstance(control, ipywidgets.FloatProgress | ipywidgets.IntProgress):
        return [control.min, control.max]
    if hasattr(control, "options") and not isinstance(control.value, tuple):
        values = list(control._options_values)
        return values[:1] + values[1:][-1:]
    return []


def movable(panel):
    """The panel's enabled controls that have a range, named or not, without the switch of its source."""
    shared = set(descendants(panel.source))
    found = dict.fromkeys([*panel.controls.values(), *descendants(panel)])
    return [control for control in found if control not in shared and ends(control) and not control.disabled]


def move(panel, control, value):
    """Set a control and wait until the result is drawn. Returns the CPU seconds that took."""
    started = time.process_time()
    control.value = value
    panel.wait(120)
    return time.process_time() - started


def assert_sound(panel, *, refusal_allowed=False):
    """No error but, if allowed, an InputError; and columns of one length at both ends of each animation."""
    panel.wait(120)
    if panel.error is not None and not (refusal_allowed and isinstance(panel.error, InputError)):
        raise panel.error
    for view in panel.views:
        for source in {track.source for track in view.animation.tracks} if view.animation else ():
            for frame in (0, view.animation.n_frames - 1):
                columns = dict(source.data) | view.animation.at(source, frame)
                lengths = {name: len(column) for name, column in columns.items()}
                assert len(set(lengths.values())) == 1, f"source {source.name}, frame {frame}: {lengths}"


def move_to_both_ends(panel):
    """Move each control to both ends of its range and back. Only an InputError may refuse an end."""
    assert_sound(panel)
    for control in movable(panel):
        start = control.value
        for value in ends(control):
            try:
                move(panel, control, value)
                assert_sound(panel, refusal_allowed=True)
            except Exception as error:
                error.add_note(f"with {control.description!r} at {value!r}")
                raise
        move(panel, control, start)
    for view in panel.views:
        for frame in (view.animation.n_frames - 1, 0, view.frame) if view.animation else ():
            view.frame = frame
    assert_sound(panel)


def time_sliders():
    """For each slider of each panel: its label, seconds at five places, and whether it uses a thread."""
    rows = []
    for panel in live_panels():
        panel.wait(120)
        for control in movable(panel):
            if isinstance(control, ipywidgets.IntSlider | ipywidgets.FloatSlider | ipywidgets.FloatLogSlider):
                start = control.value
                spread = np.geomspace if isinstance(control, ipywidgets.FloatLogSlider) else np.linspace
                places = dict.fromkeys(map(type(start), spread(*ends(control), 5)))
                seconds = [move(panel, control, place) for place in places if place != control.value]
                move(panel, control, start)
                if seconds:
                    rows.append(
                        (
                            control.description,
                            seconds,
                            panel._background and control in panel._inputs.values(),
                        )
                    )
    return rows
