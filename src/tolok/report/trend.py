"""The history of checks, for the terminal and as JSON."""

from collections.abc import Sequence
from itertools import pairwise

import msgspec

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.common.wording import amount, plural
from tolok.engine.history.changes import eased, models_judged
from tolok.engine.history.runs import FORMAT, Past, PastCheck, Value
from tolok.report.data import to_json
from tolok.report.screen import paragraph, plain_table

MOST_METRICS = 4


def trend_json(past: Past) -> str:
    changes = [
        {"run": at, "code": each.code, "message": each.message, **each.evidence}
        for at, pair in enumerate(pairwise(past.runs), 2)
        for each in eased(*pair)
    ]
    runs = msgspec.to_builtins(past.runs)
    return to_json({"format": FORMAT, "runs": runs, "changes": changes, "unreadable_lines": past.unreadable})


def trend_text(past: Past, path: str, last: int, metrics: Sequence[str]) -> str:
    runs = past.runs
    damage = f"Left out: {plural(len(past.unreadable), 'line')} that cannot be read." * bool(past.unreadable)
    if not runs:
        return paragraph(f"{path} holds no run yet. Each `tolok check` adds one. {damage}", indent="")
    first = max(len(runs) - last, 0) if last else 0
    shown, names = runs[first:], _metrics(runs[first:], metrics)
    sets = {mark: at for at, mark in enumerate(dict.fromkeys(each.test_set for each in runs), 1)}
    rows = [
        [
            str(at),
            run.time[:16].replace("T", " "),
            run.model,
            f"{sets[run.test_set] if run.test_set else '?'} ({run.n:,})",
            *(_shown(run.values.get(name)) for name in names),
            run.verdict,
        ]
        for at, run in enumerate(shown, first + 1)
    ]
    header = ["run", "time (UTC)", "model", "test set", *names, "verdict"]
    latest = f" The latest {len(shown):,} are shown; --last 0 shows all." * bool(first)
    text = paragraph(f"{path} holds {plural(len(runs), 'run')}.{latest}", indent="") + "\n"
    text += plain_table(header, rows, {0, *range(4, 4 + len(names))}, judged=True) + "\n"
    lines = [line for name in names if (line := _movement(name, shown, first))]
    lines += [
        f"Run {at}: {each.message}" for at, pair in enumerate(pairwise(runs), 2) for each in eased(*pair)
    ]
    if runs[-1].test_set:
        models = plural(models_judged(runs), "model", "different models")
        lines.append(f"Test set {sets[runs[-1].test_set]} has judged {models}.")
    return text + "".join(paragraph(line) for line in (*lines, damage) if line)


def _metrics(runs: list[PastCheck], asked: Sequence[str]) -> list[str]:
    """Those of the targets, the latest first."""
    known = dict.fromkeys(name for run in runs for name in run.values)
    for name in asked:
        if name not in known:
            raise InputError(
                f"No run has {quoted(name)}.{suggestion(name, known)} They have {listing(known, 20)}."
            )
    judged = dict.fromkeys(goal.metric for run in reversed(runs) for goal in run.targets)
    return list(asked) or list(judged)[:MOST_METRICS]


def _shown(value: Value | None) -> str:
    return "" if value is None else "undefined" if value.value is None else amount(value.value, value.percent)


def _movement(name: str, runs: list[PastCheck], skipped: int) -> str | None:
    known = [(at, run) for at, run in enumerate(runs, skipped + 1) if name in run.values]
    known = [(at, run) for at, run in known if run.values[name].value is not None]
    if len(known) < 2:
        return None
    (start, before), (_, after) = known[0], known[-1]
    old, new = _shown(before.values[name]), _shown(after.values[name])
    moved = f"stayed at {new}" if old == new else f"went from {old} to {new}"
    return (
        f"Since run {start}, {name} {moved}{', on another test set' * (before.test_set != after.test_set)}."
    )
