"""Find a score column for each class, by the names of the spare columns and by their values."""

from collections.abc import Callable
from itertools import takewhile

import numpy as np

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError, listing
from tolok.common.indicators import dense
from tolok.io.columns.labels import Labels
from tolok.io.columns.numbers import floats_with_gaps
from tolok.io.columns.roles import NOT_CLASSES, plain
from tolok.tasks.classification.column_families import (
    ColumnFamily,
    class_key,
    codes_in_order,
    families_of,
    has_digit,
)
from tolok.tasks.classification.spare_columns import Spare, add_up, are_shares, are_whole, rounding_slack
from tolok.tasks.rows.columns import Rows

MOST_SEARCHED = 2000  # columns, for the classes that no case has
AGREEMENT = 0.9  # of the predicted labels with the highest score, where the names alone prove little


def class_columns(rows: Rows, labels: Labels, spare: Spare, notes: list[str]) -> list[str]:
    keys = list(map(class_key, labels.names))
    exact = {class_key(name): name for name in labels.names if name in spare.table}
    as_classes = {class_key(name): name for name in spare.names} | {
        k: n for k, n in exact.items() if n in spare.names
    }
    found: dict[tuple[str, ...], bool] = {}  # and whether they are probabilities
    for family in (ColumnFamily(as_classes, is_bare=True), *families_of(spare.names)):
        members = list(family.columns.values())
        if all(key in family.columns for key in keys):
            known = [family.columns[key] for key in keys]
        elif family.is_marked and codes_in_order(members, labels.names):
            known = [members[int(name)] for name in labels.names]
        else:
            continue
        names = _members(
            family, known, spare, labels.codes[0].ndim == 2, rows.pred is not None or bool(rows.scores)
        )
        scores = spare.matrix(names)
        if len(names) > 1 and (scores is not None or (rows.pred is None and not rows.scores)):
            if scores is None or _are_the_scores(
                family, scores, [names.index(each) for each in known], rows, labels
            ):
                _refuse_one_hot_truth(known, rows, labels, spare)
                found[tuple(names)] = scores is not None and add_up(scores)
            elif family.is_marked and not rows.scores:
                notes.append(f"{listing(names, 4)} are not read as scores; a --score-col for each would.")
    best = [names for names, are_probabilities in found.items() if are_probabilities] or list(found)
    if len(best) > 1:
        doubt = f"{listing(best[0], 3)} and {listing(best[1], 3)} could each be the classes' scores"
        if rows.pred is None and not rows.scores:
            raise InputError(f"In {spare.table.name}, {doubt}. Choose by repeating --score-col.")
        notes.append(f"{doubt}, so neither is read; repeat --score-col to choose.")
    return list(best[0]) if len(best) == 1 else []


def _members(
    family: ColumnFamily, known: list[str], spare: Spare, multilabel: bool, is_answered: bool
) -> list[str]:
    """The `known` columns, of the classes that occur, and those of the classes that no case has."""
    scores = spare.matrix(known)
    if scores is None:
        return known
    named = [] if family.is_bare else [name for name in family.columns.values() if name not in known]
    named = [name for name in named if spare.numbers(name) is not None]
    if named and not multilabel and add_up(spare.matrix([*known, *named])):
        return spare.in_order([*known, *named])
    if not multilabel and (rest := _remainder(known, scores, spare, named or None)) is not None:
        return spare.in_order([*known, *rest])
    if not family.is_bare:
        return spare.in_order([*known, *(name for name in named if _is_class(name, family))])

    def is_one_more(name: str) -> bool:
        return has_digit(name) <= has_digit(*known) and _is_alike(name, scores, spare)

    runs = (takewhile(is_one_more, run) for run in spare.beside(known))
    others = [name for run in runs for name in run]
    if len(others) > len(known) + 1 and not is_answered:
        raise InputError(
            f"In {spare.table.name}, {listing(others, 4)} could be features, or scores of classes that no "
            f"case has, beside {listing(known, 4)}. Name each class's column with --score-col."
        )
    names = spare.in_order([*known, *others])
    if not is_answered and (apart := _rivals_apart(names, spare, is_one_more, multilabel)):
        raise InputError(
            f"In {spare.table.name}, {listing(apart, 4)} could be features, or scores of classes that no "
            f"case has, apart from {listing(names, 4)}. Name each class's column with --score-col."
        )
    return names


def _rivals_apart(
    names: list[str], spare: Spare, is_one_more: Callable[[str], bool], multilabel: bool
) -> list[str]:
    """The other columns of like numbers that, as classes, would be predicted in some row."""
    scores = spare.matrix(names)
    if scores is None or are_whole(scores):
        return []
    others = [name for name in spare.names[-MOST_SEARCHED:] if name not in names]
    spare.table.load(name for name in others if spare.table.names.count(name) == 1)
    bar = (0.5 if are_shares(scores) else 0) if multilabel else scores.max(axis=1)
    alike = {name: spare.numbers(name) for name in filter(is_one_more, others)}
    return [name for name, values in alike.items() if values is not None and (values > bar).any()]


def _refuse_one_hot_truth(known: list[str], rows: Rows, labels: Labels, spare: Spare) -> None:
    """Refuse score columns that repeat the truth.

    A table of labels often has a 0/1 column for each class too.
    """
    truth, scores = labels.codes[0], spare.matrix(known)
    if rows.pred is not None or len(rows.tables) > 1 or scores is None or not are_whole(scores):
        return
    if (scores == (dense(truth) if truth.ndim == 2 else truth[:, None] == np.arange(len(known)))).all():
        raise InputError(
            f"In {spare.table.name}, {listing(known, 4)} are the truth again as 0 and 1, so every row would "
            "be right. Name the model's answer with --pred-col, or by repeating --score-col."
        )


def _remainder(known: list[str], scores: Floats, spare: Spare, among: list[str] | None) -> list[str] | None:
    """The columns that hold the probability which the `known` ones leave over, or None if none do."""
    left, slack = 1 - scores.sum(axis=1), rounding_slack(len(known) + 1)
    if (scores < 0).any() or (left < -slack).any():
        return None
    if among is None:
        among = [name for run in spare.beside(known) for name in run[:1]]
        if (left > slack).any():
            among = [
                name for name in dict.fromkeys([*among, *spare.names[-MOST_SEARCHED:]]) if name not in known
            ]
    spare.table.load(name for name in among if spare.table.names.count(name) == 1)
    found = []
    for name in among:
        values = None if plain(name) in NOT_CLASSES else spare.numbers(name)
        if values is None or (values < 0).any() or (values > left + slack).any():
            continue
        if np.nansum(np.abs(left - values)) < np.nansum(np.abs(left)):
            left = left - values
            found.append(name)
    return None if (np.abs(left) > rounding_slack(len(known) + len(found))).any() else found


def _is_class(name: str, family: ColumnFamily) -> bool:
    return not any(own == name and key in NOT_CLASSES for key, own in family.columns.items())


def _is_alike(name: str, scores: Floats, spare: Spare) -> bool:
    """Whether a column could be one more of these scores, which need not add up to anything."""
    values = None if plain(name) in NOT_CLASSES else spare.numbers(name)
    if values is None or are_whole(values) != are_whole(scores) or np.isnan(scores).all():
        return False
    low, high = np.nanmin(scores), np.nanmax(scores)
    if low >= 0 and high <= 1:
        return not ((values < 0) | (values > 1)).any()
    return not ((values < 2 * low - high) | (values > 2 * high - low)).any()


def _are_the_scores(
    family: ColumnFamily, scores: Floats, known: list[int], rows: Rows, labels: Labels
) -> bool:
    """Whether the values bear the names out. `known` are the columns of the classes that occur."""
    if rows.scores:  # it gives way if it is just one of these, or the highest
        single = floats_with_gaps(rows.scores[0])
        alike = (np.allclose(single, each, atol=0.011) for each in (scores.max(axis=1), *scores.T))
        return add_up(scores) and any(alike)
    multilabel = labels.codes[0].ndim == 2
    is_plausible = not are_whole(scores) and (add_up(scores) or (multilabel and are_shares(scores)))
    if rows.pred is None:
        return (
            family.is_bare
            or is_plausible
            or (family.is_marked and (multilabel or _is_telling(family, scores)))
        )
    if np.isnan(scores).any() or not (is_plausible or family.is_marked):
        return False
    is_named = all(class_key(name) in family.columns for name in labels.names)
    pred = labels.codes[1]
    if not multilabel and _are_by_rank(scores, np.array(known)[pred]):
        return False
    if family.is_marked and is_named and (is_plausible or add_up(scores)):
        return True
    if multilabel:
        return bool(((scores[:, known] >= 0.5) == pred).mean() >= AGREEMENT)
    of_label = scores[np.arange(len(pred)), np.array(known)[pred]]
    if scores.shape[1] == 2 == len(known):  # another threshold may have given the labels
        second = scores[:, known[1]]
        if second[pred == 0].max(initial=-np.inf) <= second[pred == 1].min(initial=np.inf):
            return True
    return bool((of_label == scores.max(axis=1)).mean() >= AGREEMENT)


def _are_by_rank(scores: Floats, predicted: Ints) -> bool:
    """prob_1 and prob_2 may be those of the best and the second best class, whichever they are."""
    return bool(scores.shape[1] > 2 and (np.diff(scores, axis=1) <= 0).all() and (predicted > 0).mean() > 0.1)


def _is_telling(family: ColumnFamily, scores: Floats) -> bool:
    """pred_0 and pred_1 may be two models' answers, and score_0 a feature, where pred_cat cannot."""
    name = plain(next(iter(family.columns.values())))
    if "logit" in name or not has_digit(*family.columns):
        return True
    return add_up(scores / 100) or ("prob" in name and add_up(scores))


def refuse_missing_class(rows: Rows, labels: Labels, spare: Spare) -> None:
    """Refuse scores that lack a class.

    Without one class's column, the rows that the model gave to that class would go to the runner-up.
    """
    named = [each.name for each in rows.scores]
    if rows.pred is not None or labels.codes[0].ndim == 2 or not spare.names:
        return
    scores = spare.matrix(named)
    if scores is not None and not add_up(scores) and (rest := _remainder(named, scores, spare, None)):
        raise InputError(
            f"The scores {listing(named, 4)} add up to 1 only with {listing(rest, 4)}, so the model has more "
            "classes, and may predict them. Add a --score-col for each."
        )
