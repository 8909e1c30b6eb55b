"""HDS on the synthetic speaker, and on the GRID clips under DYNSEG_LAB_DATA. See docs/hds.md."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from comparison.markdown import print_table
from scipy.spatial import KDTree
from sklearn.cluster import KMeans

import dynseg_lab as dl
from dynseg_lab.metrics import adjusted_mutual_information, frame_error, purity

Labels = list[dl.Segmentation]


def grid_folder() -> Path:
    return Path(os.environ.get("DYNSEG_LAB_DATA", "")).expanduser() / "grid"


def speaker_clips(folder: str) -> list[dl.Recording]:
    """The clips in grid/s1 or grid/others; none if they or their mouth states are not at hand."""
    paths = sorted((grid_folder() / folder).glob("*.mpg"))
    return list(map(dl.read_recording, paths)) if (grid_folder() / "mouth_states.csv").exists() else []


def direction_score(folder: str, clips: list[dl.Recording], found: Labels) -> float:
    """0.5 is chance, and 1 means that no class holds both opening and closing frames."""
    table = pd.read_csv(grid_folder() / "mouth_states.csv")
    files = table.file.str.removeprefix(f"{folder}/").str.removesuffix(".mpg")
    states = np.concatenate([table.state[files == Path(clip.name).stem] for clip in clips])
    shares = pd.crosstab(np.concatenate([one.frame_labels for one in found]), states, normalize="columns")
    return float(shares[["opening", "closing"]].max(axis=1).sum() / 2)


def clip_ami(found: Labels) -> float:
    return adjusted_mutual_information([np.full(one.n_frames, i) for i, one in enumerate(found)], found)


def strange_share(made: dl.Recording, seen: list[dl.Recording], unseen: list[dl.Recording]) -> float:
    """Generated frames that are farther from any seen frame than 99% of real unseen ones are."""
    projection = dl.features.fit_projection(seen, 40)
    real, others, generated = (
        np.vstack([projection.transform(clip.values) for clip in clips]) for clips in (seen, unseen, [made])
    )
    tree = KDTree(real)
    return float(np.mean(tree.query(generated)[0] > np.quantile(tree.query(others)[0], 0.99)))


def liveliness(hds: dl.HDS, made: dl.Recording, seen: list[dl.Recording]) -> float:
    """The mean step of generated lips over that of real ones, in the model's components."""

    def step(clip: dl.Recording) -> float:
        return float(np.linalg.norm(np.diff(hds.encoding_.observations(clip), axis=0), axis=1).mean())

    return step(made) / float(np.mean(list(map(step, seen))))


def k_means(clips: list[dl.Recording], count: int) -> Labels:
    """The baseline: eight components of each clip less its mean, beside 2.5 times their change."""
    projection = dl.features.fit_projection(clips, 8, within=True)
    states = [(x := projection.transform(clip.values)) - x.mean(axis=0) for clip in clips]
    points = [np.hstack([x, 2.5 * np.diff(x, axis=0, prepend=x[:1])]) for x in states]
    model = KMeans(count, n_init=10, random_state=0).fit(np.vstack(points))
    return [dl.Segmentation.from_frame_labels(model.predict(x)) for x in points]


def synthetic() -> None:
    def row(utterance: str) -> list[str]:
        clips = [dl.datasets.synthetic_speaker(utterance, random_state=seed) for seed in range(100, 120)]
        models, count = [dl.HDS().fit(clip) for clip in clips], len(np.unique(clips[0].truth))
        error = np.mean(
            [frame_error(clip, hds.segmentations_) for clip, hds in zip(clips, models, strict=True)]
        )
        baseline = np.mean([frame_error(clip, k_means([clip], count)) for clip in clips])
        hits = sum(hds.n_classes_ == count for hds in models), sum(count in hds.candidates_ for hds in models)
        return [utterance, f"{error:.3f}", f"{baseline:.2f}", *(f"{hit} of {len(clips)}" for hit in hits)]

    header = ["Utterance", "Error", "k-means, given the count", "True count chosen", "It is in `candidates_`"]
    print_table(
        "The synthetic speaker", header, map(row, ("matsui", "mamamama", "a i u e o rest", "a tsu i rest"))
    )


def real(one: list[dl.Recording], several: list[dl.Recording]) -> None:
    speech, rows = [clip.truth for clip in dl.datasets.load_grid()], []
    for title, folder, clips in (("One speaker", "s1", one), ("Five speakers", "others", several)):
        fits = {
            "HDS(5)": dl.HDS(5).fit(clips).segmentations_,
            f"HDS(), which takes {(free := dl.HDS().fit(clips)).n_classes_}": free.segmentations_,
            "HDS(5), learned H": dl.HDS(5, observation="learned").fit(clips).segmentations_,
            "HDS(5), paper": dl.HDS(5, preset="paper").fit(clips).segmentations_,
            "k-means, 5": k_means(clips, 5),
        }
        for name, found in fits.items():
            pure = f"{purity(speech, found):.2f}" if clips is one else ""
            rows.append(
                [title, name, f"{direction_score(folder, clips, found):.2f}", f"{clip_ami(found):.2f}", pure]
            )
    print_table("GRID", ["Clips", "Fit", "Direction", "Clip AMI", "Speech purity"], rows)

    rows = []
    for count in (5, 8, None):
        measures = []
        for unseen in (one[fold::5] for fold in range(5)):
            seen = [clip for clip in one if clip not in unseen]
            made = (hds := dl.HDS(count).fit(seen)).generate(3000)
            new = direction_score("s1", unseen, hds.predict(unseen))
            measures.append((strange_share(made, seen, unseen), liveliness(hds, made, seen), new))
        strange, lively, new = np.transpose(measures)
        rows.append(
            [
                str(count or "chosen"),
                f"{strange.mean():.1%} (at most {strange.max():.1%})",
                f"{lively.mean():.2f}",
                f"{new.mean():.2f}",
            ]
        )
    header = ["Classes", "Strange frames", "Movement against real", "Direction on the other 5 clips"]
    print_table("Fitted to 20 clips, in five folds", header, rows)


if __name__ == "__main__":
    synthetic()
    if clips := speaker_clips("s1"):
        real(clips, speaker_clips("others"))
