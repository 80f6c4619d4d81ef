"""What the rest of Tolok knows of a task. Nothing outside `tasks` branches on which one it is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.common.settings import Settings
from tolok.core.findings import Finding
from tolok.core.metric import BoundMetric
from tolok.core.review import Auditor
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.ties import TieOrder
from tolok.io.columns.labels import find_label

Columns = Mapping[str, Any]  # a table, as lists or arrays of one length by name
TableMaker = Callable[[Tally], Columns]


@dataclass(kw_only=True, eq=False)
class Task(ABC):
    """The question that is being asked of the cases: its kind, its classes, its settings."""

    unit: ClassVar[str] = "row"
    units: ClassVar[str] = "rows"
    options: ClassVar[frozenset[str]] = frozenset()  # the task-specific settings that it honours

    name: str
    settings: Settings
    classes: tuple[str, ...] = ()
    notes: list[str] = field(default_factory=list)  # every inference and convention, for the output

    @abstractmethod
    def default_metrics(self) -> list[str]: ...

    def bind(self, measure: BoundMetric) -> BoundMetric:
        """Refuse a metric that this data cannot answer, and settle which class it is about."""
        return measure if measure.label is None else replace(measure, label=self.find_class(measure.label))

    def find_class(self, label: str) -> str:
        if found := find_label(label, self.classes):
            return found
        raise InputError(
            f"There is no class {quoted(label)}.{suggestion(label, self.classes[:5000])} "
            f"The classes are {listing(self.classes)}."
        )

    def tie_orders(self, tally: Tally, measure: BoundMetric) -> list[BoundMetric]:
        """Where the order of tied scores may move the measure: it under the worst order, and the best."""
        return []

    def break_ties(self, cases: Any, order: TieOrder) -> Any:
        """The cases with their ties in this order, for a task that has `tie_orders`."""
        raise NotImplementedError

    def tables(self) -> dict[str, TableMaker]:
        """Everything that can be shown, exported or drawn, by name. Each is made only when asked for."""
        return {}

    def summary_tables(self) -> list[str]:
        """The small tables that the text and the JSON show unasked. They hold no raw rows."""
        return []

    def slice_notes(self, cuts: dict[str, str]) -> list[str]:
        """What is to be said once the slices are known. `cuts` says how each request was cut."""
        return []

    def story(self, tally: Tally) -> list[str]:
        """What the model did, in a plain sentence or two."""
        return []

    def auditor(self) -> Auditor:
        """What the audits ask of this task."""
        return Auditor(self)

    def findings(self, tally: Tally) -> list[Finding]:
        """What only this task can notice. It must be cheap beside the metrics."""
        return []

    def changes(self, first: Tally, other: Tally) -> str | None:
        """What the other model does differently, in counts: '1 more cat missed, 5 fewer false alarms'."""
        return None

    def changed_cases(self, first: Tally, other: Tally, measure: BoundMetric) -> Columns:
        """The paired cases on which two models differ."""
        raise InputError(f"Cases that changed cannot be listed for {self.name}.")

    def sweep(self, tally: Tally) -> tuple[Floats, Counts]:
        """Every threshold worth trying, highest first, with its counts. `tn` is NaN if there are none."""
        raise InputError(
            f"A threshold is chosen for a binary classifier or a detector, and this is {self.name}."
        )
