"""HDS on lips: the synthetic speaker, the GRID clips (see docs/files.md), and H = I against a learned H."""

import numpy as np
import pandas as pd

import dynseg_lab as dl
from dynseg_lab.metrics import frame_error, purity


def error(clip: dl.Recording, observation: str) -> float:
    hds = dl.HDS(len(np.unique(clip.truth)), observation=observation)
    return frame_error(clip, hds.fit(clip).segmentations_)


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
        synthetic = np.mean([error(one, observation) for one in speakers])
        print(f"H {observation}")
        print(f"  held out: nats per frame {np.round(scores, 2)}, mean {np.mean(scores):.2f}")
        print(f"  held out: purity {np.round(purities, 3)}, mean {np.mean(purities):.3f}")
        print(f"  all clips: purity {purity(speech, found):.3f}, clips per class {sharing}")
        print(f"  synthetic frame error {synthetic:.3f}")


if __name__ == "__main__":
    lips()
