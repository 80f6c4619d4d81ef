"""Object keypoint similarity (OKS). A pose is a row of x, y and visibility for each keypoint."""

import cython
from cython.cimports.libc.math import exp
from cython.cimports.tolok.kernels.arrays import (
    Float,
    FloatRows,
    FloatRowsOut,
    Floats,
    FloatsOut,
    Index,
    Int32s,
)


def extents(poses: FloatRows, box: FloatRowsOut) -> None:
    """The box around all the keypoints of each pose."""
    with cython.nogil:
        for row in range(poses.shape[0]):
            left: Float = poses[row, 0]
            top: Float = poses[row, 1]
            right: Float = left
            bottom: Float = top
            for point in range(poses.shape[1] // 3):
                x, y = poses[row, 3 * point], poses[row, 3 * point + 1]
                left, top, right, bottom = min(left, x), min(top, y), max(right, x), max(bottom, y)
            box[row, 0], box[row, 1], box[row, 2], box[row, 3] = left, top, right - left, bottom - top


def similarities(
    poses: FloatRows,
    rows: Int32s,
    truth: FloatRows,
    box: FloatRows,
    area: Floats,
    others: Int32s,
    weights: Floats,
    least: Float,
    errors: FloatsOut,
    oks: FloatsOut,
) -> None:
    """The OKS of each pair, or 0 where it is plainly below `least`. A weight is 1 / (8 sigma²).

    An object without a labelled keypoint is met by points that lie within a box's length of its box.
    """
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row, other = rows[pair], others[pair]
            scale: Float = 1 / (area[other] + 2.220446049250313e-16)
            count: Index = 0
            for point in range(weights.shape[0]):
                dx: Float = poses[row, 3 * point] - truth[other, 3 * point]
                dy: Float = poses[row, 3 * point + 1] - truth[other, 3 * point + 1]
                errors[count] = (dx * dx + dy * dy) * weights[point] * scale
                count += truth[other, 3 * point + 2] > 0
            if not count:
                left, top, width, height = box[other, 0], box[other, 1], box[other, 2], box[other, 3]
                count = weights.shape[0]
                for point in range(count):
                    x, y = poses[row, 3 * point], poses[row, 3 * point + 1]
                    dx = max(left - width - x, x - (left + 2 * width), 0)
                    dy = max(top - height - y, y - (top + 2 * height), 0)
                    errors[point] = (dx * dx + dy * dy) * weights[point] * scale
            bound: Float = 0  # cheaper than exp, and never below it
            for point in range(count):
                bound += 1 / (1 + errors[point] * (1 + errors[point] / 2))
            total: Float = 0
            for point in range(count if bound >= 0.99 * least * count else 0):
                total += exp(-errors[point]) if errors[point] < 700 else 0
            oks[pair] = total / count
