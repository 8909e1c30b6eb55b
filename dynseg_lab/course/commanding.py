"""A game in which the reader is the instructor and a fitted model is the performer."""

from dataclasses import dataclass, replace

import numpy as np

from dynseg_lab.core.agents import Agent, Word
from dynseg_lab.core.arrays import Floats
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.datasets.flag_game import INSTRUCTOR, PERFORMER, FlagGame
from dynseg_lab.models.coupled import CoupledGPHSMM, Reply

_KEPT_TURNS, _SAYING, _BREATH, _LEAST_SECONDS = 8, 0.9, 0.7, 10
# A flag is up at a height of 1 and down at 0, give or take this much.
_NEAR = 0.2


@dataclass(frozen=True, eq=False)
class _Turn:
    words: list[str]
    reply: Reply
    motion: Floats


class Commander:
    """Passes commands to `model`, and keeps the last few turns. `pattern` is a game that it learned."""

    def __init__(self, model: CoupledGPHSMM, pattern: FlagGame) -> None:
        self._model, self._pattern = model, pattern
        self._turns: list[_Turn] = []

    @property
    def pose(self) -> Floats:
        """Where the performer stands now."""
        return self._turns[-1].motion[-1] if self._turns else self._pattern.pose()

    def command(self, text: str) -> str:
        """Say `text`. Returns what the model made of it, and whether that follows the game's rules."""
        model, before = self._model, self.pose
        phrasing = model.encoders_[model.agents_.index(INSTRUCTOR)].phrasing
        assert phrasing is not None
        words = phrasing.read(text)[0]
        try:
            reply = model.interpret(text, speaker=INSTRUCTOR)
        except InputError as error:
            if words:
                raise InputError("This model has found no commands: each class is mostly silence.") from error
            raise
        motion = model.respond(text, before, speaker=INSTRUCTOR).values
        self._turns = [*self._turns, _Turn(words, reply, motion)][-_KEPT_TURNS:]
        said, done = model.names_for(INSTRUCTOR), model.names_for(PERFORMER)
        answer = "knows no answer" if reply.response is None else f"answers: {done[reply.response]}"
        unknown = "".join(f"“{word}” is new to it. " for word in reply.unknown)
        verdict = self._verdict(words, before)
        return f"{unknown}The model hears {said[reply.action]} and {answer}.{verdict}"

    def game(self) -> tuple[FlagGame, dict[str, Segmentation], tuple[float, float]]:
        """The turns as a game, each agent's classes in it, and the last turn's start and stop in seconds."""
        fps = self._pattern.fps
        saying, breath = round(_SAYING * fps), round(_BREATH * fps)
        lags = [round(turn.reply.lag * fps) for turn in self._turns]
        lengths = [
            max(saying, lag + len(t.motion)) + breath for t, lag in zip(self._turns, lags, strict=True)
        ]
        starts = np.cumsum([round(0.2 * fps), *lengths])
        n_frames = max(starts[-1], round(_LEAST_SECONDS * fps))
        values = np.tile(self._turns[0].motion[0] if self._turns else self.pose, (n_frames, 1))
        said, done = np.full((2, n_frames), -1)
        words: list[Word] = []
        for turn, start, lag in zip(self._turns, starts, lags, strict=False):
            edges = (start + np.linspace(0, saying, len(turn.words) + 1)) / fps
            words += map(Word, edges, edges[1:], turn.words)
            moving = slice(start + lag, start + lag + len(turn.motion))
            values[moving], values[moving.stop :] = turn.motion, turn.motion[-1]
            said[start : start + saying] = turn.reply.action
            done[moving] = -1 if turn.reply.response is None else turn.reply.response
        watched = self._pattern[PERFORMER].motion
        assert watched is not None
        motion = replace(watched, values=values)
        agents = Agent(INSTRUCTOR, words=tuple(words)), Agent(PERFORMER, motion)
        found = {
            name: Segmentation.from_frame_labels(row, fps)
            for name, row in ((INSTRUCTOR, said), (PERFORMER, done))
        }
        last = (starts[-2] / fps - 0.1, starts[-1] / fps) if self._turns else (0.0, 0.2)
        return replace(self._pattern, agents=agents, turns=(), name="your game"), found, last

    def _verdict(self, words: list[str], before: Floats) -> str:
        game = self._pattern
        command = next(
            (name for name, phrase in game.phrases.items() if sorted(phrase) == sorted(words)), None
        )
        if command is None:
            return ""
        flag, way = game.rules[command].split()
        place, goal = game.flags.index(flag), float(way == "up")
        start, end = before[1::2], self.pose[1::2]
        moved = [name for k, name in enumerate(game.flags) if k != place and abs(end[k] - start[k]) > _NEAR]
        halfway = [name for name, height in zip(game.flags, end, strict=True) if _NEAR < height < 1 - _NEAR]
        if halfway:
            return f" ✗ The rule is {flag} {way}, but {halfway[0]} is left at half mast."
        if moved or abs(end[place] - goal) > _NEAR:
            return f" ✗ The rule is {flag} {way}, and nothing else."
        already = " It was there already." * bool(abs(start[place] - goal) <= _NEAR)
        return f" ✓ The rule is {flag} {way}.{already}"
