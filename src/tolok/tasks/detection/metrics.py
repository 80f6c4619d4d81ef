"""Average precision and recall, and the rates at one confidence threshold."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any, cast

import numpy as np

from tolok.common.arrays import Bools, Floats
from tolok.common.errors import InputError, listing, quoted
from tolok.core.metric import BoundMetric, Metric, Parameter, metric, register
from tolok.core.names import MetricName
from tolok.core.spread import Influence, PseudoObservation, furthest
from tolok.core.states.outcomes import Ratio
from tolok.core.states.sums import Sums
from tolok.core.tally import Tally
from tolok.core.tuning import FEWEST_ALARMS, RARE_CLASS, RARE_FADING
from tolok.tasks.detection.cases import matcher_of
from tolok.tasks.detection.protocols import SIZES, USUAL_IOU
from tolok.tasks.detection.scene import FREQUENCIES
from tolok.tasks.detection.states import (
    ImageCounts,
    Precisions,
    Recalls,
    false_alarms,
    image_counts,
    precisions,
    recalls,
)
from tolok.tasks.detection.task import IOU, ONE_IOU, Detection

TASKS = ("detection",)
LIMIT = Parameter("limit", "the number of detections per image and class", 100, whole=True)
SIZE_WORDS = {
    "small": "under 32 x 32 pixels",
    "medium": "32 x 32 to 96 x 96 pixels",
    "large": "over 96 x 96 pixels",
}
FREQUENCY_WORDS = {"rare": "1 to 10", "common": "11 to 100", "frequent": "over 100"}


def _task(measure: BoundMetric) -> Detection:
    return cast(Detection, measure.task)


def _require_class(measure: BoundMetric) -> BoundMetric:
    """Refuse `ap` and `ar` without a class."""
    if measure.label is None and (word := MetricName.parse(measure.text).word).startswith("a"):
        raise InputError(
            f"{measure} is of one class. Ask for m{word}, the mean over classes, or for"
            f" {measure}[NAME] with one of {listing(measure.task.classes)}."
        )
    return measure


def _require_threshold(measure: BoundMetric) -> BoundMetric:
    if measure.task.threshold is None:
        raise InputError(
            f"{measure} needs a cut-off, and these confidences are not from 0 to 1. Give --threshold."
        )
    return measure


def _label(measure: BoundMetric) -> int | None:
    return None if measure.label is None else measure.task.classes.index(measure.label)


def _require_frequencies(measure: BoundMetric) -> BoundMetric:
    if not _task(measure).frequencies:
        raise InputError(f"{measure} needs --protocol lvis, and a truth that gives each class a 'frequency'.")
    return measure


def _among(task: Detection, frequency: str | None) -> Bools:
    """Which classes have this frequency; all, if none is given."""
    return np.array(
        [frequency is None or task.frequencies.get(name) == FREQUENCIES[frequency] for name in task.classes],
        bool,
    )


def _obstacle(measure: BoundMetric, size: str) -> str | None:
    task = _task(measure)
    if size != "all" and not task.in_pixels:
        return "the boxes are relative and the sizes of the images are not known; give --images"
    if not task.scored and measure.metric.parameter is IOU:
        return "the detections have no confidences to rank them by"
    return None


def over_classes(
    name: str,
    size: str,
    meaning: str,
    needs: Callable[[Tally, BoundMetric], Precisions | Recalls],
    frequency: str | None = None,
    **traits: Any,
) -> None:
    """Register the mean over thresholds, and over the classes that have objects, of a state's values."""

    def images_of(state: Precisions | Recalls, measure: BoundMetric) -> Floats:
        """In how many images each of the measure's classes is."""
        images = state.images_per_class()
        if (label := _label(measure)) is not None:
            return images[[label]]
        return images[(images > 0) & _among(_task(measure), frequency)]

    def averaged(state: Precisions | Recalls, measure: BoundMetric) -> Bools | None:
        """Classes of another frequency are masked, since they are neither seen nor missing."""
        seen = state.images_per_class() > 0
        if frequency:
            return np.ma.masked_array(seen, ~_among(_task(measure), frequency))
        return None if measure.label else seen

    def compute(state: Precisions | Recalls, measure: BoundMetric) -> Floats:
        task = _task(measure)
        values = state.values()
        if measure.metric.parameter is IOU:
            values = values[..., task.protocol.locate(measure.parameter)[1]]
        values = values.mean(axis=-1) + (np.nan if _obstacle(measure, size) else 0)
        if measure.label is not None:
            return values[..., _label(measure)]
        if frequency:
            values = values[..., _among(task, frequency)]
        return np.nansum(values, axis=-1) / np.isfinite(values).sum(axis=-1)

    def support(state: Precisions | Recalls, measure: BoundMetric) -> float:
        """One more image moves a mean over classes most through its rarest class."""
        images, occupied = images_of(state, measure), np.count_nonzero(np.bincount(state.objects.image))
        return float(min(len(images) * images.min(), occupied) / state.unit_weight)

    def influence(state: Precisions | Recalls, measure: BoundMetric) -> Influence:
        """A class in few images meets few false alarms, which flatters its AP. No resample can show that."""
        if measure.metric.parameter is not IOU:
            return Influence(None)
        rarity = float((images_of(state, measure) ** -RARE_FADING).mean())
        return Influence(None, RARE_CLASS * math.sqrt(measure.value(state)) * rarity)

    def reason(state: Precisions | Recalls, measure: BoundMetric) -> str:
        kind = "" if measure.label is None else f" of class {quoted(measure.label)}"
        kind = f" of a {frequency} class" if frequency else kind
        return (
            _obstacle(measure, size)
            or f"there is no {'' if size == 'all' else size + ' '}object{kind} to find"
        )

    traits |= {"compute": compute, "support": support, "influence": influence, "undefined": reason}
    traits |= {"averaged": averaged, "has_ties": lambda tally: matcher_of(tally).has_ties}
    traits |= {"bind": _require_frequencies if frequency else _require_class, "per_class": not frequency}
    register(Metric(name=name, tasks=TASKS, meaning=meaning, needs=needs, **traits))


def needs_precisions(tally: Tally, measure: BoundMetric, size: str = "all") -> Precisions:
    return tally.state(precisions, matcher_of(tally).protocol.locate(measure.parameter)[0], size)


def _register_size(size: str) -> None:
    def needs_recalls(tally: Tally, measure: BoundMetric) -> Recalls:
        limit = int(measure.parameter) if measure.parameter else matcher_of(tally).protocol.limit
        return tally.state(recalls, size, limit)

    suffix, objects = ("", "objects") if size == "all" else (f"_{size}", f"objects of {SIZE_WORDS[size]}")
    over_classes(
        f"map{suffix}",
        size,
        f"How precise the detections stay as more of the {objects} are found, averaged over classes.",
        partial(needs_precisions, size=size),
        parameter=IOU,
        aliases=(f"ap{suffix}",),
    )
    over_classes(
        f"mar{suffix}",
        size,
        f"The share of the {objects} that are found at any confidence, averaged over classes and IoUs.",
        needs_recalls,
        parameter=LIMIT,
        aliases=(f"ar{suffix}",),
    )


for _size in SIZES:
    _register_size(_size)
for _frequency, _images in FREQUENCY_WORDS.items():
    over_classes(
        f"map_{_frequency}",
        "all",
        f"mAP over the classes that LVIS marks as {_frequency}: those in {_images} training images.",
        needs_precisions,
        _frequency,
        parameter=IOU,
    )
over_classes(
    "mar",
    "all",
    "The share of the objects that are found at any confidence and one IoU, averaged over classes.",
    lambda tally, measure: tally.state(recalls, "all", matcher_of(tally).protocol.limit, measure.parameter),
    parameter=ONE_IOU,
    aliases=("ar",),
)


def needs_counts(
    tally: Tally, measure: BoundMetric, build: Callable[..., ImageCounts | Sums] = image_counts
) -> ImageCounts | Sums:
    return tally.state(build, measure.parameter or USUAL_IOU, tally.task.threshold, _label(measure))


AT_THRESHOLD: dict[str, Any] = {
    "tasks": TASKS,
    "needs": needs_counts,
    "parameter": IOU,
    "per_class": True,
    "on_decisions": True,
    "bind": _require_threshold,
}


@metric(
    "precision",
    percent=True,
    counted="detections",
    undefined="no detection reaches the threshold",
    **AT_THRESHOLD,
)
def precision(state: ImageCounts, measure: BoundMetric) -> Ratio:
    """Of the detections at or above the confidence threshold, the share that found an object."""
    return Ratio(state.total(state.tp), state.total(state.tp + state.fp))


@metric("recall", percent=True, counted="objects", undefined="there is no object to find", **AT_THRESHOLD)
def recall(state: ImageCounts, measure: BoundMetric) -> Ratio:
    """The share of the objects that a detection at or above the confidence threshold found."""
    return Ratio(state.total(state.tp), state.total(state.tp + state.fn))


@metric("f1", undefined="there is neither an object nor a detection", **AT_THRESHOLD)
def f1(state: ImageCounts, measure: BoundMetric) -> Ratio:
    """The harmonic mean of precision and recall at the confidence threshold."""
    return Ratio(state.total(2 * state.tp), state.total(2 * state.tp + state.fp + state.fn))


@metric(
    "false_alarms_per_image",
    better="lower",
    range=(0.0, math.inf),
    extreme=lambda sums, measure: PseudoObservation(0, max(furthest(sums, "alarms"), FEWEST_ALARMS)),
    error_size=lambda sums, extreme, _: extreme,
    paired_test="t",
    **AT_THRESHOLD | {"needs": partial(needs_counts, build=false_alarms)},
)
def false_alarms_per_image(sums: Sums, measure: BoundMetric) -> Floats:
    """How many detections at or above the confidence threshold find no object, in the average image."""
    return sums.mean("alarms")
