"""The grammar of a target: `recall >= 95%`, `roc_auc >= baseline - 0.01`, `mae <= baseline * 1.05`."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

from tolok.common.errors import InputError, quoted
from tolok.common.settings import Rule, Settings
from tolok.core.metric import Metric, metrics_of
from tolok.core.names import MetricName
from tolok.core.task import Task

NUMBER = r"(?:[0-9]{1,30}(?:\.[0-9]{0,30})?|\.[0-9]{1,30})(?:e[-+]?[0-9]{1,2})?"
CONDITION = re.compile(
    r"(?P<metric>[^<>=\[]+(?:=[^<>=\[]+)?(?:\[.*\][^<>=]*)?) *(?P<sign>>=|<=|>|<) *(?P<limit>[^<>=]+)",
    re.DOTALL,
)
FIXED = re.compile(rf"(?P<number>[-+]?{NUMBER})(?P<percent>%?)")
RELATIVE = re.compile(
    rf"(?:(?P<before>{NUMBER})\*)?baseline(?:\*(?P<after>{NUMBER}))?(?:(?P<number>[-+]{NUMBER})(?P<percent>%?))?"
)
TYPED = {
    "\u2265": ">=",
    "\u2264": "<=",
    "=>": ">=",
    "=<": "<=",
    "\u2212": "-",
    "\u2013": "-",
    "\xa0": " ",
    "\t": " ",
}
SLACK = 1e-12  # 19 of 20 meets 95% however the last bit was rounded


class Target(Struct, frozen=True):
    text: str
    metric: str
    sign: str
    limit: float  # against a baseline, the limit on the difference
    percent: bool = False  # the limit was written as a percentage
    factor: float | None = None  # of the baseline, if the target is relative to one
    rule: Rule = "prove"
    per: str | None = None
    why: str | None = None

    @property
    def at_least(self) -> bool:
        return self.sign.startswith(">")

    @property
    def relation(self) -> str:
        return {">=": "at least", "<=": "at most", ">": "above", "<": "below"}[self.sign]

    def met_by(self, value: Any) -> Any:
        """Whether the target is met by a number, or by each of an array."""
        margin = value - self.limit if self.at_least else self.limit - value
        slack = SLACK * (abs(self.limit) if self.factor is None else max(abs(self.limit), 1e-3))
        return margin >= -slack if self.sign.endswith("=") else margin > slack

    def proved_by(self, low: float, high: float) -> bool:
        return self.met_by(low) and self.met_by(high)

    def refuted_by(self, low: float, high: float) -> bool:
        return not self.met_by(low) and not self.met_by(high)

    def check_against(self, metric: Metric) -> None:
        """Refuse a limit that the metric could never, or would always, meet by a slip of scale."""
        floor, ceiling = metric.range
        if self.percent and not metric.percent and ceiling > 2:
            fix = f"write baseline * {1 + self.limit:g}" if self.factor else "give the limit in that unit"
            raise InputError(
                f"{quoted(self.text)}: {self.metric} has a unit of its own and is no percentage; {fix}."
            )
        if metric.percent and ceiling > 1 and not self.percent and abs(self.limit) >= 1:
            raise InputError(
                f"{quoted(self.text)}: for {self.metric}, {self.limit:g} means {100 * self.limit:g}%. "
                f"Did you mean {self.limit:g}%? Write the limit with its % sign."
            )
        if self.factor is not None:
            floor, ceiling = floor - ceiling, ceiling - floor
        whole_range = self.factor is not None and not self.percent and abs(self.limit) == ceiling
        if whole_range or not floor <= self.limit <= ceiling:
            likely = (
                not self.percent and (metric.percent or ceiling <= 2) and floor <= self.limit / 100 <= ceiling
            )
            hint = f" Did you mean {self.limit:g}%?" if likely else ""
            span = f"{metric.range[0]:g} to {metric.range[1]:g}"
            raise InputError(
                f"{quoted(self.text)}: {self.limit:g} is outside {self.metric}'s range, {span}.{hint}"
            )


@lru_cache(maxsize=4096)
def parse_target(text: str, rule: Rule = "prove", per: str | None = None, why: str | None = None) -> Target:
    text = typed = text.strip()
    for mark, meant in TYPED.items():
        typed = typed.replace(mark, meant)
    condition = CONDITION.fullmatch(typed) if len(typed) < 1000 else None
    written = re.sub(r"(?<![0-9.]) | (?![0-9.])", "", condition["limit"].lower()) if condition else ""
    if re.search(r"(?<![0-9])[1-9][0-9]{0,2},[0-9]{3}(?![0-9])", written):
        raise InputError(f"{quoted(text)}: the comma could mark decimals or thousands. Write 1.234 or 1234.")
    written = written.replace(",", ".")
    limit = FIXED.fullmatch(written) or RELATIVE.fullmatch(written)
    if condition is None or limit is None:
        raise InputError(
            f"{quoted(text)} is not a target. Write a metric, one of >= <= > <, and a limit: "
            "'recall >= 95%', 'mae <= 3.5' or 'roc_auc >= baseline - 0.01'. In a shell, put it in quotes."
        )
    parts = limit.groupdict()
    return Target(
        text=text,
        metric=MetricName.parse(condition["metric"]).text,
        sign=condition["sign"],
        limit=_value(limit),
        percent=bool(parts["percent"]),
        factor=float(parts["before"] or 1) * float(parts["after"] or 1) if "after" in parts else None,
        rule=rule,
        per=per,
        why=why,
    )


def parse_number(given: float | str, option: str) -> float:
    """A number as a target would hold it: 0.98 or 98%."""
    match = FIXED.fullmatch(str(given).replace(" ", "").replace(",", ".").lower())
    if match is None:
        raise InputError(f"{option} takes a number such as 0.98 or 98%, not {quoted(given)}.")
    return _value(match)


def _value(match: re.Match[str]) -> float:
    number = float(match["number"] or 0)
    return float(f"{number / 100:.15g}") if match["percent"] else number


def targets_of(settings: Settings) -> list[Target]:
    return [
        parse_target(each.require, each.rule or settings.rule, each.per, each.why)
        for each in settings.target_entries
    ]


def asked_in(settings: Settings) -> list[str]:
    """The metrics that the targets and `--metric` name."""
    return list(dict.fromkeys([*(target.metric for target in targets_of(settings)), *settings.metric]))


def judges_decisions(task: Task) -> bool:
    """Whether counts at a threshold bear on what was asked. They do not if that is only roc_auc or map."""
    asked = [
        found[0] for name in asked_in(task.settings) if (found := MetricName.parse(name).lookup(task.name))
    ]
    if not asked or task.settings.threshold is not None:
        return True
    return any(each.on_decisions or each.own for each in asked) or not any(
        each.on_decisions for each in metrics_of(task.name)
    )


def shown_for(task: Task) -> list[str]:
    """The metrics of a result: those of the targets, then those asked for or else the task's usual ones."""
    return asked_in(task.settings) + ([] if task.settings.metric else task.default_metrics())


def slicings(settings: Settings) -> list[str]:
    """What `--by` and the targets slice by."""
    return list(dict.fromkeys([*settings.by, *(each.per for each in settings.target if each.per)]))


def contrasted(settings: Settings) -> list[str]:
    """What the gaps and ratios that are asked for slice by."""
    names = map(MetricName.parse, asked_in(settings))
    return list(dict.fromkeys(each.contrast.by for each in names if each.contrast))
