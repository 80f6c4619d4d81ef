"""Order detections and pair them with objects, given how much they overlap."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    Float,
    Floats,
    FloatsOut,
    Index,
    Int,
    Int32s,
    Int32sOut,
    Ints,
    IntsOut,
)


def count_keys(keys: Int32s, counts: IntsOut) -> None:
    """Add up how often each key occurs. Unlike `np.bincount`, this neither copies nor holds the GIL."""
    with cython.nogil:
        for row in range(keys.shape[0]):
            counts[keys[row]] += 1


def group(keys: Int32s, cursor: IntsOut, order: Int32sOut) -> None:
    """A stable counting sort. `cursor` holds where each key's run starts, and is used up."""
    with cython.nogil:
        for row in range(keys.shape[0]):
            order[cursor[keys[row]]] = row
            cursor[keys[row]] += 1


def sort_keys(rows: Int32s, label: Int32s, score: Floats, low: Int, high: Int, keys: IntsOut) -> None:
    """Integers that sort by label (`high` bits), falling score (cut short), then position (`low` bits)."""
    bits: Bits = 0
    with cython.nogil:
        for position in range(rows.shape[0]):
            value: Float = score[rows[position]] + 0.0  # -0.0 ties with 0.0
            memcpy(cython.address(bits), cython.address(value), 8)
            falling: Bits = bits if bits >> 63 else ~bits << 1 >> 1
            ahead: Int = label[rows[position]]
            keys[position] = ahead << (63 - high) | falling >> (1 + high + low) << low | position


def count_ahead(starts: Ints, image: Int32s, seen: Int32sOut, place: Int32sOut) -> None:
    """How many of its class in its image come before each ranked detection. `seen` starts as zeros."""
    with cython.nogil:
        for label in range(starts.shape[0] - 1):
            for rank in range(starts[label], starts[label + 1]):
                place[rank] = seen[image[rank]]
                seen[image[rank]] += 1
            for rank in range(starts[label], starts[label + 1]):
                seen[image[rank]] = 0


def match(
    ranks: Int32s,
    objects: Int32s,
    overlap: Floats,
    counts: Ints,
    reusable: Bytes,
    thresholds: Floats,
    every_size: Int,
    next_best: cython.bint,
    taken: IntsOut,
    reach: IntsOut,
    matches: IntsOut,
) -> Index:
    """Match at every threshold and size range at once, one bit for each.

    The first three list pairs of a detection and an object, the more confident detections first.
    `counts` has the bits in which an object is to be found; in the others it only excuses a detection.
    Each detection that meets an object adds four numbers to `matches`: its rank, the bits in which it hit,
    those in which it hit or was excused, and the object of the first bit. Returns how many were added.
    """
    added: Index = 0
    end: Index = 0
    with cython.nogil:
        while end < ranks.shape[0]:
            first: Index = end
            closest: Index = end
            free: Int = 0
            while end < ranks.shape[0] and ranks[end] == ranks[first]:
                iou: Float = overlap[end]
                bits: Int = 0
                for step in range(thresholds.shape[0] if iou >= thresholds[0] else 0):
                    bits |= (iou >= thresholds[step]) * every_size << step
                reach[end] = bits & ~taken[objects[end]]
                free |= reach[end]
                if not next_best and (
                    iou > overlap[closest] or (iou == overlap[closest] and objects[end] < objects[closest])
                ):
                    closest = end
                end += 1
            last: Index = end
            if not next_best:  # only the best counts, and the earlier of two equals
                first, last = closest, closest + 1

            # The best object that has a bit left to give gives it; the later of two equals, as in COCO.
            hit: Int = 0
            met: Int = 0
            partner: Int = -1
            for excusing in range(2):
                while free & ~met:
                    best: Index = -1
                    best_iou: Float = -1
                    won: Int = 0
                    for pair in range(first, last):
                        other: Index = objects[pair]
                        iou = overlap[pair]
                        bits = reach[pair] & ~met & (~counts[other] if excusing else counts[other])
                        if bits and (iou > best_iou or (iou == best_iou and other > best)):
                            best, best_iou, won = other, iou, bits
                    if not won:
                        break
                    met |= won
                    if not reusable[best]:
                        taken[best] |= won
                    if won & 1:
                        partner = best
                if not excusing:
                    hit = met
            if met:
                matches[4 * added], matches[4 * added + 1] = ranks[first], hit
                matches[4 * added + 2], matches[4 * added + 3] = met, partner
                added += 1
    return added


def keep_closest(slots: Ints, objects: Int32s, overlap: Floats, best: IntsOut, best_iou: FloatsOut) -> None:
    """Of the pairs that share a slot, keep the first with the most overlap."""
    with cython.nogil:
        for pair in range(slots.shape[0]):
            if overlap[pair] > best_iou[slots[pair]]:
                best[slots[pair]], best_iou[slots[pair]] = objects[pair], overlap[pair]
