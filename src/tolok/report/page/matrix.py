"""The confusion matrix, as the page lays it out."""

from msgspec import Struct

from tolok.common.short_names import width
from tolok.common.wording import plural, printable
from tolok.report import figures, grids, tables
from tolok.report.charts import ChartMaker
from tolok.report.grids import Grid

LARGEST = 16
LETTERS_ON_A_PHONE, LETTERS_ON_A_DESK = 24, 80  # that fit in a row of level headings


class Matrix(Struct):
    labels: list[str]
    rows: list[list[tuple[str, float]]]  # each cell's text, and its share of its row
    note: str

    @property
    def letters(self) -> int:
        return max(width(printable(label)) for label in self.labels)

    @property
    def digits(self) -> int:
        return max(len(text) for row in self.rows for text, _ in row)

    @property
    def headings(self) -> str:
        """`crowded` headings run downwards, and `snug` ones do so on a phone."""
        needed = len(self.labels) * self.letters if self.letters > max(self.digits, 2) else 0
        return "crowded" if needed > LETTERS_ON_A_DESK else "snug" if needed > LETTERS_ON_A_PHONE else "level"


def matrix(model: ChartMaker) -> Matrix | Grid | None:
    """The whole matrix or, of too many classes, the commonest confusions."""
    table = model.source("confusion")
    if table is None or not tables.length(table):
        return None
    if (whole := grids.square(table, LARGEST)) is None:
        return grids.summary("confusion", table, 2 * LARGEST)
    labels, cells = whole
    note = "Right answers lie on the diagonal, in bold."
    if (errors := model.if_available("error_counts")) is not None:
        note += (
            " An object off the diagonal is missed, whether it was given another class or none (background):"
            f" {plural(errors['count'][0], 'object')} in all."
        )
    rows = [[(figures.cell("cases", n), n / (sum(row) or 1)) for n in row] for row in cells]
    return Matrix(labels, rows, note)
