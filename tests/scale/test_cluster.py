"""Against a real scheduler and two workers, on this machine's loopback address."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import tolok
from tests.scale.tables import (
    assert_same,
    assert_same_comparison,
    box_tables,
    predicted_rows,
    ranking_tables,
    scored_rows,
    shuffled,
    two_models,
    write_parts,
)
from tolok.scale import cluster as cluster_module

distributed = pytest.importorskip("distributed")
dd = pytest.importorskip("dask.dataframe")

pytestmark = pytest.mark.xdist_group("cluster")
DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, *arguments):
        command = [*DASK, *arguments, *LOCAL, "--scheduler-file", str(self.folder / "scheduler.json")]
        self.processes.append(subprocess.Popen(command, cwd=self.folder, stderr=subprocess.DEVNULL))

    def start_worker(self):
        self.start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", str(self.folder))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    try:
        cluster.start("scheduler", "--port", "0")
        cluster.start_worker()
        cluster.start_worker()
        where = str(cluster.folder / "scheduler.json")
        until(lambda: os.path.exists(where))
        with distributed.Client(scheduler_file=where, set_as_default=False) as cluster.client:
            cluster.client.wait_for_workers(2, timeout=120)
            cluster.address = cluster.client.scheduler.address
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


def until(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


def on_both(cluster, *arguments, **options):
    result = tolok.evaluate(*arguments, scheduler=cluster.address, **options)
    assert_same(result.to_dict(), tolok.evaluate(*arguments, **options).to_dict())
    return result


def test_classification_with_slices_groups_and_a_target(cluster, tmp_path, tolok_json):
    folder = write_parts(scored_rows().sort("truth"), tmp_path / "rows", parts=11)
    options = ["check", folder, "--by", "site", "--group-col", "patient", "--require", "roc_auc >= 0.8"]
    status, found = tolok_json(*options, "--scheduler", cluster.address)
    assert status == 0
    assert_same(found, tolok_json(*options)[1])


def test_no_row_or_id_reaches_the_client(cluster, tmp_path):
    result = on_both(cluster, data=write_parts(scored_rows(), tmp_path, "parquet"), metrics="f1")
    assert result.record.tallied
    with pytest.raises(tolok.InputError, match="needs the rows"):
        result["roc_auc"]


def test_regression_in_spans_of_one_parquet_file(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster_module, "WORTH_SPLITTING", 0)
    monkeypatch.setattr(cluster_module, "SPAN_ROWS", 2100)
    predicted_rows(9000).write_parquet(tmp_path / "all.parquet")
    on_both(cluster, data=tmp_path / "all.parquet", by="site", metrics=["r2", "median_ae", "mape"])


def test_two_tables_are_joined_by_id(cluster, tmp_path):
    rows = scored_rows()
    truth = write_parts(rows.drop("score"), tmp_path / "truth", parts=3)
    scores = write_parts(shuffled(rows.select("id", "score")), tmp_path / "scores", "parquet")
    on_both(cluster, truth, scores, by="site")
    (scores / "part-3.parquet").unlink()
    with pytest.raises(tolok.InputError, match=r"truth.part-\d.csv, line \d+, column 'id'.* has no row"):
        tolok.evaluate(truth, scores, scheduler=cluster.address)


@pytest.mark.parametrize("in_one_table", [False, True])
def test_a_baseline_is_compared(cluster, tmp_path, in_one_table):
    truth, new, old = two_models("binary")
    given = {
        "target": [{"require": "recall >= baseline - 20%", "per": "site"}],
        "metrics": ["roc_auc", "brier"],
    }
    if in_one_table:
        rows = truth.join(new, "id").join(old.rename({"score": "old"}), "id")
        given |= {"data": write_parts(rows, tmp_path), "baseline_col": "old"}
    else:
        tables = {"truth": truth, "pred": new, "baseline": old}
        given |= {role: write_parts(each, tmp_path / role, parts=3) for role, each in tables.items()}
    found = tolok.evaluate(**given, scheduler=cluster.address)
    assert found.record.tallied
    assert_same_comparison(found.to_dict(), tolok.evaluate(**given).to_dict())


def test_ranking_with_users_spread_over_partitions(cluster, tmp_path):
    truth, lists = (write_parts(each, tmp_path / str(at)) for at, each in enumerate(ranking_tables()))
    result = on_both(cluster, truth, lists, by="plan", metrics=["ndcg@5", "map", "hit_rate@3", "coverage@2"])
    assert "missing_queries" in [each.code for each in result.findings]


@pytest.mark.parametrize(
    "options",
    [
        {"by": "camera"},
        {"protocol": "voc", "metrics": ["map@0.6", "f1", "ap[cat]"]},
        {"class_agnostic": True, "metrics": ["map", "false_alarms_per_image"]},
    ],
)
def test_detection_with_images_spread_over_partitions(cluster, tmp_path, options):
    truth, found = (write_parts(each, tmp_path / str(at), parts=3) for at, each in enumerate(box_tables()))
    result = on_both(cluster, truth, found, **options)
    assert "map" in str(result)


def test_users_spelled_differently_are_not_scored_as_zero(cluster):
    truth, lists = ranking_tables()
    lists = lists.with_columns(pl.col("user").str.replace("u", "v"))
    frames = [dd.from_pandas(each.to_pandas(), npartitions=2) for each in (truth, lists)]
    with pytest.raises(tolok.InputError, match="No user is in both"):
        tolok.evaluate(*frames, scheduler=cluster.address)


def test_dask_frames(cluster):
    rows = scored_rows().to_pandas()
    frame = dd.from_pandas(rows, npartitions=5)
    expected = tolok.evaluate("truth", score="score", data=rows, by="site").to_dict()
    for scheduler in cluster.address, None:
        assert_same(
            tolok.evaluate("truth", score="score", data=frame, by="site", scheduler=scheduler).to_dict(),
            expected,
        )
    truth, lists = (each.to_pandas() for each in ranking_tables())
    found = tolok.evaluate(
        dd.from_pandas(truth, npartitions=2), dd.from_pandas(lists, npartitions=3), task="ranking"
    )
    assert_same(found.to_dict(), tolok.evaluate(truth, lists, task="ranking").to_dict())


def test_an_id_in_two_partitions_is_refused(cluster, tmp_path):
    rows = scored_rows()
    write_parts(pl.concat([rows, rows[5]]), tmp_path)
    with pytest.raises(tolok.InputError, match="'case-0-5' is in two parts"):
        tolok.evaluate(data=tmp_path, scheduler=cluster.address)


def test_a_corrupt_partition_is_named_and_nothing_comes_out(cluster, tmp_path, tolok_json):
    folder = write_parts(scored_rows(), tmp_path / "rows", "parquet")
    frame = dd.read_parquet(folder)
    broken = folder / "part-2.parquet"
    broken.write_bytes(broken.read_bytes()[:-300])
    report = tmp_path / "report.json"
    status, complaint = tolok_json(
        "check", folder, "--scheduler", cluster.address, "--require", "f1 >= 0.1", "--output", report
    )
    assert (status, report.exists()) == (2, False)
    assert "part-2.parquet" in complaint
    with pytest.raises(tolok.InputError, match="give Tolok its files"):
        tolok.evaluate(data=frame, scheduler=cluster.address)


def test_ctrl_c_leaves_no_output_and_no_work(cluster, tmp_path):
    folder = write_parts(scored_rows(), tmp_path / "rows")
    gate = distributed.Event("ctrl-c", cluster.client)
    busy = [
        cluster.client.submit(lambda: distributed.Event("ctrl-c").wait(90), workers=[worker], pure=False)
        for worker in cluster.client.nthreads()
    ]

    def tasks():
        return cluster.client.run_on_scheduler(
            lambda dask_scheduler: [str(key) for key in dask_scheduler.tasks]
        )

    outputs = ["--output", tmp_path / "report.json", "--save-tally", tmp_path / "all.tally"]
    program = (
        "import signal, tolok.cli; signal.signal(signal.SIGINT, signal.default_int_handler); tolok.cli.main()"
    )
    command = [sys.executable, "-c", program, "eval", folder, "--scheduler", cluster.address, *outputs]
    try:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            until(lambda: "plan_for" in str(tasks()))
            process.send_signal(signal.SIGINT)
            out, err = process.communicate(timeout=60)
    finally:
        gate.set()
        cluster.client.gather(busy)
    assert (process.returncode, out, b"Traceback" in err) == (130, b"", False)
    assert list(tmp_path.iterdir()) == [folder]
    until(lambda: "plan_for" not in str(tasks()))


@pytest.mark.parametrize("shuffles", [False, True])
def test_a_worker_killed_in_mid_run_changes_nothing(cluster, tmp_path, shuffles):
    rows, died = scored_rows().to_pandas(), str(tmp_path / "died")

    def fatal_once(partition):
        if "case-0-500" in set(partition["id"]) and not os.path.exists(died):
            Path(died).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return partition

    cluster.client.wait_for_workers(2, timeout=120)
    frame = dd.from_pandas(rows, npartitions=12).map_partitions(fatal_once, meta=rows.head(0))
    sides = [frame.drop(columns="score"), frame[["id", "score"]]] if shuffles else [None, frame]
    found = tolok.evaluate(*sides, by="site", scheduler=cluster.address)
    cluster.start_worker()
    assert os.path.exists(died)
    assert_same(found.to_dict(), tolok.evaluate(data=rows, by="site").to_dict())


@pytest.mark.parametrize("reading", [1, 2])
def test_a_worker_killed_in_either_pass_of_a_comparison_changes_nothing(cluster, tmp_path, reading):
    truth, new, old = (each.to_pandas() for each in two_models("binary"))
    readings, last, client = tmp_path / "readings", old["id"].iloc[-1], os.getpid()

    def fatal_once(partition):
        assert os.getpid() != client
        if last in set(partition["id"]):
            with readings.open("a") as file:
                file.write("x")
            if len(readings.read_text()) == reading:
                os.kill(os.getpid(), signal.SIGKILL)
        return partition

    cluster.client.wait_for_workers(2, timeout=120)
    frames = [dd.from_pandas(each, npartitions=4, sort=False) for each in (truth, new, old)]
    given = {"require": "recall >= baseline - 5%", "metrics": "roc_auc"}
    baseline = frames[2].map_partitions(fatal_once, meta=old.head(0))
    found = tolok.evaluate(*frames[:2], baseline=baseline, **given, scheduler=cluster.address)
    cluster.start_worker()
    assert len(readings.read_text()) > 2
    assert_same_comparison(found.to_dict(), tolok.evaluate(truth, new, baseline=old, **given).to_dict())


def test_without_dask_the_error_says_how_to_install_it(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(tolok.InputError, match=r"pip install 'tolok\[dask\]'"):
        tolok.evaluate(data=write_parts(scored_rows(), tmp_path), scheduler="tcp://127.0.0.1:1")


def test_what_a_cluster_cannot_do_is_refused(cluster, tmp_path):
    cluster.client.wait_for_workers(1, timeout=120)
    folder = write_parts(scored_rows(), tmp_path / "rows")
    with pytest.raises(tolok.InputError, match="--find-slices needs them"):
        tolok.evaluate(data=folder, find_slices=True, scheduler=cluster.address)
    nameless = write_parts(scored_rows().drop("id"), tmp_path / "nameless")
    with pytest.raises(tolok.InputError, match=r"joined by id, and .*nameless has none"):
        tolok.evaluate(data=folder, baseline=nameless, scheduler=cluster.address)
    truth, lists = (write_parts(each, tmp_path / str(at)) for at, each in enumerate(ranking_tables()))
    with pytest.raises(tolok.InputError, match="only in classification and regression"):
        tolok.evaluate(truth, lists, baseline=lists, scheduler=cluster.address)
    with pytest.raises(tolok.InputError, match="reads Dask frames"):
        tolok.evaluate([0, 1], [0, 1], scheduler=cluster.address)
    with pytest.raises(tolok.InputError, match="--reference cannot be checked"):
        tolok.evaluate(data=folder, reference=folder / "part-0.csv", scheduler=cluster.address)
    given = {"data": folder, "train": folder / "part-1.csv", "require": "recall >= 1%"}
    assert tolok.evaluate(**given, scheduler=cluster.address).verdict == "invalid"


def test_graded_files_are_samples_only_within_one_file(cluster, tmp_path):
    first, second = (pl.DataFrame({"id": np.arange(100), "grade": np.arange(100) % k > 0}) for k in (50, 2))
    first.write_csv(tmp_path / "a.csv")
    second.write_csv(tmp_path / "b.csv")
    options = {"grade_col": "grade", "scheduler": cluster.address}
    with pytest.raises(tolok.InputError, match=r"b\.csv, answer 1 .*tolok compare"):
        tolok.evaluate(data=tmp_path, **options)
    pl.concat([first, second]).write_parquet(tmp_path / "both.parquet", row_group_size=100)
    assert tolok.evaluate(data=tmp_path / "both.parquet", **options)["mean"].value == pytest.approx(0.74)
