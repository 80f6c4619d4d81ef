"""Results of every shape that a report must handle, each made once."""

from functools import cache

import numpy as np

import tolok
from tests.samples import TASKS, sample

LABELS = ["</script><img src=x>", "[red]", "a|b", "=1+1", "**b** &amp; _i_", "\x1b[2J\nz", "__proto__", "猫"]
TARGETS = {
    "binary": "recall >= 50%",
    "multiclass": "accuracy >= 99%",
    "multilabel": "micro_f1 >= 0.7",
    "regression": "mae <= 5",
    "segmentation": "miou >= 0.3",
    "ranking": "precision@10 >= 10%",
    "detection": "map >= 0.3",
    "graded": "mean >= 50%",
    "spans": "micro_f1 >= 0.5",
}
SIZE = 60


@cache
def checked(task):
    site = np.array(["north", "south"])[np.arange(SIZE) % 2]
    by = {} if task == "ranking" else {"by": {"site": site}}
    return sample(task, SIZE).evaluate(require=TARGETS[task], goal="Be useful", **by)


@cache
def compared(task):
    old, new = (sample(task, SIZE, skill=skill) for skill in (1, 3))
    models = {
        name: each.cases.get("pred", each.cases.get("score")) for name, each in (("old", old), ("new", new))
    }
    return tolok.compare(old.cases.get("truth"), models, task=task, **old.settings)


@cache
def screening():
    """51 of 53 found, and no false alarm."""
    truth = ["malignant"] * 53 + ["benign"] * 90
    score = np.concatenate([[0.1, 0.3], np.linspace(0.55, 0.99, 51), np.linspace(0.01, 0.45, 90)]).round(3)
    return tolok.evaluate(
        truth,
        score=score,
        positive="malignant",
        id=[f"patient-{at}" for at in range(143)],
        errors={
            "false-negative": {"cost": 20, "means": "Treatment starts late"},
            "false-positive": {"cost": 1},
        },
        target=[
            {"require": "recall >= 95%", "why": "A miss is the costly error"},
            {"require": "specificity >= 80%"},
        ],
    )


@cache
def awkward():
    """Markup wherever a user's text can stand."""
    truth = np.arange(80) % len(LABELS)
    guess = np.where(np.arange(80) < 70, truth, (truth + 1) % len(LABELS))
    score = np.full((80, len(LABELS)), 0.05) + 0.6 * np.eye(len(LABELS))[guess]
    names = np.array(LABELS, object)
    return tolok.evaluate(
        names[truth],
        score=score,
        classes=LABELS,
        by={LABELS[0]: names[np.arange(80) // 10]},
        goal=LABELS[0],
        model=LABELS[0],
        target=[
            {"require": "recall[a|b] >= 90%", "why": LABELS[0]},
            {"require": "accuracy >= 50%", "per": LABELS[0]},
        ],
        show=["classes", "confusion", "mistakes"],
    )


EVERY = {
    **{f"check {task}": lambda task=task: checked(task) for task in TASKS},
    **{f"compare {task}": lambda task=task: compared(task) for task in ("binary", "ranking")},
    "awkward": awkward,
}
BOX = {"boxes": [[0, 0, 9, 9]], "labels": [1]}
NO_BOX = {"boxes": np.zeros((0, 4)), "labels": [], "scores": []}
DEGENERATE = {
    "one row": lambda: tolok.evaluate([1], score=[0.7]),
    "no positive": lambda: tolok.evaluate([0, 0, 0], score=[0.1, 0.2, 0.3], require="recall >= 90%"),
    "raw scores": lambda: tolok.evaluate([0, 1, 0, 1], score=[-3e9, 2e9, 5e9, 7e9], intervals=False),
    "constant numbers": lambda: tolok.evaluate(
        [2.5] * 3, [2.5] * 3, task="regression", require="max_error <= 1"
    ),
    "weights": lambda: tolok.evaluate([0, 1, 1], score=[0.2, 0.4, 0.9], weight=[0.5, 0, 1.25]),
    "no detection": lambda: tolok.evaluate([BOX], [NO_BOX], task="detection"),
}
