"""Classification, as the rest of Tolok sees it."""

from tolok.tasks.classification import operating_metrics, ordinal_metrics, top_metrics  # noqa
from tolok.common.arrays import Floats
from tolok.common.errors import InputError
from tolok.core.family import Family
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.tasks.classification import context, sentences, tables
from tolok.tasks.classification.cases import class_scores
from tolok.tasks.classification.errors import case_errors, scored_answers
from tolok.tasks.classification.guide import GUIDES
from tolok.tasks.classification.handicaps import handicapped
from tolok.tasks.classification.reading import read
from tolok.tasks.classification.review import review
from tolok.tasks.classification.task import classification_of
from tolok.tasks.rows.cases import ROW_OPTIONS
from tolok.tasks.rows.repeats import repeats


def sweep(tally: Tally) -> tuple[Floats, Counts]:
    task = classification_of(tally)
    if not task.scored or task.name == "multilabel":
        raise InputError("Choosing a threshold needs the positive class's score. Name it with --score-col.")
    state = tally.state(class_scores, task.require_positive("A threshold"))
    thresholds = state.thresholds()
    return thresholds, state.counts_at(thresholds)


FAMILY = Family(
    read=read,
    options=ROW_OPTIONS | {"positive", "threshold", "baseline_threshold", "classes", "score_col"},
    guides=GUIDES,
    errors=case_errors,
    story=sentences.story,
    fault=sentences.fault,
    remedies=sentences.REMEDIES,
    tables=tables.available,
    summaries=("confusion", "classes"),
    sweep=sweep,
    profile=context.profile,
    review=review,
    repeats=repeats,
    answers=scored_answers,
    beside=context.beside,
    changes=sentences.changes,
    handicaps=handicapped,
    changed_cases=lambda first, other, measure: tables.changed_cases(first, other),
)
