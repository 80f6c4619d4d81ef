"""What the templates need beyond a record's own fields."""

import math
import platform
from importlib.metadata import version
from typing import Any

import numpy as np
from msgspec.structs import replace

from tolok.common.wording import capitalised, count, exact, plural
from tolok.core.contrasts import MEANINGS
from tolok.core.family import Columns
from tolok.core.names import MetricName
from tolok.engine.gate.headline import limit_of
from tolok.engine.gate.sizing import counted_cases
from tolok.engine.history.fingerprints import fingerprints
from tolok.engine.record import MetricValue, Record, TargetResult
from tolok.report import figures, grids, slices, tables
from tolok.report.charts import ChartMaker
from tolok.report.grids import Grid
from tolok.report.page.gauges import Gauge, gauges
from tolok.report.relevance import is_relevant
from tolok.report.tables import Details
from tolok.report.thresholds import chosen_threshold

MOST_ROWS = 40
MOST_MODELS = 3
LONGEST_CLASS = 200  # so that one table gives the names whole
PAST_CHECKS = 15
TONES = {slices.MISSES: "fail", slices.MAY_MISS: "warning", slices.WEAKER: "warning"}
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
    "clopper-pearson": "Clopper-Pearson",
    "gaffke": "Gaffke's bound for a mean",
    "moments": "Closed-form variance",
    "bootstrap": "Resampling",
    "order-statistics": "Order statistics",
    "maximum": "No upper bound",
    "time-blocks": "The spread between stretches of time",
    "nadeau-bengio": "The spread between folds, with Nadeau and Bengio's correction",
    "extreme-slices": "The furthest pair of slices",
    "crossed": "The spread under several factors at once",
    "paired-moments": "Closed-form variance of the difference",
    "paired-bootstrap": "Resampling of both models together",
    "unpaired": "Each model at the end of its own interval",
}


class PageMaker(ChartMaker):
    """One model's tables and charts, as far as they bear on what was asked."""

    def source(self, name: str) -> Columns | None:
        table = super().source(name)
        return table if table is None or is_relevant(self.record, name, table) else None


def models(details: Details) -> dict[str, ChartMaker]:
    """Whose details the page shows, by name. A model that stands alone needs none."""
    record, evidence = details.record, details.evidence
    if evidence is None or not evidence.rivals:
        return {record.comparisons[0].first if record.rivals else "": PageMaker(record, evidence)}
    tallies = [(record.comparisons[0].first, evidence.tally), *evidence.rivals.items()]
    return {name: PageMaker(record, replace(evidence, tally=tally)) for name, tally in tallies[:MOST_MODELS]}


def meaning(record: Record, name: str, estimate: MetricValue) -> str:
    """The metric in plain words, with this test set's own counts."""
    asked = MetricName.parse(name)
    if (found := asked.lookup(record.task)) is None:  # a team's own, in a result that was loaded
        return ""
    metric, average = found
    sentences = [metric.meaning, AVERAGES.get(average or "")]
    if asked.parameter is not None and metric.parameter is not None:
        meant = metric.parameter.meaning
        sentences.append(f"{capitalised(meant)}{',' * (',' in meant)} is {asked.parameter:,.10g}.")
    if asked.contrast:
        sentences[0] = f"{MEANINGS[asked.contrast.kind]} The metric is {metric.name}: {metric.meaning}"
    if estimate.total is not None and (phrase := metric.counted):
        label = asked.label or (record.positive if metric.per_class and average is None else None)
        counted = counted_cases(phrase, label) if isinstance(phrase, str) else record.units
        sentences.append(f"Here, {estimate.hits:,} of {estimate.total:,} {counted}.")
    if estimate.reason:
        sentences.append(f"Undefined here: {estimate.reason}.")
    elif remark := figures.remark(estimate):
        sentences.append(f"{capitalised(remark)}.")
    return " ".join(filter(None, sentences))


def limit(judgement: TargetResult) -> str:
    """The target's line, as its label reads."""
    return f"{judgement.target.relation} {limit_of(judgement.target, judgement.percent)}"


def class_table(model: ChartMaker) -> Grid | None:
    table = model.source("classes")
    return None if table is None else grids.by_class("classes", table, MOST_ROWS, LONGEST_CLASS)


def slice_gauges(record: Record, slicing: slices.Slicing) -> list[Gauge | None]:
    """The first metric, against the whole test set's value."""
    name = slicing.metrics[0]
    return gauges([each.metrics[name] for each in slicing.slices], record.metrics[name].value)


def slider(model: ChartMaker) -> dict[str, Any] | None:
    """The data of the threshold slider.

    Each stop's figures are written here, so that the script only swaps text.
    """
    if (table := model.source("trade_off")) is None:
        return None
    stops = []
    for row in tables.rows_of(table):
        stop = {name: figures.cell(name, value) for name, value in row.items()}
        stop["threshold"] = exact(row["threshold"])
        if "cost" in row:
            stop["cost"] = count(row["cost"]) if row["cost"] >= 10 else f"{row['cost']:.3g}"
        if math.isnan(row["tn"]):
            del stop["tn"]
        stops.append(stop)
    chosen, cuts = chosen_threshold(model), list(table["threshold"])
    if chosen is None or not model.record.on_decisions:  # then it starts where F1 is best
        f1 = table["tp"] / np.maximum(table["tp"] + (table["fp"] + table["fn"]) / 2, 1e-300)
        return {"stops": stops, "start": int(f1.argmax()), "chosen": None}
    return {"stops": stops, "start": cuts.index(chosen), "chosen": exact(chosen)}


def history(record: Record) -> Grid | None:
    runs = record.history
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
    evidence = {name: each.evidence for name, each in models.items() if each.evidence is not None}
    used: dict[str, list[str]] = {}
    for name, estimate in (*record.metrics.items(), *((each.metric, each) for each in record.comparisons)):
        if estimate.method:
            title = METHODS.get(estimate.method, estimate.method)
            names = used.setdefault(f"{title} ({estimate.guarantee})" if estimate.guarantee else title, [])
            names += [name] * (name not in names)
    seed = "".join(f"; seed {each.settings.seed}" for each in list(evidence.values())[:1])
    prints = {name: fingerprints(each.tally) for name, each in evidence.items()}
    libraries = "".join(f", {name} {version(name)}" for name in ("NumPy", "SciPy", "Polars"))
    python = f", Python {platform.python_version()}{libraries}" if evidence else ""
    lines = [
        ("Intervals", f"Two-sided, {100 * record.confidence:g}%{seed}" if record.confidence else "Off"),
        *((method, ", ".join(names)) for method, names in used.items()),
        ("Fingerprint of the test set", next((each.test_set for each in prints.values()), None)),
        *((f"Fingerprint of {name or 'the predictions'}", each.predictions) for name, each in prints.items()),
        ("Versions", f"Tolok {record.version}{python}"),
    ]
    return [(name, value) for name, value in lines if value]
