"""Tell which class each column of scores belongs to."""

from itertools import takewhile

import numpy as np

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing
from tolok.common.settings import Settings
from tolok.io.columns.floats import floats_as_given
from tolok.io.columns.labels import label_name
from tolok.io.readers.table import Column
from tolok.tasks.classification.column_families import class_key, codes_in_order


def scores_with_classes(
    columns: tuple[Column, ...], seen: tuple[str, ...], settings: Settings, notes: list[str]
) -> tuple[Floats | None, tuple[str, ...]]:
    """The scores and, if there is one per class, the class of each column."""
    parts = [floats_as_given(column, check=False) for column in columns]
    score = None if not parts else parts[0] if len(parts) == 1 else np.column_stack(parts)
    if score is None or score.ndim == 1:
        return score, ()
    headers = [column.name for column in columns] if len(columns) > 1 else columns[0].headers
    width = score.shape[1]
    if settings.classes:
        scored = tuple(map(label_name, settings.classes))
    elif headers and not (list(map(str, headers)) == list(map(str, range(width))) and len(seen) == width):
        scored = _classes_named_by(list(map(str, headers)), seen)
        if not set(seen) <= set(scored) and (codes := codes_in_order(list(map(str, headers)), seen)):
            scored = codes
            notes.append(
                f"The score columns {listing(headers, 4)} are taken to be those of {listing(codes, 4)}."
            )
    elif len(seen) == width:
        scored = seen
        notes.append(
            f"The score columns are taken to be in the order {listing(seen)}; classes= sets another."
        )
    else:
        scored = tuple(map(str, range(width)))
    if len(set(scored)) != width or len(scored) != width or not set(seen) <= set(scored):
        raise InputError(
            f"The {width} score columns cannot be matched to the classes {listing(seen)}. Give one score "
            "per class, in columns named after them (cat or p_cat), or list their classes with classes=."
        )
    return score, scored


def _classes_named_by(headers: list[str], seen: tuple[str, ...]) -> tuple[str, ...]:
    """Headers as they are, or without the start or the end that they all share: p_cat, p_dog."""
    spelt = {class_key(name): name for name in seen} | {name: name for name in seen}
    start, end = _shared_start(headers), _shared_start([header[::-1] for header in headers])
    for skip in range(start + 1):
        for trim in range(end + 1):
            words = [header[skip : len(header) - trim].strip() for header in headers]
            names = tuple(
                spelt.get(word) or spelt.get(class_key(word), label_name(word)) for word in words if word
            )
            if set(seen) <= set(names):
                return names
    return tuple(headers)


def _shared_start(texts: list[str]) -> int:
    return sum(1 for _ in takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False)))


def in_class_order(score: Floats | None, scored: tuple[str, ...], classes: tuple[str, ...]) -> Floats:
    assert score is not None
    column = {name: at for at, name in enumerate(scored)}
    return score if scored == classes else score[:, [column[name] for name in classes]]
