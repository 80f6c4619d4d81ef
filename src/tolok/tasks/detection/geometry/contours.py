"""Trace the borders of a mask, to draw it."""

import numpy as np

from tolok.common.arrays import Bools, Floats

# Clockwise round a pixel: the corner at which each side starts, and its direction.
SIDES = (0, 0, 1, 0), (1, 0, 0, 1), (1, 1, -1, 0), (0, 1, 0, -1)


def contours(mask: Bools) -> list[Floats]:
    """Closed rings of x and y along the edges of the pixels."""
    padded = np.pad(mask, 1)
    onward: dict[tuple[int, int], list[tuple[int, int]]] = {}
    for x, y, dx, dy in SIDES:
        beyond = np.roll(padded, (dx, -dy), axis=(0, 1))[1:-1, 1:-1]
        for row, column in np.argwhere(mask & ~beyond).tolist():
            onward.setdefault((column + x, row + y), []).append((column + x + dx, row + y + dy))
    rings = []
    for corner in onward:
        path = []
        while onward[corner]:
            path.append(corner)
            corner = onward[corner].pop()
        if path:
            ring = np.array(path, np.float64)
            rings.append(ring[(np.roll(ring, 1, axis=0) + np.roll(ring, -1, axis=0) != 2 * ring).any(axis=1)])
    return rings
