"""Signs that the predictions name or number the classes otherwise than the truth does."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from tolok.common.chance import surprise
from tolok.common.errors import listing, quoted
from tolok.core.findings import Finding
from tolok.tasks.classification.skill import ClassMix

SURE = math.log(1000)  # the surprise of one chance in 1,000
ADVICE = "The predictions probably name or number the classes otherwise. Give both sides the same labels."


def relabelled(classes: Sequence[str], mix: ClassMix, rows_per_unit: float) -> list[Finding]:
    """Find classes that the predictions name otherwise.

    `rows_per_unit` is above 1 where rows come in groups, and so say less than their number.
    """
    unknown = _unknown_classes(classes, mix, rows_per_unit)
    if any(each.invalidates for each in unknown):
        return unknown
    moved = _moved_classes(mix, rows_per_unit)
    if not moved:
        return unknown
    names = {classes[true]: classes[said] for true, said in moved.items()}
    return [swapped(names, classes, ADVICE, "unknown_class" if unknown else "swapped_classes")]


def swapped(
    moved: dict[str, str], classes: Sequence[str], advice: str, code: str = "swapped_classes"
) -> Finding:
    """The finding that these true classes are mostly predicted as others."""
    pairs = list(moved.items())[:20]
    shown = [" as ".join(quoted(name, among=classes) for name in pair) for pair in pairs[:4]]
    message = f"The model mostly predicts {', '.join(shown)}{' and so on' * (len(pairs) > 4)}."
    return Finding(code, message, advice, "invalid", {"predicted_as": dict(pairs)})


def _moved_classes(mix: ClassMix, rows_per_unit: float) -> dict[int, int]:
    """Each true class that is mostly predicted as another, whose own cases go elsewhere in turn.

    A weak model takes a rare class for a common one, but it does not take the common one for a third.
    """
    state, lost = mix.state, mix.present[mix.recall < 0.5]
    if mix.is_multilabel or len(lost) < 2:
        return {}
    cells, cell = np.unique(state.truth.astype(np.int64) * state.classes + state.pred, return_inverse=True)
    weight, (truth, pred) = np.bincount(cell, state.weight), np.divmod(cells, state.classes)
    predicted, unit = np.bincount(pred, weight), mix.unit * rows_per_unit
    moved: dict[int, int] = {}
    surprises = {}
    for at in np.flatnonzero((truth != pred) & (weight > mix.by_class[truth] / 2)).tolist():
        true, said = int(truth[at]), int(pred[at])
        share, usual = weight[at] / mix.by_class[true], predicted[said] / mix.total
        if share > usual:
            moved[true], surprises[true] = said, surprise(mix.by_class[true] / unit, share, usual)
    needed = SURE / 2 + math.log(len(mix.present) - 1)  # of each of two classes, which could have been any
    sure = {true: said for true, said in moved.items() if surprises[true] > needed}
    pairs = [(true, said) for true, said in sure.items() if said in sure]
    return {each: sure[each] for pair in pairs if not _ends_at_home(pair[0], moved, mix) for each in pair}


def _ends_at_home(start: int, moved: dict[int, int], mix: ClassMix) -> bool:
    """Whether the moves end in a class that keeps its cases, as when a grader leans to one end of a scale."""
    passed, at = set(), start
    while at in moved and at not in passed:
        passed.add(at)
        at = moved[at]
    return at not in moved and mix.by_class[at] > 0


def _unknown_classes(classes: Sequence[str], mix: ClassMix, rows_per_unit: float) -> list[Finding]:
    """Many predictions of a class that is never true, and as many cases of one that is never predicted."""
    if len(mix.present) == len(classes):
        return []
    actual, predicted = mix.by_class, mix.state.by_class.predicted
    sides = [np.where(other == 0, own, 0) for own, other in ((predicted, actual), (actual, predicted))]
    many = 2 * mix.unit if len(mix.present) == 2 else max(5 * mix.unit, mix.total / len(actual) / 2)
    if len(mix.present) < 2 or min(side.sum() for side in sides) < many:
        return []
    stray, absent = ([classes[at] for at in np.flatnonzero(side).tolist()] for side in sides)
    true, said = ([classes[at] for at in np.flatnonzero(side).tolist()] for side in (actual, predicted))
    # With few cases of each class, the two sides differ by chance.
    is_sure = mix.total / mix.unit / rows_per_unit >= 3 * len(true)
    is_sure = is_sure and len(said) > 1 and (len(stray) == len(said) or _are_shifted(true, said))
    return [
        Finding(
            "unknown_class",
            f"The model predicts {listing(stray, 4)}, which the truth never holds, "
            f"and never {listing(absent, 4)}.",
            ADVICE,
            "invalid" if is_sure else "warning",
            {"only_predicted": stray[:20], "never_predicted": absent[:20]},
        )
    ]


def _are_shifted(first: list[str], second: list[str]) -> bool:
    """Whether two sets of labels are the same numbers but for a constant: 0, 1, 2 and 1, 2, 3."""
    if len(first) != len(second) or not all(each.removeprefix("-").isdecimal() for each in first + second):
        return False
    ours, theirs = (sorted(map(int, each)) for each in (first, second))
    return len({b - a for a, b in zip(ours, theirs, strict=True)}) == 1
