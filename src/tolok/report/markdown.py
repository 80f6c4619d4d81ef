"""A record as Markdown, for a pull request or a job summary."""

import re
from collections.abc import Iterator

from tolok.common.wording import printable
from tolok.engine.record import Record
from tolok.report.decision import decision
from tolok.report.grids import Grid
from tolok.report.outline import Block, Lines, further_blocks, main_blocks

# What could start markup, a link or a reference. An underscore inside a word and `<=` cannot.
MARKUP = re.compile(r"[\\`*\[\]|&~$#]|<(?!= )|(?<![^\W_])_|_(?![^\W_])|:(?=\S)|(?<=www)\.", re.IGNORECASE)
BLOCK_START = re.compile(r"^(\d*)([-+>=/.)])")
MENTION = re.compile(r"(?<!\w)@")


def to_markdown(record: Record) -> str:
    """The decision and the figures that it rests on, with the rest folded."""
    decided = decision(record)
    parts = [
        f"## {decided.word}: {escaped(decided.sentence)}",
        *map(_paragraph, decided.reasons),
        *(f"**Next:** {escaped(each)}" for each in decided.actions),
        *(f"**Note:** {escaped(each)}" for each in decided.cautions),
        *_blocks(main_blocks(record)),
        "<details><summary>Details</summary>",
        *_blocks(further_blocks(record)),
        "</details>",
    ]
    return "\n\n".join(parts) + "\n"


def _blocks(blocks: list[Block]) -> Iterator[str]:
    for block in blocks:
        if block.title:
            yield f"### {escaped(block.title)}"
        if not isinstance(block, Lines):
            yield from [*([_table(block)] if block.rows else []), *map(_paragraph, block.notes)]
        elif block.title:
            yield "\n".join(f"- {_paragraph(each)}" for each in block.sentences)
        else:
            yield from map(_paragraph, block.sentences)


def escaped(text: str) -> str:
    """Text that renders as itself, and notifies nobody."""
    return MENTION.sub("@&#8203;", MARKUP.sub(r"\\\g<0>", printable(text)))


def _paragraph(text: str) -> str:
    return BLOCK_START.sub(r"\1\\\2", escaped(text.strip()))


def _table(grid: Grid) -> str:
    rule = ["--:" if at in grid.right else "---" for at in range(len(grid.header))]
    header, *rows = ([_cell(cell) for cell in row] for row in (grid.header, *grid.rows))
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, rule, *rows))


def _cell(text: str) -> str:
    return ("&emsp;" if text.startswith("  ") else "") + escaped(text.strip())
