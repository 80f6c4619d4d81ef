"""Decode the usual PNG of a label map, with a byte for each pixel, faster than Pillow does."""

import struct

import deflate
import numpy as np

from tolok.common.arrays import Array
from tolok.kernels.pixels import unfilter
from tolok.tasks.segmentation.counts import require_within_limit

START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
GREY, INDEXED = b"\x08\0\0\0\0", b"\x08\3\0\0\0"  # 8 bits, and not interlaced


def plain_png(data: bytes, name: str) -> tuple[Array, bytes] | None:
    """The pixels and the palette. None for any other file, and for a damaged one."""
    if not data.startswith(START) or data[24:29] not in (GREY, INDEXED):
        return None
    width, height = struct.unpack_from(">II", data, len(START))
    require_within_limit(width * height, name)
    chunks, size = _chunks(data), height * (width + 1)
    if not width or not height or b"IDAT" not in chunks or b"acTL" in chunks:  # that one is animated
        return None
    try:
        rows = deflate.zlib_decompress(b"".join(chunks[b"IDAT"]), size)
    except deflate.DeflateError:
        return None
    pixels = np.empty((height + 1, width), np.uint8)
    pixels[0] = 0
    if len(rows) != size or not unfilter(rows, width, pixels.ravel()):
        return None
    return pixels[1:], b"".join(chunks.get(b"PLTE", []))


def _chunks(data: bytes) -> dict[bytes, list[bytes]]:
    """The chunks by their type. Nothing if one fails its checksum."""
    chunks: dict[bytes, list[bytes]] = {}
    at = 8
    while at < len(data) and b"IEND" not in chunks:
        end = at + 8 + int.from_bytes(data[at : at + 4])
        if deflate.crc32(data[at + 4 : end]).to_bytes(4) != data[end : end + 4]:
            return {}
        chunks.setdefault(data[at + 4 : at + 8], []).append(data[at + 8 : end])
        at = end + 4
    return chunks
