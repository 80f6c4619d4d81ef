"""One answer through every door: arrays, a file, a folder, batches, saved tallies and a cluster."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import dask
import dask.dataframe as dd
import numpy as np
import polars as pl
import pytest

import tolok
from tests.samples import ROW_TASKS, TASKS, sample
from tests.scale.tables import assert_same, box_tables, ranking_tables, scored_rows, write_parts

SIZE = 600
TABULAR = [task for task in TASKS if task != "segmentation"]  # label maps come in no table


def row_table(task, skill):
    cases, rng = sample(task, SIZE, 2, skill).cases, np.random.default_rng(5)
    columns = {"id": [f"case {at}" for at in range(SIZE)], "truth": cases["truth"]}
    if task == "multilabel":
        columns["truth"] = [str([f"l{at}" for at in np.flatnonzero(row)]) for row in cases["truth"]]
        columns["pred"] = [str([f"l{at}" for at in np.flatnonzero(row > 0.5)]) for row in cases["score"]]
    elif task == "spans":
        columns |= {role: list(map(" ".join, cases[role])) for role in ("truth", "pred")}
    elif task == "multiclass":
        columns |= {f"p_{at}": each for at, each in enumerate(cases["score"].T)}
    else:
        columns |= {role: cases[role] for role in ("pred", "score") if role in cases}
    beside = {
        "site": rng.choice(["a", "b"], SIZE),
        "unit": np.arange(SIZE) // 3,
        "w": rng.uniform(1, 2, SIZE),
    }
    return [pl.DataFrame(columns | beside)]


def graded_table():
    """Three samples of each question."""
    rng, question = np.random.default_rng(5), np.arange(SIZE) // 3
    beside = {"site": np.array(["a", "b"])[question % 2], "unit": question // 4, "w": 1 + question % 3}
    return [pl.DataFrame({"id": question, "grade": rng.random(SIZE) < 0.8, **beside})]


def case_tables(task):
    if task == "graded":
        return graded_table()
    truth, pred = ranking_tables() if task == "ranking" else box_tables()
    key, site = ("user", "plan") if task == "ranking" else ("image", "camera")
    unit = pl.col(key).rank("dense") // 2
    return [truth.rename({site: "site"}).with_columns(unit=unit, w=1 + unit % 2), pred]


def cut(tables, parts):
    """Each part has the whole of its users or images."""
    key = tables[0].columns[0]
    names = np.array_split(tables[0][key].unique(maintain_order=True).to_numpy(), parts)
    return [[table.filter(pl.col(key).is_in(own.tolist())) for table in tables] for own in names]


def arguments(sides):
    return {"data": sides[0]} if len(sides) == 1 else dict(zip(("truth", "pred"), sides, strict=True))


def by_folder(tables, folder, options):
    sides = [write_parts(each, folder / f"side{at}", "parquet") for at, each in enumerate(tables)]
    return tolok.evaluate(**arguments(sides), **options)


def by_file(tables, folder, options):
    paths = [folder / f"side{at}.csv" for at in range(len(tables))]
    for table, path in zip(tables, paths, strict=True):
        table.write_csv(path)
    return tolok.evaluate(**arguments(paths), **options)


def by_batches(tables, folder, options):
    running = tolok.Evaluator(**options)
    for part in cut(tables, 5):
        running.update(**arguments(part))
    return pickle.loads(pickle.dumps(running)).result()


def by_tallies(tables, folder, options):
    for at, part in enumerate(cut(tables, 3)):
        tolok.evaluate(**arguments(part), **options, save_tally=folder / f"{at}.tally")
    return tolok.evaluate(data=folder / "*.tally", **options)


def by_cluster(tables, folder, options):
    with dask.config.set(scheduler="synchronous"):
        frames = [dd.from_pandas(each.to_pandas(), npartitions=3) for each in tables]
        return tolok.evaluate(**arguments(frames), **options)


DOORS = [by_file, by_folder, by_batches, by_tallies, by_cluster]
TARGETS = {
    "binary": "brier <= 0.9",
    "multiclass": "log_loss <= 9",
    "multilabel": "micro_f1 >= 0.01",
    "regression": "median_ae <= 9000",
    "ranking": "ndcg@5 >= 0.3",
    "detection": "map >= 0.2",
    "graded": "pass@2 >= 50%",
    "spans": "micro_f1 >= 0.5",
}
SETTINGS = {
    "plain": {},
    "weights": {"weight_col": "w", "by": "site"},
    "groups": {"group_col": "unit", "by": "site"},
}


def assert_one_answer(found, expected):
    assert_same(found.to_dict(), expected.to_dict())
    assert [(each.code, each.severity) for each in found.findings] == [
        (each.code, each.severity) for each in expected.findings
    ]


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize(
    ("task", "skill"),
    [(task, 2) for task in TABULAR] + [(task, 0.001) for task in ROW_TASKS],
)
def test_every_task_through_every_door(task, skill, settings, door, tmp_path, no_rows_kept):
    tables = case_tables(task) if task in ("ranking", "detection", "graded") else row_table(task, skill)
    options = {"require": TARGETS[task], **SETTINGS[settings]}
    if task == "detection":
        options.pop("weight_col", None)
    if task == "graded":
        options["grade_col"] = "grade"
    if skill < 1:  # then nothing but the target's metric is tallied
        options["metrics"] = TARGETS[task].split()[0]
    expected = tolok.evaluate(**arguments(tables), **options)
    assert (expected.verdict == "invalid") == (skill < 1)
    assert_one_answer(door(tables, tmp_path, options), expected)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("fault", ["one wild error", "another unit"])
def test_the_audit_of_a_regressor(fault, door, tmp_path, no_rows_kept):
    (table,) = row_table("regression", 4)
    wild = pl.when(pl.int_range(SIZE) == 7).then(1e5).otherwise("pred")
    table = table.with_columns(pred=wild if fault == "one wild error" else pl.col("pred").log())
    expected = tolok.evaluate(data=table, require="median_ae <= 100")
    assert expected.verdict == ("pass" if fault == "one wild error" else "invalid")
    assert_one_answer(door([table], tmp_path, {"require": "median_ae <= 100"}), expected)


@pytest.mark.parametrize("door", DOORS)
@pytest.mark.parametrize("shared", ["ids", "groups", "nothing"])
def test_a_leak_shows_through_every_door(shared, door, tmp_path, no_rows_kept):
    (table,) = row_table("binary", 2)
    table = table.select("id", "truth", "score", "unit")
    train = pl.DataFrame(
        {"id": ["x", "case 5" if shared == "ids" else "y"], "unit": [-1, 4 if shared == "groups" else -2]}
    )
    result = door([table], tmp_path, {"require": "recall >= 50%", "group_col": "unit", "train": train})
    assert result.verdict == ("pass" if shared == "nothing" else "invalid")


def test_a_check_that_a_tally_cannot_make_is_refused(tmp_path):
    table = scored_rows().select("truth", "score", "site")
    tolok.evaluate(data=table, save_tally=tmp_path / "a.tally")
    for option in "train", "reference":
        with pytest.raises(tolok.InputError, match=f"--{option} cannot be checked"):
            tolok.evaluate(data=tmp_path / "a.tally", **{option: table})


def test_row_numbers_do_not_clear_a_tally(tmp_path):
    table = scored_rows().with_columns(id=pl.int_range(900))
    tolok.evaluate(data=table, save_tally=tmp_path / "a.tally")
    with pytest.raises(tolok.InputError, match="--train cannot be checked"):
        tolok.evaluate(data=tmp_path / "a.tally", train=table)


LATE = {  # the first 400 rows cannot be read without the last
    "decimal commas": ("truth\tpred", "1.250\t1.200", "1.250,5\t1.200,25", {"task": "regression"}),
    "thousands": ("truth\tpred", "1,250\t1,200", "1250.5\t1200.25", {"task": "regression"}),
    "day first": ("truth\tpred\tday", "1\t1\t01/02/2024", "0\t1\t25/03/2024", {"by": "day:month"}),
    "a class None": ("truth\tpred", "Mild\tNone", "None\tMild", {}),
    "only None": ("truth\tpred", "None\tNone", "Mild\tNone", {}),
}


@pytest.mark.parametrize("cluster", [False, True])
@pytest.mark.parametrize(("header", "early", "late", "options"), LATE.values(), ids=LATE)
def test_a_column_is_settled_once(header, early, late, options, cluster, tmp_path, request):
    path = tmp_path / "rows.tsv"
    path.write_text("\n".join([header, *[early] * 400, late, late]))
    expected = tolok.evaluate(data=path, **options)
    request.getfixturevalue("no_rows_kept")
    request.getfixturevalue("monkeypatch").setattr("tolok.scale.choice.SMALL_TEXT", 0)
    if cluster:
        frame = dd.from_pandas(
            pl.read_csv(path, separator="\t", infer_schema=False).to_pandas(), npartitions=3
        )
    with dask.config.set(scheduler="synchronous"):
        found = tolok.evaluate(data=frame if cluster else path, **options)
    assert found.record.tallied
    assert_one_answer(found, expected)


def test_tallies_that_were_read_differently_do_not_merge(tmp_path):
    for name, row in ("a", "1.250\t1.200"), ("b", "1.250,5\t1.200,25"):
        (tmp_path / f"{name}.tsv").write_text(f"truth\tpred\n{row}\n{row}")
        tolok.evaluate(
            data=tmp_path / f"{name}.tsv", task="regression", save_tally=tmp_path / f"{name}.tally"
        )
    with pytest.raises(tolok.InputError, match="decimal comma"):
        tolok.evaluate(data=tmp_path / "*.tally")


def test_a_repeated_id_is_found_among_millions(no_rows_kept):
    running, labels = tolok.Evaluator(metrics="accuracy"), np.arange(3_000_000) % 2
    for start in 0, 2_999_999:
        running.update(labels, labels, id=np.arange(start, start + 3_000_000))
    with pytest.raises(tolok.InputError, match="'2999999' is in two parts"):
        running.result()


@pytest.mark.parametrize("tallied", [False, True])
def test_one_evaluator_takes_batches_from_several_threads(tallied, request):
    if tallied:
        request.getfixturevalue("no_rows_kept")
    cases, running = sample("regression", 8000).cases, tolok.Evaluator(metrics="mae")
    with ThreadPoolExecutor(4) as pool:
        batches = zip(*(np.split(each, 400) for each in (cases["truth"], cases["pred"])), strict=True)
        list(pool.map(lambda batch: running.update(*batch), batches))
    assert running.result().n == 8000
    assert running.result()["mae"].value == pytest.approx(np.abs(cases["pred"] - cases["truth"]).mean())
