"""Rows that a bad join has copied. They narrow an interval, so they spoil only a pass."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.core.answers import AnswerSample, Copied
from tolok.core.cases import Cases
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.targets import targets_of
from tolok.tasks.catalogue import family

FEWEST_ORIGINALS = 10
SURE = 1e-4  # a p-value
NO_LUCK = 1e-6
PURITY = 5  # answers whose rows all agree against their neighbours, for each answer whose rows differ


def _may_hold_copies(cases: Cases) -> bool:
    """Whether nothing names the cases or ties them together."""
    return not cases.task.settings.independent and cases.group is None and cases.ids() is None


def needs_independent_rows(cases: Cases) -> bool:
    """Whether a proof is asked of cases that may hold copies."""
    return _may_hold_copies(cases) and any(each.rule == "prove" for each in targets_of(cases.task.settings))


def copied_in(cases: Cases) -> Copied:
    """Count the copies in a part that is to be saved, whose rows no later search can see."""
    if not _may_hold_copies(cases):
        return Copied()
    own = family(cases.task.name)
    found = list(own.repeats(cases))
    if columns := own.answers(cases):
        found += repeated_answers(AnswerSample.of(*columns), len(cases))
    if not found:
        return Copied()
    worst = max((each.evidence for each in found), key=lambda each: each["effect"])
    return Copied(worst["repeats"], round((worst["effect"] - 1) * len(cases)))


def sample_of(cases: Cases) -> AnswerSample | None:
    """The answers in which copies would show, if copies would matter."""
    columns = needs_independent_rows(cases) and family(cases.task.name).answers(cases)
    return AnswerSample.of(*columns) if columns else None


def with_repeats(
    findings: list[Finding], evidence: Evidence, holds: Callable[[float], bool]
) -> list[Finding]:
    """Add the copies to the findings on a pass. `holds` says whether it would under a design effect."""
    tally, inputs, cases = evidence.tally, evidence.inputs, evidence.tally.cases
    # Copies share their group or time, and so count once there. Folds are dealt at random.
    is_tied = tally.design and any(each.kind != "folds" for each in tally.design.levels)
    if is_tied or evidence.settings.independent or (cases is not None and not needs_independent_rows(cases)):
        return findings
    found = [each for each in findings if each.code == "duplicate_rows"]
    if cases is not None and not (inputs.train or inputs.reference):  # which have looked already
        found += family(evidence.task.name).repeats(cases)
    is_mostly_copies = any(2 * each.evidence["repeats"] >= each.evidence["total"] for each in found)
    if sample := evidence.answers if cases is None else sample_of(cases):
        found += repeated_answers(sample, tally.size)
    if repeats := evidence.copied.repeats:
        found.append(_copies_found(repeats, tally.size, 1 + evidence.copied.pairs / tally.size))
    if not found:
        return findings
    worst = max(found, key=lambda each: round(each.evidence["effect"], 2))
    if is_mostly_copies or not holds(worst.evidence["effect"]):
        worst = replace(worst, severity="invalid")
    return [*(each for each in findings if each.code != "duplicate_rows"), worst]


def repeated_answers(sample: AnswerSample, rows: int) -> list[Finding]:
    """Copies, as the answers and the truth alone show them."""
    answer, truth, count = sample.answer, sample.truth, sample.count
    if len(count) < FEWEST_ORIGINALS or count.max() == 1:
        return []
    signs = _even_copies(count), _agreeing(answer, truth, count), _agreeing(truth, answer, count)
    copies = np.maximum.reduce(signs)
    repeats = round(rows * (1 - np.average(1 / copies, weights=count)))
    return [_copies_found(repeats, rows, float(np.average(copies, weights=count)))] if repeats else []


def _copies_found(repeats: int, rows: int, effect: float) -> Finding:
    return Finding(
        "duplicate_rows",
        f"About {repeats:,} of the {rows:,} test rows repeat both the prediction and the truth of "
        "another, which chance does not explain.",
        "Repeats count twice and make intervals too narrow. Remove them, or tie them with --group-col. "
        "If they are separate cases, give --independent.",
        evidence={"repeats": repeats, "total": rows, "effect": effect},
    )


def _even_copies(count: Ints) -> Ints:
    """The size of each pair's sets of copies, if all counts above 1 are multiples of one number."""
    repeated = count[count > 1]
    step = int(np.gcd.reduce(repeated))
    is_natural = step == 2 and len(repeated) < len(count)  # what ties by chance mostly does so twice
    if is_natural or len(repeated) < FEWEST_ORIGINALS or len(repeated) * math.log(step) < -math.log(NO_LUCK):
        return np.ones_like(count)
    return np.minimum(count, step)


def _agreeing(key: Floats, value: Floats, count: Ints) -> Ints:
    """The size of each pair's sets of copies, if rows with one key agree on the value beyond chance.

    The rows in a tree's leaf share a score, but differ in their truth as much as those of the next leaves
    do. Copies agree even where the keys on both sides have another value.
    """
    from scipy.special import bdtrc

    _, firsts, own, values = np.unique(key, return_index=True, return_inverse=True, return_counts=True)
    is_pure, size = values == 1, count[firsts]
    is_new = np.ones(len(firsts) + 1, bool)
    # A model that is often exactly right has another value at each key, but the same error.
    is_new[1:-1] = (np.diff(value[firsts]) != 0) & ~np.isclose(np.diff((value - key)[firsts]), 0, atol=1e-12)
    telling, mixed = size[is_pure & (size > 1) & is_new[:-1] & is_new[1:]], int((~is_pure).sum())
    if len(firsts) < FEWEST_ORIGINALS or len(telling) <= PURITY * mixed:
        return np.ones_like(count)
    # Two independent rows differ at least twice as often as they agree against both sides, and more do more.
    by_luck = 1 / (2 * min(float(np.median(telling)), 5) - 1)
    if bdtrc(len(telling) - 1, len(telling) + mixed, by_luck) > SURE:
        return np.ones_like(count)
    # A score that many rows share for another reason, such as exactly 1, is not to count in full.
    return np.where(is_pure[own], np.minimum(count, int(np.quantile(telling, 0.9, method="higher"))), 1)
