"""Give the classes of truth and detections their names, by which they are joined."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from tolok.common.errors import InputError, listing, quoted
from tolok.tasks.detection.formats.parsed import DATA_SET, NO_CLASS, RESULTS, Boxes
from tolok.tasks.detection.scene import Key

Names = dict[Key, str]


class Named(NamedTuple):
    truth: list[str]  # the name of each of its labels
    found: list[str]
    known: set[str]  # the classes that the truth has, or that are listed
    hint: str
    ids: dict[str, int]  # the id that the detections give to a class
    places: dict[str, int]  # of each class in the list that those ids are read by


def counts_from_one(truth: Boxes, found: Boxes, given: Names) -> bool:
    """Whether these are results as Ultralytics writes them, with ids that fit the classes only from 1."""
    listed, ids = given or truth.categories, set(found.labels)
    if found.kind != RESULTS or "file_name" not in found.attributes or set(listed) != set(range(len(listed))):
        return False
    return len(listed) in ids and ids <= set(range(1, len(listed) + 1))


def name_classes(truth: Boxes, found: Boxes, given: Names, first: int | None, notes: list[str]) -> Named:
    """Give both sides' classes their names.

    `given` names ids that come without names. A side keeps its own, as two tools seldom number alike.

    `first` is the id that the detections give to the first class, if it is not the list's own.
    """
    is_numbered = _has_ids(found.labels) and not (found.categories and found.kind == DATA_SET)
    for_found = bool(given) and is_numbered
    truth_map = truth.categories or (given if _has_ids(truth.labels) else {})
    found_map = given if for_found else found.categories or truth_map
    if found.kind != DATA_SET and not truth_map and _has_ids(truth.labels):
        found_map = {}  # a model's own names are of no use beside bare ids
    if (
        found_map is truth.categories
        and _has_ids(found_map)
        and is_numbered
        and found.files
        and first is None
    ):
        notes.append("The detections' class ids are read as the truth's. If they differ, give --names.")
    places = _places(found_map, truth) if is_numbered else {}
    if first is not None and is_numbered:
        found_map = _renumbered(found_map, found, first, truth)
        notes.append(f"The class ids in {found.source} count from {first} (--first-class-id).")
    elif first is not None and found.labels:
        notes.append(f"--first-class-id is not applied to {found.source}, which names its own classes.")

    if truth_map:
        spelt = {*truth_map, *truth_map.values()}
        truth.refuse(
            np.array([label not in spelt for label in truth.labels], bool)[truth.label],
            f"its class is not among the {len(truth_map):,} that are named ({listing(truth_map, 4)}).",
        )
    truth_names = [truth_map.get(label, str(label)) for label in truth.labels]
    prefix = "id " if _has_ids(found_map) else ""  # an unknown id must not pass for a class that is named 0
    found_names = [
        found_map.get(label, f"{prefix}{label}" if isinstance(label, int) else label)
        for label in found.labels
    ]
    _require_names(found, found_map, truth_names)
    _require_names(truth, truth_map, found_names)
    _refuse_twins({*truth_names, *found_names}, set(truth_map.values()))
    own = {*truth_names, *truth_map.values()}
    if for_found and own and own.isdisjoint(given.values()):
        raise InputError(
            f"None of the --names ({listing(given.values(), 3)}) is a class of the truth"
            f" ({listing(sorted(own), 3)}). Give one name to a line, spelt as in the truth."
        )
    known = {*own, *(given.values() if for_found else ())}
    ids = {name: key for key, name in zip(found.labels, found_names, strict=True) if isinstance(key, int)}
    hint = _id_hint(found.labels, found_map or truth.labels)
    return Named(truth_names, found_names, known, hint, ids if is_numbered else {}, places)


def _places(names: Names, truth: Boxes) -> dict[str, int]:
    """Where each class stands in the list of names. Without a list, a class's id is its place."""
    if not _has_ids(names):
        return {str(label): label for label in truth.labels if isinstance(label, int)}
    return {name: place for place, name in enumerate(_in_order(names))}


def _in_order(names: Names) -> list[str]:
    return [names[key] for key in sorted(key for key in names if isinstance(key, int))]


def _renumbered(names: Names, found: Boxes, first: int, truth: Boxes) -> Names:
    if _has_ids(names):
        return dict(enumerate(_in_order(names), first))
    if not _has_ids(truth.labels):
        return names
    return {label: str(label - first) for label in found.labels if isinstance(label, int)}


def _has_ids(labels: Collection[Key]) -> bool:
    return any(isinstance(label, int) for label in labels)


def _require_names(side: Boxes, names: Names, others: list[str]) -> None:
    if not side.labels or not others:
        return
    if side.labels == [NO_CLASS] and NO_CLASS not in others:
        raise InputError(
            f"{side.source} gives no classes, where the other side has {listing(others, 3)}. Add them, or"
            " name their column with --truth-col or --pred-col."
        )
    only_ids = all(isinstance(label, int) for label in side.labels) and not _has_ids(names)
    if only_ids and others != [NO_CLASS] and not any(name.lstrip("-").isdigit() for name in others):
        raise InputError(
            f"{side.source} has class ids ({listing(side.labels, 3)}) where the other side has names"
            f" ({listing(others, 3)}). Give --names, a file with the name of id 0 on its first line."
        )


def _refuse_twins(used: set[str], declared: set[str]) -> None:
    seen: dict[str, str] = {}
    for name in sorted(used | declared):
        look = re.sub(r"[\s_\0]", "", unicodedata.normalize("NFKC", name).casefold()).rstrip(".")
        twin = seen.setdefault(look, name)
        if twin != name and not {twin, name} <= declared:
            raise InputError(
                f"The classes {quoted(twin)} and {quoted(name)} differ only in letter case, spacing or the"
                " like. Spell them alike if they are one class, or give them distinct names."
            )


def _id_hint(labels: list[Key], listed: Collection[Key]) -> str:
    ids, known = {label for label in labels if isinstance(label, int)}, set(listed)
    if ids <= known:
        return ""
    for shift, word in (1, "lower"), (-1, "higher"):
        if {label + shift for label in ids} <= known:
            return f"The ids look off by one: the detections' are one {word} than the truth's."
    if ids <= set(range(len(known) + 1)):
        return "The ids look like positions in the list of classes, where the truth's ids have gaps."
    return ""


def restore_spaces(results: Boxes, classes: Iterable[object]) -> None:
    """Give DOTA's results the names of these classes, whose spaces Ultralytics writes as hyphens."""
    names = set(map(str, classes))
    spaced = {name.replace(" ", "-"): name for name in sorted(names)}
    results.labels = [each if each in names else spaced.get(str(each), each) for each in results.labels]
