"""What to see in a workbook's XML before it is read: how far its sheets reach, and cells with errors."""

import io
import re
import zipfile
from functools import reduce

from tolok.common.errors import InputError
from tolok.io.readers import text

MOST_SHEET_CELLS = 50_000_000
_FAR = re.compile(rb"""r=["'](?:[A-Z]{2,}\d|[A-Z]\d{8})""")  # columns A to Z of a whole sheet fit
_FILLED = re.compile(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]+)(\d+)[^>]*(?<!/)>""")
_MAY_FAIL = re.compile(rb"""t=["']e["']|<(?:\w+:)?f[\s>]""")
_CELL = re.compile(rb"<(\w+:|)c(\s[^>]*|)(?<!/)>(.*?)</\1c>", re.DOTALL)
_TYPE = re.compile(rb"""\st=["'](\w+)["']""")
_VALUE = re.compile(rb"<(?:\w+:)?v>([^<]+)")
_FORMULA = re.compile(rb"<(?:\w+:)?f[\s>]")
_KNOWN_ERRORS = (b"#N/A", b"#DIV/0!", b"#VALUE!", b"#REF!")


def prepared(workbook: bytes, name: str) -> bytes:
    """The workbook with its errors as text, as a CSV file has them. They would be read as empty cells."""
    if not workbook.startswith(b"PK"):
        return workbook
    with zipfile.ZipFile(io.BytesIO(workbook)) as archive:
        if sum(part.file_size for part in archive.infolist()) > text.MOST_DECOMPRESSED_BYTES:
            raise text.too_large(name)
        changed = {}
        for part in archive.namelist():
            if "sheet" in part.lower() and part.lower().endswith(".xml"):
                sheet = archive.read(part)
                _check_extent(sheet, name)
                if _MAY_FAIL.search(sheet) and (spelled := _CELL.sub(_error_as_text, sheet)) != sheet:
                    changed[part] = spelled
        if not changed:
            return workbook
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as written:
            for part in dict.fromkeys(archive.namelist()):
                written.writestr(part, changed.get(part) or archive.read(part))
    return copy.getvalue()


def _check_extent(sheet: bytes, name: str) -> None:
    """Refuse a sheet whose used range is too large.

    A sheet is read as a full grid, so one stray cell far from the table can fill the memory.

    The cells themselves tell, since the <dimension> of a sheet may be absent or wrong.
    """
    if not _FAR.search(sheet):
        return
    columns, height = {b"A"}, 0
    for cell in _FILLED.finditer(sheet):
        columns.add(cell[1])
        height = max(height, int(cell[2]))
    last = max(columns, key=lambda letters: (len(letters), letters))
    if reduce(lambda number, letter: 26 * number + letter - ord("@"), last, 0) * height > MOST_SHEET_CELLS:
        raise InputError(
            f"{name} has a sheet that reaches to {last.decode()}{height}, more than"
            f" {MOST_SHEET_CELLS:,} cells, the limit. Delete what lies outside the table."
        )


def _error_as_text(cell: re.Match[bytes]) -> bytes:
    """A formula that was never calculated has no value either."""
    prefix, attributes, content = cell.groups()
    kind, value = (found and found[1] for found in (_TYPE.search(attributes), _VALUE.search(content)))
    if kind != b"e" and (value or kind == b"str" or not _FORMULA.search(content)):
        return cell[0]
    shown = value if value in _KNOWN_ERRORS else b"#N/A"
    return b'<%bc%b t="str"><%bv>%b</%bv></%bc>' % (
        prefix,
        _TYPE.sub(b"", attributes),
        prefix,
        shown,
        prefix,
        prefix,
    )
