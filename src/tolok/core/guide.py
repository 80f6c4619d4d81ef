"""Which metric suits a problem, and why. It needs no data, so that success is defined before any model."""

from __future__ import annotations

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from tolok.common.families import TaskName

Costly = Literal["false-negative", "false-positive", "large-errors", "neither"]


class Problem(Struct, frozen=True):
    task: TaskName
    costly: Costly = "neither"
    is_rare: bool = False  # some class is
    positive: str | None = None
    rarest: str | None = None
    is_one_sided: bool = True  # of two classes, one is the positive one
    k: int = 10
    spread: tuple[float, float] | None = None  # the MAE and RMSE of a constant answer


class Advice(NamedTuple):
    metric: str
    sign: str
    limit: str | None  # a value to start from, if there is any basis for one
    why: str
    has_unit: bool = False  # so a limit above 1 is no percentage


class Guide(NamedTuple):
    """A task as a newcomer would describe it, and the targets that suit it."""

    predicts: str
    false_negative: str
    false_positive: str
    worries: tuple[Costly, ...]  # what may be the costly error
    layout: str  # what the predictions look like
    recommend: Callable[[Problem], list[Advice]]  # the main target, then any that keeps it honest
    alternatives: Callable[[Problem], str | None]  # other metrics that would suit
    has_classes: bool = False
    has_positive: bool = False
    has_lists: bool = False
    truth_apart: bool = False  # the truth comes in a file of its own
    file: str = "predictions.csv"
