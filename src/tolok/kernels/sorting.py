"""The passes before and after NumPy's sort of scores. `bits` are float64 scores, viewed as int64."""

import cython
from cython.cimports.libc.stdint import INT64_MAX
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    Float,
    Floats,
    FloatsOut,
    Index,
    Int,
    Ints,
    IntsOut,
)


def split_sides(
    positive: Bytes, bits: Ints, first: Index, mask: Int, low: Index, high: Index, out: IntsOut
) -> None:
    """Copy the negatives' scores to `out[low:]` and the positives' to `out[high:]`, without a branch.

    With a `mask`, write keys: whole numbers in the order of the scores, with the row in the masked bits.
    Rows count from `first`.
    """
    with cython.nogil:
        for row in range(bits.shape[0]):
            key: Int = bits[row]
            if mask:
                key = ((key ^ ((key >> 63) & INT64_MAX)) & ~mask) | (first + row)
            side: Index = positive[row] != 0
            out[low + (-side & (high - low))] = key
            high += side
            low += 1 - side


def unpack_keys(keys: IntsOut, mask: Int, score: Floats, out: FloatsOut) -> bool:
    """Replace sorted keys by their rows, and write those rows' scores. Whether they are now in order.

    Scores that only the masked bits tell apart are put right by insertion, if they are near their place.
    """
    is_sorted: cython.bint = True
    with cython.nogil:
        for at in range(keys.shape[0]):
            keys[at] &= mask
            out[at] = score[keys[at]]
        for at in range(1, keys.shape[0]):
            value: Float = out[at]
            row: Int = keys[at]
            place: Index = at
            while is_sorted and place and out[place - 1] > value:
                out[place], keys[place] = out[place - 1], keys[place - 1]
                place -= 1
                out[place], keys[place] = value, row
                is_sorted = at - place < 32
    return is_sorted


def count_scores(positive: Bytes, bits: Ints, table: IntsOut) -> bool:
    """Count the rows of each score. False as soon as a quarter of the table is in use.

    `table` is a zeroed hash table of a power of two of slots. Each is a score, its rows and its positives.
    """
    slots: Bits = table.shape[0] // 3
    room: Index = slots // 4
    with cython.nogil:
        for row in range(bits.shape[0]):
            key: Int = bits[row]
            slot: Bits = (cython.cast(Bits, key) * cython.cast(Bits, 0x9E3779B97F4A7C15) >> 48) & (slots - 1)
            while table[3 * slot] != key and table[3 * slot + 1]:
                slot = (slot + 1) & (slots - 1)
            if not table[3 * slot + 1]:
                table[3 * slot] = key
                room -= 1
                if not room:
                    break
            table[3 * slot + 1] += 1
            table[3 * slot + 2] += positive[row] != 0
    return room > 0
