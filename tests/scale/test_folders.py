"""Every file of a folder is read, named in a note, or refused."""

import bz2
import gzip
import json

import dask
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tolok
from tests.scale.tables import (
    assert_same,
    predicted_rows,
    ranking_tables,
    scored_rows,
    shuffled,
    write_parts,
)
from tolok.api.arguments import prepare
from tolok.io.readers.folders import find_files
from tolok.scale.cluster import on_cluster

WRITERS = {
    "b.txt": pl.DataFrame.write_csv,
    "b.json": pl.DataFrame.write_json,
    "b.jsonl": pl.DataFrame.write_ndjson,
    "b.parquet.gzip": pl.DataFrame.write_parquet,
    "000000_0": pl.DataFrame.write_parquet,
    "deep/er/b.dat": lambda rows, path: rows.write_csv(path, separator="\x01"),
    "b.xlsx": pl.DataFrame.write_excel,
    "b.arrow": pl.DataFrame.write_ipc,
}


@pytest.fixture(params=["loaded", "streamed"])
def either_way(request):
    if request.param == "streamed":
        request.getfixturevalue("no_rows_kept")


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def labels(errors, size=300, seed=0):
    truth = np.random.default_rng(seed).permutation(size) % 2
    wrong = np.concatenate([np.flatnonzero(truth == each)[: errors // 2] for each in (0, 1)])
    return pl.DataFrame({"truth": truth, "pred": np.where(np.isin(np.arange(size), wrong), 1 - truth, truth)})


def refusal(data, **options):
    with pytest.raises(tolok.InputError) as caught:
        tolok.evaluate(data=data, **options)
    return str(caught.value)


@pytest.mark.parametrize("name", WRITERS)
def test_a_shard_is_read_whatever_its_name(name, either_way, tmp_path):
    labels(0).write_csv(tmp_path / "a.csv")
    WRITERS[name](labels(150), made(tmp_path / name))
    result = tolok.evaluate(data=tmp_path)
    assert result.to_dict()["metrics"]["accuracy"]["value"] == 0.75
    assert "2 files are read" in result.notes[0]


@pytest.mark.parametrize("suffix", ["txt", "json"])
def test_a_folder_of_text_or_json_alone_is_not_taken_for_boxes(suffix, tmp_path):
    for name, errors in ("a", 0), ("b", 150):
        WRITERS[f"b.{suffix}"](labels(errors), tmp_path / f"{name}.{suffix}")
    assert tolok.evaluate(data=tmp_path).to_dict()["metrics"]["accuracy"]["value"] == 0.75


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("b.csv.bz2", bz2.compress(b"truth,pred\n1,0\n")),
        ("b.orc", b"ORC\x11\x00\x00"),
        ("headless.csv", b"1,0\n1,0\n"),
        ("one-line.csv", b"cat,dog\n"),
        ("metrics.json", b'{"accuracy": 0.9}'),
        ("scores.csv", b"truth,score\n1,0.5\n"),
        ("_more.csv", b"truth,pred\n1,0\n"),
        (".old/more.csv", b"truth,pred\n1,0\n"),
        ("_temporary/0/part-9.csv", b"truth,pred\n1,0\n"),
        ("b.csv.crdownload", b"truth,pred\n1,0\n"),
    ],
)
def test_any_other_file_is_refused_by_name(name, content, either_way, tmp_path):
    made(write_parts(labels(20), tmp_path) / name).write_bytes(content)
    assert str(tmp_path / name) in refusal(tmp_path)


def test_links_are_followed_once(tmp_path):
    folder = write_parts(labels(20), tmp_path / "rows")
    (folder / "more").symlink_to(write_parts(labels(40, seed=1), tmp_path / "other"))
    assert tolok.evaluate(data=folder).n == 600
    for target, cause in (
        (folder, "links back"),
        (tmp_path / "other", "one file"),
        (tmp_path / "gone", "broken"),
    ):
        (folder / "link").symlink_to(target)
        assert cause in refusal(folder)
        (folder / "link").unlink()


def test_litter_and_empty_parts_are_no_rows(either_way, tmp_path):
    write_parts(labels(20), tmp_path)
    for name, content in {
        "a.parquet": b"",
        "b.csv.gz": gzip.compress(b"", mtime=0),
        "c.json": b"[]\n",
        "0.csv": b"truth,pred\n",
        "README.md": b"# Rows",
        "._part-0.csv": b"\0\5",
        "Thumbs.db": b"\0",
    }.items():
        (tmp_path / name).write_bytes(content)
    for data in tmp_path, tmp_path / "*", sorted(tmp_path.iterdir()):
        result = tolok.evaluate(data=data)
        assert result.n == 300
        assert all(each in result.notes[0] for each in ("5 files are read", "a.parquet", "README.md"))


@pytest.mark.parametrize("role", ["truth", "baseline", "train", "reference"])
def test_each_role_says_how_many_files_it_read(role, tmp_path):
    rows = scored_rows()
    folder = write_parts(rows if role in ("truth", "baseline") else scored_rows(seed=1), tmp_path / "rows")
    (folder / "part-3.csv").rename(folder / "part-3.txt")
    given = {"pred": rows.drop("truth")} if role == "truth" else {"data": rows}
    assert any("rows: 4 files are read" in note for note in tolok.evaluate(**given, **{role: folder}).notes)
    pl.read_csv(folder / "part-0.csv").reverse().write_parquet(folder / "again.parquet")
    with pytest.raises(tolok.InputError, match="hold the same cases"):
        tolok.evaluate(**given, **{role: folder})


@pytest.mark.parametrize(
    ("marker", "kind"),
    [
        ("_delta_log/00000000000000000000.json", "Delta Lake"),
        ("metadata/00001-3fa1f7d0-b467-4926-ac95-7b6b55c65e4a.metadata.json", "Iceberg"),
        ("metadata/v2.metadata.json", "Iceberg"),
        (".hoodie/hoodie.properties", "Hudi"),
    ],
)
@pytest.mark.parametrize("given", ["", "table", "table/data", "table/data/*.parquet", "**/*.parquet"])
def test_a_table_with_a_log_is_refused_by_its_format(marker, kind, given, tmp_path):
    write_parts(labels(20), tmp_path / "table/data", "parquet")
    made(tmp_path / "table" / marker).write_text("{}")
    assert kind in refusal(tmp_path / given)


def test_a_file_that_a_commit_replaced_is_refused(tmp_path):
    (write_parts(labels(20), tmp_path) / "_committed_7").write_text('{"added":[],"removed":["part-1.csv"]}')
    assert "part-1.csv was replaced" in refusal(tmp_path)


def partitioned(folder):
    for name, errors in ("a%2Fb", 0), ("c d", 30), ("__HIVE_DEFAULT_PARTITION__", 60):
        labels(errors).write_parquet(made(folder / f"country={name}" / "000000_0"))
    return {"a/b": 1, "c d": 0.9, "(missing)": 0.8}


def test_partitions_are_columns(either_way, tmp_path):
    expected = partitioned(folder := tmp_path / "lr=0.1")
    for data in folder, folder / "*" / "*", sorted(folder.iterdir()):
        slices = tolok.evaluate(data=data, by="country", metrics="accuracy").to_dict()["slices"]
        assert {each["value"]: each["metrics"]["accuracy"]["value"] for each in slices} == expected
    assert "no column 'lr'" in refusal(folder, by="lr")


def test_workers_read_partitions_and_find_copies(tmp_path):
    expected = partitioned(tmp_path)
    inputs, chosen, _ = prepare(None, None, {"data": tmp_path, "by": "country"})

    def tallied():
        with on_cluster(inputs, {"pred": find_files([str(tmp_path)])}, chosen) as cluster:
            return cluster.tallied({})

    with dask.config.set(scheduler="sync"):
        assert tallied().cuts["country"].slices.keys() == {*expected}
        labels(60).write_csv(tmp_path / "again.csv")
        with pytest.raises(tolok.InputError, match="hold the same cases"):
            tallied()


def test_a_partition_may_name_the_user(tmp_path):
    truth, lists = ranking_tables()
    for (user,), rows in lists.partition_by("user", as_dict=True, include_key=False).items():
        rows.write_csv(made(tmp_path / f"user={user}" / "part-0.txt"))
    assert_same(tolok.evaluate(truth, tmp_path).to_dict(), tolok.evaluate(truth, lists).to_dict())


@pytest.mark.parametrize("suffix", ["json", "parquet"])
def test_sparks_vectors_are_scores(suffix, either_way, tmp_path):
    rows = scored_rows(size=61).with_columns(pl.col("score").round(1).replace(0.9, 1.0))
    records = [
        {"label": float(truth), "probability": {"type": 1, "values": [1 - score, score]}}
        if score < 1
        else {"label": float(truth), "probability": {"type": 0, "size": 2, "indices": [1], "values": [1.0]}}
        for truth, score in rows["truth", "score"].rows()
    ]
    for at, part in enumerate([records[:30], records[30:60], records[60:]]):
        path = tmp_path / f"part-0000{at}-c000.{suffix}"
        if suffix == "json":
            path.write_text("".join(json.dumps(each) + "\n" for each in part))
        else:
            pl.DataFrame(part).write_parquet(path)
    found, expected = (tolok.evaluate(data=each, metrics=["roc_auc", "brier"]) for each in (tmp_path, rows))
    assert_same(found.to_dict(), expected.to_dict())


COPIES = {
    "reordered": lambda rows, folder: shuffled(rows).write_csv(folder / "part-1.csv"),
    "columns turned": lambda rows, folder: shuffled(rows)[:, ::-1].write_parquet(folder / "final.parquet"),
    "by pandas": lambda rows, folder: rows.to_pandas().to_json(folder / "export.json", orient="records"),
    "with an index": lambda rows, folder: shuffled(rows).to_pandas().to_csv(folder / "z.csv"),
    "rounded": lambda rows, folder: rows.to_pandas().round(2).to_csv(folder / "z.tsv", sep="\t"),
    "narrow": lambda rows, folder: rows.cast({pl.Float64: pl.Float32}).write_parquet(folder / "z.parquet"),
    "in parts": lambda rows, folder: write_parts(shuffled(rows), folder / "parts", "parquet"),
    "an excerpt": lambda rows, folder: rows[:40].write_csv(folder / "sample.csv"),
}


@pytest.mark.parametrize("copy", COPIES)
@pytest.mark.parametrize("rows", [predicted_rows(300), scored_rows(300).drop("id")], ids=["values", "scores"])
def test_rows_saved_twice_are_refused(rows, copy, either_way, tmp_path):
    rows.write_csv(tmp_path / "part-0.csv")
    COPIES[copy](rows, tmp_path)
    assert "count them twice" in refusal(tmp_path)


@pytest.mark.parametrize(
    ("first", "second", "reorder", "errors"),
    [
        ("p.csv", "p.parquet", True, 2),
        ("part-0.csv", "part-1.csv", False, 2),
        ("p.csv", "sorted.csv", True, 24),
    ],
)
def test_plain_labels_are_a_copy_by_their_name_order_or_counts(first, second, reorder, errors, tmp_path):
    rows = labels(errors)
    rows.write_csv(tmp_path / first)
    getattr(shuffled(rows) if reorder else rows, f"write_{second.split('.')[1]}")(tmp_path / second)
    assert "hold the same cases" in refusal(tmp_path)


def test_a_shuffled_copy_of_named_labels_is_refused(tmp_path):
    rows = labels(24).with_columns(image=pl.format("img{}.png", pl.int_range(300)))
    rows.write_csv(tmp_path / "part-0.csv")
    shuffled(rows).write_csv(tmp_path / "part-1.csv")
    assert "hold the same cases" in refusal(tmp_path)


def test_a_copy_of_lists_of_labels_is_refused(tmp_path):
    rows = labels(100).select(pl.format("['tag{}', 'x']", name).alias(name) for name in ("truth", "pred"))
    for name in "part-0.csv", "part-1.csv":
        rows.write_csv(tmp_path / name)
    assert "hold the same cases" in refusal(tmp_path)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_copy_among_the_parts_of_one_large_write_is_refused(suffix, monkeypatch, tmp_path):
    monkeypatch.setattr("tolok.scale.copies.MOST_BYTES_COMPARED", 0)
    write_parts(predicted_rows(), tmp_path, suffix)
    (tmp_path / f"part-9.{suffix}").write_bytes((tmp_path / f"part-1.{suffix}").read_bytes())
    assert "hold the same cases" in refusal(tmp_path)


def test_a_copy_is_found_from_a_sample_of_large_files(monkeypatch, no_rows_kept, tmp_path):
    monkeypatch.setattr("tolok.scale.fingerprints.MOST_KEPT", 0)
    monkeypatch.setattr("tolok.scale.together.BATCH_ROWS", 700)
    rows = predicted_rows(4000)
    write_parts(rows, tmp_path / "csv", parts=2)
    write_parts(shuffled(rows), tmp_path / "parquet", "parquet", parts=3)
    assert "hold the same cases" in refusal(tmp_path)


@settings(max_examples=20)
@given(st.integers(4, 300), st.integers(0, 12), st.integers(0, 99))
def test_honest_parts_may_have_the_same_counts(tmp_path_factory, size, errors, seed):
    folder = tmp_path_factory.mktemp("parts")
    for at in range(3):
        labels(errors, size, seed + at).write_csv(folder / f"part-{at}.csv")
    assert tolok.evaluate(data=folder, intervals=False).n == 3 * size


@pytest.mark.parametrize("wrong", ["patient < 3", "visit = 0"])
def test_parts_in_one_regular_pattern_are_no_copies(wrong, tmp_path):
    rows = pl.DataFrame(
        {"patient": np.arange(200) // 10, "visit": np.arange(200) % 10, "truth": [0, 1] * 100}
    )
    rows = rows.with_columns(pred=(pl.col("truth") + pl.sql_expr(wrong)) % 2).drop("visit")
    rows.write_csv(tmp_path / "0.csv")
    rows.cast({"patient": float}).write_csv(tmp_path / "1.csv")
    assert tolok.evaluate(data=tmp_path).n == 400


@pytest.mark.parametrize("second", ["csv", "parquet"])
def test_7_and_7_point_0_are_one_key(second, either_way, tmp_path):
    rows = scored_rows().drop("id").with_columns(store=pl.col("patient") % 3)
    rows[:450].write_csv(tmp_path / "a.csv")
    getattr(rows[450:].cast({pl.Int64: pl.Float64}), f"write_{second}")(tmp_path / f"b.{second}")
    found, expected = (tolok.evaluate(data=each, group="patient", by="store") for each in (tmp_path, rows))
    assert_same(found.to_dict(), expected.to_dict())
    assert any(f"the {rows['patient'].n_unique()} groups" in note for note in found.notes)


def test_7_and_7_point_0_are_one_id(either_way, tmp_path):
    labels(0).with_row_index("id", 7).write_csv(tmp_path / "a.csv")
    labels(2, 8).with_row_index("id").cast(pl.Float64).write_csv(tmp_path / "b.csv")
    assert "'7" in refusal(tmp_path, require="accuracy >= 0.5")
