"""Findings that a team has looked at and decided to live with."""

from collections.abc import Iterable

from msgspec.structs import replace

from tolok.common.errors import InputError, quoted, suggestion
from tolok.common.settings import Settings
from tolok.core.findings import CODES, Finding

GRAVITY = {"invalid": 0, "warning": 1, "note": 2}


def accepted(findings: Iterable[Finding], settings: Settings) -> list[Finding]:
    """The findings with the team's reasons attached, the gravest first."""
    findings = list(findings)
    if settings.accept:
        reasons = {each.finding.strip().lower().replace("-", "_"): each.reason for each in settings.accept}
        for code in sorted(reasons.keys() - CODES - {each.code for each in findings}):
            hint = suggestion(code, CODES) or f" The codes are {', '.join(sorted(CODES))}."
            raise InputError(f"There is no finding {quoted(code)} to accept.{hint}")
        findings = [replace(each, accepted=reasons.get(each.code)) for each in findings]
    findings.sort(
        key=lambda each: (each.accepted is not None, GRAVITY[each.severity], not each.means_misread)
    )
    return findings
