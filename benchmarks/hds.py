"""Accuracy and speed of HDS. Needs the real recordings (see docs/files.md).

python benchmarks/hds.py motion     frame error on mocap6 and CMU subject 86
python benchmarks/hds.py lips       the synthetic speaker, real clips, and H = I against a learned H
python benchmarks/hds.py speed      beside dynamax and hmmlearn, and as the data grows
"""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import dynseg_lab as dl
from dynseg_lab.linear.timescale import coarsen
from dynseg_lab.metrics import frame_error, purity


def error(recordings: list[dl.Recording], *, choose: bool = False, **settings: Any) -> float:
    truth = [recording.truth for recording in recordings]
    n_classes = None if choose else len(np.unique(np.concatenate(truth)))
    return frame_error(truth, dl.HDS(n_classes, **settings).fit(recordings).segmentations_)


def motion() -> None:
    paths = sorted((Path(os.environ["DYNSEG_LAB_DATA"]) / "cmu86").glob("*.csv"))
    fast = [dl.read_recording(path, fps=120) for path in paths]
    whole_blocks = [trial[: len(trial) // 12 * 12] for trial in fast]
    slow = [
        replace(one, values=coarsen(one.values, 12), fps=10, truth=one.truth[6::12]) for one in whole_blocks
    ]
    fits = {
        "mocap6": [dl.datasets.load_mocap6()],
        "cmu86, 10 fps": [[trial] for trial in slow],
        "cmu86, 120 fps": [[trial] for trial in fast],
    }
    settings = {"default": {}, "default, count chosen": {"choose": True}, "paper": {"preset": "paper"}}
    table = {
        name: {row: np.mean([error(group, **given) for group in groups]) for row, given in settings.items()}
        for name, groups in fits.items()
    }
    print(pd.DataFrame(table).round(2))
    shifted = [error([recording[skip:] for recording in fits["mocap6"][0]]) for skip in range(10)]
    print(f"mocap6 less its first 0 to 9 frames: {np.round(shifted, 2)}, mean {np.mean(shifted):.2f}")


def lips() -> None:
    rows = []
    for utterance in ("matsui", "mamamama", "a i u e o rest", "a tsu i rest"):
        for seed in range(50 if utterance == "matsui" else 10):
            clip = dl.datasets.synthetic_speaker(utterance, random_state=seed)
            hds, count = dl.HDS().fit(clip), len(np.unique(clip.truth))
            labels = hds.segmentations_[0].labels[1:].tolist()
            raw = dl.linear.nearest_merge(hds.projection_.transform(clip.values))
            rows.append(
                {
                    "utterance": utterance,
                    "error": frame_error(clip.truth, hds.segmentations_[0]),
                    "repeats agree": labels == labels[: len(labels) // 3] * 3,
                    "count found": hds.n_classes_ == count,
                    "count is a candidate": count in hds.candidates_,
                    "... before re-segmentation": count in raw.candidates(),
                }
            )
    print(pd.DataFrame(rows).groupby("utterance", sort=False).mean().round(3).to_string())
    clips = dl.datasets.load_grid()
    speech = [clip.truth for clip in clips]
    speakers = [dl.datasets.synthetic_speaker(random_state=seed) for seed in range(10)]
    for observation in ("identity", "learned"):
        hds = dl.HDS(5, observation=observation)
        scores, purities = [], []
        for fold in (clips[k::5] for k in range(5)):
            hds.fit([clip for clip in clips if clip not in fold])
            scores.append(hds.score(fold))
            purities.append(purity([clip.truth for clip in fold], hds.predict(fold)))
        found = hds.fit(clips).segmentations_
        sharing = np.bincount(np.concatenate([np.unique(one.labels) for one in found]))
        synthetic = np.mean([error([one], observation=observation) for one in speakers])
        print(f"H {observation}")
        print(f"  held out: nats per frame {np.round(scores, 2)}, mean {np.mean(scores):.2f}")
        print(f"  held out: purity {np.round(purities, 3)}, mean {np.mean(purities):.3f}")
        print(f"  all clips: purity {purity(speech, found):.3f}, clips per class {sharing}")
        print(f"  synthetic frame error {synthetic:.3f}")


def peers(recordings: list[dl.Recording], n_classes: int) -> dict[str, Callable[[], object]]:
    import jax
    from dynamax.hidden_markov_model import LinearAutoregressiveHMM
    from hmmlearn.hmm import GaussianHMM

    values = np.vstack([recording.values for recording in recordings])
    values, lengths = (values - values.mean(axis=0)) / values.std(axis=0), list(map(len, recordings))
    model = LinearAutoregressiveHMM(n_classes, values.shape[1], num_lags=1)
    inputs = model.compute_inputs(values)
    start, properties = model.initialize(jax.random.PRNGKey(0), method="kmeans", emissions=values)
    em = jax.jit(lambda given: model.fit_em(given, properties, values, inputs, num_iters=100, verbose=False))
    return {
        "dynamax AR-HMM, 100 EM steps": lambda: jax.block_until_ready(em(start)),
        "hmmlearn, up to 100 EM steps": lambda: GaussianHMM(
            n_classes, "full", n_iter=100, random_state=0
        ).fit(values, lengths),
    }


def cpu_seconds(run: Callable[[], object]) -> float:
    started = time.process_time()
    run()
    return time.process_time() - started


def speed() -> None:
    recordings = dl.datasets.load_mocap6()
    runs = {"HDS, whole fit": lambda: dl.HDS(12).fit(recordings)} | peers(recordings, 12)
    rounds = pd.DataFrame([{name: cpu_seconds(run) for name, run in runs.items()} for _ in range(6)])
    warm = rounds[1:].median()
    print(pd.DataFrame({"first call": rounds.iloc[0], "warm": warm, "ratio": warm / warm.iloc[0]}).round(2))
    joined = np.vstack([recording.values for recording in recordings])
    for frames in (10_000, 100_000, 1_000_000):
        values = np.resize(joined, (frames, joined.shape[1]))
        values += 0.01 * joined.std(axis=0) * np.random.default_rng(0).normal(size=values.shape)
        print(f"{frames:>9,} frames: {cpu_seconds(lambda values=values: dl.HDS(12).fit(values)):.1f} s")


if __name__ == "__main__":
    commands = {"motion": motion, "lips": lips, "speed": speed}
    for name in sys.argv[1:] or commands:
        commands[name]()
