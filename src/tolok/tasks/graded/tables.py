"""The tables of graded answers."""

from typing import Any

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.bins import usual_range
from tolok.core.family import Columns, TableMaker
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.io.columns.cells import spelled
from tolok.io.columns.nested import column_at, is_nested
from tolok.tasks.graded.binding import scale_of
from tolok.tasks.graded.cases import Questions
from tolok.tasks.graded.task import Graded

MOST_LEVELS, BINS = 11, 10
TEXTS = "question doc.question prompt prompt.raw input answer response response.output output resps.0.0"


def available(task: Graded) -> dict[str, TableMaker]:
    return {"grades": spread, "mistakes": mistakes} | ({"agreement": agreement} if task.has_trusted else {})


def spread(tally: Tally) -> Columns:
    """How many answers have each grade, or lie in each stretch of the scale."""
    parts = []
    for name, grades in tally.rows().grades.items():
        low, high, level = _levels(grades.values)
        answers = np.bincount(level, minlength=len(low))
        parts.append({"grade": [name] * len(low), "low": low, "high": high, "answers": answers})
    return {column: np.concatenate([each[column] for each in parts]) for column in parts[0]}


def agreement(tally: Tally) -> Columns:
    """How many of the checked answers have each pair of the judge's grade and the trusted one."""
    (grades,) = tally.rows().grades.values()
    checked = ~np.isnan(grades.trusted)
    low, high, level = _levels(np.append(grades.values[checked], grades.trusted[checked]))
    given, deserved = np.split(level, 2)
    answers = np.bincount(given * len(low) + deserved, minlength=len(low) ** 2)
    judge, trusted = np.divmod(np.arange(len(answers)), len(low))
    return {
        "judge_low": low[judge],
        "judge_high": high[judge],
        "trusted_low": low[trusted],
        "trusted_high": high[trusted],
        "answers": answers,
    }


def mistakes(tally: Tally) -> Columns:
    """The questions that fall short in the first grade, worst first, with the texts of a first answer."""
    cases: Questions = tally.rows()
    means = {name: each.means for name, each in cases.grades.items()}
    name, first = next(iter(means.items()))
    sign, best = cases.task.scales[name].sign, cases.task.scales[name].best
    at = np.argsort(sign * first, kind="stable")[: np.count_nonzero(sign * first < sign * best)]
    grades = cases.grades[name]
    rows = grades.rows[grades.starts[at]]
    texts = {path: column_at(cases.answers.table, path) for path in TEXTS.split() if path not in means}
    shown = {
        path: [spelled(cell) for cell in each.take(rows).values]
        for path, each in texts.items()
        if each and not is_nested(each)
    }
    return _identify(cases, at) | {name: each[at] for name, each in means.items()} | shown


def changed_cases(first: Tally, other: Tally, measure: BoundMetric) -> Columns:
    """The questions whose mean grade changed. Those that got most worse come first."""
    old, new = (each.rows().grades[measure.label].means for each in (first, other))
    loss = (old - new) * scale_of(measure).sign
    at = np.flatnonzero(np.abs(loss) > 1e-12)
    at = at[np.argsort(-loss[at], kind="stable")]
    return _identify(first.rows(), at) | {"before": old[at], "after": new[at]}


def _identify(cases: Questions, at: Ints) -> dict[str, Any]:
    ids = cases.ids()
    return {"row": cases.rows[at] + 1} | ({} if ids is None else {"id": ids.take(at).values})


def _levels(values: Floats) -> tuple[Floats, Floats, Ints]:
    """The lowest and the highest grade of each level, and each answer's level. The ends hold any tails."""
    found, level = np.unique(values, return_inverse=True)
    if len(found) <= MOST_LEVELS:
        return found, found, level
    edges = np.linspace(*usual_range(values), BINS + 1)
    edges = np.unique([found[0], *edges[1:-1], found[-1]])
    return edges[:-1], edges[1:], np.searchsorted(edges[1:-1], values, "right")
