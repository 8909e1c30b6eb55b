"""A cartoon of the flag game: an instructor with a speech bubble, and a performer with flags."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from dynseg_lab.core.agents import Word
from dynseg_lab.core.arrays import Floats
from dynseg_lab.datasets.flag_game import FLAG_COLORS
from dynseg_lab.inputs.clock import interpolate
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.lanes import shortened

# Everything is placed in pixels, from the lower left corner.
WIDTH, HEIGHT = 380, 172
_INSTRUCTOR, _PERFORMER, _GROUND, _SHOULDER, _HEAD = 46, 268, 17, 84, 112
_ARM, _POLE, _CLOTH = 34, 44, (30, 25)
_DARK, _SKY, _GRASS, _CHEEK = "#33303a", "#d9ecfa", "#a9d8a0", "#f08a80"
_SKINS, _SHIRTS = ("#c98d62", "#f6cfa8"), ("#5b5fc7", "#ffb938")
_DOWN, _UP = np.radians([-40, 68])
# Words this close together, in seconds, share a bubble, and it stays this long after the last.
_PAUSE = 0.6


class FlagStage:
    """Two flags are held in the hands; any more are hoisted on poles behind."""

    def __init__(self, name: str = "stage") -> None:
        size: dict[str, Any] = {"width": WIDTH, "height": HEIGHT, "min_border": 0}
        self.figure = plot = theme.canvas(x_range=(0, WIDTH), y_range=(0, HEIGHT), name=name, **size)
        self._draw_scenery()
        self._masts = theme.source("x")
        plot.segment("x", _GROUND + 12, "x", 108, source=self._masts, color="#8a8f98", line_width=2)
        for x, skin, shirt in zip((_INSTRUCTOR, _PERFORMER), _SKINS, _SHIRTS, strict=True):
            self._draw_person(x, skin, shirt)
        self._draw_headgear()

        top: dict[str, Any] = {"level": "overlay"}
        self._cloths = theme.source("x", "y", "color", name=f"{name} flags")
        plot.patches("x", "y", color="color", line_color=_DARK, source=self._cloths, line_join="round", **top)
        self._sticks = theme.source("x0", "y0", "x1", "y1", "color", "width")
        ends, look = ("x0", "y0", "x1", "y1"), {"color": "color", "line_width": "width", "line_cap": "round"}
        plot.segment(*ends, source=self._sticks, **look, **top)
        self._faces = theme.source("x", "y", "width", "height")
        plot.ellipse("x", "y", "width", "height", source=self._faces, color=_DARK, **top)
        self._bubble = theme.source("text", "alpha", name=f"{name} bubble")
        shown = {"source": self._bubble, "alpha": "alpha", "color": "white", **top}
        plot.rect(132, 146, 112, 32, border_radius=14, **shown)
        plot.scatter(86, 129, marker="triangle", size=17, angle=0.35, **shown)
        style = theme.text_style(16, text_color=_DARK, text_font_style="bold")
        plot.text(132, 146, "text", source=self._bubble, **style, **top)

    def animate(
        self, animation: Animation, times: Floats, poses: Floats, flags: Sequence[str], words: Sequence[Word]
    ) -> None:
        """Add the scene at each of `times` to `animation`. `poses` has a swing and a height for each flag."""
        swings, heights = np.clip(poses[:, 0::2], -0.7, 0.7), np.clip(poses[:, 1::2], -0.12, 1.15)
        # The performer faces us, so the first flag, in the right hand, is on our left.
        sides = np.array([-1, 1])[: len(flags)]
        held, hoisted = len(sides), len(flags) - len(sides)
        angles = _DOWN + heights[:, :held] * (_UP - _DOWN)
        along = sides * np.cos(angles) + 1j * np.sin(angles)
        shoulders = np.broadcast_to(_PERFORMER + 15 * sides + 1j * _SHOULDER, along.shape)
        hands = shoulders + along * (_ARM - 12 * sides * swings[:, :held])
        tips = hands + _POLE * along
        self._animate_arms(animation, shoulders, hands, tips)

        masts = np.linspace(88, 178, hoisted + 1)[:-1]
        self._masts.data = {"x": masts}
        corners = np.hstack([tips, masts + 1j * (56 + 48 * heights[:, held:])])
        poles = np.hstack([along, np.full((len(times), hoisted), 1j)])
        flies = np.hstack(
            [-1j * sides * along, np.full((len(times), hoisted), min(0.75, 2.6 / max(hoisted, 1)))]
        )
        cloths = _cloths(corners, poles, flies, times)
        colors = np.broadcast_to([FLAG_COLORS.get(flag, theme.NO_CLASS) for flag in flags], corners.shape)
        self._cloths.data = {
            "x": list(cloths[0].real),
            "y": list(cloths[0].imag),
            "color": colors[0].tolist(),
        }
        animation.frames(self._cloths, x=cloths.real, y=cloths.imag)

        texts, speaking = _speech(times, words)
        animation.frames(self._bubble, text=texts, alpha=(texts != "") * np.float32(1))
        self._animate_faces(animation, times, speaking, listening=texts != "")

    def _animate_arms(self, animation: Animation, shoulders: Any, hands: Any, tips: Any) -> None:
        """Poles, then arms, sleeves and fists, all as round-ended strokes."""
        starts = np.hstack([hands, shoulders, shoulders, hands]).astype(np.complex64)
        stops = np.hstack([tips, hands, (shoulders + hands) / 2, hands + 0.1]).astype(np.complex64)
        ends = {"x0": starts.real, "y0": starts.imag, "x1": stops.real, "y1": stops.imag}
        colors, count = ["#7a5230", _SKINS[1], _SHIRTS[1], _SKINS[1]], hands.shape[1]
        look = {"color": np.repeat(colors, count), "width": np.repeat([3, 8, 11, 12], count)}
        self._sticks.data = {name: column[0] for name, column in ends.items()} | look
        animation.frames(self._sticks, **ends)

    def _animate_faces(self, animation: Animation, times: Floats, speaking: Any, listening: Any) -> None:
        """Four eyes, which blink and follow the talk, and the instructor's mouth."""
        x = np.tile(
            [_INSTRUCTOR - 3, _INSTRUCTOR + 11, _PERFORMER - 7, _PERFORMER + 7, _INSTRUCTOR + 4],
            (len(times), 1),
        )
        x[:, 2:4] -= 3 * listening[:, None]
        blinks = (times[:, None] + [1.0, 1.0, 2.5, 2.5]) % 3.7 < 0.12
        mouth = speaking * (4 + 6 * np.abs(np.sin(11 * times)))
        columns = {
            "x": x,
            "y": np.broadcast_to([_HEAD] * 4 + [_HEAD - 10], x.shape),
            "width": np.column_stack([np.full(blinks.shape, 3.5), 9 * speaking]),
            "height": np.column_stack([np.where(blinks, 0.5, 5), mouth]),
        }
        animation.frames(self._faces, **{name: column.astype(np.float32) for name, column in columns.items()})

    def _draw_scenery(self) -> None:
        plot = self.figure
        plot.quad(0, WIDTH, HEIGHT, 0, color=_SKY, border_radius=10)
        plot.quad(0, WIDTH, 32, 0, color=_GRASS, border_radius={"bottom_left": 10, "bottom_right": 10})
        plot.scatter([330, 345, 361], [150, 155, 149], size=[20, 27, 18], color="white", line_color=None)
        plot.ellipse([_INSTRUCTOR, _PERFORMER], [_GROUND + 1] * 2, 54, 9, color="#86bd7e")
        style = theme.text_style(11, text_color="#24502a")
        plot.text([_INSTRUCTOR, _PERFORMER], [7, 7], ["instructor", "performer"], **style)

    def _draw_person(self, x: float, skin: str, shirt: str) -> None:
        plot, turn = self.figure, 4 * (x == _INSTRUCTOR)
        limb: dict[str, Any] = {"line_cap": "round", "line_join": "round"}
        plot.segment(
            [x - 8, x + 8], [52, 52], [x - 9, x + 9], [25, 25], color="#44506b", line_width=11, **limb
        )
        plot.ellipse([x - 11, x + 11], [_GROUND + 3] * 2, 17, 8, color=_DARK)
        plot.rect([x], [70], 34, 44, color=shirt, border_radius=11)
        if x == _INSTRUCTOR:
            akimbo = [[x + side * reach for reach in (14, 29, 17)] for side in (-1, 1)]
            plot.multi_line(akimbo, [[_SHOULDER, 69, 57]] * 2, color=shirt, line_width=9, **limb)
            plot.scatter([x - 16, x + 16], [56, 56], size=9, color=skin)
            plot.line([x - 8, x, x + 8], [91, 73, 91], color="white")
            plot.scatter([x], [71], size=7, color="#ffd54a")
        plot.circle([x], [_HEAD], radius=21, color=skin)
        plot.scatter([x - 13 + turn, x + 12 + turn], [_HEAD - 7] * 2, size=7, color=_CHEEK, alpha=0.55)
        plot.arc([x + turn], [_HEAD - 5], 6, -2.6, -0.55, color=_DARK, line_width=1.6, **limb)

    def _draw_headgear(self) -> None:
        plot, arch = self.figure, np.exp(1j * np.linspace(0.3, np.pi - 0.3, 16))
        cap = _INSTRUCTOR + 1j * _HEAD + 22 * arch
        plot.patch(cap.real, cap.imag, color="#343879")
        brim = [_INSTRUCTOR - 19], [_HEAD + 8], [_INSTRUCTOR + 29], [_HEAD + 8]
        plot.segment(*brim, color="#343879", line_width=4, line_cap="round")
        hair = _PERFORMER + 1j * _HEAD + np.append(22.5 * arch, [-21, -14 + 9j, 3 + 13j, 15 + 8j, 21])
        plot.patch(hair.real, hair.imag, color="#54382a")
        plot.circle([_PERFORMER], [_HEAD + 25], radius=7, color="#54382a")


def poses_at(values: Floats, fps: float, times: Floats) -> Floats:
    """The (frames, channels) `values` between their frames, so that a slow recording plays smoothly."""
    return interpolate(values, np.clip(times * fps, 0, len(values) - 1))


def _cloths(corners: Any, poles: Any, flies: Any, times: Floats) -> Any:
    """(times, flags, points) outlines as complex numbers. A ripple runs out from the pole."""
    out = np.linspace(0, 1, 7)
    ripple = 3 * out * np.sin(6 * out - 7 * times[:, None, None] + 2 * np.arange(corners.shape[1])[:, None])
    edge = corners[..., None] + _CLOTH[0] * out * flies[..., None] + ripple * poles[..., None]
    return np.concatenate([edge, (edge - _CLOTH[1] * poles[..., None])[..., ::-1]], axis=2).astype(
        np.complex64
    )


def _speech(times: Floats, words: Sequence[Word]) -> tuple[Any, Any]:
    """At each time, what the bubble says so far, and whether a word is being spoken."""
    texts, speaking, said = np.full(len(times), "", object), np.zeros(len(times), bool), list[str]()
    for before, word in pairwise([None, *words]):
        assert word is not None
        said = [*said, word.text] if before and word.start - before.stop < _PAUSE else [word.text]
        texts[(times >= word.start) & (times < word.stop + _PAUSE)] = shortened(" ".join(said[-2:]), 12)
        speaking |= (times >= word.start) & (times < max(word.stop, word.start + 0.2))
    return texts.astype(str), speaking
