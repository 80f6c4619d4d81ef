"""Questions that hold for a whole column, when it is read in parts: its notation, its order of dates.

A part may be too small to answer one. So it is read with what the other parts have shown, and notes how it
answered; parts that answered differently do not merge.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal, NamedTuple

from tolok.common.errors import InputError, quoted
from tolok.io.readers.table import Column

Topic = Literal["notation", "dates", "labels", "separator", "percent", "currency", "dependence"]
RIVALS = {"notation": ("a decimal point", "a decimal comma"), "dates": ("the day first", "the month first")}
UNITS = ("percent", "currency")  # every part shows its own, so no other part can settle these


class Question(NamedTuple):
    topic: Topic
    column: str
    separator: str = ""  # a file with semicolons may have decimal commas, where the next has points

    @classmethod
    def about(cls, topic: Topic, column: Column) -> "Question":
        separator = column.origin.separator if column.origin and topic == "notation" else None
        return cls(topic, column.name, separator or "")


Answers = Mapping[Question, frozenset[str]]


class UnsettledError(InputError):
    """Cells that cannot be read as they stand, though the rest of their column might settle them."""

    def __init__(self, message: str, question: Question) -> None:
        super().__init__(message, question)
        self.question = question

    def __str__(self) -> str:
        return str(self.args[0])


_part: ContextVar[tuple[Answers, dict[Question, frozenset[str]]] | None] = ContextVar("part", default=None)


@contextmanager
def reading_a_part(known: Answers) -> Iterator[Answers]:
    """Read with what is `known` from other parts. Gives the answers that this part comes to."""
    given: dict[Question, frozenset[str]] = {}
    token = _part.set((known, given))
    try:
        yield given
    finally:
        _part.reset(token)


def is_part() -> bool:
    return _part.get() is not None


def known_elsewhere(topic: Topic, column: Column) -> frozenset[str]:
    part = _part.get()
    return frozenset() if part is None else part[0].get(Question.about(topic, column), frozenset())


def note_answer(topic: Topic, column: Column, answer: Iterable[str]) -> None:
    if (part := _part.get()) is not None:
        part[1][Question.about(topic, column)] = frozenset(answer)


def combined(first: Answers, second: Answers) -> Answers:
    """The answers of two parts, which must agree."""
    both = {**first, **{each: first.get(each, frozenset()) | second[each] for each in second}}
    for question, answer in both.items():
        if question.topic in RIVALS and len(answer) > 1:
            one, other = RIVALS[question.topic]
            raise UnsettledError(
                f"The column {quoted(question.column)} is read with {one} in one part of the test set, and "
                f"with {other} in another. Write it in one way throughout.",
                question,
            )
        if question.topic == "separator" and len(answer) > 1:
            raise UnsettledError(
                f"The labels in {quoted(question.column)} are split at {quoted(min(answer))} in one part of "
                f"the test set, and at {quoted(max(answer))} in another. Use one separator throughout.",
                question,
            )
        if question.topic in UNITS and len(answer) > 1:
            one, other, *_ = sorted(answer)
            raise InputError(
                f"The column {quoted(question.column)} has {one} in one part of the test set, and {other} in "
                "another. Write it in one unit throughout."
            )
    return both
