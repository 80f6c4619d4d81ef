"""Every table that a record offers, by name: its task's, and its own contents laid flat."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from tolok.common.errors import InputError, RowsNotKept, listing, quoted, suggestion
from tolok.core.task import Columns, TableMaker
from tolok.engine.gather import Evidence
from tolok.engine.record import Record
from tolok.stats.estimate import Estimate
from tolok.tasks import measures

ESTIMATE = ("value", "low", "high", "hits", "total", "method", "reason")
Maker = Callable[[Record], Columns]


def makers(evidence: Evidence) -> dict[str, Maker]:
    own: dict[str, Maker] = {
        "metrics": _metrics,
        "targets": _targets,
        "slices": _slices,
        "findings": _findings,
    }
    if evidence.rivals or evidence.baseline is not None:
        own |= {"comparisons": _comparisons, "changed": _changed}
    return own | {name: partial(_of_tally, make) for name, make in evidence.task.tables().items()}


def _of_tally(make: TableMaker, record: Record) -> Columns:
    return make(record.evidence.tally)


def maker(evidence: Evidence, name: str) -> Maker:
    known = makers(evidence)
    if name not in known:
        raise InputError(
            f"There is no table {quoted(name)} for this data.{suggestion(name, known)} "
            f"The tables are {listing(known, 30)}."
        )
    return known[name]


def table(record: Record, name: str) -> Columns:
    return maker(record.evidence, name)(record)


def if_available(record: Record, name: str) -> Columns | None:
    """Nothing if the task has no such table, or if it needs rows that a stream did not keep."""
    make = makers(record.evidence).get(name)
    try:
        return make(record) if make else None
    except RowsNotKept:
        return None


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def rows_of(columns: Columns, index: Iterable[int] | None = None) -> list[dict[str, Any]]:
    """All the rows, or those at `index`, with Python's own types."""
    chosen = None if index is None else [int(at) for at in index]
    values = [_listed(column, chosen) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def _listed(column: Any, index: list[int] | None) -> list[Any]:
    if isinstance(column, np.ndarray):
        return (column if index is None else column[index]).tolist()
    return list(column) if index is None else [column[at] for at in index]


def _columns(names: tuple[str, ...], rows: Iterable[Iterable[Any]]) -> Columns:
    listed = [list(row) for row in rows]
    return {name: [row[at] for row in listed] for at, name in enumerate(names)}


def _fields(estimate: Estimate) -> list[Any]:
    return [getattr(estimate, name) for name in ESTIMATE]


def _metrics(record: Record) -> Columns:
    return _columns(("metric", *ESTIMATE), ([name, *_fields(each)] for name, each in record.metrics.items()))


def _targets(record: Record) -> Columns:
    ruled = ((each.target, ruling) for each in record.targets for ruling in each.rulings)
    rows = (
        [target.text, target.rule, target.per, it.slice, str(it.status or "skipped"), *_fields(it.estimate)]
        for target, it in ruled
    )
    return _columns(("require", "rule", "per", "slice", "status", *ESTIMATE), rows)


def _slices(record: Record) -> Columns:
    rows = (
        [each.column, each.value, each.n, name, *_fields(estimate)]
        for each in record.slices
        for name, estimate in each.metrics.items()
    )
    return _columns(("column", "slice", "n", "metric", *ESTIMATE), rows)


def _attributes(names: str, items: Iterable[Any]) -> Columns:
    return {name: [getattr(each, name) for each in items] for name in names.split()}


def _findings(record: Record) -> Columns:
    return _attributes("code severity message advice accepted", record.findings)


def _comparisons(record: Record) -> Columns:
    names = "model first metric before after difference low high p_value test outcome"
    return _attributes(names, record.comparisons)


def _changed(record: Record) -> Columns:
    """The cases on which a model differs from the one that it is set against."""
    evidence, compared = record.evidence, record.comparisons[0]
    pairs = {name: (evidence.tally, rival) for name, rival in evidence.rivals.items()}
    if not pairs and evidence.baseline is not None:
        pairs = {compared.model: (evidence.baseline, evidence.tally)}
    (measure,) = measures(evidence.task, [compared.metric])
    parts = {name: evidence.task.changed_cases(*pair, measure) for name, pair in pairs.items()}
    return next(iter(parts.values())) if len(parts) == 1 else _stacked(parts)


def _stacked(parts: Mapping[str, Columns]) -> Columns:
    models = np.repeat(np.array(list(parts), object), [length(part) for part in parts.values()])
    names = next(iter(parts.values()))
    return {"model": models} | {
        name: np.concatenate([part[name] for part in parts.values()]) for name in names
    }
