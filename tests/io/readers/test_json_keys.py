"""A key that stands twice in a JSON object."""

import pytest

import tolok

JOINED = '{"id": %d, "label": 1, "pred": 1, "label": 0}'


@pytest.mark.parametrize(
    ("name", "text", "key"),
    [
        ("a.json", f"[{JOINED % 1}, {JOINED % 2}]", "label"),
        ("a.jsonl", f"\n{JOINED % 1}\n{JOINED % 2}\n", "label"),
        ("a.jsonl", '{"truth": 1, "pred": 1, "pred": 1}\n{"truth": 0, "pred": 1, "pred": 0}\n', "pred"),
        ("a.json", '{"truth": [1, 0], "pred": [0, 0], "pred": [1, 0]}', "pred"),
        ("a.json", '{"truth": [1, 0], "pred": [0, NaN], "pred": [1, 0]}', "pred"),
    ],
)
def test_a_table_with_two_values_of_a_field_is_refused(tmp_path, name, text, key):
    (tmp_path / name).write_text(text)
    with pytest.raises(tolok.InputError, match=f"the key '{key}' twice"):
        tolok.evaluate(data=tmp_path / name)


@pytest.mark.parametrize(
    ("run", "key"),
    [('{"q1": {"b": 2}, "q1": {"a": 1}}', "q1"), ('{"q1": {"a": 1, "b": 2, "a": 3}}', "a")],
)
def test_a_run_with_a_query_or_an_item_twice_is_refused(tmp_path, run, key):
    (tmp_path / "run.json").write_text(run)
    with pytest.raises(tolok.InputError, match=f"the key '{key}' twice"):
        tolok.evaluate({"q1": {"a": 1}}, tmp_path / "run.json", metrics="mrr")


def test_equal_repeats_and_escaped_quotes_lose_nothing(tmp_path):
    text = r'{"truth": [1, 0], "pred": [1, 1], "pred": [1, 1], "text": ["\u0022", "\"\\"]}'
    (tmp_path / "a.json").write_text(text)
    assert tolok.evaluate(data=tmp_path / "a.json")["accuracy"].value == 0.5


def test_lines_that_repeat_the_key_of_a_join_are_read(tmp_path):
    lines = (f'{{"id": {at}, "truth": {at % 2}, "id": {at}, "pred": 1}}\n' for at in range(4))
    (tmp_path / "a.jsonl").write_text("\n".join(lines))
    assert tolok.evaluate(data=tmp_path / "a.jsonl")["accuracy"].value == 0.5
