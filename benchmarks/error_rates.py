"""How often a 95% interval lies wholly to one side of the true value.

    python -m benchmarks.error_rates --write          # every family, into docs/error-rates.md
    python -m benchmarks.error_rates regression       # one family, printed

Tolok reads a large population, whose own value is the truth. Test sets are drawn from it with replacement.
"""

import argparse
import re
import warnings
import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.special import betainc, ndtri

from benchmarks.populations import (
    binary,
    detection,
    impostors,
    multiclass,
    multilabel,
    ranking,
    regressed,
    regression,
)
from tolok.api.arguments import prepare
from tolok.core.tally import Tally
from tolok.engine.gather import gather
from tolok.stats.intervals import estimate_all
from tolok.stats.paired import difference
from tolok.tasks.catalogue import measures

PAGE = Path(__file__).parent.parent / "docs" / "error-rates.md"
SIZES = (30, 100, 1000)
REPEATS = 4000
MOST_RATE, MOST_WIDTH = 0.04, 1.2


@dataclass(frozen=True)
class Scenario:
    name: str
    population: Callable
    metrics: str
    moderate: bool = False  # held to the goal for width
    effort: float = 1.0  # its share of the usual number of test sets


def scenario(name, metrics, population, *arguments, moderate=False, effort=1.0, **options):
    def make(rng):
        return population(rng, *arguments, **options)

    return Scenario(name, make, metrics, moderate, effort)


moderate = partial(scenario, moderate=True)


SCORED = "f1 mcc roc_auc average_precision log_loss brier"
RANKED = "f1 roc_auc average_precision"
AVERAGED = "balanced_accuracy macro_f1 weighted_f1 kappa macro_roc_auc macro_average_precision"
ERRORS = "mae rmse r2 bias"
SIZED = "mae rmse median_ae"
UNITS = "accuracy f1 roc_auc"
PAIRED = "accuracy f1 roc_auc log_loss"
SCORES = "roc_auc average_precision log_loss"
LISTS = "ndcg@10 mrr recall@10"

FOLDERS = {
    "binary": [
        moderate("AUC 0.85", f"{SCORED} kappa balanced_accuracy", binary, 0.85),
        scenario("AUC 0.98", f"{SCORED} fbeta@2", binary, 0.98),
        scenario("AUC 0.9995, 99% accurate", f"{SCORED} ece", binary, 0.9995),
        scenario("1% of labels wrong", f"{RANKED} log_loss", binary, 0.9999, noise=0.01),
        scenario("calibrated", "ece ece@50", binary, 0.85),
        moderate("overconfident", "log_loss brier ece", binary, 0.85, sharpness=3),
        scenario("5% positive", f"{RANKED} mcc kappa", binary, 0.9, prevalence=0.05),
        scenario("1% positive", f"{RANKED} mcc", binary, 0.95, prevalence=0.01),
        scenario("0.3% of negatives outrank every positive", "average_precision", impostors, 0.003),
    ],
    "classes": [
        moderate("4 classes", AVERAGED, multiclass, 4, 1.8),
        scenario("4 classes, 99% accurate", AVERAGED, multiclass, 4, 3.8),
        scenario("20 classes, long tail", AVERAGED, multiclass, 20, 2.5, tail=1, effort=0.5),
        scenario("100 classes", "balanced_accuracy macro_f1", multiclass, 100, 2.8, effort=0.25),
        moderate("5 labels per row", "micro_f1 macro_f1 micro_roc_auc", multilabel, 1, effort=0.5),
    ],
    "regression": [
        moderate("normal errors", f"{ERRORS} mape median_ae", regression, "normal"),
        moderate("normal errors, small", "r2", regression, "normal", scale=0.1),
        scenario("skewed truth", "r2", regression, "normal", skewed_truth=True),
        scenario("exponential errors", ERRORS, regression, "skewed"),
        scenario("lognormal errors", "mae rmse bias mape", regression, "lognormal"),
        scenario("Student's t errors, 3 degrees", "mae rmse r2", regression, "t3"),
        scenario("errors of uneven spread *", "mae rmse r2", regression, "uneven", effort=0.5),
        scenario("whole-number errors", "mae median_ae", regression, "whole"),
        scenario("1% of errors ten times as large", "mae rmse", regression, "outliers"),
    ],
    "groups": [
        moderate("10 rows each", UNITS, binary, 0.85, units="groups", effort=0.5),
        scenario("10 rows each, 99% accurate", UNITS, binary, 0.9995, units="groups", effort=0.5),
        moderate("unequal", UNITS, binary, 0.85, units="unequal groups"),
        scenario("unequal, 98% accurate", UNITS, binary, 0.9995, units="unequal groups", effort=0.5),
        scenario("unequal, regression", SIZED, regression, "normal", units="unequal groups", effort=0.5),
    ],
    "weights": [
        moderate("moderate", UNITS, binary, 0.85, units="weights"),
        scenario("98% accurate", UNITS, binary, 0.9995, units="weights"),
        scenario("regression", SIZED, regression, "normal", units="weights"),
    ],
    "ranking": [
        moderate("good", f"{LISTS} map precision@10", ranking, 1.5),
        scenario("near-perfect, 1% of users lost", LISTS, ranking, 5, lost=0.01),
    ],
    "detection": [
        moderate("3 classes", "map map@0.5 f1", detection, 3, effort=0.1),
        scenario("20 classes, long tail", "map@0.5 mar@100", detection, 20, effort=0.1),
        scenario("80 classes, 7 objects per image", "map", detection, 80, 7, 20, effort=0.05),
        scenario("40 classes, many false alarms", "map@0.5", detection, 40, 3, 20, effort=0.05),
        scenario("60 classes, 5 objects per image *", "map", detection, 60, 5, 12, effort=0.05),
        scenario("3% of images missed", "map@0.5 recall", detection, 3, missed=0.03, effort=0.1),
    ],
    "paired": [
        moderate("AUC 0.85 against 0.87", f"{PAIRED} average_precision", binary, 0.85, baseline=0.87),
        scenario("98% against 99% accurate", PAIRED, binary, 0.998, baseline=0.9995, effort=0.5),
        scenario("3% of cases newly wrong", PAIRED, regressed, 0.03, effort=0.5),
        scenario("almost the same scores", SCORES, regressed, 0, jitter=0.1, effort=0.25),
        scenario("almost the same, 3% newly wrong", SCORES, regressed, 0.03, jitter=0.1, effort=0.25),
        scenario("5% positive *", SCORES, binary, 0.9, prevalence=0.05, baseline=0.93, effort=0.25),
        scenario("weights *", "roc_auc brier", binary, 0.9, units="weights", baseline=0.93, effort=0.25),
        moderate("groups", "accuracy", binary, 0.85, units="groups", baseline=0.87, effort=0.5),
        moderate("normal errors", "mae rmse r2", regression, "normal", baseline=True, effort=0.5),
        scenario("lognormal errors", "mae rmse", regression, "lognormal", baseline=True, effort=0.5),
        scenario("medians", "median_ae", regression, "normal", baseline=True, effort=0.1),
        scenario("tied medians", "median_ae", regression, "whole", baseline=True, effort=0.1),
        moderate("ranking", "ndcg@10", ranking, 1.5, baseline=1.6),
        scenario("ranking, 2% of users newly lost *", "ndcg@10", ranking, 4, 0.02, baseline=4, effort=0.25),
        moderate("detection", "map@0.5", detection, 3, baseline=True, effort=0.1),
    ],
}


class Population:
    def __init__(self, case, seed=0):
        self.rng = np.random.default_rng([seed, zlib.crc32(case.name.encode())])
        keywords = case.population(self.rng) | {"metrics": case.metrics.split()}
        evidence = gather(*prepare(keywords.pop("truth"), keywords.pop("pred", None), keywords)[:2])
        tallies = [each for each in (evidence.baseline, evidence.tally) if each is not None]
        self.models = [each.cases for each in tallies]
        self.measures = [measures(each.task, case.metrics.split()) for each in tallies]
        values = [
            np.array([float(measure.value(measure.state(tally))) for measure in its])
            for tally, its in zip(tallies, self.measures, strict=True)
        ]
        self.truth = values[-1] - sum(values[:-1])
        group = self.models[0].group
        self.starts = None if group is None else np.flatnonzero(np.diff(group, prepend=-1, append=-1))

    def draw(self, size):
        """Each model's tally on one test set of this many units."""
        if self.starts is None:
            rows = self.rng.integers(len(self.models[0]), size=size)
            return [Tally.of(cases.take(rows)) for cases in self.models]
        drawn = self.rng.integers(len(self.starts) - 1, size=size)
        lengths = self.starts[drawn + 1] - self.starts[drawn]
        group = np.repeat(np.arange(size), lengths)
        rows = np.arange(len(group)) + (self.starts[drawn] - np.cumsum(lengths) + lengths)[group]
        return [Tally.of(replace(cases.take(rows), group=group)) for cases in self.models]

    def estimates(self, size):
        tallies = self.draw(size)
        if len(tallies) == 1:
            return estimate_all(tallies[0], self.measures[0]).values()
        return [
            difference(*zip(pair, tallies, strict=True)).estimate for pair in zip(*self.measures, strict=True)
        ]

    def rates(self, size, repeats):
        """Per metric: the shares of false passes and of false fails, and the median width over the ideal."""
        found = [[(each.value, each.low, each.high) for each in self.estimates(size)] for _ in range(repeats)]
        value, low, high = np.array(found, float).transpose(2, 0, 1)
        above, below = (low > self.truth + 1e-12).mean(axis=0), (high < self.truth - 1e-12).mean(axis=0)
        higher = np.array([measure.metric.better == "higher" for measure in self.measures[0]])
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # a metric may be undefined
            width = np.nanmedian(high - low, axis=0) / (2 * ndtri(0.975) * np.nanstd(value, axis=0))
        return np.column_stack([np.where(higher, above, below), np.where(higher, below, above), width])


def worst_for_proportions(size):
    """Exactly, over every true value: the largest chance of a false pass, and of a false fail."""
    cases = gather(*prepare([1, 1], [1, 0], {"metrics": "accuracy"})[:2]).tally.cases
    accuracy, hits = measures(cases.task, ["accuracy"]), np.arange(size + 1)
    tallies = (Tally.of(cases.take((np.arange(size) >= each).astype(int))) for each in hits)
    low, high = np.array([estimate_all(tally, accuracy)["accuracy"].interval for tally in tallies]).T
    # The chance of so many hits or more is largest where the true value only just misses their bound.
    passes = betainc(hits[1:], size - hits[1:] + 1, low[1:])
    return passes.max(), betainc(size - hits[:-1], hits[:-1] + 1, 1 - high[:-1]).max()


def line(cells):
    return f"| {' | '.join(cells)} |"


def marked(text, misses):
    return f"**{text}**" if misses else text


def table(family, repeats, only="", seed=0):
    yield line(
        ["model", "metric", "true value", *(f"{size:,} units" for size in SIZES), "width", "test sets"]
    )
    yield line(["---"] * 2 + ["---:"] * 6)
    if family == "proportions":
        cells = (" / ".join(f"{100 * rate:.1f}" for rate in worst_for_proportions(size)) for size in SIZES)
        yield line(["any", "accuracy, recall and their like", "the worst", *cells, "", "exact"])
    for case in (each for each in FOLDERS.get(family, []) if re.search(only, each.name)):
        population, count = Population(case, seed), round(repeats * case.effort)
        found = np.stack([population.rates(size, count) for size in SIZES], axis=1)
        for at, (metric, truth, rows) in enumerate(
            zip(case.metrics.split(), population.truth, found, strict=True)
        ):
            cells = [
                " / ".join(marked(f"{100 * rate:.1f}", rate > MOST_RATE) for rate in row[:2]) for row in rows
            ]
            width = rows[-1, 2]
            shown = (
                marked(f"{width:.2f}", round(width, 2) > MOST_WIDTH) if case.moderate else f"({width:.1f})"
            )
            name, sets = ("", "") if at else (case.name, f"{count:,}")
            yield line(
                [
                    name,
                    f"`{metric}`",
                    f"{truth:.{4 if 0.999 < truth < 1 else 3}g}",
                    *cells,
                    shown if np.isfinite(width) else "",
                    sets,
                ]
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", help=f"of: proportions, {', '.join(FOLDERS)}")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="test sets per cell")
    parser.add_argument("--only", default="", help="a pattern that the models' names must hold")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other test sets")
    parser.add_argument("--write", action="store_true", help=f"replace the tables in {PAGE.name}")
    asked = parser.parse_args()
    for family in asked.families or ["proportions", *FOLDERS]:
        text = "\n".join(table(family, asked.repeats, asked.only, asked.seed))
        print(f"{family}\n{text}\n", flush=True)
        if asked.write:
            before, mark, after = PAGE.read_text().partition(f"<!-- {family} -->\n")
            PAGE.write_text(before + mark + text + "\n" + re.sub(r"\A(\|.*\n)*", "", after))


if __name__ == "__main__":
    main()
