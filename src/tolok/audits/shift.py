"""Whether the test set is like another set of cases, one variable at a time."""

import math
from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from tolok.common.arrays import Array
from tolok.common.chance import surprise
from tolok.common.errors import listing, quoted
from tolok.common.wording import number, percent
from tolok.core.findings import Finding
from tolok.core.review import Sample, Variable

# The chance of a false alarm for each role, shared among its variables.
RISKS = {"truth": 0.006, "prediction": 0.002, "score": 0.002, "feature": 0.008}
TITLES = {"truth": "truth", "prediction": "predictions", "score": "scores", "feature": "features"}
LEAST_GAP = 0.1  # between two shares
LEAST_RATIO = 1.5  # between two shares of a class, since precision follows that of a rare one


class Gap(NamedTuple):
    gap: float
    p_value: float
    phrase: str  # "'red' is 10% here and 40% there"


def shift(test: Sample, other: Sample) -> tuple[list[str], Finding | None]:
    """What could be compared, and what differs by more than chance and by enough to matter."""
    theirs = {(each.role, each.name): each for each in other.variables}
    pairs = [
        (each, theirs[each.role, each.name]) for each in test.variables if (each.role, each.name) in theirs
    ]
    roles = Counter(each.role for each, _ in pairs)
    found = []
    for here, there in pairs:
        sizes = min(len(here.values), test.units), min(len(there.values), other.units)
        if min(sizes) and here.values.dtype == there.values.dtype:
            difference = (_of_names if here.values.dtype == object else _of_numbers)(here, there, *sizes)
            if difference and difference.p_value < RISKS[here.role] / roles[here.role]:
                found.append((here, difference))
    compared = [TITLES[role] for role in roles]
    if not found:
        return compared, None
    found.sort(key=lambda each: (list(RISKS).index(each[0].role), -each[1].gap))
    firsts = {variable.role: (variable, difference) for variable, difference in reversed(found)}
    parts = [f"{_title(variable)} ({difference.phrase})" for variable, difference in firsts.values()][::-1]
    features = [variable.name for variable, _ in found if variable.role == "feature"]
    more = f" It also differs in {listing(features[1:], 4)}." if len(features) > 1 else ""
    evidence: dict[str, Any] = {
        "against": other.name,
        "differences": [
            {"role": variable.role, "name": variable.name, "gap": each.gap, "p_value": each.p_value}
            for variable, each in found[:20]
        ],
    }
    message = f"The test set is unlike {other.name} in {', and in '.join(parts)}.{more}"
    advice = (
        "The figures hold for cases like the test set's. Test on a sample of those that the model will meet."
    )
    return compared, Finding("shift", message, advice, evidence=evidence)


def _title(variable: Variable) -> str:
    if variable.role == "feature":
        return quoted(variable.name)
    is_mix = variable.role == "truth" and variable.values.dtype == object
    return "its class mix" if is_mix else f"its {TITLES[variable.role]}"


def _of_names(here: Variable, there: Variable, n: int, m: int) -> Gap | None:
    """Each name's share by a likelihood-ratio test, with Bonferroni's correction."""
    is_class = here.role != "feature"
    ours, theirs = (Counter(each.values.tolist()) for each in (here, there))
    if is_class:  # a case that has no label yet is of no class
        del ours[""], theirs[""]
        n, m = min(n, ours.total()), min(m, theirs.total())
    if not n or not m:
        return None
    totals, found, tested = (ours.total(), theirs.total()), [], 0
    for name in ours | theirs:
        a, b = ours[name] / totals[0], theirs[name] / totals[1]
        if a * n + b * m < 5:
            continue
        tested += 1
        if abs(a - b) >= LEAST_GAP or (is_class and max(a, b) >= LEAST_RATIO * min(a, b)):
            both = (a * n + b * m) / (n + m)
            p_value = math.erfc(math.sqrt(max(surprise(n, a, both) + surprise(m, b, both), 0)))
            found.append((p_value, min(a, b), name, a, b))
    if not found:
        return None
    p_value, _, name, a, b = min(found, key=lambda each: (float(f"{each[0]:.6g}"), *each[1:3]))
    phrase = f"{quoted(name) if name else 'a gap'} is {percent(a)} here and {percent(b)} there"
    return Gap(abs(a - b), min(1.0, p_value * (1 if len(ours | theirs) == 2 else tested)), phrase)


def _of_numbers(here: Variable, there: Variable, n: int, m: int) -> Gap | None:
    """Kolmogorov and Smirnov's test. A feature's gaps count as its lowest values."""
    ours, theirs = (_ordered(each) for each in (here, there))
    if not len(ours) or not len(theirs):
        return None
    n, m, cuts = min(n, len(ours)), min(m, len(theirs)), np.append(ours, theirs)
    a, b = (side.searchsorted(cuts, "right") / len(side) for side in (ours, theirs))
    at = np.abs(a - b).argmax()
    if (gap := float(abs(a[at] - b[at]))) < LEAST_GAP:
        return None
    state = "missing" if cuts[at] == -np.inf else f"at most {number(float(cuts[at]), 3)}"
    phrase = f"{state} in {percent(a[at])} of the cases here and {percent(b[at])} there"
    return Gap(gap, min(1.0, 2 * math.exp(-2 * gap**2 * n * m / (n + m))), phrase)


def _ordered(variable: Variable) -> Array:
    gaps = np.isnan(variable.values)
    values = (
        np.where(gaps, -np.inf, variable.values) if variable.role == "feature" else variable.values[~gaps]
    )
    # To seven digits, or float32 on one side would split every tie.
    with np.errstate(over="ignore"):
        return np.sort(values.astype(np.float32))
