"""Settle a question about a column once for all its parts, by a pass that is made only if one comes up."""

from collections.abc import Callable, Iterable
from typing import Protocol

from tolok.io.columns.cells import distinct
from tolok.io.columns.dates import date_orders_shown
from tolok.io.columns.label_checks import telling_labels
from tolok.io.columns.label_sets import separators_shown
from tolok.io.columns.labels import label_name
from tolok.io.columns.notation import notations_shown
from tolok.io.columns.settling import Answers, Question, Topic, UnsettledError
from tolok.io.readers.table import Column, Table
from tolok.scale.pairs import Pairs, Plan
from tolok.scale.parts import Part
from tolok.scale.summary import Summary
from tolok.scale.watch import KEEP, question_about


class Parts(Protocol):
    """A test set that can be read more than once, a part at a time."""

    def tallied(self, known: Answers) -> Part | None:
        """Tally every part, and merge the tallies. None if there are no rows."""

    def survey(self, question: Question) -> frozenset[str]:
        """The answers that any of the parts gives."""

    def paired(self, known: Answers, plan: Plan) -> Pairs:
        """Compare the model with the baseline in every part."""


def settled(parts: Parts) -> tuple[Part | None, Answers]:
    """Tally the parts, and again with the answer to each question that stops it. Gives those answers too.

    They are also tallied again if errors turn out to be alike along a column whose cells were not kept.
    """
    known: dict[Question, frozenset[str]] = {}
    while True:
        try:
            part = parts.tallied(dict(known))
        except UnsettledError as error:
            if error.question in known:
                raise
            known[error.question] = parts.survey(error.question)
            continue
        alarms = (
            part.watch.alarms() if isinstance(part, Summary) and part.watch.unkept(part.whole.cells) else []
        )
        if {question_about(each) for each in alarms} <= known.keys():
            return part, known
        known |= dict.fromkeys(map(question_about, alarms), KEEP)


def answers_in(tables: Iterable[Table], question: Question) -> frozenset[str]:
    columns = (table[name] for table in tables if (name := table.find(question.column)))
    asked = (each for each in columns if Question.about(question.topic, each).separator == question.separator)
    return frozenset().union(*map(LOOKS[question.topic], asked))


def _labels_shown(column: Column) -> set[str]:
    return set(telling_labels([label_name(each) for each in distinct(column, len(column))[1]]))


LOOKS: dict[Topic, Callable[[Column], Iterable[str]]] = {
    "notation": notations_shown,
    "dates": date_orders_shown,
    "labels": _labels_shown,
    "separator": separators_shown,
}
