"""Fill polygons with the very pixels that COCO's tools give them.

They trace each side on a grid five times as fine, and switch the fill where it passes the middle of a column
of pixels. Only those crossings are worked out here. A corner is a row of x and y on that fine grid.
"""

import cython
from cython.cimports.tolok.kernels.arrays import Float, Floats, Index, Int, IntRows, Ints, IntsOut


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def columns_before(x: Int, width: Int) -> Int:
    """How many columns have their middle, at 5 * column + 2.5, to the left of `x`."""
    return min(max(x + 2, 0) // 5, width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def traced(start: Int, slope: Float, steps: Int) -> Int:
    return cython.cast(Int, start + slope * steps + 0.5)


def snap(numbers: Floats, fine: IntsOut) -> None:
    """Move coordinates in pixels onto the fine grid."""
    with cython.nogil:
        for at in range(numbers.shape[0]):
            fine[at] = cython.cast(Int, 5 * numbers[at] + 0.5)


def count_crossings(corners: IntRows, starts: Ints, size: IntRows, counts: IntsOut) -> None:
    """How often each ring crosses the middle of a column."""
    with cython.nogil:
        for ring in range(counts.shape[0]):
            before: Int = columns_before(corners[starts[ring + 1] - 1, 0], size[ring, 0])
            total: Int = 0
            for corner in range(starts[ring], starts[ring + 1]):
                here: Int = columns_before(corners[corner, 0], size[ring, 0])
                total, before = total + max(here - before, before - here), here
            counts[ring] = total


def crossings(corners: IntRows, starts: Ints, size: IntRows, keys: IntsOut) -> None:
    """A key for each crossing: the ring from bit 33, and the pixel from bit 1."""
    at: Index = 0
    with cython.nogil:
        for ring in range(size.shape[0]):
            width, height = size[ring, 0], size[ring, 1]
            for corner in range(starts[ring], starts[ring + 1]):
                other: Index = corner + 1 if corner + 1 < starts[ring + 1] else starts[ring]
                x: Int = corners[corner, 0]
                y: Int = corners[corner, 1]
                far_x: Int = corners[other, 0]
                far_y: Int = corners[other, 1]
                first, last = columns_before(min(x, far_x), width), columns_before(max(x, far_x), width)
                if first == last:
                    continue
                across: Int = max(far_x - x, x - far_x)
                down: Int = max(far_y - y, y - far_y)
                if (y > far_y) if down > across else (x > far_x):
                    x, y, far_x, far_y = far_x, far_y, x, y
                rise: Float = far_x - x if down > across else far_y - y
                slope: Float = rise / max(across, down)
                for column in range(first, last):
                    left: Int = 5 * column + 2
                    if down > across:
                        steps: Int = cython.cast(Int, (left + 0.5 - x) / slope)
                        while (traced(x, slope, steps) > left) != (x > left):
                            steps -= 1
                        while (traced(x, slope, steps + 1) > left) == (x > left):
                            steps += 1
                        level: Int = y + steps
                    else:
                        level = traced(y, slope, left - x + (slope < 0))
                    pixel: Int = column * height + min(max(level + 2, 0) // 5, height)
                    keys[at] = cython.cast(Int, ring) << 33 | pixel << 1
                    at += 1


def unite(keys: Ints, starts: Ints, edges: IntsOut, ends: IntsOut) -> None:
    """The edges of each mask, from its stretch of sorted keys. Bit 0 of a key says that a ring is left."""
    at: Index = 0
    with cython.nogil:
        for mask in range(ends.shape[0]):
            first: Index = at
            depth: Int = 0
            for key in range(starts[mask], starts[mask + 1]):
                leaves: Int = keys[key] & 1
                depth += 1 - 2 * leaves
                if depth + leaves == 1:  # the first ring is entered, or the last is left
                    pixel: Int = keys[key] >> 1 & 0x7FFFFFFF
                    if at > first and edges[at - 1] == pixel:
                        at -= 1
                    else:
                        edges[at] = pixel
                        at += 1
            ends[mask] = at
