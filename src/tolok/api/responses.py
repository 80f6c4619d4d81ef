"""What a fitted estimator says of some rows. It is known by its methods; scikit-learn is never imported."""

from typing import Any

import numpy as np

from tolok.common.arrays import Array
from tolok.io.columns.labels import encode_labels, find_label, label_name
from tolok.io.readers.memory import column_of

TWINS = ({"false": "0", "true": "1"}, {"0": "false", "1": "true"})


class ClassName:
    """A class as the user named it. It equals the estimator's label of any type: "1" is also 1 and True."""

    def __init__(self, name: Any) -> None:
        self.name = name

    def __eq__(self, label: object) -> bool:
        return find_label(self.name, [label_name(label)]) is not None

    def __repr__(self) -> str:
        return repr(self.name)


def settings_of(estimator: Any, *truths: Any) -> dict[str, Any]:
    """The task, where the estimator tells it, and the class of each column of its scores."""
    if not hasattr(estimator, "classes_"):
        tags = getattr(estimator, "__sklearn_tags__", None)
        kind = tags().estimator_type if tags else getattr(estimator, "_estimator_type", None)
        return {"task": "regression"} if kind == "regressor" else {}
    columns = [column_of(truth, "y") for truth in truths]
    if len(columns[0].values.shape) == 2:
        return {"task": "multilabel"}
    known = tuple(label_name(each) for each in np.asarray(estimator.classes_).tolist())
    held = [encode_labels(column).names for column in columns]
    # The truth may write 1 where the model was taught True, or hold a class that it was never taught.
    twins = next((pair for pair in TWINS if set(held[0]) <= set(pair.values())), {})
    classes = [twins.get(name, name) for name in known] if set(known) <= set(twins) else list(known)
    classes += sorted({name for names in held for name in names} - set(classes))
    return {"task": "binary" if len(classes) <= 2 else "multiclass", "classes": classes}


def scores_of(estimator: Any, X: Any, classes: int) -> Array | None:
    """A column per class: probabilities if there are any, else margins."""
    if not hasattr(estimator, "classes_"):
        return None
    if hasattr(estimator, "predict_proba"):
        score, never = estimator.predict_proba(X), 0.0
        if isinstance(score, list):  # multilabel: a matrix for each label
            score = np.column_stack(
                [
                    own[:, np.asarray(its) == 1].sum(axis=1)
                    for own, its in zip(score, estimator.classes_, strict=True)
                ]
            )
    elif hasattr(estimator, "decision_function") and not _scores_pairs(estimator):
        score = np.asarray(estimator.decision_function(X))
        score, never = (
            np.column_stack([-score, score]) if score.ndim == 1 else score,
            -np.abs(score).max() - 1,
        )
    else:
        return None
    untaught = max(0, classes - score.shape[1])
    return np.pad(score, ((0, 0), (0, untaught)), constant_values=never) if untaught else np.asarray(score)


def _scores_pairs(estimator: Any) -> bool:
    """Whether the estimator scores pairs of classes, and not classes.

    A support vector machine can give a margin for each pair of classes, and three classes make three.
    """
    parameters = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [value for name, value in parameters.items() if name.endswith("decision_function_shape")]
    return "ovo" in shapes and len(estimator.classes_) > 2
