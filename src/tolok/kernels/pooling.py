"""Merge two rising runs of values, and round values to a grid that is finest near 0 and 1."""

import cython
from cython.cimports.libc.math import INFINITY, copysign, fabs
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import Bits, Float, Floats, FloatsOut, Index, Int, Ints, IntsOut


def merge_runs(
    first: Floats,
    first_unit: Ints,
    first_place: IntsOut,
    second: Floats,
    second_unit: Ints,
    second_place: IntsOut,
    out: FloatsOut,
    start: Index,
) -> Index:
    """Write each distinct value once from `out[start]` on, note where each went, and return the end.

    Where there are units, which must rise among equal values, a value is written once for each of them.
    """
    ours: Index = 0
    theirs: Index = 0
    end: Index = start
    last: Float = 0
    last_unit: Int = 0
    has_units: cython.bint = first_unit.shape[0] + second_unit.shape[0] > 0
    with cython.nogil:
        while ours < first.shape[0] or theirs < second.shape[0]:
            # Both sides are read and written each time, since no processor can guess whose turn it is.
            our_value: Float = INFINITY
            their_value: Float = INFINITY
            our_unit: Int = 0
            their_unit: Int = 0
            if ours < first.shape[0]:
                our_value, our_unit = first[ours], first_unit[ours] if has_units else 0
            if theirs < second.shape[0]:
                their_value, their_unit = second[theirs], second_unit[theirs] if has_units else 0
            take: Index = our_value < their_value
            if ours == first.shape[0] or theirs == second.shape[0]:
                take = theirs == second.shape[0]
            elif our_value == their_value:
                take = our_unit <= their_unit
            value: Float = min(our_value, their_value)
            unit: Int = their_unit + take * (our_unit - their_unit)
            end += (end == start) | (value != last) | (unit != last_unit)
            out[end - 1] = last = value
            last_unit = unit
            if ours < first.shape[0]:
                first_place[ours] = end - 1
            if theirs < second.shape[0]:
                second_place[theirs] = end - 1
            ours += take
            theirs += 1 - take
    return end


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
