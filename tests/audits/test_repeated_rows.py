"""Rows that a bad join has copied prove nothing more."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import asdict
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tolok
from tolok.core import answers
from tolok.scale import gather


def table(size, seed=0):
    rng = np.random.default_rng(seed)
    truth = np.arange(size) % 2
    pred = np.where(np.arange(size) % 30 == 0, 1 - truth, truth)
    return pd.DataFrame(
        {
            "truth": truth,
            "pred": pred,
            "income": rng.lognormal(10, 1, size),
            "age": rng.integers(18, 90, size),
        }
    )


def test_copies_do_not_turn_a_doubt_into_a_pass():
    few, gate = table(30), {"require": "accuracy >= 90%"}
    assert tolok.evaluate(data=few, **gate).verdict == "inconclusive"
    result = tolok.evaluate(data=pd.concat([few] * 20, ignore_index=True), **gate)
    assert result.verdict == "invalid" and "copies" in result.headline


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("columns", [["income", "age"], ["age"], []])
def test_rows_that_are_alike_by_chance_pass(columns, seed):
    result = tolok.evaluate(data=table(600, seed)[["truth", "pred", *columns]], require="accuracy >= 90%")
    assert (result.verdict, result.findings) == ("pass", [])


def test_rows_that_only_describe_the_same_shops_pass():
    rows = table(600).assign(income=table(31).income.to_numpy()[np.arange(600) % 31], age=0)
    assert tolok.evaluate(data=rows, require="accuracy >= 90%").verdict == "pass"


@pytest.mark.parametrize("columns", [["income", "age"], ["income"]])
def test_a_part_of_the_rows_copied_many_times_shows_in_the_features(columns):
    few, gate = table(120)[["truth", "pred", *columns]], {"require": "accuracy >= 93%"}
    assert tolok.evaluate(data=few, **gate).verdict == "inconclusive"
    result = tolok.evaluate(data=pd.concat([few, *[few[1:6]] * 15], ignore_index=True), **gate)
    assert result.verdict == "invalid"
    assert result.findings[0].evidence == {"repeats": 75, "total": 195, "effect": pytest.approx(1395 / 195)}


def test_copies_of_a_regression_in_a_file(tmp_path):
    rows = table(40).assign(truth=lambda rows: rows.income / 7, pred=lambda rows: rows.income / 7 + rows.age)
    pd.concat([rows] * 3).to_csv(tmp_path / "joined.csv", index=False)
    assert tolok.evaluate(data=tmp_path / "joined.csv", require="mae <= 90").verdict == "invalid"


def scored(task, size, seed=0):
    """Answers with no other column."""
    rng = np.random.default_rng(seed)
    if task == "regression":
        truth = rng.normal(50, 10, size)
        return pd.DataFrame({"truth": truth, "pred": truth + rng.normal(size=size)})
    truth = rng.integers(2, size=size)
    score = 1 / (1 + np.exp((1 - 2 * truth) - rng.normal(size=size)))
    return pd.DataFrame({"truth": truth, "score": score})


JOINS = {
    "all four times": lambda rng, size: np.full(size, 4),
    "unevenly": lambda rng, size: rng.integers(1, 9, size),
    "a fifth many times": lambda rng, size: np.where(np.arange(size) % 5, 1, 12),
}


@pytest.mark.parametrize("task", ["regression", "binary"])
@pytest.mark.parametrize("join", JOINS)
def test_copies_show_in_the_answers_alone_however_they_are_read(task, join):
    rows = scored(task, 150)
    times = JOINS[join](np.random.default_rng(0), 150)
    joined = rows.loc[rows.index.repeat(times)].sample(frac=1, random_state=0).reset_index(drop=True)
    metric = "mae" if task == "regression" else "accuracy"
    seen = tolok.evaluate(data=joined, metrics=metric)[metric]
    target = (
        f"mae <= {seen.high + 0.001:.4f}" if task == "regression" else f"accuracy >= {seen.low - 0.001:.4f}"
    )
    whole = tolok.evaluate(data=joined, require=target)
    (found,) = (each for each in whole.findings if each.code == "duplicate_rows")
    assert whole.verdict == "invalid"
    assert found.evidence["repeats"] == pytest.approx(len(joined) - 150, rel=0.1)
    assert found.evidence["effect"] == pytest.approx((times**2).sum() / times.sum(), rel=0.15)
    assert tolok.evaluate(data=joined, require=target, independent=True).verdict == "pass"
    batches = tolok.Evaluator(require=target)
    for start in range(0, len(joined), 100):
        batches.update(data=joined[start : start + 100])
    assert batches.result().findings == whole.findings


def test_a_few_copies_spoil_only_a_proof_that_needs_them():
    rows = scored("regression", 1000)
    joined = pd.concat([rows, *[rows[:20]] * 9], ignore_index=True)
    seen = tolok.evaluate(data=joined)["mae"]
    close, far = (
        tolok.evaluate(data=joined, require=f"mae <= {seen.high + lead:.4f}") for lead in (0.001, 0.2)
    )
    assert (close.verdict, far.verdict) == ("invalid", "pass")
    assert [each.code for each in far.findings] == ["duplicate_rows"]


def test_copies_show_in_files_that_are_read_in_parts(tmp_path, monkeypatch):
    joined = pd.concat([scored("regression", 50)] * 8).sample(frac=1, random_state=0)
    for at in range(2):
        joined[at::2].to_csv(tmp_path / f"{at}.csv", index=False)
    monkeypatch.setattr(gather, "MOST_ROWS_LOADED", 10)
    target = f"mae <= {tolok.evaluate(data=joined, independent=True)['mae'].high + 0.01:.3f}"
    result = tolok.evaluate(tmp_path / "*.csv", require=target)
    assert result.to_dict()["tallied"] and result.verdict == "invalid"


def test_a_sample_of_answers_is_the_same_however_the_rows_are_cut(monkeypatch):
    monkeypatch.setattr(answers, "MOST_PAIRS", 50)
    answer, truth = np.random.default_rng(0).integers([[300], [3]], size=(2, 5000)) / 7
    whole = answers.AnswerSample.of(answer, truth)
    parts = answers.AnswerSample.of(answer[:99], truth[:99]).merged(
        answers.AnswerSample.of(answer[99:], truth[99:])
    )
    np.testing.assert_equal(asdict(parts), asdict(whole))
    assert whole.count[0] == ((answer == whole.answer[0]) & (truth == whole.truth[0])).sum()


@pytest.mark.parametrize("leaves", [4, 30, 300])
@pytest.mark.parametrize("noise", [0.0, 0.05, 1.0])
def test_the_leaves_of_a_tree_are_no_copies(leaves, noise):
    rng = np.random.default_rng(leaves)
    x = rng.normal(size=(4000, 3))
    amount = 3 * x[:, 0] + x[:, 1] + noise * rng.normal(size=4000)
    tree = DecisionTreeClassifier(max_leaf_nodes=leaves, min_samples_leaf=5).fit(x[:2000], amount[:2000] > 0)
    result = tolok.evaluate(
        amount[2000:] > 0, score=tree.predict_proba(x[2000:])[:, 1], require="accuracy >= 60%"
    )
    assert "duplicate_rows" not in [each.code for each in result.findings]
    for truth in amount, amount.round(), amount.round().clip(0):
        tree = DecisionTreeRegressor(max_leaf_nodes=leaves).fit(x[:2000], truth[:2000])
        result = tolok.evaluate(truth[2000:], tree.predict(x[2000:]), task="regression", require="mae <= 2")
        assert result.verdict == "pass" and "duplicate_rows" not in [each.code for each in result.findings]


@pytest.mark.parametrize("door", ["evaluate", "Evaluator"])
@pytest.mark.parametrize(
    ("rows", "target"), [(table(30), "accuracy >= 90%"), (scored("regression", 40), "mae <= 1.1")]
)
def test_copies_are_counted_before_a_tally_is_saved(tmp_path, door, rows, target):
    def merged(rows, **options):
        for at in range(2):
            part, path = rows[at * len(rows) // 2 : (at + 1) * len(rows) // 2], tmp_path / f"{at}.tally"
            if door == "evaluate":
                tolok.evaluate(data=part, save_tally=path)
            else:
                running = tolok.Evaluator()
                running.update(data=part)
                running.save(path)
        return tolok.evaluate(tmp_path / "*.tally", require=target, **options)

    def copies(result):
        return [each.evidence for each in result.findings if each.code == "duplicate_rows"]

    joined = rows.loc[rows.index.repeat(20)].reset_index(drop=True)
    assert (merged(rows).verdict, copies(merged(rows))) == ("inconclusive", [])
    assert merged(joined).verdict == "invalid"
    assert copies(merged(joined)) == copies(tolok.evaluate(data=joined, require=target))
    assert merged(joined, independent=True).verdict == "pass"


def test_folds_do_not_hide_copies():
    rows = scored("regression", 40)
    joined = rows.loc[rows.index.repeat(30)].reset_index(drop=True).assign(fold=np.arange(1200) % 5)
    assert tolok.evaluate(data=joined, require="mae <= 1.1").verdict == "invalid"
    honest = scored("regression", 1200).assign(fold=joined.fold)
    assert tolok.evaluate(data=honest, require="mae <= 0.95").verdict == "pass"
