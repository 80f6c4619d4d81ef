"""What a task tells the audits."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from tolok.common.arrays import Array
from tolok.core.findings import Finding
from tolok.core.guide import Advice
from tolok.core.tally import Tally

SAMPLE = 50_000  # cases: enough for any statistic that the audits take


class Answer(NamedTuple):
    """An answer that needs no model."""

    name: str
    instead_of: Callable[[Tally], Tally]  # its tally on the same cases
    counter: str = ""  # a target that it would miss
    only: frozenset[str] | None = None  # the metrics that this tally is good for, if not all
    zero: tuple[str, ...] = ()  # the metrics in which it scores 0 but for rounding


class Review(Struct):
    """What a task can tell from a tally alone."""

    answers: list[Answer] = field(default_factory=list)  # the first is shown beside the model
    findings: list[Finding] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)


class Variable(NamedTuple):
    """Something that is known of each case, or of a random part of them."""

    name: str
    values: Array  # floats with NaN for gaps, or else objects: the names of classes, with "" for gaps
    role: Literal["truth", "prediction", "score", "feature"] = "feature"


class Performance(NamedTuple):
    """One figure by which a model can be set against itself on other cases."""

    name: str
    value: float
    variance: float
    percent: bool = False
    is_error: bool = False  # lower is better, and only ratios have a meaning


class Profile(NamedTuple):
    """What the truth is like."""

    shares: dict[str, float]  # of each class, if there are classes
    positive: str | None = None
    spread: tuple[float, float] | None = None  # for numbers: the MAE and RMSE of always saying the mean
    columns: Mapping[str, Any] = {}  # the options that would name the columns in use
    advice: Sequence[Advice] = ()  # targets that suit this data better than the guide's


class Sample(Struct):
    """Cases described for comparison: those of the test set, of the training data or of production."""

    name: str
    units: int  # how many independent cases the variables rest on
    variables: list[Variable] = field(default_factory=list)  # those of one role and name are compared
    performance: Performance | None = None


class Context(Review):
    """The training data or a sample of production, set beside the test set."""

    test: Sample | None = None
    other: Sample | None = None
    apart: bool | None = None  # whether no test case is in it, if that is known
    restated: tuple[str, dict[str, Any]] | None = None  # the figures at production's mix of classes
    rows: Any = None  # what the task wants back in `review`
