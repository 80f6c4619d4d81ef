"""Small random test sets for every task, and a walk over the registry."""

from dataclasses import dataclass, field, replace

import numpy as np

import tolok
from tolok.common.families import FOLDERS
from tolok.core.metric import metrics_of
from tolok.tasks.catalogue import register_all

TASKS = list(FOLDERS)
ROW_TASKS = ["binary", "multiclass", "multilabel", "regression"]
# These need a past, trusted grades or samples, and have tests of their own.
NEED_MORE = ("mase", "judge_mean", "agreement", "pass", "pass_all")
COSTS = {"false-negative": {"cost": 5}, "false-positive": {"cost": 1}}


@dataclass(frozen=True)
class Sample:
    """`cases` holds one entry per row, user or image, under `evaluate`'s keywords."""

    task: str
    cases: dict
    settings: dict = field(default_factory=dict)

    def __len__(self):
        return len(next(iter(self.cases.values())))

    def take(self, index):
        def picked(values):
            if isinstance(values, dict):
                keys = list(values)
                return {keys[at]: values[keys[at]] for at in index}
            return values[index] if isinstance(values, np.ndarray) else [values[at] for at in index]

        return replace(self, cases={role: picked(values) for role, values in self.cases.items()})

    def evaluate(self, **options):
        return tolok.evaluate(**{"task": self.task, **self.cases, **self.settings, **options})

    def values(self, **options):
        metrics = self.evaluate(**{"metrics": spellings(self.task), "intervals": False, **options}).metrics
        return {name: estimate.value for name, estimate in metrics.items()}


def sample(task, size=120, seed=0, skill=2.0):
    """The same truth for the same seed, whatever the skill."""
    return MAKERS[task](np.random.default_rng(seed), size, skill)


def spellings(task):
    """Every form of every built-in metric of the task."""
    register_all()
    label = {"binary": "0", "spans": "PER", "graded": "grade"}.get(task, "1")
    found = []
    for metric in metrics_of(task):
        if metric.own or metric.name in NEED_MORE:
            continue
        parameter = metric.parameter
        is_required = parameter and (parameter.required or metric.name == "pass_rate")
        forms = [] if is_required else [metric.name]
        forms += [f"{metric.name}@{parameter.written}"] if parameter else []
        for form in forms:
            found += [f"{form}[{label}]"] if metric.per_class else []
            found += [f"{average}_{form}" for average in metric.averages]
            found += [form] if _stands_alone(task, form) else []
    return found


_ALONE = {}


def _stands_alone(task, form):
    """With many classes, some names need a class or an average."""
    if (task, form) not in _ALONE:
        try:
            sample(task, 30).evaluate(metrics=[form], intervals=False)
            _ALONE[task, form] = True
        except tolok.InputError as error:
            assert "class" in str(error), error
            _ALONE[task, form] = False
    return _ALONE[task, form]


def _binary(rng, size, skill):
    truth = (rng.random(size) < 0.4).astype(int)
    logit = skill * (truth - 0.5) + rng.normal(size=size)
    return Sample(
        "binary", {"truth": truth, "score": (1 / (1 + np.exp(-2 * logit))).round(2)}, {"errors": COSTS}
    )


def _multiclass(rng, size, skill):
    truth = rng.choice(4, size, p=[0.4, 0.3, 0.2, 0.1])
    odds = np.exp(skill * np.eye(4)[truth] + rng.normal(size=(size, 4)))
    cases = {"truth": truth, "score": odds / odds.sum(axis=1, keepdims=True)}
    return Sample("multiclass", cases, {"errors": COSTS, "classes": [0, 1, 2, 3]})


def _multilabel(rng, size, skill):
    truth = (rng.random((size, 3)) < [0.5, 0.3, 0.2]).astype(int)
    logit = skill * (truth - 0.5) + rng.normal(size=truth.shape)
    return Sample("multilabel", {"truth": truth, "score": 1 / (1 + np.exp(-2 * logit))}, {"errors": COSTS})


def _regression(rng, size, skill):
    truth = rng.gamma(4, 10, size) + 1
    pred = np.abs(truth + rng.normal(size=size) * 12 / skill)
    margin = 4 + rng.random(size) * 12 / skill
    return Sample(
        "regression", {"truth": truth, "pred": pred, "lower": pred - margin, "upper": pred + margin}
    )


def _ranking(rng, size, skill):
    truth, pred = {}, {}
    for user in range(size):
        grades = rng.choice(4, 60, p=[0.88, 0.06, 0.04, 0.02])
        grades[rng.integers(60)] = 1
        score = skill * (grades > 0) + rng.normal(size=60)
        truth[f"u{user}"] = {f"i{item}": int(grades[item]) for item in np.flatnonzero(grades)}
        pred[f"u{user}"] = {f"i{item}": float(score[item]) for item in np.argsort(-score)[:15]}
    return Sample("ranking", {"truth": truth, "pred": pred}, {"catalogue_size": 80})


def _detection(rng, size, skill):
    truth, pred = [], []
    for _ in range(size):
        count = rng.integers(1, 5)
        corner, extent = (
            rng.uniform(0, 300, (2 * count, 2)),
            rng.uniform(10, 150, (2 * count, 1)).repeat(2, axis=1),
        )
        boxes, labels = np.hstack([corner, corner + extent]), rng.integers(1, 4, 2 * count)
        moved = boxes + rng.normal(size=boxes.shape).clip(-2, 2) * extent[:, :1] * 0.1 / max(skill, 0.5)
        scores = 1 / (1 + np.exp(-(skill * (np.arange(2 * count) < count) + rng.normal(size=2 * count) - 1)))
        kept = rng.random(2 * count) < 0.9
        truth.append({"boxes": boxes[:count], "labels": labels[:count]})
        pred.append({"boxes": moved[kept], "labels": labels[kept], "scores": scores[kept]})
    return Sample("detection", {"truth": truth, "pred": pred}, {"threshold": 0.5})


def _graded(rng, size, skill):
    ids = np.sort(rng.choice(10**6, size, replace=False))
    grades = 1 / (1 + np.exp(-np.log(skill) - rng.normal(size=size)))
    return Sample("graded", {"pred": np.where(grades > 0.9, 1.0, grades), "id": ids})


def _spans(rng, size, skill):
    tags = np.array(["O", "B-PER", "I-PER", "B-LOC", "I-LOC", "B-ORG"])
    truth, pred = [], []
    for length in rng.integers(3, 15, size):
        own, other = rng.choice(tags, (2, length), p=[0.5, 0.15, 0.1, 0.1, 0.05, 0.1])
        truth.append(own.tolist())
        pred.append(np.where(rng.random(length) < 0.3 / skill, other, own).tolist())
    return Sample("spans", {"truth": truth, "pred": pred}, {"classes": tags.tolist()})


def _segmentation(rng, size, skill):
    truth = rng.choice(3, (size, 4, 4), p=[0.5, 0.3, 0.2]).repeat(2, axis=1).repeat(3, axis=2)
    truth[:, 0, :3] = 0, 1, 2
    noise = rng.normal(size=(*truth.shape, 3)) * rng.uniform(0.5, 2, (size, 1, 1, 1))
    pred = (skill * np.eye(3)[truth] + noise).argmax(axis=-1)
    return Sample("segmentation", {"truth": truth.astype(np.uint8), "pred": pred.astype(np.uint8)})


MAKERS = {
    "binary": _binary,
    "multiclass": _multiclass,
    "multilabel": _multilabel,
    "regression": _regression,
    "ranking": _ranking,
    "detection": _detection,
    "graded": _graded,
    "spans": _spans,
    "segmentation": _segmentation,
}
