"""An evaluation while it is being made, with estimates that can still be taken to another level."""

from __future__ import annotations

from msgspec import Struct, field

from tolok.audits.outcome import Audit
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.engine.gate.judge import Judgement, Verdict
from tolok.engine.history.runs import PastCheck
from tolok.engine.record import Comparison, SliceComparison, SliceResult
from tolok.stats.estimate import Estimate


class Assessment(Struct, eq=False):
    evidence: Evidence
    metrics: dict[str, Estimate]
    audit: Audit
    verdict: Verdict | None = None
    headline: str | None = None  # the decision in one sentence
    targets: list[Judgement] = field(default_factory=list)
    slices: list[SliceResult] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    slice_comparisons: list[SliceComparison] = field(default_factory=list)
    history: list[PastCheck] = field(default_factory=list)  # oldest first, ending with this check

    @property
    def findings(self) -> list[Finding]:
        return self.audit.findings
