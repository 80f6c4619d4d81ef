"""A brief as the text of `tolok.toml`."""

from __future__ import annotations

import json
import os
from typing import Any

from tolok.cli.starter.brief import Brief
from tolok.common.settings import READING, options
from tolok.common.wording import printable
from tolok.core.targets import parse_target
from tolok.engine.checklist import balance_of
from tolok.tasks.catalogue import guide

HISTORY = "tolok-history.jsonl"
OPEN = {
    "goal": "What is success?",
    "testing": "How is the model tested?",
    "data_source": "Where did the test data come from?",
    "revise_when": "When would the metric be revised?",
}
MORE = """\
# A target may also hold for each slice, or be set against the model that you have:
#   require = "{metric} {sign} baseline"   with baseline = "old.csv" under [data]
#   per = "region"

# To live with a finding, give its code and your reason. It still shows in reports.
# [[accept]]
# finding = "too_few"
# reason = ""
"""


def to_toml(brief: Brief, folder: str) -> str:
    """The text of tolok.toml. Paths are written as seen from `folder`, where the file will be."""
    top = ["# What success means for this model. `tolok check` judges predictions against it."]
    top += ["# A line that starts with # and has an empty value is a question that is still open."]
    for name, question in OPEN.items():
        top += ["", f"# {question}", _line(name, brief.options.get(name))]
    top += [
        "",
        "# Each check adds a line here, so that targets may change, but not quietly.",
        _line("history", HISTORY),
    ]
    parts = [top, _data(brief, folder), _errors(brief), *_targets(brief)]
    return "\n\n".join("\n".join(part) for part in parts)


def predictions_of(brief: Brief) -> str:
    return brief.options.get("predictions") or guide(brief.task or "binary").file


def balance(brief: Brief) -> str | None:
    if brief.task and not guide(brief.task).has_classes and not brief.shares:
        return "The question does not apply."
    stated = None if brief.is_rare is None else "No, one is rare." if brief.is_rare else "Yes."
    return balance_of(brief.shares) if brief.shares else stated


def _data(brief: Brief, folder: str) -> list[str]:
    def seen(path: str) -> str:
        moved = path if os.path.isabs(path) else os.path.relpath(path, folder or ".")
        return moved.replace(os.sep, "/")

    kind, given = guide(brief.task or "binary"), brief.options
    predictions = given.get("predictions")
    renamed = any(name.endswith("_col") and value for name, value in given.items())
    layout = kind.layout + (", or as they are named below" if renamed else "")
    lines = ["[data]", *([] if brief.is_ready else [f"# The model's predictions: {layout}."])]
    lines.append(_line("predictions", seen(predictions) if predictions else kind.file))
    for name, option in options().items():
        if option.group in READING and given.get(name) is not None:
            value = given[name][0] if option.repeats and len(given[name]) == 1 else given[name]
            lines.append(_line(name, seen(value) if option.is_path else value))
    if not given.get("truth") and not brief.is_ready:
        lines += ["# The truth, if it is not in the file of predictions."]
        lines += [f"# truth = {_value(seen(brief.labelled_file) if brief.labelled_file else '')}"]
    lines += ["# Is the test data apart from the training data? Name that, and every check looks for leaks."]
    return [*lines, _line("train", given.get("train") and seen(given["train"]))]


def _errors(brief: Brief) -> list[str]:
    kind = guide(brief.task or "binary")
    lines = ["[errors]"]
    for name, meaning in (("false-negative", kind.false_negative), ("false-positive", kind.false_positive)):
        known = {"cost": brief.costs.get(name), "means": brief.means.get(name)}
        fields = ", ".join(f"{key} = {_value(value)}" for key, value in known.items() if value is not None)
        lines.append(f"# What does a {name.replace('-', ' ')} ({meaning}) cost?")
        lines.append(f"{name} = {{ {fields} }}" if fields else f'# {name} = {{ cost = 1, means = "" }}')
    return lines


def _targets(brief: Brief) -> list[list[str]]:
    targets = brief.targets()
    intro = [f"# Are the classes balanced? {printable(balance(brief) or 'The first check will tell.')}"]
    intro += [
        "# A target passes when its whole 95% interval meets it. `tolok plan` says how many cases that takes."
    ]
    if other := brief.task and guide(brief.task).alternatives(brief.problem()):
        intro.append(f"# {other}")
    parts = []
    for target in targets:
        remark = "  # a value to start from: set your own" * target.is_guess
        parts.append(["[[target]]", _line("require", target.require) + remark, _line("why", target.why)])
    parts[0][:0] = intro
    first = parse_target(targets[0].require)
    return [*parts, [MORE.format(metric=printable(first.metric), sign=first.sign)]]


def _line(name: str, value: Any) -> str:
    key = name.replace("_", "-")
    return f'# {key} = ""' if value is None or value == "" else f"{key} = {_value(value)}"


def _value(value: Any) -> str:
    """TOML writes text, numbers and lists as JSON does, but for the character DEL."""
    value = int(value) if isinstance(value, float) and value.is_integer() and value < 1e15 else value
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
