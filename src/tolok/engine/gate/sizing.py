"""How large a test set a target needs, for `plan` and for the advice under an inconclusive verdict."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from tolok.common.wording import amount, percent
from tolok.core.tally import Tally
from tolok.core.targets import Target
from tolok.engine.gate.judge import ties_decide
from tolok.stats.bounds import Moments, Proportion
from tolok.stats.estimate import Estimate
from tolok.stats.planning import POWER, growth_needed, proportion_sizes


@dataclass(frozen=True)
class Size:
    """How many cases a target needs.

    `minimum` suffices with no error at all; `needed` gives an 80% chance if `expect` is the true value.
    """

    require: str
    of: str  # what is being counted: "malignant cases"
    minimum: int | None
    needed: int | None
    expect: float | None
    method: str | None  # None if it could not be planned
    sentence: str
    rows: int | None = None  # what `needed` comes to in all, at a pilot's mix of classes

    @property
    def sentences(self) -> list[str]:
        fewest = f"With no error at all, {self.minimum:,} {self.of} prove it." if self.minimum else None
        in_all = f"At the pilot's mix, that is about {self.rows:,} cases in all." if self.rows else None
        return [each for each in (fewest, self.sentence, in_all) if each]


def exact_size(target: Target, expect: float | None, confidence: float, of: str) -> Size:
    """The size that a proportion of independent cases needs."""
    limit, rate = (each if target.at_least or each is None else 1 - each for each in (target.limit, expect))
    if limit is None or limit >= 1:
        sentence = f"No test set can prove {target.text}: one more case could always be an error."
        return Size(target.text, of, None, None, expect, "exact", sentence)
    minimum, needed = proportion_sizes(limit, rate, confidence)
    sentence = "Give --expect, the true value that you expect, for the size that makes a pass likely."
    if expect is not None:
        sentence = _sentence(target, percent(expect).replace(".0%", "%"), needed, of)
    return Size(target.text, of, minimum, needed, expect, "exact", sentence)


def size_from_pilot(
    target: Target, pilot: Estimate, tally: Tally, expect: float | None = None
) -> Size | None:
    """The size that a target needs, from the spread in a pilot.

    Without `expect`, the pilot's value is taken, or for a proportion a likely one.
    """
    if pilot.tie_ends:
        if expect in (None, pilot.value) and ties_decide(target, pilot):
            return _left_to_ties(target, pilot, tally)
        cautious = pilot.tie_ends[0 if target.at_least else 1]
        pilot, expect = cautious, cautious.value if expect == pilot.value else expect
    measure, known, value = pilot.measure, pilot.uncertainty, pilot.value
    assert measure is not None
    confidence = tally.task.settings.confidence
    if value is None:
        return None
    if isinstance(known, Proportion):
        counted = measure.metric.counted
        of = (
            counted_cases(counted, measure.label, target.metric)
            if isinstance(counted, str)
            else tally.task.units
        )
        of = of if pilot.total is not None or not counted else f"equally weighted {of}"
        return exact_size(target, _likely(target, value) if expect is None else expect, confidence, of)
    if not isinstance(known, Moments):
        return None
    expect = value if expect is None else expect
    factor = growth_needed(known, expect, target.proved_by, confidence) if target.met_by(expect) else None
    if factor is None and target.met_by(expect) and any(map(math.isinf, known.extremes)):
        return None  # too few cases to show how large an error can be
    cases = tally.cases
    units, of = tally.size, tally.task.units
    if cases is not None and cases.group is not None:
        units, of = int(np.count_nonzero(np.bincount(cases.group))), "groups"
    needed = None if factor is None else math.ceil(factor * units)
    sentence = _sentence(target, amount(expect, measure.metric.percent), needed, of, "about ")
    return Size(target.text, of, None, needed, expect, "estimated from the pilot", sentence)


def _left_to_ties(target: Target, pilot: Estimate, tally: Tally) -> Size:
    assert pilot.measure is not None
    low, high = (amount(each.value or 0.0, pilot.measure.metric.percent) for each in pilot.tie_ends)
    subject = target.metric if target.factor is None else f"the difference in {target.metric}"
    sentence = (
        f"The order of tied scores alone puts {subject} anywhere from {low} to {high}, and more "
        f"{tally.task.units} will not settle that. Save scores that do not tie."
    )
    return Size(target.text, tally.task.units, None, None, pilot.value, None, sentence)


def counted_cases(phrase: str, label: str | None, name: str = "") -> str:
    """What a proportion counts. A label such as 1 is called positive, unless the metric's `name` picks it."""
    if label is None or (label.casefold() in ("1", "true", "yes") and "[" not in name):
        label = "positive"
    return phrase.format(label=f"class {label}" if label[0].isdigit() else label)


def _likely(target: Target, value: float) -> float:
    """A true value worth planning for: clear of the target, and short of perfect."""
    allowed, seen = (1 - target.limit, 1 - value) if target.at_least else (target.limit, value)
    rate = float(f"{min(max(seen, allowed / 5), allowed * 0.4):.1g}")
    return 1 - rate if target.at_least else rate


def _sentence(target: Target, expect: str, needed: int | None, of: str, roughly: str = "") -> str:
    subject = target.metric if target.factor is None else f"difference in {target.metric}"
    if needed is None:
        return f"If its true {subject} is {expect}, no test set of a practical size will prove {target.text}."
    chance = f"give an {POWER:.0%} chance of proving it"
    return f"If its true {subject} is {expect}, {roughly}{needed:,} {of} {chance}."
