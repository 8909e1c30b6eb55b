"""One result for the screen, the command line, the report and the exported files."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from dynseg_lab.core.arrays import Ints
from dynseg_lab.core.errors import InputError, check_choice, check_count
from dynseg_lab.core.limits import check_limit
from dynseg_lab.core.recording import Recording
from dynseg_lab.core.results import ClassNames, Results, SegmentTrack, class_name, one_line, piece_of, tracks
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.inputs import Data, agents_of, as_items
from dynseg_lab.inputs.convert import NO_RATE, resample, same_rate
from dynseg_lab.io.segments import segments_table
from dynseg_lab.models.base import load
from dynseg_lab.results import sentences, tables
from dynseg_lab.results.agreement import Agreement
from dynseg_lab.results.class_key import ClassKey
from dynseg_lab.results.edits import ClassChange, Edit, Mark, Marked, split_in_two
from dynseg_lab.results.groups import Groups, groups_of
from dynseg_lab.results.takes import Take, takes_of

FilePath = str | os.PathLike[str]
MOST_CLASSES = 400


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """Segments with their data, names, corrections and tables. Make one with `of_fit` or `of_prediction`.

    It never changes: `named`, `grouped`, `merge` and the other corrections each return a new one.

    Attributes:
        model: The fitted estimator. Corrections leave it as it is.
        takes: The data.
        edits: The corrections by hand, in order.
        trained: For a prediction, what was saved with the model; None for a fit.
        stopped: Whether the fit was cancelled.
        remarks: Sentences to show with the model's own notes.

    Example:
        >>> clip = dl.datasets.synthetic_speaker()
        >>> result = dl.Result.of_fit(dl.HDS(n_classes=5).fit(clip), clip).named({0: "rest"}).merge(3, 4)
        >>> result.labels, result.names[0]
        ([0, 1, 2, 3], 'rest')
    """

    model: Any
    takes: Sequence[Take]
    parts: Sequence[Marked]
    given_names: Mapping[int, str] = field(default_factory=dict)
    changes: tuple[ClassChange, ...] = ()
    edits: tuple[Edit, ...] = ()
    group_patterns: Groups = field(default_factory=dict)
    trained: ClassKey | None = None
    stopped: bool = False
    remarks: tuple[str, ...] = ()

    @classmethod
    def of_fit(
        cls, model: Any, data: Data, *, files: Iterable[FilePath] = (), tier: str | None = None
    ) -> "Result":
        """What `model` found in the `data` that it was fitted to.

        Args:
            files: Those that `data` was read from. A transcript beside one is set against the classes, and
                exports link to a video.
            tier: Which tier of those transcripts, such as "phones".
        """
        _check_fitted(model)
        takes = _takes(data, files, tier)
        stopped = bool(getattr(model, "cancelled_", False))
        return cls(model, takes, _parts(model.segmentations_, takes), stopped=stopped)

    @classmethod
    def of_prediction(
        cls,
        model: "FilePath | Result | Any",
        data: Data,
        *,
        files: Iterable[FilePath] = (),
        tier: str | None = None,
    ) -> "Result":
        """New recordings in the classes of a saved model's file, an earlier result or a fitted model.

        The first two bring their names, merges and splits, and their pairing of classes with true labels.
        Recordings are brought to the training data's rate, and further columns are left out.
        """
        key = ClassKey()
        if isinstance(model, Result):
            model, key = model.model, model.key
        elif isinstance(model, str | os.PathLike):
            model, key = load(model), ClassKey.beside_model(model)
        _check_fitted(model)
        takes = [_as_in_training(take, model) for take in _takes(data, files, tier)]
        parts = _parts(model.predict([take.item for take in takes]), takes)
        result = cls(model, takes, parts, key.names, trained=key)
        for change in key.changes:
            result = result._changed(change)
        return result

    def __repr__(self) -> str:
        return f"Result({self.model!r}: {self.summary})"

    # What was found

    @cached_property
    def tracks(self) -> list[SegmentTrack]:
        """Each segmentation with its recording and agent, in the order of `parts`."""
        return tracks(self.segmentations)

    @cached_property
    def segmentations(self) -> list[Any]:
        """Shaped like the model's ``segmentations_``, with the corrections."""
        remaining = (part.segmentation for part in self.parts)
        found = [{agent: next(remaining) for agent in _agents(self.model, take)} for take in self.takes]
        return [own.get("", own) for own in found]

    @property
    def agents(self) -> list[str]:
        return list(dict.fromkeys(track.agent for track in self.tracks))

    @cached_property
    def labels(self) -> list[int]:
        """The classes that occur."""
        return np.unique(np.concatenate([part.segmentation.labels for part in self.parts])).tolist()

    @cached_property
    def lengths(self) -> Ints:
        """The frames of every segment."""
        return np.concatenate([part.segmentation.lengths for part in self.parts])

    @property
    def has_rate(self) -> bool:
        return all(take.has_rate for take in self.takes)

    @property
    def fps(self) -> float | None:
        return self.takes[0].fps if self.has_rate else None

    @property
    def title(self) -> str:
        return self.takes[0].name + f" and {len(self.takes) - 1} more" * (len(self.takes) > 1)

    @cached_property
    def suggested_names(self) -> dict[int, str]:
        """The model's own words for its classes. Those that repeat get their class's number."""
        names = dict(enumerate(map(one_line, self.model.class_names_)))
        names = {label: name for label, name in names.items() if name != str(label)}
        for change in self.changes if names else ():
            both = (names.get(change.into), names.get(change.label))
            names[change.into] = " + ".join(dict.fromkeys(filter(None, both)))
        names = {label: names[label] for label in self.labels if names.get(label)}
        repeats = Counter((names | dict(self.given_names)).values())
        return {label: name + f" ({label})" * (repeats[name] > 1) for label, name in names.items()}

    @cached_property
    def names(self) -> dict[int, str]:
        """Each class's given name, or else the suggested one, if there is either."""
        names = self.suggested_names | dict(self.given_names)
        return {label: names[label] for label in self.labels if label in names}

    @cached_property
    def agreements(self) -> list[Agreement]:
        """Each agent's classes against its true labels, then against the words, where there are any."""
        found = []
        for against in ("labels", "words"):
            found += [own for agent in self.agents if (own := self.agreement(agent, against))]
        return found

    def agreement(self, agent: str = "", against: str = "labels") -> Agreement | None:
        """The classes of one agent against "labels" or "words"; None if there are none."""
        check_choice("against", against, ("labels", "words"))
        own = [(self.takes[t.position], t.segmentation) for t in self.tracks if t.agent == agent]
        learned = None
        if against == "words":
            pairs = [(take.spoken(), part) for take, part in own if take.words]
        else:
            pairs = [(take.truth[agent], part) for take, part in own if agent in take.truth]
            learned = self.trained.pairings.get(agent) if self.trained else None
        agreement = Agreement.between(agent, against, pairs, learned)
        return agreement if agreement.texts else None

    @cached_property
    def scores(self) -> dict[str, Agreement]:
        """The agreement with the true labels, for each agent that has some."""
        return {agent: own for agent in self.agents if (own := self.agreement(agent))}

    def used(self, name: str) -> Any:
        """The value of a parameter that the model worked with, if it tells."""
        model = self.model
        if (value := getattr(model, name, None)) is not None:
            return value
        if name == "max_length":  # left to itself, no model limits the segments that it reports
            return max(int(track.segmentation.lengths.max()) for track in tracks(model.segmentations_))
        if name == "n_components" and hasattr(model, "projection_"):
            return len(model.projection_.basis)
        value = (
            getattr(model.forward_, name) if name.endswith("threshold") else getattr(model, f"{name}_", None)
        )
        return float(f"{value:.3g}") if isinstance(value, float) else value if np.isscalar(value) else None

    # In words

    @property
    def summary(self) -> str:
        """The counts and the error in one line."""
        return sentences.summary(self)

    def describe(self) -> list[str]:
        """The outcome and its scores, in a few sentences."""
        return sentences.description(self)

    @property
    def notes(self) -> list[str]:
        """How far to believe it."""
        return sentences.notes(self)

    # Tables

    def segments(self) -> pd.DataFrame:
        """One row per segment. After any correction, the column ``edited`` says what was done to each."""
        starts = [take.start_time for take in self.takes]
        table = segments_table(self.segmentations, self.names, start_times=starts, has_rate=self.has_rate)
        if self.edits or self.changes:
            marks = pd.Series(np.concatenate([part.marks for part in self.parts]))
            table["edited"] = marks.map({mark: Mark(int(mark)).words for mark in marks.unique()})
        return table

    @cached_property
    def bouts(self) -> pd.DataFrame:
        """One row per unbroken stretch of one class."""
        return tables.bouts_table(self.tracks, self.has_rate)

    @property
    def unit(self) -> str:
        """That of every duration."""
        return "seconds" if self.has_rate else "frames"

    def classes(self) -> pd.DataFrame:
        """For each recording and class: the share of time, the number of bouts, and their durations."""
        table = tables.classes_table(self.bouts)
        if self.group_patterns:
            table.insert(1, "group", table["recording"].map(self._group_of))
        measures = ("total", "mean", "median", "min", "max", "sd")
        table = table.drop(columns=["total"] * (not self.has_rate))
        return tables.for_reading(table.rename(columns={m: f"{m}_{self.unit}" for m in measures}), self.names)

    def transitions(self) -> pd.DataFrame:
        """For each recording, how often a bout of one class is followed by a bout of another."""
        return tables.for_reading(tables.transitions_table(self.bouts, ["recording", "agent"]), self.names)

    @cached_property
    def units(self) -> pd.DataFrame:
        """The classes of each recording, with its group. Pieces of one file between gaps count as one."""
        whole = {}
        for track in self.tracks:
            take = self.takes[track.position]
            source = piece_of(take.name)[0]
            whole[track.recording] = track.recording if source == take.name else f"{source} in {take.file}"
        groups = {whole[recording]: group for recording, group in self._group_of.items()}
        table = tables.classes_table(self.bouts.assign(recording=self.bouts["recording"].map(whole)))
        return table.assign(group=table["recording"].map(groups))

    def groups(self) -> pd.DataFrame:
        """For each group, class and measure: the mean and spread, with the recording as the unit."""
        measures = {"share": "share", "bouts": "bouts", "median": f"median_{self.unit}"}
        return tables.for_reading(tables.groups_table(self.units, measures), self.names)

    def against(self, what: str = "labels") -> pd.DataFrame:
        """The frames that each class shares with each true label, or with each word for "words"."""
        rows = [
            (own.agent, label, text, int(frames), own.pairing.labels.get(label) == text)
            for own in (self.agreement(agent, what) for agent in self.agents)
            if own is not None
            for label, counts in zip(own.classes, own.counts, strict=True)
            for text, frames in zip(own.texts, counts, strict=False)
        ]
        columns = ["agent", "label", "word" if what == "words" else "truth", "frames", "paired"]
        return tables.for_reading(pd.DataFrame(rows, columns=columns), self.names)

    def rules(self) -> pd.DataFrame | None:
        """A coupled model's rules, with the names of the classes; None for other models."""
        if not hasattr(self.model, "rules"):
            return None
        return self.model.rules(class_names=self._model_names)

    def explain(self) -> list[str]:
        """Those rules as sentences."""
        if not hasattr(self.model, "rules"):
            return []
        # The model words its own names to fit the sentence.
        own = self.model.class_names_
        return self.model.explain(
            class_names={c: name for c, name in self._model_names.items() if name != own[c]}
        )

    # Names, groups and corrections

    def named(self, class_names: ClassNames) -> "Result":
        """With these names, a list or a dict by class, for some classes. Empty text takes a name away."""
        new = class_names if isinstance(class_names, Mapping) else dict(enumerate(class_names or ()))
        names = {**self.given_names, **{int(label): one_line(str(text)) for label, text in new.items()}}
        return replace(self, given_names={label: text for label, text in names.items() if text})

    def grouped(self, groups: Mapping[str, str | Sequence[str]]) -> "Result":
        """With the recordings in groups, each given by names or patterns: ``{"control": "c*.csv"}``."""
        patterns = {name: [own] if isinstance(own, str) else list(own) for name, own in groups.items()}
        groups_of(self.takes, patterns)
        return replace(self, group_patterns=patterns)

    def merge(self, kept: int, absorbed: int) -> "Result":
        """With all segments of class `absorbed` in class `kept`. No class is renumbered."""
        for label in (kept, absorbed):
            check_choice("The class", label, self.labels)
        if kept == absorbed:
            raise InputError(f"Choose two different classes to merge; got {kept} twice.")
        kept, absorbed = int(kept), int(absorbed)
        result = self.named({kept: self.given_names.get(kept) or self.given_names.get(absorbed, "")})
        edit = Edit("merge", (kept, absorbed), f"Merged class {absorbed} into class {kept}.")
        return result._changed(ClassChange(absorbed, kept))._after(edit)

    def split(self, label: int) -> "Result":
        """With the segments of a class divided in two by how they look. The smaller part is a new class."""
        check_choice("The class", label, self.labels)
        moving = [(t.segmentation, motion) for t in self.tracks if (motion := self._motion(t)) is not None]
        change = split_in_two(moving, int(label), self.unused_label)
        edit = Edit("split", (change.label,), f"Split class {change.into} off class {label}.")
        return self._changed(change)._after(edit)

    def move_boundary(self, recording: int | str, frame: int, to: int, agent: str = "") -> "Result":
        """With the boundary at `frame` of a recording, given by position or name, moved to the frame `to`."""
        index, track = self._track(recording, agent)
        for name, value in (("frame", frame), ("to", to)):
            check_count(name, value, least=0)
        arguments = (track.position, int(frame), int(to), *[agent] * bool(agent))
        edit = Edit(
            "move_boundary", arguments, f"Moved a boundary of {track.title} from frame {frame} to {to}."
        )
        return self._with_part(index, self.parts[index].moved(frame, to))._after(edit)

    def relabel(self, recording: int | str, start: int, stop: int, label: int, agent: str = "") -> "Result":
        """With the frames from `start` to `stop` as one segment of class `label`, which may be a new one."""
        index, track = self._track(recording, agent)
        for name, value in (("start", start), ("stop", stop), ("label", label)):
            check_count(name, value, least=0)
        check_limit("The result", label + 1, MOST_CLASSES, "classes")
        arguments = (track.position, int(start), int(stop), int(label), *[agent] * bool(agent))
        edit = Edit("relabel", arguments, f"Gave frames {start} to {stop} of {track.title} to class {label}.")
        return self._with_part(index, self.parts[index].relabelled(start, stop, label))._after(edit)

    def now_in(self, label: int) -> int:
        """The class that has absorbed the class `label`, or that itself."""
        for change in self.changes:
            label = change.into if change.weights is None and change.label == label else label
        return label

    @property
    def unused_label(self) -> int:
        """A number that no class has, or had before a merge."""
        return 1 + max(self.model.n_classes_ - 1, *self.labels, *(change.into for change in self.changes))

    # For new recordings

    @property
    def key(self) -> ClassKey:
        """What `of_prediction` takes over. A prediction hands on the pairing that it was given."""
        own = {agent: score.pairing for agent, score in self.scores.items()}
        return ClassKey(dict(self.given_names), self.changes, self.trained.pairings if self.trained else own)

    def save_model(self, path: FilePath) -> None:
        """Write the model together with its `key`. ``dl.load`` opens the file like any model."""
        self.key.save_with(self.model, path)

    @property
    def _group_of(self) -> dict[str, str]:
        groups = groups_of(self.takes, self.group_patterns)
        return {track.recording: groups[track.position] for track in self.tracks}

    @property
    def _model_names(self) -> dict[int, str]:
        """For each class of the model, the name of the class that now holds its segments."""
        own = dict(enumerate(self.model.class_names_))
        return {
            label: class_name(self.now_in(label), own | dict(self.given_names) | self.names) for label in own
        }

    def _motion(self, track: SegmentTrack) -> Recording | None:
        return self.takes[track.position].motions.get(track.agent)

    def _track(self, recording: int | str, agent: str) -> tuple[int, SegmentTrack]:
        check_choice("The agent", agent, self.agents)
        for index, track in enumerate(self.tracks):
            place = track.position if isinstance(recording, Integral) else track.recording
            if (place, track.agent) == (recording, agent):
                return index, track
        raise InputError(f"There is no recording {recording!r}. Give its name, or its position from 0.")

    def _changed(self, change: ClassChange) -> "Result":
        parts = [
            part.changed(change, self._motion(t)) for part, t in zip(self.parts, self.tracks, strict=True)
        ]
        return replace(self, parts=parts, changes=(*self.changes, change))

    def _with_part(self, index: int, part: Marked) -> "Result":
        return replace(self, parts=[*self.parts[:index], part, *self.parts[index + 1 :]])

    def _after(self, edit: Edit) -> "Result":
        return replace(self, edits=(*self.edits, edit))


def _check_fitted(model: Any) -> None:
    if not hasattr(model, "segmentations_"):
        raise InputError(f"This {type(model).__name__} is not fitted yet. Call fit first.")


def _takes(data: Data, files: Iterable[FilePath], tier: str | None) -> list[Take]:
    if isinstance(data, list) and data and isinstance(data[0], Take):
        return data
    files = [files] if isinstance(files, str | Path) else files
    return [take.with_transcript(tier=tier) for take in takes_of(as_items(data), files)]


def _agents(model: Any, take: Take) -> Iterable[str]:
    return getattr(model, "agents_", None) or agents_of(take.item)


def _parts(segmentations: Results, takes: Sequence[Take]) -> list[Marked]:
    def fits(part: Segmentation, take: Take, agent: str) -> bool:
        return agent in agents_of(take.item) and (not take.motions or take.n_frames == part.n_frames)

    found = tracks(segmentations)
    if len(takes) != found[-1].position + 1 or not all(
        fits(track.segmentation, takes[track.position], track.agent) for track in found
    ):
        raise InputError("A result needs the data that the model was fitted to, in the same order.")
    # A model names a segmentation after the motion, which a transcript lacks.
    named = (
        replace(t.segmentation, name=takes[t.position].name)
        if not takes[t.position].motions
        else t.segmentation
        for t in found
    )
    return list(map(Marked.untouched, named))


def _as_in_training(take: Take, model: Any) -> Take:
    if not isinstance(recording := take.item, Recording) or hasattr(model, "agents_"):
        return take
    channels = tuple(model.channels_)
    if not recording.bodies and set() < set(channels) < set(recording.channels):
        values = recording.values[:, [recording.channels.index(name) for name in channels]]
        note = f"Only the model's {len(channels)} channels are used."
        recording = replace(recording, values=values, channels=channels, notes=(*recording.notes, note))
    if recording.has_rate and model.fps_ != NO_RATE and not same_rate(recording.fps, model.fps_):
        (recording,) = resample(recording, model.fps_)
    if recording is take.item:
        return take
    notes = (*take.notes, *recording.notes[len(take.item.notes) :])
    kept: dict[str, Any] = {"words": take.words, "on_its_files_clock": take.on_its_files_clock}
    return replace(Take.of(recording, take.file), notes=notes, **kept)
