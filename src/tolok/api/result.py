"""What `evaluate`, `check` and `compare` return. Each way to use it imports only what it needs."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from tolok.api import details
from tolok.audits.outcome import Audit
from tolok.common.errors import InputError, RowsNotKept
from tolok.common.forks import run_safely
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.states.confusion import Counts
from tolok.engine import aliasing
from tolok.engine.assessment import Assessment
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import (
    Comparison,
    MetricValue,
    Record,
    SliceComparison,
    SliceResult,
    TargetResult,
    Trivial,
)
from tolok.engine.recording import record_of
from tolok.report.tables import Details

if TYPE_CHECKING:
    import altair
    import polars

Answer = TypeVar("Answer")

CHANGED = (
    "The arrays have changed since they were evaluated, and this needs their rows. "
    "Ask for it before you change them, or evaluate copies."
)


class AuditSummary(NamedTuple):
    """What a trivial answer scores, and the checks that were and were not made."""

    trivial: Trivial | None
    checked: list[str]
    not_checked: list[str]


class Result:
    """Metrics with intervals, findings and, given targets, a verdict. Print it, save it, or assert on it.

    A pickled result holds what its JSON holds, and none of the rows.
    """

    def __init__(self, record: Record, evidence: Evidence | None = None, audit: Audit | None = None) -> None:
        """With an `audit`, the record is yet to be described."""
        self._record, self._evidence, self._audit = record, evidence, audit
        self._seen = aliasing.glance(evidence) if evidence else []
        self._has_changed = False

    @classmethod
    def of(cls, assessment: Assessment) -> Self:
        return cls(record_of(assessment), assessment.evidence, assessment.audit)

    def __reduce__(self) -> tuple[Any, ...]:
        return Result, (self.record,)

    def reduce_whole(self) -> tuple[Any, ...]:
        """Pickle the evidence too, between a forked process and the interpreter that does its work."""
        return Result, (self.record, self._evidence)

    @property
    def record(self) -> Record:
        """Everything that the JSON holds."""
        if self._audit is not None:
            self._record = self._ask(details.described, self._audit)
            self._audit = None
        return self._record

    @property
    def verdict(self) -> Verdict | None:
        """The outcome over all targets, or None if there are no targets."""
        return self._record.verdict

    @property
    def headline(self) -> str | None:
        """The decision in one sentence."""
        return self._record.headline

    @property
    def task(self) -> str:
        """The kind of problem that the data was read as, such as "binary" or "ranking"."""
        return self._record.task

    @property
    def n(self) -> int:
        """The number of rows, users or images."""
        return self._record.n

    @property
    def notes(self) -> list[str]:
        """Every inference that was made, and every convention that was followed."""
        return self._record.notes

    @property
    def metrics(self) -> dict[str, MetricValue]:
        """The metrics that were computed, by name. `result["name"]` also computes others."""
        return self._record.metrics

    @property
    def targets(self) -> list[TargetResult]:
        """Each target, with its status and the interval that was judged."""
        return self._record.targets

    @property
    def slices(self) -> list[SliceResult]:
        """The metrics of each slice, such as each hospital for `by="hospital"`."""
        return self._record.slices

    @property
    def comparisons(self) -> list[Comparison]:
        """The differences from the baseline or, in `compare`, from the first model."""
        return self._record.comparisons

    @property
    def slice_comparisons(self) -> list[SliceComparison]:
        """The differences between the models within each slice, from `compare` with `by`."""
        return self._record.slice_comparisons

    @property
    def findings(self) -> list[Finding]:
        """The signs of classic mistakes, such as leaked training rows, each with advice."""
        return self._record.findings

    @property
    def audit(self) -> AuditSummary:
        """Which checks were made, which were not, and what a trivial answer scores."""
        return AuditSummary(self.record.trivial, self._record.checked, self._record.not_checked)

    def __getitem__(self, name: str) -> MetricValue:
        """Any metric of the task. One that was not asked for is computed now."""
        known = self._record.metrics
        return known[name] if name in known else self._ask(details.metric, name)

    def __iter__(self) -> Iterator[str]:
        """The names of the metrics that were computed."""
        return iter(self.metrics)

    def assert_passed(self) -> None:
        """Raise `AssertionError`, with the verdict and its table, unless every target passes."""
        __tracebackhide__ = True  # pytest then points at the caller
        if self.verdict is None:
            raise AssertionError("There is no target to pass. Give one, such as require='recall >= 95%'.")
        if self.verdict != Verdict.PASS:
            raise AssertionError(str(self))

    @property
    def tables(self) -> list[str]:
        """The names that `table` and `export` take."""
        return self._ask(details.table_names)

    def table(self, name: str = "metrics") -> polars.DataFrame:
        """One of `tables`, such as "confusion" or "slices". `.to_pandas()` converts it."""
        return self._ask(details.frame, name, needs_threads=True)

    def worst_errors(self, n: int | None = 20) -> polars.DataFrame:
        """The cases that the model got most wrong, worst first; all of them if `n` is None."""
        return self.table("mistakes")[:n]

    def counts_at(self, threshold: float) -> Counts:
        """The counts `tp`, `fp`, `fn` and `tn`, if a score of `threshold` or more counts as positive."""
        if math.isnan(threshold):
            raise InputError("The threshold must be a number, not NaN.")
        return self._ask(details.counts, threshold)

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes."""
        from tolok.report.charts import chart_names

        return self._ask(chart_names)

    def plot(self, name: str | None = None) -> altair.TopLevelMixin:
        """One of `plots`, such as "roc", as an Altair chart. Its `.save` writes PNG or SVG."""
        from tolok.report.charts import to_altair

        return self._ask(to_altair, name)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report, by extension: .html, .json, .md or .xml (JUnit)."""
        from tolok.report.files import save

        self._report(save, path)

    def export(self, name: str, path: str | os.PathLike[str]) -> None:
        """Write one of `tables`, by extension: .csv, .parquet or .jsonl."""
        from tolok.report.files import export

        self._ask(export, name, path, needs_threads=True)

    def written(self) -> Self:
        """This result, once the files that `output` and `export` name are written."""
        settings = self._evidence and self._evidence.settings
        if settings and (settings.output or settings.export or settings.show):
            from tolok.report.files import write_outputs

            self._report(write_outputs)
        return self

    def to_dict(self) -> dict[str, Any]:
        """The result as plain data, with the same keys as its JSON."""
        from tolok.report.data import to_dict

        return to_dict(self.record)

    def to_flat_dict(self, prefix: str = "") -> dict[str, float]:
        """The finite figures, under names that experiment trackers accept, as for `mlflow.log_metrics`."""
        from tolok.report.flat import to_flat_dict

        return to_flat_dict(self._record, prefix)

    def to_json(self) -> str:
        """The result as JSON text. `load` opens a file that holds it."""
        from tolok.report.data import to_json_text

        return to_json_text(self.record)

    def to_markdown(self) -> str:
        """The report as Markdown, for a pull request or the summary of a CI job."""
        from tolok.report.markdown import to_markdown

        return to_markdown(self.record)

    def to_html(self) -> str:
        """The report as one HTML page that needs no network."""
        from tolok.report.page import to_html

        return self._report(to_html)

    def __repr__(self) -> str:
        from tolok.report.text import to_text

        return to_text(self.record).rstrip()

    def _repr_html_(self) -> str:
        from tolok.report.page import to_fragment

        return to_fragment(self.record)

    def _report(self, function: Callable[..., Answer], *arguments: Any) -> Answer:
        """Ask for something that needs the whole record."""
        is_checked = self._audit is not None  # describing the record looks for changed rows, which is costly
        self._record = self.record
        return self._ask(function, *arguments, needs_threads=True, is_checked=is_checked)

    def _details(self) -> Details:
        """The record with its evidence, less the rows if the caller has changed them."""
        evidence = self._evidence
        if evidence is not None and not self._has_changed and aliasing.has_changed(evidence, self._seen):
            self._has_changed = True
            aliasing.drop_rows(evidence)
        return Details(self._record, evidence)

    def _ask(
        self,
        function: Callable[..., Answer],
        *arguments: Any,
        needs_threads: bool = False,
        is_checked: bool = False,
    ) -> Answer:
        """Call `function(details, *arguments)`, in a way that is safe after a fork."""
        data = [] if self._evidence is None else self._evidence.inputs.values()
        known = Details(self._record, self._evidence) if is_checked else self._details()
        try:
            return run_safely(None if needs_threads else data, function, known, *arguments)
        except RowsNotKept:
            if self._has_changed:
                raise InputError(CHANGED) from None
            raise


def load(path: str | os.PathLike[str]) -> Result:
    """Open a result that was saved as JSON. It can be printed, saved in any format, and asserted on."""
    from tolok.report.data import read_record

    return Result(read_record(path))
