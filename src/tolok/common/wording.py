"""Numbers and counts as people read them."""

import math
from decimal import ROUND_FLOOR, Context

PART_OF_WRITING = "\xa0\u202f\u3000\u200c\u200d"  # spaces and joiners that some scripts need


def count(number: float) -> str:
    return f"{number:,.0f}" if float(number).is_integer() else f"{number:,.1f}"


def plural(number: float, noun: str, several: str | None = None) -> str:
    return f"{count(number)} {noun if number == 1 else several or many(noun)}"


def many(noun: str) -> str:
    return noun[:-1] + "ies" if noun.endswith("y") and noun[-2:-1] not in "aeou" else noun + "s"


def percent(share: float, digits: int = 1) -> str:
    """Write a share as a percentage. It never rounds to 0% or 100% a share that is neither."""
    is_whole = abs(share) in (0, 1)
    while digits < 6 and not is_whole and abs(round(100 * share, digits)) in (0, 100):
        digits += 1
    return f"{100 * share:,.{0 if is_whole else digits}f}%"


def number(value: float, digits: int = 4) -> str:
    """`digits` significant figures, one fewer below 1, with no exponent at ordinary sizes."""
    if not math.isfinite(value):
        return "-inf" if value < 0 else "inf"
    if value == 0 or not 1e-5 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    size = math.floor(math.log10(abs(value)))
    decimals = max(0, digits - 1 - size if size >= 0 else digits - 2 - size)
    while size < 0 and decimals < 8 and abs(round(value, decimals)) == 1:
        decimals += 1
    return f"{value:,.{decimals}f}"


def exact(value: float) -> str:
    """The fewest digits that read back as this very number."""
    return repr(float(value)).removesuffix(".0")


def score(value: float, digits: int = 7) -> str:
    """`digits` significant figures, not counting the nines of a score just below 1."""
    nines = int(-math.log10(1 - value)) if 0.99 < value < 1 else 0
    return f"{value:.{digits + nines}g}" if digits + nines < 16 else exact(value)


def rounded_down(value: float, above: float) -> float:
    """Round down to the fewest digits, from three, that stay over `above`."""
    for digits in range(3, 17):
        if (rounded := float(Context(digits, ROUND_FLOOR).create_decimal(exact(value)))) > above:
            return rounded
    return value


def amount(value: float, as_percent: bool, extra_digits: int = 0) -> str:
    if as_percent and math.isfinite(value):
        return percent(value, 1 + extra_digits)
    return number(value, 4 + extra_digits)


def capitalised(text: str) -> str:
    """Raise the first letter. Unlike `str.capitalize`, this leaves the case of the rest."""
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since long names tend to differ at an end."""
    kept = (most - 3) // 2
    return text if len(text) <= most else f"{text[:kept]}...{text[-kept:]}"


def printable(text: str) -> str:
    """Users' text with its control characters spelled out, so that it cannot move or restyle a terminal."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in PART_OF_WRITING else repr(c)[1:-1] for c in text)
