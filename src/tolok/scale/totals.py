"""The states of some cases, by plain name, kept within bounds as they merge."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tolok.core.merging import States
from tolok.core.states import merging
from tolok.core.states.outcomes import Outcomes
from tolok.core.states.scores import SortedScores
from tolok.core.states.values import Values
from tolok.core.tally import Tally
from tolok.core.task import Task

MOST_EXACT = 10_000_000  # distinct scores; one that both a positive and a negative case have counts twice
MOST_ROUNDED = 1 << 19  # and how many are left of more than that
FEWEST_ROUNDED = 1 << 10  # in a slice, however many slices share them


@dataclass(frozen=True)
class Totals:
    size: int
    states: States

    @classmethod
    def of(cls, tally: Tally) -> Totals:
        built = {key: state for key, state in tally.states.items() if merging.can_merge(state)}
        return cls(tally.size, {key: merging.pooled(state) for key, state in built.items()})

    @property
    def bulk(self) -> int:
        """About how much work a merge takes."""
        return 200 + sum(len(state) for state in self.states.values() if isinstance(state, Outcomes))

    @property
    def is_weightless(self) -> bool:
        return any(not np.any(getattr(state, "weight", 1)) for state in self.states.values())

    def each(self, change: Callable[[Any], Any]) -> Totals:
        return Totals(self.size, {key: change(state) for key, state in self.states.items()})

    def merged(self, other: Totals, grouped: bool) -> Totals:
        """Merge the states that both parts hold."""
        states = {}
        for key in (key for key in self.states if key in other.states):
            first, second = self.states[key], other.states[key]
            if not grouped and _links_rows(first) and _links_rows(second):
                second = replace(second, unit=second.unit + self.size)
            elif not grouped:
                first, second = _unlinked(first), _unlinked(second)
            states[key] = merging.merged(first, second)
        return Totals(self.size + other.size, states)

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
            if merging.is_rounded(whole.states[key]):
                room = max(FEWEST_ROUNDED, _room(states[key]) // slices)
                states[key] = merging.coarsened(states[key], room)
        return Totals(self.size, states)

    def tally(self, task: Task, groups: int | None) -> Tally:
        states = self.each(lambda state: _cautious(state, self.size)).states
        return Tally(task, self.size, None, states, groups)


def _links_rows(state: Any) -> bool:
    """Ungrouped rows serve as groups in a state that holds each of them once per class."""
    return isinstance(state, Outcomes) and state.unit is not None


def _unlinked(state: Any) -> Any:
    return merging.merged(replace(state, unit=None)) if _links_rows(state) else state


def _bounded(state: Any) -> Any:
    if not isinstance(state, Outcomes):
        return state
    if len(state) <= (_room(state) if merging.is_rounded(state) else MOST_EXACT):
        return state
    if _links_rows(state):
        return _bounded(_unlinked(state))
    return merging.coarsened(state, _room(state)) if isinstance(state, SortedScores | Values) else state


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
