"""JSON Schemas of a result and of `tolok.toml`. To write them: python -m tolok.report.schemas docs/schemas"""

import sys
from pathlib import Path
from typing import Any, Literal, NotRequired, TypedDict

import msgspec

from tolok.common.settings import Rule, Settings, TaskName, options
from tolok.core.findings import Finding
from tolok.engine.checklist import Item
from tolok.engine.history.runs import PastCheck
from tolok.report.data import to_json

Schema = dict[str, Any]
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}


class Interval(TypedDict):
    low: float | None
    high: float | None
    method: NotRequired[str]
    reason: NotRequired[str]
    caution: NotRequired[str]
    hits: NotRequired[int]
    total: NotRequired[int]
    error: NotRequired[float | None]


class Metric(Interval):
    """`value` is null where undefined, and `reason` says why. A bound is null if infinite or not computed."""

    value: float | None


class Ruling(Metric):
    """A target on one slice, with the interval that was judged."""

    slice: str
    status: Literal["pass", "inconclusive", "fail", "skipped"]


class Target(Metric):
    """With `per`, the figures are the deciding slice's; against a baseline, those of the difference."""

    require: str
    status: Literal["pass", "inconclusive", "fail"]
    rule: Rule
    metric: str
    why: str | None
    per: str | None
    slices: list[Ruling]
    advice: str | None


class Slice(TypedDict):
    column: str
    value: str
    n: int
    metrics: dict[str, Metric]


class Comparison(Interval):
    """`difference` is `model` minus `first`. `p_value` is Holm-corrected across the models."""

    model: str
    first: str
    metric: str
    before: float | None
    after: float | None
    difference: float | None
    p_value: float | None
    p_unadjusted: float | None
    test: str | None
    outcome: str
    sentence: str


class Trivial(TypedDict):
    """What an answer that needs no model scores on the same cases."""

    answer: str
    values: dict[str, float | None]


class Result(TypedDict):
    """What `tolok eval`, `check` and `compare` found. Later versions may add keys."""

    format: Literal[1]
    version: str
    task: TaskName
    n: int
    unit: str
    confidence: float | None
    goal: str | None
    model: str | None
    verdict: Literal["pass", "inconclusive", "fail", "invalid"] | None
    headline: str | None
    metrics: dict[str, Metric]
    targets: list[Target]
    slices: list[Slice]
    comparisons: list[Comparison]
    findings: list[Finding]
    checked: list[str]
    not_checked: list[str]
    notes: list[str]
    trivial: Trivial | None
    checklist: list[Item]
    history: list[PastCheck]
    tables: dict[str, list[dict[str, Any]]]


def result_schema() -> Schema:
    return DIALECT | msgspec.json.schema(Result)


def config_schema() -> Schema:
    """An option stands at the top or under [data]. One value may stand for a list, and "95%" for 0.95."""
    definitions = msgspec.json.schema(Settings)["$defs"]
    settings = definitions.pop("Settings")
    keys = settings["properties"]
    for option in options().values():
        typed = keys[option.key]
        forms = [typed["items"]] if option.repeats and "$ref" not in typed["items"] else []
        if option.type in (float, float | None):
            forms.append({"type": "string", "pattern": "^[0-9.]+ ?%$"})
        if option.name == "positive":
            forms.append({"type": ["number", "boolean"]})
        if option.name == "classes":
            forms.append({"type": "array", "items": {"type": ["number", "boolean"]}})
        if forms:
            keys[option.key] = {"description": typed.pop("description"), "anyOf": [typed, *forms]}
    same = {key: {"$ref": f"#/properties/{key}"} for key in keys}
    keys["data"] = {"type": "object", "properties": same, "additionalProperties": False}
    return DIALECT | settings | {"title": "tolok.toml", "$defs": definitions}


SCHEMAS = {"result.json": result_schema, "tolok-toml.json": config_schema}

if __name__ == "__main__":
    for name, schema in SCHEMAS.items():
        Path(sys.argv[1], name).write_text(to_json(schema()), "utf-8")
