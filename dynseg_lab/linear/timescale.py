"""Which segment lengths are worth trying."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Scale:
    """Lengths in steps: l_min, the forward merge's l_max, and the longest duration of one segment."""

    shortest: int
    longest_interval: int
    longest: int


def scales_to_try(
    shortest: list[int], room: int, min_length: int | None, max_length: int | None
) -> list[Scale]:
    """A scale for each l_min in `shortest` that fits in `room` and suits the given lengths, in steps."""
    most = min(room, max_length // 2) if max_length else room
    fitting = [length for length in shortest if length <= most] or [max(2, most)]
    return [
        Scale(length, min(max_length or 3 * length, 3 * length), max_length or 6 * length)
        for length in ([min_length] if min_length else fitting)
    ]
