"""All that the rest of Tolok asks of a task. Nothing outside `tasks` branches on which one it is."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from msgspec import Struct, field

from tolok.common.arrays import Array, Floats
from tolok.common.settings import Settings
from tolok.core.cases import Cases
from tolok.core.design import CaseErrors
from tolok.core.findings import Finding
from tolok.core.guide import Guide
from tolok.core.metric import BoundMetric
from tolok.core.review import Context, Profile, Review
from tolok.core.shared_findings import too_few
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.targets import judges_decisions
from tolok.io.inputs import Inputs, Source

Columns = Mapping[str, Any]  # a table, as lists or arrays of one length by name
TableMaker = Callable[[Tally], Columns]
Measures = Sequence[BoundMetric]


class Family(Struct, frozen=True, kw_only=True):
    """The functions of one folder of `tasks`. Only the first three fields are required."""

    read: Callable[[Inputs, Settings, str], Cases]  # given the name of the task
    options: frozenset[str]  # the task-specific settings that it honours
    guides: Mapping[str, Guide]  # for `tolok init` and the checklist, by task

    cases_are_rows: bool = True  # if not, an id is one column, and each model has a file of its own
    complete: Callable[[Any, Inputs], Cases] = lambda cases, inputs: cases  # once they have their groups

    # To find the columns along which errors are alike. Without it, every entity that repeats is a group.
    errors: Callable[[Any], CaseErrors] = lambda cases: {}

    # For the reader.
    story: Callable[[Tally], list[str]] = lambda tally: []  # what the model did, in a sentence or two
    # What is said of a model that misses a target on this metric.
    fault: Callable[[BoundMetric], str] = lambda measure: "is not good enough"
    # What to do about each metric that more cases would not define.
    remedies: Mapping[str, str] = field(default_factory=dict)
    tables: Callable[[Any], dict[str, TableMaker]] = lambda task: {}  # each is made only when asked for
    # Whether counts at the default threshold bear on what was asked.
    shows_counts: Callable[[Tally], bool] = lambda tally: judges_decisions(tally.task)
    summaries: tuple[str, ...] = ()  # the small tables that are shown unasked; they hold no raw rows
    sweep: Callable[[Tally], tuple[Floats, Counts]] | None = None  # each threshold, highest first
    profile: Callable[[Tally], Profile] = lambda tally: Profile({})  # what the truth is like

    # For the audits. `review` gets the metrics that are shown, those that are judged, and the training data.
    review: Callable[[Tally, Measures, Measures, Context], Review] = lambda tally, *_: Review(
        [], too_few(tally)
    )
    beside: Callable[[Tally, Source, Inputs, bool], Context] | None = None  # reads training data if true
    contexts: tuple[str, ...] = ("train", "reference")  # the options whose data `beside` can read

    repeats: Callable[[Any], list[Finding]] = lambda cases: []  # copies among cases that have no ids
    answers: Callable[[Any], tuple[Array, Array] | None] = lambda cases: None  # a number, and its truth

    # For comparisons. Each takes the first model's tally, and another's on the same cases.
    changes: Callable[[Tally, Tally], str | None] = lambda first, other: None  # '1 more cat missed'
    changed_cases: Callable[[Tally, Tally, BoundMetric], Columns] | None = None
    handicaps: Callable[[Tally, Tally, Measures], list[Finding]] = lambda *_: []  # what the first one lacks
