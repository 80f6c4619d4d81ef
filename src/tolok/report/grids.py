"""A record's tables as text in cells, short enough to read. Each format lays them out in its own way."""

from collections.abc import Collection, Mapping, Sequence
from itertools import groupby

import numpy as np
from msgspec import Struct, field

from tolok.common.short_names import short_names
from tolok.common.wording import capitalised, count, plural
from tolok.core.family import Columns
from tolok.core.targets import Target
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import (
    Comparison,
    MetricValue,
    Record,
    SliceComparison,
    SliceStatus,
    TargetResult,
)
from tolok.report import figures, tables

MOST_ROWS = 20
LONGEST_MODEL = 24
NO_MODEL = "no model"
LONGEST_CLASS, LONGEST_HEADING = 60, 26
TITLES = {"classes": "By class", "confusion": "Confusion matrix", "mistakes": "Worst errors"}
TITLES |= {"changed": "Cases that changed", "errors": "Errors by kind"}


class Grid(Struct):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    right: Collection[int] = ()  # the columns of numbers
    title: str = ""
    notes: list[str] = field(default_factory=list)
    judged: bool = False  # the last column holds a status

    def without_empty_columns(self) -> "Grid":
        kept = [at for at in range(len(self.header)) if any(row[at] for row in self.rows)]
        header, *rows = ([row[at] for at in kept] for row in (self.header, *self.rows))
        right = [new for new, old in enumerate(kept) if old in self.right]
        return Grid(header, rows, right, self.title, self.notes, self.judged)


def level(record: Record) -> str:
    return figures.level(record.confidence or 0) + (f" over {record.tries:,} tries" * (record.tries > 1))


def target_name(target: Target) -> str:
    return target.text + (f" per {target.per}" if target.per else "")


def standing(record: Record, verdict: str) -> str:
    """A status in one word. Nothing passes in an invalid test."""
    return "void" if record.verdict == Verdict.INVALID and verdict == Verdict.PASS else str(verdict)


def status(record: Record, verdict: str, target: Target) -> str:
    if standing(record, verdict) == "void":
        return "void: it would pass, but the test is invalid"
    return figures.status(verdict, target)


def telling_rulings(judgement: TargetResult, most: int) -> list[SliceStatus]:
    """Every slice or, of too many, the worst."""
    if len(judgement.slices) <= most:
        return judgement.slices
    order = [Verdict.FAIL, Verdict.INCONCLUSIVE, "skipped", Verdict.PASS]
    side = 1 if judgement.target.at_least else -1
    ranked = sorted(judgement.slices, key=lambda r: (order.index(r.status), side * (r.value or 0)))
    return ranked[:most]


def target_notes(judgement: TargetResult, most: int) -> list[str]:
    """What a reader needs to know to read a target's figures."""
    target, rulings, notes = judgement.target, judgement.slices, []
    if target.factor is not None:
        times = "" if target.factor == 1 else f"{target.factor:g} times "
        notes.append(f"The figures are the model's value minus {times}the baseline's.")
    judged = sum(each.status != "skipped" for each in rulings)
    if target.rule == "guard" and judged > 1:
        notes.append(f"The intervals are widened (Holm) because {judged:,} slices are judged at once.")
    if len(rulings) > most:
        statuses = [each.status for each in rulings]
        tally = ", ".join(f"{statuses.count(each):,} {each}" for each in dict.fromkeys(sorted(statuses)))
        notes.append(f"The worst {most} of {len(rulings):,} slices are shown; in all, {tally}.")
    return notes


def targets(record: Record, most: int = MOST_ROWS) -> Grid:
    rows, notes = [], []
    for judgement in record.targets:
        target, name = judgement.target, target_name(judgement.target)
        if target.per:
            rows.append([name, "", "", status(record, judgement.status, target)])
        parts: dict[str, SliceStatus | TargetResult] = {
            f"  {each.slice}": each for each in telling_rulings(judgement, most)
        }
        for label, estimate in parts.items() or [(name, judgement)]:
            said = status(record, estimate.status, target)
            rows.append(
                [
                    label,
                    figures.observed(estimate, target),
                    figures.interval(estimate, target),
                    said if estimate.reason is None else f"{said}: {estimate.reason}",
                ]
            )
        why = [target.why.rstrip(". ") + "."] if target.why else []
        if judgement.value is not None and not target.per and (where := figures.remark(judgement)):
            why.append(f"{capitalised(where)}.")
        if remarks := why + target_notes(judgement, most) + further_advice(record, judgement):
            notes.append(f"{name}: {' '.join(remarks)}")
    return Grid(
        ["target", "observed", level(record), ""], rows, notes=notes, judged=True
    ).without_empty_columns()


def further_advice(record: Record, judgement: TargetResult) -> list[str]:
    """What would settle an open target, unless the decision says it already or the test is invalid."""
    if not judgement.advice or record.verdict == "invalid":
        return []
    first = next(each for each in record.targets if each.status == "inconclusive")
    return [] if record.verdict == "inconclusive" and judgement is first else [judgement.advice]


def trivial(record: Record, name: str) -> str:
    """What an answer that needs no model scores, if that is known."""
    values = record.trivial.values if record.trivial else {}
    if name not in values:
        return ""
    value, estimate = values[name], record.metrics[name]
    is_rounding = value is not None and abs(value) < 1e-9 * abs(estimate.value or 0)
    return figures.figure(0.0 if is_rounding else value, estimate)


def weighting(record: Record) -> list[str]:
    """The note on weights under a table of counts, which would otherwise seem to contradict the sentences."""
    return ["Each case counts by its weight here."] if record.weighted else []


def cautions(estimates: Mapping[str, MetricValue]) -> list[str]:
    """Why intervals are wide, each reason once."""
    names: dict[str, list[str]] = {}
    for name, each in estimates.items():
        if each.caution:
            names.setdefault(each.caution, []).append(name)
    return [f"The interval is widened for {', '.join(those)}: {caution}." for caution, those in names.items()]


def metric_notes(record: Record, names: Sequence[str]) -> list[str]:
    notes = cautions({name: record.metrics[name] for name in names})
    if record.trivial and any(trivial(record, name) for name in names):
        notes.append(f"The column '{NO_MODEL}' is what this answer would score: {record.trivial.answer}.")
    return notes


def metrics(record: Record, names: Sequence[str]) -> Grid:
    rows = []
    for name in names:
        estimate = record.metrics[name]
        remark = figures.remark(estimate)
        rows.append(
            [name, figures.observed(estimate), figures.interval(estimate), trivial(record, name), remark]
        )
    notes = metric_notes(record, names)
    return Grid(
        ["metric", "observed", level(record), NO_MODEL, ""], rows, notes=notes
    ).without_empty_columns()


def by_model(record: Record) -> list[list[Comparison]]:
    return [list(own) for _, own in groupby(record.comparisons, lambda each: each.model)]


def comparison(record: Record, compared: list[Comparison]) -> Grid:
    """One model against the first."""
    rows = [[each.metric, *_change(each)] for each in compared]
    notes = []
    if len(record.rivals) > 1:
        notes.append(f"The intervals are corrected (Holm) for {len(record.rivals)} comparisons.")
    header = ["metric", *model_names(compared[0]), "difference", level(record), ""]
    title = f"{compared[0].model} against {compared[0].first}"
    return Grid(header, rows, (1, 2, 3), title, notes, judged=True).without_empty_columns()


def model_names(compared: Comparison) -> list[str]:
    """The first model's name and the other's, short enough to head a column."""
    names = [compared.first, compared.model]
    return list(map(short_names(names, LONGEST_MODEL).__getitem__, names))


def _change(compared: Comparison) -> list[str]:
    estimate = compared.estimate
    return [
        *(figures.figure(value, estimate) for value in (compared.before, compared.after)),
        figures.figure(estimate.value, estimate, signed=True),
        figures.interval(estimate, signed=True),
        compared.outcome if estimate.reason is None else f"{compared.outcome}: {estimate.reason}",
    ]


def slice_comparisons(record: Record, model: str, most: int = MOST_ROWS) -> list[Grid]:
    """One model against the first, for each column and each metric that was asked for, or else the first."""
    found: dict[tuple[str, str], list[SliceComparison]] = {}
    for each in record.slice_comparisons:
        is_shown = record.asked or not record.rivals or each.metric == record.comparisons[0].metric
        if each.model == model and is_shown:
            found.setdefault((each.column, each.metric), []).append(each)
    return [_within_slices(record, each, most) for each in found.values()]


def _within_slices(record: Record, compared: list[SliceComparison], most: int) -> Grid:
    lead, across = compared[0], "slices and models" if len(record.rivals) > 1 else "slices"
    notes = [f"The intervals are corrected (Holm) across the {across}."] if record.confidence else []
    if len(compared) > most:
        notes.append(f"The {most} clearest of {len(compared):,} slices. {for_all('slice_comparisons')}")
        compared = sorted(compared, key=_clearest_first)[:most]
    rows = [[each.slice, count(each.n), *_change(each)] for each in compared]
    header = [lead.column, record.units, *model_names(lead), "difference", level(record), ""]
    title = f"{lead.model} against {lead.first}: {lead.metric} by {lead.column}"
    return Grid(header, rows, (1, 2, 3, 4), title, notes, judged=True).without_empty_columns()


def _clearest_first(compared: Comparison) -> tuple[bool, bool, float]:
    return compared.outcome != "worse", compared.outcome != "better", -abs(compared.difference or 0)


def for_all(name: str) -> str:
    return f"--export {name}=FILE.csv writes them all."


def checklist(record: Record) -> Grid:
    rows = [[each.question, each.answer or f"Open. {each.hint}"] for each in record.checklist]
    return Grid(["question", "answer"], rows, title="Checklist")


def of_table(name: str, table: Columns, most: int, index: Sequence[int] | None = None) -> Grid:
    """Any table's first rows, or those at `index`."""
    size = tables.length(table)
    rows = tables.rows_of(table, range(min(size, most)) if index is None else index)
    right = [at for at, column in enumerate(table) if any(type(row[column]) in (int, float) for row in rows)]
    cells = [[figures.cell(column, value) for column, value in row.items()] for row in rows]
    notes = [f"The first {most:,} of {plural(size, 'row')}. {for_all(name)}"] if size > most else []
    title = TITLES.get(name, name.replace("_", " ").capitalize())
    return Grid(list(table), cells, right, title, notes if size else ["There are none."])


def summary(name: str, table: Columns, most: int = MOST_ROWS) -> Grid:
    """A table that is shown unasked, cut to its most telling part."""
    return {"classes": by_class, "confusion": _confusion}.get(name, of_table)(name, table, most)


def class_score(table: Columns) -> str:
    """The column by which a table of classes is ranked."""
    return next((name for name in ("ap", "iou") if name in table), "f1")


def by_class(name: str, table: Columns, most: int, longest: int = LONGEST_CLASS) -> Grid:
    size, score = tables.length(table), class_score(table)
    if size <= most or score not in table:
        grid = of_table(name, table, most)
    else:
        cases = np.asarray(table.get("support", table.get("objects", np.zeros(size))))
        grid = of_table(name, table, most, np.lexsort((-cases, table[score]))[:most].tolist())
        grid.notes = [f"The {most} weakest by {score} of {size:,} classes. {for_all(name)}"]
    short = short_names(table["class"], longest)
    grid.rows = [[short[label], *cells] for label, *cells in grid.rows]
    if any(figures.UNDEFINED in row[1:] for row in grid.rows):
        grid.notes.append("A figure is undefined where the class never occurs, or was never predicted.")
    return grid


def square(table: Columns, most: int) -> tuple[list[str], list[list[float]]] | None:
    """The classes' short names and the matrix, with the truth down the side, unless there are too many."""
    if tables.length(table) > most * most:
        return None
    cells = {(row["truth"], row["predicted"]): row["cases"] for row in tables.rows_of(table)}
    labels = list(dict.fromkeys(label for side in zip(*cells, strict=True) for label in side))
    if len(labels) > most:
        return None
    matrix = [[cells.get((truth, predicted), 0) for predicted in labels] for truth in labels]
    return list(short_names(labels, LONGEST_HEADING).values()), matrix


def _confusion(name: str, table: Columns, most: int) -> Grid:
    if whole := square(table, most // 2):
        labels, matrix = whole
        rows = [
            [label, *(figures.cell("cases", n) for n in row)]
            for label, row in zip(labels, matrix, strict=True)
        ]
        return Grid(["truth \\ predicted", *labels], rows, range(1, len(labels) + 1), TITLES[name])
    wrong = np.flatnonzero(np.asarray(table["truth"]) != np.asarray(table["predicted"]))
    common = wrong[np.argsort(-np.asarray(table["cases"])[wrong], kind="stable")[: most // 2]]
    grid = of_table(name, table, most, common.tolist())
    short = short_names([*table["truth"], *table["predicted"]], LONGEST_CLASS)
    grid.rows = [[short[truth], short[predicted], cases] for truth, predicted, cases in grid.rows]
    grid.title = "Commonest confusions"
    grid.notes = [f"{plural(len(wrong), 'pair')} of classes confused in all. {for_all(name)}"]
    return grid
