"""The screen of lesson 07: the stage and the rules, above the game's sheet or the coupling."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from bokeh.layouts import column

from dynseg_lab.core.agents import Interaction
from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.datasets.flag_game import INSTRUCTOR, PERFORMER, FlagGame
from dynseg_lab.metrics import match_labels
from dynseg_lab.models.coupled import CoupledGPHSMM
from dynseg_lab.models.gp.parameters import MOST_CLASSES
from dynseg_lab.plots import theme
from dynseg_lab.plots.animation import Animation
from dynseg_lab.plots.interaction.flag_stage import HEIGHT, FlagStage, poses_at
from dynseg_lab.plots.interaction.game_sheet import GameSheet, Names
from dynseg_lab.plots.interaction.rules import MOST_RULES, CouplingPlot, RuleCard
from dynseg_lab.plots.interaction.sweeps import sweep_captions

Found = Mapping[str, Segmentation]

STAGE_FPS = 25
_MOST_PLAYED_SECONDS, _MOST_PLAYHEAD_PLACES = 120, 1500
# The colour label of each true class of a flag game. The red flag's actions get the warm colours.
_FLAG_LABELS = np.array([-1, 2, 1, 0, 3, 6, 7, 4, 5, *range(8, 2 * MOST_CLASSES)])


def color_labels(games: Sequence[Interaction], found: Sequence[Found], rest: int | None) -> Ints:
    """The label that colours each class; −1, grey, is for rest.

    In a flag game a class takes the colour of the true action that it covers most, so that colours hold still
    from fit to fit and can be read against the truth.
    """
    labels = np.arange(MOST_CLASSES)
    if not all(isinstance(game, FlagGame) and game.turns for game in games):
        return labels if rest is None else np.where(labels == rest, -1, labels - (labels > rest))
    truths: list[Any] = [game.truth for game in games if isinstance(game, FlagGame)]
    matched = match_labels(
        *([each[agent] for each in side for agent in truths[0]] for side in (truths, found))
    )
    return _FLAG_LABELS[np.append(matched, matched.max() + 1 + labels[len(matched) :])]


def recolored(found: Found, labels: Ints) -> dict[str, Segmentation]:
    """Each agent's segments under the labels of `color_labels`. A segment of class −1 stays grey."""
    return {agent: segments.relabelled(np.append(labels, -1)) for agent, segments in found.items()}


@dataclass(frozen=True, eq=False)
class GameFit:
    """A model with the games that it was fitted to, and how to colour and name its classes."""

    games: Sequence[Interaction]
    model: CoupledGPHSMM

    @cached_property
    def labels(self) -> Ints:
        return color_labels(self.games, self.model.segmentations_, self.model.rest_class_)

    @cached_property
    def names(self) -> Names:
        """By agent and colour label."""
        return {
            agent: {int(self.labels[c]): name for c, name in self.model.names_for(agent).items()}
            for agent in self.model.agents_
        }

    @cached_property
    def rules(self) -> list[tuple[Any, str]]:
        """The commonest rules, each with its sentence, in alphabetical order."""
        rules = zip(self.model.rules().itertuples(), self.model.explain(), strict=True)
        commonest = sorted(rules, key=lambda pair: -pair[0].count)[:MOST_RULES]
        return sorted(commonest, key=lambda pair: pair[0].action_name)

    @property
    def responder(self) -> str:
        """The agent that answers more often."""
        return max(
            self.model.agents_[::-1],
            key=lambda agent: sum(rule.count for rule, _ in self.rules if rule.responder == agent),
        )

    @property
    def leader(self) -> str:
        return self.model.agents_[self.model.agents_[0] == self.responder]


class GameBoard:
    """Without a `stage` it shows any interaction. Each ``play`` method draws, and returns the animation."""

    def __init__(self, *, stage: bool) -> None:
        self._stage = FlagStage() if stage else None
        self.card = RuleCard(HEIGHT, letters=66 if stage else 125)
        self.sheet, self._coupling = GameSheet(), CouplingPlot(132)
        self._coupling.layout.visible = False
        top = theme.row(*[self._stage.figure] if self._stage else [], self.card.figure, spacing=10)
        self.layout = column(
            top, self.sheet.timeline.figure, self._coupling.layout, sizing_mode="stretch_width"
        )

    def play_unlabelled(self, game: Interaction, message: str, *, with_classes: bool = False) -> Animation:
        """The game as the model gets it, with `message` in place of the rules."""
        self._turn_to(coupling=False)
        self.card.say(message)
        self.card.lit.data = {"row": []}
        self.sheet.show(game, with_classes=with_classes, **_truth(game) if with_classes else {})
        self.sheet.timeline.bars.data = {name: [] for name in self.sheet.timeline.bars.data}
        return self._in_time(game, self._times(game))

    def show_bars(self, found: Found, names: Names | None = None) -> None:
        """Replace the classes on the sheet."""
        self.sheet.timeline.bars.data = self.sheet.bar_columns(found, names or {})

    def play_game(
        self, fit: GameFit, game: Interaction, found: Found, until: float | None = None
    ) -> Animation:
        """A game with its classes. The rule in play lights up. Given `until`, it stops at that second."""
        self._turn_to(coupling=False)
        self.card.show([rule for rule, _ in fit.rules], [sentence for _, sentence in fit.rules], fit.labels)
        self.sheet.show(game, like=None if game in fit.games else fit.games[0], **_truth(game))
        self.show_bars(recolored(found, fit.labels), fit.names)
        times = self._times(game, until)
        animation = self._in_time(game, times)
        animation.loop = until is None
        lit = _rule_in_play([rule for rule, _ in fit.rules], found, times)
        animation.reveal(self.card.lit, lit + 1, lit, row=np.arange(MOST_RULES))
        return animation

    def play_coupling(self, fit: GameFit, index: int, agent: str) -> Animation:
        """Game number `index` on the stage, above the coupling of `agent` to its partner."""
        animation = self.play_game(fit, fit.games[index], fit.model.segmentations_[index])
        self._turn_to(coupling=True)
        self._coupling.show(fit.model, agent, fit.labels)
        return animation

    def play_sweeps(self, fit: GameFit, index: int) -> Animation:
        """The classes of game number `index` after each sweep of the chain that was kept."""
        game, history = fit.games[index], fit.model.history_
        self.play_game(fit, game, fit.model.segmentations_[index])
        captions = sweep_captions(history.log_likelihoods)
        animation = Animation(len(history), fps=2, label="sweep", captions=captions, loop=False)
        found = [recolored(sweep.segmentations[index], fit.labels) for sweep in history]
        animation.states(
            self.sheet.timeline.bars, [self.sheet.bar_columns(each, fit.names) for each in found]
        )
        for source, name in ((self.sheet.timeline.playhead, "x"), (self.card.lit, "row")):
            animation.reveal(source, 0, **{name: [0.0]})
        self._act(animation, game, np.zeros(len(history)))
        return animation

    def _turn_to(self, *, coupling: bool) -> None:
        self._coupling.layout.visible, self.sheet.timeline.figure.visible = coupling, not coupling

    def _times(self, game: Interaction, until: float | None = None) -> Floats:
        """The moments that the player shows. A stage needs many, so a long game is cut short."""
        if self._stage is None:
            return np.linspace(0, game.duration, min(game.n_frames, _MOST_PLAYHEAD_PLACES) + 1)
        return (
            np.arange(max(int(min(until or game.duration, _MOST_PLAYED_SECONDS) * STAGE_FPS), 2)) / STAGE_FPS
        )

    def _in_time(self, game: Interaction, times: Floats) -> Animation:
        animation = Animation(
            len(times), fps=1 / times[1], label="time", captions=[f"{t:.1f} s" for t in times]
        )
        animation.frames(self.sheet.timeline.playhead, x=times)
        animation.seek(self.sheet.timeline.figure, times)
        self._act(animation, game, times)
        return animation

    def _act(self, animation: Animation, game: Interaction, times: Floats) -> None:
        if self._stage is not None and isinstance(game, FlagGame):
            motion = game[PERFORMER].motion
            assert motion is not None
            poses = poses_at(motion.values, motion.fps, times)
            self._stage.animate(animation, times, poses, game.flags, game[INSTRUCTOR].words)


def _truth(game: Interaction) -> dict[str, Any]:
    """The arguments of ``GameSheet.show`` that draw it, if it is known."""
    if not (isinstance(game, FlagGame) and game.turns):
        return {}
    names = dict(zip(_FLAG_LABELS.tolist(), game.class_names, strict=False))
    return {"truth": recolored(game.truth, _FLAG_LABELS), "truth_names": names}


def _rule_in_play(rules: Sequence[Any], found: Found, times: Floats) -> Ints:
    """At each time, the first rule whose action is under way or has yet to be answered in full; else −1."""
    lit = np.full(len(times), -1)
    for number, rule in reversed(list(enumerate(rules))):
        own, other = found[rule.agent], found[rule.responder]
        answers = other.lengths[other.labels == rule.response]
        wait = rule.lag + (np.median(answers) / other.fps if len(answers) else 0)
        for start, stop in np.column_stack([own.starts, own.stops])[own.labels == rule.action] / own.fps:
            lit[(times >= start) & (times < max(stop, start + wait))] = number
    return lit
