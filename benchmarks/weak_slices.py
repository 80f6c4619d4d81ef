"""How often `--find-slices` reports a slice on pure noise, and how often it finds a planted one.

python benchmarks/weak_slices.py [RUNS]

Prints the last table of benchmarks/audits.md.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

import tolok

CASES = 1000
Arguments = dict[str, Any]


def labels(rng: np.random.Generator, weak: np.ndarray) -> Arguments:
    truth = rng.integers(0, 2, CASES)
    wrong = rng.random(CASES) < np.where(weak, 0.3, 0.1)
    return {"truth": truth, "pred": truth ^ wrong}


def patients(rng: np.random.Generator, weak: np.ndarray) -> Arguments:
    truth, patient = rng.integers(0, 2, CASES), np.arange(CASES) // 10
    wrong = rng.random(CASES) < rng.beta(1, 9, CASES // 10)[patient] + 0.2 * weak
    return {"truth": truth, "pred": truth ^ wrong, "patient": patient, "ward": patient % 8}


def scores(rng: np.random.Generator, weak: np.ndarray) -> Arguments:
    truth = rng.integers(0, 2, CASES)
    return {"truth": truth, "score": rng.normal(truth * np.where(weak, 0.74, 1.81))}  # AUC 0.7 and 0.9


def normal_errors(rng: np.random.Generator, weak: np.ndarray) -> Arguments:
    truth = rng.normal(0, 5, CASES)
    return {"truth": truth, "pred": truth + rng.normal(size=CASES) * (1 + weak)}


def heavy_errors(rng: np.random.Generator, weak: np.ndarray) -> Arguments:
    truth = rng.normal(0, 5, CASES)
    return {"truth": truth, "pred": truth + rng.standard_t(3, CASES) * (1 + weak)}


SETTINGS = [
    ("accuracy", labels, "90% to 70%"),
    ("accuracy", patients, "90% to 70%, in 100 unequal groups"),
    ("f1", labels, "0.9 to 0.7"),
    ("roc_auc", scores, "0.9 to 0.7"),
    ("mae", normal_errors, "normal errors, doubled"),
    ("rmse", heavy_errors, "t(3) errors, doubled"),
]


def reported(metric: str, model: Callable[..., Arguments], seed: int, planted: bool) -> list[dict[str, str]]:
    rng = np.random.default_rng(seed)
    data = {f"of {size}": rng.integers(0, size, CASES) for size in (2, 3, 5, 10)}
    data |= {"amount": rng.random(CASES)} | model(rng, planted & (data["of 10"] == 0))
    result = tolok.evaluate(
        data=data, metrics=metric, group="patient" if "patient" in data else None, find_slices=True
    )
    return [each.evidence["slice"] for each in result.findings if each.code == "weak_slice"]


def main(runs: int = 300) -> None:
    print("| metric | reports on noise | the planted slice | found |\n| --- | --- | --- | --- |")
    for metric, model, change in SETTINGS:
        false = sum(bool(reported(metric, model, seed, False)) for seed in range(runs))
        found = sum({"of 10": "0"} in reported(metric, model, seed, True) for seed in range(runs // 3))
        print(f"| `{metric}` | {false} of {runs} | {change} | {found} of {runs // 3} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
