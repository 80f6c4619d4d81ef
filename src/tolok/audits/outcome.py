"""What the audits report."""

from __future__ import annotations

from collections.abc import Callable

from msgspec import Struct, field

from tolok.core.findings import Finding


class TrivialAnswer(Struct, frozen=True):
    """What an answer that needs no model scores on the same cases."""

    answer: str  # "always 'benign'", "always the mean", "the most popular items"
    work_out: Callable[[], dict[str, float | None]]  # by metric; None where undefined


class Audit(Struct):
    findings: list[Finding] = field(default_factory=list)  # the gravest first
    checked: list[str] = field(default_factory=list)  # "no test case is in the training data"
    not_checked: list[str] = field(default_factory=list)  # "drift (no --reference)"
    trivial: TrivialAnswer | None = None
    apart: bool | None = None  # whether the test cases are absent from the training data, if that is known
