"""The pixels of a picture file, as they were stored."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from tolok.common.arrays import Array
from tolok.common.errors import InputError
from tolok.tasks.segmentation.counts import MOST_PIXELS, require_within_limit
from tolok.tasks.segmentation.formats.png import START, plain_png

if TYPE_CHECKING:
    from PIL.Image import Image

FORMATS = ("PNG", "TIFF", "BMP", "GIF", "JPEG")
MOST_PAGES, MOST_PIXELS_IN_ALL = 10_000, 2_000_000_000  # of one file
SUBFILE, PHOTOMETRIC = 254, 262  # TIFF's tags
OVERVIEW, WHITE_IS_ZERO = 1, 0


class Page(NamedTuple):
    pixels: Array
    palette: bytes = b""  # red, green and blue of each index, if the pixels are indexes


def lossy_error(name: str) -> InputError:
    return InputError(
        f"{name} is a JPEG, whose compression changes the values of pixels. Save the maps again from their "
        "source, as PNG or TIFF."
    )


def pages_of(path: str) -> Iterator[Page]:
    """Each page of a file, one at a time."""
    try:
        with open(path, "rb") as file:
            head = file.read(len(START))
            plain = plain_png(head + file.read(), path) if head == START else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    yield from _by_pillow(path) if plain is None else [Page(*plain)]


def _by_pillow(path: str) -> Iterator[Page]:
    from PIL import Image, ImageSequence

    try:
        with Image.open(path, formats=FORMATS) as whole:
            count = _count_pages(whole, path)
            whole.verify()  # decoding alone takes no notice of PNG's checksums
        with Image.open(path, formats=FORMATS) as whole:
            for image in ImageSequence.Iterator(whole):
                if image.format != "TIFF":  # frames share a canvas, which a GIF's can enlarge
                    _require_within_limits([image.width * image.height] * count, path)
                if not getattr(image, "tag_v2", {}).get(SUBFILE, 0) & OVERVIEW:
                    yield _page(image, path)
    except InputError:
        raise
    except Image.DecompressionBombError:
        require_within_limit(MOST_PIXELS + 1, path)
    except Exception as error:  # Pillow's decoders raise errors of many kinds
        raise InputError(
            f"{path} is damaged, or is no PNG or TIFF with at most 32 bits a pixel ({str(error)[:100]!r}). "
            "Save it again, as uint8 or uint16."
        ) from None


def _count_pages(file: Image, name: str) -> int:
    """Count them, up to one past the limit, without decoding any."""
    from PIL import ImageSequence

    if file.format != "TIFF":
        return min(getattr(file, "n_frames", 1), MOST_PAGES + 1)
    pixels = [page.width * page.height for page in islice(ImageSequence.Iterator(file), MOST_PAGES + 1)]
    _require_within_limits(pixels, name)
    return len(pixels)


def _require_within_limits(pixels: list[int], name: str) -> None:
    """`pixels` is of each page. Pages may share their data, so a small file can hold any number."""
    require_within_limit(max(pixels), name)
    if len(pixels) > MOST_PAGES or sum(pixels) > MOST_PIXELS_IN_ALL:
        raise InputError(
            f"{name} has more than {MOST_PAGES:,} pages or {MOST_PIXELS_IN_ALL:,} pixels in all, the limits."
            " Split it into several files."
        )


def _page(image: Image, name: str) -> Page:
    if image.format in ("JPEG", "MPO") or "jpeg" in str(image.info.get("compression")):
        raise lossy_error(name)
    layout = str(getattr(image, "tile", ""))
    if len(image.getbands()) > 1 and ";16" in layout:  # Pillow keeps the high byte
        raise InputError(f"{name} has several channels of 16 bits. Save it with one.")
    if "'L;2" in layout or "'L;4" in layout:  # Pillow stretches these to 255
        raise InputError(
            f"{name} is grey with 2 or 4 bits, so a class could be the stored number or its shade. "
            "Save it with 8 bits."
        )
    pixels = np.asarray(image)
    if image.mode in ("1", "L") and getattr(image, "tag_v2", {}).get(PHOTOMETRIC) == WHITE_IS_ZERO:
        pixels = ~pixels  # Pillow gives the shade, and the class is the stored value
    if pixels.ndim == 3:
        pixels = _grey(pixels, image.mode, name)
    return Page(pixels, bytes(image.getpalette() or ()) if image.mode in ("P", "PA") else b"")


def _grey(pixels: Array, mode: str, name: str) -> Array:
    """The one value of each pixel of a map that was saved with several channels."""
    grey = pixels[..., 0]
    if mode not in ("LA", "PA") and (
        not mode.startswith("RGB") or (pixels[..., 1:3] != pixels[..., :1]).any()
    ):
        raise InputError(
            f"{name} has colours and no palette, so its classes are unknown. Save the number of each pixel's "
            "class, as a grey or palette PNG."
        )
    alpha = pixels[..., -1]
    if mode.endswith("A") and np.ptp(alpha) and (grey[alpha == 0].any() or not np.ptp(grey)):
        raise InputError(
            f"{name} is partly transparent, so the mask may be in its alpha channel. Save one channel."
        )
    return grey
