"""Every task, and the folder under `tolok/tasks` that holds it. A new task needs one more line here."""

from typing import TYPE_CHECKING, Literal

FOLDERS = {
    "binary": "classification",
    "multiclass": "classification",
    "multilabel": "classification",
    "regression": "regression",
    "ranking": "ranking",
    "detection": "detection",
    "segmentation": "segmentation",
    "graded": "graded",
    "spans": "spans",
}

if TYPE_CHECKING:
    TaskName = str
else:
    TaskName = Literal[tuple(FOLDERS)]
