"""Writing a result into a new folder, and that folder into one zip."""

import shutil
import threading
import zipfile
from pathlib import Path

from dynseg_lab.core.fitting import Progress, ProgressCallback
from dynseg_lab.results.result import Result
from dynseg_lab.workbench.reading import Cancelled, in_workbench_terms
from dynseg_lab.workbench.store import Store


def export(
    result: Result,
    code: str,
    store: Store,
    wanted: list[str],
    progress: ProgressCallback,
    cancel: threading.Event,
) -> tuple[Path, list[str]]:
    """Write into a new folder of `store`. A failure leaves no half export.

    Returns:
        The folder, and why some of the `wanted` extras are not in it.
    """
    from dynseg_lab.exporting.files import obstacle, write_results  # Matplotlib loads only when needed

    def watch(step: Progress) -> None:
        if cancel.is_set():
            raise Cancelled("The export was cancelled.")
        progress(step)

    obstacles = {extra: obstacle(extra, result.takes) for extra in wanted}
    folder = store.new_folder("exports")
    try:
        possible = [extra for extra in wanted if not obstacles[extra]]
        written = write_results(folder, result, possible, code=code, progress=watch)
        with zipfile.ZipFile(archive_of(folder), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in written.files:
                archive.write(folder / name, name)
    except BaseException:
        shutil.rmtree(folder)
        raise
    return folder, [in_workbench_terms(reason) for reason in dict.fromkeys(obstacles.values()) if reason]


def archive_of(folder: Path) -> Path:
    """The zip that holds all the other files of an export."""
    return folder / f"dynseg_{folder.name}.zip"
