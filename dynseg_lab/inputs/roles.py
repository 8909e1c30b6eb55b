"""The part that each column of a table plays."""

import re
from enum import Enum, auto

import numpy as np

from dynseg_lab.inputs import names
from dynseg_lab.inputs.numbers import to_seconds
from dynseg_lab.inputs.table import Table


class Role(Enum):
    TIME = auto()
    TRUTH = auto()
    COUNTER = auto()
    """Also a stamp that is no clock, and an identifier."""
    QUALITY = auto()
    CHANNEL = auto()


def find_roles(table: Table, labels: str | int | None = None) -> list[Role]:
    """Each column's role. `labels` names the column of true labels, in place of the usual names."""
    doubts = names.find_doubts(table.titles)
    roles = [Role.QUALITY if i in doubts else _role(table, i) for i in range(table.cells.shape[1])]
    if labels is not None:
        roles = [Role.COUNTER if role is Role.TRUTH else role for role in roles]
        roles[table.find(labels)] = Role.TRUTH
    return roles


def _role(table: Table, index: int) -> Role:
    title, column = table.cells.columns[index], table.cells.iloc[:, index]
    name = names.plain_name(title)
    if column.dtype.kind in "mM" or names.TIME.fullmatch(name):
        runs = column.notna().any() and (len(column) < 2 or (column != column.iat[0]).any())
        return Role.TIME if runs else Role.COUNTER
    if names.TRUTH.fullmatch(name):
        return Role.TRUTH if column.notna().any() else Role.COUNTER
    if names.PERHAPS_TIME.fullmatch(name):
        steps = np.diff(to_seconds(column, table.decimal))
        if len(steps) and (steps >= 0).all() and (steps > 0).mean() > 0.5:
            return Role.TIME
    if names.STAMP.fullmatch(name):
        return Role.COUNTER
    if names.QUALITY.fullmatch(name):
        return Role.QUALITY
    is_first = index == 0 and isinstance(title, str) and table.cells.shape[1] > 1
    if (counts := names.COUNTER.fullmatch(name)) or is_first:
        numbers = table.numbers(index)
        # "index" may be a finger, so the name is not enough; a first column that counts rows needs no name.
        whole = not (np.floor(numbers) < numbers).any()
        if whole and (counts or (len(numbers) > 9 and (np.diff(numbers) == 1).all())):
            return Role.COUNTER
    return Role.CHANNEL


def columns_named(table: Table, *patterns: re.Pattern[str]) -> list[int]:
    """The columns whose titles match one of the patterns in `names`."""
    plain = map(names.plain_name, table.titles)
    return [index for index, name in enumerate(plain) if any(p.fullmatch(name) for p in patterns)]
