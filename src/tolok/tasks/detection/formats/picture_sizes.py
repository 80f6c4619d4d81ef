"""The sizes of images, from the headers of their pictures."""

from pathlib import Path

import numpy as np

from tolok.tasks.detection.formats.pairing import look_up
from tolok.tasks.detection.formats.parsed import Boxes


def measure_images(boxes: Boxes, pictures: dict[str, Path]) -> None:
    """Fill in the sizes that the labels do not give."""
    if boxes.size is None:
        boxes.size = np.full((len(boxes.images), 2), np.nan)
    paths = list(pictures.values())
    places = look_up(boxes.files or boxes.images, list(pictures))
    for image in np.flatnonzero((places >= 0) & ~(boxes.size > 0).all(axis=1)):
        boxes.size[image] = _size_of(paths[places[image]])


def _size_of(path: Path) -> tuple[float, float]:
    """Width and height as the picture is shown, from its header. NaN if it cannot be read."""
    from PIL import ExifTags, Image

    try:
        with Image.open(path) as picture:
            # A PNG would be decoded whole in search of a tag that it seldom has.
            tags = picture.getexif() if "exif" in picture.info else {}
            width, height = picture.size
            return (height, width) if tags.get(ExifTags.Base.Orientation) in (5, 6, 7, 8) else (width, height)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return float("nan"), float("nan")
