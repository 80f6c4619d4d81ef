"""A record as text, for the terminal."""

from tolok.common.wording import printable
from tolok.engine.record import Record
from tolok.report.decision import decision
from tolok.report.grids import Grid
from tolok.report.outline import Lines, further_blocks, main_blocks
from tolok.report.screen import BOLD, INDENT, PLAIN, Screen, paragraph, plain_table


def to_text(record: Record, screen: Screen = PLAIN) -> str:
    parts = [_decision(record, screen)]
    for block in (*main_blocks(record), *further_blocks(record)):
        title = screen.styled(paragraph(block.title, screen).rstrip(), BOLD) + "\n" if block.title else ""
        parts.append(title + (_lines(block, screen) if isinstance(block, Lines) else _grid(block, screen)))
    return "\n".join(parts)


def _decision(record: Record, screen: Screen) -> str:
    decided = decision(record)
    first, *rest = screen.wrapped(f"{decided.word}  {printable(decided.sentence)}", "", INDENT)
    below = [
        *decided.reasons,
        *(f"Next: {each}" for each in decided.actions),
        *(f"Note: {each}" for each in decided.cautions),
    ]
    return "\n".join([screen.toned(first, BOLD), *rest, "".join(paragraph(each, screen) for each in below)])


def _lines(block: Lines, screen: Screen) -> str:
    if not block.title:
        return "".join(paragraph(each, screen) for each in block.sentences)
    return "".join(screen.toned(paragraph(each, screen, 2 * INDENT)) for each in block.sentences)


def _grid(grid: Grid, screen: Screen) -> str:
    table = plain_table(grid.header, grid.rows, grid.right, screen, grid.judged) if grid.rows else ""
    notes = "".join(paragraph(note, screen) for note in grid.notes)
    return "\n".join(filter(None, [table, notes]))
