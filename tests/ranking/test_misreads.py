"""Lists as search tools write them are read right, and lists that were misread give no verdict."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pytest
import pytrec_eval

import tolok
from benchmarks.honest.ranking import shop

TRUTH, LISTS = shop(np.random.default_rng(0), 0.7)
DISTANCES = LISTS.with_columns(score=(-pl.col("score")).exp())


def nested(table, value):
    groups = table.group_by("user", maintain_order=True).agg(pl.col("item").cast(pl.String), value)
    return {str(user): dict(zip(items, values, strict=True)) for user, items, values in groups.iter_rows()}


def by_trec_eval(lists):
    judged = nested(TRUTH.with_columns(relevance=1), "relevance")
    each = pytrec_eval.RelevanceEvaluator(judged, ["map"]).evaluate(nested(lists, "score"))
    return pytest.approx(np.mean([values["map"] for values in each.values()]))


MAP = by_trec_eval(LISTS)


def checked(lists, truth=TRUTH, **options):
    return tolok.evaluate(truth, lists, **{"require": "map >= 0.01"} | options)


def voided_by(result):
    assert result.verdict == "invalid"
    return next(each for each in result.findings if each.invalidates)


def records(table, item="id", value="score"):
    lists = nested(table, "score")
    return {
        user: [{item: key, value: each} for key, each in own.items()][::-1] for user, own in lists.items()
    }


@pytest.mark.parametrize("name", ["distance", "_distance", "Distance", "dist", "cosine_distance", "l2"])
@pytest.mark.parametrize("is_named", [False, True])
def test_a_distance_is_read_lowest_first(name, is_named):
    result = tolok.evaluate(
        TRUTH, DISTANCES.rename({"score": name}), **{"score_col": name} if is_named else {}
    )
    assert result["map"].value == MAP
    assert "the lowest comes first" in " ".join(result.notes)


def test_a_similarity_is_a_score_and_a_distance_beside_it_a_feature():
    both = LISTS.with_columns(distance=pl.col("score"))
    assert checked(both)["map"].value == checked(both.rename({"score": "similarity"}))["map"].value == MAP
    with pytest.raises(tolok.InputError, match="could mean 'score' or 'distance'"):
        checked(both, lower_is_better=True)


def test_lower_is_better_holds_in_every_form(tmp_path):
    run = DISTANCES.select("user", q=pl.lit("Q0"), item="item", rank=0, score="score", tag=pl.lit("faiss"))
    run.write_csv(tmp_path / "run.txt", separator=" ", include_header=False)
    cells = DISTANCES.group_by("user").agg(items="item", scores="score")
    ranks = LISTS.select("user", "item", rank=pl.col("score").rank(descending=True).over("user"))
    for lists in (
        DISTANCES,
        nested(DISTANCES, "score"),
        records(DISTANCES),
        cells,
        ranks,
        tmp_path / "run.txt",
    ):
        assert checked(lists, lower_is_better=True)["map"].value == MAP
    assert checked(cells.rename({"items": "ids", "scores": "distances"}))["map"].value == MAP
    matrix = tolok.evaluate([[1], [0]], score=[[0.9, 0.1, 0.5]] * 2, task="ranking", lower_is_better=True)
    assert matrix["mrr"].value == pytest.approx((1 + 1 / 3) / 2)


@pytest.mark.parametrize("step", [1, -1])
def test_a_model_and_its_baseline_each_keep_their_direction(step):
    model, baseline = [LISTS, DISTANCES.rename({"score": "distance"})][::step]
    (comparison,) = tolok.evaluate(TRUTH, model, baseline=baseline, metrics="map").comparisons
    assert comparison.before == comparison.after == MAP


@pytest.mark.parametrize("form", ["table", "records"])
def test_distances_keep_their_direction_in_a_saved_tally(tmp_path, form):
    evaluator = tolok.Evaluator(metrics="map")
    for half in pl.col("user") < 100, pl.col("user") >= 100:
        lists = DISTANCES.filter(half)
        lists = records(lists, value="distance") if form == "records" else lists.rename({"score": "distance"})
        evaluator.update(TRUTH.filter(half), lists)
    evaluator.save(tmp_path / "a.tally")
    assert tolok.Evaluator.load(tmp_path / "a.tally").result()["map"].value == MAP


@pytest.mark.parametrize("form", ["dict", "json", "jsonl", "array", "parquet", "pandas", "csv", "rows"])
@pytest.mark.parametrize("column", ["results", "hits"])
def test_lists_of_records(tmp_path, form, column):
    given, path = records(LISTS), tmp_path / f"run.{form.replace('array', 'json')}"
    rows = [{"query_id": user, column: own} for user, own in given.items()]
    if form in ("json", "array"):
        path.write_text(json.dumps(given if form == "json" else rows))
    elif form == "jsonl":
        path.write_text("\n".join(map(json.dumps, rows)))
    elif form == "parquet":
        pl.DataFrame(rows).write_parquet(path)
    elif form == "csv":
        pd.DataFrame(rows).to_csv(path, index=False)
    lists = {"dict": given, "pandas": pd.DataFrame(rows), "rows": rows}.get(form, path)
    result = tolok.evaluate(TRUTH.with_columns(relevance=1), lists)
    assert result["map"].value == MAP
    assert "item 'id'; score 'score'" in " ".join(result.notes)


def test_records_by_position_and_with_other_fields():
    found = [[{"corpus_id": 4, "score": 0, "meta": {"a": 1}}, {"corpus_id": 7, "score": 0.5}], []]
    assert tolok.evaluate([{7}, {1}], found, metrics="mrr")["mrr"].value == 1 / 2
    truth = {"q": [{"id": "a", "relevance": 0}, {"id": "b", "relevance": 2}]}
    assert tolok.evaluate(truth, {"q": [{"id": "a"}, {"id": "b"}]})["mrr"].value == 1 / 2
    lists = {"q": [{"id": 1, "url": "a", "ce": 0.1}, {"id": 2, "url": "b", "ce": 0.2}]}
    assert (
        tolok.evaluate({"user": ["q"], "item": ["b"]}, lists, item_col="url", score_col="ce")["mrr"].value
        == 1
    )


@pytest.mark.parametrize(
    ("lists", "message"),
    [
        ([{"url": "a", "score": 1}], "--item-col"),
        ([{"id": "a", "score": 1}, {"id": "b"}], r"pred\['q'\].*score"),
        ([{"id": "a", "score": 1}, {"score": 2}], r"pred\['q'\].*id"),
        ([{"id": "a", "score": 1}, "b"], "mixes"),
    ],
)
def test_records_that_cannot_be_read(lists, message):
    with pytest.raises(tolok.InputError, match=message):
        tolok.evaluate({"q": ["a"], "p": ["a"]}, {"q": lists, "p": []})


@pytest.mark.parametrize("sign", [1, -1])
def test_chunks_of_a_document_count_at_their_best_place(sign):
    chunks = pl.concat([LISTS.with_columns(pl.col("score") - lower) for lower in (0.7, 0, 0.2)])
    chunks = chunks.with_columns(pl.col("score") * sign)
    with pytest.raises(tolok.InputError, match="--duplicates first"):
        checked(chunks)
    result = checked(chunks, duplicates="first", lower_is_better=sign < 0)
    assert result["map"].value == MAP
    assert "4,000 repeats" in " ".join(result.notes)
    assert tolok.evaluate({"q": ["b"]}, {"q": ["a", "a", "b", "a"]}, duplicates="first")["mrr"].value == 1 / 2


@pytest.mark.parametrize(
    ("lists", "options", "advice"),
    [
        (DISTANCES, {}, "give --lower-is-better"),
        (LISTS, {"lower_is_better": True}, "leave out --lower-is-better"),
        (LISTS.rename({"score": "distance"}), {}, "call their column score"),
        (LISTS.select("user", "item", rank=pl.col("score").rank().over("user")), {}, "--score-col"),
        ({user: list(own)[::-1] for user, own in nested(LISTS, "score").items()}, {}, "reverse them"),
    ],
)
def test_lists_that_are_upside_down_give_no_verdict(lists, options, advice):
    finding = voided_by(checked(lists, **options))
    assert finding.code == "inverted_scores" and advice in finding.advice


def test_graded_candidates_that_are_upside_down():
    grades = np.random.default_rng(0).integers(1, 6, 200)
    table = {"query": np.arange(200) // 10, "rating": grades, "score": -grades + np.cos(np.arange(200)) * 2}
    assert voided_by(tolok.evaluate(data=table, require="ndcg >= 0.5")).code == "inverted_scores"


@pytest.mark.parametrize("column", ["user", "item"])
@pytest.mark.parametrize(("step", "way"), [(1, "lower"), (-1, "higher")])
def test_ids_off_by_one_give_no_verdict(column, step, way):
    finding = voided_by(checked(LISTS.with_columns(pl.col(column) + step)))
    assert finding.code == "similar_ids" and f"each {column} id were one {way}" in finding.message


def test_ids_of_which_some_are_spelt_differently():
    def titled(table, mark):
        return table.with_columns(
            item=pl.format(
                "page{}{}", pl.when(pl.col("item") % 2 == 0).then(pl.lit(mark)).otherwise(pl.lit("")), "item"
            )
        )

    assert "punctuation" in voided_by(checked(titled(LISTS, "_"), titled(TRUTH, " "))).message


def test_lists_for_other_users_give_no_verdict():
    assert voided_by(checked(LISTS.with_columns(pl.col("user") * 50))).code == "missing_queries"


@pytest.mark.parametrize(
    "columns",
    [
        "customer_id,truth,pred",
        "customer_id,truth,score",
        "customer_id,truth,pred,score",
        "customer_id,churned,score",
        "customer_id,product,truth,score",
        "customer_id,actual,predicted",
        "id,truth,prediction",
        "truth,score",
    ],
)
@pytest.mark.parametrize(
    "line", ["eval t.csv --metric precision@300", "check t.csv --require 'precision@300 >= 0.1%'"]
)
def test_a_churn_table_is_no_ranking(cli, columns, line):
    rows = np.arange(40)
    words = np.array(["will stay", "will leave"])
    table = dict.fromkeys(["customer_id", "id"], rows) | dict.fromkeys(
        ["truth", "churned", "product"], rows % 2
    )
    table |= {"pred": rows // 3 % 2, "score": rows / 40, "prediction": rows / 40}
    table |= {"actual": words[rows % 2], "predicted": words[rows // 3 % 2]}
    ran = cli(line, {"t.csv": pl.DataFrame(table).select(columns.split(",")).write_csv()})
    assert ran.status == 2 and "precision@top=K" in ran.err


@pytest.mark.parametrize(
    ("model", "baseline", "options"),
    [
        (LISTS, DISTANCES, {}),
        (DISTANCES, LISTS, {"lower_is_better": True}),
        (DISTANCES.rename({"score": "distance"}), LISTS, {"lower_is_better": True}),
        (LISTS, LISTS.with_columns(pl.col("item") + 1), {}),
    ],
)
def test_a_misread_baseline_is_not_beaten(model, baseline, options):
    assert checked(model, baseline=baseline, require="map > baseline", **options).verdict == "invalid"


def test_lists_of_one_item_are_scored_on_request():
    table = {"user": range(20), "truth": list("abcde") * 4, "pred": list("abcdd") * 4}
    with pytest.raises(tolok.InputError, match="--task ranking"):
        tolok.evaluate(data=table, metrics="hit_rate@1")
    assert tolok.evaluate(data=table, metrics="hit_rate@1", task="ranking")["hit_rate@1"].value == 0.8
