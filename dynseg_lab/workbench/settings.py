"""The parameters that can be tuned: their names in plain words, their steps, and reading typed values."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

import dynseg_lab as dl
from dynseg_lab.core.errors import InputError
from dynseg_lab.results.sentences import length_text

MODELS = {"HDS": "HDS", "GP-HSMM": "GPHSMM", "Coupled GP-HSMM": "CoupledGPHSMM"}
AUTO = "auto"
_MOST_SWEPT = 12


@dataclass(frozen=True)
class Setting:
    """One parameter. None always stands for the model's own default.

    Attributes:
        steps: The stops of its slider, or its choices. Other numbers can be typed.
        in_frames: Whether it is a length, which can also be given in seconds.
    """

    label: str
    steps: tuple[Any, ...]
    advice: str
    in_frames: bool = False

    @property
    def is_choice(self) -> bool:
        return isinstance(self.steps[0], str | bool)

    def parse(self, text: str, fps: float | None) -> Any:
        """The value of text such as "12", "0,5", "auto" or, for a length, "0.4 s"."""
        text = text.strip().lower()
        if text in ("", AUTO):
            return None
        if self.is_choice:
            if text not in (choices := {spell(step): step for step in self.steps}):
                raise InputError(f"For {self.label}, choose among {', '.join(choices)}; got {text!r}.")
            return choices[text]
        in_seconds, whole = self.in_frames and text.endswith("s"), isinstance(self.steps[0], int)
        if in_seconds and fps is None:
            raise InputError("The data has no rate, so seconds mean nothing. Give frames, or set the rate.")
        try:
            number = float(text.removesuffix("s" * in_seconds).replace(",", ".").replace("−", "-"))
        except ValueError:
            number = math.nan
        if not abs(number) < 1e12 or (whole and not in_seconds and number % 1):
            needed = "a whole number" if whole else "a number"
            seconds = " of frames, or seconds such as 0.4 s" * self.in_frames
            raise InputError(f"For {self.label}, type {needed}{seconds}; got {text!r}.")
        return round(number * (fps or 1)) if in_seconds else int(number) if whole else number

    def parse_several(self, text: str, fps: float | None) -> list[Any]:
        """The values in a list such as "4, 6, 8" or "0.2 s, 0.4 s". "3-8" gives every whole number."""
        values: list[Any] = []
        # "3 - 6" and "3 to 6" are ranges, and "-2 -1" is two numbers.
        text = re.sub(r"(?<=\d)(\s*[-–—]\s+|\s*(?:–|—|\.\.|to)\s*)(?=\d)", "-", text.strip(" ,;"))
        for word in re.split(r"[,;\s]+", re.sub(r"(?<=\d)\s+s\b", "s", text)):
            if (ends := re.fullmatch(r"(\d+)-(\d+)", word)) and int(ends[1]) <= int(ends[2]):
                words = list(map(str, range(int(ends[1]), int(ends[2]) + 1)[: _MOST_SWEPT + 1]))
            else:
                words = [word]
            values += [self.parse(word, fps) for word in words]
        if len(values := list(dict.fromkeys(values))) > _MOST_SWEPT:
            raise InputError(f"The workbench sweeps up to {_MOST_SWEPT} values of {self.label}. Give fewer.")
        return values

    def describe(self, value: Any, fps: float | None) -> str:
        """A value with its unit; a length in seconds as well as frames."""
        return length_text(value, fps) if self.in_frames and value is not None else spell(value)

    def nearest(self, value: float) -> int:
        """The index of the step nearest to `value`."""
        return int(np.abs(np.array(self.steps) - value).argmin())

    def around(self, value: Any) -> list[Any]:
        """A few values worth sweeping when `value` is in use."""
        if self.is_choice:
            return list(self.steps)
        middle = len(self.steps) // 3 if value is None else self.nearest(value)
        stride = 2 if self.in_frames or isinstance(self.steps[0], float) else 1
        return list(self.steps[max(middle % stride, middle - 3 * stride) :: stride][:7])


def _ladder(low: float, high: float, kind: type = int) -> tuple[Any, ...]:
    """Round numbers in nearly equal ratios."""
    rungs = (round(m * 10.0**e, 6) for e in range(-3, 4) for m in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8))
    return tuple(kind(x) for x in rungs if low <= x <= high and kind(x) == x)


_THRESHOLDS = tuple(step / 4 for step in range(-12, 9))

SETTINGS = {
    "n_classes": Setting("classes", tuple(range(2, 31)), "How many kinds of movement to find."),
    "level": Setting("level", ("phases", "bouts"), "The phases of a cycle, or bouts of many cycles."),
    "min_length": Setting(
        "shortest", _ladder(2, 600), "The shortest segment. Raise it against flicker.", True
    ),
    "max_length": Setting("longest", _ladder(5, 2000), "The longest segment.", True),
    "n_components": Setting("components", tuple(range(1, 25)), "Principal components to keep."),
    "stride": Setting("stride", _ladder(1, 60), "Frames averaged into one step of the model.", True),
    "preset": Setting("preset", ("default", "paper"), "“paper” is the method exactly as published."),
    "observation": Setting("H", ("identity", "learned"), "“learned” lets the state hold velocity too."),
    "delta": Setting("δ", _ladder(0.05, 50, float), "Damps each system, as in lesson 02."),
    "merge_threshold": Setting("merge threshold", _THRESHOLDS, "For the paper: higher cuts more."),
    "update_threshold": Setting("update threshold", _THRESHOLDS, "For the paper: higher updates less."),
    "n_iterations": Setting("EM steps", (0, *_ladder(1, 100)), "The most steps of EM."),
    "features": Setting("features", ("positions", "velocities", "dynamics"), "What a class is made of."),
    "kernel_width": Setting("kernel width", _ladder(1, 100), "Wider gives smoother shapes.", True),
    "noise": Setting("noise", _ladder(0.005, 2, float), "Variance around a shape, for standardised data."),
    "coupling": Setting("coupling", (True, False), "Whether each agent's classes inform the other's."),
    "max_lag": Setting("longest lag", _ladder(1, 300), "How late an answer may come.", True),
    "n_sweeps": Setting("Gibbs sweeps", _ladder(1, 50), "Sweeps per restart."),
    "n_restarts": Setting("restarts", tuple(range(1, 9)), "Chains to run; the likeliest is kept."),
    "random_state": Setting("seed", tuple(range(10)), "A result that changes with it is not to be trusted."),
}
MAIN_SETTINGS = ("n_classes", "level", "min_length", "max_length")


@cache
def settings_of(model: str) -> tuple[str, ...]:
    """The names in `SETTINGS` that this model has."""
    return tuple(name for name in SETTINGS if name in getattr(dl, model)().get_params())


def with_labels(error: InputError) -> InputError:
    """`error`, naming settings as the controls do."""
    names = "|".join(name for name in SETTINGS if "_" in name)
    return InputError(re.sub(rf"\b({names})\b", lambda match: f"“{SETTINGS[match[0]].label}”", str(error)))


def model_label(model: str) -> str:
    return next(label for label, name in MODELS.items() if name == model)


def spell(value: Any) -> str:
    """A value as it would be typed."""
    if isinstance(value, bool):
        return "on" if value else "off"
    return AUTO if value is None else f"{value:g}" if isinstance(value, float) else str(value)
