"""A target per store holds for each store, through every door."""

import numpy as np
import pandas as pd
import pytest

import tolok


def stores():
    """Thirty stores of 45 cases. All are right, except that store 17 is at 40%."""
    store, truth = np.repeat(np.arange(1, 31), 45), np.arange(1350) % 2
    wrong = (store == 17) & (np.arange(1350) % 45 < 27)
    day = np.datetime64("2024-01-01") + np.arange(1350) % 300
    return pd.DataFrame(
        {"store": store, "size": store + 0.5, "day": day, "truth": truth, "pred": truth ^ wrong}
    )


def files(*pers, limit=80):
    targets = "".join(f'[[target]]\nrequire = "accuracy >= {limit}%"\nper = "{per}"\n' for per in pers)
    return {"p.csv": stores().to_csv(index=False), "tolok.toml": targets}


@pytest.mark.parametrize("options", ["", "--by store", "--by store:5bins"])
def test_the_bad_store_fails(cli, options):
    ran = cli(f"check p.csv {options}", files("store"))
    assert ran.status == 1 and "where store is 17: accuracy is 40.0%" in ran.out


def test_a_tally_that_was_saved_without_the_target(cli):
    assert cli("eval p.csv --by store --save-tally a.tally", {"p.csv": files()["p.csv"]}).status == 0
    ran = cli("check a.tally", files("store"))
    assert ran.status == 1 and "where store is 17: accuracy is 40.0%" in ran.out


def test_batches():
    evaluator = tolok.Evaluator(target=[{"require": "accuracy >= 80%", "per": "store"}])
    for _, batch in stores().groupby(np.arange(1350) // 500):
        evaluator.update(data=batch)
    assert "where store is 17: accuracy is 40.0%" in evaluator.result().headline


@pytest.mark.parametrize("source", ["p.csv", "a.tally"])
@pytest.mark.parametrize(
    ("pers", "said"),
    [
        (["store:5bins"], "for every bin of store"),
        (["size"], "for every bin of size"),
        (["day"], "for every month of day"),
        (["size", "day"], "for every bin of size and for every month of day"),
    ],
)
def test_the_sentence_says_when_slices_are_pooled(cli, source, pers, said):
    cli("check p.csv --save-tally a.tally", files(*pers, limit=60))
    ran = cli(f"check {source} --format json --independent")
    assert ran.status == 0 and said in ran.json["headline"]


def test_a_report_without_a_target_still_has_bins():
    assert len(tolok.evaluate(data=stores(), by="store").slices) == 5


def test_words_that_fit_no_bin_are_named():
    result = tolok.evaluate([0, 1] * 30, [0, 1] * 30, by={"age:40": [*map(str, range(20, 79)), "90+"]})
    assert "counts as (missing): '90+'" in " ".join(str(result).split())
