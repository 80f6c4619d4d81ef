"""CoNLL files: a token and its tags on each line, and an empty line after each sentence."""

import re
from collections import Counter

import numpy as np
import polars as pl

from tolok.common.arrays import Ints
from tolok.common.errors import InputError
from tolok.io.readers.lists import lists_of
from tolok.io.readers.table import Column, Origin, Table
from tolok.io.readers.text import as_utf8, with_plain_line_ends

EXTENSIONS = (".conll", ".conll03", ".conll2003", ".iob", ".iob2", ".bio")
_TAG = re.compile(r"O|[BIESLU](?:[-_](.+))?|-100")
_TYPED = re.compile(r"\sB[-_]\w")
_BLANKS, _TABS = r"[ \t]+", r" *\t[ \t]*"
_NUMBER = re.compile(r"(?!-100$)-?\d+([.,]\d*)?([eE][-+]?\d+)?%?")
_METADATA = re.compile(r"# *[\w.-]+ = ")
_SIDE = re.compile(r"(y_)?(gold|true|truth|label|pred)", re.IGNORECASE)
_DOCUMENT = "-DOCSTART-"
RENAMED = dict.fromkeys(("token", "word", "form", "text"), "tokens")


def is_conll(start: str, extension: str) -> bool:
    """Whether a file that starts so has no header, and a tag at the end of each line."""
    if extension in EXTENSIONS:
        return True
    lines = [line.split() for line in start.splitlines()[:-1] if not line.startswith(("#", _DOCUMENT))]
    tokens = list(filter(None, lines))
    tags = list(map(_last_tag, tokens))
    if not tokens or not all(tags):
        return False
    if not all(_TAG.fullmatch(fields[-1]) for fields in tokens):  # it may be an item B-12 and its score
        return "O" in tags
    has_types = any(len(tag) > 2 for tag in tags)
    if not all(_TAG.fullmatch(fields[0]) for fields in tokens):
        return has_types or "O" in tags
    # A bare column of tags without empty lines is a label for each row. So is one of B and O.
    return has_types and [] in lines[lines.index(tokens[0]) :]


def is_conll_with_header(start: str) -> bool:
    """Whether a header stands above tagged tokens, which empty lines divide into sentences."""
    header, _, rest = "\n".join([*map(str.strip, start.lstrip().splitlines()), ""]).partition("\n")
    has_sentences = re.search(r"\S\n\n+\S.*\n\S", rest)
    if not has_sentences or not _is_header(header.split()):
        return False
    # A few faulty tags must not turn the tokens into rows of classes. The reader will name their lines.
    lines = rest.splitlines()
    tagged = [line for line in lines if not line or _last_tag(line.split())]
    has_few_faults = len(tagged) >= 0.9 * len(lines) and _TYPED.search(rest)
    return is_conll("\n".join(tagged) if has_few_faults else rest, "")


def read_conll(data: bytes, name: str) -> Table:
    """A row for each sentence, with a list in each column. Its line is that of its first token."""
    text = with_plain_line_ends(as_utf8(data, name)[0]).decode()
    lines = pl.Series([text]).str.split("\n").explode().str.strip_chars(" \t\r")
    is_document = lines.str.starts_with(_DOCUMENT).to_numpy()
    is_break = is_document | (lines == "").to_numpy()
    is_token, marked = ~is_break, lines.str.starts_with("#").arg_true().to_numpy()
    is_token[marked] = [not _is_comment(line) for line in lines.gather(marked)]
    places = np.flatnonzero(is_token)
    if not len(places):
        raise InputError(f"{name} holds no tokens.")
    fields, header = _fields(lines.gather(places), places + 1, name), None
    first = [each[0] for each in fields]
    is_top = fields[-1] == first[-1]
    if _is_header(first) and _are_headers(fields, is_top):
        is_break[places[is_top.to_numpy()]] = True  # files that were joined each have the header
        fields, header, places = [each.filter(~is_top) for each in fields], first, places[~is_top.to_numpy()]
    else:
        header = _header_in_comment(lines[: places[0]], fields)
    starts = np.flatnonzero(np.diff(np.cumsum(is_break)[places], prepend=-1))
    documents = np.cumsum(is_document)[places[starts]]
    origin = Origin(name, "the sentence at line", places[starts] + 1, is_file=True)

    def column(at: int) -> Column:
        if at == len(fields):
            return Column("", documents, origin)
        may_describe = header is not None and names[at] != "tokens" and _types(fields[at]) is None
        return Column("", per_sentence(fields[at], starts, may_describe), origin)

    names = _names(fields) if header is None else [RENAMED.get(each.casefold(), each) for each in header]
    names += ["document"] * bool(documents[0] != documents[-1])
    return Table(origin, names, len(starts), lambda positions: map(column, positions))


def per_sentence(cells: pl.Series, starts: Ints, may_describe: bool) -> pl.Series:
    """A list for each sentence. A column that describes sentences, as their document does, has one value."""
    lengths = np.diff(starts, append=len(cells))
    describes = may_describe and cells.equals(cells.gather(starts.repeat(lengths)))
    return cells.gather(starts) if describes else lists_of(cells, lengths)


def _last_tag(fields: list[str]) -> str:
    """The tag that ends a line, before any confidence, or "" if there is none."""
    last = fields[-2] if len(fields) > 1 and _NUMBER.fullmatch(fields[-1]) else fields[-1]
    return last if _TAG.fullmatch(last) else ""


def _is_header(fields: list[str]) -> bool:
    return len(fields) > 1 and not any(_TAG.fullmatch(each) or _NUMBER.fullmatch(each) for each in fields)


def _are_headers(fields: list[pl.Series], is_top: pl.Series) -> bool:
    """Whether the lines that end as the first does are its copies. If not, that ending is a tag."""
    return not is_top.all() and all(each.filter(is_top).n_unique() == 1 for each in fields)


def _header_in_comment(opening: pl.Series, fields: list[pl.Series]) -> list[str] | None:
    """The columns' names, if a comment lists them and names the truth and the prediction among them."""
    for line in opening:
        names = re.sub(r"^#.*[=:]|^#", "", line).split()
        sides = [at for at, name in enumerate(names) if _SIDE.match(name)]
        if len(names) == len(fields) and len(sides) > 1 and all(_types(fields[at]) for at in sides):
            return names
    return None


def _is_comment(line: str) -> bool:
    """A token may begin with # too, and then it has a tag."""
    return line[0] == "#" and bool(_METADATA.match(line) or not _last_tag(line.split()))


def _fields(lines: pl.Series, numbers: Ints, name: str) -> list[pl.Series]:
    """The columns. Between tabs, a token may hold spaces."""
    for separator in (_BLANKS, _TABS) if "\t" in lines[0] else (_BLANKS,):
        rows = lines.str.replace_all(separator, "\t").str.split("\t")
        widths = rows.list.len().to_numpy()
        if (widths == widths[0]).all():
            return [rows.list.get(at) for at in range(widths[0])]
    usual = Counter(widths.tolist()).most_common(1)[0][0]
    at = (widths != usual).argmax()
    raise InputError(
        f"{name}, line {numbers[at]}: most lines have {usual} columns, and this one has {widths[at]}. "
        "Give each token a line with all its tags, and use tabs if tokens hold spaces."
    )


def _names(fields: list[pl.Series]) -> list[str]:
    """The last two columns are the truth and the prediction, as for conlleval, if they tag the same thing.

    Of three such columns nobody can tell the roles, so they keep their numbers.
    """
    names = [str(at + 1) for at in range(len(fields))]
    tagged: list[int] = []
    seen: set[str] = set()
    for at in reversed(range(len(fields))):
        types = _types(fields[at])
        if types is None and at and _is_confidence(fields[at]):
            continue
        if tagged and (types is None or (types and seen and not types & seen)):  # parts of speech, or chunks
            break
        tagged.insert(0, at)
        seen |= types or set()
    if 0 not in tagged:
        names[0] = "tokens"
    for at, name in zip(tagged, {1: ["tags"], 2: ["truth", "pred"]}.get(len(tagged), []), strict=False):
        names[at] = name
    return names


def _is_confidence(cells: pl.Series) -> bool:
    """Whole numbers alone may be the ids of tags."""
    some = cells.head(1000).to_list()
    return all(map(_NUMBER.fullmatch, some)) and not all(each.lstrip("-").isdigit() for each in some)


def _types(cells: pl.Series) -> set[str] | None:
    """The entity types in a column. None if it is not mostly tags."""
    counts = cells.value_counts().iter_rows()
    found = [(match, count) for cell, count in counts if (match := _TAG.fullmatch(cell))]
    if 2 * sum(count for _, count in found) <= len(cells):
        return None
    return {match[1].casefold() for match, _ in found if match[1]}
