"""A record as JSON-ready data. Its layout is a stored format: add to it, never change it."""

import math
from typing import Any

import msgspec
import numpy as np

from tolok.common.version import VERSION
from tolok.engine.checklist import checklist
from tolok.engine.gate.judge import Judgement, Ruling
from tolok.engine.record import Comparison, Record
from tolok.report.tables import if_available, rows_of, table
from tolok.stats.estimate import Estimate

FORMAT = 1
OPTIONAL = ("method", "reason", "caution", "hits", "total", "error")


def to_dict(record: Record) -> dict[str, Any]:
    evidence, trivial = record.evidence, record.audit.trivial
    shown = {name: if_available(record, name) for name in evidence.task.summary_tables()}
    shown |= {name: table(record, name) for name in evidence.settings.show}
    return plain(
        {
            "format": FORMAT,
            "version": VERSION,
            "task": record.task,
            "n": record.n,
            "unit": evidence.task.unit,
            "confidence": evidence.settings.confidence if evidence.settings.intervals else None,
            "goal": evidence.settings.goal,
            "verdict": record.verdict and record.verdict.value,
            "headline": record.headline,
            "metrics": _metrics(record.metrics),
            "targets": [_target(each) for each in record.targets],
            "slices": [vars(each) | {"metrics": _metrics(each.metrics)} for each in record.slices],
            "comparisons": [_comparison(each) for each in record.comparisons],
            "findings": [vars(each) for each in record.findings],
            "checked": record.audit.checked,
            "not_checked": record.audit.not_checked,
            "notes": record.notes,
            "model": evidence.settings.model,
            "trivial": trivial and {"answer": trivial.answer, "values": trivial.values},
            "checklist": [vars(each) for each in checklist(evidence, record.audit)],
            "history": msgspec.to_builtins(record.audit.history),
            "tables": {name: rows_of(each) for name, each in shown.items() if each is not None},
        }
    )


def to_json(data: Any) -> str:
    return msgspec.json.format(msgspec.json.encode(data), indent=2).decode() + "\n"


def to_json_text(record: Record) -> str:
    return to_json(to_dict(record))


def plain(value: Any) -> Any:
    """With Python's own types, and null for what is not finite."""
    if isinstance(value, str):  # a file's name may hold bytes that are no text
        return value if value.isascii() else value.encode(errors="backslashreplace").decode()
    if isinstance(value, dict):
        return {key: plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain(each) for each in value]
    if isinstance(value, np.generic | np.ndarray):
        return plain(value.tolist())
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _metrics(estimates: dict[str, Estimate]) -> dict[str, Any]:
    return {name: _estimate(estimate) for name, estimate in estimates.items()}


def _estimate(estimate: Estimate) -> dict[str, Any]:
    optional = {name: getattr(estimate, name) for name in OPTIONAL}
    always = {"value": estimate.value, "low": estimate.low, "high": estimate.high}
    return always | {name: value for name, value in optional.items() if value is not None}


def _ruling(ruling: Ruling) -> dict[str, Any]:
    return {
        "slice": ruling.slice,
        "status": ruling.status.value if ruling.status else "skipped",
        **_estimate(ruling.estimate),
    }


def _target(judgement: Judgement) -> dict[str, Any]:
    target = judgement.target
    return {
        "require": target.text,
        "status": judgement.status.value,
        "rule": target.rule,
        "metric": target.metric,
        "why": target.why,
        "per": target.per,
        **_estimate(judgement.deciding.estimate),
        "slices": [_ruling(each) for each in judgement.rulings if each.slice is not None],
        "advice": judgement.advice,
    }


def _comparison(comparison: Comparison) -> dict[str, Any]:
    fields, interval = dict(vars(comparison)), _estimate(comparison.estimate)
    del fields["estimate"]
    return fields | {"difference": interval.pop("value")} | interval
