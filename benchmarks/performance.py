"""Run every benchmark and write timings.md. Name modules to run only those: `ranking detection`."""

import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

HERE = Path(__file__).resolve().parent
PAGE = HERE / "timings.md"
SECTIONS = {
    "classification": "Classification",
    "regression": "Regression",
    "detection": "Detection",
    "segmentation": "Segmentation",
    "geometries": "Masks and keypoints",
    "ranking": "Ranking",
    "graded": "Graded answers",
    "spans": "Entity spans",
    "measures": "Operating points, gaps and forecasts",
    "intervals": "Intervals",
    "shapes": "Other shapes of input",
    "doors": "Default settings, through each interface",
    "report": "The report",
    "overlap": "Overlap with training data",
    "scaling": "Beyond memory",
}
PEERS = [
    "rapidstats",
    "polars-ds",
    "scikit-learn",
    "ultrafast-pycocotools",
    "hotcoco",
    "pycocotools",
    "pytrec-eval-terrier",
    "seqeval",
    "fairlearn",
    "utilsforecast",
]
HEADER = "| work | Tolok | peers | ratio | goal | notes |\n| --- | --- | --- | --- | --- | --- |\n"


def table(module):
    """Each module runs in a process of its own, so that none inherits another's memory or threads."""
    done = subprocess.run(
        [sys.executable, "-m", f"benchmarks.{module}"],
        cwd=HERE.parent,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    print(done.stdout, end="", flush=True)
    return HEADER + "".join(f"| {line} |\n" for line in done.stdout.splitlines())


def introduction():
    cpu = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpu.read_text()) if cpu.exists() else None
    versions = ", ".join(f"{name} {importlib.metadata.version(name)}" for name in ("numpy", "polars", *PEERS))
    return f"""# Timings in full

`pip install ".[test,bench]" && python -m benchmarks.performance` writes this page in about 15 minutes.
rectools needs older libraries, so it joins only if `RECTOOLS_PYTHON` names a Python that has it.

Each row times Tolok and its peers in one run on the same made-up input, and checks that their values agree.
A time is the median of calls that alternate between Tolok and its closest peers for about two seconds.
Work that takes over ten seconds, and a peer that is far behind, are timed once.
The ratio is the fastest peer's time over
Tolok's, so **below 1x a peer wins**. Tolok's times include its input checks and audits. Intervals are
off unless a row or its section says otherwise. Whole processes run with bytecode caching on.
The goal is the ratio that the project holds itself to. Extra memory is the peak beyond the inputs.
The machine is shared: between runs its times vary up to twofold, and its ratios by a third or more.

Machine: {os.cpu_count()} cores of {model[1] if model else platform.processor()}, {platform.system()}, \\
Python {platform.python_version()}.
Versions: {versions}.
""".replace("\\\n", "")


def main(wanted):
    old = PAGE.read_text(encoding="utf-8") if PAGE.exists() else ""
    tables = dict(re.findall(r"^## (.*)\n\n((?:\|.*\n)+)", old, re.MULTILINE))
    for module in wanted or SECTIONS:
        tables[SECTIONS[module]] = table(module)
        sections = (f"## {title}\n\n{tables[title]}" for title in SECTIONS.values() if title in tables)
        PAGE.write_text("\n".join([introduction(), *sections]), encoding="utf-8")


if __name__ == "__main__":
    main(sys.argv[1:])
