"""Rank the detections and match them with objects, once for all thresholds, sizes and limits."""

from collections.abc import Collection
from itertools import chain

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.common.arrays import Array, Floats, Ints
from tolok.common.errors import InputError
from tolok.common.parallel import in_parallel, spans
from tolok.kernels import box_matching as kernel
from tolok.tasks.detection.overlaps import NeighbourSearch, Objects
from tolok.tasks.detection.protocols import SIZES, Protocol
from tolok.tasks.detection.scene import Side, starts_of

IMAGES_PER_RUN = 256
OUTCOME_BITS = 63
MOST_PAIRS = 2_000_000_000
# An IoU of 1 is seldom computed as exactly 1.
HIGHEST_IOU = 1 - 1e-10


class RankedDetections(Struct, frozen=True):
    """Detections by class and falling score; ties by image, then as given. A rank is a place in this list."""

    starts: Ints  # per class
    rows: Ints  # of the scene's detections
    image: Ints
    score: Floats
    by_image: Ints  # the ranks, image by image
    image_starts: Ints


class Matches(Struct, frozen=True):
    """Bit `size * len(thresholds) + step` of a mask is the outcome in one size range at one threshold."""

    place: Ints  # per rank: how many that share its limit come before it
    # The rest are per detection that met an object.
    rank: Ints
    hit: Ints
    met: Ints  # hit, or excused by an ignored object
    partner: Ints  # the object of bit 0, or -1


def rank_detections(found: Side, id_order: Ints, classes: int) -> RankedDetections:
    """One vectorised sort of integers that pack class, most of the score, and position."""
    image_starts = starts_of(found.image, len(id_order))
    counts = np.diff(image_starts)[id_order]
    cursor, rows = np.empty(len(id_order), np.int64), np.empty(len(found), np.int32)
    cursor[id_order] = np.cumsum(counts) - counts
    kernel.group(found.image, cursor, rows)
    low = len(rows).bit_length()
    keys = np.empty(len(rows), np.int64)
    kernel.sort_keys(rows, found.label, found.score, low, classes.bit_length(), keys)
    keys.sort()
    keys &= (1 << low) - 1
    rows = rows.take(keys)
    score, starts = found.score.take(rows), starts_of(found.label, classes)

    # Scores that differ only in the digits left out of the key may still be out of order.
    rising = np.flatnonzero(score[1:] > score[:-1]) + 1
    labels = np.searchsorted(starts, rising, "right") - 1
    for label in set(labels[starts[labels] != rising].tolist()):
        run = slice(starts[label], starts[label + 1])
        order = np.argsort(-score[run], kind="stable")
        rows[run], score[run] = rows[run][order], score[run][order]
    image = found.image.take(rows)
    by_image = np.empty(len(rows), np.int32)
    kernel.group(image, image_starts.copy(), by_image)
    return RankedDetections(starts, rows, image, score, by_image, image_starts)


def _places_in_images(found: Side, images: int) -> Ints:
    """How many detections of any class come before each one in its image; ties as given."""
    ranking = rank_detections(replace(found, label=found.image), np.arange(images), images)
    place = np.empty(len(found), np.int32)
    place[ranking.rows] = (
        np.arange(len(found), dtype=np.int32) - ranking.starts.astype(np.int32)[ranking.image]
    )
    return place


def in_range(area: Floats, size: tuple[float, float]) -> Array:
    smallest, largest = size
    return (area >= smallest) & (area <= largest)


def match(
    found: Side,
    ranking: RankedDetections,
    objects: Objects,
    protocol: Protocol,
    thresholds: tuple[float, ...],
    extra: float,
    sizes: Collection[tuple[float, float]] = SIZES.values(),
) -> Matches:
    """Match detections to objects.

    No limit applies here: a detection never changes the outcome of a more confident one.
    """
    truth, steps = objects.side, len(thresholds)
    assert steps * len(sizes) <= OUTCOME_BITS
    if (np.diff(ranking.image_starts) * np.diff(objects.starts)).max(initial=0) > MOST_PAIRS:
        raise InputError(
            f"One image has more than {MOST_PAIRS:,} pairs of an object and a detection, the limit."
            " Check the image ids, or cut the image into tiles."
        )
    counts = np.zeros(len(truth), np.int64)
    for index, size in enumerate(sizes):
        counts |= in_range(truth.area, size) * np.int64((1 << steps) - 1 << index * steps)
    counts *= truth.flags & protocol.ignored == 0
    crowd, reusable = truth.flags & protocol.crowds, truth.flags & protocol.reusable
    every_size = sum(1 << index * steps for index in range(len(sizes)))
    taken, levels = np.zeros(len(truth), np.int64), np.minimum(thresholds, HIGHEST_IOU)
    search = NeighbourSearch(found, objects, extra, crowd, levels[0])

    def match_run(run: slice) -> list[Ints]:
        ranks = ranking.by_image[ranking.image_starts[run.start] : ranking.image_starts[run.stop]]
        parts = []
        for places, others, iou in search.overlaps(ranking.rows.take(ranks)):
            reach, met = np.empty(len(iou), np.int64), np.empty(4 * len(iou), np.int64)
            rules = counts, reusable, levels, every_size, protocol.next_best
            added = kernel.match(ranks.take(places), others, iou, *rules, taken, reach, met)
            parts.append(met[: 4 * added].copy())
        return parts

    runs = in_parallel(match_run, spans(len(objects.starts) - 1, IMAGES_PER_RUN))
    met = np.concatenate([np.empty(0, np.int64), *chain.from_iterable(runs)]).reshape(-1, 4)
    order = np.full(len(found), -1)  # no rank comes twice, so this needs no sort
    order[met[:, 0]] = np.arange(len(met))
    order = order.compress(order >= 0)
    rank, hit, met, partner = (column[order] for column in met.T)
    return Matches(_places(found, ranking, protocol), rank, hit, met, partner)


def _places(found: Side, ranking: RankedDetections, protocol: Protocol) -> Ints:
    images = len(ranking.image_starts) - 1
    if protocol.federated:
        return _places_in_images(found, images).take(ranking.rows)
    place = np.empty(len(found), np.int32)
    kernel.count_ahead(ranking.starts, ranking.image, np.zeros(images + 1, np.int32), place)
    return place
