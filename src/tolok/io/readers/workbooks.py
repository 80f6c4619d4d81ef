"""Spreadsheets: the visible sheet that holds the expected columns."""

import zipfile
import zlib
from collections.abc import Collection
from typing import NamedTuple

import fastexcel
import numpy as np
import polars as pl

from tolok.common.errors import InputError, listing
from tolok.io.readers.layout import SAMPLE_ROWS, Heading, Row, layout_of, refuse_totals
from tolok.io.readers.sheet_xml import prepared
from tolok.io.readers.table import Column, Origin, Table, folded

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError)


class _Sheet(NamedTuple):
    name: str
    cells: pl.DataFrame  # as text, from the sheet's first row
    filled: np.ndarray
    layout: Heading


def read_workbook(data: bytes, name: str, hints: Collection[str]) -> Table:
    try:
        book = fastexcel.read_excel(prepared(data, name))
        sheets = [sheet for title in book.sheet_names if (sheet := _sheet(book, title, name, hints))]
        return _table(book, _choose(sheets, name, hints), name, several=len(sheets) > 1)
    except InputError:
        raise
    except (fastexcel.FastExcelError, *_DAMAGE) as error:
        reason = str(error).partition("\n")[0][:200]
        raise InputError(
            f"{name} is not a workbook that can be read ({reason!r}). Save it as xlsx or CSV."
        ) from None


def _sheet(book: fastexcel.ExcelReader, title: str, name: str, hints: Collection[str]) -> _Sheet | None:
    sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
    if sheet.visible != "visible" or not sheet.width:
        return None
    cells = pl.DataFrame(sheet).select(pl.all().str.strip_chars().replace("", None))
    filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    lines = np.flatnonzero(filled)[:SAMPLE_ROWS].tolist()
    rows = [Row(at + 1, at + 1, [cell or "" for cell in cells.row(at)]) for at in lines]
    return _Sheet(title, cells, filled, layout_of(rows, hints, name)) if rows else None


def _choose(sheets: list[_Sheet], name: str, hints: Collection[str]) -> _Sheet:
    if not sheets:
        raise InputError(f"{name} is empty.")
    expected = set(map(folded, hints))
    found = [len(expected.intersection(map(folded, sheet.layout.names))) for sheet in sheets]
    best = [sheet for sheet, count in zip(sheets, found, strict=True) if count == max(found)]
    if len(best) > 1:
        raise InputError(
            f"{name} has several sheets that could be meant: {listing(sheet.name for sheet in best)}."
            " Hide the others, or save one by itself."
        )
    return best[0]


def _table(book: fastexcel.ExcelReader, sheet: _Sheet, name: str, several: bool) -> Table:
    layout = sheet.layout
    rows = np.flatnonzero(sheet.filled[layout.lines_before_data :]) + layout.lines_before_data
    origin = Origin(name, "row", rows + 1, is_file=True)
    if len(rows):
        refuse_totals(
            [[cell or "" for cell in row] for row in sheet.cells[rows[-SAMPLE_ROWS:]].rows()],
            origin.where(len(rows) - 1),
        )
    # The text of a number is rounded, so cells that hold numbers are read again as such.
    exact = pl.DataFrame(book.load_sheet(sheet.name, header_row=None, skip_rows=0, dtypes="float"))

    def column(at: int) -> Column:
        written, numbers = sheet.cells.to_series(at).gather(rows), exact.to_series(at).gather(rows)
        shown = written.cast(pl.Float64, strict=False)
        rounded = ((shown != numbers) & shown.is_finite()).fill_null(False)
        return Column("", numbers.cast(pl.String).zip_with(rounded, written), origin)

    inferred = [f"sheet {sheet.name!r}"] if several else []
    if layout.has_title and layout.header_line:
        inferred.append(f"header on row {layout.header_line}")
    notes = [f"{name}: {', '.join(inferred)}"] if inferred else []
    return Table(
        origin, layout.names, len(rows), lambda ats: map(column, ats), notes, bool(layout.header_line)
    )
