"""How often a corrected judge passes falsely, and its margin over that of the trusted grades alone.

python -m benchmarks.judges [REPEATS]
"""

import sys

import numpy as np

import tolok
from benchmarks.error_rates import line

ANSWERS = 2000
CHECKED = (50, 100, 300)


def pass_or_fail(passes, accepts_good, accepts_bad):
    def draw(rng):
        truth = rng.random(ANSWERS) < passes
        return truth * 1.0, (rng.random(ANSWERS) < np.where(truth, accepts_good, accepts_bad)) * 1.0, {}

    return draw, passes


def one_to_five(rng):
    truth = rng.choice(5, ANSWERS, p=[0.05, 0.1, 0.15, 0.3, 0.4]) + 1.0
    return truth, np.rint(truth + rng.normal(0.5, 0.6, ANSWERS)).clip(1, 5), {"grade_range": "1,5"}


def sampled(rng):
    """Four samples of each question, which are much alike."""
    truth = rng.random(ANSWERS) < rng.beta(0.75, 0.25, ANSWERS // 4).repeat(4)
    judge = rng.random(ANSWERS) < np.where(truth, 0.97, 0.3)
    return truth * 1.0, judge * 1.0, {"id": np.arange(ANSWERS) // 4}


JUDGES = {
    "75% pass; the judge accepts 97% of good and 30% of bad answers": pass_or_fail(0.75, 0.97, 0.3),
    "the same, but 50% of bad answers": pass_or_fail(0.75, 0.97, 0.5),
    "50% pass; it accepts 90% and 20%": pass_or_fail(0.5, 0.9, 0.2),
    "93% pass; it accepts 99% and 40%": pass_or_fail(0.93, 0.99, 0.4),
    "75% pass; it guesses": pass_or_fail(0.75, 0.8, 0.8),
    "1 to 5; it adds half a point": (one_to_five, 3.9),
    "four samples a question; 97% and 30%": (sampled, 0.75),
}


def rates(draw, true_mean, checked, repeats, seed=0):
    """False passes, false fails, the margin over that of the trusted alone, and the judge's false passes."""
    rng, found = np.random.default_rng(seed), []
    for _ in range(repeats):
        truth, judge, options = draw(rng)
        at = rng.choice(ANSWERS, checked, replace=False)
        trusted = np.where(np.isin(np.arange(ANSWERS), at), truth, np.nan)
        own = {name: each[at] if name == "id" else each for name, each in options.items()}
        corrected, alone, lenient = (
            tolok.evaluate(**each, metrics="mean")["mean"]
            for each in (
                options | {"grade": judge, "trusted": trusted},
                own | {"grade": truth[at]},
                options | {"grade": judge},
            )
        )
        margins = (each.value - each.low for each in (corrected, alone))
        found.append(
            [corrected.low > true_mean, corrected.high < true_mean, *margins, lenient.low > true_mean]
        )
    passes, fails, margin, alone, lenient = np.mean(found, axis=0)
    return passes, fails, margin / alone, lenient


def main(repeats=1000):
    print(line(["judge", "alone", *(f"{each} trusted" for each in CHECKED)]))
    print(line(["---"] + ["---:"] * (len(CHECKED) + 1)))
    for name, judge in JUDGES.items():
        found = [rates(*judge, checked, int(repeats)) for checked in CHECKED]
        cells = (
            f"{100 * passes:.1f} / {100 * fails:.1f} ({margin:.2f})" for passes, fails, margin, _ in found
        )
        print(line([name, f"{100 * found[0][3]:.0f}", *cells]), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
