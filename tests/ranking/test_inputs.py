"""Every form of input gives the same values, and bad input names its place."""

import json
from collections import namedtuple

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import tolok

RELEVANT = [[3, 9], [5], [1, 2, 8]]
LISTS = [[7, 3, 4], [5, 6, 0], [2, 4, 1]]
USERS = [30, 4, 200]
MAP = (1 / 2 / 2 + 1 + (1 + 2 / 3) / 3) / 3

TRUTH = {"user": [30, 30, 4, 200, 200, 200], "item": [3, 9, 5, 1, 2, 8]}
LONG = {"user": np.repeat(USERS, 3).tolist(), "item": np.ravel(LISTS).tolist()}
RANKED = LONG | {"rank": [1, 2, 3] * 3}
SCORES = np.array(
    [[{i: 3 - at for at, i in enumerate(row)}.get(item, 0) for item in range(10)] for row in LISTS]
)
RELEVANCE = np.array([[item in row for item in range(10)] for row in RELEVANT], int)


def keyed(rows):
    return dict(zip(USERS, rows, strict=True))


def scored(rows):
    return [{item: 9.0 - at for at, item in enumerate(row)} for row in rows]


def as_text(frame):
    return pl.DataFrame(frame).with_columns(pl.col("user", "item").cast(pl.String))


FORMS = {
    "ranks from 1": (TRUTH, RANKED),
    "ranks from 0": (TRUTH, LONG | {"rank": [0, 1, 2] * 3}),
    "ranks over scores": (TRUTH, RANKED | {"score": [1, 2, 3] * 3}),
    "scores": (pl.DataFrame(TRUTH), pl.DataFrame(LONG | {"score": [0.9, 0.5, -2.0] * 3})[::-1]),
    "pandas": (pd.DataFrame(TRUTH), pd.DataFrame(RANKED).astype({"user": "category", "item": "int16"})),
    "text against numbers": (as_text(TRUTH), pl.DataFrame(RANKED)),
    "floats against text": (pd.DataFrame(TRUTH, dtype=float), as_text(RANKED).to_pandas()),
    "categoricals": (TRUTH, as_text(RANKED).with_columns(pl.col("user", "item").cast(pl.Categorical))),
    "records": (pl.DataFrame(TRUTH).to_dicts(), pl.DataFrame(RANKED).to_dicts()),
    "nested dicts": (keyed([dict.fromkeys(row, 1) for row in RELEVANT]), keyed(scored(LISTS))),
    "dicts of lists": (keyed(map(set, RELEVANT)), keyed(np.array(LISTS))),
    "a dict against a table": (TRUTH, keyed(LISTS)),
    "list columns": (
        pl.DataFrame({"user": USERS, "items": RELEVANT}),
        pd.DataFrame({"user": USERS, "recs": LISTS})[::-1],
    ),
    "lists beside scores": (
        TRUTH,
        pl.DataFrame({"user": USERS, "items": [row[::-1] for row in LISTS], "scores": [[1, 2, 3]] * 3}),
    ),
}
FORMS_WITH_TASK = {
    "a matrix": (RELEVANT, np.array(LISTS)),
    "a padded matrix": (list(map(set, RELEVANT)), np.pad(LISTS, [(0, 0), (0, 2)], constant_values=-1)),
    "lists of text": ([list(map(str, row)) for row in RELEVANT], [list(map(str, row)) for row in LISTS]),
    "a list of dicts": (RELEVANT, scored(LISTS)),
    "a sparse truth": (sparse.csr_array(RELEVANCE), np.array(LISTS)),
    "series by user": (pd.Series(keyed(RELEVANT)), pd.Series(keyed(LISTS))[::-1]),
    "a column for each rank": (RELEVANT, pd.DataFrame(LISTS)),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms_that_need_no_option(form):
    assert tolok.evaluate(*FORMS[form])["map"].value == pytest.approx(MAP)


@pytest.mark.parametrize("form", FORMS_WITH_TASK)
def test_forms_that_need_the_task(form):
    assert tolok.evaluate(*FORMS_WITH_TASK[form], task="ranking")["map"].value == pytest.approx(MAP)


def test_a_ranking_metric_settles_the_task():
    assert tolok.evaluate(RELEVANT, np.array(LISTS), metrics="map@3")["map@3"].value == pytest.approx(MAP)


def test_ids_name_the_rows_of_a_matrix():
    assert tolok.evaluate(TRUTH, np.array(LISTS), id=USERS, task="ranking")["map"].value == pytest.approx(MAP)


def test_a_vast_catalogue_takes_no_memory():
    users, last = np.arange(10_000), 10**12
    truth = sparse.coo_array((np.ones(len(users)), (users, last - users)), shape=(len(users), last + 1))
    lists = np.column_stack([users, last - users])
    assert tolok.evaluate(truth, lists, task="ranking")["mrr"].value == 0.5


def test_one_held_out_item_for_each_user():
    assert tolok.evaluate([3, 5, 8], np.array(LISTS), task="ranking")["mrr"].value == pytest.approx(0.5)


@pytest.mark.parametrize("truth", [RELEVANCE, RELEVANCE.tolist(), sparse.csr_matrix(RELEVANCE), RELEVANT])
def test_a_matrix_of_scores(truth):
    assert tolok.evaluate(truth, score=SCORES, task="ranking")["map@3"].value == pytest.approx(MAP)


def test_a_matrix_of_scores_equals_scikit_learn():
    from sklearn.metrics import ndcg_score

    rng = np.random.default_rng(0)
    truth, scores = rng.integers(0, 4, (20, 15)), rng.random((20, 15))
    value = tolok.evaluate(truth, score=scores, task="ranking")["ndcg@5"].value
    assert value == pytest.approx(ndcg_score(truth, scores, k=5))


def write(folder, truth, lists, suffix=".csv"):
    paths = folder / f"truth{suffix}", folder / f"lists{suffix}"
    for path, text in zip(paths, (truth, lists), strict=True):
        path.write_text(text, encoding="utf-8")
    return paths


CELLS = {
    "spaces": lambda row: " ".join(map(str, row)),
    "bars": lambda row: "|".join(f"the film {item}" for item in row),
    "semicolons": lambda row: "; ".join(map(str, row)),
    "commas": lambda row: ",".join(map(str, row)),
    "Python": str,
    "NumPy": lambda row: str(np.array(row)),
    "NumPy scalars": lambda row: str(list(np.array(row))),
    "quoted": lambda row: str([f"it's {item}, é" if item % 2 else f"x{item}" for item in row]),
}


@pytest.mark.parametrize("names", [("items", "recommendations"), ("item", "item"), ("actual", "prediction")])
@pytest.mark.parametrize("cell", CELLS)
def test_a_list_in_each_cell_of_a_file(tmp_path, cell, names):
    texts = (
        pl.DataFrame({"user": USERS, name: list(map(CELLS[cell], rows))}).write_csv()
        for name, rows in zip(names, (RELEVANT, LISTS), strict=True)
    )
    assert tolok.evaluate(*write(tmp_path, *texts), task="ranking")["map"].value == pytest.approx(MAP)


def test_escapes_in_a_cell_match_the_plain_id():
    lists = {"user": ["u"], "items": [json.dumps(["x", 'caf\u00e9 "\U0001f600"'])]}
    assert tolok.evaluate({"u": ['caf\u00e9 "\U0001f600"']}, lists)["mrr"].value == 0.5


def test_a_file_with_a_column_for_each_rank(tmp_path):
    paths = write(tmp_path, "user,item\nu,c\nv,a\n", "user,rec_2,rec_1,rec_3\nu,b,a,c\nv,,a,\n")
    assert tolok.evaluate(*paths, task="ranking")["mrr"].value == pytest.approx((1 / 3 + 1) / 2)


def test_json_files_of_nested_dicts(tmp_path):
    texts = json.dumps(keyed([dict.fromkeys(row, 1) for row in RELEVANT])), json.dumps(keyed(scored(LISTS)))
    assert tolok.evaluate(*write(tmp_path, *texts, ".json"))["map"].value == pytest.approx(MAP)


def test_a_score_column_in_the_truth_is_its_relevance():
    truth = {"query-id": ["q", "q"], "doc": ["a", "b"], "score": [0, 1]}
    assert tolok.evaluate(truth, {"q": ["a", "b"]})["mrr"].value == 0.5


def test_named_columns():
    truth = {"who": ["u", "u"], "what": ["a", "b"], "stars": [1, 5]}
    lists = {"who": ["u", "u"], "what": ["a", "b"], "rank": [2, 1], "match": [2.0, 1.0]}
    names = {"query_col": "who", "item_col": "what", "truth_col": "stars", "min_relevance": 4}
    assert tolok.evaluate(truth, lists, **names)["mrr"].value == 1
    assert tolok.evaluate(truth, lists, score="match", **names)["mrr"].value == 0.5


def test_one_table_of_judged_candidates():
    table = pl.DataFrame({"qid": [1, 1, 1, 2, 2], "relevance": [0, 1, 0, 1, 0], "score": [3, 2, 1, 5, 5]})
    for rows in (table, table[::-1]):
        assert tolok.evaluate(data=rows)["mrr"].value == 0.5  # without ids, a tie goes against the model
    assert tolok.evaluate(data=table.with_columns(doc=pl.Series(list("abcba"))))["mrr"].value == 0.75


def test_one_table_of_lists():
    table = pd.DataFrame({"truth": RELEVANT, "pred": LISTS})
    assert tolok.evaluate(data=table, task="ranking")["map"].value == pytest.approx(MAP)


def test_predicted_ratings_and_clicks_are_not_taken_for_lists():
    pairs = {"user": [1, 1, 2], "item": [1, 2, 1]}
    ratings = pairs | {"actual": [1.5, 2.5, 4.0]}, pairs | {"prediction": [1.0, 2.0, 4.5]}
    assert tolok.evaluate(*ratings).task == "regression"
    clicks = pairs | {"label": [0, 1, 1]}, pairs | {"score": [0.1, 0.8, 0.3]}
    assert tolok.evaluate(*clicks, metrics="roc_auc")["roc_auc"].value == 1
    assert tolok.evaluate(data=clicks[0] | clicks[1] | {"position": [1, 2, 1]}).task == "binary"
    assert tolok.evaluate({"price": [1.5, 2.5]}, {"price": [2.5, 1.5]})["mae"].value == 1


@pytest.mark.parametrize(
    ("truth", "lists", "message"),
    [
        (
            "user,item\nu,a\n",
            "user,item,rank\nu,a,1\nv,pan,1\nv,pan,2\n",
            r"line 4.*'pan' is twice.*'v'.*line 3",
        ),
        ("user,item\nu,a\n", "user,items\nv,b c\nu,a b a\n", r"line 3.*'a' is twice"),
        (
            "user,item\nu,a\n",
            'user,items,rank\nu,"[1,2]",1\nu,"[3]",2\n',
            "line 3.*'u' already has a list.*line 2",
        ),
        (
            "user,item,rating\nu,a,1\nu,a,2\n",
            "user,item,rank\nu,a,1\n",
            r"line 3.*relevance 2 for 'u', but 1",
        ),
        ("user,item\nu,a\n", "user,item,rank\nv,a,1\n", r"No user is in both.*'u'.*'v'"),
        ("user,item\nu,p7\n", "user,item,rank\nu,7,1\n", r"No item is in both.*'p7'.*'7'"),
        ("user,item\nu,a\n", "user,item,score\nu,b,inf\nu,a,\n", r"line 3, column 'score'.*missing"),
        ("user,item\nu,a\n", "user,item,rank\nu,a,first\n", r"line 2.*'first' is not a number"),
        ("user,item\nu,a\n", "user,item,rank\nu,a,1\nu,,2\n", r"line 3, column 'item'.*missing"),
        (
            "user,item\nu,a\n",
            "user,item,rank\nu,a,1\nu,b,2\nu,c,3\n,d,4\n",
            r"line 5, column 'user'.*missing",
        ),
        ("user,item\nu,a\n", "user,item\nu,a\nu,b\n", "--rank-col or --score-col"),
        ("user,item\nu,a\n", "user,thing,rank\nu,a,1\n", "--item-col"),
        ("who,item\nu,a\n", "user,item,rank\nu,a,1\n", "--query-col"),
        ("user,item\n", "user,item,rank\nu,a,1\n", "no (items|rows)"),
        ("user,item\nu,1\n", "user,items\nu,[1 2 ... 8 9]\n", "not a whole list"),
    ],
)
def test_bad_files_name_the_place(tmp_path, truth, lists, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(*write(tmp_path, truth, lists), task="ranking")


@pytest.mark.parametrize(
    ("truth", "lists", "options", "message"),
    [
        (RELEVANT, LISTS[:2], {}, "3 rows.*2"),
        (RELEVANT, list(map(set, LISTS)), {}, "no order"),
        (RELEVANT, [7, 5, 2], {}, "a list of items for each"),
        (RELEVANCE, LISTS, {}, "not lists of items"),
        (RELEVANT, SCORES / 7, {}, "score="),
        (TRUTH, np.array(LISTS), {}, "id="),
        (TRUTH, pd.Series(LISTS), {}, "id="),
        (RELEVANT, ["a", [], 2], {}, "a list of items for each"),
        ({"u": ["a"]}, {"u": {"a": 1.0}, "v": {"a": np.nan}}, {}, r"pred\['v'\].*missing"),
        ({"u": ["a"]}, {"u": {"a": 1.0}, "v": ["a"]}, {}, "one form"),
        ({"u": ["a"]}, {"u": "a"}, {}, "list of items"),
        ({"7": ["a"]}, {7: ["a"], "7": ["b"]}, {}, "already has a list"),
        (TRUTH, RANKED, {"query_col": "usr"}, "Did you mean 'user'"),
        (TRUTH, RANKED, {"min_relevance": 4}, "highest relevance.* is 1"),
        (TRUTH, RANKED, {"metrics": "precision"}, "precision@10"),
        (TRUTH, RANKED, {"threshold": 0.5}, "does not apply"),
    ],
)
def test_bad_objects_are_refused(truth, lists, options, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate(truth, lists, task="ranking", **options)


SHOWN = "user,item,rank\nu,a,1\nu,b,2\nv,c,1\n"


def truth_with(name, cells):
    return f"user,item,{name}\n" + "u,a,{}\nu,b,{}\nv,c,{}\n".format(*cells.split(" "))


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("seen", "0 1 1"),
        ("seen", "no yes yes"),
        ("minutes", "0 75 31"),
        ("note", "-1 5 3"),
        ("my_score", "0 80 9"),
    ],
)
def test_a_column_that_could_be_the_relevance_must_be_settled(tmp_path, name, cells):
    paths = write(tmp_path, truth_with(name, cells), SHOWN)
    with pytest.raises(tolok.InputError, match=f"'{name}' could be the relevance.*--truth-col"):
        tolok.evaluate(*paths)
    assert tolok.evaluate(*paths, truth_col=name)["mrr"].value == 0.75
    assert tolok.evaluate(*paths, truth_col="item")["mrr"].value == 1


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("time", "1700000000 1700000001 1700000002"),
        ("is_new", "0 0 1"),
        ("", "0 1 2"),
        ("shop", "x y z"),
        ("n", "1 1 1"),
    ],
)
def test_other_columns_of_the_truth_do_no_harm(tmp_path, name, cells):
    assert tolok.evaluate(*write(tmp_path, truth_with(name, cells), SHOWN))["mrr"].value == 1


@pytest.mark.parametrize("order", [{"score": [0.1, 0.8, 0.3]}, {"pred": [0, 1, 0], "rank": [2, 1, 1]}])
def test_a_label_for_each_prediction_is_ranking_only_if_asked(order):
    pairs = {"user": [1, 1, 2], "item": [1, 2, 1]}
    tables = pairs | {"label": [0, 1, 1]}, pairs | order
    assert tolok.evaluate(*tables).task == "binary"
    assert tolok.evaluate(*tables, metrics="map")["map"].value == 1


def test_one_table_of_relevant_and_retrieved():
    table = pl.DataFrame({"query": USERS, "relevant": RELEVANT, "retrieved": LISTS})
    assert tolok.evaluate(data=table)["map"].value == pytest.approx(MAP)


def test_graded_labels_and_longer_lists_of_predictions_are_ranking():
    pairs = {"qid": [1, 1, 1], "doc": [1, 2, 3]}
    assert tolok.evaluate(pairs | {"label": [0, 1, 2]}, pairs | {"score": [3, 2, 1]})["mrr"].value == 0.5
    held_out = {"qid": [1], "doc": [2], "rating": [4]}
    assert tolok.evaluate(held_out, pairs | {"prediction": [4.5, 4.1, 3.0]})["mrr"].value == 0.5


@pytest.mark.parametrize("other", ["a", "", 7])
def test_odd_keys_of_a_dict_stay_whole(other):
    assert (
        tolok.evaluate({"u": ["a\0b"]}, {"u": {f"{other}\0": 3, other or "b": 2, "a\0b": 1}})["mrr"].value
        == 1 / 3
    )


def test_lists_without_a_truth_are_not_judged_by_their_own_scores():
    with pytest.raises(tolok.InputError, match="--truth"):
        tolok.evaluate(data=RANKED | {"score": [0.9, 0.5, 0.1] * 3})


@pytest.mark.parametrize(
    "form", [list, np.array, lambda rows: list(map(namedtuple("Row", "query doc score")._make, rows[:2]))]
)
def test_records_are_no_lists_of_items(form):
    """Each row would find its own query first, so the worst ranking would be perfect."""
    truth = [(100 + at // 3, 10 + at, 1 + at % 3) for at in range(60)]
    run = [(query, doc, 9 - grade) for query, doc, grade in truth]
    with pytest.raises(tolok.InputError, match="records of a user and an item"):
        tolok.evaluate(form(truth), form(run), require="mrr >= 0.9")


def test_an_exact_search_is_no_list_of_records():
    nearest = np.arange(1, 121).reshape(30, 4)
    assert tolok.evaluate(nearest, nearest[:, :2], metrics="recall@4")["recall@4"].value == 0.5
