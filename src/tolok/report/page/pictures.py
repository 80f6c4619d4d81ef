"""The worst images, shrunk and embedded, with their boxes placed as shares of the picture."""

import base64
import io
from itertools import groupby
from typing import Any

from PIL import Image, ImageOps

from tolok.core.family import Columns
from tolok.report.tables import rows_of

LONGEST_SIDE = 640
MOST_BOXES = 80


def pictures(table: Columns) -> list[dict[str, Any]]:
    return [_picture(list(boxes)) for _, boxes in groupby(rows_of(table), lambda row: row["image"])]


def _picture(boxes: list[dict[str, Any]]) -> dict[str, Any]:
    kinds = [box["kind"] for box in boxes]
    about = {"name": boxes[0]["image"], "counts": {kind: kinds.count(kind) for kind in sorted(set(kinds))}}
    if boxes[0]["file"] is None:
        return about | {"problem": "The picture was not found."}
    try:
        with Image.open(boxes[0]["file"]) as opened:
            picture = ImageOps.exif_transpose(opened)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return about | {"problem": "The picture cannot be read."}
    width, height = (1, 1) if boxes[0]["relative"] else picture.size
    sizes = {"left": width, "width": width, "top": height, "height": height}
    drawn = sorted(boxes, key=lambda box: box["kind"] == "found")[:MOST_BOXES][::-1]
    placed = [box | {name: round(100 * box[name] / size, 2) for name, size in sizes.items()} for box in drawn]
    return about | {"source": _embedded(picture), "boxes": placed}


def _embedded(picture: Image.Image) -> str:
    """A fresh JPEG, without the original's metadata, such as where it was taken."""
    if picture.mode.startswith(("I", "F")):  # more than 8 bits deep: stretched to its own range
        picture = picture.convert("F")
        darkest, lightest = picture.getextrema()
        picture = picture.point(lambda value: (value - darkest) * (255 / (lightest - darkest or 1)))  # type: ignore[operator]
    small = picture.convert("RGB")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    small.info.clear()
    buffer = io.BytesIO()
    small.save(buffer, "JPEG", quality=80)
    return "data:image/jpeg;base64," + base64.b64encode(buffer.getvalue()).decode()
