"""Label maps of one byte a pixel. They are mostly long runs, which are taken eight pixels at a time."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import Bits, Bytes, BytesOut, Index, Int32sOut


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _word(values: Bytes, at: Index) -> Bits:
    word: Bits = 0
    memcpy(cython.address(word), cython.address(values[at]), 8)
    return word


def count_pixels(truth: Bytes, pred: Bytes, cells: Int32sOut, found: Int32sOut) -> Index:
    """Add each pixel to cell `256 * truth + pred`. List the cells in `found`, and return how many."""
    size: Index = truth.shape[0]
    ones: Bits = 0x0101010101010101
    at: Index = 0
    used: Index = 0
    with cython.nogil:
        while at < size:
            start: Index = at
            cell: Index = 256 * truth[at] + pred[at]
            ours: Bits = ones * truth[at]
            theirs: Bits = ones * pred[at]
            at += 1
            while at + 8 <= size and _word(truth, at) == ours and _word(pred, at) == theirs:
                at += 8
            if cells[cell] == 0:
                found[used] = cell
                used += 1
            cells[cell] += at - start
    return used


def unfilter(rows: Bytes, width: Index, pixels: BytesOut) -> bool:
    """Undo PNG's row filters. `pixels` starts with one row of zeros. False if a filter is unknown."""
    is_sound: cython.bint = True
    with cython.nogil:
        for row in range(rows.shape[0] // (width + 1)):
            source: Index = row * (width + 1) + 1
            up: Index = row * width
            here: Index = up + width
            kind: Index = rows[source - 1]
            if kind == 0:
                memcpy(cython.address(pixels[here]), cython.address(rows[source]), width)
            elif kind <= 4:
                _unfilter_row(rows, source, kind, pixels, here, width)
            else:
                is_sound = False
    return is_sound


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _unfilter_row(
    rows: Bytes, source: Index, kind: Index, pixels: BytesOut, here: Index, width: Index
) -> cython.void:
    ones: Bits = 0x0101010101010101
    up: Index = here - width
    left: Index = 0
    corner: Index = 0
    at: Index = 0
    while at < width:
        # Where the filter leaves zeros, eight pixels repeat the one to their left, or those above them.
        if at + 8 <= width and _word(rows, source + at) == 0 and kind != 3:
            word: Bits = ones * left
            if kind != 1:
                memcpy(cython.address(word), cython.address(pixels[up + at]), 8)
            if kind != 4 or left == corner:
                memcpy(cython.address(pixels[here + at]), cython.address(word), 8)
                at += 8
                left, corner = pixels[here + at - 1], pixels[up + at - 1]
                continue
        above: Index = pixels[up + at]
        left = (rows[source + at] + _guess(kind, left, above, corner)) & 255
        pixels[here + at], corner = left, above
        at += 1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _guess(kind: Index, left: Index, above: Index, corner: Index) -> Index:
    """What the filters Sub, Up, Average and Paeth take a pixel to be."""
    if kind != 4:
        return left if kind == 1 else above if kind == 2 else (left + above) // 2
    to_left: Index = max(above - corner, corner - above)
    to_above: Index = max(left - corner, corner - left)
    to_corner: Index = max(left + above - 2 * corner, 2 * corner - left - above)
    if to_left <= to_above and to_left <= to_corner:
        return left
    return above if to_above <= to_corner else corner
