"""Two runs side by side: their segments in matched colours, and a table of what differs."""

from dataclasses import dataclass
from functools import cached_property

from dynseg_lab import metrics
from dynseg_lab.core.segmentation import Segmentation
from dynseg_lab.workbench.runs import Place, Run, recolored, same_frames, shared
from dynseg_lab.workbench.settings import SETTINGS, model_label, settings_of


@dataclass(frozen=True, eq=False)
class Comparison:
    a: Run
    b: Run

    @cached_property
    def aligned(self) -> bool:
        """Whether the runs label the same frames."""
        return same_frames(self.a.dataset, self.b.dataset) and bool(self.a.found.keys() & self.b.found.keys())

    @cached_property
    def matched(self) -> dict[Place, Segmentation]:
        """B's segments in A's class numbers."""
        return recolored(self.a.found, self.b.found) if self.aligned else self.b.found

    def differences(self, place: Place) -> Segmentation | None:
        """Label 1 where the matched classes differ."""
        if not self.aligned or place not in self.a.found or place not in self.matched:
            return None
        first, second = self.a.found[place], self.matched[place]
        return Segmentation.from_frame_labels((first.frame_labels != second.frame_labels) * 1, first.fps)

    @property
    def verdict(self) -> str:
        if not self.aligned:
            return "A and B were fitted to different data, so their colours are not matched."
        sides = shared(self.a.found, self.b.found)
        return (
            f"A and B differ in {metrics.frame_error(*sides):.0%} of the frames. Adjusted Rand index "
            f"{metrics.adjusted_rand_index(*sides):.2f}; boundary F1 {metrics.boundary_f1(*sides):.2f} "
            "within 2 frames. B is drawn in the colours and numbers of its nearest classes in A."
        )


def facts(run: Run) -> dict[str, str]:
    """A column of the table that compares runs."""
    fps = run.dataset.fps
    chosen = [name for name in settings_of(run.model_name) if name in run.settings]
    settings = [
        f"{SETTINGS[name].label} {SETTINGS[name].describe(run.settings[name], fps)}" for name in chosen
    ]
    return {
        "data": run.dataset.title,
        "model": f"{model_label(run.model_name)}: {', '.join(settings) or 'all settings automatic'}",
        "result": run.summary + "; stopped early" * run.stopped,
    }
