"""The parts of `gp_hsmm.py` on motion with motion, on chance, and on what each proposer of actions earns."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from sklearn.cluster import KMeans

import dynseg_lab as dl
from dynseg_lab.datasets import MIME_RULES, simulate_flag_games, simulate_mimes
from dynseg_lab.metrics import frame_error
from dynseg_lab.search.actions import reading

MIMES: list[dict[str, Any]] = [
    {},
    {"noise": 0.1},
    {"fps": 30, "lag": 0.3},
    {"pause": 0.7},
    {"n_games": 1, "n_turns": 24},
]


def true_labels(games: list[dl.Interaction], agent: str) -> tuple[np.ndarray, np.ndarray]:
    """The names of the true classes, and each frame's. Files number their labels in their own ways."""
    motions = [game[agent].motion for game in games]
    return np.unique(np.concatenate([np.array(m.truth_names)[m.truth] for m in motions]), return_inverse=True)


def found_labels(model: dl.CoupledGPHSMM, agent: str) -> np.ndarray:
    return np.concatenate([found[agent].frame_labels for found in model.segmentations_])


def error(model: dl.CoupledGPHSMM, games: list[dl.Interaction]) -> float:
    return float(
        np.mean([frame_error(true_labels(games, a)[1], found_labels(model, a)) for a in model.agents_])
    )


def k_means_error(games: list[dl.Interaction]) -> float:
    errors = []
    for agent in games[0].names:
        names, truth = true_labels(games, agent)
        values = np.vstack([game[agent].motion.values for game in games])
        errors.append(
            frame_error(
                truth, KMeans(len(names), n_init=5, random_state=0).fit_predict(values / values.std(axis=0))
            )
        )
    return float(np.mean(errors))


def mime_is_solved(model: dl.CoupledGPHSMM, games: list[dl.Interaction], lag: float) -> bool:
    def gesture(agent: str, c: int) -> str:
        names, truth = true_labels(games, agent)
        return names[np.bincount(truth[found_labels(model, agent) == c]).argmax()]

    rules = model.rules()
    table = sorted(
        (r.agent, gesture(r.agent, r.action), gesture(r.responder, r.response)) for r in rules.itertuples()
    )
    return (
        table == sorted(("leader", *rule) for rule in MIME_RULES.items())
        and (abs(rules.lag - lag) < 0.25).all()
    )


def pointing(data: Path) -> list[dl.Interaction]:
    return [dl.read_interaction(folder) for folder in sorted((data / "pairs" / "pointing").iterdir())]


def pairs(data: Path, n_seeds: int) -> None:
    print("| Mimes | Solved | Frame error | k-means |\n|---|---|---|---|")
    for changes in MIMES:
        rows = []
        for seed in range(n_seeds):
            games = simulate_mimes(random_state=seed, **changes)
            model = dl.CoupledGPHSMM(9, random_state=seed).fit(games)
            rows.append(
                [
                    mime_is_solved(model, games, changes.get("lag", 0.6)),
                    error(model, games),
                    k_means_error(games),
                ]
            )
        solved, ours, baseline = np.mean(rows, axis=0)
        print(
            f"| {changes} | {round(solved * n_seeds)} of {n_seeds} | {ours:.2f} | {baseline:.2f} |",
            flush=True,
        )
    print(
        "\n| Pair | Classes asked | Coupling | Classes | Frame error | k-means | Runs | Rules | Longest lag |"
    )
    real = {"pointing": pointing(data), "fist bump": [dl.read_interaction(data / "pairs" / "fist-bump")]}
    for name, count in (("pointing", 10), ("pointing", None), ("fist bump", None)):
        for coupling in (True, False):
            games = real[name]
            models = [dl.CoupledGPHSMM(count, coupling=coupling, random_state=s).fit(games) for s in range(5)]
            runs = [int(np.count_nonzero(np.diff(found_labels(models[0], a)))) + 1 for a in games[0].names]
            errors = f"{np.mean([error(model, games) for model in models]):.3f} | {k_means_error(games):.2f}"
            rules = f"{[len(m.rules()) for m in models]} | {max(m.rules().lag.max() for m in models):.2f}"
            print(f"| {name} | {count} | {coupling} | {models[0].n_classes_} | {errors} | {runs} | {rules} |")


def side_by_side(first: dl.Agent, second: dl.Agent, n_frames: int, fps: float) -> dl.Interaction:
    def cut(agent: dl.Agent, name: str) -> dl.Agent:
        words = [word for word in agent.words if word.stop < n_frames / fps]
        return dl.Agent(name, agent.motion and replace(agent.motion[:n_frames], fps=fps), words)

    return dl.Interaction([cut(first, "one"), cut(second, "other")])


def strangers(data: Path, n_seeds: int) -> None:
    def simulated(simulate: Callable[..., list[Any]], seed: int, **settings: Any) -> list[dl.Interaction]:
        ones, others = (simulate(random_state=s, **settings) for s in (seed, seed + 1000))
        both = zip(ones, others, strict=True)
        return [side_by_side(a.agents[0], b.agents[1], min(len(a), len(b)), a.fps) for a, b in both]

    arms, phones = dl.datasets.load_fist_bump(), dl.read_recordings(sorted((data / "hapt").glob("*.csv")))

    def arm_and_phone(seed: int) -> list[dl.Interaction]:
        phone = phones[seed % len(phones)]
        first = np.random.default_rng(seed).integers(len(phone) - len(arms))
        return [side_by_side(arms.agents[seed % 2], dl.Agent("phone", phone[first:]), len(arms), arms.fps)]

    cases = {
        "One flag game of 12 commands": lambda s: simulated(simulate_flag_games, s, n_games=1),
        "Four flag games of 6 commands": lambda s: simulated(simulate_flag_games, s, n_commands=6),
        "One game with one flag": lambda s: simulated(simulate_flag_games, s, n_games=1, flags=1),
        "One mime": lambda s: simulated(simulate_mimes, s, n_games=1),
        "A real arm and a real phone": arm_and_phone,
    }
    for name, make in cases.items():
        found = sum(
            len(dl.CoupledGPHSMM(9, random_state=s).fit(make(s)).rules(0)) > 0 for s in range(n_seeds)
        )
        print(f"| {name} | {found} of {n_seeds} |", flush=True)


def shapes(seed: int) -> list[dl.Recording]:
    """Eight shapes of 15 to 25 frames in random order, with jumps between them."""
    rng = np.random.default_rng(seed)
    curves = np.sin(
        rng.uniform(2, 9, (8, 1, 4)) * np.linspace(0, 1, 25)[:, None] + rng.uniform(0, 6, (8, 1, 4))
    )
    classes, lengths = rng.integers(8, size=100), rng.integers(15, 26, 100)
    values = np.vstack([curves[c, :n] for c, n in zip(classes, lengths, strict=True)])
    return [dl.Recording(values + 0.2 * rng.normal(size=values.shape), truth=np.repeat(classes, lengths))]


def proposers(n_seeds: int) -> None:
    def flags(seed: int) -> list[dl.Recording]:
        games = simulate_flag_games(random_state=seed)
        return [replace(g["performer"].motion, truth=g.truth["performer"].frame_labels) for g in games]

    def single(recordings: list[dl.Recording]) -> float:
        count = len(np.unique(np.concatenate([own.truth for own in recordings])))
        return frame_error(recordings, dl.GPHSMM(count).fit(recordings).segmentations_)

    cases = {
        "shapes": lambda s: single(shapes(s)),
        "flags": lambda s: single(flags(s)),
        "mime": lambda s: single([game["leader"].motion for game in simulate_mimes(random_state=s)]),
    }
    for case in cases.values():
        case(0)  # Loads the kernels.
    print(f"| Without | {' | '.join(cases)} |")
    for name in (None, "cut_at_jumps", "cut_at_pauses", "cut_at_home"):
        removal = mock.patch.object(reading, name, return_value=None) if name else nullcontext()
        with removal:
            cells = []
            for case in cases.values():
                started, mean = time.process_time(), np.mean([case(seed) for seed in range(n_seeds)])
                cells.append(f"{mean:.2f} in {(time.process_time() - started) / n_seeds:.2f} s")
        print(f"| {name or 'nothing'} | {' | '.join(cells)} |", flush=True)
