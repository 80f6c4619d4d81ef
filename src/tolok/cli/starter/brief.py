"""What a team has said of its problem so far, and the targets that follow from it."""

from __future__ import annotations

import math
import re
from typing import Any, NamedTuple

from msgspec import Struct, field

from tolok.common.errors import InputError, listing, quoted
from tolok.common.families import TaskName
from tolok.core.guide import Advice, Costly, Problem
from tolok.core.names import MetricName
from tolok.core.targets import parse_target
from tolok.engine.checklist import has_rare_class
from tolok.tasks.catalogue import family, guide, tasks_with

COLUMNS = {"truth_col": "the truth", "pred_col": "the prediction", "score_col": "the score"}
COSTLIER = 2  # one error's cost over the other's
STAND_IN = "r2 >= 0.5"  # for a metric in a unit that is not known yet


class Proposed(NamedTuple):
    require: str
    why: str | None
    is_guess: bool = False  # nobody has chosen its limit yet


class Brief(Struct):
    options: dict[str, Any]  # by their names in `Settings`
    costly: Costly | None = None
    is_rare: bool | None = None
    k: int | None = None
    limits: list[str | None] = field(default_factory=list)  # for the recommended targets, in their order
    why: str | None = None
    means: dict[str, str | None] = field(default_factory=dict)  # by "false-negative" and "false-positive"
    costs: dict[str, float | None] = field(default_factory=dict)

    # What a data file showed.
    shares: dict[str, float] = field(default_factory=dict)
    spread: tuple[float, float] | None = None
    suited: list[Advice] = field(default_factory=list)
    conventional: str | None = None  # the class that is positive without being named
    labelled_file: str | None = None  # a file that holds the truth and no predictions
    is_ready: bool = False  # there are predictions to check

    @property
    def task(self) -> TaskName | None:
        return self.options.get("task")

    @property
    def positive(self) -> str | None:
        return self.options.get("positive") or self.conventional

    @property
    def has_rare_class(self) -> bool | None:
        if self.is_rare is not None or not self.shares:
            return self.is_rare
        return has_rare_class(self.shares)

    @property
    def costlier(self) -> Costly | None:
        miss, alarm = self.costs.get("false-negative"), self.costs.get("false-positive")
        if self.costly or miss is None or alarm is None:
            return self.costly
        if max(miss, alarm) < COSTLIER * min(miss, alarm) or miss == alarm:
            return "neither"
        return "false-negative" if miss > alarm else "false-positive"

    def advice(self) -> list[Advice]:
        problem = self.problem()
        return self.suited or guide(problem.task).recommend(problem)

    def problem(self) -> Problem:
        assert self.task is not None
        worries = guide(self.task).worries
        if self.costly not in (None, "neither", *worries):
            choices = " or ".join(worries) or "nothing"
            raise InputError(
                f"--costly {self.costly} does not apply to {self.task}, where it takes {choices}."
            )
        costly = self.costlier if self.costlier in worries else None
        is_one_sided = bool(self.positive) or not self.shares
        if costly and len(self.shares) == 2 and not is_one_sided:
            first, second = map(quoted, self.shares)
            raise InputError(
                f"Is a miss a missed {first} or a missed {second}? Name that class with --positive."
            )
        return Problem(
            self.task,
            costly or "neither",
            bool(self.has_rare_class),
            self.positive,
            min(self.shares, key=self.shares.__getitem__, default=None),
            is_one_sided,
            self.k or 10,
            self.spread,
        )

    def targets(self) -> list[Proposed]:
        if required := self.options.get("require"):
            return [Proposed(checked(text, self.task), self.why) for text in required]
        found = []
        for at, advice in enumerate(self.advice()):
            limit = self.limits[at] if at < len(self.limits) else None
            if not limit and advice.limit is None:
                why = f"A stand-in until there is a limit for {advice.metric}. {advice.why}"
                return [Proposed(STAND_IN, why, is_guess=True)]
            require = self.require(advice, limit or str(advice.limit))
            found.append(Proposed(require, self.why if self.why and at == 0 else advice.why, not limit))
        return found

    def require(self, advice: Advice, limit: str) -> str:
        """95 means 95% where a metric cannot pass 1."""
        limit = limit.strip().lstrip("<>= ")
        if advice.sign == ">=" and not advice.has_unit and re.fullmatch(r"[0-9]+([.,][0-9]+)?", limit):
            limit += "%" * (float(limit.replace(",", ".")) > 1)
        if not re.fullmatch(r"[-+0-9.,e]+ ?%?", limit):
            example = advice.limit or "2.5"
            raise InputError(
                f"{quoted(limit)} is no limit for {advice.metric}. Write a number, like {example}."
            )
        return checked(f"{advice.metric} {advice.sign} {limit}", self.task)


def reading(brief: Brief) -> str:
    """How the data file was understood."""
    parts = [f"the task is {brief.task}"]
    for option, role in COLUMNS.items():
        if names := brief.options.get(option):
            parts.append(f"{role} is {listing([names] if isinstance(names, str) else names, 4)}")
    file = brief.labelled_file or brief.options.get("predictions") or brief.options["truth"]
    return f"In {file}, {'; '.join(parts)}."


def checked(text: str, task: TaskName | None) -> str:
    target = parse_target(text)
    metric_name = MetricName.parse(target.metric)
    for name in [task] if task else tasks_with(metric_name):
        family(name)
        if metric_name.fits(name) and (found := metric_name.lookup(name)):
            if not found[0].takes_scale:  # otherwise only the data tells its range
                target.check_against(found[0])
            return target.text
    of = f" for {task}" if task else ""
    raise InputError(f"{quoted(target.metric)} is not a metric{of}. `tolok metrics` lists them.")


def cost_of(text: str | float) -> float:
    try:
        cost = float(text)
    except ValueError:
        cost = math.nan
    if not 0 <= cost <= 1e100:
        raise InputError(f"{quoted(text)} is no cost. Write a number from 0 up, like 20.")
    return cost
