"""What a comparison needs of the cases, beyond each model's own states."""

from __future__ import annotations

from typing import NamedTuple

from msgspec import Struct, field

from tolok.common.arrays import Floats
from tolok.core.cases import TieOrder


class Change(NamedTuple):
    """A summary of one model's deviations minus another's, unit by unit."""

    variance: float
    third: float
    lowest: float
    highest: float

    @classmethod
    def of(cls, change: Floats) -> Change:
        squares = change * change
        return cls(*map(float, (squares.sum(), (squares * change).sum(), change.min(), change.max())))

    def merged(self, other: Change) -> Change:
        return Change(
            self.variance + other.variance,
            self.third + other.third,
            min(self.lowest, other.lowest),
            max(self.highest, other.highest),
        )


class PairedMetric(NamedTuple):
    """A metric of the model minus `factor` times that of the baseline, each under an order of ties."""

    metric: str
    factor: float
    before: TieOrder | None
    after: TieOrder | None


class Paired(Struct, frozen=True):
    """How a model differs from the baseline, row by row, where the rows were not kept."""

    changes: dict[PairedMetric, Change] = field(default_factory=dict)
    # By metric: the rows that only the baseline hit, and those that only the model hit.
    discordant: dict[str, tuple[int, int]] = field(default_factory=dict)

    def merged(self, other: Paired) -> Paired:
        return Paired(
            {key: change.merged(other.changes[key]) for key, change in self.changes.items()},
            {
                name: (lost + other.discordant[name][0], won + other.discordant[name][1])
                for name, (lost, won) in self.discordant.items()
                if name in other.discordant
            },
        )
