"""Read JSON lists of numbers straight into an array. A Python float for each is far slower."""

import cython
from cython.cimports.libc.stdlib import strtod
from cython.cimports.tolok.kernels.arrays import Bits, Bytes, Float, Floats, FloatsOut, Index, Int, IntsOut


def parse(text: Bytes, tens: Floats, numbers: FloatsOut, ends: IntsOut) -> bool:
    """Read valid JSON values, each followed by a zero byte. False if one holds anything but numbers.

    `ends` gets how many numbers there are up to each value's end. `tens` are 10⁰ to 10¹⁵.
    """
    at: Index = 0
    count: Index = 0
    value: Index = 0
    after: cython.p_char = cython.NULL
    with cython.nogil:
        while value < ends.shape[0]:
            start: Index = at
            at += text[at] == 45
            whole: Bits = 0
            first: Index = at
            while 48 <= text[at] <= 57:
                whole, at = whole * 10 + text[at] - 48, at + 1
            if at > first:
                point: Index = at
                if text[at] == 46:
                    at, first, point = at + 1, first + 1, at + 1
                    while 48 <= text[at] <= 57:
                        whole, at = whole * 10 + text[at] - 48, at + 1
                if at - first <= 15 and text[at] | 32 != 101:  # both are exact, so the quotient rounds right
                    number: Float = cython.cast(Int, whole) / tens[at - point]
                    numbers[count] = -number if text[start] == 45 else number
                else:
                    begin = cython.cast(cython.p_char, cython.address(text[start]))
                    numbers[count] = strtod(begin, cython.address(after))
                    at = start + (after - begin)  # short of a point, if the locale has none
                count += 1
            if text[at] == 44:
                at += 1 + (text[at + 1] == 32)
                continue
            if text[at] == 0:
                ends[value] = count
                value += 1
            elif text[at] > 32 and text[at] != 91 and text[at] != 93:
                break
            at += 1
    return value == ends.shape[0]
