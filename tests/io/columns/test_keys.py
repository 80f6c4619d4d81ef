"""Different ids, groups and slices stay apart, and equal ones stay together."""

import datetime
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tolok
from tolok.io.columns.keys import comparable_keys, encode_keys
from tolok.io.readers.memory import column_of

START = np.datetime64("2024-10-27T00:00:00", "ns")


def distinct_keys(count):
    rng, steps = np.random.default_rng(0), np.arange(count)
    hours = pl.Series(START + steps * np.timedelta64(1, "h")).dt.replace_time_zone("UTC")
    autumn = hours.dt.convert_time_zone("Europe/Berlin").dt.cast_time_unit("us")
    return {
        "bytes": pl.Series([rng.bytes(16) for _ in steps]),
        "short bytes": pl.Series([int(n).to_bytes(2) for n in steps * 7]),
        "python bytes": [int(n).to_bytes(4, "little") for n in steps],
        "nanoseconds": pl.Series(START + steps),
        "numpy nanoseconds": START + steps,
        "durations": pl.Series(steps.astype("timedelta64[ns]")),
        "clock times": pl.Series(steps).cast(pl.Time),
        "autumn": autumn,
        "python autumn": autumn.to_list(),
        "pandas autumn": autumn.to_pandas(),
        "large": steps.astype(np.uint64) + np.uint64(2**63),
        "decimals": pl.Series([Decimal(10**30 + int(n)) for n in steps]),
    }


@pytest.mark.parametrize("count", [1000, 6000])
def test_different_keys_stay_apart(count):
    for kind, values in distinct_keys(count).items():
        column = column_of(values, kind)
        assert len(encode_keys(column)[0].names) == count, kind
        assert comparable_keys(column)[0].n_unique() == count, kind


def test_binary_groups_of_a_file(cli, tmp_path):
    groups = distinct_keys(1000)["short bytes"]
    pl.DataFrame({"g": groups, "truth": [0, 1] * 500, "pred": [0, 1] * 500}).write_parquet(
        tmp_path / "p.parquet"
    )
    assert "1,000 groups" in cli("eval p.parquet --group-col g").out


UUID = uuid.UUID("f81d4fae-7dec-11d0-a765-00a0c91e6bf6")
NOON = datetime.datetime(2024, 1, 31, 12)
TWINS = [
    [
        [7],
        [7.0],
        ["7"],
        ["7.0"],
        ["7.00"],
        ["7.000000000000000000e+00"],
        ["tensor(7, device='cuda:1')"],
        [Decimal("7.0")],
    ],
    [[100000], ["1e+05"]],
    [[UUID], [UUID.bytes], [str(UUID).upper()], [repr(UUID.bytes)]],
    [["caf\xe9"], ["cafe\u0301"], ["caf\xe9".encode()]],
    [
        [NOON],
        pl.Series([NOON]),
        np.array([NOON], "M8[ns]"),
        np.array([NOON], "M8[m]"),
        ["2024-01-31T12:00:00.000"],
    ],
    [[NOON.date()], [NOON.replace(hour=0)], ["2024-01-31"], pd.to_datetime(["2024-01-31"])],
    [
        [NOON.replace(tzinfo=datetime.UTC)],
        ["2024-01-31T12:00:00Z"],
        ["2024-01-31 17:30:00+05:30"],
        ["2024-01-31 13:00:00+01"],
    ],
    [
        [datetime.timedelta(days=1)],
        [pd.Timedelta("1D")],
        np.array([24], "m8[h]"),
        pl.Series([datetime.timedelta(days=1)]),
    ],
    [np.array([0.1], np.float32), pl.Series([0.1], dtype=pl.Float32), [0.1]],
]


@pytest.mark.parametrize("spellings", TWINS)
def test_equal_keys_stay_together(spellings):
    columns = [column_of(values, "key") for values in spellings]
    assert len(encode_keys(*columns)[0].names) == 1
    assert len({keys[0] for keys in comparable_keys(*columns)}) == 1


def test_booleans_of_two_tools_are_one_slice():
    assert list(encode_keys(column_of(["True", "true", "FALSE"], "flag"))[0].names) == ["false", "true"]


def test_codes_that_only_look_equal():
    codes = ["7", "007", "1.1", "1.10", "1E3", "1000", "aB", "ab", "f(1)", "1"]
    assert len(encode_keys(column_of(codes, "code"))[0].names) == len(codes)


@given(st.sets(st.binary(min_size=3, max_size=3), min_size=1))
def test_bytes_of_one_length_never_collapse(keys):
    assert len(encode_keys(column_of(list(keys), "key"))[0].names) == len(keys)


@pytest.mark.parametrize(
    "groups",
    [
        (2**60 + np.arange(4)).astype(float),
        (2**25 + np.arange(4)).astype(np.float32),
        ["1.23457E+15", "1.23457E+15", "1.23458E+15", "1.2346E+15"],
        [str(float(2**60 + n)) for n in range(4)],
    ],
)
def test_keys_that_have_lost_digits_are_refused(groups):
    with pytest.raises(tolok.InputError, match="lost its last digits"):
        tolok.evaluate([0, 1, 0, 1], [0, 1, 1, 1], group=groups)


def test_a_repeated_id_is_never_to_be_deleted(cli):
    ran = cli("eval p.csv --id-col id", {"p.csv": "id,truth,pred\n1,0,0\n1,1,1\n2,1,0\n"})
    assert ran.status == 2 and "--group-col" in ran.err and "--id-col" in ran.err
    assert "Keep" not in ran.err and "emove" not in ran.err


LETTERS, NUMBERS = list("abcdef"), list(range(6))
MOMENTS = [f"2024-01-01 10:00:00.{n + 1}" for n in NUMBERS]


def paired_by_row(ours, theirs):
    truth, pred = pd.DataFrame({"truth": [0, 1] * 3} | ours), pd.DataFrame({"pred": [0, 1] * 3} | theirs)
    return tolok.evaluate(truth, pred).metrics["accuracy"].value


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"case": LETTERS}, {"key": LETTERS}),
        ({"case": NUMBERS}, {"key": [f"{n}.0" for n in NUMBERS]}),
        ({"image": [f"{c}.png" for c in LETTERS]}, {"path": [f"val/{c}.png" for c in LETTERS]}),
        ({"t": MOMENTS}, {"t": [moment.replace(" ", "T") for moment in MOMENTS]}),
        ({"t": MOMENTS}, {"t": [moment.replace("-", "/") for moment in MOMENTS]}),
        ({"t": [f"1000.000{n + 1}" for n in NUMBERS]}, {"t": [f"1000.000{n + 1}0" for n in NUMBERS]}),
        (
            {"t": ["1/13/2024 1:00 AM", "1/13/2024 1:00 PM"] * 3},
            {"t": ["2024-01-13 01:00", "2024-01-13 13:00"] * 3},
        ),
        (
            {"t": [f"2024-01-01 1{n}:00Z" for n in NUMBERS]},
            {"t": [f"2024-01-01 1{n + 1}:00+01:00" for n in NUMBERS]},
        ),
    ],
)
def test_another_order_shows_through_another_spelling(ours, theirs):
    assert paired_by_row(ours, theirs) == 1
    with pytest.raises(tolok.InputError, match="different orders"):
        paired_by_row(ours, {name: values[::-1] for name, values in theirs.items()})


def test_dates_that_may_start_with_the_year():
    with pytest.raises(tolok.InputError, match="the year may come first"):
        tolok.evaluate([0, 1, 1], [0, 1, 0], by={"day": ["24-01-13", "24-01-14", "24-02-25"]})
    result = tolok.evaluate([0, 1, 1], [0, 1, 0], by={"day:month": ["13-01-24", "14-01-24", "25-02-24"]})
    assert [each.value for each in result.slices] == ["2024-01", "2024-02"]
