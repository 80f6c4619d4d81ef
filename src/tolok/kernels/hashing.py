"""A hash of texts that no release of any library changes, so that it can be stored."""

import cython
from cython.cimports.tolok.kernels.arrays import Bits, Bytes, Index, Ints, IntsOut


def hash_texts(joined: Bytes, lengths: Ints, hashes: IntsOut) -> None:
    """64-bit FNV-1a of each text, with the high bits mixed so that like texts do not sort together."""
    prime: Bits = 0x100000001B3
    mixer: Bits = 0x9E3779B97F4A7C15
    start: Index = 0
    with cython.nogil:
        for text in range(lengths.shape[0]):
            state: Bits = 0xCBF29CE484222325
            end: Index = start + lengths[text]
            for at in range(start, end):
                state = (state ^ joined[at]) * prime
            hashes[text] = cython.cast(cython.longlong, (state ^ state >> 32) * mixer)
            start = end
