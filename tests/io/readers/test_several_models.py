"""Several models' answers for the same rows are no parts of one test set."""

import numpy as np
import polars as pl
import pytest

import tolok

RNG = np.random.default_rng(0)
TRUTH, AGE = RNG.integers(2, size=400), RNG.normal(40, 10, 400)


def save(folder, names, features):
    for seed, name in enumerate(names):
        score = 0.3 * TRUTH + 0.7 * np.random.default_rng(seed).random(400)
        (folder / name).parent.mkdir(exist_ok=True)
        columns = {"truth": TRUTH, "pred": (score > 0.5).astype(int), "prob_1": score}
        pl.DataFrame(columns | features(name)).write_csv(folder / name)


@pytest.mark.parametrize(
    ("names", "features"),
    [
        (("forest.csv", "linear.csv"), lambda name: {}),
        (("XGBoost/preds.csv", "SVM/preds.csv"), lambda name: {}),
        (("ann.csv", "bo.csv"), lambda name: {"age": AGE}),
    ],
)
def test_names_or_features_show_that_the_cases_are_the_same(tmp_path, names, features):
    save(tmp_path, names, features)
    with pytest.raises(tolok.InputError, match="same truth in the same order"):
        tolok.evaluate(data=tmp_path)


@pytest.mark.parametrize(
    "features",
    [
        lambda name: {},
        lambda name: {"genre": np.arange(400) % 7},
        lambda name: {"age": AGE, "text": [f"{name} {at}" for at in range(400)]},
    ],
)
def test_translations_may_share_their_truth(tmp_path, features):
    save(tmp_path, ("bert_en.csv", "bert_fr.csv"), features)
    assert tolok.evaluate(data=tmp_path).n == 800
