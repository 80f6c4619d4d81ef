"""Lift COCO's shapes out of JSON text, straight into arrays. A Python object for each number is far slower.

Each reader takes a position in the text and returns the one after what it read, or -1 if something else is
there. Given -1, it returns -1. `used` counts the numbers, lists, letters and whole values that were read.
"""

import cython
from cython.cimports.libc.math import NAN, fma
from cython.cimports.libc.stdlib import strtod
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import (
    Bits,
    Bytes,
    BytesOut,
    Float,
    FloatRowsOut,
    Floats,
    FloatsOut,
    Index,
    Int,
    IntsOut,
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def peek(text: Bytes, at: Index) -> Int:
    return text[at] if cython.cast(Bits, at) < cython.cast(Bits, text.shape[0]) else 0


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_space(text: Bytes, at: Index) -> Index:
    while peek(text, at) in (32, 9, 10, 13):
        at += 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_word(text: Bytes, at: Index, word: cython.p_const_char) -> Index:
    at = read_space(text, at)
    while word[0]:
        if peek(text, at) != word[0]:
            return -1
        at, word = at + 1, word + 1
    return at


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def quotient(whole: Int, ten: Float) -> Float:
    """`whole` over a power of ten, rounded correctly; -1 if it is too near a tie to tell."""
    high: Float = whole
    rough: Float = high / ten
    if whole >> 53 == 0:  # both are exact
        return rough
    error: Float = (fma(-rough, ten, high) + (whole - cython.cast(Int, high))) / ten
    return rough + error if rough + error * (1 - 1e-9) == rough + error * (1 + 1e-9) else -1


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def read_number(text: Bytes, start: Index, tens: Floats, number: cython.p_double) -> Index:
    first: Index = start + (peek(text, start) == 45)
    at: Index = first
    whole: Bits = 0
    while 48 <= peek(text, at) <= 57:
        whole, at = whole * 10 + text[at] - 48, at + 1
    if at == first or (text[first] == 48 and at > first + 1):
        return -1
    point: Index = at
    if peek(text, at) == 46:
        at = point = at + 1
        while 48 <= peek(text, at) <= 57:
            whole, at = whole * 10 + text[at] - 48, at + 1
        if at == point:
            return -1
    if at - first < tens.shape[0] and peek(text, at) | 32 != 101 and whole >> 62 == 0:
        size: Float = quotient(whole, tens[at - point])
        if size >= 0:
            number[0] = size if first == start else -size
            return at
    while peek(text, at) in (43, 45, 69, 101) or 48 <= peek(text, at) <= 57:
        at += 1
    if peek(text, at) not in (44, 93, 32, 9, 10, 13):  # nothing would stop strtod
        return -1
    begin = cython.cast(cython.p_char, cython.address(text[start]))
    end: cython.p_char = cython.NULL
    number[0] = strtod(begin, cython.address(end))
    return at if end - begin == at - start else -1  # it stops at the point, if the locale has none


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_list(
    text: Bytes, at: Index, tens: Floats, numbers: FloatsOut, ends: IntsOut, used: IntsOut
) -> Index:
    count: Index = used[0]
    at = read_word(text, at, b"[")
    while at >= 0:
        at = read_number(text, read_space(text, at), tens, cython.address(numbers[count]))
        count += 1
        if peek(text, at) != 44 and read_word(text, at, b",") < 0:
            break
        at = read_space(text, at) + 1
    ends[used[1]], used[0], used[1] = count, count, used[1] + 1
    return read_word(text, at, b"]")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_string(text: Bytes, at: Index, letters: BytesOut, used: IntsOut) -> Index:
    """The only escape that RLE needs is the backslash's own."""
    count: Index = used[2]
    at = read_word(text, at, b'"')
    letter: Int = peek(text, at)
    while letter >= 48:
        if letter == 92:
            at += 1
            if peek(text, at) != 92:
                return -1
        letters[count], count, at = letter, count + 1, at + 1
        letter = peek(text, at)
    used[2] = count
    return at + 1 if letter == 34 else -1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_size(text: Bytes, at: Index, tens: Floats, size: cython.p_double) -> Index:
    """RLE's 'size' and its height and width, which `size` gets the other way round."""
    at = read_word(text, read_word(text, read_word(text, at, b'"size"'), b":"), b"[")
    at = read_word(text, read_number(text, read_space(text, at), tens, size + 1), b",")
    return read_word(text, read_number(text, read_space(text, at), tens, size), b"]")


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def read_mask(
    text: Bytes,
    at: Index,
    tens: Floats,
    numbers: FloatsOut,
    ends: IntsOut,
    letters: BytesOut,
    size: cython.p_double,
    used: IntsOut,
) -> Index:
    """A list of polygons, or RLE with its 'size' before or after its 'counts'."""
    if read_word(text, at, b"[") >= 0:
        at = read_list(text, read_word(text, at, b"["), tens, numbers, ends, used)
        while read_word(text, at, b",") >= 0:
            at = read_list(text, read_word(text, at, b","), tens, numbers, ends, used)
        return read_word(text, at, b"]")
    at = read_word(text, at, b"{")
    sized: Index = read_word(text, read_size(text, at, tens, size), b",")
    at = read_word(text, read_word(text, max(at, sized), b'"counts"'), b":")
    if read_word(text, at, b"[") >= 0:
        at = read_list(text, at, tens, numbers, ends, used)
    else:
        at = read_string(text, at, letters, used)
    if sized < 0:
        at = read_size(text, read_word(text, at, b","), tens, size)
    return read_word(text, at, b"}")


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def find_value(text: Bytes, start: Index, key: cython.p_const_char) -> Index:
    """The position after the next quoted `key` and its colon, or else the end of the text."""
    for at in range(start, text.shape[0] - 1):
        if (text[at] == 34) & (text[at + 1] == key[1]):
            value: Index = read_word(text, read_word(text, at, key), b":")
            if value >= 0:
                return value
    return text.shape[0]


def most_numbers(text: Bytes) -> int:
    """How many numbers lists could hold: each comes after a bracket or a comma."""
    count: Index = 0
    with cython.nogil:
        for at in range(text.shape[0]):
            count += (text[at] == 44) | (text[at] == 91)
    return count


def lift(
    text: Bytes,
    key: cython.p_const_char,
    are_masks: cython.bint,
    mark: Bytes,
    tens: Floats,
    rest: BytesOut,
    numbers: FloatsOut,
    ends: IntsOut,
    letters: BytesOut,
    masks: FloatRowsOut,
    used: IntsOut,
) -> Index:
    """Copy the text to `rest`, with a `mark` of three bytes for each value that follows the quoted `key`.

    A row of `masks` gets how many lists and letters one has, then the width and height of RLE.
    `tens` are 10⁰ to 10¹⁹. Returns the length of the rest.
    """
    at: Index = 0
    kept: Index = 0
    with cython.nogil:
        while at < text.shape[0]:
            start: Index = at
            at = find_value(text, at, key)
            memcpy(cython.address(rest[kept]), cython.address(text[start]), at - start)
            kept += at - start
            if at == text.shape[0]:
                break
            numbers_before, lists_before, letters_before, row = used[0], used[1], used[2], used[3]
            if are_masks:
                masks[row, 2] = masks[row, 3] = NAN
                end = read_mask(text, at, tens, numbers, ends, letters, cython.address(masks[row, 2]), used)
                masks[row, 0], masks[row, 1] = used[1] - lists_before, used[2] - letters_before
            else:
                end = read_list(text, at, tens, numbers, ends, used)
            if end < 0:  # such as the names of a category's keypoints
                used[0], used[1], used[2] = numbers_before, lists_before, letters_before
                continue
            rest[kept], rest[kept + 1], rest[kept + 2] = mark[0], mark[1], mark[2]
            at, kept, used[3] = end, kept + 3, row + 1
    return kept
