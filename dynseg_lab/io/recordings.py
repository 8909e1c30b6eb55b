"""Reading any supported file as a recording."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from threading import Event

from dynseg_lab.core.errors import InputError, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording, with_shared_truth
from dynseg_lab.inputs.convert import NO_RATE, resample, same_rate
from dynseg_lab.inputs.gaps import check_complete, mend

TABLE_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".npy"}

_ADVICE = {
    (".xlsx", ".xls", ".ods", ".numbers"): "is a spreadsheet. Save the sheet as CSV",
    (
        ".npz",
        ".mat",
        ".json",
        ".parquet",
        ".h5",
        ".pkl",
    ): "is in a format that is not read. Save it as CSV or NPY",
    (".textgrid", ".eaf"): "holds words, not movement. Put it in an interaction folder, or use io.read_words",
    (".dynseg",): "is a model. Open it with dl.load",
}
_MOST_THREADS = 4

FilePath = str | os.PathLike[str]


def read_recording(
    path: FilePath,
    *,
    columns: Sequence[str | int] | None = None,
    fps: float | None = None,
    box: Sequence[float] | str | None = None,
) -> Recording:
    """A table (CSV, TSV, whitespace, NPY), a video or a folder of images. ``.notes`` says how it was read.

    Args:
        columns: For a table, the channels, by name or by position from 0. By default every column of
            numbers. A time or frame column is never a channel, and a ``label`` column becomes ``.truth``.
        fps: The true rate, if the file has none or a wrong one.
        box: For video, (x, y, width, height) in upright pixels, or "frame" for the whole picture.
            By default the mouth is found.
    """
    return _read(Path(path).expanduser(), columns, fps, box, None)[0]


def read_recordings(
    paths: FilePath | Iterable[FilePath],
    *,
    columns: Sequence[str | int] | None = None,
    fps: float | None = None,
    box: Sequence[float] | str | None = None,
    max_gap: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[Recording]:
    """Several files as `read_recording` reads each, in order, brought to their commonest rate.

    Args:
        max_gap: Fill gaps of up to this many frames and split at longer ones, so that a file can give
            several recordings. By default a gap is an error.
        progress: Called with the percentage read. It may raise to stop the reading.
    """
    check_count("max_gap", max_gap, least=0, optional=True)
    files = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise InputError("No files were given.")
    recordings: list[Recording] = []
    namesakes = Counter(file.name for file in files)
    read = partial(_read, columns=columns, fps=fps, box=box, max_gap=max_gap)
    with closing(_read_in_threads(read, files, progress)) as results:
        for file, pieces in zip(files, results, strict=True):
            folder = f"{file.parent.as_posix()}/" * (namesakes[file.name] > 1)
            recordings += [replace(piece, name=folder + piece.name) for piece in pieces]
            check_size("The data", sum(map(len, recordings)), recordings[0].n_channels)
    rates = Counter(sorted(recording.fps for recording in recordings if recording.fps != NO_RATE))
    rate = rates.most_common(1)[0][0] if rates else NO_RATE
    return [r if same_rate(r.fps, rate) else resample(r, rate)[0] for r in with_shared_truth(recordings)]


def _read_in_threads(
    read: Callable[..., list[Recording]], files: list[Path], progress: ProgressCallback | None
) -> Generator[list[Recording], None, None]:
    """Each file's recordings, in order. An error or an interrupt stops the other threads within a frame."""
    shares, stopped = [0.0] * len(files), Event()

    def watch(index: int, share: float) -> None:
        if stopped.is_set():
            raise CancelledError
        shares[index] = max(shares[index], share)

    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        tasks = [pool.submit(read, file, watch=partial(watch, index)) for index, file in enumerate(files)]
        for index, task in enumerate(tasks):
            done = False
            while not done:
                if done := bool(wait([task], timeout=0.2).done):
                    shares[index] = 1.0
                if progress is not None:
                    progress(Progress("Reading", int(100 * sum(shares) / len(files)), 100))
            yield task.result()
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)


def _read(
    path: Path,
    columns: Sequence[str | int] | None,
    fps: float | None,
    box: Sequence[float] | str | None,
    max_gap: int | None,
    watch: Callable[[float], None] | None = None,
) -> list[Recording]:
    suffix, lines = "" if path.is_dir() else path.suffix.lower(), None
    for suffixes, advice in _ADVICE.items():
        if suffix in suffixes:
            raise InputError(f"{path.name} {advice}.")
    try:
        if suffix in TABLE_SUFFIXES:
            from dynseg_lab.io.tables import read_table_with_lines

            recording, lines = read_table_with_lines(path, columns, fps)
        else:
            from dynseg_lab.video.lips import read_video

            recording = read_video(path, box=box, fps=fps, watch=watch)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if max_gap is not None:
        return mend(recording, max_gap)
    check_complete(recording, lines)
    return [recording]
