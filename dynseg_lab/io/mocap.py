"""Tables from motion capture's own formats, C3D and BVH."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import MAX_TABLE_BYTES, check_file, check_size
from dynseg_lab.inputs.table import Table, distinct, points_table
from dynseg_lab.io.formats import library_for, refusing
from dynseg_lab.io.parts import choose_part, part_note
from dynseg_lab.io.text import read_text

# A C3D file lists among its points the outputs of a body model, which are no places.
_MODEL_OUTPUTS = ("ANGLES", "FORCES", "MOMENTS", "POWERS", "SCALARS", "REACTIONS")


def read_c3d(path: Path, part: str | None) -> Table:
    """The markers, or the part "angles" or "analog"."""
    check_file(path, MAX_TABLE_BYTES)
    ezc3d = library_for(path, "a C3D file", "ezc3d")
    with refusing(path, "C3D file", "Export it again"):
        content = ezc3d.c3d(str(path))
        parameters, data = content["parameters"], content["data"]

        def texts(group: str, *keys: str) -> list[str]:
            return [text.strip() for key in keys for text in parameters[group].get(key, {}).get("value", [])]

        points = data["points"][:3].T
        names = texts("POINT", "LABELS", "LABELS2", "LABELS3")[: points.shape[1]]
        groups = {
            "markers": [i for i, name in enumerate(names) if name not in texts("POINT", *_MODEL_OUTPUTS)],
            "angles": [i for i, name in enumerate(names) if name in texts("POINT", "ANGLES")],
        }
        sizes = {key: len(group) for key, group in groups.items()} | {"analog": data["analogs"].shape[1]}
        sizes = {key: size for key, size in sizes.items() if size}
        part = choose_part(sizes, part or next(iter(sizes), None), path.name, "part")
        if part == "analog":
            titles = texts("ANALOG", "LABELS", "LABELS2")[: sizes[part]]
            cells = pd.DataFrame(data["analogs"][0].T, columns=distinct(titles))
        else:
            cells = points_table(points[:, groups[part]], [names[index] for index in groups[part]], "XYZ")
        header = content["header"]["analogs" if part == "analog" else "points"]
        cells = pd.concat([pd.DataFrame({"frame": header["first_frame"] + cells.index}), cells], axis=1)
        fps = round(float(header["frame_rate"]), 4) or None  # It is stored in single precision.
        first, last = np.fromfile(path, "<u2", 5)[
            3:
        ].tolist()  # ezc3d forgets the count if a file ends early.
        notes = part_note(sizes, part, "part")
        if len(points) <= last - first < 65_534:
            notes += (f"The file ends after {len(points)} of its {last - first + 1} frames.",)
        return Table(cells, path.name, notes=notes, fps=fps, exported=True)


def read_bvh(path: Path) -> Table:
    """Every channel that the hierarchy declares, in the file's order and units."""
    text = read_text(path, MAX_TABLE_BYTES, "a BVH file")
    with refusing(path, "BVH file", "Export it again"):
        hierarchy, frame_time, motion = re.split(
            r"Frame Time:\s*(\S+)", text, maxsplit=1, flags=re.IGNORECASE
        )
        joints = re.findall(r"(?:ROOT|JOINT)\s+([^\n{]+)[^}]*?CHANNELS\s+\d+((?:\s+[XYZ]\w+)*)", hierarchy)
        titles = [f"{joint.strip()} {channel}" for joint, channels in joints for channel in channels.split()]
        check_size(path.name, motion.count("\n") - 1, len(titles))
        values = np.loadtxt(io.StringIO(motion), ndmin=2) if motion.strip() else np.empty((0, len(titles)))
        if values.shape[1] != len(titles):
            raise InputError(
                f"{path.name} declares {len(titles)} channels, but a frame has {values.shape[1]}."
            )
        fps = 1 / float(frame_time)  # 0.0333333 stands for 1/30.
        fps = float(round(fps)) if abs(round(fps) / fps - 1) < 5e-4 else fps
        return Table(pd.DataFrame(values, columns=distinct(titles)), path.name, fps=fps)
