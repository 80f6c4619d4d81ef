"""The figures of each entity type, and the mistakes by kind."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from tolok.common.arrays import Ints
from tolok.core.family import Columns
from tolok.core.tally import Tally
from tolok.tasks.classification.tables import rates, whole
from tolok.tasks.spans.cases import Sentences, entity_counts
from tolok.tasks.spans.entities import Matches
from tolok.tasks.spans.formats.words import marked_words

NONE = -1  # in place of a miss or of a false entity that has no counterpart


def classes(tally: Tally) -> Columns:
    counts = tally.state(entity_counts).by_class
    table: Columns = {"class": tally.task.classes, **rates(counts), "support": whole(counts.actual)}
    return {name: values[1:] for name, values in table.items()}


def mistakes(tally: Tally) -> Columns:
    """A row for each true entity that was missed, beside any false one that overlaps it; and the rest."""
    cases: Sentences = tally.rows()
    wrong = cases.matches.at(np.flatnonzero(cases.matches.truth != cases.matches.pred))
    missed, marked = np.array(sorted(_pairs(wrong), key=max), np.int64).reshape(-1, 2).T
    truth, pred = wrong.at(missed), wrong.at(marked)
    kinds = {
        "miss": marked == NONE,
        "false alarm": missed == NONE,
        "wrong type": (truth.start == pred.start) & (truth.end == pred.end),
        "wrong boundary": truth.truth == pred.pred,
    }
    sentence, names = wrong.sentence[np.maximum(missed, marked)], np.array(cases.task.classes, object)
    table = cases.identify(sentence)
    table["mistake"] = np.select(list(kinds.values()), list(kinds), "wrong type and boundary").astype(object)
    for name, at, own in ("truth", missed, truth), ("predicted", marked, pred):
        columns = {name: names[own.truth + own.pred], f"{name}_start": own.start, f"{name}_end": own.end}
        if (words := marked_words(cases.view, sentence, own, cases.tokens is not None)) is not None:
            columns[f"{name}_text"] = np.array(words, object)
        table |= {key: np.ma.array(values, mask=at == NONE).tolist() for key, values in columns.items()}
    return table


def _pairs(wrong: Matches) -> Iterator[tuple[int, int]]:
    """Each miss with the false entities in its very place or, failing those, with all that overlap it."""
    for first, last in pairwise(np.flatnonzero(np.diff(wrong.sentence, prepend=-1, append=-1))):
        own = np.arange(first, last)
        false: Ints = own[wrong.pred[own] > 0]
        start, end, alone = wrong.start[false], wrong.end[false], set(false.tolist())
        for miss in own[wrong.truth[own] > 0].tolist():
            same = (start == wrong.start[miss]) & (end == wrong.end[miss])
            near = false[
                same if same.any() else (start < wrong.end[miss]) & (end > wrong.start[miss])
            ].tolist()
            alone.difference_update(near)
            yield from ((miss, each) for each in near or [NONE])
        yield from ((NONE, each) for each in alone)


def changed_cases(first: Tally, other: Tally) -> Columns:
    """The sentences in which one model makes more mistakes than the other."""
    before, after = first.rows().mistakes, other.rows().mistakes
    at = np.flatnonzero(before != after)
    kinds = {"fixed": after[at] == 0, "broken": before[at] == 0, "better": after[at] < before[at]}
    change = np.select(list(kinds.values()), list(kinds), "worse").astype(object)
    return first.rows().identify(at) | {
        "mistakes_before": before[at],
        "mistakes_after": after[at],
        "change": change,
    }
