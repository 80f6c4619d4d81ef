"""Models that are columns of one table, and comparisons within slices."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import tolok


@pytest.fixture
def table(tmp_path):
    rng = np.random.default_rng(0)
    truth, region = rng.integers(0, 2, 600), np.repeat(["north", "south"], 300)
    old, new = (
        1 / (1 + np.exp(rng.normal(size=600) - skill * (2 * truth - 1)))
        for skill in (0.6, np.where(region == "north", 2.5, 0.6))
    )
    columns = {"id": np.arange(600), "truth": truth, "region": region, "old": old, "score": new}
    columns |= {"was": (old > 0.5) * 1, "pred": (new > 0.5) * 1, "points": (300 + 500 * old).astype(int)}
    frame = pl.DataFrame(columns)
    frame.write_csv(tmp_path / "all.csv")
    frame.select("id", "truth").write_csv(tmp_path / "truth.csv")
    frame.drop("truth").reverse().write_csv(tmp_path / "answers.csv")
    return frame


def accuracy(frame, name):
    return pytest.approx((frame["truth"] == frame[name]).mean())


def auc(frame, name):
    return pytest.approx(roc_auc_score(frame["truth"], frame[name]))


@pytest.mark.parametrize("files", ["all.csv", "answers.csv --truth truth.csv"])
def test_labels_and_scores_in_columns(cli, table, files):
    for line, measure, old, new in (
        ("eval {} --baseline-col was --metric accuracy", accuracy, "was", "pred"),
        ("eval {} --baseline-col old --metric roc_auc", auc, "old", "score"),
        ("eval {} --baseline-col points --metric roc_auc", auc, "points", "score"),
        ("eval {} --baseline-col score --score-col old --pred-col was --metric roc_auc", auc, "score", "old"),
        ("compare {} --pred-col was --pred-col pred --metric accuracy", accuracy, "was", "pred"),
        ("compare {} --pred-col old --pred-col score --metric roc_auc", auc, "old", "score"),
        ("compare {} --score-col score --score-col points --metric roc_auc", auc, "score", "points"),
    ):
        (compared,) = cli(line.format(files) + " --format json").json["comparisons"]
        assert (compared["before"], compared["after"]) == (measure(table, old), measure(table, new)), line
        assert compared["first"] == old


def test_numbers_in_the_truths_file():
    truth = pl.DataFrame({"id": [1, 2, 3], "y": [1.5, 2.5, 9.5], "naive": [2.5, 3.5, 10.5]})
    result = tolok.evaluate(
        truth, pl.DataFrame({"id": [3, 2, 1], "new": [9.0, 2.0, 1.0]}), baseline_col="naive"
    )
    assert next((each.before, each.after) for each in result.comparisons if each.metric == "mae") == (1, 0.5)


def test_a_model_never_takes_anothers_scores(table):
    frame = table.with_columns(prob_0=1 - pl.col("score"), prob_1="score").drop("score")
    with pytest.raises(tolok.InputError, match=r"In the baseline.*scores"):
        tolok.evaluate(data=frame, baseline="was", metrics="roc_auc")
    for data in frame, table:
        with pytest.raises(tolok.InputError, match="scores"):
            tolok.compare("truth", ["was", "pred"], data=data, metrics="roc_auc")
    with pytest.raises(tolok.InputError, match="scores"):
        tolok.evaluate(data=table, baseline_col="score", metrics="roc_auc")


def test_from_the_settings_file(cli, table):
    settings = 'predictions = "all.csv"\nbaseline-col = "was"\nrequire = "accuracy >= baseline"\n'
    assert cli("check", {"tolok.toml": settings}).status == 0
    assert "set aside" in cli("compare --pred-col was --pred-col pred").out
    assert "baseline" in cli("plan all.csv").out


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("eval all.csv --baseline-col was --baseline all.csv", "Keep one"),
        ("eval all.csv --baseline-col was --pred-col was", "the model's own answer"),
        ("eval all.csv --baseline-col truth --truth-col truth", "both the truth"),
        ("eval all.csv --baseline-col wos", "no column 'wos' (--baseline-col)"),
        ("eval all.csv --baseline-col was --task ranking", "does not apply"),
        ("compare all.csv --pred-col was", "two columns"),
        ("compare all.csv --pred-col was --pred-col truth", "both the truth"),
        ("compare all.csv all.csv --pred-col was --pred-col pred", "not both"),
        ("compare all.csv --pred-col was --pred-col pred --score-col old", "not both"),
        ("compare two.csv --score-col a --score-col b", "add up to 1"),
        ("compare two.csv --score-col logit_no --score-col logit_yes", "named after the classes"),
        ("compare two.csv --score-col a --score-col b --truth-col kind", "only if there are two classes"),
    ],
)
def test_refusals(cli, table, line, said):
    two = "truth,kind,a,b,logit_no,logit_yes\nyes,x,.2,.8,1,3\nno,y,.7,.3,2,1\nno,z,.6,.4,4,1\n"
    ran = cli(line, {"two.csv": two})
    assert ran.status == 2 and said in " ".join(ran.err.split())


def test_doors_without_rows_refuse_a_baseline_column(cli, table):
    cli("eval all.csv --save-tally a.tally")
    assert "--baseline-col needs them" in " ".join(cli("eval a.tally --baseline-col was").err.split())
    with pytest.raises(tolok.InputError, match="--baseline-col needs them"):
        tolok.Evaluator(baseline_col="was")
    with pytest.raises(tolok.InputError, match="takes no baseline_col"):
        tolok.Evaluator().update(data=table, baseline_col="was")


def test_differences_within_slices(table):
    models = {"old": table["was"], "new": table["pred"]}
    result = tolok.compare(table["truth"], models, by=table["region"], metrics="accuracy")
    north, south = result.slice_comparisons
    assert (north.slice, north.n, north.outcome, south.outcome) == ("north", 300, "better", "could be chance")
    for own, rows in (north, table[:300]), (south, table[300:]):
        (alone,) = tolok.compare("truth", ["was", "pred"], data=rows, metrics="accuracy").comparisons
        assert (own.before, own.after) == (accuracy(rows, "was"), accuracy(rows, "pred"))
        assert own.p_unadjusted == alone.p_value and own.low <= alone.low
    assert north.p_value == pytest.approx(2 * north.p_unadjusted)


def test_slices_in_every_report(cli, table, tmp_path):
    outputs = "--output r.html --output r.md --output r.json --export slice_comparisons=s.csv"
    ran = cli(f"compare all.csv --pred-col was --pred-col pred --by region {outputs}")
    for text in ran.out, (tmp_path / "r.html").read_text(), (tmp_path / "r.md").read_text():
        assert "pred against was: accuracy by region" in text
    assert set(pl.read_csv(tmp_path / "s.csv")["slice"]) == {"north", "south"}
    assert "accuracy by region" in str(tolok.load(tmp_path / "r.json"))
