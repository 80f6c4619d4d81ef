"""Paragraphs and tables for a terminal. In a pipe there is no colour, and no line is broken."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Collection, Iterable, Sequence

from msgspec import Struct

from tolok.common.wording import printable, shortened

INDENT, GAP = "  ", "   "
LONGEST_CELL = 70
NARROWEST_REMARK = 20
BOLD, DIM = "1", "2"
TONES = {"pass": "32", "better": "32", "inconclusive": "33", "warning": "33"}
TONES |= {"fail": "31", "worse": "31", "invalid": "35"}


class Screen(Struct, frozen=True):
    width: int | None = None
    colour: bool = False

    @classmethod
    def of_stdout(cls) -> Screen:
        if not sys.stdout.isatty():
            return cls()
        from shutil import get_terminal_size

        capable = os.environ.get("TERM") != "dumb" and (os.name != "nt" or "WT_SESSION" in os.environ)
        return cls(max(get_terminal_size().columns, 20), capable and not os.environ.get("NO_COLOR"))

    def styled(self, text: str, style: str | None) -> str:
        return f"\x1b[{style}m{text}\x1b[0m" if self.colour and style and text else text

    def toned(self, text: str, style: str = "") -> str:
        """Colour the first word as the status that it names."""

        def paint(word: re.Match[str]) -> str:
            return self.styled(word[0], ";".join(filter(None, [style, TONES.get(word[0].lower())])))

        return re.sub(r"[A-Za-z]+", paint, text, count=1)

    def wrapped(self, text: str, first: str, rest: str) -> list[str]:
        if self.width is None:
            return [first + text]
        import textwrap

        return textwrap.wrap(
            text, self.width, initial_indent=first, subsequent_indent=rest, break_on_hyphens=False
        )


PLAIN = Screen()


def paragraph(text: str, screen: Screen | None = None, indent: str = INDENT) -> str:
    """Indented, and wrapped to the terminal."""
    lines = (screen or Screen.of_stdout()).wrapped(printable(text), indent, indent + INDENT)
    return "\n".join(lines) + "\n"


def plain_table(
    header: Sequence[str],
    rows: Iterable[Sequence[str]],
    right: Collection[int] = (),
    screen: Screen | None = None,
    judged: bool = False,
) -> str:
    """Aligned columns, those in `right` to the right. With `judged`, the last holds a status to colour.

    Where the terminal is too narrow the last column wraps or, failing that, each row becomes a list.
    """
    screen, last = screen or Screen.of_stdout(), len(header) - 1
    cells = [[_fitted(cell, at < last) for at, cell in enumerate(row)] for row in (header, *rows)]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    margin = len(INDENT) + sum(widths[:-1]) + len(GAP) * last
    if screen.width is not None and screen.width - margin < min(widths[-1], NARROWEST_REMARK):
        return _listed(cells[0], cells[1:], screen)
    lines = []
    for number, row in enumerate(cells):
        padded = [_padded(cell, widths[at], at in right) for at, cell in enumerate(row)]
        ending = [padded[-1]] if last in right else screen.wrapped(row[-1], " " * margin, " " * margin)
        first, *more = ending or [""]
        first = first if last in right else first[margin:]
        line = (INDENT + GAP.join([*padded[:-1], screen.toned(first) if judged else first])).rstrip()
        lines += [line if number else screen.styled(line, DIM), *more]
    return "\n".join(lines) + "\n"


def _listed(header: list[str], rows: list[list[str]], screen: Screen) -> str:
    lines = []
    for first, *others in rows:
        lines += screen.wrapped(first, INDENT, INDENT)
        facts = [
            f"{name}: {cell}" if name else cell for name, cell in zip(header[1:], others, strict=True) if cell
        ]
        for line in _packed(facts, (screen.width or 0) - 2 * len(INDENT)):
            lines += screen.wrapped(line, INDENT * 2, INDENT * 3)
    return "\n".join(lines) + "\n"


def _packed(facts: list[str], width: int) -> list[str]:
    """Put as many facts on a line as fit whole."""
    lines = facts[:1]
    for fact in facts[1:]:
        joined = lines[-1] + GAP + fact
        lines[-1:] = [joined] if _width(joined) <= width else [lines[-1], fact]
    return lines


def _fitted(cell: str, cut: bool) -> str:
    return printable(shortened(cell, LONGEST_CELL) if cut else cell)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _padded(text: str, width: int, right: bool) -> str:
    space = " " * (width - _width(text))
    return space + text if right else text + space
