"""The audits that need the training data or a sample of production."""

import math

from msgspec.structs import replace

from tolok.audits.shift import shift
from tolok.common.chance import WELL_BEYOND_CHANCE
from tolok.common.errors import InputError
from tolok.common.wording import amount
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.review import Context, Sample
from tolok.io.inputs import Source
from tolok.tasks.catalogue import family

# A model is always a little better on its training rows.
USUAL_GAP = 0.05
USUAL_GROWTH = 0.2  # of an error


def compared(evidence: Evidence, source: Source, is_training: bool) -> Context:
    own = family(evidence.task.name)
    if own.beside is None or source.role not in own.contexts:
        raise InputError(f"--{source.role} does not apply to {evidence.task.name}.")
    if is_training and evidence.settings.time_col and "time_col" not in own.options:
        raise InputError(
            f"--time-col cannot be checked against --train for {evidence.task.name}. Make sure yourself that "
            "the test set follows the training data in time, and leave one of the options out."
        )
    found = own.beside(evidence.tally, source, evidence.inputs, is_training)
    if found.test is None or found.other is None:
        return found
    _overfit(found, found.test, found.other, evidence.tally.size / found.test.units)
    if is_training:  # a model is surer of the rows that it learnt from, which is no shift
        found.other.variables = [each for each in found.other.variables if each.role != "score"]
    compared, finding = shift(found.test, found.other)
    if finding is not None and found.restated is not None:
        sentence, numbers = found.restated
        finding = replace(
            finding, message=f"{finding.message} {sentence}", evidence=finding.evidence | numbers
        )
    if finding is not None:
        found.findings.append(finding)
    elif compared:
        found.checked.append(f"the test set is like {source.name} in {', '.join(compared)}")
    else:
        found.not_checked.append(f"drift ({source.name} shares no column with the test set)")
    return found


def _overfit(found: Context, test: Sample, train: Sample, rows_per_unit: float) -> None:
    here, there = test.performance, train.performance
    if here is None or there is None:
        return
    if here.name != there.name:
        found.not_checked.append(f"overfitting ({train.name} needs the same kind of predictions)")
        return
    gap = here.value - there.value if here.is_error else there.value - here.value
    error = math.sqrt((here.variance + there.variance) * rows_per_unit)
    usual = USUAL_GROWTH * there.value if here.is_error else USUAL_GAP
    if gap <= max(WELL_BEYOND_CHANCE * error, usual + error):
        found.checked.append("no overfitting shows")
        return
    found.findings.append(
        Finding(
            "overfit",
            f"{here.name} is {amount(there.value, here.percent)} on the training rows but "
            f"{amount(here.value, here.percent)} on the test rows, which is more than chance.",
            "Quote only the test figure. A simpler model, or more data, may close the gap.",
            evidence={"metric": here.name, "train": there.value, "test": here.value},
        )
    )
