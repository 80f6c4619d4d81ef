"""Which boxes lie near each other, and their IoU. A box is a row of left, top, width and height."""

import cython
from cython.cimports.tolok.kernels.arrays import (
    Bytes,
    Float,
    FloatRows,
    FloatRowsOut,
    FloatsOut,
    Index,
    Int,
    Int32s,
    Int32sOut,
    Ints,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def overlap(a: FloatRows, i: Index, b: FloatRows, j: Index, extra: Float, crowd: Int) -> Float:
    """IoU, or against a crowd the share of `a` inside it. `extra` is the last pixel that VOC counts."""
    width: Float = min(a[i, 0] + a[i, 2], b[j, 0] + b[j, 2]) - max(a[i, 0], b[j, 0]) + extra
    height: Float = min(a[i, 1] + a[i, 3], b[j, 1] + b[j, 3]) - max(a[i, 1], b[j, 1]) + extra
    if min(width, height) <= 0:
        return 0
    shared: Float = width * height
    own: Float = (a[i, 2] + extra) * (a[i, 3] + extra)
    return shared / (own if crowd else own + (b[j, 2] + extra) * (b[j, 3] + extra) - shared)


def overlaps(a: FloatRows, b: FloatRows, iou: FloatRowsOut) -> None:
    """The IoU of every pair."""
    with cython.nogil:
        for i in range(a.shape[0]):
            for j in range(b.shape[0]):
                iou[i, j] = overlap(a, i, b, j, 0, 0)


def paired(
    a: FloatRows, rows: Int32s, b: FloatRows, others: Int32s, crowd: Bytes, extra: Float, iou: FloatsOut
) -> None:
    """The IoU of each listed pair."""
    with cython.nogil:
        for at in range(rows.shape[0]):
            iou[at] = overlap(a, rows[at], b, others[at], extra, crowd[others[at]])


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def note_edges(box: FloatRows, row: Index, edges: FloatRowsOut, at: Index) -> cython.void:
    """Left, top, right and bottom, then the farthest right of this box and those before it."""
    edges[at, 0], edges[at, 1] = box[row, 0], box[row, 1]
    edges[at, 2], edges[at, 3] = box[row, 0] + box[row, 2], box[row, 1] + box[row, 3]
    edges[at, 4] = max(edges[at, 2], edges[at - 1, 4]) if at else edges[at, 2]


def neighbours(
    rows: Int32s,
    image: Int32s,
    label: Int32s,
    box: FloatRows,
    object_starts: Ints,
    object_label: Int32s,
    object_box: FloatRows,
    by_left: Int32s,
    share: Float,
    slack: Float,
    edges: FloatRowsOut,
    places: Int32sOut,
    objects: Int32sOut,
) -> tuple:
    """List the objects of its class that span `share` of each detection's box, less `slack`, both ways.

    `rows` and the objects come by image and class, and `by_left` orders each such group from left to right.
    A pair is a place in `rows` and an object. Returns how many rows there was room for, and their pairs.
    """
    done: Index = 0
    pairs: Index = 0
    first: Index = 0
    last: Index = 0
    current_image: Int = -1
    current: Int = -1
    with cython.nogil:
        while done < rows.shape[0] and pairs + edges.shape[0] <= objects.shape[0]:
            row: Index = rows[done]
            if image[row] != current_image:
                current_image, current, last = image[row], -1, object_starts[image[row]]
            if label[row] != current:
                current, first = label[row], last
                while first < object_starts[current_image + 1] and object_label[first] < current:
                    first += 1
                last = first
                while last < object_starts[current_image + 1] and object_label[last] == current:
                    note_edges(object_box, by_left[last], edges, last - first)
                    last += 1
            across, down = share * box[row, 2] - slack, share * box[row, 3] - slack
            left, right = box[row, 0] + across, box[row, 0] + box[row, 2] - across
            top, bottom = box[row, 1] + down, box[row, 1] + box[row, 3] - down
            at: Index = 0
            span: Index = last - first
            while span > 1:  # bisect, without a branch to mispredict
                at += (edges[at + span // 2 - 1, 4] < left) * (span // 2)
                span -= span // 2
            while at < last - first and edges[at, 0] <= right:
                places[pairs], objects[pairs] = done, by_left[first + at]
                pairs += (edges[at, 2] >= left) & (edges[at, 1] <= bottom) & (edges[at, 3] >= top)
                at += 1
            done += 1
    return done, pairs


def touching(
    image: Int32s,
    box: FloatRows,
    object_starts: Ints,
    object_box: FloatRows,
    slack: Float,
    rows: Int32sOut,
    objects: Int32sOut,
) -> tuple:
    """List the objects of any class within `slack` of each detection. Returns as `neighbours` does."""
    row: Index = 0
    pairs: Index = 0
    with cython.nogil:
        while row < image.shape[0]:
            first, last = object_starts[image[row]], object_starts[image[row] + 1]
            if pairs + last - first > objects.shape[0]:
                break
            left, right = box[row, 0] - slack, box[row, 0] + box[row, 2] + slack
            top, bottom = box[row, 1] - slack, box[row, 1] + box[row, 3] + slack
            for other in range(first, last):
                x, y = object_box[other, 0], object_box[other, 1]
                rows[pairs], objects[pairs] = row, other
                across: Index = (x <= right) & (x + object_box[other, 2] >= left)
                pairs += across & (y <= bottom) & (y + object_box[other, 3] >= top)
            row += 1
    return row, pairs
