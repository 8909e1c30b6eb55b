"""CPU time of each reader on a small and a large file, beside the bare library call, as a Markdown table.

"First" includes the reader's imports, in a new process; the other times are the best of three more.
"""

import argparse
import json
import multiprocessing
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from comparison.markdown import print_table, seconds
from comparison.worker import peak_megabytes

import dynseg_lab as dl

PARTS = ["nose", "neck", "left ear", "right ear", "back", "tail base"]
TITLES = [f"{part} {axis}" for part in PARTS for axis in "xyz"]
SMALL = 1000


def walk(n_rows: int) -> np.ndarray:
    return (500 + np.random.default_rng(0).normal(size=(n_rows, 18)).cumsum(axis=0)).round(3)


def pose(n_rows: int) -> np.ndarray:
    """(frames, parts, x y likelihood), with one point in fifty lost."""
    cells = walk(n_rows).reshape(n_rows, -1, 3)
    cells[:, :, 2] = np.where(np.random.default_rng(1).random((n_rows, len(PARTS))) < 0.02, 0.05, 0.98)
    return cells


def dlc_frame(n_rows: int) -> pd.DataFrame:
    levels = [["net"], PARTS, ["x", "y", "likelihood"]]
    columns = pd.MultiIndex.from_product(levels, names=["scorer", "bodyparts", "coords"])
    return pd.DataFrame(pose(n_rows).reshape(n_rows, -1), columns=columns)


def timed_frame(n_rows: int) -> pd.DataFrame:
    return pd.DataFrame(walk(n_rows), pd.Index(np.arange(n_rows) / 100, name="time"), TITLES)


def write_sleap_csv(path: Path, n_rows: int) -> None:
    titles = [f"{part}.{axis}" for part in PARTS for axis in ("x", "y", "score")]
    rows = pd.MultiIndex.from_product([range(n_rows // 2), ["a", "b"]], names=["frame_idx", "track"])
    pd.DataFrame(pose(n_rows).reshape(n_rows, -1), rows.swaplevel(), titles).to_csv(path)


def write_trc(path: Path, n_rows: int) -> None:
    heading = (
        "PathFileType\t4\nDataRate\tUnits\n100\tmm\nFrame#\tTime\t" + "\t\t\t".join(PARTS) + "\t\t\n\t\t"
    )
    heading += "\t".join(f"{axis}{n + 1}" for n in range(len(PARTS)) for axis in "XYZ") + "\n"
    path.write_text(heading + timed_frame(n_rows).reset_index().to_csv(sep="\t", header=False))


def write_bvh(path: Path, n_rows: int) -> None:
    joints = "".join(
        f"JOINT {p}\n{{\nOFFSET 0 1 0\nCHANNELS 3 Zrotation Xrotation Yrotation\n" for p in PARTS
    )
    heading = f"HIERARCHY\n{joints.replace('JOINT', 'ROOT', 1)}{'}' * 6}\n"
    heading += f"MOTION\nFrames: {n_rows}\nFrame Time: 0.01"
    np.savetxt(path, walk(n_rows), "%.3f", header=heading, comments="")


def write_c3d(path: Path, n_rows: int) -> None:
    import ezc3d

    content = ezc3d.c3d()
    content["parameters"]["POINT"]["RATE"]["value"] = [100]
    content["parameters"]["POINT"]["LABELS"]["value"] = PARTS
    content["data"]["points"] = np.insert(walk(n_rows).reshape(n_rows, -1, 3), 3, 1, axis=2).T
    content.write(str(path))


def write_dlc_h5(path: Path, n_rows: int) -> None:
    import h5py

    frame, rows = dlc_frame(n_rows), np.zeros(n_rows, [("index", "i8"), ("values_block_0", "f8", 18)])
    rows["index"], rows["values_block_0"] = frame.index, frame
    with h5py.File(path, "w") as file:
        file["df/table"], file["df"].attrs["pandas_type"] = rows, np.bytes_("frame_table")
        file["df/table"].attrs["values_block_0_kind"] = np.bytes_(pickle.dumps(list(frame.columns), 0))


def write_sleap_h5(path: Path, n_rows: int) -> None:
    import h5py

    cells = pose(n_rows).T[None]
    with h5py.File(path, "w") as file:
        file.update(tracks=cells[:, :2], point_scores=cells[:, 2], node_names=np.array(PARTS, "S"))


def write_mat(path: Path, n_rows: int) -> None:
    from scipy.io import savemat

    savemat(path, {"X": walk(n_rows)})


def write_tiers(path: Path, n_words: int) -> None:
    dl.io.write_segments(path, [dl.Segmentation(np.arange(n_words) + 1, np.arange(n_words) % 9, 2, "words")])


def write_srt(path: Path, n_words: int) -> None:
    stamps = [f"{n // 3600:02}:{n // 60 % 60:02}:{n % 60:02}" for n in range(n_words)]
    path.write_text("".join(f"{n + 1}\n{at},000 --> {at},500\nup\n\n" for n, at in enumerate(stamps)))


def write_whisper(path: Path, n_words: int) -> None:
    words = [{"start": n, "end": n + 0.5, "word": "up"} for n in range(n_words)]
    path.write_text(json.dumps({"segments": [{"start": 0, "end": n_words, "words": words}]}))


def bare(path: Path) -> object:
    """The least that a program can do to get at the file's content."""
    import ezc3d
    import h5py
    import pysubs2
    from praatio import textgrid
    from scipy.io import loadmat

    if path.suffix == ".h5":
        with h5py.File(path) as file:
            return [file[key][()] for key in ("df/table", "tracks", "point_scores") if key in file]
    return {
        ".csv": lambda: pd.read_csv(path, header=2 if path.stem == "dlc" else 0),
        ".trc": lambda: pd.read_csv(path, sep="\t", skiprows=5),
        ".bvh": lambda: np.loadtxt(path, skiprows=29),
        ".xlsx": lambda: pd.read_excel(path, engine="calamine"),
        ".c3d": lambda: ezc3d.c3d(str(path)),
        ".npz": lambda: np.load(path)["X"],
        ".mat": lambda: loadmat(path),
        ".TextGrid": lambda: textgrid.openTextgrid(str(path), False),
        ".eaf": lambda: ElementTree.parse(path),
        ".srt": lambda: pysubs2.load(path),
        ".json": lambda: json.loads(path.read_text()),
    }[path.suffix]()


# The file's name, its rows when large, and what writes it.
FILES: dict[str, tuple[str, int, Callable[[Path, int], object]]] = {
    "CSV": ("plain.csv", 1_000_000, lambda path, n: timed_frame(n).to_csv(path)),
    "DeepLabCut CSV": ("dlc.csv", 200_000, lambda path, n: dlc_frame(n).to_csv(path)),
    "SLEAP CSV, two animals": ("sleap.csv", 200_000, write_sleap_csv),
    "TRC": ("a.trc", 200_000, write_trc),
    "BVH": ("a.bvh", 200_000, write_bvh),
    "XLSX": ("a.xlsx", 20_000, lambda path, n: timed_frame(n).to_excel(path)),
    "C3D": ("a.c3d", 30_000, write_c3d),
    "DeepLabCut HDF5": ("dlc.h5", 1_000_000, write_dlc_h5),
    "SLEAP HDF5": ("sleap.h5", 1_000_000, write_sleap_h5),
    "NPZ": ("a.npz", 1_000_000, lambda path, n: np.savez(path, X=walk(n))),
    "MAT": ("a.mat", 1_000_000, write_mat),
    "TextGrid": ("words.TextGrid", 50_000, write_tiers),
    "ELAN": ("words.eaf", 10_000, write_tiers),
    "SRT": ("words.srt", 50_000, write_srt),
    "Whisper JSON": ("words.json", 50_000, write_whisper),
}


def cpu_seconds(read: Callable[[Path], object], path: Path) -> float:
    started = time.process_time()
    read(path)
    return time.process_time() - started


def measure(path: Path) -> list[str]:
    read = dl.io.read_words if path.stem == "words" else dl.read_recording
    first, peak = cpu_seconds(read, path), peak_megabytes()
    ours, other = np.min([[cpu_seconds(read, path), cpu_seconds(bare, path)] for _ in range(3)], axis=0)
    return [seconds(first), seconds(ours), seconds(other), f"{ours / other:.1f}×", f"{peak:.0f} MB"]


def rows(folder: Path, kinds: list[str]) -> Iterator[list[str]]:
    for kind in kinds:
        name, n_large, write = FILES[kind]
        for n_rows in (SMALL, n_large):
            write(folder / name, n_rows)
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                yield [kind, f"{n_rows:,}", *pool.apply(measure, [folder / name])]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=FILES, action="append")
    with tempfile.TemporaryDirectory() as scratch:
        header = ["File", "Rows", "First", "Again", "Library alone", "Ratio", "Peak memory"]
        print_table("Readers", header, rows(Path(scratch), parser.parse_args().only or list(FILES)))
