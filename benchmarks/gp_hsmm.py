"""The figures of docs/gp-hsmm.md. Times are CPU seconds on one thread, with the kernels compiled.

    python benchmarks/gp_hsmm.py speed YARDSTICK.py   one chain, and the flag game, against a baseline
    python benchmarks/gp_hsmm.py games [FOLDER...]    how often the flag game is solved
    python benchmarks/gp_hsmm.py coupling             coupled against uncoupled
    python benchmarks/gp_hsmm.py pairs DATA           mimes, and the real pairs in that data folder
    python benchmarks/gp_hsmm.py strangers DATA       how often unrelated agents get a rule
    python benchmarks/gp_hsmm.py proposers            frame errors without each proposer of actions

The baseline is a Python file with ``workload(n_recordings)`` and ``sweeps(recordings)``: ten Gibbs sweeps
with 11 classes of 15 to 30 frames. A folder of games holds one folder per game, from `write_flag_game`.
"""

import argparse
import runpy
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import two_movers
from threadpoolctl import threadpool_limits

import dynseg_lab as dl
from dynseg_lab.datasets import FlagGame, read_flag_game, score_flag_fit, simulate_flag_games

GAMES: list[dict[str, Any]] = [
    {},
    {"fps": 15, "instants": True, "language": "ja"},
    {"fps": 30},
    {"fps": 60},
    {"flags": 3},
    {"lag": 2.0},
    {"move_seconds": 2.5, "lag": 1.2},
    {"n_games": 1, "n_commands": 48},
    {"rules": "opposite"},
    {"mistakes": 0.15},
    {"pause": 0.2},
    {"noise": 0.1},
]
CONDITIONS = [(0.02, 0), (0.2, 0), (0.4, 0), (0.6, 0), (0.8, 0), (1.1, 0)]
CONDITIONS += [(0.02, 0.1), (0.02, 0.2), (0.02, 0.3), (0.6, 0.2)]


def seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def race(title: str, ours: Callable[[], object], baseline: Callable[[], object], rounds: int) -> None:
    """Alternate the two, so that a busy machine slows both alike."""
    times = np.array([(seconds(ours), seconds(baseline)) for _ in range(rounds + 1)])[1:]
    own, other = np.median(times, axis=0)
    print(f"{title}: {own:.3f} s against {other:.3f} s, {np.median(times[:, 1] / times[:, 0]):.2f}× as fast")


def speed(path: Path) -> None:
    yardstick = runpy.run_path(str(path))
    chain = partial(dl.GPHSMM, 11, min_length=15, max_length=30, n_sweeps=10, n_restarts=1, n_jobs=1)
    for n_recordings, rounds in ((15, 15), (240, 3)):
        data = yardstick["workload"](n_recordings)
        for preset in ("default", "paper"):
            title = f"{sum(map(len, data)):,} frames, {preset}"
            race(title, partial(chain(preset=preset).fit, data), partial(yardstick["sweeps"], data), rounds)
    small = partial(yardstick["sweeps"], yardstick["workload"](15))
    for fps in (10, 15, 60):
        fit = partial(dl.CoupledGPHSMM(9).fit, simulate_flag_games(fps=fps))
        race(f"flag game at {fps} fps, against the small workload", fit, small, 5)


def games(folders: list[Path], n_seeds: int) -> None:
    def report(title: str, make: Callable[[int], list[FlagGame]], **settings: Any) -> None:
        scores = []
        for seed in range(n_seeds):
            played = make(seed)
            model = dl.CoupledGPHSMM(1 + 4 * len(played[0].flags), random_state=seed, **settings)
            scores.append(score_flag_fit(model.fit(played), played))
        solved, answers = sum(s.solved for s in scores), np.mean([s.answers for s in scores])
        print(f"| {title} | {solved} of {n_seeds} | {max(s.lag_error for s in scores):.2f} | {answers:.2f} |")

    print("| Games | Solved | Worst lag error, s | Right answers |\n|---|---|---|---|")
    for folder in folders:
        recorded = [read_flag_game(game) for game in sorted(folder.iterdir()) if game.is_dir()]
        report(folder.name, lambda _, recorded=recorded: recorded)
    for changes in GAMES:
        title = ", ".join(f"{name}={value!r}" for name, value in changes.items()) or "defaults"
        report(title, lambda seed, changes=changes: simulate_flag_games(random_state=seed, **changes))
    for settings in ({"start": "random"}, {"preset": "paper"}):
        report(f"defaults, model with {settings}", lambda s: simulate_flag_games(random_state=s), **settings)


def word_ceiling(played: list[FlagGame]) -> float:
    """The share of commands that words alone can give, to a reader who knows the true phrases."""
    shares = []
    for game in played:
        texts = [word.text for word in game["instructor"].words]
        for turn, *heard in zip(game.turns, texts[::2], texts[1::2], strict=True):
            matches = {command: sum(np.equal(heard, phrase)) for command, phrase in game.phrases.items()}
            best = [command for command, count in matches.items() if count == max(matches.values())]
            shares.append((turn.command in best) / len(best))
    return float(np.mean(shares))


def coupling(n_seeds: int) -> None:
    print(
        "| Noise | Misheard | Commands, uncoupled | coupled | Words' limit | Movements, uncoupled | coupled |"
    )
    print("|---" * 7 + "|")
    for noise, misheard in CONDITIONS:
        rows = []
        for seed in range(n_seeds):
            played = simulate_flag_games(noise=noise, misheard=misheard, random_state=seed)
            models = [dl.CoupledGPHSMM(9, coupling=on, random_state=seed).fit(played) for on in (False, True)]
            off, on = (score_flag_fit(model, played) for model in models)
            rows.append([off.commands, on.commands, word_ceiling(played), off.movements, on.movements])
        cells = [f"{column.mean():.2f} ± {column.std():.2f}" for column in np.transpose(rows)]
        print(f"| {noise} | {misheard} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("what", choices=["speed", "games", "coupling", "pairs", "strangers", "proposers"])
    parser.add_argument("paths", nargs="*", type=Path)
    parser.add_argument("--seeds", type=int, default=20)
    given = parser.parse_args()
    if given.what not in ("games", "coupling", "proposers") and not given.paths:
        parser.error(f"{given.what} needs a path")
    with threadpool_limits(1):
        {
            "speed": lambda: speed(given.paths[0]),
            "games": lambda: games(given.paths, given.seeds),
            "coupling": lambda: coupling(given.seeds),
            "pairs": lambda: two_movers.pairs(given.paths[0], given.seeds),
            "strangers": lambda: two_movers.strangers(given.paths[0], given.seeds),
            "proposers": lambda: two_movers.proposers(given.seeds),
        }[given.what]()


if __name__ == "__main__":
    main()
