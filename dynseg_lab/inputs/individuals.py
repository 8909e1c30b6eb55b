"""Tables that hold several animals or points: a group of columns for each, or a row for each in a frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.limits import check_size
from dynseg_lab.inputs import names
from dynseg_lab.inputs.numbers import to_numbers
from dynseg_lab.inputs.roles import Role, columns_named, find_roles
from dynseg_lab.inputs.table import Table, listed

_SHORTEST_TRACK = 30  # frames
_CHOOSE = 'Choose one with individual=, or read them apart with individual="each".'


def split_individuals(table: Table) -> dict[str, Table]:
    """A table for each animal or person, all with the same titles. Empty if the table names none."""
    if (column := _identity_column(table)) is not None:
        groups = table.cells.groupby(_row_names(table, column).to_numpy(), sort=False).indices
        lines, frames = table.lines, columns_named(table, names.FRAME)
        table = replace(table, counts_from=int(table.numbers(frames[0]).min() == 1) if frames else None)
        return {
            name: replace(table, cells=table.cells.iloc[rows], lines=None if lines is None else lines[rows])
            for name, rows in groups.items()
        }
    everyone = individuals_in(table)
    titles = [str(title) for title in table.titles]
    shared = {i: titles[i] for i, role in enumerate(find_roles(table)) if not _is_own(role)}
    tables = {}
    for name in everyone:
        kept = shared | {
            i: title[len(name) + 1 :] for i, title in enumerate(titles) if names.belongs(title, name)
        }
        cells = table.cells.iloc[:, list(kept)].set_axis(list(kept.values()), axis=1)
        tables[name] = replace(table, cells=cells, individuals=())
    return tables


def each_individual(table: Table) -> list[Table]:
    """A table for everyone who is there for long enough. A tracker also leaves scraps of tracks."""
    tables = [replace(own, name=f"{table.name} ({name})") for name, own in split_individuals(table).items()]
    kept = [own for own in tables if _frames_present(own) >= _SHORTEST_TRACK]
    if 0 < len(kept) < len(tables):
        note = f"{len(tables) - len(kept)} tracks of under {_SHORTEST_TRACK} frames were left out."
        kept[0] = replace(kept[0], notes=(*kept[0].notes, note))
    return kept or tables or [table]


def _frames_present(table: Table) -> int:
    channels = [index for index, role in enumerate(find_roles(table)) if role is Role.CHANNEL]
    return int(table.cells.iloc[:, channels].notna().any(axis=1).sum())


def choose_individual(table: Table, wanted: str) -> Table:
    """The table of one individual."""
    tables = split_individuals(table)
    for name, own in tables.items():
        if str(wanted) in (name, name.rpartition(" ")[2]):
            return replace(own, name=f"{table.name} ({name})")
    found = f"only {listed(tables)}" if tables else "nor does it name any"
    raise InputError(f"{table.name} has no individual {wanted!r}, {found}. Correct or leave out individual=.")


def individuals_in(table: Table) -> tuple[str, ...]:
    """Those who have columns of their own. Motion capture names its markers like "Anna:wrist"."""
    owners = [point.partition(":") for point in names.find_points(table.titles)]
    subjects = tuple(dict.fromkeys(owner for owner, colon, _ in owners if colon))
    return table.individuals or subjects


def one_row_per_frame(table: Table, labels: str | int | None = None) -> Table:
    """`table`, with the rows that share a frame set side by side."""
    frames = columns_named(table, names.FRAME)
    clocks = [i for i in frames + columns_named(table, names.TIME) if table.cells.iloc[:, i].notna().all()]
    if not clocks or columns_named(table, names.SUB_FRAME):
        return table
    clock, who = table.cells.iloc[:, clocks[0]], _identity_column(table)
    if any(_all_differ(table.cells.iloc[:, index]) for index in clocks):
        _check_not_interleaved(table, who)
        return table
    roles = find_roles(table, labels)
    keys = _keys(table, roles, clock)
    if not keys:
        _check_not_interleaved(table, who)
        repeats = clock.to_numpy()[1:] == clock.to_numpy()[:-1]
        if clocks[0] in frames and repeats.mean() > 0.1:
            raise InputError(
                f"{table.name} has several rows for each frame: column {clock.name!r} repeats at "
                f"{table.place(int(repeats.argmax()) + 1)}, and no column tells the rows apart. Export it "
                "with tracks, or add a column named 'individual' or 'keypoint'."
            )
        return table
    return _side_by_side(table, roles, clocks[0], keys, who)


def _is_own(role: Role) -> bool:
    return role in (Role.CHANNEL, Role.QUALITY)


def _all_differ(column: pd.Series) -> bool:
    values = column.to_numpy()
    return bool((values.dtype.kind in "fi" and (values[1:] > values[:-1]).all()) or column.is_unique)


def _is_name(table: Table, index: int) -> bool:
    """Whether a column holds text or whole numbers, of which there are several, each on many rows."""
    column = table.cells.iloc[:, index]
    numbers = table.numbers(index)
    return 1 < column.nunique() <= len(column) / 2 and not (np.floor(numbers) < numbers).any()


def _identity_column(table: Table) -> int | None:
    return next((i for i in columns_named(table, names.INDIVIDUAL) if _is_name(table, i)), None)


def _row_names(table: Table, index: int) -> pd.Series:
    column = table.cells.iloc[:, index]
    if column.dtype.kind in "fiu":
        return column.map({cell: f"{column.name} {cell:.0f}" for cell in column.unique()})
    return column.fillna("unnamed").astype(str).str.strip()


def _check_not_interleaved(table: Table, who: int | None) -> None:
    if who is not None and ((owners := _row_names(table, who)) != owners.shift()).mean() > 0.25:
        raise InputError(
            f"The rows of {table.name} take turns between {listed(owners.unique())}, each on a clock of "
            f"its own. {_CHOOSE}"
        )


def _keys(table: Table, roles: list[Role], clock: pd.Series) -> list[int]:
    """The columns that tell the rows of a frame apart, if there are such."""
    named = columns_named(table, names.INDIVIDUAL) + columns_named(table, names.POINT)
    interleaved = clock.is_monotonic_increasing  # Otherwise any other text may name separate takes.
    texts = [
        index
        for index, role in enumerate(roles)
        if interleaved and role is Role.CHANNEL and len(to_numbers(table.cells.iloc[:50, index], ".")[1])
    ]
    keys: list[int] = []
    for index in filter(lambda index: _is_name(table, index), dict.fromkeys(named + texts)):
        keys.append(index)
        if not pd.concat([clock, table.cells.iloc[:, keys]], axis=1, ignore_index=True).duplicated().any():
            return keys
    return []


def _side_by_side(table: Table, roles: list[Role], clock: int, keys: list[int], who: int | None) -> Table:
    owners = _row_names(table, keys[0])
    for key in keys[1:]:
        owners = owners + " " + _row_names(table, key)
    groups, group_names = pd.factorize(owners)
    frames, stamps = pd.factorize(table.cells.iloc[:, clock], sort=table.cells.dtypes.iloc[clock].kind != "O")
    numeric = {i: table.numbers(i) for i, role in enumerate(roles) if _is_own(role) and i not in keys}
    own = [index for index, numbers in numeric.items() if np.isfinite(numbers).any()]
    check_size(f"{table.name}, with its rows side by side,", len(stamps), len(group_names) * len(own))
    values = np.full((len(stamps), len(group_names), len(own)), np.nan)
    for position, index in enumerate(own):
        values[frames, groups, position] = numeric[index]
    titles = [f"{group} {table.titles[index]}" for group in group_names for index in own]
    shared = [
        index
        for index, role in enumerate(roles)
        if index == clock
        or role is Role.TIME
        or (role is Role.TRUTH and table.cells.iloc[:, index].groupby(frames).nunique().max() < 2)
    ]
    first_rows = np.unique(frames, return_index=True)[1]
    cells = pd.concat(
        [
            table.cells.iloc[first_rows, shared].reset_index(drop=True),
            pd.DataFrame(values.reshape(len(stamps), -1), columns=titles),
        ],
        axis=1,
    )
    note = (
        f"A frame has a row for each {listed(table.titles[key] for key in keys)}; they are set side by side."
    )
    individuals = tuple(_row_names(table, keys[0]).unique()) if keys[0] == who else ()
    lines = None if table.lines is None else table.lines[first_rows]
    return replace(
        table, cells=cells, lines=lines, notes=(*table.notes, note), individuals=individuals, exported=True
    )
