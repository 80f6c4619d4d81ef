"""Classes that do not line up: ids that count from elsewhere, lists in another order, unknown classes."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np

from tolok.common.arrays import Ints
from tolok.common.errors import listing, quoted
from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.tasks.detection.matcher import Matcher
from tolok.tasks.detection.misreadings import is_clear
from tolok.tasks.detection.scene import Scene, Side

Calls: TypeAlias = Counter[tuple[int, int]]  # objects, by their class and what the detector calls them

OTHER_LIST = (
    "The two sides probably number their classes differently. Give the detector's own list with --names."
)
ONE_READING = "A baseline is read with the same options, so both models must number their classes alike."


def calls_of(matcher: Matcher, found: Side, under: Ints) -> Calls:
    """Each object counts once, by the first of these detections that sits on it, as `under` tells."""
    objects, first = np.unique(under, return_index=True)
    true = matcher.objects().side.label[objects[objects >= 0]]
    return Counter(zip(true.tolist(), found.label[first[objects >= 0]].tolist(), strict=True))


def _right(calls: Calls) -> int:
    return sum(count for (true, called), count in calls.items() if true == called)


def _by_first_id(scene: Scene, calls: Calls) -> dict[int, Calls]:
    """The wrong calls that would be right, for each id that the detector may give to the first class."""
    mended: dict[int, Calls] = {}
    for (true, called), count in calls.items():
        place = scene.class_places.get(scene.classes[true])
        number = scene.class_ids.get(scene.classes[called])
        if true != called and place is not None and number is not None:
            mended.setdefault(number - place, Counter())[true, called] = count
    return mended


def _renumber(first: int) -> str:
    return (
        f"The detections seem to give the first class the id {first}. If so, give --first-class-id {first};"
        f" if their classes are in another order, give --names. {ONE_READING}"
    )


def odd_classes(matcher: Matcher, calls: Calls) -> Iterator[Finding]:
    scene, detections = matcher.scene, np.diff(matcher.ranking().starts)
    without_truth = (detections > 0) & (matcher.objects_per_class() == 0)

    def left_out(labels: Ints, why: str) -> tuple[str, dict[str, Any]]:
        names, count = [scene.classes[label] for label in labels], int(detections[labels].sum())
        what = f"{plural(count, 'detection')} of {plural(len(names), 'class', 'classes')}"
        evidence = {"classes": names[:100], "detections": count}
        return f"mAP leaves out {what} {why}: {listing(names, 5)}.", evidence

    if len(labels := np.flatnonzero(without_truth & ~scene.known)):
        message, evidence = left_out(labels, "that the truth does not know")
        first = _first_id_that_fits(scene, calls)
        is_misread = first is not None or evidence["detections"] == len(scene.found) >= 10
        advice = "Check the class ids, or give --names." if first is None else _renumber(first)
        message = f"{message} {scene.hint}".strip()
        yield Finding("unknown_class", message, advice, "invalid" if is_misread else "warning", evidence)
    if len(labels := np.flatnonzero(without_truth & scene.known)):
        message, evidence = left_out(labels, "with no object to find")
        yield Finding("class_without_truth", message, "Add test images that have them.", "note", evidence)


def _first_id_that_fits(scene: Scene, calls: Calls) -> int | None:
    """0 or 1, if every id of the detections then names a class, and the boxes do not speak against it."""
    ids, places = set(scene.class_ids.values()), set(scene.class_places.values())
    mended = _by_first_id(scene, calls)
    for first in 0, 1:
        if ids and {number - first for number in ids} <= places:
            fit = mended.get(first, Counter()).total()
            # Without a box to go by, the ids must be those of the whole list.
            if fit > _right(calls) or (not calls and len(ids) == len(places)):
                return first
    return None


def swapped_classes(matcher: Matcher, calls: Calls) -> Iterator[Finding]:
    """Well-placed boxes that are wrong in the same way every time point to two lists of classes."""
    placed, right, usual = calls.total(), _right(calls), _usual_mistakes(calls)
    shifts = _by_first_id(matcher.scene, calls).items()
    first, shifted = max(shifts, key=lambda pair: pair[1].total(), default=(0, Counter()))
    circle = _in_circles(usual)
    advice, is_sure = f"{OTHER_LIST} {ONE_READING}", True
    is_mostly_shifted = shifted.total() >= max(placed / 4, 0.9 * usual.total())
    if is_mostly_shifted and _is_renaming(matcher, calls, shifted, right):
        mistakes, advice = shifted, _renumber(first)
    elif usual.total() >= placed / 2 and _is_renaming(matcher, calls, usual, right):
        mistakes = usual
    elif is_clear(circle.total(), sum(calls[true, true] for true, _ in circle), 3.5):
        mistakes = circle
    elif usual.total() >= max(10, 0.7 * placed):
        mistakes, is_sure = usual, False
    else:
        return
    true, called = (
        quoted(matcher.scene.classes[label], among=matcher.scene.classes)
        for label in mistakes.most_common(1)[0][0]
    )
    yield Finding(
        "swapped_classes",
        f"Of {placed:,} objects with a confident detection on them, {placed - right:,} are given another"
        f" class, and consistently: {true} is called {called}.",
        advice,
        "invalid" if is_sure else "warning",
        {"placed": placed, "wrong": placed - right},
    )


def _usual_mistakes(calls: Calls) -> Calls:
    """For each class that mostly gets one wrong name, that name. No name is taken twice."""
    objects: Counter[int] = Counter()
    for (true, _), count in calls.items():
        objects[true] += count
    usual: dict[int, tuple[int, int]] = {}
    for (true, called), count in calls.most_common():
        if count >= max(3, 0.4 * objects[true]) and count > 2 * calls[true, true]:
            usual.setdefault(called, (true, called))
    return Counter({pair: calls[pair] for pair in usual.values()})


def _in_circles(usual: Calls) -> Calls:
    """The classes that have traded names among themselves."""
    pairs = set(usual)
    while (kept := {pair for pair in pairs if any(pair[1] == true for true, _ in pairs)}) != pairs:
        pairs = kept
    return Counter({pair: usual[pair] for pair in sorted(pairs)})


def _is_renaming(matcher: Matcher, calls: Calls, mistakes: Calls, right: int) -> bool:
    """Whether the mistakes look like renamed classes.

    One mistake alone may be a model's favourite answer, unless that is a class without any object.
    """
    if not is_clear(mistakes.total(), right):
        return False
    ((_, called), _), *others = mistakes.most_common()
    rest, rest_right = sum(count for _, count in others), sum(calls[true, true] for (true, _), _ in others)
    return not matcher.objects_per_class()[called] or is_clear(rest, rest_right, 2)
