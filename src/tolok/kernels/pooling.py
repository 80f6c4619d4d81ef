"""Merge two rising runs of values, and round values to a grid that is finest near 0 and 1."""

import cython
from cython.cimports.libc.math import copysign, fabs
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    BytesOut,
    Float,
    Floats,
    FloatsOut,
    Index,
    Int,
    Ints,
    IntsOut,
)


def merge_runs(
    first: Floats,
    first_unit: Ints,
    first_place: IntsOut,
    second: Floats,
    second_unit: Ints,
    second_place: IntsOut,
    out: FloatsOut,
    out_unit: IntsOut,
) -> Index:
    """Write each distinct value once, note where each went, and return how many there are.

    Where there are units, which must rise among equal values, a value is written once for each of them.
    """
    ours: Index = 0
    theirs: Index = 0
    end: Index = 0
    last: Float = 0
    last_unit: Int = 0
    has_units: cython.bint = out_unit.shape[0] > 0
    with cython.nogil:
        while ours < first.shape[0] or theirs < second.shape[0]:
            if ours < first.shape[0] and theirs < second.shape[0]:
                # Both sides are read and written, since no processor can guess whose turn it is.
                our_unit: Int = first_unit[ours] if has_units else 0
                their_unit: Int = second_unit[theirs] if has_units else 0
                take: Index = first[ours] < second[theirs]
                if has_units:
                    take |= (first[ours] == second[theirs]) & (our_unit <= their_unit)
                value: Float = min(first[ours], second[theirs])
                unit: Int = their_unit ^ (-take & (our_unit ^ their_unit))
            elif ours < first.shape[0]:
                take, value, unit = 1, first[ours], first_unit[ours] if has_units else 0
            else:
                take, value, unit = 0, second[theirs], second_unit[theirs] if has_units else 0
            end += (end == 0) | (value != last) | (unit != last_unit)
            out[end - 1] = last = value
            if has_units:
                out_unit[end - 1] = last_unit = unit
            if ours < first.shape[0]:
                first_place[ours] = end - 1
            if theirs < second.shape[0]:
                second_place[theirs] = end - 1
            ours += take
            theirs += 1 - take
    return end


def mark_moved(before: Floats, after: Floats, moved: Bytes, place: Ints, out: BytesOut) -> None:
    """Mark the place of each value that rounding changed now, or had `moved` before. That may be empty."""
    with cython.nogil:
        for row in range(before.shape[0]):
            out[place[row]] |= (before[row] != after[row]) | (moved[row] if moved.shape[0] else 0)


def round_values(values: Floats, dropped: Index, out: FloatsOut) -> None:
    """Clear the last binary digits of each value or, from a half to 1, of its distance from 1.

    The order is kept, and rounding twice gives the same as the coarser rounding alone.
    """
    bits: Bits = 0
    mask: Bits = ~bits << dropped
    with cython.nogil:
        for row in range(values.shape[0]):
            size: Float = fabs(values[row])
            near_one: cython.bint = 0.5 < size <= 1
            size = 1 - size if near_one else size
            memcpy(cython.address(bits), cython.address(size), 8)
            bits &= mask
            memcpy(cython.address(size), cython.address(bits), 8)
            out[row] = copysign(1 - size if near_one else size, values[row])
