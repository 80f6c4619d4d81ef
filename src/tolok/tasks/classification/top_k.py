"""Top-k accuracy: whether the true class is among a model's first K answers."""

import numpy as np
from msgspec.structs import replace

from tolok.common.arrays import Floats, Ints
from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.core.cases import TieOrder
from tolok.core.metric import BoundMetric, Parameter, metric
from tolok.core.names import MetricName
from tolok.core.states.outcomes import Ratio
from tolok.core.states.values import Values, hits_of
from tolok.core.tally import saved_as
from tolok.core.targets import asked_in
from tolok.io.columns.label_sets import holds_label_sets, listed_labels, separators_shown
from tolok.io.columns.labels import encode_labels
from tolok.io.columns.numbers import kind_of
from tolok.io.readers.table import Column
from tolok.tasks.classification.cases import Classified
from tolok.tasks.rows.columns import Rows

K = Parameter("k", "K, the number of answers", 5, True, whole=True, selects=True, is_default=True)
UNLISTED = np.iinfo(np.int32).max


def with_first_labels(rows: Rows, settings: Settings) -> tuple[Rows, Ints | None]:
    """For top-k accuracy on lists of labels: the rows with the first of each, and the truth's place."""
    pred, names = rows.pred, map(MetricName.parse, asked_in(settings))
    if pred is None or not any(each.word == "accuracy" and each.parameter for each in names):
        return rows, None
    is_matrix = getattr(pred.values, "ndim", 1) == 2
    if kind_of(pred) == "fraction" if is_matrix else not _holds_lists(rows.truth, pred):
        return rows, None
    row, listed = listed_labels(pred)
    lengths = np.bincount(row, minlength=len(pred))
    if not lengths.all():
        raise InputError(f"{pred.where(int(lengths.argmin()))}: the list of predicted labels is empty.")
    starts = np.cumsum(lengths) - lengths
    labels = encode_labels(rows.truth, listed)
    truth, codes = labels.codes
    if is_matrix and len(np.unique(row * len(labels.names) + codes)) < len(row):
        return rows, None  # a list holds no label twice, so these are votes or other scores
    place, found = np.full(len(pred), UNLISTED), np.flatnonzero(codes == truth[row])[::-1]
    place[row[found]] = found - starts[row[found]]
    note = f"{pred.label} is read as lists of labels, the likeliest first."
    return replace(rows, pred=listed.take(starts), notes=(*rows.notes, note)), place


def _holds_lists(truth: Column, pred: Column) -> bool:
    """Lists, or text such as `cat;dog` with a separator that no true label holds."""
    return holds_label_sets(pred) or bool(separators_shown(pred) - separators_shown(truth))


@saved_as("top hits")
def top_hits(cases: Classified, k: int) -> Values:
    return hits_of(_places(cases) < k, cases.weight, cases.unit)


def _places(cases: Classified) -> Ints:
    if cases.place is not None:
        return cases.place
    if cases.score is None or cases.score.ndim == 1:
        if cases.view is None:  # a constant answer has one label
            return np.where(cases.truth == cases.pred, 0, UNLISTED)
        raise InputError(
            "Top-k accuracy needs a score for each class (repeat --score-col), or a list of labels in each "
            "row of the predictions."
        )
    return places_of(cases.truth, cases.score, cases.tie_order)


def places_of(truth: Ints, score: Floats, ties: TieOrder | None = None) -> Ints:
    """How many classes are ahead of the true one. In a tie the later class is, as in scikit-learn."""
    truth = truth[:, None]
    own = np.take_along_axis(score, truth, axis=1)
    if ties == "worst":
        return np.count_nonzero(score >= own, axis=1) - 1
    is_ahead = score > own
    if ties is None:
        is_ahead |= (score == own) & (np.arange(score.shape[1]) > truth)
    return np.count_nonzero(is_ahead, axis=1)


@metric(
    "accuracy",
    tasks=("binary", "multiclass"),
    needs=lambda tally, measure: tally.state(top_hits, int(measure.parameter or 1)),
    parameter=K,
    percent=True,
    counted="cases",
    paired_test="mcnemar",
    has_ties=lambda tally: True,
)
def top_k_accuracy(hits: Values, measure: BoundMetric) -> Ratio:
    """The share of cases whose true class is among the K highest scores, or the first K predicted labels."""
    return hits.mean()
