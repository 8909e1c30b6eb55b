"""Lesson 07: views of any two agents, the test against chance, and the trial of coupling."""

import itertools
import threading
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any
from weakref import WeakKeyDictionary

from dynseg_lab.core.agents import Interaction
from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.wording import counted
from dynseg_lab.course.game_study import count_at_lags, trial_score
from dynseg_lab.datasets.flag_game import FlagGame, simulate_flag_games
from dynseg_lab.inputs.agent_data import two_agents
from dynseg_lab.interaction.chance import ChanceTest, chance_test
from dynseg_lab.models.coupled import CoupledGPHSMM
from dynseg_lab.plots.interaction.coupling_trial import TrialPlot
from dynseg_lab.plots.interaction.game_board import GameBoard, GameFit, recolored
from dynseg_lab.plots.interaction.lag_probe import LagCounts, LagPlot
from dynseg_lab.plots.interaction.shuffles import ShufflePlot
from dynseg_lab.widgets import controls
from dynseg_lab.widgets.live_view import LiveView
from dynseg_lab.widgets.panel import Panel

Games = Interaction | Sequence[Interaction] | None

# For each flaw of the data: its label, and the levels at which it is tried.
_FLAWS = {
    "noise": ("noise in the motion", (0.02, 0.3, 0.6, 0.9)),
    "misheard": ("share of words misheard", (0.0, 0.1, 0.2, 0.3)),
}
_SHUFFLES_SHOWN = 20


def watch_game(games: Games = None, message: str = "") -> Panel:
    """Play an interaction as a model gets it: words and motion, with no classes. A flag game is acted out.

    Args:
        games: One `Interaction` or several. By default, simulated flag games.
        message: Text to show beside the stage.

    Returns:
        A panel whose ``result`` is the interaction on show, and whose one parameter is its number, ``game``.
    """
    listed = _listed(games)
    board = GameBoard(stage=_are_flag_games(listed))
    board.card.figure.visible = bool(message)
    view = LiveView(board.layout)

    def draw(game: Interaction) -> str:
        view.animation = board.play_unlabelled(game, message)
        return f"{game.duration:.0f} s, {counted(sum(len(agent.words) for agent in game.agents), 'word')}."

    return Panel(lambda game: listed[game], draw, [view], controls={"game": _chooser(listed)})


def interaction_view(games: Games = None, model: CoupledGPHSMM | None = None) -> Panel:
    """What a model has learned: rules, both timelines with the words and motion, sweeps, coupling and lags.

    Args:
        games: As for `watch_game`.
        model: A `CoupledGPHSMM` that is fitted to `games`, or one to fit in the background.

    Returns:
        A panel whose ``result`` is the fitted model. Its ``parameters`` say what is on show: ``page``, the
        number of the ``game``, and whether the coupling is ``reversed``, to be that of the agent who leads.
    """
    listed, fit = _listed(games), None
    learner = _checked(model, listed)
    board = GameBoard(stage=_are_flag_games(listed))
    view = LiveView(board.layout)

    def compute(progress: ProgressCallback, cancel: threading.Event) -> CoupledGPHSMM:
        return _fitted(learner, listed, progress=progress, cancel=cancel)

    def draw(fitted: CoupledGPHSMM, page: str, game: int, reversed: bool) -> str:
        nonlocal fit
        fit = fit if fit is not None and fit.model is fitted else GameFit(listed, fitted)
        controls.set_visible(display["reversed"], page == "coupling")
        if page == "sweeps":
            view.animation = board.play_sweeps(fit, game)
            view.cue(0)
        elif page == "coupling":
            view.animation = board.play_coupling(fit, game, fit.leader if reversed else fit.responder)
        else:
            view.animation = board.play_game(fit, listed[game], fitted.segmentations_[game])
        count, shown = len(fitted.explain()), len(fit.rules)
        rules = f"{counted(count, 'rule')}" + f", of which the {shown} commonest are shown" * (shown < count)
        return " ".join([f"{counted(fitted.n_classes_, 'class')} and {rules}.", *fitted.notes_[:1]])

    display = {
        "page": controls.tabs({"Game": "game", "Sweeps": "sweeps", "Coupling": "coupling"}),
        "game": _chooser(listed),
        "reversed": controls.toggle("the other way round"),
    }
    return Panel(compute, draw, [view], display=display, background=True)


def lag_slider(games: Games = None, model: CoupledGPHSMM | None = None) -> Panel:
    """Move one lag d for all segments, and watch the counts of equation 20 sharpen and blur.

    Args:
        games, model: As for `interaction_view`.

    Returns:
        A panel whose ``result`` is the ``LagCounts`` at every lag. Its ``parameters`` are the ``agent`` whose
        segments look at the partner, and the ``lag`` in seconds.
    """
    listed = _listed(games)
    fit = GameFit(listed, _fitted(_checked(model, listed), listed))
    found = [recolored(each, fit.labels) for each in fit.model.segmentations_]
    plot = LagPlot()
    view = LiveView(plot.layout)
    who = controls.choice("segments of the", [fit.responder, fit.leader])

    def draw(study: LagCounts) -> str:
        rows = dict(sorted(found[0].items(), key=lambda row: row[0] == who.value))
        view.animation = plot.show(study, rows, fit.names)
        view.cue(len(study.lags) // 2)
        return f"{study.counts[0].sum()} segments are counted, rest aside. The timelines show the first game."

    reach = fit.model.max_lag_ / listed[0].fps
    return _LagPanel(lambda agent: count_at_lags(found, agent, reach), draw, [view], controls={"agent": who})


class _LagPanel(Panel):
    @property
    def parameters(self) -> dict[str, Any]:
        lag = 0.0 if self.result is None else float(self.result.lags[self.views[0].frame])
        return super().parameters | {"lag": lag}


def shuffled_partner(pairs: Games | Mapping[str, Games] = None, n_classes: int | None = None) -> Panel:
    """Segment two agents each alone, shuffle the second, and see how much evidence for rules is left.

    Args:
        pairs: As for `watch_game`, or several such by name, to choose among.
        n_classes: For ``CoupledGPHSMM``.

    Returns:
        A panel whose ``result`` is the ``ChanceTest``, and whose one parameter is the name of the ``pair``.
    """
    named = pairs if isinstance(pairs, Mapping) else {"these two": pairs}
    if not named:
        raise InputError("shuffled_partner needs at least one pair.")
    listed = {name: _listed(games) for name, games in named.items()}
    fits: WeakKeyDictionary[ChanceTest, GameFit] = WeakKeyDictionary()
    plot = ShufflePlot()
    view = LiveView(plot.layout)

    def compute(pair: str, **running: Any) -> ChanceTest:
        model = CoupledGPHSMM(n_classes, coupling=False).fit(listed[pair], **running)
        test = chance_test(model.segmentations_, rest=model.rest_class_)
        fits[test] = GameFit(listed[pair], model)
        return test

    def draw(test: ChanceTest) -> str:
        fit = fits[test]
        shown = [fit.model.segmentations_, *map(test.shuffled, range(_SHUFFLES_SHOWN))]
        view.animation = plot.show(
            [recolored(each[0], fit.labels) for each in shown], test.observed, test.null
        )
        view.cue(0)
        as_good = round(test.p_value * (1 + len(test.null))) - 1
        return (
            f"{as_good} of {len(test.null)} shuffles show as much as the recorded partner: "
            f"p = {test.p_value:.3f}. The model reports {counted(len(fit.model.explain()), 'rule')}."
        )

    chooser = {"pair": controls.choice("pair", list(listed))}
    return Panel(compute, draw, [view], controls=chooser, background=True)


def coupling_trial(n_seeds: int = 3, **settings: float) -> Panel:
    """Fit the same simulated games with and without coupling, as the motion or the words get worse.

    Args:
        n_seeds: Sets of games per level. A button adds more.
        settings: For ``datasets.simulate_flag_game``, held at every level, such as ``mistakes=0.3``.

    Returns:
        A panel whose ``result`` is a DataFrame with a row per fit: ``level``, ``seed``, ``coupling`` and the
        fields of ``FlagScore``. Its one parameter is the ``flaw``, "noise" or "misheard".
    """
    import pandas as pd

    check_count("n_seeds", n_seeds)
    plot = TrialPlot()
    view = LiveView(plot.layout)
    flaw = controls.choice("raise the", {label: name for name, (label, _) in _FLAWS.items()})

    def compute(flaw: str, progress: ProgressCallback, cancel: threading.Event) -> Any:
        rows, cases = [], list(itertools.product(range(n_seeds), _FLAWS[flaw][1]))
        for done, (seed, level) in enumerate(cases, 1):
            game = sorted(
                ({name: levels[0] for name, (_, levels) in _FLAWS.items()} | settings | {flaw: level}).items()
            )
            for on in (True, False):
                rows.append(
                    {"level": level, "seed": seed, "coupling": on} | asdict(trial_score(seed, on, *game))
                )
            if cancel.is_set():
                break
            progress(Progress("fitting", done, len(cases), pd.DataFrame(rows)))
        return pd.DataFrame(rows)

    def draw(table: Any) -> str:
        label, levels = _FLAWS[flaw.value]
        plot.show(table, label, levels[-1])
        return f"{len(table)} fits to simulated games. Each mark is one; the lines join the means."

    def add_seeds(_: Any) -> None:
        nonlocal n_seeds
        n_seeds += 3
        panel.refresh()

    def draw_progress(step: Progress) -> None:
        draw(step.segmentations)

    more = controls.button("Three more seeds")
    panel = Panel(
        compute,
        draw,
        [view],
        controls={"flaw": flaw},
        extras=[more],
        background=True,
        draw_progress=draw_progress,
    )
    more.on_click(panel.guarded(add_seeds))
    return panel


def _listed(games: Games) -> list[Interaction]:
    if games is None:
        return list(simulate_flag_games())
    two_agents(games)
    return [games] if isinstance(games, Interaction) else list(games)


def _are_flag_games(games: list[Interaction]) -> bool:
    return all(isinstance(game, FlagGame) and game.flags for game in games)


def _chooser(games: list[Interaction]) -> Any:
    names = [game.name for game in games]
    distinct = all(names) and len(set(names)) == len(names)
    return controls.choice(
        "show", {name if distinct else f"{i + 1} {name}": i for i, name in enumerate(names)}
    )


def _checked(model: CoupledGPHSMM | None, games: list[Interaction]) -> CoupledGPHSMM:
    if model is None:
        return CoupledGPHSMM()
    if not isinstance(model, CoupledGPHSMM):
        raise InputError(f"model must be a CoupledGPHSMM; got a {type(model).__name__}.")
    if hasattr(model, "segmentations_"):
        fitted = [{agent: own.n_frames for agent, own in found.items()} for found in model.segmentations_]
        if fitted != [dict.fromkeys(game.names, len(game)) for game in games]:
            raise InputError(
                "The model was fitted to other games. Give those, or a model that is not yet fitted."
            )
    return model


def _fitted(model: CoupledGPHSMM, games: list[Interaction], **options: Any) -> CoupledGPHSMM:
    return (
        model
        if hasattr(model, "segmentations_")
        else CoupledGPHSMM(**model.get_params()).fit(games, **options)
    )
