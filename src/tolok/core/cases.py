"""The rows, users or images of a test set, with one model's answers."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, Literal, Self

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple, replace

from tolok.common.abstract import Abstract
from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError, listing
from tolok.core.design import Design
from tolok.core.task import Task
from tolok.io.readers.table import Column, Table

TieOrder = Literal["worst", "best"]
Content = Iterable[Array | list[str]]


class Cases(Struct, metaclass=Abstract, frozen=True, kw_only=True):
    """The cases of a test set, checked and encoded."""

    task: Task
    weight: Floats | None = None
    group: Ints | None = None  # whole numbers from 0; cases of one group are not independent
    design: Design | None = None  # if they depend on one another in more ways than `group` says
    joined: Table | None = None  # further columns, with a row for each case
    pairing: Ints | None = None  # while two models are compared: the units that their states keep apart

    @property
    def unit(self) -> Ints | None:
        """The independent unit of each case. None if each is its own, and may be pooled with its like."""
        return self.group if self.pairing is None else self.pairing

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, index: Ints) -> Self:
        """These cases, in this order. Subclasses pass their own fields to `_taken`."""

    @abstractmethod
    def ids(self) -> Column | None:
        """What names each case, if anything does."""

    def attribute_names(self, wanted: Callable[[str], Any] = bool) -> list[str]:
        """The columns that describe a case and play no other role, if their names are `wanted`."""
        joined = () if self.joined is None else self.joined.names
        return list(dict.fromkeys([*self._attribute_names(wanted), *filter(wanted, joined)]))

    def attribute(self, name: str, option: str) -> Column:
        """One value per case, to slice or group by. An unknown name is an error that mentions `option`."""
        if self.joined is not None and (found := self.joined.find(name)):
            return self.joined[found]
        try:
            return self._attribute(name, option)
        except InputError as error:
            if self.joined is None:
                raise
            raise InputError(f"{error} {self.joined.name} adds {listing(self.joined.names, 12)}.") from None

    @abstractmethod
    def _attribute_names(self, wanted: Callable[[str], Any]) -> Iterable[str]: ...

    @abstractmethod
    def _attribute(self, name: str, option: str) -> Column: ...

    def with_columns(self, table: Table) -> Self:
        """These cases with further columns, which have a row for each."""
        return replace(self, joined=table)

    def beside(self, first: Self) -> Self:
        """Another model's cases in the order of the first's, with what only those know of each case."""
        return replace(self, weight=first.weight, group=first.group, design=first.design)

    def index_columns(self) -> dict[str, Column]:
        """The levels of a pandas index that came with the truth, if they have names or hold times."""
        return {}

    def id_spellings(self) -> list[Column]:
        """The ids, and any other way in which a table may name the cases."""
        return [] if (ids := self.ids()) is None else [ids]

    def per_case(self, column: Column, option: str) -> Column:
        """An array that was passed beside the truth, as one value per case."""
        return column

    @abstractmethod
    def paired_with(self, first: Self) -> Self:
        """These cases in the order of another model's. Other cases or another truth are an error."""

    @abstractmethod
    def content(self) -> tuple[Content, Content]:
        """The truth and the predictions, in a form that no file format or release changes."""

    def arrays(self) -> list[Any]:
        """The arrays that may still be the caller's own."""
        return [each for each in astuple(self) if isinstance(each, np.ndarray)]

    def with_ties_broken(self, order: TieOrder) -> Self:
        """These cases if every tie between scores fell against the model, or in its favour."""
        return self

    def _taken(self, index: Ints, **fields: Any) -> Self:
        own = self.weight, self.group, self.pairing
        weight, group, pairing = (None if each is None else each[index] for each in own)
        design = self.design and self.design.take(index)
        joined = None if self.joined is None else self.joined.take(index)
        return replace(
            self, weight=weight, group=group, design=design, joined=joined, pairing=pairing, **fields
        )
