"""Every table that a record offers, by name: its task's, and its own contents laid flat."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from tolok.common.errors import InputError, RowsNotKept, listing, quoted, suggestion
from tolok.core.evidence import Evidence
from tolok.core.family import Columns
from tolok.core.targets import asked_in, contrasted
from tolok.engine.record import MetricValue, Record, SliceStatus, TargetResult
from tolok.stats.intervals import estimate_all
from tolok.tasks.catalogue import family, measures

ESTIMATE = ("value", "low", "high", "hits", "total", "method", "reason")


class Details:
    """A record with the evidence behind it, if that is still at hand. It makes each table once."""

    def __init__(self, record: Record, evidence: Evidence | None) -> None:
        self.record, self.evidence = record, evidence
        self._made: dict[str, Columns] = {}

    def makers(self) -> dict[str, Callable[[], Columns]]:
        own = dict(OF_EVERY_RECORD)
        own |= {"comparisons": _comparisons} if self.record.comparisons else {}
        own |= {"slice_comparisons": _slice_comparisons} if self.record.slice_comparisons else {}
        found: dict[str, Callable[[], Columns]] = {
            name: partial(make, self.record) for name, make in own.items()
        }
        if (evidence := self.evidence) is None:
            return found | {name: partial(dict, each.columns) for name, each in self.record.tables.items()}
        if self.record.comparisons:
            found["changed"] = partial(_changed, self.record, evidence)
        if contrasted(evidence.settings):
            found["gaps"] = partial(_gaps, evidence)
        makers = family(evidence.task.name).tables(evidence.task)
        return found | {name: partial(make, evidence.tally) for name, make in makers.items()}

    def table(self, name: str) -> Columns:
        if name not in self._made:
            makers = self.makers()
            require_table(name, makers)
            self._made[name] = makers[name]()
        return self._made[name]

    def if_available(self, name: str) -> Columns | None:
        """Nothing if the task has no such table, or if it needs rows that were not kept."""
        try:
            return self.table(name) if name in self.makers() else None
        except RowsNotKept:
            return None


def names_for(evidence: Evidence) -> list[str]:
    """The tables that a result will have, known as soon as its inputs are read."""
    compared = ["comparisons", "changed"] if evidence.other_models else []
    compared += ["slice_comparisons"] if evidence.rivals and evidence.settings.by else []
    gaps = ["gaps"] if contrasted(evidence.settings) else []
    return [*OF_EVERY_RECORD, *compared, *gaps, *family(evidence.task.name).tables(evidence.task)]


def require_table(name: str, known: Collection[str]) -> None:
    if name not in known:
        raise InputError(
            f"There is no table {quoted(name)} for this data.{suggestion(name, known)} "
            f"The tables are {listing(known, 30)}."
        )


def length(columns: Columns) -> int:
    return len(next(iter(columns.values()), ()))


def rows_of(columns: Columns, index: Iterable[int] | None = None) -> list[dict[str, Any]]:
    """All the rows, or those at `index`, with Python's own types."""
    chosen = None if index is None else [int(at) for at in index]
    values = [_listed(column, chosen) for column in columns.values()]
    return [dict(zip(columns, row, strict=True)) for row in zip(*values, strict=True)]


def where(columns: Columns, name: str, value: Any) -> Columns:
    """The rows that have this value in a column."""
    index = [at for at, each in enumerate(columns[name]) if each == value]
    return {name: _listed(column, index) for name, column in columns.items()}


def _listed(column: Any, index: list[int] | None) -> list[Any]:
    if isinstance(column, np.ndarray):
        return (column if index is None else column[index]).tolist()
    return list(column) if index is None else [column[at] for at in index]


def _columns(names: tuple[str, ...], rows: Iterable[Iterable[Any]]) -> Columns:
    listed = [list(row) for row in rows]
    return {name: [row[at] for row in listed] for at, name in enumerate(names)}


def _fields(estimate: MetricValue) -> list[Any]:
    return [getattr(estimate, name) for name in ESTIMATE]


def _metrics(record: Record) -> Columns:
    return _columns(("metric", *ESTIMATE), ([name, *_fields(each)] for name, each in record.metrics.items()))


def _targets(record: Record) -> Columns:
    rows = (
        [each.require, each.rule, each.per, getattr(own, "slice", None), str(own.status), *_fields(own)]
        for each in record.targets
        for own in _parts(each)
    )
    return _columns(("require", "rule", "per", "slice", "status", *ESTIMATE), rows)


def _parts(target: TargetResult) -> Sequence[SliceStatus | TargetResult]:
    return target.slices or [target]


def _slices(record: Record) -> Columns:
    rows = (
        [each.column, each.value, each.n, name, *_fields(estimate)]
        for each in record.slices
        for name, estimate in each.metrics.items()
    )
    return _columns(("column", "slice", "n", "metric", *ESTIMATE), rows)


def _gaps(evidence: Evidence) -> Columns:
    """The groups that each gap or ratio sets against one another, with the metric in each."""
    rows, seen = [], set()
    for measure in measures(evidence.task, asked_in(evidence.settings)):
        if (inner := measure.inner) is None or (inner.text, measure.by) in seen:
            continue
        seen.add((inner.text, measure.by))
        groups = measure.state(evidence.tally)
        for name, tally in groups.tallies.items():
            own = estimate_all(tally, [inner], len(groups.tallies))[inner.text]
            rows.append(
                [measure.text, groups.column, name, tally.size, inner.text, own.value, own.low, own.high]
            )
    return _columns(("gap", "column", "slice", "n", "metric", "value", "low", "high"), rows)


def _attributes(names: str, items: Iterable[Any]) -> Columns:
    return {name: [getattr(each, name) for each in items] for name in names.split()}


def _findings(record: Record) -> Columns:
    return _attributes("code severity message advice accepted", record.findings)


def _comparisons(record: Record) -> Columns:
    names = "model first metric before after difference low high p_value test outcome"
    return _attributes(names, record.comparisons)


def _slice_comparisons(record: Record) -> Columns:
    names = "model first column slice n metric before after difference low high p_value test outcome"
    return _attributes(names, record.slice_comparisons)


def _changed(record: Record, evidence: Evidence) -> Columns:
    """The cases on which a model differs from the one that it is set against."""
    compared = record.comparisons[0]
    pairs = {name: (evidence.tally, rival) for name, rival in evidence.rivals.items()}
    if not pairs and evidence.baseline is not None:
        pairs = {compared.model: (evidence.baseline, evidence.tally)}
    (measure,) = measures(evidence.task, [compared.metric])
    changed_cases = family(evidence.task.name).changed_cases
    if changed_cases is None:
        raise InputError(f"Cases that changed cannot be listed for {evidence.task.name}.")
    parts = {name: changed_cases(*pair, measure) for name, pair in pairs.items()}
    return next(iter(parts.values())) if len(parts) == 1 else _stacked(parts)


def _stacked(parts: Mapping[str, Columns]) -> Columns:
    models = np.repeat(np.array(list(parts), object), [length(part) for part in parts.values()])
    names = next(iter(parts.values()))
    return {"model": models} | {
        name: np.concatenate([part[name] for part in parts.values()]) for name in names
    }


OF_EVERY_RECORD = {"metrics": _metrics, "targets": _targets, "slices": _slices, "findings": _findings}
