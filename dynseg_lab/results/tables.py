"""Tables by bout. A bout is an unbroken stretch of one class, however many segments the model cut it into."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from dynseg_lab.core.results import SegmentTrack, class_name


def bouts_table(tracks: Sequence[SegmentTrack], has_rate: bool) -> pd.DataFrame:
    """One row per bout. Its ``duration`` is in seconds if there is a rate, and in frames otherwise."""
    parts = []
    for track in tracks:
        found = track.segmentation
        last = np.append(np.diff(found.labels) != 0, True)
        stops = found.stops[last]
        frames = np.diff(stops, prepend=0)
        columns = {"label": found.labels[last], "start": stops - frames, "stop": stops, "frames": frames}
        duration = frames / (found.fps if has_rate else 1)
        place = {"recording": track.recording, "agent": track.agent}
        parts.append(pd.DataFrame(place | columns | {"duration": duration}))
    return pd.concat(parts, ignore_index=True)


def classes_table(bouts: pd.DataFrame) -> pd.DataFrame:
    """One row per recording, agent and class of that agent, also where the class never occurs."""
    keys = ["recording", "agent", "label"]
    used = bouts[["agent", "label"]].drop_duplicates().sort_values("label")
    rows = bouts[["recording", "agent"]].drop_duplicates().merge(used, on="agent")
    durations = {name: ("duration", name) for name in ("mean", "median", "min", "max")}
    measured = bouts.groupby(keys).agg(
        frames=("frames", "sum"),
        bouts=("frames", "size"),
        total=("duration", "sum"),
        **durations,
        sd=("duration", "std"),
    )
    table = rows.join(measured, on=keys).fillna({"frames": 0, "bouts": 0, "total": 0})
    table.insert(3, "share", table["frames"] / table.groupby(keys[:2])["frames"].transform("sum"))
    return table.astype({"frames": int, "bouts": int})


def transitions_table(bouts: pd.DataFrame, by: Sequence[str]) -> pd.DataFrame:
    """How often a bout of one class is followed by one of another, within each group of the columns `by`."""
    following = bouts.groupby(["recording", "agent"], sort=False)["label"].shift(-1)
    steps = bouts.assign(from_label=bouts["label"], to_label=following).dropna(subset="to_label")
    steps = steps.astype({"to_label": int, "recording": pd.CategoricalDtype(bouts["recording"].unique())})
    table = steps.groupby([*by, "from_label", "to_label"], observed=True).size().reset_index(name="count")
    leaving = table.groupby([*by, "from_label"], observed=True)["count"].transform("sum")
    return table.assign(probability=table["count"] / leaving).astype(dict.fromkeys(by, str))


def groups_table(units: pd.DataFrame, measures: Mapping[str, str]) -> pd.DataFrame:
    """The mean over recordings, their standard deviation and the mean's 95% interval, by Student's t."""
    keys = ["group", "agent", "label"]
    values = units.rename(columns=measures).melt(keys, list(measures.values()), "measure")
    grouped = values.groupby([*keys, "measure"], sort=False)["value"]
    table = grouped.agg(recordings="count", mean="mean", sd="std").reset_index()
    reach = stdtrit(table["recordings"] - 1, 0.975) * table["sd"] / np.sqrt(table["recordings"])
    return table.assign(ci95_low=table["mean"] - reach, ci95_high=table["mean"] + reach)


def for_reading(table: pd.DataFrame, names: Mapping[int, str]) -> pd.DataFrame:
    """`table` with a name after each column of classes, and without the column of agents if it is empty."""
    table = table.drop(columns=["agent"] * (not table["agent"].astype(bool).any()))
    for column in [column for column in table if column.endswith("label")]:
        named = [class_name(label, names) for label in table[column]]
        table.insert(table.columns.get_loc(column) + 1, column.replace("label", "name"), named)
    return table
