"""Honest inputs near the stops for a column that is read in the wrong role."""

import numpy as np

from benchmarks.honest import honest

SIZE = 300


def classifier(rng, skill, shares=(0.5, 0.5)):
    """The truth and the probabilities."""
    truth = rng.choice(len(shares), SIZE, p=shares)
    odds = shares * np.exp(
        0.5 * rng.normal(size=(SIZE, len(shares))) + 2 * skill * np.eye(len(shares))[truth]
    )
    return truth, odds / odds.sum(axis=1, keepdims=True)


@honest("a confidence: high scores, cut by a high threshold")
def high_scores(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    score = 0.5 + proba[:, 1] / 2
    return {"truth": truth, "pred": (score >= 0.75).astype(int), "score": score.round(2)}


@honest("a confidence: one class's probability among many")
def one_of_many(rng, folder, skill):
    truth, proba = classifier(rng, skill, (0.3, *[0.1] * 7))
    return {
        "truth": truth,
        "pred": proba.argmax(axis=1),
        "score": proba[:, 0],
        "positive": 0,
        "metrics": "roc_auc",
    }


@honest("the model's label as the truth: nearly every case is positive")
def mostly_positive(rng, folder, skill):
    truth, proba = classifier(rng, skill, (0.1, 0.9))
    table = {"age": rng.integers(90, size=SIZE), "label": np.array(["no", "yes"])[truth]}
    return {"data": table | {"score": 0.5 + proba[:, 1] / 2}}


@honest("a copy of the truth: a label beside the positive class's score")
def label_beside_score(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    return {"truth": "target", "data": {"target": truth, "label": truth, "score": proba[:, 1]}}


@honest("a class without its score: every class is named, beside a small feature")
def named_classes(rng, folder, skill):
    truth, proba = classifier(rng, skill, (0.4, 0.3, 0.3))
    table = {f"p{at}": proba[:, at].round(2) for at in range(3)}
    return {"data": table | {"rate": rng.random(SIZE) / 100, "truth": truth}, "score": list(table)}


@honest("a score per class: pixels beside the labels")
def pixels(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    return {
        "data": {f"p{at}": rng.random(SIZE) for at in range(9)} | {"y": truth, "pred": proba.argmax(axis=1)}
    }


@honest("class codes as scores: grades for two classes")
def grades(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    return {"truth": truth, "pred": np.ceil(10 * proba[:, 1]), "metrics": "roc_auc"}


@honest("one column in two roles: one file as both the truth and the predictions")
def one_file_twice(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    path = folder / "p.csv"
    np.savetxt(path, np.c_[truth, proba.argmax(axis=1)], "%d", ",", header="truth,pred", comments="")
    return {"truth": path, "pred": path}


@honest("a class that looks like a gap: None among the classes")
def none_as_a_class(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    names = np.array(["None", "Mild"])
    truth = np.where(rng.random(SIZE) < 0.1, "NA", names[truth])
    return {"truth": truth, "pred": names[proba.argmax(axis=1)], "unlabelled": "skip"}


@honest("features or classes: multilabel scores beside numbered features")
def numbered_features(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    table = {f"x{at}": rng.random(SIZE) for at in range(9)} | {"cat": proba[:, 0], "dog": proba[:, 1]}
    return {"data": table | {"labels": [[("cat", "dog")[each]] for each in truth]}}


@honest("a class that stands apart: features beside logits")
def features_and_logits(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    table = {"income": rng.lognormal(8, size=SIZE), "x1": rng.normal(size=SIZE)}
    table["label"] = np.array(["cat", "dog"])[truth]
    return {"data": table | dict(zip(("cat", "dog"), np.log(proba).T, strict=True))}


@honest("the truth as one-hot columns: a tree's scores of 0 and 1")
def hard_scores(rng, folder, skill):
    truth, proba = classifier(rng, skill / 2)
    pred = proba.argmax(axis=1)
    return {"data": {"label": np.array(["cat", "dog"])[truth], "cat": 1 - pred, "dog": pred}}


@honest("two units: percentages against shares")
def percent_and_shares(rng, folder, skill):
    truth = rng.uniform(5, 60, SIZE)
    pred = (skill * truth + (1 - skill) * rng.uniform(5, 60, SIZE) + rng.normal(size=SIZE)) / 100
    return {"truth": [f"{each:.1f}%" for each in truth], "pred": pred}


@honest("unrelated_scores: a threshold for each site")
def threshold_per_site(rng, folder, skill):
    truth, proba = classifier(rng, skill)
    pred = proba[:, 1] >= rng.choice([0.3, 0.7], SIZE)
    return {"truth": truth, "pred": pred.astype(int), "score": proba[:, 1], "metrics": "roc_auc"}
