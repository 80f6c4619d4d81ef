"""`tolok.evaluate_model` and `tolok.scorer`."""

from __future__ import annotations

import math
import os
import sys
import warnings
from collections.abc import Callable
from hashlib import blake2b
from typing import TYPE_CHECKING, Any, Self, Unpack

import numpy as np

from tolok.api.arguments import prepare
from tolok.api.evaluate import evaluate
from tolok.api.responses import ClassName, scores_of, settings_of
from tolok.api.result import Result
from tolok.common.errors import InputError, quoted, suggestion
from tolok.common.settings import settings_from
from tolok.core.metric import METRICS
from tolok.core.names import MetricName
from tolok.core.tally import Tally
from tolok.io.columns.roles import NAMES, plain
from tolok.io.readers.memory import check_aligned, column_of, is_frame, lazy_table, table_of
from tolok.io.readers.table import Column, Origin, Table
from tolok.stats.intervals import point_estimate
from tolok.tasks.catalogue import family, measures, read_cases
from tolok.tasks.classification.label_metrics import needs_counts
from tolok.tasks.own.definition import DEFINITIONS
from tolok.tasks.own.registration import enter

if TYPE_CHECKING:
    from tolok.api.keywords import ModelOptions, ScorerOptions
    from tolok.api.types import Estimator, Values

TASKS = ("binary", "multiclass", "multilabel", "regression")
MOST_FEATURES = 2000  # beyond this, as for pixels, only whole rows are compared
RESERVED = NAMES["truth"] | NAMES["pred"] | NAMES["score"] | NAMES["id"]

Features = dict[str, Callable[[], Any]]  # each is converted only if an audit or a slice asks for it


def evaluate_model(
    estimator: Estimator,
    X_test: Values,
    y_test: Values,
    X_train: Values | None = None,
    y_train: Values | None = None,
    **options: Unpack[ModelOptions],
) -> Result:
    """Evaluate a fitted classifier or regressor that has scikit-learn's `predict`.

    Args:
        estimator: The model. Its scores come from `predict_proba` or `decision_function`.
        X_test: The features. `by=` and `group=` may name the columns of a frame.
        y_test: The truth.
        X_train: The features that it was fitted on. With `y_train`, overlap and overfitting are checked too.
        y_train: The truth of the training rows.
        **options: The keywords of `Options`, without `data`, `score` and `classes`. `baseline` may be
            another fitted estimator, and `reference` may be features from production.
    """
    if (X_train is None) != (y_train is None):
        raise InputError("Give both X_train and y_train, or neither.")
    if not hasattr(estimator, "predict"):
        raise InputError(f"{type(estimator).__name__} has no predict method. For predictions, use evaluate.")
    if clash := options.keys() & {"data", "score", "classes", *(() if X_train is None else ["train"])}:
        raise InputError(f"{min(clash)}= comes from the estimator and its data here. Leave it out.")
    given: dict[str, Any] = {
        **settings_of(estimator, y_test, *([] if y_train is None else [y_train])),
        **options,
    }
    classes = len(given.get("classes", ()))
    if X_train is not None:
        given["train"] = _table("train", estimator, X_train, y_train, classes)
    if hasattr(given.get("baseline"), "predict"):
        given["baseline"] = _baseline(given["baseline"], X_test, y_test, given.get("classes", []))
    if not isinstance(given.get("reference"), str | os.PathLike | None):
        given["reference"] = _table("production", estimator, given["reference"], None, classes)
    given["data"] = _table("test", estimator, X_test, y_test, classes)
    return evaluate(**given)


def _baseline(estimator: Any, X: Any, y: Any, classes: list[str]) -> Table:
    if settings_of(estimator, y).get("classes", []) != classes:
        raise InputError("The baseline was fitted on other classes than the model. Pass its predictions.")
    return _table("test", estimator, X, y, len(classes))


def _table(part: str, estimator: Any, X: Any, y: Any, classes: int) -> Table:
    """Features, truth and answers, under the names that need no option."""
    columns: Features = {
        f"{name} (feature)" if plain(name) in RESERVED else name: fetch
        for name, fetch in _features(X, f"X_{part}").items()
    }
    pred = Column(f"X_{part}", column_of(estimator.predict(X), "predict").values)
    pred.index = X.index if hasattr(X, "iloc") else None
    if y is not None:
        truth = column_of(y, f"y_{part}")
        check_aligned(pred, truth)
        columns["truth"], pred.headers = lambda: truth, truth.headers
    columns["prediction"] = lambda: pred
    if (score := scores_of(estimator, X, classes)) is not None:
        columns["score"] = lambda: score
    fetchers = list(columns.values())
    return lazy_table(Origin(f"the {part} rows"), columns, len(pred), lambda at: fetchers[at]())


def _features(X: Any, name: str) -> Features:
    if is_frame(X):
        frame = table_of(X, name)
        return {each: lambda each=each: frame[each] for each in frame.names}  # type: ignore[misc]
    if hasattr(X, "tocsr"):
        return {"row digest": lambda: _sparse_digests(X.tocsr())}
    if isinstance(X, list | tuple) and not isinstance(X[0], list | tuple | np.ndarray):
        return {"text": lambda: X}
    try:
        matrix = np.asarray(X)
    except ValueError:  # sequences of different lengths
        return {"row digest": lambda: [_digest(np.asarray(row)) for row in X]}
    if matrix.ndim == 1:
        return {"text": lambda: matrix}
    if matrix.ndim > 2 or matrix.shape[1] > MOST_FEATURES:
        return {"row digest": lambda: list(map(_digest, matrix))}
    return {f"x{at}": lambda at=at: matrix[:, at] for at in range(matrix.shape[1])}  # type: ignore[misc]


def _sparse_digests(matrix: Any) -> list[str]:
    matrix = matrix.astype(np.float64, copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows = map(slice, matrix.indptr[:-1], matrix.indptr[1:])
    return [_digest(np.append(matrix.indices[row], matrix.data[row])) for row in rows]


def _digest(row: np.ndarray) -> str:
    content = row.astype(np.float64).tobytes() if row.dtype.kind in "biuf" else repr(row.tolist()).encode()
    return "row " + blake2b(content, digest_size=12).hexdigest()


class Scorer:
    """What `scorer` returns. It holds only plain values, so that it can be sent to other processes."""

    def __init__(self, name: str, options: dict[str, Any]) -> None:
        metric_name = MetricName.parse(name)
        tasks = [task for task in TASKS if family(task) and metric_name.lookup(task)]
        if not tasks:
            known = [each for task, each in METRICS if task in TASKS]
            raise InputError(
                f"There is no metric {quoted(name)} for classifiers or regressors.{suggestion(name, known)}"
            )
        settings_from(options)  # a search would turn a mistyped option into NaN for every fold
        self.name, self.options = name, options
        self.own = DEFINITIONS.get((tasks[0], metric_name.word))
        found = metric_name.lookup(tasks[0])
        assert found is not None
        self.on_labels = found[0].needs is needs_counts or (self.own is not None and not self.own.scores)

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items())
        return f"tolok.scorer({self.name!r}{options})"

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        given = settings_of(estimator, y) | self.options
        if not self.on_labels or "threshold" in self.options:
            given["score"] = scores_of(estimator, X, len(given.get("classes", ())))
        pred = estimator.predict(X) if self.on_labels or given.get("score") is None else None
        value, reason = self._value(y, pred, sample_weight, given)
        if value is None:
            warnings.warn(f"{self.name} is undefined, so NaN: {reason}.", stacklevel=2)
            return math.nan
        return value

    def _value(
        self, y: Any, pred: Any, weight: Any, given: dict[str, Any]
    ) -> tuple[float | None, str | None]:
        """The metric, signed so that higher is better; or None, and why it is undefined."""
        if self.own is not None and DEFINITIONS.get((self.own.tasks[0], self.own.name)) is not self.own:
            enter(self.own)  # another process has not run the code that defines it
        inputs, settings, _ = prepare(column_of(y, "y"), pred, given | {"intervals": False, "weight": weight})
        tally = Tally.of(read_cases(inputs, settings, [self.name]))
        (measure,) = measures(tally.task, [self.name])
        estimate = point_estimate(measure, measure.state(tally))
        if (value := estimate.value) is None:
            return None, estimate.reason
        return -measure.metric.badness(value), None

    # The rest is what scikit-learn expects of a scorer besides the call, under its names.

    _sign = 1  # the values have theirs already
    _weight_request: bool | str | None = True

    @property
    def _kwargs(self) -> dict[str, Any]:
        """The class whose score `TunedThresholdClassifierCV` is to cut, if one is named."""
        label = self.options.get("positive")
        label = MetricName.parse(self.name).label if label is None else label
        return {} if label is None else {"pos_label": ClassName(label)}

    def _score_func(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, pos_label: Any = None
    ) -> float:
        """Score the labels at one of the thresholds that `TunedThresholdClassifierCV` tries."""
        if not self.on_labels:
            raise InputError(
                f"{self.name} is not a metric of predicted labels, so it cannot choose a threshold. "
                "Use one that is, such as f1, balanced_accuracy or cost."
            )
        if "threshold" in self.options:
            raise InputError(f"{self!r} fixes the threshold that is to be tuned. Leave out threshold=.")
        value, _ = self._value(y_true, y_pred, sample_weight, {"task": "binary"} | self.options)
        return -math.inf if value is None else value  # the search would take NaN for the highest score

    def _accept_sample_weight(self) -> bool:
        return True

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under metadata routing, say whether to take the weights, or the name that they go by."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> Any:
        """What to route to this scorer. Only scikit-learn asks, so its module is loaded already."""
        request = sys.modules["sklearn.utils.metadata_routing"].MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request


def scorer(metric: str, **options: Unpack[ScorerOptions]) -> Scorer:
    """Make any metric into the `scoring=` of `cross_val_score` or `GridSearchCV`.

    These take the highest score as the best, so a loss is negated, and `bias` gives minus its size.

    Args:
        metric: A name such as "macro_f1", "recall[cat]", "cost", or that of a metric of your own.
        **options: Settings such as `positive=`, `threshold=` or `errors=`.
    """
    return Scorer(metric, dict(options))
