"""Watch the columns along which a test set in parts may turn out to depend.

States by cell are costly, so a source that can be read twice first keeps only the sums that the test needs.
"""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from msgspec import Struct, field

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, quoted
from tolok.core.design import CaseErrors, Design, Factor
from tolok.core.factors import Levels, is_flag
from tolok.io.columns.settling import Answers, Question
from tolok.scale.cells import Cells, joined, shared
from tolok.stats.dependence import chosen, is_testable, pooled, screened

KEEP = frozenset({"keep its cells"})


class Watch(Struct, frozen=True):
    screens: dict[Factor, Cells] = field(default_factory=dict)  # of each suspect by itself
    pinned: frozenset[str] = frozenset()  # suspects whose cells are kept however many they are
    unread: tuple[str, ...] = ()  # what could not be checked

    @classmethod
    def of(
        cls, factors: Mapping[Factor, Levels], errors: CaseErrors, known: Answers, unread: list[str]
    ) -> Watch:
        suspects = {factor: each for factor, each in factors.items() if not factor.is_declared}
        screens = {factor: Cells.of({factor: each}, errors)[0].largest() for factor, each in suspects.items()}
        pinned = (each.name for each in suspects if each.kind == "folds" or question_about(each) in known)
        return cls(screens, frozenset(pinned), tuple(unread))

    def merged(self, other: Watch) -> Watch:
        screens, lost = {}, []
        for factor in self.screens | other.screens:
            both = [each.screens[factor] for each in (self, other) if factor in each.screens]
            if len(both) == 2:
                screens[factor] = joined(both, shared(*both))[0].largest()
            else:
                lost.append(f"dependence along {factor.name} (only some parts have that column)")
        return Watch(
            screens, self.pinned | other.pinned, tuple(dict.fromkeys((*self.unread, *other.unread, *lost)))
        )

    @property
    def sizes(self) -> dict[Factor, Floats]:
        screens = self.screens.items()
        return {factor: each.cases for factor, each in screens if not is_flag(factor, each.levels[factor])}

    @property
    def tested(self) -> list[Factor]:
        return [factor for factor, sizes in self.sizes.items() if is_testable(factor, sizes)]

    def alarms(self) -> list[Factor]:
        """The suspects along which errors are alike so far."""
        tested = self.tested
        with np.errstate(all="ignore"):
            return [
                each
                for each in tested
                if screened(each, self.screens[each].cases, self.screens[each].errors, len(tested))
            ]

    def unkept(self, cells: Cells | None) -> list[Factor]:
        """The alarms that these cells cannot answer."""
        return [each for each in self.alarms() if cells is None or each not in cells.levels]

    def design(self, cells: Cells | None) -> Design | None:
        for factor in self.unkept(cells):
            option = "--time-col" if factor.kind == "time" else "--group-col"
            raise InputError(
                f"Errors are alike along {quoted(factor.name)}, which showed only after many rows had been "
                f"tallied without it. Tally them again with {option} {quoted(factor.name)}, or give "
                "--independent if the rows are independent."
            )
        if cells is None:
            return None
        design = cells.design.only([each for each, own in cells.levels.items() if not is_flag(each, own)])
        with np.errstate(all="ignore"):
            return design and chosen(design, lambda level: pooled(cells.errors, level), len(self.tested))


def question_about(factor: Factor) -> Question:
    return Question("dependence", factor.name)
