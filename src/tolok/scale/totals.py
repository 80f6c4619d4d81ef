"""The states of some cases, by plain name, kept within bounds as they merge."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from msgspec import Struct, field
from msgspec.structs import replace

from tolok.core.cases import Cases
from tolok.core.design import CaseErrors, Design, Factor, Partition
from tolok.core.factors import Levels
from tolok.core.merging import States
from tolok.core.states import merging, runs
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.scores import SortedScores
from tolok.core.states.values import Values
from tolok.core.tally import BUILDERS, Tally
from tolok.core.task import Task
from tolok.scale.cells import Cells, joined, shared

MOST_EXACT = 10_000_000  # distinct scores; one that both a positive and a negative case have counts twice
MOST_ROUNDED = 1 << 19  # and how many are left of more than that
FEWEST_ROUNDED = 1 << 10  # in a slice, however many slices share them


class Totals(Struct, frozen=True):
    size: int
    states: States
    cells: Cells | None = None  # by the factors of a design, or by those that may become one
    by_cell: States = field(default_factory=dict)  # the states again, with the cells as their groups

    @classmethod
    def of(cls, tally: Tally, factors: Mapping[Factor, Levels], errors: CaseErrors) -> Totals:
        if not factors:
            return cls(tally.size, _ready(tally))
        cells, cell = Cells.of(factors, errors)
        return cls(
            tally.size, _ready(tally), cells, _ready(built_like(tally, replace(tally.rows(), group=cell)))
        )

    @property
    def bulk(self) -> int:
        """About how much work a merge takes."""
        outcomes = sum(
            len(state)
            for state in (*self.states.values(), *self.by_cell.values())
            if isinstance(state, Outcomes)
        )
        return 200 + outcomes + (0 if self.cells is None else len(self.cells))

    @property
    def is_weightless(self) -> bool:
        return any(not np.any(getattr(state, "weight", 1)) for state in self.states.values())

    def each(self, change: Callable[[Any], Any]) -> Totals:
        return replace(self, states={key: change(state) for key, state in self.states.items()})

    def recoded(self, change: Callable[[States], States]) -> Totals:
        return replace(self, states=change(self.states), by_cell=change(self.by_cell))

    def only(self, exponents: Mapping[Factor, int]) -> Totals:
        """Keep the cells of only these factors, with their times cut as coarsely as their exponents say."""
        if self.cells is None or exponents == shared(self.cells):
            return self
        return Totals(self.size, self.states, *_merged_cells([self], exponents))

    def merged(self, other: Totals, grouped: bool) -> Totals:
        """Merge the states that both parts hold."""
        states = {}
        for key in (key for key in self.states if key in other.states):
            first, second = self.states[key], other.states[key]
            if not grouped and _links_rows(first) and _links_rows(second):
                second = replace(second, unit=second.unit + self.size)
            elif not grouped:
                first, second = _without_links(first), _without_links(second)
            states[key] = merging.merged(first, second)
        factors = {} if self.cells is None or other.cells is None else shared(self.cells, other.cells)
        return Totals(self.size + other.size, states, *_merged_cells([self, other], factors))

    def bounded(self) -> Totals:
        return self.each(_bounded)

    def like(self, whole: Totals, slices: int) -> Totals:
        """Round a slice's totals as far as the whole requires.

        Slices are exact for as long as the whole is, and then share the memory that it has.
        """
        states = dict(self.states)
        for key in states.keys() & whole.states.keys():
            if not _links_rows(whole.states[key]):
                states[key] = _unlinked(states[key])
            if runs.is_rounded(whole.states[key]):
                room = max(FEWEST_ROUNDED, _room(states[key]) // slices)
                states[key] = runs.coarsened(states[key], room)
        return replace(self, states=states)

    def tally(self, task: Task, groups: int | None, factors: Collection[Factor] = ()) -> Tally:
        """`factors` are those of the design, as they were found."""
        states = self.each(lambda state: _cautious(state, self.size)).states
        if self.cells is None or not factors:
            return Tally(task, self.size, None, states, groups)
        design = Design({each: self.cells.levels[each].level for each in factors}, self.cells.cases)
        return _CellTally(task, self.size, None, states, groups, design, by_cell=self.by_cell)


class _CellTally(Tally, kw_only=True):
    by_cell: States

    def _with_groups(self, units: Partition) -> Tally:
        numbers, count = units.unit.astype(np.int64), len(units.sizes)
        states = {
            key: merging.merged(merging.regrouped(each, numbers, count)) for key, each in self.by_cell.items()
        }
        return Tally(self.task, self.size, None, states, count)


def built_like(model: Tally, cases: Cases) -> Tally:
    """A tally of these cases with the states that another has."""
    tally = Tally.of(cases)
    with np.errstate(all="ignore"):
        for name, *arguments in model.states:
            if name in BUILDERS:
                tally.state(BUILDERS[name], *arguments)
    return tally


def _ready(tally: Tally) -> States:
    return {key: merging.pooled(state) for key, state in tally.states.items() if merging.can_merge(state)}


def _merged_cells(parts: list[Totals], exponents: Mapping[Factor, int]) -> tuple[Cells | None, States]:
    if not exponents:
        return None, {}
    cells, numbers = joined([each.cells for each in parts if each.cells is not None], exponents)
    return cells, {
        key: merging.merged(
            *(
                merging.regrouped(part.by_cell[key], own, len(cells))
                for part, own in zip(parts, numbers, strict=True)
            )
        )
        for key in parts[0].by_cell
        if all(key in each.by_cell for each in parts)
    }


def _links_rows(state: Any) -> bool:
    """Ungrouped rows serve as groups in a state that holds each of them once per class."""
    return isinstance(state, Outcomes) and state.unit is not None


def _without_links(state: Any) -> Any:
    return replace(state, unit=None) if _links_rows(state) else state


def _unlinked(state: Any) -> Any:
    """Without its links to the rows, and with the outcomes pooled that only they kept apart."""
    return merging.merged(_without_links(state)) if _links_rows(state) else state


def _bounded(state: Any) -> Any:
    if not isinstance(state, Outcomes):
        return state
    if len(state) <= (_room(state) if runs.is_rounded(state) else MOST_EXACT):
        return state
    if _links_rows(state):
        return _bounded(_unlinked(state))
    return runs.coarsened(state, _room(state)) if isinstance(state, SortedScores | Values) else state


def _room(state: Any) -> int:
    """How many distinct values a state may keep. Each class has its own scores to keep apart."""
    return min(
        MOST_EXACT // 2, MOST_ROUNDED * (len(state.segments) if isinstance(state, SortedScores) else 1)
    )


def _cautious(state: Any, rows: int) -> Any:
    """Widen a state's spread for the rows that it no longer knows.

    Once a row's outcomes are no longer tied together, assume that they all move as one.
    """
    if not isinstance(state, Outcomes) or state.unit is not None or (times := state.count.sum() / rows) < 2:
        return state
    return replace(state, square=np.minimum(times * state.square, state.weight**2))
