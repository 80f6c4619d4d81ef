"""How often the audits cry wolf on honest splits, and how often they catch a planted fault.

    python -m benchmarks.false_alarms [SPLITS]

Prints the tables of benchmarks/audits.md. The splits are seeded, so every machine gives the same figures.
"""

import sys
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from sklearn import datasets
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tolok
from benchmarks.honest import SKILLS, all_inputs, false_alarm

SETS = ("iris", "wine", "breast_cancer", "digits", "diabetes", "coarse")
STATISTICAL = (
    *("no_better_than_trivial", "train_overlap", "overfit", "target_leak", "shift", "imbalanced"),
    *("too_good", "duplicate_rows", "miscalibrated", "inverted_scores"),
)


def load(name):
    if name != "coarse":
        return getattr(datasets, f"load_{name}")(return_X_y=True)
    # Rows that repeat by chance: four features of breast_cancer, each cut into five bands.
    x, y = load("breast_cancer")
    return np.column_stack(
        [np.digitize(c, np.quantile(c, [0.2, 0.4, 0.6, 0.8])) for c in x.T[[0, 1, 4, 7]]]
    ), y


@dataclass
class Split:
    """Columns by name. Each part numbers its rows from 0, as separately saved files do."""

    train: dict
    test: dict
    reference: dict
    random: np.random.Generator
    classes: int  # 0 for regression
    options: dict

    @classmethod
    def of(cls, x, y, seed, model=None):
        random = np.random.default_rng(seed)
        classes = 0 if len(np.unique(y)) > 10 else len(np.unique(y))
        parts = np.split(random.permutation(len(y)), [len(y) // 2, len(y) * 4 // 5])
        model = make_pipeline(
            StandardScaler(), model or (LogisticRegression() if classes else LinearRegression())
        )
        model.fit(x[parts[0]], y[parts[0]])

        def table(rows):
            columns = {"id": np.arange(len(rows)), "truth": y[rows], "pred": model.predict(x[rows])}
            columns |= {f"x{at}": column.astype(float) for at, column in enumerate(x[rows].T)}
            scores = model.predict_proba(x[rows]).T if classes else []
            return columns | {f"p_{at}": each for at, each in enumerate(scores) if classes > 2 or at}

        scores = [f"p_{at}" for at in range(classes) if classes > 2 or at]
        return cls(*map(table, parts), random, classes, {"score_col": scores})

    def audit(self):
        """Under a target that the honest model meets, so that a finding can spoil the verdict."""
        options = {"require": "accuracy >= 1%" if self.classes else "mae <= 1000", **self.options}
        task = "regression" if not self.classes else "binary" if self.classes == 2 else "multiclass"
        context = {"train": self.train, "reference": self.reference}
        return tolok.evaluate(
            data=self.test, task=task, rule="observed", intervals=False, **context, **options
        )


def rows(table, chosen):
    picked = {name: column[chosen] for name, column in table.items()}
    return picked | {"id": np.arange(len(picked["id"]))}


def with_copies(table, source, share):
    copies = rows(source, slice(round(share * len(source["id"]))))
    return rows({name: np.append(column, copies[name]) for name, column in table.items()}, slice(None))


def with_column(split, name, make):
    return replace(
        split,
        **{part: getattr(split, part) | {name: make(getattr(split, part))} for part in ("train", "test")},
    )


def outputs(split):
    return ["pred", *split.options["score_col"]]


def copied_rows(split, x, y):
    return replace(split, train=with_copies(split.train, split.test, 0.2))


def shared_id(split, x, y):
    train, test = (
        np.char.add(mark, part["id"].astype(str)) for mark, part in (("a", split.train), ("b", split.test))
    )
    test[split.random.integers(len(test))] = split.random.choice(train)
    return replace(split, train=split.train | {"id": train}, test=split.test | {"id": test})


def split_groups(split, x, y):
    split = with_column(
        split, "patient", lambda part: split.random.integers(len(y) // 3, size=len(part["id"]))
    )
    return replace(split, options=split.options | {"group_col": "patient"})


def memorised_noise(split, x, y):
    noisy = np.where(split.random.random(len(y)) < 0.4, split.random.permutation(y), y)
    x = x + split.random.normal(0, 1e-6, x.shape)
    model = KNeighborsClassifier(1) if split.classes else KNeighborsRegressor(1)
    return Split.of(x, noisy, split.random.integers(2**31), model)


def telling_feature(split, x, y):
    return with_column(
        split, "leak", lambda part: part["truth"] + split.random.normal(0, 0.03 * y.std(), len(part["id"]))
    )


def shuffled_dates(split, x, y):
    start = np.datetime64("2020-01-01")
    split = with_column(split, "day", lambda part: start + split.random.integers(1000, size=len(part["id"])))
    return replace(split, options=split.options | {"time_col": "day"})


def moved_feature(split, x, y):
    at = int(x.std(axis=0).argmax())
    return replace(split, test=split.test | {f"x{at}": split.test[f"x{at}"] + 1.5 * x[:, at].std()})


def other_class_mix(split, x, y):
    thinned = split.train["truth"] >= max(split.classes // 2, 1)
    kept = ~thinned | (split.random.random(len(thinned)) < 0.1)
    return split.classes and replace(split, train=rows(split.train, kept))


def shuffled_predictions(split, x, y):
    order = split.random.permutation(len(split.test["id"]))
    return replace(split, test=split.test | {name: split.test[name][order] for name in outputs(split)})


def ignored_class(split, x, y):
    pred = split.test["pred"]
    return split.classes and replace(split, test=split.test | {"pred": np.where(pred == 0, 1, pred)})


def copied_truth(split, x, y):
    return len(split.test["id"]) >= 100 and replace(split, test=split.test | {"pred": split.test["truth"]})


def repeated_rows(split, x, y):
    return replace(split, test=with_copies(split.test, split.test, 0.2))


def timid_scores(split, x, y):
    scores = {name: 0.5 * split.test[name] + 0.5 / split.classes for name in outputs(split)[1:]}
    return split.classes and replace(split, test=split.test | scores)


def other_score(split, x, y):
    return split.classes == 2 and replace(split, test=split.test | {"p_1": 1 - split.test["p_1"]})


def small_test_set(split, x, y):
    return replace(split, test=rows(split.test, slice(20)))


FAULTS = [
    ("train_overlap", "a fifth of the test rows copied into training, without ids", copied_rows),
    ("train_overlap", "one id on both sides", shared_id),
    ("train_overlap", "rows of each group split at random", split_groups),
    ("overfit", "1-nearest-neighbour, with 40% of the truth shuffled", memorised_noise),
    ("target_leak", "a feature that is the truth plus 3% noise", telling_feature),
    ("target_leak", "dated rows split at random", shuffled_dates),
    ("shift", "one feature moved by 1.5 standard deviations", moved_feature),
    ("shift", "the later classes cut to a tenth in training", other_class_mix),
    ("no_better_than_trivial", "predictions shuffled", shuffled_predictions),
    ("imbalanced", "one class never predicted", ignored_class),
    ("too_good", "predictions copied from the truth, on 100 rows or more", copied_truth),
    ("duplicate_rows", "a fifth of the test rows repeated", repeated_rows),
    ("miscalibrated", "probabilities pulled halfway to a guess", timid_scores),
    ("inverted_scores", "the other class's score", other_score),
    ("too_few", "20 test rows", small_test_set),
    ("weak_targets", "a target that any answer meets", lambda split, x, y: split),
]


def false_alarms(name, splits):
    x, y = load(name)
    counts = Counter()
    for seed in range(splits):
        result = Split.of(x, y, seed).audit()
        counts.update({each.code for each in result.findings} | {str(result.verdict)})
    return counts


def catches(name, splits):
    """How many of the splits each fault is caught in, or None where it cannot be planted."""
    x, y = load(name)
    counts = dict.fromkeys(plant for _, _, plant in FAULTS)
    for seed in range(splits):
        honest = Split.of(x, y, seed)
        for code, _, plant in FAULTS:
            if faulty := plant(honest, x, y):
                counts[plant] = (counts[plant] or 0) + any(
                    each.code == code for each in faulty.audit().findings
                )
    return counts


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def main(splits=200):
    counts = [false_alarms(name, splits) for name in SETS]
    line("false alarm", *SETS)
    line(*["---"] * (len(SETS) + 1))
    for code in ("invalid", *STATISTICAL):
        line(f"`{code}`", *(f"{100 * each[code] / splits:g}%" for each in counts))
    print()
    splits //= 4
    counts = [catches(name, splits) for name in SETS[:-1]]
    line("finding", "planted fault", *SETS[:-1], "all")
    line(*["---"] * (len(SETS) + 2))
    for code, fault, plant in FAULTS:
        caught = [each[plant] for each in counts if each[plant] is not None]
        cells = ("" if each[plant] is None else f"{each[plant] / splits:.0%}" for each in counts)
        line(f"`{code}`", fault, *cells, f"{sum(caught) / len(caught) / splits:.1%}")
    print()
    guards(splits)


def guards(runs):
    """How often each guard against a misreading stops an honest input, by the model's skill."""
    line("guard", *SKILLS)
    line(*["---"] * (len(SKILLS) + 1))
    for guard, make in all_inputs().items():
        alarms = (
            sum(false_alarm(make, skill, seed) is not None for seed in range(runs))
            for skill in SKILLS.values()
        )
        line(guard, *(f"{count}/{runs}" for count in alarms))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
