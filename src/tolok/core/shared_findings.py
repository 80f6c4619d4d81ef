"""The findings that several tasks raise."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tolok.common.errors import listing, quoted
from tolok.common.wording import count, plural
from tolok.core.findings import Finding
from tolok.core.tally import Tally

FEW_CASES = 30
FEW_OF_A_CLASS = 10
DENSE = 0.9  # of the numbers in a range: row numbers, of which a few may have been dropped


def rows_per_unit(tally: Tally) -> float:
    """How many cases there are for each independent one."""
    group = None if tally.cases is None else tally.cases.group
    return tally.size / (tally.groups or tally.size if group is None else int(group.max()) + 1)


def too_few(tally: Tally) -> list[Finding]:
    if tally.size >= FEW_CASES:
        return []
    message = f"The test set has only {plural(tally.size, tally.task.unit, tally.task.units)}."
    return [
        Finding("too_few", message, "`tolok plan` says how many a target needs.", evidence={"n": tally.size})
    ]


def small_classes(sizes: Mapping[str, float], of: str = "cases") -> list[Finding]:
    if min(sizes.values(), default=FEW_OF_A_CLASS) >= FEW_OF_A_CLASS:
        return []
    names = sorted((name for name in sizes if sizes[name] < FEW_OF_A_CLASS), key=sizes.__getitem__)
    message = f"The classes {listing(names, 4)} have fewer than {FEW_OF_A_CLASS} test {of} each."
    if len(names) == 1:
        message = f"The class {quoted(names[0])} has only {count(sizes[names[0]])} of the test {of}."
    evidence = {"classes": len(names), "smallest": names[0], "n": int(sizes[names[0]])}
    return [Finding("too_few", message, f"Add such {of}; `tolok plan` says how many.", evidence=evidence)]


def too_good(what: str, **evidence: Any) -> Finding:
    advice = (
        "Check that the predictions are no copy of the truth and that no feature gives it away (--train)."
    )
    return Finding("too_good", f"{what} Real models are seldom that good.", advice, evidence=evidence)


def overlap(source: str, shared: int, total: int, kind: str, first: str | None = None) -> Finding:
    """The finding that test cases are in the training data.

    `kind` is what is shared, in the plural. `first` is a place, never an id: reports hold no raw rows.
    """
    verb, example = "is" if shared == 1 else "are", f", such as the one at {first}" if first else ""
    advice = "For a fair test, use cases that the model has never seen, or train it again without these."
    if kind == "groups":
        advice = "For a fair test, split by group, so that each is wholly on one side, and train again."
    message = f"{shared:,} of the {total:,} test {kind} {verb} also in {source}{example}."
    return Finding(
        "train_overlap", message, advice, "invalid", {"kind": kind, "shared": shared, "total": total}
    )


def counts_up(stems: set[str]) -> bool:
    """Such as 1, 2, 3 or frame_000, frame_001: names that each export starts again."""
    numbers = [stem[len(stem.rstrip("0123456789")) :] for stem in stems]
    if not numbers or not all(0 < len(each) < 16 for each in numbers):
        return False
    if len(stems) < 3 and not all(map(str.isdecimal, stems)):  # too few to show a series
        return False
    return min(map(int, numbers)) <= 1 and len(numbers) >= DENSE * max(map(int, numbers))
