"""Every option, declared once. The command line, `tolok.toml` and Python all fill this one struct."""

import math
import os
import re
from collections.abc import Mapping
from functools import cache
from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta, Struct

from tolok.common.errors import InputError, suggestion
from tolok.common.families import TaskName

BoxFormat = Literal["xyxy", "xywh", "cxcywh", "yolo"]
Rule = Literal["prove", "observed", "guard"]

# The groups of options that say how to read the data.
READING = ("Data", "Columns", "Ranking", "Detection", "Graded")


def about(group: str, description: str, *, path: bool = False, **limits: Any) -> Meta:
    """Describe an option. Its group decides which commands take it; "Project" is for the file and Python."""
    return Meta(description=description, extra={"group": group, "path": path}, **limits)


class Section(Struct, frozen=True, kw_only=True, rename="kebab", forbid_unknown_fields=True):
    """A table of `tolok.toml`."""


class Mistake(Section, frozen=True):
    """One kind of error: its cost beside the other kind, and what it means to the people affected."""

    cost: Annotated[float, Meta(ge=0, le=1e100)] | None = None
    means: str | None = None


class Errors(Section, frozen=True):
    """What the two kinds of error cost."""

    false_negative: Mistake = Mistake()
    false_positive: Mistake = Mistake()

    @property
    def costs(self) -> tuple[float, float] | None:
        """The costs of a miss and of a false alarm, if both are known."""
        miss, alarm = self.false_negative.cost, self.false_positive.cost
        return None if miss is None or alarm is None else (miss, alarm)


class TargetEntry(Section, frozen=True):
    """One condition of success."""

    require: str
    why: str | None = None
    per: str | None = None
    rule: Rule | None = None


class Acceptance(Section, frozen=True):
    """A finding that the team has looked at and decided to live with."""

    finding: str
    reason: str

    def __post_init__(self) -> None:
        if not self.reason.strip():
            raise InputError("Write the reason for accepting the finding")


Text = str | None
Number = float | None
Texts = tuple[str, ...]


class Settings(Section, frozen=True):
    """What to evaluate, how to read it, and what counts as success."""

    predictions: Annotated[Text, about("Project", "The file or folder of predictions.", path=True)] = None
    truth: Annotated[Text, about("Data", "The truth, if in a file or folder of its own.", path=True)] = None
    attributes: Annotated[
        Text, about("Data", "A table of further columns to group and slice by, joined by id.", path=True)
    ] = None
    task: Annotated[TaskName | None, about("Data", "Inferred where the data leaves no doubt.")] = None
    positive: Annotated[Text, about("Data", "The class that counts as positive.")] = None
    threshold: Annotated[
        Number, about("Data", "Scores from here up are positive; 0.5 for probabilities.")
    ] = None
    ignore_label: Annotated[
        Texts,
        about("Data", "Leave out rows, tokens or pixels of this truth, such as -100. Repeatable."),
    ] = ()
    unlabelled: Annotated[
        Literal["error", "skip"], about("Data", "What to do with rows whose truth is not known yet.")
    ] = "error"
    lower_is_better: Annotated[
        bool, about("Data", "A ranking's scores are distances, or a low grade is a good one.")
    ] = False
    classes: Annotated[
        Texts, about("Data", "Every class, in the order of any score columns or tag ids. Repeatable.")
    ] = ()

    truth_col: Annotated[Text, about("Columns", "The true label, value or relevance.")] = None
    pred_col: Annotated[Text, about("Columns", "The predicted label or value.")] = None
    score_col: Annotated[
        Texts, about("Columns", "The positive class's score; repeat for one per class.")
    ] = ()
    lower_col: Annotated[Text, about("Columns", "The low end of a prediction interval.")] = None
    upper_col: Annotated[Text, about("Columns", "The high end of a prediction interval.")] = None
    id_col: Annotated[
        Texts, about("Columns", "What names a case; two files are joined on it. Repeatable.")
    ] = ()
    group_col: Annotated[
        Texts, about("Columns", "The unit of evidence, such as a patient or date:week. Repeatable.")
    ] = ()
    time_col: Annotated[Text, about("Columns", "When each case happened.")] = None
    fold_col: Annotated[Text, about("Columns", "The fold of a cross-validation.")] = None
    independent: Annotated[
        bool, about("Columns", "The rows, or the groups, are independent: do not allow for entities or time.")
    ] = False
    weight_col: Annotated[Text, about("Columns", "How much each row matters.")] = None

    query_col: Annotated[Text, about("Ranking", "The user or query.")] = None
    item_col: Annotated[Text, about("Ranking", "The item or document.")] = None
    rank_col: Annotated[Text, about("Ranking", "The item's place in its list.")] = None
    duplicates: Annotated[
        Literal["error", "first"],
        about("Ranking", "What to do when a list holds an item or a span several times."),
    ] = "error"
    min_relevance: Annotated[Number, about("Ranking", "The least rating that counts as relevant.")] = None
    catalogue_size: Annotated[int | None, about("Ranking", "How many items exist, for coverage.")] = None

    protocol: Annotated[
        Literal["coco", "lvis", "voc", "voc07"] | None,
        about("Detection", "The rules of scoring; coco, or lvis for its labels."),
    ] = None
    box_format: Annotated[BoxFormat | None, about("Detection", "The layout of a box.")] = None
    truth_box_format: Annotated[
        BoxFormat | None, about("Detection", "The truth's layout, if it differs.")
    ] = None
    names: Annotated[Text, about("Detection", "A file of classes or tags, in id order.", path=True)] = None
    first_class_id: Annotated[
        int | None, about("Detection", "The number that the detections give to the first class.")
    ] = None
    split: Annotated[Text, about("Detection", "The split of a YOLO data set to score; val by default.")] = (
        None
    )
    max_detections: Annotated[
        int | None, about("Detection", "The limit per image and class (coco: 100), or per image (lvis: 300).")
    ] = None
    class_agnostic: Annotated[bool, about("Detection", "Match boxes whatever their class.")] = False
    iou_type: Annotated[Text, about("Detection", "What is scored: bbox, segm, keypoints or obb.")] = None
    sigmas: Annotated[Texts, about("Detection", "Each keypoint's tolerance, as in 0.026,0.025,0.025.")] = ()
    angle_unit: Annotated[
        Literal["degrees", "radians"] | None, about("Detection", "The unit of the boxes' clockwise angles.")
    ] = None
    images: Annotated[Text, about("Detection", "The folder of pictures.", path=True)] = None

    grade_col: Annotated[
        Texts, about("Graded", "Each answer's grade, such as scores.judge.value. Repeatable.")
    ] = ()
    grade_range: Annotated[
        Texts, about("Graded", "The scale of the grades: 1,5, or judge=1,5 for one of them. Repeatable.")
    ] = ()
    ungraded: Annotated[
        Literal["error", "fail", "skip"], about("Graded", "What to do with an answer that has no grade.")
    ] = "error"
    trusted_col: Annotated[
        Text, about("Graded", "Trusted grades for a random part of the answers, to correct the judge.")
    ] = None

    metric: Annotated[Texts, about("Metrics", "A metric to report; see `tolok metrics`. Repeatable.")] = ()
    by: Annotated[
        Texts, about("Slices", "Report each slice too: hospital, age:18,65, date:month. Repeatable.")
    ] = ()
    find_slices: Annotated[bool, about("Slices", "Search the other columns for weak slices.")] = False

    require: Annotated[Texts, about("Targets", "A target such as 'recall >= 95%'. Repeatable.")] = ()
    rule: Annotated[Rule, about("Targets", "Prove it, take the value as observed, or only guard it.")] = (
        "prove"
    )
    model: Annotated[Text, about("Record", "The model's name in the history; by default its file's.")] = None
    history: Annotated[Text, about("Record", "A file to which each check adds a line.", path=True)] = None
    checklist: Annotated[bool, about("Record", "Also show the ten questions that define success.")] = False
    baseline: Annotated[Text, about("Context", "The predictions of the model to beat.", path=True)] = None
    baseline_col: Annotated[Text, about("Context", "The column that holds the model to beat.")] = None
    baseline_threshold: Annotated[
        Number, about("Context", "The threshold for the scores of the model to beat.")
    ] = None
    train: Annotated[Text, about("Context", "The training rows, to check for leaks.", path=True)] = None
    reference: Annotated[Text, about("Context", "A sample of production data.", path=True)] = None

    confidence: Annotated[float, about("Intervals", "The level of the two-sided intervals.")] = 0.95
    tries: Annotated[
        int, about("Intervals", "How many models or looks this test set will judge.", ge=1, le=1_000_000)
    ] = 1
    intervals: Annotated[bool, about("Intervals", "Compute intervals.")] = True
    seed: Annotated[int, about("Intervals", "The seed of the resampling.", ge=0, lt=2**62)] = 0

    scheduler: Annotated[Text, about("Scale", "Tally on the Dask cluster with this scheduler.")] = None
    save_tally: Annotated[
        Text, about("Scale", "Save a .tally file, to merge with others later.", path=True)
    ] = None

    format: Annotated[Literal["text", "json", "markdown"], about("Output", "What to print.")] = "text"
    output: Annotated[
        Texts, about("Output", "Also write a .html, .json, .md or .xml (JUnit) file. Repeatable.", path=True)
    ] = ()

    show: Annotated[Texts, about("Output", "Also show a table, such as mistakes; it may hold raw rows.")] = ()
    export: Annotated[Texts, about("Output", "Write a table: mistakes=worst.csv (or .parquet, .jsonl).")] = ()

    goal: Annotated[Text, about("Project", "What success means, in a sentence.")] = None
    testing: Annotated[Text, about("Project", "How the model is tested.")] = None
    data_source: Annotated[Text, about("Project", "Where the test data came from.")] = None
    revise_when: Annotated[Text, about("Project", "When the metric and targets would be revised.")] = None
    errors: Annotated[Errors, about("Project", "What a miss and a false alarm cost.")] = Errors()
    target: Annotated[tuple[TargetEntry, ...], about("Project", "The conditions of success.")] = ()
    accept: Annotated[tuple[Acceptance, ...], about("Project", "Findings that the team accepts.")] = ()

    def __post_init__(self) -> None:
        if not 0.5 <= self.confidence <= 0.999999:
            raise InputError(
                f"confidence is a share from 0.5 to 0.999999, such as 0.95, not {self.confidence:g}"
            )
        for name, cut in (("threshold", self.threshold), ("baseline-threshold", self.baseline_threshold)):
            if cut is not None and not math.isfinite(cut):
                raise InputError(f"{name} must be a finite number")

    @property
    def level(self) -> float:
        """The confidence of each interval, so that all the tries together have the one that was asked for."""
        return self.confidence if self.tries == 1 else 1 - (1 - self.confidence) / self.tries

    @property
    def id_name(self) -> str | None:
        """The name of the id's column. Several columns are read as one, under this name."""
        return " and ".join(self.id_col) or None

    @property
    def factor_columns(self) -> list[str]:
        """The columns of groups, time and folds. A period, as in date:week, gives both spellings."""
        groups = [name for each in self.group_col for name in (each, each.rpartition(":")[0])]
        return list(filter(None, [*groups, self.time_col, self.fold_col]))

    def without_targets(self) -> Self:
        return msgspec.structs.replace(self, target=(), require=())

    @property
    def target_entries(self) -> tuple[TargetEntry, ...]:
        return (*(TargetEntry(require=text) for text in self.require), *self.target)


class Option(Struct, frozen=True):
    """One field of `Settings`, for code that walks over them."""

    name: str
    type: Any
    default: Any
    description: str
    group: str
    is_path: bool

    @property
    def key(self) -> str:
        return self.name.replace("_", "-")

    @property
    def repeats(self) -> bool:
        return self.default == ()


@cache
def options() -> dict[str, Option]:
    found = {}
    for field in msgspec.structs.fields(Settings):
        kind, meta = field.type.__origin__, field.type.__metadata__[0]
        group, is_path = meta.extra["group"], meta.extra["path"]
        found[field.name] = Option(field.name, kind, field.default, meta.description, group, is_path)
    return found


def settings_from(given: Mapping[str, Any], source: str = "") -> Settings:
    """Check options given by name. One value may stand for a list of one."""
    known = options()
    values = {}
    for name, value in given.items():
        if name not in known:
            raise InputError(f"{source}There is no option {name!r}.{suggestion(name, known)}")
        if value is not None:
            values[known[name].key] = _plain(known[name], value)
    try:
        return msgspec.convert(values, Settings, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).replace("`", "").partition(" - at $.")
        raise InputError(f"{source}{place and f'The value of {place} does not fit. '}{problem}.") from None


def _plain(option: Option, value: Any) -> Any:
    """Paths, NumPy values and labels of any type, as the plain values that `Settings` holds."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if option.repeats:
        return [_scalar(option, each) for each in (value if isinstance(value, list | tuple) else [value])]
    return _scalar(option, value)


def _scalar(option: Option, value: Any) -> Any:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if option.name == "errors" and isinstance(value, dict):
        return {
            str(kind).replace("_", "-"): each if isinstance(each, dict) else {"cost": each}
            for kind, each in value.items()
        }
    if option.name in ("positive", "classes", "ignore_label", "grade_range", "sigmas"):
        return str(value)
    if option.type in (float, Number) and isinstance(value, str) and re.fullmatch(r"[0-9.]+ ?%", value):
        return value.rstrip(" %") + "e-2"
    return value
