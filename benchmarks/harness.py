"""Time Tolok beside its peers on the same input, after checking that they agree.

A benchmark module has `rows()`, which yields `Row`s, and ends with `if __name__ == "__main__": main(rows)`.
"""

import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

SCRATCH = Path(tempfile.gettempdir(), "tolok-benchmarks")
TOLOK = [str(Path(sys.executable).with_name("tolok"))]
SCALE = float(os.environ.get("BENCHMARK_SCALE", "1"))  # below 1 for a quick check that all agree
SECONDS = 2.0 * min(SCALE, 1)  # for the calls of one row
MOST_CALLS = 200
FAR_BEHIND = 3  # times the fastest peer's time


@dataclass
class Row:
    work: str
    seconds: float  # Tolok's
    peers: dict[str, float] = field(default_factory=dict)
    goal: float | None = None  # the ratio aimed at
    note: str = ""

    @property
    def fastest(self):
        return min(self.peers, key=self.peers.get, default=None)

    @property
    def ratio(self):
        return self.peers[self.fastest] / self.seconds if self.peers else None

    def cells(self):
        peers = ", ".join(
            f"{name} {duration(each)}" for name, each in sorted(self.peers.items(), key=lambda p: p[1])
        )
        ratio = f"{self.ratio:.1f}x" if self.peers else ""
        return [
            self.work,
            duration(self.seconds),
            peers,
            ratio,
            f"{self.goal:g}x" if self.goal else "",
            self.note,
        ]


def scaled(size):
    return int(size * SCALE)


def duration(seconds):
    if seconds < 1e-3:
        return f"{seconds * 1e6:.0f} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def _call(work):
    started = time.perf_counter()
    result = work()
    return result, time.perf_counter() - started


def _in_turn(works, first, seconds=SECONDS):
    """The median time of each, called in turn after a warm-up. Slow work has only that `first` time."""
    rounds = min(MOST_CALLS, int(seconds / sum(first)))
    if rounds < 3 and sum(first) > 2 * seconds:
        return [took if took > SECONDS else timed(work)[1] for work, took in zip(works, first, strict=True)]
    return np.median([[_call(work)[1] for work in works] for _ in range(max(rounds, 3))], axis=0).tolist()


def timed(work, seconds=SECONDS):
    """The result, and the median time of as many calls as fit in about so many seconds."""
    result, first = _call(work)
    return result, _in_turn([work], [first], seconds)[0]


def race(work, ours, peers, goal=None, tolerance=1e-9, note="", known=None):
    """Tolok takes turns with its closest peers, so that none finds the caches as it left them.

    Each contestant returns the same numbers in the same order. Peers that are far behind are called once,
    or not at all if their times are `known`.
    """
    expected, first = _call(ours)
    times = dict(known or {})
    for name in (name for name in peers if name not in times):
        values, times[name] = _call(peers[name])
        np.testing.assert_allclose(
            values, expected, rtol=tolerance, atol=tolerance, err_msg=f"{name}: {work}"
        )
    close = [name for name in peers if times[name] <= max(FAR_BEHIND * min(times.values()), SECONDS / 20)]
    seconds, *others = _in_turn([ours, *map(peers.get, close)], [first, *map(times.get, close)])
    return Row(work, seconds, times | dict(zip(close, others, strict=True)), goal, note)


def process(command):
    """Run a whole program with bytecode caching on, as users have it. Returns its output and its peak MB."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    # A small go-between, because a child's peak memory starts from its parent's.
    measure = (
        "import os, sys; _, status, usage = os.wait4(os.spawnvp(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0);"
        "print(usage.ru_maxrss); sys.exit(os.waitstatus_to_exitcode(status))"
    )
    done = subprocess.run(
        [sys.executable, "-S", "-c", measure, *map(str, command)],
        env=environment,
        capture_output=True,
        text=True,
    )
    if done.returncode not in (0, 3):
        raise RuntimeError(f"{command} failed: {done.stderr}")
    output, _, peak = done.stdout.rstrip().rpartition("\n")
    return output, int(peak) / 1024


def main(rows):
    """Print the rows as they come."""
    SCRATCH.mkdir(exist_ok=True)
    for row in rows():
        print(" | ".join(row.cells()), flush=True)
