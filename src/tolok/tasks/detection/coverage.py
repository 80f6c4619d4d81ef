"""Images without any detection, and whether the model seems not to have been run on them."""

from collections.abc import Iterator

import numpy as np

from tolok.common.arrays import Bools, Ints
from tolok.common.wording import plural
from tolok.core.findings import Finding
from tolok.tasks.detection.matcher import Matcher

FEWEST = 10
CHANCE = 1e-4


def silent_images(matcher: Matcher) -> Iterator[Finding]:
    with_objects = np.diff(matcher.objects().starts) > 0
    detections = np.diff(matcher.ranking().image_starts)
    silent = np.flatnonzero(with_objects & (detections == 0))
    if len(silent) < max(FEWEST, with_objects.sum() / 5):
        return
    sign = _sign_of_a_partial_run(matcher, detections)
    if sign or len(silent) >= with_objects.sum() / 3:
        yield Finding(
            "images_without_detections",
            f"{len(silent):,} of the {with_objects.sum():,} images with objects have no detection at all,"
            f" such as the one at place {silent[0] + 1:,} in the truth. Their objects count as missed.{sign}",
            "Check that the model was run on every image of the truth.",
            "invalid" if sign else "warning",
            {"images": len(silent)},
        )


def next_to_nothing(matcher: Matcher, rival: Matcher) -> Iterator[Finding]:
    """Find a model with hardly any detections.

    An empty file is a bad model when it is judged, but a free win when it is the one to beat.
    """
    ours, theirs = (int(np.count_nonzero(np.diff(each.ranking().image_starts))) for each in (matcher, rival))
    if theirs >= max(FEWEST, 20 * ours):
        yield Finding(
            "images_without_detections",
            f"There are detections in {plural(ours, 'image')}, where the other model has some in {theirs:,}.",
            "Check that the file is whole. If this model really finds no more, accept the finding.",
            "invalid",
            {"images": len(matcher.scene.ids) - ours},
        )


def _sign_of_a_partial_run(matcher: Matcher, detections: Ints) -> str:
    """Say what shows that the model was run on only part of the images.

    A shy model is silent here and there, and on the classes that it does not know. This is neither.
    """
    scene, truth = matcher.scene, matcher.objects().side
    is_detected = np.diff(matcher.ranking().starts) > 0
    objects = np.bincount(truth.image[is_detected[truth.label]], minlength=len(detections))
    for order in np.arange(len(objects)), scene.id_order(), np.argsort(scene.names):
        is_silent = detections[order[objects[order] > 0]] == 0
        if _ends_in_silence(is_silent) or _ends_in_silence(is_silent[::-1]):
            return " The detections cover only one stretch of the images, as if the file were cut short."
    if _is_all_or_nothing(detections[objects > 0], objects[objects > 0]):
        return " The other images have many each, as if the model had been run on those alone."
    return ""


def _ends_in_silence(is_silent: Bools) -> bool:
    """Whether the last fifth or more is silent, and hardly would be in a random order."""
    if is_silent.all():
        return False
    steps = np.arange(is_silent[::-1].argmin())
    log_chance = np.log((is_silent.sum() - steps) / (len(is_silent) - steps)).sum()
    return bool(len(steps) >= max(FEWEST, len(is_silent) / 5) and log_chance < np.log(CHANCE))


def _is_all_or_nothing(detections: Ints, objects: Ints) -> bool:
    """Whether most images are silent, where few would be at the rate of detections in the others."""
    is_active = detections > 0
    if not FEWEST / 2 <= is_active.sum() <= len(detections) / 2:
        return False
    # An image's first detection is what makes it active, so it says nothing of the rate.
    rate = np.median((detections[is_active] - 1) / objects[is_active])
    return bool(np.exp(-rate * objects[~is_active]).mean() < 0.15)
