"""The tables as text."""

from collections.abc import Iterable, Sequence


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"### {title}\n\n{_line(header)}\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(_line(row), flush=True)
    print(flush=True)


def seconds(value: float) -> str:
    """Two or three figures."""
    return f"{1000 * value:.{int(value < 0.01)}f} ms" if value < 0.1 else f"{value:.{1 + (value < 10)}f} s"


def _line(cells: Sequence[object]) -> str:
    return "| " + " | ".join(str(cell).replace("|", r"\|") for cell in cells) + " |"
