"""Writing a run into a new folder, and that folder into one zip."""

import re
import shutil
import threading
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import dynseg_lab as dl
from dynseg_lab.core.errors import InputError
from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.workbench.runs import Run
from dynseg_lab.workbench.store import Store

Writers = dict[str, Callable[[Path], object]]


def export(
    run: Run,
    class_names: dict[int, str],
    store: Store,
    *,
    movies: bool = False,
    progress: ProgressCallback | None = None,
    cancel: threading.Event | None = None,
) -> Path:
    """Write every format into a new folder of `store`, and return it. A failure leaves no half export."""
    writers = _writers(run, class_names, store) | (_movies(run, class_names) if movies else {})
    folder = store.new_folder("exports")
    try:
        for done, (name, write) in enumerate(writers.items()):
            if cancel is not None and cancel.is_set():
                raise InputError("The export was cancelled.")
            if progress is not None:
                progress(Progress("exporting", done, len(writers)))
            write(folder / name)
        with zipfile.ZipFile(archive_of(folder), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in writers:
                archive.write(folder / name, name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return folder


def archive_of(folder: Path) -> Path:
    """The zip that holds all the other files of an export."""
    return folder / f"dynseg_{folder.name}.zip"


def _writers(run: Run, names: dict[int, str], store: Store) -> Writers:
    takes, found = run.dataset.takes, run.segmentations

    def segments(chosen: slice) -> Callable[[Path], None]:
        starts = [take.start_time for take in takes[chosen]]
        return lambda path: dl.io.write_segments(path, found[chosen], names, start_times=starts)

    writers: Writers = {
        "segments.csv": segments(slice(None)),
        "model.dynseg": run.model.save,
        "report.html": lambda path: dl.plots.write_report(
            path, run.model, run.dataset.given_to(run.model_name)[0], class_names=names or None
        ),
        "reproduce.py": lambda path: path.write_text(run.code(store, names), "utf-8"),
    }
    # Praat and ELAN open one annotation per recording. ELAN counts milliseconds.
    for index, stem in enumerate(_stems(run)):
        for suffix in ["TextGrid", *["eaf"] * (takes[index].fps <= 1000)]:
            writers[f"{stem}.{suffix}"] = segments(slice(index, index + 1))
    return writers


def _movies(run: Run, names: dict[int, str]) -> Writers:
    writers: Writers = {}
    for (index, agent), found in run.found.items():
        video = run.dataset.takes[index].motions.get(agent)
        if video is not None and video.image_shape:
            writers[f"{_stems(run)[index]}.mp4"] = partial(
                dl.plots.write_marked_movie,
                recording=video,
                segmentation=found,
                class_names=names,
                source=run.dataset.videos.get(video),
            )
    return writers


def _stems(run: Run) -> list[str]:
    """A file name for each take that is safe everywhere and cannot be taken for the take's own file."""
    takes = run.dataset.takes
    if len(takes) == 1:
        return ["segments"]
    plain = (re.sub(r"\W+", "_", take.name).strip("_")[:50] for take in takes)
    return [f"segments/{number}_{name}" for number, name in enumerate(plain, 1)]
