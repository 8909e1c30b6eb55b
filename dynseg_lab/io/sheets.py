"""A sheet of a workbook, as the text table that it would be saved as."""

import csv
import io
import zipfile
from datetime import date
from pathlib import Path
from typing import Any

from dynseg_lab.core.limits import MAX_SHEET_CELLS, MAX_TABLE_BYTES, check_file, check_limit
from dynseg_lab.io.formats import refusing
from dynseg_lab.io.parts import choose_part, part_note

_HEADING_ROWS = 100


def sheet_text(path: Path, part: str | None) -> tuple[str, tuple[str, ...]]:
    """The sheet `part`, or the only large one, with tabs between its cells; and a note on the choice."""
    from python_calamine import CalamineWorkbook

    check_file(path, MAX_TABLE_BYTES)
    with refusing(path, "workbook", "Save the sheet as CSV, or remove any password"):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            check_limit(path.name, unpacked, MAX_TABLE_BYTES, "bytes when unpacked")
        with CalamineWorkbook.from_path(path) as workbook:
            sheets = {
                title: workbook.get_sheet_by_name(title, load_merged_cells=False)
                for title in workbook.sheet_names
            }
        sizes = {title: sheet.height * sheet.width for title, sheet in sheets.items()}
        title = choose_part(sizes, part, path.name, "sheet")
        check_limit(path.name, sizes[title], MAX_SHEET_CELLS, "cells in its sheet")
        rows = sheets[title].to_python(skip_empty_area=False)
    rows[:_HEADING_ROWS] = [list(map(_as_typed, row)) for row in rows[:_HEADING_ROWS]]
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue(), part_note(sizes, title, "sheet")


def _as_typed(cell: Any) -> Any:
    """A column titled 1 is not "1.0", and the first row of data stays a time even at midnight."""
    if type(cell) is date:
        return f"{cell} 00:00:00"
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell
