"""What every geometry offers to the matcher, to merging and to the report."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import ClassVar, NamedTuple, Self, TypeAlias

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict, replace

from tolok.common.abstract import Abstract
from tolok.common.arrays import Array, Bools, Floats, Ints
from tolok.common.errors import InputError

Where: TypeAlias = Callable[[int], str]  # names the record of a row

FARTHEST = 1e9


class Pairs(NamedTuple):
    """Detections and objects whose overlap is wanted."""

    found: Ints  # int32 rows
    truth: Ints
    crowd: Array  # uint8, per object: a detection need only lie inside it
    least: float = 0.0  # an overlap below this may be given as 0


class Geometry(Struct, metaclass=Abstract, frozen=True):
    """The shapes of one side, a row for each object or detection."""

    iou_type: ClassVar[str]
    noun: ClassVar[str]  # what a message calls them
    common: ClassVar[tuple[str, ...]] = ()  # the fields that do not have a row for each shape

    box: Floats  # left, top, width and height of the upright box around each
    area: Floats

    def __len__(self) -> int:
        return len(self.box)

    def take(self, rows: Ints) -> Self:
        names = asdict(self).keys() - self.common
        return replace(self, **{name: getattr(self, name).take(rows, axis=0) for name in names})

    @classmethod
    def concat(cls, parts: Sequence[Self]) -> Self:
        names = asdict(parts[0]).keys() - cls.common
        return replace(
            parts[0], **{name: np.concatenate([getattr(part, name) for part in parts]) for name in names}
        )

    def reach(self, least: float) -> tuple[float, float]:
        """To overlap by `least`, an object's box must span this share of a detection's, less this slack."""
        return 0, 0

    @abstractmethod
    def overlaps(self, truth: Self, pairs: Pairs) -> Floats:
        """How much each pair of one of these detections and an object overlaps, from 0 to 1."""

    @abstractmethod
    def digests(self) -> Array:
        """A row of numbers for each shape, which changes when the shape does."""

    def unlabelled(self) -> Bools:
        """The objects that give nothing to compare a detection with."""
        return np.zeros(len(self), bool)

    def outlines(self, row: int) -> list[Floats]:
        """One shape as closed rings of x and y. A ring inside another is a hole."""
        return []

    def points(self, row: int) -> Floats:
        """The x and y of one shape's marked points."""
        return np.empty((0, 2))


def refuse(bad: Array, where: Where, problem: str, noun: str = "records") -> None:
    """Stop at the first bad record, if there is one."""
    if bad.any():
        others = f" ({bad.sum():,} {noun} are like this.)" if bad.sum() > 1 else ""
        raise InputError(f"{where(int(bad.argmax()))}: {problem}{others}")


def require_finite(numbers: Floats, where: Where, what: str) -> None:
    """Refuse the first row with a number that no coordinate can be."""
    if not max(numbers.max(initial=0), -numbers.min(initial=0)) <= FARTHEST:
        farthest = np.abs(numbers).reshape(len(numbers), -1).max(axis=1)
        refuse(~(farthest <= FARTHEST), where, f"{what} has a missing, NaN or huge number.")


def share_of(shared: Floats, found: Geometry, truth: Geometry, pairs: Pairs) -> Floats:
    """The IoU of pairs that share this area, or against a crowd the share of the detection inside it."""
    own = found.area.take(pairs.found)
    whole = np.where(pairs.crowd.take(pairs.truth), own, own + truth.area.take(pairs.truth) - shared)
    return np.divide(shared, whole, out=np.zeros(len(shared)), where=shared > 0)


def offsets(lengths: Ints) -> Ints:
    """Where each of some stretches starts, and then where the last ends."""
    starts = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=starts[1:])
    return starts
