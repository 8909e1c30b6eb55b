"""Simulated recordings that switch between kinds of movement, with the true class of every frame."""

from collections.abc import Callable

import numpy as np
import scipy.linalg
from numpy.random import Generator

from dynseg_lab.core.arrays import Floats, Ints
from dynseg_lab.core.errors import check_choice, check_count
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording


def _script(rng: Generator, n_frames: int, n_classes: int, usual: float, *, in_turn: bool = False) -> Ints:
    """Frame labels in runs of about `usual` frames. Every class occurs before any occurs again."""
    lengths = np.maximum(2, usual * rng.uniform(0.5, 1.5, int(2 * n_frames / usual) + 1)).astype(np.int64)
    moves = rng.integers(1, n_classes, len(lengths))
    moves[: len(moves) if in_turn else n_classes] = 1
    return np.repeat((np.cumsum(moves) - 1) % n_classes, lengths)[:n_frames]


def _run(matrices: Floats, labels: Ints, drive: Floats) -> Floats:
    states = drive.copy()
    for t in range(1, len(states)):
        states[t] += matrices[labels[t]] @ states[t - 1]
    return states


def _turning(rng: Generator, n_classes: int, size: int) -> Floats:
    spins = rng.normal(size=(n_classes, size, size))
    spins -= spins.transpose(0, 2, 1)
    angles = rng.uniform(0.2, 0.9, n_classes) / np.linalg.norm(spins, 2, axis=(1, 2))
    return 0.95 * scipy.linalg.expm(spins * angles[:, None, None])


def _drifting(rng: Generator, shape: tuple[int, ...], frames: float) -> Floats:
    """Noise of variance 1 that takes about `frames` to change."""
    from scipy.signal import lfilter

    keep = np.exp(-1 / frames)
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], rng.normal(size=shape), axis=0)


def _rotations(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels, size = _script(rng, n_frames, 4, 30), int(rng.integers(3, 9))
    return _run(_turning(rng, 4, size), labels, rng.normal(size=(n_frames, size))), labels


def _noisy_rotations(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 3, 80)
    states = _run(_turning(rng, 3, 4), labels, rng.normal(size=(n_frames, 4)))
    return states @ rng.normal(size=(4, 8)) + 2 * rng.normal(size=(n_frames, 8)), labels


def _glitches(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    states, labels = _rotations(rng, n_frames)
    spoilt = rng.random(states.shape) < 0.02 / states.shape[1]
    return states + spoilt * 6 * states.std() * rng.normal(size=states.shape), labels


def _decays(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels, size = _script(rng, n_frames, 5, rng.choice([6, 12, 24])), int(rng.integers(3, 9))
    drive = 0.25 * rng.normal(size=(5, size))[labels] + 0.03 * rng.normal(size=(n_frames, size))
    return _run(np.tile(0.75 * np.eye(size), (5, 1, 1)), labels, drive), labels


def _levels(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 4, 50)
    return rng.normal(size=(4, 5))[labels] + rng.normal(size=(n_frames, 5)), labels


def _tremors(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 3, 100)
    channels = []
    for _ in range(3):
        angles = rng.permutation([0.3, 0.6, 1.0]) * rng.uniform(0.8, 1.2)
        matrices = np.array([[[2 * 0.95 * np.cos(angle), -(0.95**2)], [1, 0]] for angle in angles])
        pushes = np.sin(angles)[labels] * rng.normal(size=n_frames)  # the same amplitude at each pitch
        channels.append(_run(matrices, labels, np.outer(pushes, [1, 0]))[:, 0])
    return np.column_stack(channels), labels


def _dance(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = np.array([0, 1, 0, 2])[_script(rng, n_frames, 4, 36, in_turn=True)]
    course = np.cumsum(np.array([0, 0.15, -0.15])[labels] + 0.05 * _drifting(rng, (n_frames,), 3))
    waggle = 0.25 * (labels == 0) * np.sin(np.cumsum(rng.normal(2.4, 0.5, n_frames)))
    heading = course + waggle + 0.04 * rng.standard_t(4, n_frames)
    speed = np.array([0.8, 1, 1])[labels] * (1 + 0.3 * _drifting(rng, (n_frames,), 5))
    steps = speed[:, None] * np.column_stack([np.cos(course), np.sin(course)])
    place = _run(0.995 * np.eye(2)[None], 0 * labels, steps) + 0.25 * rng.normal(size=steps.shape)
    return np.column_stack([place, np.cos(heading), np.sin(heading)]), labels


def _foraging(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 3, 30)
    heading = np.cumsum(np.array([2, 0.9, 0.15])[labels] * rng.normal(size=n_frames))
    speed = np.array([0.1, 1, 2])[labels] * rng.gamma(6, 1 / 6, n_frames)
    steps = speed[:, None] * np.column_stack([np.cos(heading), np.sin(heading)])
    return steps.cumsum(axis=0) + 0.05 * rng.normal(size=steps.shape), labels


def _cycles(rng: Generator, labels: Ints, periods: Floats, size: int, n_harmonics: int) -> Floats:
    """Each class repeats its own wave form, never quite at the same pace or size."""
    n_frames, orders = len(labels), np.arange(1, n_harmonics + 1)
    pace = 1 + 0.08 * _drifting(rng, (n_frames,), 2 * periods.mean())
    phases = np.cumsum(2 * np.pi * pace / periods[labels])[:, None] * orders
    waves = np.hstack([np.cos(phases) / orders**1.5, np.sin(phases) / orders**1.5])
    shapes = rng.normal(size=(len(periods), size, 2 * n_harmonics)) * rng.random((len(periods), size, 1))
    gains = 1 + 0.15 * _drifting(rng, (n_frames, size), periods.mean())
    return gains * np.einsum("tij,tj->ti", shapes[labels], waves)


def _wearable(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 6, 700)
    vigour = rng.permutation([0.01, 0.02, 0.5, 0.6, 0.7, 1.5])[labels, None]
    gravity = np.hstack([0.5 * rng.normal(size=(6, 3)), np.zeros((6, 3))])[labels]
    gravity += 0.03 * _drifting(rng, gravity.shape, 300)
    shaking = _cycles(rng, labels, rng.uniform(25, 60, 6), 6, 6) + 0.15 * rng.standard_t(3, gravity.shape)
    return gravity + vigour * shaking + 0.01 * rng.normal(size=gravity.shape), labels


def _gaits(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    labels = _script(rng, n_frames, 3, 50)
    return _cycles(rng, labels, rng.uniform(10, 25, 3), 3, 3) + 0.1 * rng.normal(size=(n_frames, 3)), labels


def _exercises(rng: Generator, n_frames: int) -> tuple[Floats, Ints]:
    from scipy.ndimage import gaussian_filter1d

    labels = _script(rng, n_frames, 6, 900)
    poses = 0.7 * rng.normal(size=(6, 6))[labels] + 0.15 * _drifting(rng, (n_frames, 6), 400)
    joints = poses + _cycles(rng, labels, rng.uniform(100, 260, 6), 6, 3)
    return gaussian_filter1d(joints, 8, axis=0) + 0.002 * rng.normal(size=joints.shape), labels


# The simulator, its frame rate and its usual number of frames.
_KINDS: dict[str, tuple[Callable[[Generator, int], tuple[Floats, Ints]], float, int]] = {
    "rotations": (_rotations, 30, 2000),
    "noisy rotations": (_noisy_rotations, 30, 2000),
    "glitches": (_glitches, 30, 2000),
    "decays": (_decays, 30, 1000),
    "levels": (_levels, 10, 1500),
    "tremors": (_tremors, 100, 3000),
    "dance": (_dance, 30, 1000),
    "foraging": (_foraging, 30, 2000),
    "gaits": (_gaits, 50, 2000),
    "wearable": (_wearable, 50, 10_000),
    "exercises": (_exercises, 120, 10_000),
}
SWITCHING_KINDS = tuple(_KINDS)


def simulate_switching(
    kind: str = "rotations", n_frames: int | None = None, *, random_state: int | None = 0
) -> Recording:
    """A recording that switches between classes, with the class of each frame in ``.truth``.

    Args:
        kind: One of `SWITCHING_KINDS`.

            - "rotations": linear systems around one centre, a second each.
            - "noisy rotations": such systems, hidden behind eight noisy sensors.
            - "glitches": such systems, with a wild reading in one frame of fifty.
            - "decays": pulls toward five poses, as short as six frames.
            - "levels": five means under white noise, with no dynamics.
            - "tremors": resonances that differ only in pitch, which no single frame shows.
            - "dance": an insect's place and heading as it waggles, turns left and turns right.
            - "foraging": an animal's track as it rests, searches and travels.
            - "gaits": an accelerometer's cycles, changing every second.
            - "wearable": accelerometer and gyroscope over two postures and four long activities.
            - "exercises": smooth joint angles at 120 fps.
        n_frames: None gives each class time to recur.
        random_state: Draws the classes themselves as well as their order and the noise.
    """
    check_choice("kind", kind, SWITCHING_KINDS)
    check_count("n_frames", n_frames, least=2, optional=True)
    check_count("random_state", random_state, least=0, optional=True)
    simulate, fps, usual_frames = _KINDS[kind]
    check_size("The simulated recording", n_frames or usual_frames, 8)
    values, labels = simulate(np.random.default_rng(random_state), n_frames or usual_frames)
    return Recording(values, fps, name=kind, truth=labels)
