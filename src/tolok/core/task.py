"""What reading a test set settles: the kind of task, its classes, and how answers are decided."""

from __future__ import annotations

from abc import abstractmethod
from typing import ClassVar

from msgspec import Struct, field

from tolok.common.abstract import Abstract
from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.common.settings import Settings
from tolok.io.columns.labels import caseless, find_label


class Task(Struct, metaclass=Abstract, kw_only=True, eq=False, dict=True, weakref=True):
    """The question that is asked of the cases. It is plain data, and holds none of them."""

    unit: ClassVar[str] = "row"
    units: ClassVar[str] = "rows"
    loss: ClassVar[str] = "error"  # what a proof assumes a cap on, where it has no limit

    name: str
    settings: Settings
    classes: tuple[str, ...] = ()
    positive: str | None = None
    threshold: float | None = None  # where the model's scores are cut, if its decisions come from them
    has_decisions: bool = True  # whether the model came with decisions of its own, such as labels
    notes: list[str] = field(default_factory=list)  # what was inferred while reading

    @abstractmethod
    def default_metrics(self) -> list[str]: ...

    @property
    def proviso(self) -> str | None:
        """A clause that every proof on these cases needs."""
        return None

    @property
    def declared_classes(self) -> tuple[str, ...]:
        """The classes that the user has listed, whether or not the test set holds them."""
        ignored = set(map(caseless, self.settings.ignore_label))
        return tuple(each for each in self.settings.classes if caseless(each) not in ignored)

    @property
    def ignored_classes(self) -> list[str]:
        """The classes that are left out of the truth, though the model may still predict them."""
        return [found for each in self.settings.ignore_label if (found := find_label(each, self.classes))]

    def conventions(self, cuts: dict[str, str]) -> list[str]:
        """The notes that follow from the whole test set. `cuts` says how each slicing was cut."""
        return []

    def unlabelled_slices(self, by: str, cut: str) -> list[str]:
        """The slices that have lost cases whose truth is not known yet."""
        return []

    def find_class(self, label: str) -> str:
        if found := find_label(label, self.classes):
            return found
        raise InputError(
            f"There is no class {quoted(label)}.{suggestion(label, self.classes[:5000])} "
            f"The classes are {listing(self.classes)}."
        )
