"""Reading any supported file as a recording."""

import os
from collections import Counter
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from threading import Event

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError, check_choice, check_count
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.core.limits import check_size
from dynseg_lab.core.recording import Recording, with_shared_truth
from dynseg_lab.inputs.body import NOTE, body_centred, wanders, with_shared_points
from dynseg_lab.inputs.convert import NO_RATE, resample, runs_at
from dynseg_lab.inputs.gaps import check_complete, mend
from dynseg_lab.io.formats import TABLE_SUFFIXES as TABLE_SUFFIXES
from dynseg_lab.io.formats import WORD_SUFFIXES, refuse_unless_video
from dynseg_lab.io.words import labelled

_EACH = "each"
_MOST_THREADS = 4

FilePath = str | os.PathLike[str]


@dataclass(frozen=True)
class _Options:
    """The arguments of `read_recordings` that apply to each file."""

    columns: Sequence[str | int] | None
    fps: float | None
    box: Sequence[float] | str | None
    face: int | None
    labels: FilePath | int | None
    tier: str | None
    individual: str | None
    pose: str | None
    min_confidence: float | None
    part: str | None
    max_gap: int | None = None

    def __post_init__(self) -> None:
        check_choice("pose", self.pose, (None, "body", "arena"))
        check_count("max_gap", self.max_gap, least=0, optional=True)


def read_recording(
    path: FilePath,
    *,
    columns: Sequence[str | int] | None = None,
    fps: float | None = None,
    box: Sequence[float] | str | None = None,
    face: int | None = None,
    labels: FilePath | int | None = None,
    tier: str | None = None,
    individual: str | None = None,
    pose: str | None = None,
    min_confidence: float | None = None,
    part: str | None = None,
) -> Recording:
    """A table, a tracker's or motion capture's file, a video or a folder of images.

    ``.notes`` says how it was read.

    Args:
        columns: For a table, the channels, by name or by position from 0. By default every column of
            numbers but clocks, counters, labels and a tracker's confidence.
        fps: The true rate, if the file has none or a wrong one.
        box: For video, (x, y, width, height) in upright pixels, or "frame" for the whole picture.
            By default the mouth is found.
        face: For video with several faces, which one, counting from 1 at the left. By default the one that
            talks.
        labels: What gives ``.truth``: a column, or a file of intervals as `io.read_words` reads them.
            ``{name}`` in its path stands for the recording's file name without its ending. By default a
            column named ``label``.
        tier: The tier of that file.
        individual: In a file with several animals or people, the one to read. By default all, side by side.
        pose: "body" gives keypoints body-centred, with speed and turning, and "arena" keeps their places.
            By default the values are as tracked, and models centre them if the body wanders.
        min_confidence: The confidence under which a point is lost. By default 0.5 for a likelihood or
            visibility, and 0.2 for a score or confidence.
        part: The sheet, section or array to read, in a file that has several.
    """
    if individual == _EACH:
        raise InputError(f'individual="{_EACH}" gives several recordings. Use dl.read_recordings.')
    options = _Options(columns, fps, box, face, labels, tier, individual, pose, min_confidence, part)
    return _posed(_read(Path(path).expanduser(), options)[0], pose)


def read_recordings(
    paths: FilePath | Iterable[FilePath],
    *,
    columns: Sequence[str | int] | None = None,
    fps: float | None = None,
    box: Sequence[float] | str | None = None,
    face: int | None = None,
    labels: FilePath | int | None = None,
    tier: str | None = None,
    individual: str | None = None,
    pose: str | None = None,
    min_confidence: float | None = None,
    part: str | None = None,
    max_gap: int | None = None,
    progress: ProgressCallback | None = None,
) -> list[Recording]:
    """Several files as `read_recording` reads each, in order, brought to their commonest rate.

    Args:
        individual: Also "each", for a recording of every animal in a file, so that they share their classes.
        max_gap: Fill gaps of up to this many frames and split at longer ones, so that a file can give
            several recordings. By default a gap is an error.
        progress: Called with the percentage read. It may raise to stop the reading.
    """
    options = _Options(columns, fps, box, face, labels, tier, individual, pose, min_confidence, part, max_gap)
    files = [Path(path).expanduser() for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
    if not files:
        raise InputError("No files were given.")
    recordings: list[Recording] = []
    namesakes = Counter(file.name for file in files)
    with closing(_read_in_threads(partial(_read, options=options), files, progress)) as results:
        for file, pieces in zip(files, results, strict=True):
            folder = f"{file.parent.as_posix()}/" * (namesakes[file.name] > 1)
            recordings += [replace(piece, name=folder + piece.name) for piece in pieces]
            check_size("The data", sum(map(len, recordings)), recordings[0].n_channels)
    rates = Counter(sorted(recording.fps for recording in recordings if recording.has_rate))
    rate = rates.most_common(1)[0][0] if rates else NO_RATE
    recordings = [one if runs_at(one, rate) else resample(one, rate)[0] for one in recordings]
    return with_shared_truth([_posed(one, pose) for one in with_shared_points(recordings)])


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


def _read(path: Path, options: _Options, watch: Callable[[float], None] | None = None) -> list[Recording]:
    label_file = _label_file(path, options.labels)
    try:
        if path.suffix.lower() in TABLE_SUFFIXES and not path.is_dir():
            found = _from_table(path, options if label_file is None else replace(options, labels=None))
        else:
            refuse_unless_video(path)
            if options.labels is not None and label_file is None:
                raise InputError(f"{path.name} has no column {options.labels!r}. Give a file as labels=.")
            from dynseg_lab.video.lips import read_video

            found = [
                (read_video(path, box=options.box, face=options.face, fps=options.fps, watch=watch), None)
            ]
        if label_file is not None:
            found = [(labelled(recording, label_file, options.tier), lines) for recording, lines in found]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from error
    if options.max_gap is not None:
        return [piece for recording, _ in found for piece in mend(recording, options.max_gap)]
    for recording, lines in found:
        check_complete(recording, lines)
    return [recording for recording, _ in found]


def _from_table(path: Path, options: _Options) -> list[tuple[Recording, Ints | None]]:
    """Each recording and, where its frames are the file's rows, the line that each is on."""
    from dynseg_lab.inputs.columns import table_as_recording
    from dynseg_lab.inputs.individuals import choose_individual, each_individual
    from dynseg_lab.io.tables import open_table

    labels = os.fspath(options.labels) if isinstance(options.labels, os.PathLike) else options.labels
    tables = [open_table(path, options.part, labels)]
    if options.individual == _EACH:
        tables = each_individual(tables[0])
    elif options.individual is not None:
        tables = [choose_individual(tables[0], options.individual)]
    found = []
    for table in tables:
        recording = table_as_recording(
            table,
            options.columns,
            options.fps,
            labels=labels,
            min_confidence=options.min_confidence,
            max_gap=options.max_gap,
        )
        found.append((recording, table.lines if len(recording) == len(table.cells) else None))
    return found


def _label_file(path: Path, labels: FilePath | int | None) -> Path | None:
    """The file that `labels` names for the recording at `path`, unless it names a column."""
    if labels is None or isinstance(labels, int):
        return None
    file = Path(os.fspath(labels).replace("{name}", path.stem)).expanduser()
    if isinstance(labels, str) and file.suffix.lower() not in TABLE_SUFFIXES | WORD_SUFFIXES:
        return None
    places = [path.parent / file, file] if "{name}" in os.fspath(labels) else [file, path.parent / file]
    return next(filter(Path.exists, places), places[0])


def _posed(recording: Recording, pose: str | None) -> Recording:
    if pose == "body":
        return body_centred(recording)
    if pose == "arena":
        return replace(recording, bodies=())
    return replace(recording, notes=(*recording.notes, NOTE)) if wanders(recording) else recording
