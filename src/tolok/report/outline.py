"""What the terminal and Markdown say, and in what order: the decision first, the next step last."""

from dataclasses import dataclass

from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import Record
from tolok.report import grids
from tolok.report.grids import Grid

ROWS_ON_REQUEST = 200
TASK_NAMES = {name: f"{name} classification" for name in ("binary", "multiclass", "multilabel")}


@dataclass
class Lines:
    sentences: list[str]
    title: str = ""


Block = Grid | Lines


def scope(record: Record) -> str:
    return f"{TASK_NAMES.get(record.task, record.task)}, {plural(record.n, record.unit)}"


def opening(record: Record) -> tuple[str, str]:
    """A word for the decision, and its sentence."""
    if record.verdict is not None:
        return record.verdict.upper(), record.headline or ""
    if record.headline:
        return "COMPARED", record.headline
    return "MEASURED", next(iter(record.story), f"The model was scored on {plural(record.n, record.unit)}.")


def retelling(record: Record) -> list[str]:
    """The sentences of the story that the opening left."""
    return [] if record.rivals else [each for each in record.story if each != opening(record)[1]]


def blocks(record: Record, checklist: bool = False) -> list[Block]:
    found: list[Block] = [Lines([f"Goal: {record.goal}"] if record.goal else [])]
    if record.targets:
        found.append(grids.targets(record))
    found.append(grids.metrics(record, _metric_names(record)))
    for compared in grids.by_model(record):
        found += [grids.comparison(record, compared), *grids.slice_comparisons(record, compared[0].model)]
    found += overview(record)
    if checklist or "checklist" in record.shown:
        found.append(grids.checklist(record))
    found.append(Lines([f"The task is {scope(record)}.", *record.notes], "How the input was read"))
    found.append(Lines([finding_text(each) for each in findings(record)], "Findings"))
    found.append(Lines([*retelling(record), *coverage(record), *next_steps(record)]))
    return [
        each for each in found if (each.sentences if isinstance(each, Lines) else each.rows or each.title)
    ]


def overview(record: Record) -> list[Grid]:
    """The task's small tables, unless there is a decision to tell; the slices; what was asked for."""
    unasked = (
        []
        if record.targets or record.rivals
        else [name for name in record.tables if name not in record.shown]
    )
    summaries = [grids.summary(name, record.tables[name].columns) for name in unasked]
    for grid in summaries:
        grid.notes += grids.weighting(record)
    return [
        *summaries,
        *(grids.sliced(record, each) for each in grids.by_column(record)),
        *requested(record),
    ]


def requested(record: Record) -> list[Grid]:
    """The tables named with --show. Only these may hold raw rows."""
    made = {name: record.tables[name].columns for name in record.shown if name in record.tables}
    return [
        grids.summary(name, table, 60)
        if name == "confusion"
        else grids.of_table(name, table, ROWS_ON_REQUEST)
        for name, table in made.items()
    ]


def findings(record: Record) -> list[Finding]:
    """The gravest first, the accepted last."""
    order = ["invalid", "warning", "note"]
    return sorted(record.findings, key=lambda each: (each.accepted is not None, order.index(each.severity)))


def finding_text(finding: Finding) -> str:
    if finding.accepted is not None:
        return f"accepted ({finding.code}): {finding.message} Reason: {finding.accepted}"
    return f"{finding.severity} ({finding.code}): {finding.message} {finding.advice}".rstrip()


def coverage(record: Record) -> list[str]:
    lists = {"Checked": record.checked, "Not checked": record.not_checked}
    return [f"{name}: {'; '.join(dict.fromkeys(items))}." for name, items in lists.items() if items]


def next_steps(record: Record) -> list[str]:
    if any(each.invalidates for each in record.findings):
        causes = [each.advice for each in record.findings if each.invalidates and each.advice]
        return list(dict.fromkeys(causes)) or ["Remove the cause, then check again."]
    if record.verdict == Verdict.FAIL:
        look = "" if record.tallied else " --show mistakes lists its worst errors."
        return [f"Improve the model before it is used, then check again.{look}"]
    if record.verdict == Verdict.INCONCLUSIVE:
        open_ones = [each for each in record.targets if each.status == Verdict.INCONCLUSIVE]
        return list(dict.fromkeys(each.advice or _more_cases(each.metric) for each in open_ones))
    if record.verdict == Verdict.PASS:
        if any(each.severity != "note" and each.accepted is None for each in record.findings):
            return ["Settle the warnings before you rely on this result."]
        proved = all(each.rule == "prove" for each in record.targets)
        extent = "This holds for data like the test set." if proved else "Not every target has been proved."
        return [f"{extent} Check again when the model or the data changes."]
    if record.rivals:
        return [_choice(record), "--show changed lists the cases on which the models differ."]
    return [
        "There is no verdict without a target. `tolok init` helps to set one, and `tolok check` judges it."
    ]


def _choice(record: Record) -> str:
    outcomes = {each.outcome for each in (*record.comparisons, *record.slice_comparisons)}
    if {"better", "worse"} <= outcomes:
        return "There are gains and losses: decide by the metric that matters most to you."
    if "better" in outcomes:
        return "Before you switch, check the better model against your targets."
    if "worse" in outcomes:
        return f"Nothing here speaks for replacing {record.comparisons[0].first}."
    if not record.confidence:
        return "Turn the intervals on to see whether these differences could be chance."
    return "No difference is shown. That does not make the models equal: a larger test set may part them."


def _more_cases(metric: str) -> str:
    return f"Add test cases on which {metric} can be measured, then check again."


def _metric_names(record: Record) -> list[str]:
    """All of them for a plain evaluation; beside targets, those that were asked for."""
    if record.rivals:
        return []
    if not record.targets:
        return list(record.metrics)
    return [name for name in record.metrics if name in record.asked]
