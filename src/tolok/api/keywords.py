"""The keywords that each public function takes as `**options`.

`python -m tolok.api.codegen` writes this file from `Settings`. Do not edit it.
"""

# ruff: noqa: E501
# fmt: off

from collections.abc import Sequence
from typing import Literal, TypeAlias, TypedDict

from tolok.api.types import Column, Columns, Costs, Data, Entries, Estimator, FilePath, Label, Values

TaskName: TypeAlias = Literal["binary", "multiclass", "multilabel", "regression", "ranking", "detection", "segmentation", "graded", "spans"]


class SharedOptions(TypedDict, total=False):
    """The keywords that mean the same to every function."""

    ignore_label: Label | Values | None
    """Leave out rows, tokens or pixels of this truth, such as -100. It takes one or a list."""
    unlabelled: Literal["error", "skip"] | None
    """What to do with rows whose truth is not known yet. The default is `"error"`."""
    lower_is_better: bool | None
    """A ranking's scores are distances, or a low grade is a good one."""
    truth_col: str | None
    """The true label, value or relevance."""
    pred_col: str | None
    """The predicted label or value."""
    score_col: str | Sequence[str] | None
    """The positive class's score; repeat for one per class."""
    lower_col: str | None
    """The low end of a prediction interval."""
    upper_col: str | None
    """The high end of a prediction interval."""
    id_col: str | Sequence[str] | None
    """What names a case; two files are joined on it. It takes one or a list."""
    group_col: str | Sequence[str] | None
    """The unit of evidence, such as a patient or date:week. It takes one or a list."""
    time_col: str | None
    """When each case happened."""
    fold_col: str | None
    """The fold of a cross-validation."""
    independent: bool | None
    """The rows, or the groups, are independent: do not allow for entities or time."""
    weight_col: str | None
    """How much each row matters."""
    query_col: str | None
    """The user or query."""
    item_col: str | None
    """The item or document."""
    rank_col: str | None
    """The item's place in its list."""
    duplicates: Literal["error", "first"] | None
    """What to do when a list holds an item or a span several times. The default is `"error"`."""
    min_relevance: float | None
    """The least rating that counts as relevant."""
    catalogue_size: int | None
    """How many items exist, for coverage."""
    protocol: Literal["coco", "lvis", "voc", "voc07"] | None
    """The rules of scoring; coco, or lvis for its labels."""
    box_format: Literal["xyxy", "xywh", "cxcywh", "yolo"] | None
    """The layout of a box."""
    truth_box_format: Literal["xyxy", "xywh", "cxcywh", "yolo"] | None
    """The truth's layout, if it differs."""
    first_class_id: int | None
    """The number that the detections give to the first class."""
    split: str | None
    """The split of a YOLO data set to score; val by default."""
    max_detections: int | None
    """The limit per image and class (coco: 100), or per image (lvis: 300)."""
    class_agnostic: bool | None
    """Match boxes whatever their class."""
    iou_type: str | None
    """What is scored: bbox, segm, keypoints or obb."""
    sigmas: str | Values | None
    """Each keypoint's tolerance, as in 0.026,0.025,0.025."""
    angle_unit: Literal["degrees", "radians"] | None
    """The unit of the boxes' clockwise angles."""
    images: FilePath | None
    """The folder of pictures."""
    grade_col: str | Sequence[str] | None
    """Each answer's grade, such as scores.judge.value. It takes one or a list."""
    grade_range: str | Sequence[str | float] | None
    """The scale of the grades: 1,5, or judge=1,5 for one of them. It takes one or a list."""
    ungraded: Literal["error", "fail", "skip"] | None
    """What to do with an answer that has no grade. The default is `"error"`."""
    trusted_col: str | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    model: str | None
    """The model's name in the history; by default its file's."""
    history: FilePath | None
    """A file to which each check adds a line."""
    checklist: bool | None
    """Also show the ten questions that define success."""
    baseline_threshold: float | None
    """The threshold for the scores of the model to beat."""
    confidence: float | str | None
    """The level of the two-sided intervals. The default is `0.95`."""
    tries: int | None
    """How many models or looks this test set will judge. The default is `1`."""
    intervals: bool | None
    """Compute intervals."""
    seed: int | None
    """The seed of the resampling. The default is `0`."""
    format: Literal["text", "json", "markdown"] | None
    """What to print. The default is `"text"`."""
    output: FilePath | Sequence[FilePath] | None
    """Also write a .html, .json, .md or .xml (JUnit) file. It takes one or a list."""
    show: str | Sequence[str] | None
    """Also show a table, such as mistakes; it may hold raw rows."""
    export: str | Sequence[str] | None
    """Write a table: mistakes=worst.csv (or .parquet, .jsonl)."""
    goal: str | None
    """What success means, in a sentence."""
    testing: str | None
    """How the model is tested."""
    data_source: str | None
    """Where the test data came from."""
    revise_when: str | None
    """When the metric and targets would be revised."""
    errors: Costs | None
    """What a miss and a false alarm cost."""
    accept: Entries | None
    """Findings that the team accepts."""


class Options(SharedOptions, total=False):
    """Every keyword that `evaluate`, `check` and `threshold` take."""

    data: Data | None
    """A frame or a file that holds the columns."""
    score: Columns | None
    """The positive class's score, or a score for each class."""
    grade: Columns | None
    """Each answer's grade."""
    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: Column | None
    """How much each row matters."""
    group: Columns | None
    """The unit of evidence, such as the patient."""
    id: Columns | None
    """What names each case."""
    time: Column | None
    """When each case happened."""
    fold: Column | None
    """The fold of a cross-validation."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    by: Columns | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    require: str | Sequence[str] | None
    """A target such as 'recall >= 95%'. It takes one or a list."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    baseline: Data | None
    """The predictions of the model to beat."""
    baseline_col: str | None
    """The column that holds the model to beat."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    target: Entries | None
    """The conditions of success."""
    metrics: str | Sequence[str] | None
    """Another name for `metric`."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""


class EvaluateOptions(SharedOptions, total=False):
    """The keywords that `evaluate` does not name itself."""

    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    baseline: Data | None
    """The predictions of the model to beat."""
    baseline_col: str | None
    """The column that holds the model to beat."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    target: Entries | None
    """The conditions of success."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""


class CompareOptions(SharedOptions, total=False):
    """The keywords of `compare`, which has no targets and no separate baseline."""

    data: Data | None
    """A frame or a file that holds the columns."""
    score: Columns | None
    """The positive class's score, or a score for each class."""
    grade: Columns | None
    """Each answer's grade."""
    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: Column | None
    """How much each row matters."""
    group: Columns | None
    """The unit of evidence, such as the patient."""
    id: Columns | None
    """What names each case."""
    time: Column | None
    """When each case happened."""
    fold: Column | None
    """The fold of a cross-validation."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    by: Columns | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    metrics: str | Sequence[str] | None
    """Another name for `metric`."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""


class PlanOptions(SharedOptions, total=False):
    """The keywords that `plan` does not name itself."""

    data: Data | None
    """A frame or a file that holds the columns."""
    score: Columns | None
    """The positive class's score, or a score for each class."""
    grade: Columns | None
    """Each answer's grade."""
    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: Column | None
    """How much each row matters."""
    group: Columns | None
    """The unit of evidence, such as the patient."""
    id: Columns | None
    """What names each case."""
    time: Column | None
    """When each case happened."""
    fold: Column | None
    """The fold of a cross-validation."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    by: Columns | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    baseline: Data | None
    """The predictions of the model to beat."""
    baseline_col: str | None
    """The column that holds the model to beat."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    target: Entries | None
    """The conditions of success."""
    metrics: str | Sequence[str] | None
    """Another name for `metric`."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""


class ModelOptions(SharedOptions, total=False):
    """The keywords of `evaluate_model`, whose estimator gives the data, the scores and the classes."""

    grade: Columns | None
    """Each answer's grade."""
    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: Column | None
    """How much each row matters."""
    group: Columns | None
    """The unit of evidence, such as the patient."""
    id: Columns | None
    """What names each case."""
    time: Column | None
    """When each case happened."""
    fold: Column | None
    """The fold of a cross-validation."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    by: Columns | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    require: str | Sequence[str] | None
    """A target such as 'recall >= 95%'. It takes one or a list."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    baseline: Data | Estimator | None
    """The predictions of the model to beat."""
    baseline_col: str | None
    """The column that holds the model to beat."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    target: Entries | None
    """The conditions of success."""
    metrics: str | Sequence[str] | None
    """Another name for `metric`."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""


class EvaluatorOptions(SharedOptions, total=False):
    """The keywords of `Evaluator`: settings and column names, without those that need every row."""

    truth: str | None
    """The name of the truth's column."""
    pred: str | None
    """The name of the predictions' column."""
    score: str | Sequence[str] | None
    """The positive class's score, or a score for each class."""
    grade: str | Sequence[str] | None
    """Each answer's grade."""
    trusted: str | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: str | None
    """How much each row matters."""
    group: str | Sequence[str] | None
    """The unit of evidence, such as the patient."""
    id: str | Sequence[str] | None
    """What names each case."""
    time: str | None
    """When each case happened."""
    fold: str | None
    """The fold of a cross-validation."""
    lower: str | None
    """The low end of a prediction interval."""
    upper: str | None
    """The high end of a prediction interval."""
    attributes: Data | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | Values | None
    """A file of classes or tags, in id order."""
    metric: str | Sequence[str] | None
    """A metric to report; see `tolok metrics`. It takes one or a list."""
    by: str | Sequence[str] | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    require: str | Sequence[str] | None
    """A target such as 'recall >= 95%'. It takes one or a list."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    train: Data | None
    """The training rows, to check for leaks."""
    reference: Data | None
    """A sample of production data."""
    target: Entries | None
    """The conditions of success."""
    metrics: str | Sequence[str] | None
    """Another name for `metric`."""
    sample_weight: str | None
    """Another name for `weight`."""
    groups: str | Sequence[str] | None
    """Another name for `group`."""
    ids: str | Sequence[str] | None
    """Another name for `id`."""


class ScorerOptions(SharedOptions, total=False):
    """The keywords of `scorer`: settings, and no data."""

    predictions: FilePath | None
    """The file or folder of predictions."""
    attributes: FilePath | None
    """A table of further columns to group and slice by, joined by id."""
    task: TaskName | None
    """Inferred where the data leaves no doubt."""
    positive: Label | None
    """The class that counts as positive."""
    threshold: float | None
    """Scores from here up are positive; 0.5 for probabilities."""
    classes: Label | Values | None
    """Every class, in the order of any score columns or tag ids. It takes one or a list."""
    names: FilePath | None
    """A file of classes or tags, in id order."""
    by: str | Sequence[str] | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    find_slices: bool | None
    """Search the other columns for weak slices."""
    require: str | Sequence[str] | None
    """A target such as 'recall >= 95%'. It takes one or a list."""
    rule: Literal["prove", "observed", "guard"] | None
    """Prove it, take the value as observed, or only guard it. The default is `"prove"`."""
    baseline: FilePath | None
    """The predictions of the model to beat."""
    baseline_col: str | None
    """The column that holds the model to beat."""
    train: FilePath | None
    """The training rows, to check for leaks."""
    reference: FilePath | None
    """A sample of production data."""
    scheduler: str | None
    """Tally on the Dask cluster with this scheduler."""
    save_tally: FilePath | None
    """Save a .tally file, to merge with others later."""
    target: Entries | None
    """The conditions of success."""


class BatchOptions(TypedDict, total=False):
    """The keywords of `Evaluator.update`: a batch's data, and the names of its columns."""

    data: Data | None
    """A frame or a file that holds the columns."""
    score: Columns | None
    """The positive class's score, or a score for each class."""
    grade: Columns | None
    """Each answer's grade."""
    trusted: Column | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    weight: Column | None
    """How much each row matters."""
    group: Columns | None
    """The unit of evidence, such as the patient."""
    id: Columns | None
    """What names each case."""
    time: Column | None
    """When each case happened."""
    fold: Column | None
    """The fold of a cross-validation."""
    lower: Column | None
    """The low end of a prediction interval."""
    upper: Column | None
    """The high end of a prediction interval."""
    truth_col: str | None
    """The true label, value or relevance."""
    pred_col: str | None
    """The predicted label or value."""
    score_col: str | Sequence[str] | None
    """The positive class's score; repeat for one per class."""
    lower_col: str | None
    """The low end of a prediction interval."""
    upper_col: str | None
    """The high end of a prediction interval."""
    id_col: str | Sequence[str] | None
    """What names a case; two files are joined on it. It takes one or a list."""
    group_col: str | Sequence[str] | None
    """The unit of evidence, such as a patient or date:week. It takes one or a list."""
    time_col: str | None
    """When each case happened."""
    fold_col: str | None
    """The fold of a cross-validation."""
    weight_col: str | None
    """How much each row matters."""
    query_col: str | None
    """The user or query."""
    item_col: str | None
    """The item or document."""
    rank_col: str | None
    """The item's place in its list."""
    grade_col: str | Sequence[str] | None
    """Each answer's grade, such as scores.judge.value. It takes one or a list."""
    trusted_col: str | None
    """Trusted grades for a random part of the answers, to correct the judge."""
    by: Columns | None
    """Report each slice too: hospital, age:18,65, date:month. It takes one or a list."""
    sample_weight: Column | None
    """Another name for `weight`."""
    groups: Columns | None
    """Another name for `group`."""
    ids: Columns | None
    """Another name for `id`."""
