"""Reading video, beside bare decoding: a long 1080p file, and the GRID clips if they are at hand.

python benchmarks/video.py [--minutes 5]
"""

import argparse
import multiprocessing
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import av
import numpy as np
from PIL import Image

import dynseg_lab as dl

FPS = 30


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


def read(paths: Sequence[Path]) -> int:
    return sum(map(len, dl.read_recordings(paths)))


def measure(job: Callable[[Sequence[Path]], int], paths: Sequence[Path]) -> str:
    if job is read:  # Imports and the compiled kernel are loaded before the clock starts.
        dl.video.read_video(dl.datasets.synthetic_video("a", 1, fps=10).images)
    wall, cpu = time.perf_counter(), time.process_time()
    frames = job(paths)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return f"{job.__name__:<7}{frames:>6} frames {wall:6.1f} s wall {cpu:6.1f} s CPU {peak:6.0f} MB peak"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=5, help="length of the 1080p video")
    minutes = parser.parse_args().minutes
    fresh_processes = multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1)
    with tempfile.TemporaryDirectory() as folder, fresh_processes as pool:
        long = Path(folder) / "long.mp4"
        pool.apply(write_long_video, (long, minutes))
        cases = {"25 GRID clips": dl.datasets.grid_paths()} if dl.datasets.grid_is_local() else {}
        for title, paths in (cases | {f"{minutes:g} minutes of 1080p": [long]}).items():
            for job in (decode, read):
                print(f"{title:<20}", pool.apply(measure, (job, paths)), flush=True)


if __name__ == "__main__":
    main()
