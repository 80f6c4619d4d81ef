"""How large a test set a target needs."""

from __future__ import annotations

import math

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import quoted
from tolok.common.wording import amount, percent
from tolok.core.metric import BoundMetric
from tolok.core.tally import Tally
from tolok.core.targets import Target
from tolok.engine.gate.judge import ties_decide
from tolok.stats.bounds import Proportion
from tolok.stats.estimate import Estimate
from tolok.stats.planning import POWER, growth_needed, proportion_sizes
from tolok.stats.widening import can_grow


class Size(Struct, frozen=True):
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
    seen: int | None = None  # how many the pilot has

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
    """The size that a target needs, from the spread in a pilot. Without `expect`, its value is taken."""
    if pilot.tie_ends:
        if expect in (None, pilot.value) and ties_decide(target, pilot):
            return _left_to_ties(target, pilot, tally)
        cautious = pilot.tie_ends[0 if target.at_least else 1]
        pilot, expect = cautious, cautious.value if expect == pilot.value else expect
    measure, known = pilot.measure, pilot.uncertainty
    assert measure is not None
    if pilot.value is None or not can_grow(known):
        return None
    expect, confidence = pilot.value if expect is None else expect, tally.task.settings.level
    if isinstance(known, Proportion):
        counted = measure.metric.counted
        of = (
            counted_cases(counted, measure.label, target.metric)
            if isinstance(counted, str)
            else tally.task.units
        )
        of = of if pilot.total is not None or not counted else f"equally weighted {of}"
        return replace(exact_size(target, expect, confidence, of), seen=round(known.size))
    units, of = units_to_add(tally, measure)
    factor = (
        growth_needed(pilot, units, expect, target.proved_by, confidence) if target.met_by(expect) else None
    )
    needed = None if factor is None else math.ceil(factor * units)
    sentence = _sentence(target, amount(expect, measure.metric.percent), needed, of, "about ")
    return Size(target.text, of, None, needed, expect, "estimated from the pilot", sentence, seen=units)


def units_to_add(tally: Tally, measure: BoundMetric) -> tuple[int, str]:
    """How many there are of what a larger test set needs more of, and their name."""
    cases, units = tally.cases, tally.task.units
    if design := tally.design and tally.design.of(measure.metric.on_mix):
        first, *others = design.partitions
        if first.kind == "groups" and not others:
            return len(first.sizes), f"groups in {quoted(first.name)}"
        sources = {"groups": "new groups", "time": "further periods", "folds": "a larger data set"}
        return (
            tally.size,
            f"{units} from {' and '.join(dict.fromkeys(sources[each.kind] for each in design.partitions))}",
        )
    if cases is not None and cases.group is not None:
        return int(np.count_nonzero(np.bincount(cases.group))), "groups"
    return (tally.size, units) if tally.groups is None else (tally.groups, "groups")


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


def _sentence(target: Target, expect: str, needed: int | None, of: str, roughly: str = "") -> str:
    subject = target.metric if target.factor is None else f"difference in {target.metric}"
    if needed is None:
        return f"If its true {subject} is {expect}, no test set of a practical size will prove {target.text}."
    chance = f"give an {POWER:.0%} chance of proving it"
    return f"If its true {subject} is {expect}, {roughly}{needed:,} {of} {chance}."
