"""The names of columns along which rows tend to depend on one another: entities, times and folds."""

import math
import re
from functools import lru_cache
from typing import Literal, NamedTuple

Kind = Literal["groups", "time", "folds"]


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_IDS = _words("id ids uid uuid guid pid sid qid mrn")
_MARKS = _words("no nr nbr num number key idx index name code hash path dir folder url")  # after an entity
_SAMPLED = _words(
    "patient pt subject subj usubj participant person individual speaker user video clip recording pasien"
    " hospital clinic site center centre school store shop station company firm household animal vehicle"
)
# With few values these more likely name all the kinds that there are (customer = "new") than a sample.
_ENTITIES = _SAMPLED | _words(
    "customer client member student author writer driver account username pengguna pelanggan scene sequence"
    " seq episode session track conversation dialogue dialog thread document doc article question prompt"
    " query slide scan study series lesion image img file filename sample case example instance row index"
    " idx entity sku tailnum group cluster family item product movie device sensor machine camera batch"
    " unit seed ticker symbol context passage"
)
# What a model is asked. Tools put it under a prefix: inputs.question, user_input.
_ASKED = re.compile(
    r"(inputs?|user)?(question|problem|query|input|instruction|prompt)(text|idx|index|number)?"
)
_NOT_ENTITIES = _words(
    "class label category cat type target true truth pred predicted prediction model split status gender sex"
    " language lang license"
)
_FOLDS = re.compile(r"(cv|k|test|outer|val)?fold(id|no|nr|num|number|idx|index)?")
_INDEX = re.compile(r"index|Unnamed: 0|__index_level_0__")
_POSITIONS = re.compile(r"(test|val|valid|validation|oof|orig|original|data|obs|record)(index|idx|indices)")
_DATES = _words("date datetime timestamp ds dt ts tanggal waktu datum fecha")
_STEPS = _words("t time timestep timeidx timeindex step day week period frame frameid frameidx frameindex")
_STEPS |= _words("weekno weeknum weeknumber yearweek yearmonth yyyyww yyyymm yyyymmdd")
# The numbers that a period of the calendar takes.
_PERIODS = {
    name: numbers
    for names, numbers in {
        "year yr fy tahun": (1900, 2100),
        "quarter qtr kuartal triwulan": (0, 4),
        "month mon mnth mth bulan": (0, 12),
        "week wk woy weekofyear minggu": (0, 53),
        "doy dayofyear yday": (0, 366),
    }.items()
    for name in names.split()
}
# Beside a period, these make it an amount, a cycle, or a fact about the case: hours_per_week, year_built.
_NOT_WHEN = _words(
    "per last past prev previous next this since ago age tenure duration count total avg mean is has day days"
    " hour hours built build model make manufacture made construction remod renovated release released"
    " vintage founded established graduation school study"
)
_ORIGINS = re.compile(r"(forecast|fcst|window|test)?(origin|start)")  # which may also name a place
_MOMENTS = _words("at on time day week month year hour period when")
_SPANS = re.compile(r"(week|month|quarter|period)(start|end|begin|beginn|commenc)(ing)?|cutoff|periode")
_BIRTH = _words("birth birthdate birthday born dob lahir")
MOST_SUSPECTS = 16  # columns of one table
FEW_KINDS, FEW_PERIODS = 5, 60
ANY_NUMBER = (-math.inf, math.inf)


class Suspect(NamedTuple):
    kind: Kind
    fewest: int = 2  # distinct values, below which the column is taken for something else
    takes_numbers: bool = True  # plain numbers put its rows in order; otherwise only dates do
    may_be_time: bool = False  # an index, which is a time if it holds dates
    periods: tuple[float, float] | None = None  # numbers in this range are periods, or else a feature


@lru_cache(maxsize=4096)
def suspect_named(name: str) -> Suspect | None:
    """What a column of this name may be."""
    if _INDEX.fullmatch(name):
        return Suspect("groups", FEW_KINDS + 1, may_be_time=True)
    words = [each.lower() for each in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", name[:200])]
    if not words or _BIRTH.intersection(words):
        return None
    whole = "".join(words)
    if _FOLDS.fullmatch(whole):
        return Suspect("folds")
    if whole in _STEPS or _DATES.intersection(words):
        return Suspect("time")
    if whole in _PERIODS and name.isalpha():
        return Suspect("time", periods=ANY_NUMBER)
    if whole == "hour":  # the hours of a day come round again within any test set
        return Suspect("time", FEW_PERIODS + 1, periods=ANY_NUMBER)
    if _ORIGINS.fullmatch(whole):
        return Suspect("time", FEW_KINDS + 1, takes_numbers=False, periods=ANY_NUMBER)
    if numbers := _period_named(words):
        return Suspect("time", takes_numbers=False, periods=numbers)
    if words[-1] in _MOMENTS or words[0] == "time" or whole.endswith(("date", "day", "time", "timestamp")):
        return Suspect("time", takes_numbers=False)
    if _IDS.intersection((words[0], words[-1])):
        return None if _NOT_ENTITIES.intersection(words) else Suspect("groups")
    if whole.endswith("id") and whole[:-2] in _ENTITIES:
        return Suspect("groups")
    if len(words) > 1 and words[-1] in _MARKS and words[-2] in _ENTITIES:
        return Suspect("groups", 2 if words[-2] in _SAMPLED else FEW_KINDS + 1)
    if whole in _ENTITIES or _ASKED.fullmatch(whole) or _POSITIONS.fullmatch(whole):
        return Suspect("groups", 3 if whole in _SAMPLED else FEW_KINDS + 1)
    if _SPANS.fullmatch(whole) or words[-1] in ("start", "end"):
        return Suspect("time", takes_numbers=False)
    return None


def _period_named(words: list[str]) -> tuple[float, float] | None:
    """The numbers that a period such as sale_month or week_of_year takes."""
    if words == ["day", "of", "year"]:
        return _PERIODS["doy"]
    if not (_NOT_WHEN.isdisjoint(words) and _IDS.isdisjoint(words)):
        return None
    periods = [each for each in words if each in _PERIODS]
    return _PERIODS[periods[0]] if periods and periods[1:] in ([], ["year"]) else None
