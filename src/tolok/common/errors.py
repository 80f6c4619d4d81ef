"""The exceptions that bad input raises, and the phrases that their messages share."""

from collections.abc import Iterable

from tolok.common.short_names import short_names

LONGEST_VALUE = 60


class InputError(ValueError):
    """Bad input or usage. The message says where it is and what to do."""


class RowsNotKept(InputError):
    """Something needs the rows, and only their tally is left."""


def refuse_unreadable(error: OSError) -> None:
    """Raise the error that `os.walk` met, which would otherwise skip a folder in silence."""
    raise InputError(f"Cannot read {error.filename}: {error.strerror}.")


def suggestion(word: str, choices: Iterable[str]) -> str:
    """' Did you mean ...?' for the choice nearest to a mistyped word, or nothing."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices}
    close = get_close_matches(word.casefold()[:200], folded, n=1)
    return f" Did you mean {folded[close[0]]!r}?" if close else ""


def quoted(value: object, longest: int = LONGEST_VALUE, among: Iterable[str] = ()) -> str:
    """A user's value as a message shows it: in quotes, cut short, with control characters escaped.

    If it is one of the names `among`, it keeps the part that tells it from the others.
    """
    text = str(value)
    if len(text) > longest:
        text = short_names(among, longest).get(text, text[: longest - 3] + "...")
    return repr(text)


def listing(values: Iterable[object], most: int = 8) -> str:
    """The first few values in quotes, and how many more there are."""
    values = list(values)
    names = [str(value) for value in values[:most]]
    shown = ", ".join(quoted(name, among=names) for name in names)
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
