"""Settle what the values of pixels stand for. A batch may lack any value, so this waits for them all."""

import re
from collections.abc import Collection

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Ints
from tolok.common.errors import InputError, listing, quoted
from tolok.common.settings import Settings
from tolok.common.wording import plural
from tolok.tasks.segmentation.counts import PixelCounts, require_few_classes

WHITE = (255, 65535)  # the object in a mask of 8 or 16 bits, and elsewhere often the void
WHOLE = re.compile(r"-?[0-9]{1,10}")
MOST_STRAYS = 16  # predicted values beside a truth of two; more are shades of a score


def with_classes(
    counts: PixelCounts, settings: Settings, notes: list[str]
) -> tuple[PixelCounts, dict[int, str]]:
    """The counts with each value as the code of its class, and the classes' values and names in that order.

    Ignored pixels are gone. A prediction of an ignored value has the code after the last class.
    """
    declared = counts.class_names or _listed(settings.classes)
    ignored = {_value_of(label, declared) for label in settings.ignore_label}
    declared = {value: name for value, name in declared.items() if value not in ignored}
    counts = _without(counts, ignored, declared, notes)
    counts = _as_masks(_cut(counts, settings.threshold), declared, ignored, notes)
    for values, side in (counts.truth, "truth"), (counts.pred, "prediction"):
        _require_classes(counts, values, side, declared, ignored)
    seen = _values(counts.truth) | _values(counts.pred) - ignored
    classes = dict(sorted((declared or {value: str(value) for value in seen}).items()))
    require_few_classes(len(classes), "the maps")
    if len(set(classes.values())) < len(classes):
        raise InputError("Two classes have the same name. Give each its own.")
    is_void = np.isin(counts.pred, list(ignored))
    if void := int(counts.pixels[is_void].sum()):
        notes.append(
            f"An ignored label is predicted for {plural(void, 'labelled pixel')}, which count as missed."
        )
    if absent := [name for value, name in classes.items() if value not in seen]:
        notes.append(f"In neither truth nor predictions, and so in no mean: {listing(absent, 5)}.")
    truth, pred = (np.searchsorted(list(classes), each) for each in (counts.truth, counts.pred))
    return replace(counts, truth=truth, pred=np.where(is_void, len(classes), pred)), classes


def _values(values: Ints) -> set[int]:
    return set(np.unique_counts(values).values.tolist())  # this sorts, which is quicker than np.unique's hash


def _listed(classes: Collection[str]) -> dict[int, str]:
    """`--classes` gives the values themselves, or else the names of 0, 1, 2 and so on."""
    if all(map(WHOLE.fullmatch, classes)):
        return {int(name): str(int(name)) for name in classes}
    return dict(enumerate(classes))


def _value_of(label: str, declared: dict[int, str]) -> int:
    if WHOLE.fullmatch(label):
        return int(label)
    for value, name in declared.items():
        if name.casefold() == label.casefold():
            return value
    raise InputError(f"--ignore-label {quoted(label)} is no whole number, nor the name of a class.")


def _without(
    counts: PixelCounts, ignored: set[int], declared: dict[int, str], notes: list[str]
) -> PixelCounts:
    if not ignored:
        return counts
    kept = counts.only(~np.isin(counts.truth, list(ignored)))
    if not len(kept.truth):
        raise InputError("Every pixel of the truth is ignored, so nothing is left to evaluate.")
    if _white_of(_values(counts.truth)) in ignored and len(declared) <= 2:
        raise InputError(
            f"The truth holds only 0 and {counts.truth.max()}, as a mask does, so --ignore-label would leave "
            "only the background. Leave the option out, or list all classes with --names or --classes."
        )
    left_out = int(counts.pixels.sum() - kept.pixels.sum())
    blank = counts.size - int(np.count_nonzero(np.diff(kept.starts)))
    whole = f", among them all of {plural(blank, 'image')}" * bool(blank)
    notes.append(f"Ignored for their label: {plural(left_out, 'pixel')}{whole}.")
    return kept


def _white_of(values: set[int]) -> int | None:
    """The object's value, if these are the values of a black and white mask."""
    return next((white for white in WHITE if values - {0} == {white}), None)


def _cut(counts: PixelCounts, threshold: float | None) -> PixelCounts:
    """Cut scores that were saved as shades of grey. Scores with fractions were cut as they were read."""
    truth, pred = _values(counts.truth), _values(counts.pred)
    is_binary = truth <= {0, 1} or _white_of(truth)
    if not is_binary and (counts.is_cut or threshold is not None):
        raise InputError(
            f"One score for each pixel, or --threshold, decides between 0 and 1, and the truth holds "
            f"{listing(sorted(truth))}. Predict classes or a score for each, or give --ignore-label."
        )
    if not is_binary or pred <= {0, 1} or _white_of(pred):
        return counts
    if threshold is not None and not counts.is_cut and not (0 < threshold <= 1 and max(pred) > 1):
        return replace(counts, pred=(counts.pred >= threshold).astype(np.int64), is_cut=True)
    if len(pred) > MOST_STRAYS or threshold is not None or counts.is_cut:
        raise InputError(
            f"The truth is a mask, and the predictions hold {len(pred):,} values up to {max(pred):,}. If "
            f"they are scores, say where the object starts, as in --threshold {max(pred) // 2 + 1}."
        )
    return counts


def _as_masks(
    counts: PixelCounts, declared: dict[int, str], ignored: set[int], notes: list[str]
) -> PixelCounts:
    """Where both sides are masks, of 0 and 1 or of black and white, give the object one value."""
    sides = _values(counts.truth), _values(counts.pred)
    if len(declared) > 2 or 0 in ignored or not all(each <= {0, 1} or _white_of(each) for each in sides):
        return counts
    value = _white_of(set(declared)) or 1
    for side, values in zip(("truth", "predictions"), sides, strict=True):
        if values - {0, value}:
            notes.append(f"In the {side}, {max(values)} is read as the object, class {value}.")
    return replace(counts, truth=value * (counts.truth > 0), pred=value * (counts.pred > 0))


def _require_classes(
    counts: PixelCounts, values: Ints, side: str, declared: dict[int, str], ignored: set[int]
) -> None:
    """Refuse a value that is not among the declared classes or, without any, one that may be the void."""
    strays = sorted(_values(values) - ignored - declared.keys())
    doubtful = [value for value in strays if value < 0 or value in WHITE]
    if not doubtful and not (declared and strays):
        return
    value = (doubtful or strays)[0]
    found = f"The {side} of {counts.name_of(counts.image[np.argmax(values == value)])} holds {value}"
    if doubtful:
        raise InputError(
            f"{found}, which could be a class or the void. If it is the void, give --ignore-label {value}. "
            "If it is a class, list them all with --classes or --names. If it is the object of a mask, save "
            f"all masks with two values, not {listing(sorted(_values(counts.truth) | _values(values)), 5)}."
        )
    raise InputError(
        f"{found}, and the classes that are named have the values {listing(declared, 5)}. Name every class, "
        "the background too, or leave the value out with --ignore-label."
    )
