"""Size limits, checked before the memory is taken."""

from dynseg_lab.errors import InputError

MAX_FRAMES = 1_000_000
MAX_CHANNELS = 10_000
MAX_VALUES = 250_000_000


def check_size(name: str, n_frames: int, n_channels: int) -> None:
    """Refuse data past the limits on frames, channels or their product."""
    for count, limit, unit in (
        (n_frames, MAX_FRAMES, "frames"),
        (n_channels, MAX_CHANNELS, "channels"),
        (n_frames * n_channels, MAX_VALUES, "values (frames × channels)"),
    ):
        if count > limit:
            raise InputError(f"{name} has {count:,} {unit}; the limit is {limit:,}. Use a part of it.")
