"""Which group each recording belongs to, by patterns for its name."""

from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase

from dynseg_lab.core.errors import InputError
from dynseg_lab.core.results import piece_of
from dynseg_lab.results.takes import Take

OTHERS, ALL = "others", "all"

Groups = Mapping[str, Sequence[str]]


def parse_groups(texts: Iterable[str]) -> dict[str, list[str]]:
    """The patterns of each group in texts such as ``control=c*.csv, extra.csv``."""
    groups: dict[str, list[str]] = {}
    for text in filter(str.strip, texts):
        name, _, patterns = (part.strip() for part in text.partition("="))
        if not name or not patterns.strip(", "):
            raise InputError(f"A group is a name and a pattern, as in control=c*.csv; got {text.strip()!r}.")
        groups.setdefault(name, []).extend(filter(None, map(str.strip, patterns.split(","))))
    return groups


def groups_of(takes: Sequence[Take], groups: Groups) -> list[str]:
    """Each take's group: the first with a pattern that fits its name or the end of its path."""
    found = [_group_of(take, groups) for take in takes]
    if empty := next((name for name in groups if name not in found), None):
        raise InputError(
            f"No recording is left for the group {empty!r}, which is {', '.join(groups[empty])}. "
            f"They have names such as {takes[0].name}."
        )
    return found


def groups_with_members(takes: Sequence[Take], groups: Groups) -> Groups:
    found = {_group_of(take, groups) for take in takes}
    return {name: patterns for name, patterns in groups.items() if name in found}


def _group_of(take: Take, groups: Groups) -> str:
    name, path = piece_of(take.name)[0], f"/{take.file.absolute().as_posix()}" if take.file else ""
    for group, patterns in groups.items():
        if any(
            name == p or fnmatchcase(name, p) or ("/" in p and fnmatchcase(path, f"*/{p}")) for p in patterns
        ):
            return group
    return OTHERS if groups else ALL
