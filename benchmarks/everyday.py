"""Wall times of everything around a fit, small and large, as Markdown tables.

"First" is a call's first use in its process, with its imports; "again" is the best of up to three more.
"""

import argparse
import multiprocessing
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import av
import numpy as np
from comparison.markdown import print_table, seconds
from comparison.worker import peak_megabytes
from PIL import Image

import dynseg_lab as dl

FPS = 30
Rows = Iterator[list[str]]


def timed(call: Callable[[], object]) -> float:
    started = time.perf_counter()
    call()
    return time.perf_counter() - started


def first_and_again(call: Callable[[], object]) -> tuple[float, float]:
    first = timed(call)
    return first, min(timed(call) for _ in range(3 if first < 3 else 1))


def beside(ours: Callable[[], object], bare: Callable[[], object]) -> list[str]:
    first, again = first_and_again(ours)
    peak, other = peak_megabytes(), min(first_and_again(bare))
    return [seconds(first), seconds(again), seconds(other), f"{again / other:.1f}×", f"{peak:.0f} MB"]


def in_new_process(call: Callable[..., list], *arguments: object) -> list:
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        return pool.apply(call, arguments)


def write_long_video(path: Path, minutes: float) -> None:
    """The synthetic speaker swaying in a 1080p frame. One utterance is encoded, and its packets repeated."""
    talk, once = dl.datasets.synthetic_video(fps=FPS).images, path.with_name("once.mp4")

    def frame(index: int) -> np.ndarray:
        canvas = Image.new("RGB", (1920, 1080), tuple(talk[0, 0, 0]))
        sway = round(40 * np.sin(2 * np.pi * index / len(talk)))
        canvas.paste(Image.fromarray(talk[index]).resize((900, 900)), (510 + sway, 180))
        return np.asarray(canvas)

    dl.video.write_movie(once, map(frame, range(len(talk))), FPS)
    with av.open(str(path), "w") as long, av.open(str(once)) as template:
        stream = long.add_stream_from_template(template.streams.video[0])
        for lap in range(int(np.ceil(minutes * 60 * FPS / len(talk)))):
            with av.open(str(once)) as short:
                for packet in (packet for packet in short.demux() if packet.size):
                    shift = round(lap * len(talk) / FPS / packet.time_base)
                    packet.pts, packet.dts, packet.stream = packet.pts + shift, packet.dts + shift, stream
                    long.mux(packet)


def decode(paths: Sequence[Path]) -> int:
    """PyAV alone, to RGB."""
    count = 0
    for path in paths:
        to_rgb = av.video.reformatter.VideoReformatter()
        with av.open(str(path)) as container:
            count += sum(1 for frame in container.decode(video=0) if to_rgb.reformat(frame, format="rgb24"))
    return count


def read_beside(paths: Sequence[Path]) -> list[str]:
    return beside(lambda: dl.read_recordings(paths), partial(decode, paths))


def write_table(path: Path, n_rows: int) -> Path:
    recording = dl.datasets.simulate_switching("levels", n_rows)
    channels = np.hstack([recording.values, np.random.default_rng(0).normal(size=(n_rows, 11))])
    header = ",".join(["time", *(f"x{i}" for i in range(16)), "label"])
    rows = np.column_stack([recording.times, channels, recording.truth])
    np.savetxt(path, rows, ["%.1f", *["%.5f"] * 16, "%d"], ",", header=header, comments="")
    return path


def reading(folder: Path, minutes: float) -> Rows:
    write_long_video(folder / "long.mp4", minutes)
    if dl.datasets.grid_is_local():
        yield ["One GRID clip", *in_new_process(read_beside, dl.datasets.grid_paths(1))]
        yield ["25 GRID clips", *in_new_process(read_beside, dl.datasets.grid_paths())]
    yield [f"{60 * minutes:g} s of 1080p", *in_new_process(read_beside, [folder / "long.mp4"])]


def model_calls(kind: str, n_frames: int, folder: Path) -> list[str]:
    if kind == "CoupledGPHSMM":
        data, n_classes = dl.datasets.simulate_flag_games(1, n_commands=n_frames // 28), 9
    elif kind == "HDS, lips":
        clip = dl.datasets.synthetic_speaker()
        data, n_classes = [clip] * max(1, round(n_frames / len(clip))), 5
    else:
        data, n_classes = dl.datasets.simulate_switching("gaits", n_frames), 3
    model = getattr(dl, kind.split(",")[0])(n_classes).fit(data)
    calls = [
        lambda: model.predict(data),
        lambda: model.score(data),
        (lambda: model.generate(n_frames)) if hasattr(model, "generate") else None,
        lambda: model.save(folder / "model.dynseg"),
        lambda: dl.load(folder / "model.dynseg"),
        lambda: dl.plots.write_report(folder / "report.html", model, data),
    ]
    return [" / ".join(map(seconds, first_and_again(call))) if call else "" for call in calls]


def models(folder: Path) -> Rows:
    for kind in ("HDS, lips", "HDS", "GPHSMM", "CoupledGPHSMM"):
        for n_frames in (1000, 10_000 if kind == "HDS, lips" else 100_000):
            yield [kind, f"{n_frames:,}", *in_new_process(model_calls, kind, n_frames, folder)]


def commands(folder: Path) -> Rows:
    write_table(folder / "small.csv", 1000)
    write_table(folder / "large.csv", 100_000)
    dl.video.write_movie(folder / "talk.mp4", dl.datasets.synthetic_video().images, FPS)
    lines = {
        f"python -c '{code}'": ["-c", code] for code in ("import dynseg_lab", "from dynseg_lab import HDS")
    }
    for line in (
        "--help",
        "segment small.csv --classes 4",
        "segment large.csv --classes 4",
        "segment small.csv --classes 4 --method gp-hsmm",
        "segment talk.mp4 --classes 5 --export video",
        "segment talk.mp4 --classes 5",
        "generate dynseg-out --out lips.mp4",
        "generate dynseg-out --out lips.mp4 --frames 3300",
        "generate dynseg-out --out lips.gif",
    ):
        lines[f"dynseg-lab {line}"] = ["-m", "dynseg_lab.cli", *line.split()]
    for title, arguments in lines.items():
        run = partial(
            subprocess.run, [sys.executable, *arguments], cwd=folder, check=True, capture_output=True
        )
        yield [f"`{title}`", seconds(min(first_and_again(run)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["reading", "models", "commands"])
    parser.add_argument("--minutes", type=float, default=1, help="length of the 1080p video")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if given.only in (None, "reading"):
            header = ["Input", "First", "Again", "PyAV alone", "Ratio", "Peak memory"]
            print_table("Reading", header, reading(folder, given.minutes))
        if given.only in (None, "models"):
            header = ["Model", "Frames", "`predict`", "`score`", "`generate`", "`save`", "`load`", "Report"]
            print_table("A fitted model: first / again", header, models(folder))
        if given.only in (None, "commands"):
            print_table("Whole processes", ["Command", "Time"], commands(folder))


if __name__ == "__main__":
    main()
