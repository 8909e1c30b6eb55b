"""Size limits, checked before the memory is taken."""

from pathlib import Path

from dynseg_lab.core.errors import InputError

MAX_FRAMES = 1_000_000
MAX_CHANNELS = 10_000
MAX_VALUES = 250_000_000
MAX_TABLE_BYTES = 500_000_000
MAX_SHEET_CELLS = 20_000_000
MAX_WORDS_BYTES = 50_000_000
MAX_PIXELS = 8192 * 4320
MAX_VIDEO_FRAMES = 54_000


def check_limit(name: str, count: int, limit: int, unit: str) -> None:
    """Refuse a `count` of `unit` above `limit`."""
    if count > limit:
        raise InputError(f"{name} has {count:,} {unit}; the limit is {limit:,}. Use a part of it.")


def check_size(name: str, n_frames: int, n_channels: int) -> None:
    """Refuse data past the limits on frames, channels or their product."""
    check_limit(name, n_frames, MAX_FRAMES, "frames")
    check_limit(name, n_channels, MAX_CHANNELS, "channels")
    check_limit(name, n_frames * n_channels, MAX_VALUES, "values (frames × channels)")


def check_file(path: Path, most_bytes: int) -> None:
    """Refuse a path that is no file, or a file of more than `most_bytes`."""
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}.")
    check_limit(path.name, path.stat().st_size, most_bytes, "bytes")
