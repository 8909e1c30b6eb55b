"""Which files are read as what, by their endings, and what to do with the others."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

from dynseg_lab.core.errors import InputError

TEXT_SUFFIXES = {".csv", ".tsv", ".txt", ".tab", ".dat", ".trc", ".mot", ".sto"}
SHEET_SUFFIXES = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
HDF5_SUFFIXES = {".h5", ".hdf5", ".hdf"}
TABLE_SUFFIXES = TEXT_SUFFIXES | SHEET_SUFFIXES | HDF5_SUFFIXES | {".npy", ".npz", ".mat", ".c3d", ".bvh"}
WORD_SUFFIXES = {".textgrid", ".eaf", ".srt", ".vtt", ".json", ".align"}

_AS_CSV = "Save it as CSV, with a row for each frame"
_REFUSALS = {
    ".textgrid .eaf .srt .vtt .align": (
        "holds words or labels, not movement. Give it as labels=, put it in an interaction folder, or use "
        "io.read_words"
    ),
    ".json .jsonl": f"is JSON, which is read only as Whisper's words, by io.read_words. {_AS_CSV}",
    ".dynseg": "is a model. Open it with dl.load",
    ".slp": "is a SLEAP project. In SLEAP, choose File > Export Analysis HDF5 or CSV",
    ".pkl .pickle .pt .pth .joblib": f"is a pickle, which could run code and is never opened. {_AS_CSV}",
    ".parquet .feather .arrow": "is an Arrow table. Fit it as a pandas DataFrame, or save it as CSV",
    ".nwb .nc": f"is an NWB or netCDF data set. Load it with its own library. {_AS_CSV}",
    ".rds .rda .rdata .sav .dta": f"is a statistics program's own file. {_AS_CSV}",
    ".numbers": "is a Numbers spreadsheet. Export it as CSV or XLSX",
    ".tak": "is a Motive take. In Motive, export the tracking data as CSV or C3D",
    ".qtm": "is a Qualisys measurement. In QTM, export it as TSV or C3D",
    ".x1d .x2d .enf": "is a raw file of Vicon Nexus. Export the trial as C3D or CSV",
    ".mvn .mvnx": "is an Xsens MVN recording. In MVN, export it as BVH, C3D or XLSX",
    ".mtb": "is an Xsens log. In MT Manager, export it as text",
    ".bag .mcap .db3": "is a ROS bag. Export one topic as CSV, as with rostopic echo -p",
    ".gt3x .agd .cwa": "is an activity monitor's own file. Export it as CSV with the maker's program",
    ".edf .bdf .xdf .acq .tdms": f"is a signal recorder's own file. {_AS_CSV}",
    ".fbx .glb .gltf .dae .amc .asf": "is an animation or its skeleton. Export it as BVH, as Blender can",
    ".osim": "is an OpenSim model, with no movement in it. Give the TRC, MOT or STO file",
    ".boris": "is a BORIS project. In BORIS, export the aggregated events as TSV, and give them as labels=",
    ".xml .yaml .yml .html": f"is structured text, not a table. {_AS_CSV}",
    ".zip .gz .bz2 .xz .tar .tgz .7z .rar": "is an archive. Unpack it first",
    ".wav .mp3 .flac .m4a .aac .aiff": "is sound. For its words, give a transcript, such as Whisper writes",
    ".pdf .doc .docx .rtf .pptx": f"is a document. If it holds a table of movement: {_AS_CSV.lower()}",
}


def refuse_known(path: Path) -> None:
    """Refuse a file whose ending is that of a format which is not read, saying how to export it."""
    for suffixes, advice in _REFUSALS.items():
        if path.suffix.lower() in suffixes.split():
            raise InputError(f"{path.name} {advice}.")


def refuse_unless_video(path: Path) -> None:
    """Refuse a file that cannot be a video, for which FFmpeg would only have misleading words."""
    if not path.is_dir():
        refuse_known(path)
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(2048)
        if start.isascii() and start.count(b"\n") > 1 and b"".join(start.split()).decode().isprintable():
            raise InputError(
                f"{path.name} is text of an unknown kind, not a video. If it is a table with a row for each "
                "frame, rename it to end in .csv or .txt."
            )


def library_for(path: Path, kind: str, package: str) -> ModuleType:
    """A package that reads files of this kind, and that has no wheels for the newest Python."""
    try:
        return import_module(package)
    except ModuleNotFoundError as error:
        raise InputError(
            f"{path.name} is {kind}, which needs the package {package}, and that is not installed with "
            f"Python 3.15 or later. Try pip install {package} or Python 3.14, or export the file as CSV."
        ) from error


@contextmanager
def refusing(path: Path, kind: str, advice: str) -> Iterator[None]:
    """Libraries raise all sorts of errors for a damaged file; here they become one that names the file."""
    try:
        yield
    except (InputError, PermissionError):
        raise
    except Exception as error:
        raise InputError(f"{path.name} is not a readable {kind}. {advice}.") from error
