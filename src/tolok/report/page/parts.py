"""What the templates need beyond a record's own fields."""

import math
import platform
from dataclasses import replace
from importlib.metadata import version
from typing import Any

from tolok.common.version import VERSION
from tolok.common.wording import count, plural
from tolok.engine.gate.judge import Judgement
from tolok.engine.gate.sizing import counted_cases
from tolok.engine.history.fingerprints import fingerprints
from tolok.engine.record import Record, SliceResult
from tolok.report import figures, grids, tables
from tolok.report.charts import ChartMaker
from tolok.report.grids import Grid
from tolok.report.page.gauges import Gauge, gauges
from tolok.report.thresholds import chosen_threshold
from tolok.stats.estimate import Estimate

MOST_ROWS = 40
MOST_MODELS = 3
LARGEST_MATRIX = 16
PAST_CHECKS = 15
RULES = {
    "prove": "Passes only if the whole interval meets the target.",
    "observed": "Passes if the observed value meets the target. That is not proof.",
    "guard": "Fails only if the whole interval misses the target. A pass is not proof.",
}
AVERAGES = {
    "macro": "Averaged over classes, each counting equally.",
    "micro": "With all classes pooled.",
    "weighted": "Averaged over classes, the common ones counting more.",
}
METHODS = {
    "clopper-pearson": "Clopper-Pearson (exact binomial)",
    "delong": "DeLong's variance",
    "moments": "Closed-form variance",
    "bootstrap": "Resampling",
    "order-statistics": "Order statistics",
    "maximum": "No upper bound",
}


def models(record: Record) -> dict[str, ChartMaker]:
    """Whose details the page shows, by name. A model that stands alone needs none."""
    evidence = record.evidence
    if not evidence.rivals:
        return {"": ChartMaker(record)}
    tallies = [(record.comparisons[0].first, evidence.tally), *evidence.rivals.items()]
    return {
        name: ChartMaker(replace(record, evidence=replace(evidence, tally=tally)))
        for name, tally in tallies[:MOST_MODELS]
    }


def meaning(estimate: Estimate) -> str:
    """The metric in plain words, with this test set's own counts."""
    if (measure := estimate.measure) is None:
        return ""
    sentences = [measure.metric.meaning, AVERAGES.get(measure.average or "")]
    if measure.parameter is not None and measure.metric.parameter is not None:
        meant = measure.metric.parameter.meaning
        sentences.append(f"{meant[0].upper()}{meant[1:]}{',' * (',' in meant)} is {measure.parameter:,.10g}.")
    if estimate.total is not None and (phrase := measure.metric.counted):
        counted = counted_cases(phrase, measure.label) if isinstance(phrase, str) else measure.task.units
        sentences.append(f"Here, {estimate.hits:,} of {estimate.total:,} {counted}.")
    if estimate.reason:
        sentences.append(f"Undefined here: {estimate.reason}.")
    return " ".join(filter(None, sentences))


def limit(judgement: Judgement) -> str:
    """The target's line, as its label reads."""
    target, measure = judgement.target, judgement.deciding.estimate.measure
    as_percent = target.percent or (measure is not None and measure.metric.percent)
    value = f"{100 * target.limit:.10g}%" if as_percent else f"{target.limit:,.10g}"
    return f"{target.relation} {value}"


def matrix(model: ChartMaker) -> dict[str, Any] | None:
    """The confusion matrix, each cell with its share of its row."""
    table = model.table("confusion")
    if table is None or not tables.length(table):
        return None
    if (whole := grids.square(table, LARGEST_MATRIX)) is None:
        return {"grid": grids.summary("confusion", table, 2 * LARGEST_MATRIX)}
    rows = [[(figures.cell("cases", n), n / (sum(row) or 1)) for n in row] for row in whole[1]]
    return {"labels": whole[0], "rows": rows}


def class_table(model: ChartMaker) -> Grid | None:
    table = model.table("classes")
    return None if table is None else grids.summary("classes", table, MOST_ROWS)


def slice_gauges(record: Record, slices: list[SliceResult], name: str) -> list[Gauge | None]:
    """Against the whole test set's value."""
    shown = grids.telling_slices(slices, name, MOST_ROWS)
    return gauges([each.metrics[name] for each in shown], record.metrics[name].value)


def slider(model: ChartMaker) -> dict[str, Any] | None:
    """Each stop's figures are written here, so that the script only swaps text."""
    if (table := model.table("trade_off")) is None:
        return None
    stops = []
    for row in tables.rows_of(table):
        stop = {name: figures.cell(name, value) for name, value in row.items()}
        stop["threshold"] = f"{row['threshold']:.12g}"
        if "cost" in row:
            stop["cost"] = count(row["cost"]) if row["cost"] >= 10 else f"{row['cost']:.3g}"
        if math.isnan(row["tn"]):
            del stop["tn"]
        stops.append(stop)
    chosen, cuts = chosen_threshold(model.record), list(table["threshold"])
    start = cuts.index(next(each for each in (chosen, 0.5, cuts[len(cuts) // 2]) if each in cuts))
    return {"stops": stops, "start": start, "chosen": chosen}


def history(record: Record) -> Grid | None:
    runs = record.audit.history
    if len(runs) < 2:
        return None
    names = list(dict.fromkeys(each.target.metric for each in record.targets))[:3]
    rows = [
        [
            str(at),
            run.time[:10],
            run.model,
            *(
                figures.figure(run.values[name].value, record.metrics[name]) if name in run.values else ""
                for name in names
            ),
            run.verdict,
        ]
        for at, run in list(enumerate(runs, 1))[-PAST_CHECKS:]
    ]
    notes = [f"The last {PAST_CHECKS} of {plural(len(runs), 'check')}."] if len(runs) > PAST_CHECKS else []
    return Grid(
        ["check", "date", "model", *names, ""], rows, range(3, 3 + len(names)), notes=notes, judged=True
    )


def methods(record: Record, models: dict[str, ChartMaker]) -> list[tuple[str, str]]:
    """How the figures were reached, and from what."""
    settings = record.evidence.settings
    used: dict[str, list[str]] = {}
    for name, estimate in record.metrics.items():
        if estimate.method:
            used.setdefault(METHODS.get(estimate.method, estimate.method), []).append(name)
    for each in record.comparisons:
        if each.test and each.metric not in (names := used.setdefault(f"Paired test: {each.test}", [])):
            names.append(each.metric)
    level = (
        f"Two-sided, {100 * settings.confidence:g}%; seed {settings.seed}" if settings.intervals else "Off"
    )
    prints = {name: fingerprints(each.record.evidence.tally) for name, each in models.items()}
    libraries = ", ".join(f"{name} {version(name)}" for name in ("NumPy", "SciPy", "Polars"))
    lines = [
        ("Intervals", level),
        *((method, ", ".join(names)) for method, names in used.items()),
        ("Fingerprint of the test set", next(iter(prints.values())).test_set),
        *((f"Fingerprint of {name or 'the predictions'}", each.predictions) for name, each in prints.items()),
        ("Versions", f"Tolok {VERSION}, Python {platform.python_version()}, {libraries}"),
    ]
    return [(name, value) for name, value in lines if value]
