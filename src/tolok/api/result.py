"""What `evaluate`, `check` and `compare` return. Each way to use it imports only what it needs."""

from __future__ import annotations

import math
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

from tolok.common.errors import InputError
from tolok.common.forks import fork_safe, reads_result
from tolok.core.states.confusion import Counts
from tolok.engine.gate.judge import Verdict
from tolok.engine.paths import shorten_paths, shortener
from tolok.engine.record import Record
from tolok.stats.estimate import Estimate, estimate_all
from tolok.tasks import measures

if TYPE_CHECKING:
    import altair
    import polars


class Result(Record):
    """Metrics with intervals, findings and, given targets, a verdict. Print it, save it, or assert on it."""

    @classmethod
    def of(cls, record: Record) -> Self:
        result = cls(**vars(record))
        shorten_paths(result)
        return result

    @property
    def notes(self) -> list[str]:
        """Every inference that was made, and every convention that was followed."""
        return list(map(shortener(self) or str, super().notes))

    def __getitem__(self, name: str) -> Estimate:
        """Any metric of the task. One that was not asked for is computed now."""
        return self.metrics[name] if name in self.metrics else self._estimate(name)

    @reads_result
    def _estimate(self, name: str) -> Estimate:
        tally = self.evidence.tally
        return estimate_all(tally, measures(tally.task, [name]))[name.strip()]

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
        from tolok.report.tables import makers

        return list(makers(self.evidence))

    @reads_result
    def table(self, name: str = "metrics") -> polars.DataFrame:
        """One of `tables`, such as "confusion" or "slices". `.to_pandas()` converts it."""
        from tolok.report.frames import frame_of
        from tolok.report.tables import table

        return frame_of(table(self, name))

    def worst_errors(self, n: int | None = 20) -> polars.DataFrame:
        """The cases that the model got most wrong, worst first; all of them if `n` is None."""
        return self.table("mistakes")[:n]

    @reads_result
    def counts_at(self, threshold: float) -> Counts:
        """`tp`, `fp`, `fn` and `tn` if a score of `threshold` or more counts as positive."""
        from tolok.report.thresholds import counts_at, sweep_of

        if math.isnan(threshold):
            raise InputError("The threshold must be a number, not NaN.")
        return Counts(*(each.item() for each in counts_at(sweep_of(self), [threshold])))

    @property
    def plots(self) -> list[str]:
        """The names that `plot` takes."""
        return self._plots()

    @reads_result
    def _plots(self) -> list[str]:
        from tolok.report.charts import ChartMaker

        return ChartMaker(self).offered()

    @reads_result
    def plot(self, name: str | None = None) -> altair.TopLevelMixin:
        """One of `plots`, such as "roc", as an Altair chart. Its `.save` writes PNG or SVG."""
        from tolok.report.charts import to_altair

        return to_altair(self, name)

    @fork_safe
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a report, by extension: .html, .json, .md or .xml (JUnit)."""
        from tolok.report.files import save

        save(self, path)

    @fork_safe
    def export(self, name: str, path: str | os.PathLike[str]) -> None:
        """Write one of `tables`, by extension: .csv, .parquet or .jsonl."""
        from tolok.report.files import export

        export(self, name, path)

    def written(self) -> Self:
        """This result, once the files that `output` and `export` name are written."""
        settings = self.evidence.settings
        if settings.output or settings.export or settings.show:
            self._write_outputs()
        return self

    @fork_safe
    def _write_outputs(self) -> None:
        from tolok.report.files import write_outputs

        write_outputs(self)

    @reads_result
    def to_dict(self) -> dict[str, Any]:
        from tolok.report.data import to_dict

        return to_dict(self)

    def to_flat_dict(self, prefix: str = "") -> dict[str, float]:
        """Finite numbers under names that experiment trackers accept: `mlflow.log_metrics(...)` takes it."""
        from tolok.report.flat import to_flat_dict

        return to_flat_dict(self, prefix)

    @reads_result
    def to_json(self) -> str:
        from tolok.report.data import to_json_text

        return to_json_text(self)

    @reads_result
    def to_markdown(self) -> str:
        from tolok.report.markdown import to_markdown

        return to_markdown(self)

    @fork_safe
    def to_html(self) -> str:
        from tolok.report.page import to_html

        return to_html(self)

    @reads_result
    def __repr__(self) -> str:
        from tolok.report.text import to_text

        return to_text(self).rstrip()

    @reads_result
    def _repr_html_(self) -> str:
        from tolok.report.page import to_fragment

        return to_fragment(self)
