"""What the terminal and Markdown say below the decision, and in what order."""

from msgspec import Struct

from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import Record
from tolok.report import grids, slices
from tolok.report.grids import Grid
from tolok.report.relevance import is_relevant

ROWS_ON_REQUEST = 200
TASK_NAMES = {name: f"{name} classification" for name in ("binary", "multiclass", "multilabel")}


class Lines(Struct):
    sentences: list[str]
    title: str = ""


Block = Grid | Lines


def scope(record: Record) -> str:
    return f"{TASK_NAMES.get(record.task, record.task)}, {plural(record.n, record.unit)}"


def main_blocks(record: Record) -> list[Block]:
    """The figures that the decision rests on."""
    found: list[Block] = [Lines([f"Goal: {record.goal}"] if record.goal else [])]
    if record.targets:
        found.append(grids.targets(record))
    elif record.rivals:
        found += [grids.comparison(record, each) for each in grids.by_model(record)]
    else:
        found.append(grids.metrics(record, list(record.metrics)))
    return _filled(found)


def further_blocks(record: Record) -> list[Block]:
    found: list[Block] = []
    if record.targets:
        found.append(grids.metrics(record, [name for name in record.metrics if name in record.asked]))
    for compared in grids.by_model(record):
        found += [grids.comparison(record, compared)] * (not record.rivals)
        found += grids.slice_comparisons(record, compared[0].model)
    found += [slices.grid(record, each) for each in slices.slicings(record)]
    found += overview(record)
    if "checklist" in record.shown:
        found.append(grids.checklist(record))
    found.append(Lines([finding_text(each) for each in findings(record)], "Findings"))
    found.append(Lines([f"The task is {scope(record)}.", *record.notes], "How the input was read"))
    found.append(Lines([*retelling(record), *coverage(record)]))
    return _filled(found)


def _filled(blocks: list[Block]) -> list[Block]:
    return [
        each for each in blocks if (each.sentences if isinstance(each, Lines) else each.rows or each.title)
    ]


def retelling(record: Record) -> list[str]:
    """The sentences of the story that a verdict's reasons leave."""
    return record.story[1:] if record.verdict not in (None, Verdict.INVALID) else []


def overview(record: Record) -> list[Grid]:
    """The task's small tables, unless there is a decision to tell, and those that were asked for."""
    unasked = {} if record.targets or record.rivals else record.tables
    summaries = [
        grids.summary(name, table.columns)
        for name, table in unasked.items()
        if name not in record.shown and is_relevant(record, name, table.columns)
    ]
    for grid in summaries:
        grid.notes += grids.weighting(record)
    return [*summaries, *requested(record)]


def requested(record: Record) -> list[Grid]:
    """The tables named with --show. Only these may hold raw rows."""
    made = {name: record.tables[name].columns for name in record.shown if name in record.tables}
    found = [
        grids.summary(name, table, 60)
        if name == "confusion"
        else grids.of_table(name, table, ROWS_ON_REQUEST)
        for name, table in made.items()
    ]
    if record.comparisons:
        first, other = grids.model_names(record.comparisons[0])
        names = {"before": first, "after": other if len(record.rivals) < 2 else "that model"}
        for grid in found:
            grid.header = [names.get(name, name) for name in grid.header]
    return found


def findings(record: Record) -> list[Finding]:
    """The gravest first, the accepted last."""
    order = ["invalid", "warning", "note"]
    return sorted(record.findings, key=lambda each: (each.accepted is not None, order.index(each.severity)))


def finding_text(finding: Finding) -> str:
    """The code stands apart at the end, for whoever wants to accept the finding."""
    if finding.accepted is not None:
        return f"accepted: {finding.message} Reason: {finding.accepted} [{finding.code}]"
    return " ".join(
        filter(None, [f"{finding.severity}:", finding.message, finding.advice, f"[{finding.code}]"])
    )


def coverage(record: Record) -> list[str]:
    lists = {"Checked": record.checked, "Not checked": record.not_checked}
    return [f"{name}: {'; '.join(dict.fromkeys(items))}." for name, items in lists.items() if items]
