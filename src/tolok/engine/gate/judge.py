"""The three rules, and the worst-of-all that makes a verdict."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from enum import StrEnum
from typing import Protocol

from msgspec import Struct

from tolok.core.targets import Target
from tolok.stats.estimate import Estimate


class Verdict(StrEnum):
    """The outcomes of a check, from best to worst. Each compares equal to its JSON string."""

    PASS = "pass"
    INCONCLUSIVE = "inconclusive"
    FAIL = "fail"
    INVALID = "invalid"

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def exit_status(self) -> int:
        return {"pass": 0, "fail": 1, "inconclusive": 3, "invalid": 4}[self.value]


class Ruling(Struct, frozen=True):
    """A target on one slice, or on the whole test set. `estimate` holds the interval that was judged."""

    slice: str | None
    estimate: Estimate
    status: Verdict | None  # None where `guard` skips an undefined slice


class Judgement(Struct, frozen=True):
    target: Target
    status: Verdict
    rulings: list[Ruling]
    advice: str | None = None
    lacks: str | None = None  # what there are too few of, if more would settle it: "malignant cases"
    unit: str | None = None  # "bin" or a period, if each slice pools several values

    @property
    def require(self) -> str:
        return self.target.text

    @property
    def deciding(self) -> Ruling:
        """The ruling with this status whose value is furthest on the wrong side."""
        side = 1 if self.target.at_least else -1
        alike = [each for each in self.rulings if each.status == self.status] or self.rulings
        return min(alike, key=lambda each: (each.estimate.value is None, side * (each.estimate.value or 0)))

    def holds(self, effect: float) -> bool:
        """Whether a proof would stand if the variances were `effect` times as large."""
        proofs = (each.estimate for each in self.rulings if self.target.rule == "prove")
        return all(self.target.proved_by(*each.interval_under(effect)) for each in proofs)


def worst(statuses: Iterable[Verdict]) -> Verdict:
    return max(statuses, key=list(Verdict).index)


def judge(target: Target, estimates: Sequence[tuple[str | None, Estimate]], confidence: float) -> Judgement:
    """Rule on a target.

    `estimates` are the slices' for a target with `per`, and otherwise the one of the whole test set.
    """
    if target.rule == "guard":
        shown = step_down([each for _, each in estimates], target.refuted_by, confidence)
        estimates = [(name, each) for (name, _), each in zip(estimates, shown, strict=True)]
    rulings = [Ruling(name, estimate, _status(target, estimate)) for name, estimate in estimates]
    statuses = [ruling.status for ruling in rulings if ruling.status is not None]
    return Judgement(target, worst(statuses or [Verdict.INCONCLUSIVE]), rulings)


def step_down(
    estimates: Sequence[Estimate], claims: Callable[[float, float], bool], confidence: float
) -> list[Estimate]:
    """Holm's correction on intervals: each claim that holds leaves fewer to share the risk of a false one."""
    shown = list(estimates)
    undecided = [at for at, each in enumerate(shown) if each.uncertainty is not None]
    while undecided:
        level, before = 1 - (1 - confidence) / len(undecided), len(undecided)
        for at in undecided:
            shown[at] = shown[at].at(level)
        undecided = [at for at in undecided if not claims(*shown[at].interval)]
        if len(undecided) == before:
            break
    return shown


class Bounded(Protocol):
    """An estimate, or what a record keeps of one."""

    low: float | None

    @property
    def interval(self) -> tuple[float, float]: ...


def clearly_misses(target: Target, estimate: Bounded) -> bool:
    """Whether the whole interval misses the target."""
    return estimate.low is not None and target.refuted_by(*estimate.interval)


def ties_decide(target: Target, estimate: Estimate) -> bool:
    """Whether the value meets the target under one order of tied scores, and misses it under another."""
    return len({bool(target.met_by(each.value)) for each in estimate.tie_ends}) > 1


def _status(target: Target, estimate: Estimate) -> Verdict | None:
    """The verdict that an estimate earns.

    Under every rule, a status that another order of tied scores would change is no verdict.
    """
    first, *others = {_status_as_ordered(target, each) for each in (estimate, *estimate.tie_ends)}
    return Verdict.INCONCLUSIVE if others else first


def _status_as_ordered(target: Target, estimate: Estimate) -> Verdict | None:
    if estimate.value is None:
        return None if target.rule == "guard" else Verdict.INCONCLUSIVE
    if target.rule == "guard":
        return Verdict.FAIL if target.refuted_by(*estimate.interval) else Verdict.PASS
    if not target.met_by(estimate.value):
        return Verdict.FAIL
    proved = target.rule == "observed" or target.proved_by(*estimate.interval)
    return Verdict.PASS if proved else Verdict.INCONCLUSIVE
