"""What an evaluation found, as plain data. Reports read it; `Result` adds the ways to use it."""

from __future__ import annotations

from dataclasses import dataclass, field

from tolok.audits.outcome import Audit
from tolok.core.findings import Finding
from tolok.engine.gate.judge import Judgement, Verdict
from tolok.engine.gather import Evidence
from tolok.stats.estimate import Estimate


@dataclass(frozen=True)
class SliceResult:
    column: str
    value: str
    n: int
    metrics: dict[str, Estimate]


@dataclass(frozen=True)
class Comparison:
    """One metric of `model` against the first model. `difference` is the model minus the first."""

    model: str
    first: str
    metric: str
    before: float | None
    after: float | None
    estimate: Estimate
    p_value: float | None  # Holm-corrected across the models
    p_unadjusted: float | None
    test: str | None
    outcome: str  # "better", "worse", "could be chance", ...
    sentence: str

    @property
    def difference(self) -> float | None:
        return self.estimate.value

    @property
    def low(self) -> float | None:
        return self.estimate.low

    @property
    def high(self) -> float | None:
        return self.estimate.high


@dataclass(repr=False, eq=False)
class Record:
    evidence: Evidence
    metrics: dict[str, Estimate]
    audit: Audit
    verdict: Verdict | None = None
    headline: str | None = None  # the decision in one sentence
    targets: list[Judgement] = field(default_factory=list)
    slices: list[SliceResult] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)

    @property
    def task(self) -> str:
        return self.evidence.task.name

    @property
    def n(self) -> int:
        """The number of rows, users or images."""
        return self.evidence.tally.size

    @property
    def findings(self) -> list[Finding]:
        return self.audit.findings

    @property
    def story(self) -> list[str]:
        return self.evidence.task.story(self.evidence.tally)

    @property
    def notes(self) -> list[str]:
        """Every inference that was made, and every convention that was followed."""
        sentences = (note.rstrip(".") + "." for note in (*self.evidence.notes, *self.evidence.task.notes))
        return list(dict.fromkeys(sentences))
