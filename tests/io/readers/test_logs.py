"""A log beside the predictions is left out, unless it holds rows."""

import pytest

import tolok


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        ("a.csv", "truth,pred\n1,{0}\n0,0\n"),
        ("a.jsonl", '{{"truth":{0},"pred":1}}\n{{"truth":0,"pred":0}}\n'),
    ],
)
def test_only_a_log_of_rows_is_refused(tmp_path, name, rows):
    (tmp_path / name).write_text(rows.format(1))
    (tmp_path / "job.log").write_text("12:00 started\n")
    assert tolok.evaluate(data=tmp_path).n == 2
    (tmp_path / "b.log").write_text(rows.format(0))
    with pytest.raises(tolok.InputError, match=r"b\.log begins like"):
        tolok.evaluate(data=tmp_path)
