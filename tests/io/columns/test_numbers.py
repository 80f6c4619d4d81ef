import datetime

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tolok.common.errors import InputError
from tolok.io.columns.dates import to_dates
from tolok.io.columns.numbers import kind_of, require_finite, to_floats
from tolok.io.readers.memory import column_of
from tolok.io.readers.table import Column, Origin


def in_file(cells, separator=","):
    return Column("x", pl.Series(cells, dtype=pl.String), Origin("p.csv", "line", None, 2, separator, True))


@pytest.mark.parametrize(
    ("cells", "separator", "expected"),
    [
        (["1.234", " 2 ", "+.5", "1e-3"], ",", [1.234, 2, 0.5, 0.001]),
        (["1,234", "0,5"], ",", [1.234, 0.5]),
        (["1,234", "0.5"], ",", [1234, 0.5]),
        (["1,234", "1,234,567"], ",", [1234, 1234567]),
        (["1,234", "2"], ";", [1.234, 2]),
        (["1.234", "0.5"], ";", [1.234, 0.5]),
        (["1.234", "2,5"], ";", [1234, 2.5]),
        (["1 234,5", "1\u202f000"], ";", [1234.5, 1000]),
        (["1'234.5", "12,34,567.5"], ",", [1234.5, 1234567.5]),
        (["1,5E-03"], ";", [0.0015]),
        (["57.3%", "0", "100 %"], ",", [0.573, 0, 1]),
        (["$1,200.50", "-$3", "($4.00)", "$-5"], ",", [1200.5, -3, -4, -5]),
        (["12,50 €", "\u22123,00 €"], ";", [12.5, -3]),
        (["TRUE", "false"], ",", [1, 0]),
        (["[0.25, 0.75]", "[1 0]"], ",", [[0.25, 0.75], [1, 0]]),
    ],
)
def test_notations(cells, separator, expected):
    assert to_floats(in_file(cells, separator)).tolist() == expected


@given(
    st.lists(st.integers(-(10**11), 10**11), min_size=1, max_size=8),
    st.sampled_from([("", "."), (",", "."), (".", ","), ("", ","), ("\xa0", ","), ("'", ".")]),
    st.sampled_from(["{}", "${}", "{} €"]),
    st.sampled_from(",;\t"),
)
def test_amounts_come_back_from_any_locale(cents, marks, template, separator):
    amounts = [cent / 100 for cent in cents]
    local = str.maketrans(dict(zip(",.", marks, strict=True)))
    cells = [template.format(f"{amount:,.2f}".translate(local)) for amount in amounts]
    assert to_floats(in_file(cells, separator)).tolist() == amounts


@pytest.mark.parametrize(
    ("cells", "separator", "message"),
    [
        (["5", "1,234"], ",", "line 3, column 'x': '1,234' is ambiguous: it may be 1234 or 1.234"),
        (["5", "1.234"], ";", "'1.234' is ambiguous"),
        (["0.5", "0,5"], ";", "line 3.*decimal comma"),
        (["50%", "0.5"], ",", "line 3.*no percent sign"),
        (["$5", "€5"], ",", "line 3.*another currency"),
        (["0.5", "NaN"], ",", "line 3.*missing"),
        (["0.5", None], ",", "line 3.*missing"),
        (["0.5", "1e999"], ",", "line 3.*not a finite number"),
        (["0.5", "1,2,3"], ",", "line 3.*'1,2,3' is not a number"),
        (["0.5", "true"], ",", "line 3.*not a number"),
        (["0.5", "%"], ",", "line 3.*not a number"),
    ],
)
def test_doubtful_numbers_are_refused(cells, separator, message):
    with pytest.raises(InputError, match=message):
        to_floats(in_file(cells, separator))


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (["1", "0"] * 25_000 + ["0.4"], "fraction"),
        (["1", "0"] * 25_000 + ["0.4", "1", "1"], "fraction"),
        (["1.0", "2"], "whole"),
        (["True", "False"], "whole"),
        (["1", "NA", "NA", "NA"], "whole"),
        (["100", "oops", "300"], "whole"),
        (["1.5", "oops", "2.5", "hm"], "fraction"),
        (["0,5", "1"], "fraction"),
        (["1", "2", "other"] * 5, "text"),
        (["a1", "b2"], "text"),
        (["2024-01-01"], "text"),
        (["[1, 0]", "[0, x]"], "whole"),
    ],
)
def test_kinds(cells, kind):
    assert kind_of(in_file(cells)) == kind


def test_floats_in_memory_are_not_copied_and_can_be_checked_later():
    values = np.array([[0.5, 0.5], [1, np.inf]])
    column = column_of(values, "score")
    assert to_floats(column, check=False) is values
    with pytest.raises(InputError, match="score, row 1: 'inf' is not a finite"):
        require_finite(column)


SPELLINGS = [
    *("%Y-%m-%d", "%Y/%m/%d", "%Y-%m-%dT23:59:00+09:00", "%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y 1:05 PM"),
    *("%d.%m.%Y", "%d-%b-%y", "%d %B %Y", "%b %d, %Y", "%A, %B %d, %Y"),
]


@given(st.lists(st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1))), st.sampled_from(SPELLINGS))
def test_dates_come_back_from_their_usual_spellings(days, spelling):
    days = [*days, datetime.date(2024, 1, 13)]
    assert to_dates(in_file([day.strftime(spelling) for day in days] + ["NA"])).tolist() == [*days, None]


@pytest.mark.parametrize(
    "make", [list, pd.Series, pl.Series, lambda v: pd.Series(v).dt.tz_localize("Asia/Tokyo")]
)
def test_moments_in_memory_keep_their_local_day(make):
    moments = make([datetime.datetime(2024, 1, 2, 0, 30), None])
    assert to_dates(column_of(moments, "day")).tolist() == [datetime.date(2024, 1, 2), None]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "line 3.*the day or the month may come first"),
        (["13/01/2024", "01/13/2024"], "has the day first, but"),
        (["2024-01-01", "2024-01-02", "2024-02-30"], "line 4.*is not a date"),
    ],
)
def test_doubtful_dates_are_refused(cells, message):
    with pytest.raises(InputError, match=message):
        to_dates(in_file(cells))


@pytest.mark.parametrize("cells", [["north"], ["2024"], ["1.2.10"], ["0.5"], [None], []])
def test_other_columns_are_not_dates(cells):
    assert to_dates(in_file(cells)) is None
