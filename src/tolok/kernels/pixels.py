"""Count and decode label maps. They are mostly long runs, which are taken eight bytes at a time."""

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


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _changes(values: Bytes, at: Index, width: Index) -> Bits:
    """The bits in which eight bytes differ from those one pixel before them."""
    return _word(values, at) ^ _word(values, at - width)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _zeros(word: Bits) -> Index:
    """How many of a word's lowest bytes are 0."""
    ones: Bits = 0x0101010101010101
    return (((word - 1) & ~word) >> 7 & ones) * ones >> 56


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _run_end(values: Bytes, start: Index, shift: Index) -> Index:
    """The first pixel after `start` that differs from it."""
    width: Index = 1 << shift
    at: Index = (start + 1) << shift
    while at + 32 <= values.shape[0]:
        first: Bits = _changes(values, at, width)
        second: Bits = _changes(values, at + 8, width)
        third: Bits = _changes(values, at + 16, width)
        fourth: Bits = _changes(values, at + 24, width)
        if first | second | third | fourth:
            # Sums in place of branches, which the processor would guess wrongly once in every run.
            alike: Index = _zeros(third) + (third == 0) * _zeros(fourth)
            alike = _zeros(first) + (first == 0) * (_zeros(second) + (second == 0) * alike)
            return (at + alike) >> shift
        at += 32
    while at < values.shape[0] and values[at] == values[at - width]:
        at += 1
    return at >> shift


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _value(values: Bytes, at: Index, shift: Index) -> Index:
    """A pixel's value, or -1 if it needs more than one byte."""
    for byte in range((at << shift) + 1, (at + 1) << shift):
        if values[byte]:
            return -1
    return values[at << shift]


def count_pixels(
    truth: Bytes, truth_shift: Index, pred: Bytes, pred_shift: Index, cells: Int32sOut, found: Int32sOut
) -> Index:
    """Add each pixel to cell `256 * truth + pred`. List the cells in `found`, and return how many.

    A pixel has `1 << shift` bytes, the lowest first. The answer is 0 if a value is outside 0 to 255.
    """
    size: Index = truth.shape[0] >> truth_shift
    at: Index = 0
    used: Index = 0
    truth_end: Index = 0
    pred_end: Index = 0
    ours: Index = 0
    theirs: Index = 0
    with cython.nogil:
        while at < size:
            if at == truth_end:
                ours, truth_end = _value(truth, at, truth_shift), _run_end(truth, at, truth_shift)
            if at == pred_end:
                theirs, pred_end = _value(pred, at, pred_shift), _run_end(pred, at, pred_shift)
            if ours < 0 or theirs < 0:
                used = 0
                break
            cell: Index = 256 * ours + theirs
            if cells[cell] == 0:
                found[used] = cell
                used += 1
            cells[cell] += min(truth_end, pred_end) - at
            at = min(truth_end, pred_end)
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
