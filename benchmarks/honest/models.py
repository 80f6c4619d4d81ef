"""Honest classifiers, regressors and baselines, which no audit may take for misread."""

import numpy as np

from benchmarks.honest import honest


def labels(rng, shares, rows, skill):
    """A truth, and predictions that are right by skill and otherwise drawn from the classes' shares."""
    truth, guess = rng.choice(len(shares), (2, rows), p=np.divide(shares, np.sum(shares)))
    return truth, np.where(rng.random(rows) < skill, truth, guess)


@honest("inverted scores: 40 to 400 rows")
def scores(rng, folder, skill):
    truth = np.arange(rng.integers(40, 400)) % 3 == 0
    return {"truth": truth, "score": 3 * skill * truth + rng.normal(size=len(truth))}


@honest("inverted scores: 12 patients of 50 rows")
def grouped_scores(rng, folder, skill):
    patient = np.arange(600) // 50
    truth = patient % 2
    return {"truth": truth, "score": 3 * skill * truth + rng.normal(size=12)[patient], "group": patient}


@honest("swapped classes: two classes")
def two_classes(rng, folder, skill):
    truth, pred = labels(rng, [2, 1], rng.integers(30, 300), skill)
    return {"truth": truth, "pred": pred}


@honest("swapped classes: 50 long-tailed classes in 200 rows")
def long_tail(rng, folder, skill):
    truth, pred = labels(rng, 1 / np.arange(1, 51), 200, skill)
    return {"truth": truth, "pred": pred, "task": "multiclass"}


@honest("swapped classes: a grader that leans to the middle")
def ordered_classes(rng, folder, skill):
    truth = rng.integers(1, 6, 500)
    pred = np.rint(3 + skill * (truth - 3) + rng.normal(0, 0.5, 500)).clip(1, 5).astype(int)
    return {"truth": truth, "pred": pred, "task": "multiclass"}


@honest("another unit: skewed amounts, predicted at their median")
def amounts(rng, folder, skill):
    known, unknown = rng.normal(size=(2, 200))
    return {"truth": np.exp(skill * known + (1 - skill**2) ** 0.5 * unknown), "pred": np.exp(skill * known)}


@honest("a baseline: weak, beside a good model")
def weak_baseline(rng, folder, skill):
    truth, old = labels(rng, [3, 2, 1], 300, skill)
    new = np.where(rng.random(300) < 0.9, truth, old)
    return {"truth": truth, "pred": new, "baseline": old, "require": "accuracy >= baseline - 5%"}


@honest("a baseline: drifted by two standard deviations")
def drifted_baseline(rng, folder, skill):
    known, noise = rng.normal(size=(2, 200))
    truth = 100 + 5 * known + noise
    return {"truth": truth, "pred": 100 + 5 * known, "baseline": 90 + 5 * skill * known}


def two_rankers(rng, skill, new_skill, unserved):
    truth = rng.random((200, 40)).argsort()[:, :4]
    is_relevant = (truth[:, :, None] == np.arange(40)).any(axis=1)
    old, new = (
        dict(enumerate((rng.normal(size=(200, 40)) - 2 * each * is_relevant).argsort()[:, :10].tolist()))
        for each in (skill, new_skill)
    )
    old = {user: items for user, items in old.items() if user >= unserved}
    return {"truth": dict(enumerate(truth.tolist())), "pred": new, "baseline": old, "metrics": "ndcg@10"}


@honest("incomplete lists: an equal baseline that finds nothing for two queries")
def a_few_empty_lists(rng, folder, skill):
    return two_rankers(rng, skill, skill, unserved=2)


@honest("incomplete lists: a weaker baseline that cannot serve new users")
def cold_users(rng, folder, skill):
    return two_rankers(rng, skill, skill + 0.5, unserved=60)


@honest("swapped classes: labels that go together")
def related_labels(rng, folder, skill):
    truth = rng.normal(size=(200, 1)) + 0.5 * rng.normal(size=(200, 8)) > np.linspace(0, 1.5, 8)
    return {"truth": truth, "pred": np.where(rng.random((200, 8)) < skill, truth, rng.random((200, 8)) < 0.1)}


@honest("unrelated scores: labels cut from noisy scores")
def labels_beside_scores(rng, folder, skill):
    truth = rng.integers(0, 2, 200)
    score = 1 / (1 + np.exp(-3 * skill * (2 * truth - 1) - rng.normal(size=200)))
    return {"truth": truth, "pred": (score > 0.6).astype(int), "score": score}


@honest("a baseline: probabilities at their own threshold")
def baseline_threshold(rng, folder, skill):
    truth = rng.random(400) < 0.2
    new, old = (1 / (1 + np.exp(2 - 4 * each * truth - rng.normal(size=400))) for each in (0.9, skill))
    return {"truth": truth, "score": new, "baseline": old, "threshold": 0.4, "baseline_threshold": 0.2}
