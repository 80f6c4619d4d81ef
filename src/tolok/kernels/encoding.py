"""Turn labels into small whole numbers, in one pass and without sorting."""

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.tolok.kernels.arrays import Bits, Bytes, BytesOut, Index, Int, Int32sOut, IntsOut
from cython.cimports.tolok.kernels.encoding import Float32s, Float64s, Numbers, WordRows


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _bits(number: cython.double) -> Bits:
    bits: Bits = 0
    memcpy(cython.address(bits), cython.address(number), 8)
    return bits


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _single_bits(number: cython.float) -> cython.uint:
    bits: cython.uint = 0
    memcpy(cython.address(bits), cython.address(number), 4)
    return bits


def narrow(values: Numbers, low: Int, codes: BytesOut, seen: BytesOut) -> bool:
    """Write `values - low` as bytes and mark them in `seen`. False unless all are whole and fit.

    It only ever sets marks, so threads can share one `seen`.
    """
    some: cython.uchar = 0  # the bits that some code has
    every: cython.uchar = 255
    misfit: Bits = 0
    single_misfit: cython.uint = 0
    # Adding such a number leaves a whole number in a float's low bits. Unlike a cast, it needs no branch.
    shift: cython.double = 1.5 * 2**52
    single_shift: cython.float = 1.5 * 2**23
    size: Index = values.shape[0]
    if not size or codes.shape[0] < size:
        return not size
    # Through plain pointers the compiler sees that writing a code moves neither array, and vectorises.
    source = cython.address(values[0])
    target = cython.address(codes[0])
    is_contiguous: cython.bint = values.strides[0] == cython.sizeof(source[0])
    with cython.nogil:
        for row in range(size):
            value = source[row] if is_contiguous else values[row]
            if Numbers is Float32s:
                single: cython.float = value + single_shift
                small: cython.uint = _single_bits(single) - _single_bits(single_shift + low)
                single_misfit |= (small >> 8) | _single_bits(single - single_shift - value)
                target[row] = small & 255
            elif Numbers is Float64s:
                whole: Bits = _bits(value + shift) - _bits(shift + low)
                misfit |= (whole >> 8) | _bits(value + shift - shift - value)
                target[row] = whole & 255
            else:
                code: Bits = cython.cast(Bits, value) - cython.cast(Bits, low)
                misfit |= code >> 8
                target[row] = code & 255
        for row in range(size):
            some |= target[row]
            every &= target[row]
        if some & (some - 1):
            for row in range(size):
                if not seen[target[row]]:
                    seen[target[row]] = 1
        else:  # two classes at most, which their bits give away
            seen[some] = seen[every] = 1
    return not (misfit or single_misfit)


def renumber(codes: BytesOut, numbers: Bytes) -> None:
    """Replace each code by its entry among 256 `numbers`."""
    with cython.nogil:
        for row in range(codes.shape[0]):
            codes[row] = numbers[codes[row]]


def number_rows(words: WordRows, slots: Int32sOut, firsts: IntsOut, codes: Int32sOut) -> int:
    """Number distinct rows as they appear, noting each one's first row. Stops when `firsts` is full.

    `slots` is a zeroed hash table whose size is a power of two, larger than `firsts`.
    """
    count: Index = 0
    mask: Bits = slots.shape[0] - 1
    odd: Bits = 0x9E3779B97F4A7C15
    with cython.nogil:
        for row in range(words.shape[0]):
            mixed: Bits = 0
            for at in range(words.shape[1]):
                mixed = ((mixed << 7 | mixed >> 57) ^ words[row, at]) * odd
            slot: Bits = (mixed >> 36) & mask
            while slots[slot]:
                first: Index = firsts[slots[slot] - 1]
                differs: Bits = 0
                for at in range(words.shape[1]):
                    differs |= words[row, at] ^ words[first, at]
                if not differs:
                    break
                slot = (slot + 1) & mask
            if not slots[slot]:
                firsts[count] = row
                count += 1
                slots[slot] = count
                if count == firsts.shape[0]:
                    break
            codes[row] = slots[slot] - 1
    return count


def number_objects(values: list, most: Index, codes: Int32sOut) -> list:
    """The distinct values as they appear, with each row's number among them. Stops at `most` values."""
    numbers: dict = {}
    for row in range(len(values)):
        number = numbers.get(values[row])
        if number is None:
            number = numbers[values[row]] = len(numbers)
            if len(numbers) == most:
                break
        codes[row] = number
    return list(numbers)
