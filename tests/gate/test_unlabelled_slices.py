"""A slice that has no labelled row yet is not proved, and a pooled target is not excused by a slicing."""

import numpy as np
import polars as pl
import pytest

import tolok

TRUTH = np.random.default_rng(0).integers(2, size=400)


def checked(folder, per, column, known, rule="prove"):
    truth = [int(each) if is_known else None for each, is_known in zip(TRUTH, known, strict=True)]
    pl.DataFrame({"truth": truth, "pred": TRUTH, "g": column}).write_csv(folder / "p.csv")
    target = f'[[target]]\nrequire = "accuracy >= 0.6"\nper = "{per}"\nrule = "{rule}"\n'
    (folder / "tolok.toml").write_text(target)
    return tolok.check(folder / "tolok.toml", data=folder / "p.csv", unlabelled="skip")


@pytest.mark.parametrize(
    ("per", "values", "lost"),
    [
        ("g", ["a", "b"], "b"),
        ("g", [7, 8], "8"),
        ("g:50", [30.5, 70.5], ">=50"),
        ("g:month", ["2024-01-20", "2024-02-20"], "2024-02"),
    ],
)
def test_a_slice_without_any_truth_is_inconclusive(tmp_path, per, values, lost):
    column, rows = np.repeat(values, 200), np.arange(400)
    result = checked(tmp_path, per, column, rows < 200)
    assert result.verdict == "inconclusive"
    assert f"is {lost}: none of its rows has a truth yet" in result.headline
    assert all("none of its rows" in each for each in (str(result), result.to_html(), result.to_json()))
    assert checked(tmp_path, per, column, rows < 300).verdict == "pass"
    assert checked(tmp_path, per, column, rows < 200, "guard").verdict == "pass"


def test_slicing_by_split_does_not_excuse_a_target_on_all_rows():
    data = {"truth": TRUTH, "pred": TRUTH, "split": ["train", "test"] * 200}
    assert len(tolok.evaluate(data=data, by="split").slices) == 2
    with pytest.raises(tolok.InputError, match="several splits"):
        tolok.evaluate(data=data, by="split", require="accuracy >= 0.6")
