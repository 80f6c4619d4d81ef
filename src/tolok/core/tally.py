"""A model's checked cases, and the states built from them so far."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self, TypeVar

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import RowsNotKept
from tolok.io.readers.table import Column

if TYPE_CHECKING:
    from tolok.core.task import Task

State = TypeVar("State")
Key = tuple[Hashable, ...]


@dataclass(frozen=True, kw_only=True)
class Cases(ABC):
    """The rows, users or images of a test set, with one model's answers, checked and encoded."""

    task: Task
    weight: Floats | None = None
    group: Ints | None = None  # whole numbers from 0; cases of one group are not independent

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, index: Ints) -> Self:
        """These cases, in this order. Subclasses pass their own fields to `_taken`."""

    @abstractmethod
    def ids(self) -> Column | None:
        """What names each case, if anything does."""

    @abstractmethod
    def attribute_names(self) -> list[str]:
        """The columns that describe a case and play no other role."""

    @abstractmethod
    def attribute(self, name: str, option: str) -> Column:
        """One value per case, to slice or group by. An unknown name is an error that mentions `option`."""

    def per_case(self, column: Column, option: str) -> Column:
        """An array that was passed beside the truth, as one value per case."""
        return column

    @abstractmethod
    def paired_with(self, first: Self) -> Self:
        """These cases in the order of another model's. Other cases or another truth are an error."""

    def _taken(self, index: Ints, **fields: Any) -> Self:
        weight, group = (None if values is None else values[index] for values in (self.weight, self.group))
        return replace(self, weight=weight, group=group, **fields)


@dataclass
class Tally:
    """Builds a state when a metric first asks for it, so accuracy never pays for a sort."""

    task: Task
    size: int
    cases: Cases | None = None  # absent once only the states are kept
    states: dict[Key, Any] = field(default_factory=dict)
    groups: int | None = None  # how many there are, where grouped cases are no longer kept

    @classmethod
    def of(cls, cases: Cases) -> Tally:
        return cls(cases.task, len(cases), cases)

    def rows(self) -> Any:
        if self.cases is None:
            raise RowsNotKept(
                "This needs the rows, and only their tally was kept. A metric must be named before the rows "
                "are tallied; anything else needs a test set that is read as a whole."
            )
        return self.cases

    def state(self, build: Callable[..., State], *arguments: Hashable) -> State:
        """`build(cases, *arguments)`, computed once."""
        key = self._key(build, *arguments)
        if key not in self.states:
            self.states[key] = build(self.rows(), *arguments)
        return self.states[key]

    def has(self, build: Callable[..., Any], *arguments: Hashable) -> bool:
        """Whether a state is already built, and so costs nothing."""
        return self._key(build, *arguments) in self.states

    def _key(self, *key: Hashable) -> Key:
        return plain_key(key) if self.cases is None else key


STORED = {
    "confusion_counts": "cells",
    "class_scores": "ranked",
    "scores_by_class": "ranked_by_class",
    "pooled_scores": "ranked_together",
}


def plain_key(key: Key) -> Key:
    """Functions by name, so that a tally can be pickled and saved. Saved files hold these names."""
    return tuple(STORED.get(name := getattr(each, "__name__", each), name) for each in key)
