"""Something about the data or the model that the reader should know."""

from typing import Any, Literal

from msgspec import Struct, field

# Every finding's code, which `[[accept]]` and programs rely on. docs/audits.md says what each means.
CODES = {
    "backwards_target",
    "class_without_truth",
    "detection_limit",
    "duplicate_rows",
    "empty_boxes",
    "extra_queries",
    "history_damaged",
    "images_without_detections",
    "imbalanced",
    "incomplete_lists",
    "inverted_scores",
    "many_tries",
    "miscalibrated",
    "misplaced_boxes",
    "missing_queries",
    "no_better_than_trivial",
    "no_relevant_items",
    "other_unit",
    "overfit",
    "poor_threshold",
    "shift",
    "swapped_classes",
    "target_dropped",
    "target_leak",
    "target_loosened",
    "similar_ids",
    "tied_scores",
    "too_few",
    "too_good",
    "train_overlap",
    "trusted_not_random",
    "unjudged_items",
    "unknown_class",
    "unmatched_spans",
    "unpaired_questions",
    "unrelated_scores",
    "weak_slice",
    "weak_targets",
}
UNFAIR = ("no_better_than_trivial", "train_overlap", "duplicate_rows")  # invalid, though read rightly


class Finding(Struct, frozen=True):
    """A sign of a classic mistake.

    `message` gives the evidence in words, `evidence` in numbers, and `advice` says what to do.
    """

    code: str
    message: str
    advice: str = ""
    severity: Literal["note", "warning", "invalid"] = "warning"
    evidence: dict[str, Any] = field(default_factory=dict)
    accepted: str | None = None  # the team's written reason for living with it

    @property
    def invalidates(self) -> bool:
        return self.severity == "invalid" and self.accepted is None

    @property
    def means_misread(self) -> bool:
        """Whether it says that the predictions were probably read otherwise than they were meant."""
        return self.severity == "invalid" and self.code not in UNFAIR
