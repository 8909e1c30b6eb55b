"""The checked parameters of `HDS`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    n_classes: int | None
    min_length: int | None
    max_length: int | None
    preset: str
    n_components: int | None
    observation: str | None
    delta: float | None
    merge_threshold: float | None
    update_threshold: float | None
    stride: int | None
    n_iterations: int

    @property
    def paper(self) -> bool:
        return self.preset == "paper"

    @property
    def thresholds(self) -> dict[str, float | None]:
        return {"merge_threshold": self.merge_threshold, "update_threshold": self.update_threshold}

    def steps(self, stride: int) -> tuple[int | None, int | None]:
        """`min_length` and `max_length` in steps."""
        shortest = self.min_length and max(2, -(-self.min_length // stride))
        return shortest, self.max_length and max(2, shortest or 2, self.max_length // stride)
