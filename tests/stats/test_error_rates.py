"""The hardest cells of benchmarks/error-rates.md, on fewer test sets."""

import pytest
from scipy import stats

from benchmarks import error_rates, populations

REPEATS = 400


@pytest.fixture(autouse=True)
def smaller_populations(monkeypatch):
    monkeypatch.setattr(populations, "ROWS", 60_000)
    monkeypatch.setattr(populations, "USERS", 4000)


def rates(family, name, size):
    (case,) = (each for each in error_rates.FAMILIES[family] if each.name == name)
    return error_rates.Population(case).rates(size, REPEATS)


@pytest.mark.parametrize("size", [1, 30, 100])
def test_proportions_never_exceed_their_level(size):
    assert error_rates.worst_for_proportions(size) == pytest.approx((0.025, 0.025))


@pytest.mark.parametrize(
    ("family", "name", "size"),
    [
        ("binary", "AUC 0.98", 30),
        ("binary", "AUC 0.9995, 99% accurate", 100),
        ("binary", "5% positive", 100),
        ("binary", "calibrated", 100),
        ("classes", "20 classes, long tail", 100),
        ("regression", "lognormal errors", 30),
        ("regression", "Student's t errors, 3 degrees", 100),
        ("groups", "10 rows each, 99% accurate", 100),
        ("groups", "unequal", 100),
        ("weights", "moderate", 100),
        ("ranking", "near-perfect, 1% of users lost", 100),
        ("paired", "3% of cases newly wrong", 100),
    ],
)
def test_a_true_value_is_seldom_excluded(family, name, size):
    by_chance = stats.binom.isf(0.01, REPEATS, 0.035) / REPEATS
    assert rates(family, name, size)[:, :2].max() <= by_chance


@pytest.mark.parametrize(("family", "name"), [("binary", "AUC 0.85"), ("regression", "normal errors")])
def test_not_by_width_alone(family, name):
    assert rates(family, name, 1000)[:, 2].max() <= error_rates.MOST_WIDTH


def test_a_tail_that_is_heavy_throughout_widens_rmse(monkeypatch):
    monkeypatch.setitem(populations.ERRORS, "lognormal", lambda rng: rng.lognormal(0, 1.75, populations.ROWS))
    assert rates("regression", "lognormal errors", 200)[1, 0] <= 0.1
