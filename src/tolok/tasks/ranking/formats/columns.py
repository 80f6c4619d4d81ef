"""Which columns of a table hold the users and the items, and whether a row has one item or a list."""

import re

from tolok.common.errors import InputError, listing
from tolok.common.settings import Settings
from tolok.io.columns.cells import holds_lists, text_of
from tolok.io.columns.roles import NAMES, conventional_column, find_column, named_column, plain
from tolok.io.readers.table import Column, Table
from tolok.tasks.ranking.formats.cells import is_bracketed
from tolok.tasks.ranking.formats.from_records import holds_records
from tolok.tasks.ranking.formats.recognise import RECORD_NAMES
from tolok.tasks.ranking.formats.rows import ItemRows

_GLANCE = 10_000
_NUMBERED = re.compile(r"(\D*)(\d{1,9})")


def user_column(table: Table, settings: Settings) -> str | None:
    found = _column(table, "query", settings.query_col, "--query-col", settings)
    return found or find_column(table, "id", settings.query_col or settings.id_name, "--query-col")


def item_column(table: Table, settings: Settings) -> str | None:
    return _column(table, "item", settings.item_col, "--item-col", settings)


def _column(table: Table, role: str, name: str | None, option: str, settings: Settings) -> str | None:
    """Find the column of a role. A name may fit only one of two tables, as when the other is a TREC file."""
    chosen = (
        settings.query_col,
        settings.item_col,
        settings.rank_col,
        settings.truth_col if role != "item" else None,  # it may name the items
        *settings.score_col,
    )
    taken = [table.find(other) for other in chosen if other]
    found = table.find(name) if name else None
    return found or conventional_column(table, role, option, taken)


def records_column(table: Table, settings: Settings) -> str | None:
    usual = (name for name in table.names if plain(name) in RECORD_NAMES | NAMES["pred"])
    names = filter(None, [table.find(settings.pred_col)] if settings.pred_col else usual)
    found = [name for name in names if holds_records(table[name])]
    if len(found) > 1:
        raise InputError(
            f"In {table.name}, {listing(found)} could each hold the items. Choose one with --pred-col."
        )
    return next(iter(found), None)


def cells_column(
    table: Table, name: str | None, option: str, names: set[str], item: str | None, *taken: str | None
) -> str | None:
    if name:
        return named_column(table, name, option)
    free = [own for own in table.names if own not in taken]
    found = [own for own in free if plain(own) in names]
    if item in free or (item is not None and not found):
        return item
    if len(found) > 1:
        raise InputError(
            f"In {table.name}, {listing(found)} could each hold the items. Choose one with {option}."
        )
    if found or len(free) != 1:
        return next(iter(found), None)
    return free[0] if holds_lists(table[free[0]]) or holds_records(table[free[0]]) else None


def one_row_each(table: Table, user: str | None) -> bool:
    return user is None or all(text_of(ids).is_unique().all() for ids in (_head(table[user]), table[user]))


def _head(column: Column) -> Column:
    return column.take(slice(_GLANCE))


def any_matches(column: Column, pattern: str) -> bool:
    return bool(text_of(_head(column)).str.contains(pattern).any())


def lists_items(table: Table, user: str | None, item: str, lists: ItemRows) -> bool:
    """Whether a column that is named for one item holds several, divided by a mark that no id contains."""
    if is_bracketed(table[item]):
        return True
    if lists.separator:
        return any_matches(table[item], re.escape(lists.separator))
    return (
        any_matches(table[item], "[|;]")
        and not any_matches(lists.items, "[|;]")
        and one_row_each(table, user)
    )


def numbered_columns(table: Table, user: str | None) -> tuple[str, ...]:
    """Columns such as rec_1, rec_2 and so on, in the order of their numbers."""
    matches = [match for name in table.names if name != user and (match := _NUMBERED.fullmatch(name))]
    matches = sorted((each for each in matches if each[1] != "Unnamed: "), key=lambda match: int(match[2]))
    numbers = [int(match[2]) for match in matches]
    in_a_run = numbers in (list(range(len(numbers))), list(range(1, len(numbers) + 1)))
    fits = len(numbers) > 1 and in_a_run and len({match[1] for match in matches}) == 1
    return tuple(match[0] for match in matches) if fits else ()


def no_column(table: Table, content: str, option: str) -> InputError:
    return InputError(
        f"{table.name} has no column that looks like {content}. Name it with {option}. "
        f"The columns are {listing(table.names, 12)}."
    )
