"""The area that two quadrilaterals share. Each is a row of x and y for four corners, with a positive area.

If one has a dent, that is its first corner.
"""

import cython
from cython.cimports.tolok.kernels.arrays import (
    Bytes,
    Float,
    FloatRows,
    FloatRowsOut,
    FloatsOut,
    Index,
    Int32s,
)


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def clip(ring: FloatRowsOut, count: Index, x: Float, y: Float, dx: Float, dy: Float) -> Index:
    """Keep what lies to the left of a line (Sutherland and Hodgman). Columns 2 and 3 are working space."""
    kept: Index = 0
    for at in range(count):
        after: Index = at + 1 if at + 1 < count else 0
        side: Float = dx * (ring[at, 1] - y) - dy * (ring[at, 0] - x)
        next_side: Float = dx * (ring[after, 1] - y) - dy * (ring[after, 0] - x)
        if side >= 0:
            ring[kept, 2], ring[kept, 3] = ring[at, 0], ring[at, 1]
            kept += 1
        if side * next_side < 0:
            for axis in range(2):
                step: Float = ring[after, axis] - ring[at, axis]
                ring[kept, 2 + axis] = ring[at, axis] + step * side / (side - next_side)
            kept += 1
    for at in range(kept):
        ring[at, 0], ring[at, 1] = ring[at, 2], ring[at, 3]
    return kept


def intersect(
    a: FloatRows,
    rows: Int32s,
    b: FloatRows,
    dented: Bytes,
    others: Int32s,
    ring: FloatRowsOut,
    shared: FloatsOut,
) -> None:
    """The area of each pair's intersection. `ring` is 64 by 4, since a clip at most doubles the corners."""
    with cython.nogil:
        for pair in range(rows.shape[0]):
            row, other = rows[pair], others[pair]
            x, y = b[other, 0], b[other, 1]  # the origin, so that far from 0 no digits are lost
            sides: Index = 4 - dented[other]
            twice: Float = 0
            for piece in range(1 + dented[other]):  # only what is convex can clip: two triangles, if need be
                count: Index = 4
                for corner in range(4):
                    ring[corner, 0], ring[corner, 1] = a[row, 2 * corner] - x, a[row, 2 * corner + 1] - y
                for side in range(sides):
                    start: Index = 2 * ((2 * piece + side) % 4)
                    end: Index = 2 * ((2 * piece + (side + 1) % sides) % 4)
                    dx, dy = b[other, end] - b[other, start], b[other, end + 1] - b[other, start + 1]
                    count = clip(ring, count, b[other, start] - x, b[other, start + 1] - y, dx, dy)
                for corner in range(count):
                    after: Index = (corner + 1) % count
                    twice += ring[corner, 0] * ring[after, 1] - ring[corner, 1] * ring[after, 0]
            shared[pair] = twice / 2
