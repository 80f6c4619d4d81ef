"""How often a 95% interval lies wholly to one side of the true value, and how often it proves what is true.

    python -m benchmarks.error_rates --write          # every family, into benchmarks/error-rates.md
    python -m benchmarks.error_rates regression       # one family, printed

Tolok reads a large population, whose own value is the truth. Test sets are drawn from it with replacement.
"""

import argparse
import re
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from msgspec.structs import replace
from scipy.special import betainc, ndtri

import tolok
from benchmarks.scenarios import DESIGNS, FAMILIES
from tolok.api.arguments import prepare
from tolok.core.tally import Tally
from tolok.engine.gather import gather
from tolok.stats.intervals import estimate_all
from tolok.stats.paired import difference
from tolok.tasks.catalogue import measures

PAGE = Path(__file__).with_name("error-rates.md")
MANUAL = Path(__file__).parent.parent / "docs" / "error-rates.md"
SIZES = (30, 100, 200, 1000)
REPEATS = 4000
MOST_RATE, MOST_DEPENDENT_RATE, MOST_WIDTH = 0.04, 0.05, 1.2
LEAD = 2.8  # standard deviations by which a model beats its target, so that the ideal power is 80%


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
        """Per metric: the `shares`, and the false passes of the errors as counted up to the stated cap."""
        found = [
            [(each.value, each.low, each.high, each.cap) for each in self.estimates(size)]
            for _ in range(repeats)
        ]
        value, low, high, cap = np.array(found, float).transpose(2, 0, 1)
        higher = np.array([measure.metric.better == "higher" for measure in self.measures[0]])
        capped = [
            (high[:, at] < self.capped(each, cap[:, at])).mean() for at, each in enumerate(self.measures[0])
        ]
        return np.column_stack([shares(value, low, high, self.truth, higher), capped])

    def capped(self, measure, caps):
        """The population's MAE or RMSE under each cap; 0 for any other metric."""
        power = {"mae": 1, "rmse": 2}.get(measure.text)
        if power is None or len(self.models) > 1 or self.models[0].weight is not None:
            return 0.0
        errors = np.sort(np.abs(self.models[0].pred - self.models[0].truth))
        below = np.searchsorted(errors, caps)
        total = np.append(0, np.cumsum(errors**power))[below] + (len(errors) - below) * caps**power
        return (total / len(errors)) ** (1 / power)


def shares(value, low, high, truth, higher):
    """Per column: false passes, false fails, the median width over the ideal, and power."""
    above, below = (low > truth + 1e-12).mean(axis=0), (high < truth - 1e-12).mean(axis=0)
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):  # a metric may be undefined
        spread = np.nanstd(value, axis=0)
        width = np.nanmedian(high - low, axis=0) / (2 * ndtri(0.975) * spread)
    power = np.where(higher, low > truth - LEAD * spread, high < truth + LEAD * spread).mean(axis=0)
    return np.column_stack([np.where(higher, above, below), np.where(higher, below, above), width, power])


def design_rates(design, repeats, seed=0, **options):
    """The `shares` of one metric, through `tolok.evaluate`."""
    _, metric, make = design
    rng, found = np.random.default_rng([seed, zlib.crc32(metric.encode())]), []
    for _ in range(repeats):
        keywords, truth = make(rng)
        estimate = tolok.evaluate(**keywords | options)[metric]
        found.append([(estimate.value, estimate.low, estimate.high)])
    return shares(*np.array(found, float).transpose(2, 0, 1), truth, estimate.better == "higher")[0]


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


def rate(share, most=MOST_RATE):
    return marked(f"{100 * share:.1f}", round(share, 3) > most)


def scenario_lines(family, repeats, seed, at):
    case = FAMILIES[family][at]
    population, count = Population(case, seed), round(repeats * case.effort)
    found = np.stack([population.rates(size, count) for size in SIZES], axis=1)
    lines = []
    for metric, truth, rows in zip(case.metrics.split(), population.truth, found, strict=True):
        has_cap = metric in ("mae", "rmse") and len(population.models) == 1
        cells = [
            f"{rate(row[0])}{f' ({100 * row[4]:.1f})' * int(has_cap and row[0] > MOST_RATE)} / {rate(row[1])}"
            for row in rows
        ]
        _, _, width, power, _ = rows[-1]
        shown = marked(f"{width:.2f}", round(width, 2) > MOST_WIDTH) if case.moderate else f"({width:.1f})"
        name, sets = ("", "") if lines else (case.name, f"{count:,}")
        value = f"{truth:.{4 if 0.999 < truth < 1 or abs(truth) >= 1000 else 3}g}"
        lines.append(
            line(
                [
                    name,
                    f"`{metric}`",
                    value,
                    *cells,
                    f"{100 * power:.0f}",
                    shown * int(np.isfinite(width)),
                    sets,
                ]
            )
        )
    return lines


def design_lines(family, repeats, seed, at):
    design, count = DESIGNS[family][at], repeats // 2
    passes, fails, _, power = design_rates(design, count, seed)
    unaware = design_rates(design, count // 4, seed, independent=True)[0] if family != "independent" else None
    cells = [
        f"{rate(passes, MOST_DEPENDENT_RATE)} / {rate(fails, MOST_DEPENDENT_RATE)}",
        f"{100 * power:.0f}",
    ]
    return [
        line(
            [
                design[0],
                f"`{design[1]}`",
                *cells,
                "" if unaware is None else f"{100 * unaware:.0f}",
                f"{count:,}",
            ]
        )
    ]


def table(family, repeats, only, seed, workers):
    if family in DESIGNS:
        header = ["false passes / fails", "power", "false passes with `--independent`"]
        names, lines_of = [each[0] for each in DESIGNS[family]], design_lines
    else:
        header = ["true value", *(f"{size:,} units" for size in SIZES), "power", "width"]
        names, lines_of = [each.name for each in FAMILIES.get(family, [])], scenario_lines
    yield line(["data", "metric", *header, "test sets"])
    yield line(["---"] * 2 + ["---:"] * (len(header) + 1))
    if family == "proportions":
        cells = (" / ".join(map(rate, worst_for_proportions(size))) for size in SIZES)
        yield line(["any", "accuracy, recall and their like", "the worst", *cells, "", "", "exact"])
    wanted = [at for at, name in enumerate(names) if re.search(only, name)]
    for lines in workers.map(partial(lines_of, family, repeats, seed), wanted):
        yield from lines


def summary(page):
    """A line for each family's table on the page."""
    yield line(["family", "rates measured", "false passes within the goal", "the worst", "median power"])
    yield line(["---"] + ["---:"] * 4)
    for family, text in re.findall(r"<!-- ([\w ]+) -->\n((?:\|.*\n)+)", page):
        header, _, *rows = ([cell.strip() for cell in each.split("|")] for each in text.splitlines())
        passes = [cell.split(" ")[0] for row in rows for cell in row if " / " in cell]
        power = [float(row[header.index("power")]) for row in rows if row[header.index("power")]]
        within, worst = (
            sum("*" not in each for each in passes),
            max(float(each.strip("*")) for each in passes),
        )
        yield line(
            [
                family,
                str(len(passes)),
                str(within),
                f"{worst:.1f}%",
                f"{np.median(power):.0f}%" if power else "",
            ]
        )


def write(page, name, text):
    """Replace the table after a mark."""
    before, mark, after = page.read_text().partition(f"<!-- {name} -->\n")
    page.write_text(before + mark + text + "\n" + re.sub(r"\A(\|.*\n)*", "", after))


def main():
    families = ["proportions", *FAMILIES, *DESIGNS]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("families", nargs="*", help=f"of: {', '.join(families)}")
    parser.add_argument("--repeats", type=int, default=REPEATS, help="test sets per cell")
    parser.add_argument("--only", default="", help="a pattern that the names in the first column must hold")
    parser.add_argument("--seed", type=int, default=0, help="another seed gives other test sets")
    parser.add_argument("--write", action="store_true", help=f"replace the tables in {PAGE.name}")
    asked = parser.parse_args()
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as workers:
        for family in asked.families or families:
            text = "\n".join(table(family, asked.repeats, asked.only, asked.seed, workers))
            print(f"{family}\n{text}\n", flush=True)
            if asked.write:
                write(PAGE, family, text)
                write(MANUAL, "summary", "\n".join(summary(PAGE.read_text())))


if __name__ == "__main__":
    main()
