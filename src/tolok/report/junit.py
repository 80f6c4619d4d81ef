"""A record as JUnit XML, with one case per target."""

from collections import Counter
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from tolok.common.wording import printable
from tolok.engine.gate.judge import Verdict
from tolok.engine.record import Record, TargetResult
from tolok.report import figures, grids
from tolok.report.text import to_text


def to_junit(record: Record) -> str:
    """Whatever is not a pass is a failure, as in the exit status; where the test is invalid, an error."""
    suite = Element("testsuite", name="tolok")
    for judgement, name in zip(record.targets, _case_names(record.targets), strict=True):
        case = SubElement(suite, "testcase", classname=f"tolok.{record.task}", name=name, time="0")
        lines = _account(record, judgement)
        if record.verdict == Verdict.INVALID:
            causes = (each.message for each in record.findings if each.invalidates)
            message = printable(" ".join([record.headline or "", *causes]))
            SubElement(case, "error", type="invalid", message=message)
        elif judgement.status != Verdict.PASS:
            SubElement(case, "failure", type=judgement.status.value, message=lines[0]).text = "\n".join(lines)
        SubElement(case, "system-out").text = "\n".join(lines)
    SubElement(suite, "system-out").text = to_text(record)
    paths = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    counts = {name: str(len(suite.findall(path))) for name, path in paths.items()}
    suite.attrib |= counts | {"skipped": "0", "time": "0"}
    root = Element("testsuites", counts)
    root.append(suite)
    indent(root)
    return tostring(root, encoding="utf-8", xml_declaration=True).decode() + "\n"


def _case_names(judgements: list[TargetResult]) -> list[str]:
    """A name of its own for each target, since GitLab shows only the first case of a name."""
    names = [printable(grids.target_name(each.target)) for each in judgements]
    uses = Counter(names)
    names = [
        f"{name} ({each.target.rule})" if uses[name] > 1 else name
        for name, each in zip(names, judgements, strict=True)
    ]
    uses = Counter(names)
    return [f"{name} #{at}" if uses[name] > 1 else name for at, name in enumerate(names, 1)]


def _account(record: Record, judgement: TargetResult) -> list[str]:
    target, deciding = judgement.target, judgement.deciding_slice
    where = "" if deciding is None else f" where {target.per} is {deciding}"
    span = figures.interval(judgement, target)
    detail = judgement.reason or (span and f"{grids.level(record)} {span}")
    seen = f"{target.metric} is {figures.observed(judgement, target)}{where}"
    lines = [
        "; ".join(filter(None, [grids.status(record, judgement.status, target), seen, detail])),
        *grids.target_notes(judgement, len(judgement.slices)),
        target.why and f"Why: {target.why}",
        judgement.advice,
    ]
    return [printable(line) for line in lines if line]
