"""What a model could know without learning: a feature that gives the answer, and the future."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from tolok.common.arrays import Array, Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.wording import percent
from tolok.core.findings import Finding
from tolok.core.review import Context
from tolok.core.shared_findings import FEW_CASES
from tolok.io.columns.dates import to_dates
from tolok.io.columns.numbers import floats_with_gaps, kind_of
from tolok.io.readers.table import Column

MOST_CLASS_ERRORS = 0.17  # of a guess's: about 95% right on two even classes, given rows enough to be sure
MOST_SQUARED_ERROR = 0.02
COMMON = 0.02  # a value's share of the rows
FEWEST_ROWS, MOST_ROWS = 100, 10_000


Side = tuple[Array | None, Mapping[str, Array]]  # a truth, and features by name


def telling_features(found: Context, sides: list[Side]) -> None:
    """Find features that give the answer away.

    Each feature is tried on the rows of every side that has both it and the truth.
    """
    explained: dict[str, float | None] = {}
    for name in dict.fromkeys(name for _, features in sides for name in features):
        parts = [(truth, own[name]) for truth, own in sides if truth is not None and name in own]
        if sum(len(truth) for truth, _ in parts) >= FEWEST_ROWS and len({own.dtype for _, own in parts}) == 1:
            # Every row has the same chance, and ties do not keep the order of a file sorted by class.
            truth, values = (np.concatenate(each) for each in zip(*parts, strict=True))
            known = np.flatnonzero(truth != "" if truth.dtype == object else np.isfinite(truth))
            rows = np.random.default_rng(0).permutation(known)[:MOST_ROWS]
            explained[name] = _explained(truth[rows], values[rows]) if len(rows) else None
    if telling := {name: share for name, share in explained.items() if share is not None}:
        found.findings.append(_leak(telling))
    elif explained:
        found.checked.append("no single feature gives the answer")
    else:
        found.not_checked.append(f"features that give the answer (none has {FEWEST_ROWS} rows with a truth)")


def _explained(truth: Array, feature: Array) -> float | None:
    """How much of the truth one feature explains.

    With the rows sorted by a telling feature, neighbours have the same truth.
    """
    answer = _places(truth)
    if truth.dtype != object:
        return _of_amounts(answer[_in_order(_places(feature), COMMON)])
    return _of_classes(answer[_in_order(_places(feature), min(COMMON, 0.5 / (answer.max() + 1)))])


def _leak(explained: dict[str, float]) -> Finding:
    names = sorted(explained, key=explained.__getitem__, reverse=True)
    also = f" So {'does' if len(names) == 2 else 'do'} {listing(names[1:], 4)}." if len(names) > 1 else ""
    return Finding(
        "target_leak",
        f"The feature {quoted(names[0])} all but gives the answer: alone, it explains "
        f"{percent(explained[names[0]])} of the truth.{also}",
        "If it is not known when the prediction is made, train again without it.",
        evidence={"explained": {name: explained[name] for name in names[:20]}},
    )


def _places(values: Array) -> Ints:
    """Numbers by size. Names come in order of appearance, since their spelling must tell nothing."""
    if values.dtype != object:
        return np.unique(values, return_inverse=True)[1]
    seen: dict[str, int] = {}
    return np.array([seen.setdefault(name, len(seen)) for name in values.tolist()])


def _in_order(places: Ints, common: float) -> Ints:
    """A rare value counts once. Otherwise a patient's number would seem to tell the diagnosis."""
    order = np.argsort(places, kind="stable")
    ordered = places[order]
    is_first = np.diff(ordered, prepend=-1) > 0
    return order[is_first | (np.bincount(places)[ordered] >= max(common * len(places), 3))]


def _of_classes(classes: Ints) -> float | None:
    guessing = (len(classes) - 1) * (1 - np.square(np.bincount(classes) / len(classes)).sum())
    # Neighbours differ at the edge of each class, however perfect the feature.
    errors = np.count_nonzero(np.diff(classes)) - (len(np.unique(classes)) - 1)
    is_flawless = not errors and len(classes) >= 0.9 * FEWEST_ROWS and guessing >= 15
    is_telling = is_flawless or errors + 2 * math.sqrt(errors) + 11 <= MOST_CLASS_ERRORS * guessing
    return float(1 - errors / guessing) if is_telling else None


def _of_amounts(ranks: Ints) -> float | None:
    if len(ranks) < FEW_CASES or not ranks.var():
        return None
    error = float(np.square(np.diff(ranks).astype(float)).mean() / (2 * ranks.var()))
    return 1 - error if error <= MOST_SQUARED_ERROR else None


def times_of(column: Column) -> Array:
    """Days, or plain numbers such as a year or a Unix time. Gaps are NaT or NaN."""
    if (days := to_dates(column)) is not None:
        return days
    if kind_of(column) == "text":
        raise InputError(f"{column.label} (--time-col) holds neither dates nor numbers.")
    return floats_with_gaps(column)


def from_the_past(found: Context, test: Array, latest: list[Array], source: str) -> None:
    """Find test rows that are older than the training rows.

    `latest` holds the last time of each batch of the training rows.
    """
    if any(each.dtype.kind != test.dtype.kind for each in latest):
        raise InputError(f"--time-col holds dates on one side and numbers on the other. See {source}.")
    last = np.fmax.reduce(np.concatenate(latest))
    if np.isnan(last) or np.isnan(test).all():
        found.not_checked.append("the order in time (--time-col is empty)")
    elif early := int((test < last).sum()):
        shown = str(last) if test.dtype.kind == "M" else f"{last:.15g}"
        message = (
            f"{early:,} of the {len(test):,} test rows are dated before the last row of {source} ({shown}), "
            "so the model has seen their future."
        )
        advice = "Train on the earlier rows and test on the later ones."
        evidence = {"earlier": early, "total": len(test), "last_training_time": shown}
        found.findings.append(Finding("target_leak", message, advice, evidence=evidence))
    else:
        found.checked.append("no test row is dated before the training rows")
