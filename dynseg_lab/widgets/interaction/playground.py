"""Lesson 07: the flag-game playground."""

import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from dynseg_lab.core.agents import Interaction
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.wording import counted
from dynseg_lab.course.commanding import Commander
from dynseg_lab.course.game_study import secret_rules
from dynseg_lab.datasets.flag_game import (
    FLAG_COLORS,
    PERFORMER,
    FlagGame,
    simulate_flag_game,
    simulate_flag_games,
)
from dynseg_lab.datasets.flag_game_score import score_flag_fit
from dynseg_lab.models.coupled import CoupledGPHSMM
from dynseg_lab.plots.interaction.game_board import STAGE_FPS, GameBoard, GameFit, color_labels, recolored
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import Panel

_RULES = {
    "obey": "obey",
    "do the opposite": "opposite",
    "use the other flag": "other flag",
    "secret": "secret",
}
_MODELS: dict[str, dict[str, Any]] = {
    "default": {},
    "random start": {"start": "random"},
    "positions": {"features": "positions"},
    "paper": {"preset": "paper"},
}
_PAGES = {"Game": "game", "Sweeps": "sweeps", "Coupling": "coupling", "Your turn": "commands"}
_SLOW_SWEEP_SECONDS, _SECONDS_BETWEEN_PICTURES = 0.15, 0.12


@dataclass(frozen=True)
class _GameProgress(Progress):
    games: Sequence[Interaction] = ()


class Playground(Panel):
    """The panel of `flag_playground`."""

    def __init__(self, pattern: FlagGame, n_games: int, settings: dict[str, Any], own_rules: Any) -> None:
        self._pattern, self._n_games, self._settings, self._own_rules = pattern, n_games, settings, own_rules
        self._board = GameBoard(stage=True)
        self._commander: Commander | None = None
        self._view = LiveView(self._board.layout)
        self._drawn: tuple[Any, str] = None, ""
        self._learning: Any = None
        self._pictured, self._remark = 0.0, ""

        slow: dict[str, Any] = {"live": False, "room": 132}
        tables = _RULES | ({} if own_rules is None else {"your table": "own"})
        inputs = {
            "noise": controls.slider("noise", 0.02, 0.0, 0.8, 0.02, **slow),
            "lag": controls.slider("lag (s)", 0.6, 0.0, 2.5, 0.1, readout_format=".1f", **slow),
            "mistakes": controls.Share("mistakes", 0.5, **slow),
            "misheard": controls.Share("misheard", 0.5, **slow),
            "rules": controls.choice("rules", tables, "obey" if own_rules is None else "own"),
            "random_state": controls.slider("seed", 0, 0, 20, live=False, room=115),
            "model": controls.choice("model", list(_MODELS)),
            "coupling": controls.toggle("coupling", True),
            "slowly": controls.toggle("slowly"),
        }
        page = controls.tabs(_PAGES)
        buttons = [controls.button(" ".join(phrase)) for phrase in pattern.phrases.values()]
        typed = controls.text("", width=120, placeholder="or type, Enter")
        display, extras = {"page": page}, [*buttons, typed]
        super().__init__(
            self._learn,
            self._show_page,
            [self._view],
            controls=inputs,
            display=display,
            extras=extras,
            background=True,
            draw_progress=self._show_learning,
        )
        self.children[0].children = list(inputs.values())
        self.children = (self.children[0], controls.row(page, *extras), *self.children[1:])
        for button in buttons:
            button.button_style, button.tooltip = "primary", "Say this to the learned model"
            button.on_click(self.guarded(lambda pressed: self.command(pressed.description)))
        typed.observe(self.guarded(self._typed), "value")

    @property
    def result(self) -> CoupledGPHSMM | None:
        return super().result and super().result.model

    @property
    def games(self) -> list[FlagGame]:
        """The simulated games that `result` has learned from."""
        return list(super().result.games) if super().result else []

    def command(self, words: str) -> Any:
        """Give a command, as the buttons do, and return the performer's next pose."""
        self.wait()
        with self._lock:
            if self._commander is None or self.runner.busy:
                raise InputError("The model is still learning. Wait for it, or press Cancel.")
            self._remark = self._commander.command(words)
            with self.quietly():
                self.controls["page"].value = "commands"
            self.redraw()
            return self._commander.pose

    def _typed(self, change: Any) -> None:
        if change.new.strip():
            change.owner.value = ""
            self.command(change.new)

    def _learn(
        self,
        progress: ProgressCallback,
        cancel: threading.Event,
        rules: str,
        model: str,
        coupling: bool,
        slowly: bool,
        random_state: int,
        **flaws: float,
    ) -> GameFit:
        table = {"secret": secret_rules(self._pattern.flags, random_state), "own": self._own_rules}.get(
            rules, rules
        )
        games = simulate_flag_games(
            self._n_games, rules=table, random_state=random_state, **self._settings, **flaws
        )

        def report(step: Progress) -> None:
            progress(_GameProgress(step.stage, step.done, step.total, step.segmentations, games))
            if slowly:
                cancel.wait(_SLOW_SWEEP_SECONDS)

        n_classes = len(self._pattern.class_names)
        learner = CoupledGPHSMM(n_classes, coupling=coupling, random_state=random_state, **_MODELS[model])
        return GameFit(games, learner.fit(games, progress=report, cancel=cancel))

    def _show_learning(self, step: Progress) -> None:
        assert isinstance(step, _GameProgress)
        if step.games is not self._learning:
            self._learning, self._drawn = step.games, (None, self._drawn[1])
            self._view.animation = self._board.play_unlabelled(step.games[0], "Learning…", with_classes=True)
            self.status.say("")
            self._pictured = time.monotonic()
        elif step.segmentations and time.monotonic() - self._pictured >= _SECONDS_BETWEEN_PICTURES:
            labels = color_labels(step.games, step.segmentations, None)
            self._board.show_bars(recolored(step.segmentations[0], labels))
            self._board.card.say(f"Learning: sweep {step.done} of {step.total}, over all restarts")
            self._pictured = time.monotonic()

    def _show_page(self, fit: GameFit, page: str) -> str:
        board, view, (last_fit, last_page) = self._board, self._view, self._drawn
        games: Any = fit.games
        if fit is not last_fit:
            self._commander, self._remark = Commander(fit.model, games[0]), ""
        self._drawn, self._learning = (fit, page), None
        if page == "commands":
            assert self._commander is not None
            game, found, (start, stop) = self._commander.game()
            view.animation = board.play_game(fit, game, found, stop)
            view.cue(round(start * STAGE_FPS), playing=bool(self._remark))
            return self._remark or "Press a command, or type one. From here on, the model moves the flags."
        if page == "sweeps":
            view.animation = board.play_sweeps(fit, 0)
        elif page == "coupling":
            view.animation = board.play_coupling(fit, 0, PERFORMER)
        else:
            view.animation = board.play_game(fit, games[0], fit.model.segmentations_[0])
        if page == "sweeps" or last_page in ("sweeps", "commands"):
            view.cue(0)
        score = score_flag_fit(fit.model, games)
        return (
            f"Right in {counted(len(fit.games), 'simulated game')}: commands {score.commands:.0%}, movements "
            f"{score.movements:.0%}, rules {score.rules:.0%}, answers to you {score.answers:.0%}."
        )


def flag_playground(
    rules: Mapping[str, str] | None = None,
    *,
    flags: int | Sequence[str] = 2,
    language: str = "en",
    n_games: int = 4,
    n_commands: int = 12,
) -> Playground:
    """Simulate flag games, watch a `CoupledGPHSMM` learn them, and then give it commands yourself.

    Args:
        rules: A table of your own, such as ``{"red up": "white up", "white up": "red up"}``.
        flags, language, n_commands: As for ``datasets.simulate_flag_game``; up to six flags.
        n_games: How many games the model watches. The first is shown.

    Returns:
        A panel whose ``result`` is the fitted model and whose ``games`` are its data. ``command("red up")``
        does what the buttons do. Its ``parameters`` are ``noise``, ``lag``, ``mistakes``, ``misheard``,
        ``rules``, ``random_state``, ``model``, ``coupling``, ``slowly`` and ``page``.
    """
    check_count("n_games", n_games)
    settings: dict[str, Any] = {"flags": flags, "language": language, "n_commands": n_commands}
    pattern = simulate_flag_game(rules=rules or "obey", **settings)
    if len(pattern.flags) > len(FLAG_COLORS):
        raise InputError(f"The stage has room for {len(FLAG_COLORS)} flags; got {len(pattern.flags)}.")
    return Playground(pattern, n_games, settings, rules)
