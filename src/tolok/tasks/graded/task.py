"""The task of judging grades, and the scale of each."""

import math
from typing import Literal, NamedTuple

from msgspec import field

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.core.task import Task


class Scale(NamedTuple):
    low: float
    high: float
    is_binary: bool  # every grade is 0 or 1
    centre: float  # an end, or else the median: unbounded grades are summed as distances from here
    better: Literal["higher", "lower", "neither"]  # neither, where that is not known

    @property
    def ends(self) -> tuple[float, float]:
        return self.low, self.high

    @property
    def is_bounded(self) -> bool:
        return math.isfinite(self.high - self.low)

    @property
    def sign(self) -> int:
        return -1 if self.better == "lower" else 1

    @property
    def best(self) -> float:
        return self.low if self.better == "lower" else self.high

    def reaches(self, grades: Floats, mark: float) -> Floats:
        """1 for each grade that is as good as the mark or better, and 0 for the others."""
        return (self.sign * grades >= self.sign * mark).astype(float)

    def __str__(self) -> str:
        return f"from {self.low:g} to {self.high:g}"


class Graded(Task, kw_only=True):
    """Its classes are the names of the grades."""

    unit = "question"
    units = "questions"
    loss = "grade"

    scales: dict[str, Scale] = field(default_factory=dict)
    has_samples: bool = False  # some question has several answers
    has_trusted: bool = False
    failed: int = 0  # answers without a grade that count as the worst
    skipped: int = 0  # and those that are left out

    @property
    def proviso(self) -> str | None:
        return "among the answers that have a grade" if self.skipped else None

    def default_metrics(self) -> list[str]:
        found = []
        for name, scale in self.scales.items():
            words = ["mean", *["judge_mean", "agreement"] * self.has_trusted]
            words += [] if scale.is_bounded else ["median", "quantile@0.95"]
            found += [word if len(self.scales) == 1 else f"{word}[{name}]" for word in words]
        return found

    def find_class(self, label: str) -> str:
        """The grade of this name. Of `scores.judge,small` any part will do, if no other has it."""
        parts = {name: _parts(name.casefold()) for name in self.classes}
        found = [name for name in parts if name == label] or [
            name for name, own in parts.items() if label.casefold() in own
        ]
        if len(found) != 1:
            problem = "There are several grades" if found else "There is no grade"
            raise InputError(
                f"{problem} {quoted(label)}.{suggestion(label, self.classes) * (not found)} "
                f"The grades are {listing(self.classes, 12)}."
            )
        return found[0]


def _parts(name: str) -> list[str]:
    path, comma, variant = name.partition(",")
    return [variant, *(part + end for part in (path, *path.split(".")) for end in ("", comma + variant))]
