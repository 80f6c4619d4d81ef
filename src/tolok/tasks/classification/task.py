"""What can be asked of a classifier, given the labels and scores that it came with."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

from tolok.common.arrays import Floats
from tolok.common.errors import InputError, listing, quoted
from tolok.core.metric import BoundMetric
from tolok.core.states.confusion import Counts
from tolok.core.tally import Tally
from tolok.core.task import Columns, TableMaker
from tolok.tasks.classification import sentences, tables
from tolok.tasks.classification.auditor import ClassificationAuditor
from tolok.tasks.classification.cases import class_scores
from tolok.tasks.classification.label_metrics import OVER_ALL_CLASSES, needs_counts
from tolok.tasks.classification.probability_metrics import needs_calibration
from tolok.tasks.rows.cases import RowTask


@dataclass(kw_only=True, eq=False)
class Classification(RowTask):
    options = RowTask.options | {"positive", "threshold", "classes", "score_col"}

    positive: str | None = None
    threshold: float | None = None  # if the labels come from the scores
    labelled: bool = False
    scored: bool = False
    score_per_class: bool = False
    probabilities: bool = False
    # How the scores were read, which later parts of the test set must follow.
    confidence: bool | None = None  # whether the one score is the predicted label's; None if it cannot matter
    is_settled: bool = False  # whether these rows prove that it is not, whatever other rows hold
    graded: bool = False  # whether whole numbers among the predictions are the scores
    score_columns: tuple[str, ...] = ()  # those that were found by their names and values

    @cached_property
    def index(self) -> dict[str, int]:
        return {label: at for at, label in enumerate(self.classes)}

    @property
    def one_sided(self) -> bool:
        """Whether there is one positive class and one negative."""
        return self.positive is not None and len(self.classes) == 2 and self.name != "multilabel"

    def default_metrics(self) -> list[str]:
        names = []
        if self.labelled and self.one_sided:
            names = ["accuracy", "balanced_accuracy", "precision", "recall", "specificity", "f1", "mcc"]
        elif self.labelled and self.name == "multilabel":
            names = ["accuracy", "micro_precision", "micro_recall", "micro_f1", "macro_f1"]
        elif self.labelled:
            names = ["accuracy", "balanced_accuracy", "macro_f1", "weighted_precision", "weighted_f1", "mcc"]
        if self.labelled and self.one_sided and self.costs:
            names.append("cost")
        if self.scored and (self.one_sided or (self.positive and not self.score_per_class)):
            names += ["roc_auc", "average_precision"]
        elif self.score_per_class:
            names += ["macro_roc_auc", "macro_average_precision"]
        if self.probabilities and (self.one_sided or self.score_per_class):
            names += ["log_loss", "brier", "ece"]
        elif self.confidence and self.probabilities:
            names.append("ece")
        return names

    @property
    def costs(self) -> tuple[float, float] | None:
        """Of a miss and of a false alarm."""
        miss, alarm = self.settings.errors.false_negative.cost, self.settings.errors.false_positive.cost
        return None if miss is None or alarm is None else (miss, alarm)

    def require_positive(self, subject: str) -> str:
        if self.positive is None:
            raise InputError(
                f"{subject} needs a positive class, and Tolok does not guess it. "
                f"Name one of {listing(self.classes)} with --positive."
            )
        return self.positive

    def bind(self, measure: BoundMetric) -> BoundMetric:
        if measure.metric.own:
            return super().bind(measure)
        label = super().bind(measure).label
        name, on_labels = measure.metric.name, measure.metric.needs is needs_counts
        if on_labels and not self.labelled:
            raise InputError(
                f"{measure} needs labels, and these scores are not probabilities, so 0.5 is no natural "
                "cut-off. Give --threshold, or ask for roc_auc or average_precision."
            )
        if not on_labels and self.confidence and not self.scored:
            return self._on_confidence(measure, label)
        if not on_labels and not self.scored:
            raise InputError(
                f"{measure} needs scores, and there are only labels. Name them with --score-col."
            )
        if name == "cost" and self.costs is None:
            raise InputError(
                "cost needs the cost of each error. In tolok.toml, under [errors], write "
                "false-negative = { cost = 20 } and false-positive = { cost = 1 } with your own figures."
            )
        if label is None and measure.average is None and not self._answers_for_all(measure):
            label = self._bare_class(measure)
        if not on_labels and not self.score_per_class:
            positive = self.require_positive(f"{measure} from one score")
            if len(self.classes) > 2 and label != positive:
                raise InputError(
                    f"{measure} needs one score per class, and there is only {quoted(positive)}'s."
                )
        return replace(measure, label=label)

    def _on_confidence(self, measure: BoundMetric, label: str | None) -> BoundMetric:
        if measure.metric.needs is needs_calibration and label is None:
            return measure
        if len(self.classes) <= 2:
            self.require_positive(f"{measure} from one score")
        raise InputError(
            f"{measure} needs one score per class, and the only score is the confidence of the predicted "
            "label, which supports ece alone. Save every class's probability, and repeat --score-col."
        )

    def _answers_for_all(self, measure: BoundMetric) -> bool:
        if measure.metric.needs is needs_counts:
            whole = measure.metric.name in OVER_ALL_CLASSES
            return whole and (self.name != "multilabel" or measure.metric.name == "accuracy")
        two_columns = self.score_per_class and len(self.classes) == 2 and self.name != "multilabel"
        return not measure.metric.averages and self.score_per_class and not two_columns

    def _bare_class(self, measure: BoundMetric) -> str:
        if self.positive is not None:
            return self.positive
        if self.name == "binary" and not measure.metric.averages and self.score_per_class:
            return self.classes[-1]  # these losses are the same for either class
        if self.name == "binary":
            return self.require_positive(str(measure))
        averages = (
            f"macro_{measure}, weighted_{measure}, micro_{measure}, " if measure.metric.averages else ""
        )
        raise InputError(
            f"With the classes {listing(self.classes)}, {measure} has several meanings. "
            f"Ask for {averages}{measure}[{self.classes[0]}], or name a class with --positive."
        )

    def tables(self) -> dict[str, TableMaker]:
        return tables.available(self)

    def summary_tables(self) -> list[str]:
        return [name for name in ("confusion", "classes") if name in self.tables()]

    def auditor(self) -> ClassificationAuditor:
        return ClassificationAuditor(self)

    def story(self, tally: Tally) -> list[str]:
        return sentences.story(self, tally)

    def changes(self, first: Tally, other: Tally) -> str | None:
        return sentences.changes(self, first, other)

    def changed_cases(self, first: Tally, other: Tally, measure: BoundMetric) -> Columns:
        return tables.changed_cases(first, other)

    def sweep(self, tally: Tally) -> tuple[Floats, Counts]:
        if not self.scored or self.name == "multilabel":
            raise InputError(
                "Choosing a threshold needs the positive class's score. Name it with --score-col."
            )
        state = tally.state(class_scores, self.require_positive("A threshold"))
        thresholds = state.thresholds()
        return thresholds, state.counts_at(thresholds)
