"""What the title of a column says: a clock, a counter, a label, a tracker's doubt or a point's coordinate."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

_PLAIN = re.compile(r"[0-9a-z.,;+-]*")
_SECONDS_IN = {
    "s|secs?|seconds?|秒": 1.0,
    "ms|msecs?|millis|milliseconds?": 1e-3,
    "us|μs|usecs?|micros|microseconds?": 1e-6,
    "ns|nanos|nanoseconds?": 1e-9,
    "mins?|minutes?": 60.0,
    "h|hours?": 3600.0,
}
_UNIT = "|".join(_SECONDS_IN)
_TIME_WORD = "times?|time ?stamps?|date ?time|date|elapsed|zeit|temps|tiempo|tempo|時間|時刻"

# All of these are matched whole, against `plain_name`.
TIME = re.compile(
    rf"((elapsed|unix|epoch|relative|frame|sample) ?)?({_TIME_WORD})( elapsed| utc)?( in)? ?({_UNIT})?"
    r"|(milli)?seconds( elapsed)?"
)
STAMP = re.compile(r"(.* )?((time)?stamps?|time ?code|smpte|sample time|utc)( .*)?")
# These are also names of quantities (T for temperature), so they are a clock only if they rise.
PERHAPS_TIME = re.compile(
    rf"(t|ts|epoch?|unix) ?({_UNIT})?|secs?|ms|millis|.* time( ({_UNIT}))?|{STAMP.pattern}"
)
_NUMBERED = " ?(no|nr|num|number|id|idx|index|count|counter)?"
FRAME = re.compile(rf"(video |image )?frames?{_NUMBERED}|fnum|フレーム")
PACKET = re.compile(rf"packets?{_NUMBERED}|(sample )?counter")
SUB_FRAME = re.compile(r"sub ?frames?")
COUNTER = re.compile(
    rf"(sample|row|index|idx)s?{_NUMBERED}|{FRAME.pattern}|{PACKET.pattern}|{SUB_FRAME.pattern}"
    r"|(.* )?(seq|sequence|counter|id)( no| nr| num| number)?|year|month|day|hour|minute|second|unnamed \d+|"
)
TRUTH = re.compile(r"(true )?(labels?|class)|(ground )?truth|ラベル")
INDIVIDUAL = re.compile(
    rf"(track|tracklet|individual|ind|identity|animal|person|face|body|object|instance|sensor|device|tag)s?"
    rf"({_NUMBERED}| name)|id"
)
POINT = re.compile(rf"(key ?point|body ?part|landmark|marker|joint|node|point)s?({_NUMBERED}| name)")
FOUND = re.compile(r"success|confidence|(is )?(valid|tracked|detected)")
QUALITY = re.compile(
    r"(.* )?(likelihood|confidence|conf|visibility|presence|quality|residuals?|covariance|validity|valid"
    r"|status|flags?|ncams|rssi|battery|(marker|reprojection) error|error per marker"
    r"|tracking state|trajectory count"
    rf"|(instance|tracking|detection) score)\d*( .*)?|(.* )?({FOUND.pattern})"
)

# These say how far to trust a point only beside its coordinates; "score" alone may be a measurement.
_DOUBT = re.compile(
    r"\b(likelihood|visibility|presence|probability|prob|vis|confidence|conf|score|error|[pvc])(\b|(?=\d))"
)
_AXIS = re.compile(r"(?<![^\W\d_])[xyzXYZ](?![^\W\d_])|(?<=[a-z])[XYZ]$")
_NO_POSITION = re.compile(
    r"\b(acc|gyr|mag|vel|grav|force|moment|torque|power|ang|rot|euler|quat|ori|gaze|twist|cop\b)|^d?[qv]$"
)


def tidy(cell: object) -> str:
    """A cell in plain lower-case characters, without padding or spaces between thousands."""
    if _PLAIN.fullmatch(text := str(cell)):
        return text
    text = unicodedata.normalize("NFKC", text).strip().lower().replace("−", "-").replace("–", "-")
    return re.sub(r"(?<=\d)[ '’](?=\d{3}(?!\d))|(?<=\d) (?=%)|^'", "", text)


@lru_cache(maxsize=1 << 14, typed=True)
def plain_name(title: object) -> str:
    """A column's name for comparing: "Time_(ms) " and "timeMs" give "time ms"."""
    return re.sub(r"[\W_]+", " ", tidy(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(title)))).strip()


def names_a_role(title: str) -> bool:
    """Whether `title` is one of the usual names of a time, frame or label column."""
    name = plain_name(title)
    return bool(name) and any(pattern.fullmatch(name) for pattern in (TIME, COUNTER, TRUTH))


def seconds_per_unit(title: object) -> float | None:
    """The unit that a column's name ends in, as in "time (ms)", if it names one."""
    name = plain_name(title)
    if re.search(r"\bss (ms|msec)$", name):  # The pattern of the cells, as in "hh:mm:ss.ms".
        return 1.0
    ending = re.sub(rf"^({_TIME_WORD}|t)(?=({_UNIT})$)", "", name.removesuffix(" elapsed")).rpartition(" ")[2]
    return next((seconds for unit, seconds in _SECONDS_IN.items() if re.fullmatch(unit, ending)), None)


def animals(owners: Iterable[object]) -> tuple[str, ...]:
    """The names in a header row "individuals". DeepLabCut files the points of no animal under "single"."""
    return tuple(name for name in dict.fromkeys(map(str, owners)) if name not in ("", "single"))


def belongs(title: str, individual: str) -> bool:
    """Whether a column or a point is that individual's. All belong to the nameless one."""
    return not individual or f"{title} ".startswith((f"{individual} ", f"{individual}:"))


def find_points(titles: Sequence[object]) -> dict[str, list[int]]:
    """The columns of x, y and perhaps z for each point, from titles such as "nose.x" or "X_NOSE"."""
    groups: dict[tuple[str, bool], dict[str, int]] = {}
    for index, title in enumerate(map(str, titles)):
        if axes := list(_AXIS.finditer(title)):
            axis = axes[-1]
            name = f"{title[: axis.start()].rstrip(' _.:/-')} {title[axis.end() :].lstrip(' _.:/-')}".strip()
            groups.setdefault((name, axis[0].isupper()), {})[axis[0].lower()] = index
    return {
        name: [axes[axis] for axis in "xyz" if axis in axes]
        for (name, _), axes in groups.items()
        if {"x", "y"} <= set(axes) and not _NO_POSITION.search(plain_name(name.rpartition(":")[2]))
    }


def find_doubts(titles: Sequence[object]) -> dict[int, tuple[str, list[int]]]:
    """For each column that rates a point: the word for the rating, and the columns of that point."""
    points = {plain_name(name): columns for name, columns in find_points(titles).items()}
    doubts = {}
    for index, name in enumerate(map(plain_name, titles)):
        for word in _DOUBT.finditer(name):
            point = plain_name(f"{name[: word.start()]} {name[word.end() :]}")
            # A letter is a rating only straight after a named point: the v after a bare x and y is a speed.
            if point in points and (len(word[0]) > 1 or (point and index == max(points[point]) + 1)):
                doubts[index] = word[0], points[point]
    return doubts
