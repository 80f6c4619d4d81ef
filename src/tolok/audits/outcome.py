"""What the audits report."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from tolok.core.findings import Finding

if TYPE_CHECKING:
    from tolok.engine.history.runs import PastCheck


@dataclass(frozen=True)
class Trivial:
    """What an answer that needs no model scores on the same cases."""

    answer: str  # "always 'benign'", "always the mean", "the most popular items"
    work_out: Callable[[], dict[str, float | None]] = field(repr=False)

    @cached_property
    def values(self) -> dict[str, float | None]:
        """By metric: None where undefined, and absent where it needs rows that were not kept."""
        return self.work_out()


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)  # the gravest first
    checked: list[str] = field(default_factory=list)  # "no test case is in the training data"
    not_checked: list[str] = field(default_factory=list)  # "drift (no --reference)"
    trivial: Trivial | None = None
    apart: bool | None = None  # whether the test cases are absent from the training data, if that is known
    history: list[PastCheck] = field(default_factory=list)  # oldest first, ending with this check
