"""`tolok metrics`: a walk over the registry."""

import math
import textwrap
from typing import Annotated, Literal

from cyclopts import Parameter
from msgspec import Struct, to_builtins

from tolok.cli.terminal import columns, say
from tolok.common.errors import InputError, quoted
from tolok.common.families import FOLDERS, TaskName
from tolok.core.contrasts import MEANINGS
from tolok.core.metric import AVERAGES, METRICS, Better, Metric, metrics_of
from tolok.core.misspellings import did_you_mean
from tolok.core.names import MetricName
from tolok.engine.record import FORMAT
from tolok.report.data import plain, to_json
from tolok.tasks.catalogue import register_all


class Facts(Struct, frozen=True):
    """What is told of one metric, under the keys of its JSON."""

    name: str
    task: str
    meaning: str
    better: Better
    range: tuple[float, float]
    parameter: str | None
    forms: list[str]  # the ways to write it, the usual one first


def metrics(
    name: Annotated[str | None, Parameter(help="A metric to explain.")] = None,
    /,
    *,
    task: Annotated[TaskName | None, Parameter(help="Only this task's metrics.")] = None,
    format: Annotated[Literal["text", "json", "markdown"], Parameter(help="What to print.")] = "text",
) -> None:
    register_all()
    if name is not None and (kind := name.partition("(")[0].strip().lower()) in MEANINGS:
        say(f"{kind}(METRIC, COLUMN)\n  {MEANINGS[kind]}\n")
        return
    families: dict[str, dict[str, Metric]] = {}
    for each in [task] if task else FOLDERS:
        for metric in metrics_of(each):
            if name is None or (MetricName.parse(name).lookup(each) or [None])[0] is metric:
                families.setdefault(FOLDERS[each], {}).setdefault(metric.key, metric)
    if name is not None and not families:
        hint = did_you_mean(
            MetricName.parse(name).word, [own for owner, own in METRICS if task in (None, owner)]
        )
        raise InputError(f"There is no metric {quoted(name)}.{hint} `tolok metrics` lists them.")
    listed = {
        family: [_facts(metric, family) for metric in found.values()] for family, found in families.items()
    }
    if format == "json":
        every = [to_builtins(facts) for each in listed.values() for facts in each]
        say(to_json(plain({"format": FORMAT, "metrics": every})))
        return
    write = _markdown if format == "markdown" else _list if name is None else _explanation
    parts = [write(family, facts) for family, facts in listed.items()]
    say("\n".join(parts if name else [*parts, _contrasts(format)]))


def _contrasts(format: str) -> str:
    """The list of `gap` and `ratio`, which every task has."""
    title, line = ("## Between slices\n", "- `{}`: {}") if format == "markdown" else ("any task", "  {}  {}")
    lines = (line.format(f"{kind}(METRIC, COLUMN)", meaning) for kind, meaning in MEANINGS.items())
    return "\n".join([title, *lines, ""])


def _facts(metric: Metric, family: str) -> Facts:
    parameter = metric.parameter
    ending = f"@{parameter.written}" if parameter and parameter.required else ""
    bare = metric.name + ending
    forms = [bare, *(alias + ending for alias in metric.aliases)]
    forms += [f"{metric.name}@{parameter.written}"] if parameter and not parameter.required else []
    forms += [f"{bare}[CLASS]"] if metric.per_class else []
    forms += [f"{average}_{bare}" for average in metric.averages]
    ranges = [
        each.range for (task, name), each in METRICS.items() if name == metric.key and FOLDERS[task] == family
    ]
    span = min(low for low, _ in ranges), max(high for _, high in ranges)
    return Facts(
        metric.key,
        family,
        metric.meaning,
        metric.better,
        span,
        parameter.meaning if parameter else None,
        forms,
    )


def _range(facts: Facts) -> str:
    low, high = facts.range
    if math.isinf(high):
        return "any number" if math.isinf(low) else f"from {low:g} up"
    return f"up to {high:g}" if math.isinf(low) else f"{low:g} to {high:g}"


def _list(family: str, listed: list[Facts]) -> str:
    width = max(len(facts.forms[0]) for facts in listed) + 4
    lines = [
        textwrap.fill(
            each.meaning,
            max(columns(), width + 20),
            initial_indent=f"  {each.forms[0]}".ljust(width),
            subsequent_indent=" " * width,
        )
        for each in listed
    ]
    return "\n".join([family, *lines, ""])


def _explanation(family: str, listed: list[Facts]) -> str:
    (facts,) = listed
    lines = [
        facts.meaning,
        f"Range: {_range(facts)}; {facts.better} is better.",
        f"Write: {', '.join(facts.forms)}",
    ]
    lines += [f"After @ comes {facts.parameter}."] if facts.parameter else []
    wrapped = (textwrap.fill(line, columns(), initial_indent="  ", subsequent_indent="  ") for line in lines)
    return "\n".join([f"{facts.name} ({family})", *wrapped, ""])


def _markdown(family: str, listed: list[Facts]) -> str:
    """A family's table. It gives direction and range only where they are not "higher" and 0 to 1."""
    rows = [["name", "meaning"], ["---"] * 2]
    for facts in sorted(listed, key=lambda each: each.name):  # the registry's order follows the imports
        names = " ".join(f"`{form}`" for form in facts.forms if not form.startswith(AVERAGES[1:]))
        sentences = [facts.meaning]
        if facts.better == "neither":
            sentences.append("Neither higher nor lower is better.")
        elif facts.better != "higher":
            sentences.append(f"{facts.better.capitalize()} is better.")
        if facts.range != (0, 1):
            sentences.append(f"Range: {_range(facts)}.")
        rows.append([names, " ".join(sentences)])
    return "\n".join([f"## {family.capitalize()}", "", *(f"| {' | '.join(row)} |" for row in rows), ""])
