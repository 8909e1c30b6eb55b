"""Calls that can be both run and printed, so that the code on offer is the code that ran."""

from operator import attrgetter
from typing import Any

import numpy as np

import dynseg_lab as dl
from dynseg_lab.core.fitting import ProgressCallback

_MODULES = {"dl": dl, "np": np}
_WIDTH = 100


class Call:
    """``name(*arguments, **options)`` for a name under ``dl`` or ``np``. Options that are None are left out.

    Arguments are literals, calls, or lists of them. A name that starts with ``*`` is unpacked into its list.
    """

    def __init__(self, name: str, /, *arguments: Any, **options: Any) -> None:
        self.name, self.arguments = name, arguments
        self.options = {key: value for key, value in options.items() if value is not None}

    @property
    def unpacks(self) -> bool:
        return self.name.startswith("*")

    @property
    def packed(self) -> "Call":
        """The same call as one argument of another."""
        return Call(self.name.lstrip("*"), *self.arguments, **self.options)

    @property
    def code(self) -> str:
        return repr(self.packed)

    def __repr__(self) -> str:
        options = (f"{key}={value!r}" for key, value in self.options.items())
        return f"{self.name}({', '.join([*map(repr, self.arguments), *options])})"


def evaluate(node: Any, known: dict[str, Any], progress: ProgressCallback | None = None) -> Any:
    """The value of `node`. `known` holds the results of calls by their code, and gains the new ones."""
    if isinstance(node, list):
        values = [(isinstance(part, Call) and part.unpacks, evaluate(part, known, progress)) for part in node]
        return [item for unpacked, value in values for item in (value if unpacked else [value])]
    if not isinstance(node, Call):
        return node
    if (code := node.code) not in known:
        module, path = node.packed.name.split(".", 1)
        options = {key: evaluate(value, known) for key, value in node.options.items()}
        arguments = [evaluate(argument, known, progress) for argument in node.arguments]
        options |= {"progress": progress} if path == "read_recordings" else {}
        known[code] = attrgetter(path)(_MODULES[module])(*arguments, **options)
    return known[code]


def as_code(node: Any, indent: str = "") -> str:
    """`node` as Python, with one argument to a line where it is long."""
    if len(line := repr(node)) + len(indent) <= _WIDTH or not isinstance(node, Call | list):
        return line
    inner = indent + "    "
    if isinstance(node, list):
        opening, parts, closing = "[", [as_code(part, inner) for part in node], "]"
    else:
        options = [f"{key}={as_code(value, inner)}" for key, value in node.options.items()]
        opening, closing = f"{node.name}(", ")"
        parts = [as_code(part, inner) for part in node.arguments] + options
    return "\n".join([opening, *(f"{inner}{part}," for part in parts), indent + closing])
