"""The worst images, shrunk and embedded, with their shapes to draw on them and the choices to filter by."""

import base64
import io
from collections import Counter
from itertools import groupby, product
from typing import Any, NamedTuple, TypeAlias

from markupsafe import escape
from msgspec import Struct, field
from PIL import Image, ImageOps

from tolok.core.family import Columns
from tolok.core.tuning import MOST_SHAPES
from tolok.report.tables import rows_of

Row: TypeAlias = dict[str, Any]

LONGEST_SIDE = 640
MOST_BYTES = 540_000  # of all the pictures together


class Shape(NamedTuple):
    kind: str  # found, false or missed
    label: str
    error: str
    paths: dict[str, str]  # SVG path data, by what it draws
    left: float  # of its caption, in per cent of the picture
    top: float
    choices: str  # those that show it


class Picture(Struct):
    name: str
    counts: dict[str, int]
    choices: str
    problem: str = ""
    source: str = ""
    size: tuple[int, int] = (1, 1)  # in the units of the shapes
    shapes: list[Shape] = field(default_factory=list)


class Gallery:
    """A choice is a pair of numbers: a class and an outcome, each counted from 1, with 0 for all."""

    def __init__(self, table: Columns) -> None:
        images = [list(rows) for _, rows in groupby(rows_of(table), lambda row: row["image"])]
        drawn = [row for rows in images for row in rows[:MOST_SHAPES]]
        self.classes = sorted({row["class"] for row in drawn})
        self.errors = sorted({_outcome(row) for row in drawn})
        self.choices = self._choices(drawn)
        self.pictures = [self._picture(rows, MOST_BYTES // len(images)) for rows in images]

    def _choices(self, rows: list[Row]) -> list[tuple[int, int]]:
        """Those that show any of these rows, less the one that shows everything."""
        own = {(self.classes.index(row["class"]) + 1, self.errors.index(_outcome(row)) + 1) for row in rows}
        return sorted({pair for label, error in own for pair in product((0, label), (0, error))})[1:]

    def _spelt(self, rows: list[Row]) -> str:
        return " ".join(f"{label}-{error}" for label, error in self._choices(rows))

    def _picture(self, rows: list[Row], most_bytes: int) -> Picture:
        first, drawn = rows[0], rows[:MOST_SHAPES]
        counts = dict(sorted(Counter(row["kind"] for row in rows).items()))
        about = first["image"], counts, self._spelt(drawn)
        if first["file"] is None:
            return Picture(*about, problem="The picture was not found.")
        try:
            with Image.open(first["file"]) as opened:
                picture = ImageOps.exif_transpose(opened)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            return Picture(*about, problem="The picture cannot be read.")
        size = (1, 1) if first["relative"] else picture.size
        shapes = [self._shape(row, size) for row in reversed(drawn)]
        return Picture(*about, source=_embedded(picture, most_bytes), size=size, shapes=shapes)

    def _shape(self, row: Row, size: tuple[int, int]) -> Shape:
        # The caption of a missed object is at its foot, clear of that of a false alarm on the same spot.
        corner = row["left"], row["top"] + row["height"] * (row["kind"] == "missed")
        left, top = (
            round(min(max(100 * at / whole, 0), 100), 1) for at, whole in zip(corner, size, strict=True)
        )
        kind = row["kind"].split()[0]
        return Shape(kind, row["class"], _outcome(row), _paths(row), left, top, self._spelt([row]))


def _outcome(row: Row) -> str:
    return row["error"] or row["kind"]


def _paths(row: Row) -> dict[str, str]:
    """A shape's outline or else its box, and a stroke of no length for each of its points."""
    box = "M{left:.5g},{top:.5g}h{width:.5g}v{height:.5g}h-{width:.5g}Z".format_map(row)
    paths = {"outline": row["outline"]} if row.get("outline") else {"box": box}
    if row.get("points"):
        paths["points"] = "".join(f"M{point}Z" for point in row["points"].split())
    return {part: escape(path) for part, path in paths.items()}  # so that a long one is not shortened


def _embedded(picture: Image.Image, most_bytes: int) -> str:
    """A fresh JPEG, without the original's metadata, such as where it was taken."""
    if picture.mode.startswith(("I", "F")):  # more than 8 bits deep: stretched to its own range
        picture = picture.convert("F")
        darkest, lightest = picture.getextrema()
        picture = picture.point(lambda value: (value - darkest) * (255 / (lightest - darkest or 1)))  # type: ignore[operator]
    small = picture.convert("RGB")
    small.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    small.info.clear()
    quality = 80
    while len(data := _jpeg(small, quality)) > most_bytes:
        quality = 55
        small.thumbnail((max(small.size) * 7 // 8,) * 2)
    return "data:image/jpeg;base64," + base64.b64encode(data).decode()


def _jpeg(picture: Image.Image, quality: int) -> bytes:
    buffer = io.BytesIO()
    picture.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()
