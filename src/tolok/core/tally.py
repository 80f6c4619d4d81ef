"""A model's cases, and the states built from them so far."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from msgspec import Struct, field
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import RowsNotKept
from tolok.core.cases import Cases
from tolok.core.design import Design, Partition
from tolok.core.paired import Paired
from tolok.core.task import Task

State = TypeVar("State")
Builder = TypeVar("Builder", bound=Callable[..., Any])
Key = tuple[Hashable, ...]

BUILDERS: dict[Hashable, Callable[..., Any]] = {}


def saved_as(key: str, by_slice: bool = False) -> Callable[[Builder], Builder]:
    """Name a function's states in saved tallies, so that the function itself can be renamed.

    With `by_slice` it also takes `starts`, and then builds the state of many slices: see `SlicedTally`.
    """

    def decorate(build: Builder) -> Builder:
        BUILDERS[key] = build
        vars(build).update(key=key, by_slice=by_slice)
        return build

    return decorate


class Tally(Struct):
    """Cases, and the states built from them.

    Builds a state when a metric first asks for it, so accuracy never pays for a sort.
    """

    task: Task
    size: int
    cases: Cases | None = None  # absent once only the states are kept
    states: dict[Key, Any] = field(default_factory=dict)
    groups: int | None = None  # how many there are, where grouped cases are no longer kept
    design: Design | None = None  # without one, the units of the states are independent
    is_regrouped: bool = False  # its groups are the units of another tally's design
    paired: Paired | None = None  # how it differs from the baseline, where the rows were not kept
    _grouped: dict[Partition, Tally] = field(default_factory=dict)

    @classmethod
    def of(cls, cases: Cases) -> Tally:
        return cls(cases.task, len(cases), cases, design=cases.design)

    @property
    def has_groups(self) -> bool:
        return self.groups is not None if self.cases is None else self.cases.group is not None

    def grouped(self, units: Partition | None) -> Tally:
        """The tally of the same cases with these units of its design as groups. None leaves it as it is."""
        if units is None:
            return self
        if units not in self._grouped:
            self._grouped[units] = replace(self._with_groups(units), is_regrouped=True)
        return self._grouped[units]

    def _with_groups(self, units: Partition) -> Tally:
        return Tally.of(replace(self.rows(), group=units.unit, design=None))

    def rows(self) -> Any:
        if self.cases is None:
            raise RowsNotKept(
                "This needs the rows, and only their tally was kept. A metric must be named before the rows "
                "are tallied; anything else needs a test set that is read as a whole."
            )
        return self.cases

    def state(self, build: Callable[..., State], *arguments: Hashable) -> State:
        """`build(cases, *arguments)`, computed once."""
        key = _key(build, *arguments)
        if key not in self.states:
            self.states[key] = self._built(build, *arguments)
        return self.states[key]

    def _built(self, build: Callable[..., State], *arguments: Hashable) -> State:
        return build(self.rows(), *arguments)

    def keep(self, state: Any, build: Callable[..., Any], *arguments: Hashable) -> None:
        """Hold a state that was put together elsewhere, as if it had been built here."""
        self.states[_key(build, *arguments)] = state

    def has(self, build: Callable[..., Any], *arguments: Hashable) -> bool:
        """Whether a state is already built, and so costs nothing."""
        return _key(build, *arguments) in self.states

    def offers(self, build: Callable[..., Any], *arguments: Hashable) -> bool:
        """Whether a state is built or can be."""
        return self.cases is not None or self.has(build, *arguments)


class OneAtATime(Exception):
    """This state cannot hold several slices, so each is to be estimated by itself."""


class SlicedTally(Tally, kw_only=True):
    """Independent cases, sorted by slice. Its states have the slices on their first axis."""

    starts: Ints  # the first case of each slice

    def _built(self, build: Callable[..., State], *arguments: Hashable) -> State:
        if not getattr(build, "by_slice", False):
            raise OneAtATime
        return build(self.rows(), *arguments, starts=self.starts)


def _key(*parts: Hashable) -> Key:
    return tuple([getattr(each, "key", each) for each in parts])
