"""`tolok.threshold`: choose a cut-off on validation predictions."""

from __future__ import annotations

import filecmp
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from tolok.api.arguments import prepare
from tolok.api.evaluate import require_predictions
from tolok.api.result import Result
from tolok.common.errors import InputError
from tolok.common.forks import fork_safe
from tolok.common.settings import Settings, TargetEntry
from tolok.common.wording import count
from tolok.core.evidence import Evidence
from tolok.core.metric import quotient
from tolok.core.tally import Tally
from tolok.core.targets import Target, targets_of
from tolok.engine.assess import assess
from tolok.engine.assessment import Assessment
from tolok.engine.designing import notes_on
from tolok.engine.gate.judge import Verdict
from tolok.engine.gather import gather
from tolok.engine.record import FORMAT
from tolok.engine.threshold import ThresholdSearch, rounded, search, spelled_out
from tolok.io.inputs import Inputs, Source
from tolok.report.data import plain
from tolok.report.tables import rows_of
from tolok.tasks.catalogue import measures, read_cases, sweep

if TYPE_CHECKING:
    from tolok.api.keywords import Options
    from tolok.api.types import Data, FilePath


class Choice(Struct, frozen=True):
    """A chosen threshold, with the evidence for it.

    Attributes:
        threshold: The cut-off, or None if none passes the targets.
        verdict: Whether the targets pass on the validation set.
        objective: The metric that was optimised.
        headline: The choice in a sentence.
        trade_off: A table of a few thresholds, with the counts and metrics at each, as a dict of columns.
        notes: What was inferred, and what to do next.
        result: The evaluation at the chosen threshold.
    """

    threshold: float | None
    verdict: Verdict
    objective: str
    headline: str
    trade_off: dict[str, Any]
    notes: list[str]
    result: Result | None

    def __str__(self) -> str:
        from tolok.report.screen import paragraph, plain_table

        table = {name: cells for name, cells in self.trade_off.items() if name != "chosen"}
        columns = [[_cell(name, each) for each in cells] for name, cells in table.items()]
        marks = ["chosen" if each else "" for each in self.trade_off["chosen"]]
        header = [*(name.replace("false_", "false ").replace("total_", "total ") for name in table), ""]
        shown = plain_table(header, list(zip(*columns, marks, strict=True)), right=set(range(len(table))))
        return "\n".join([paragraph(self.headline), shown, "".join(map(paragraph, self.notes))])

    def to_dict(self) -> dict[str, Any]:
        """The choice as plain data, as `tolok threshold --format json` prints it."""
        there = {} if self.result is None else self.result.to_dict()
        own: dict[str, Any] = {"format": FORMAT, "threshold": self.threshold, "verdict": self.verdict.value}
        own |= {"objective": self.objective, "headline": self.headline, "notes": self.notes}
        kept = {key: there.get(key) for key in ("task", "n", "metrics", "targets", "findings")}
        return own | kept | {"trade_off": plain(rows_of(self.trade_off))}


@fork_safe
def threshold(
    truth: Data | None = None,
    pred: Data | None = None,
    *,
    config: FilePath | None = None,
    **options: Unpack[Options],
) -> Choice:
    """Choose the cut-off with the best `metric` among those at which `require` passes.

    Use validation data, never the test set. Without `metric`, it minimises the cost if `errors` are given.
    Otherwise it maximises the counterpart of a single target, such as precision for recall, or else F1.

    Args:
        truth: The validation set's truth, as for `evaluate`.
        pred: A frame or a file of predictions that holds scores. Pass an array of scores as `score=`.
        config: A `tolok.toml` to take the targets and settings from. Its test set is refused as input.
        **options: Any keyword of `Options`. `threshold`, `by` and `find_slices` have no effect here.
    """
    test, configured, _ = prepare(None, None, {}, config)
    inputs, settings, notes = prepare(truth, pred, options, config, inherit_data=False)
    require_predictions(inputs)
    targets = targets_of(settings)
    objective = settings.metric if settings.metric != configured.metric else ()
    objective, targets = spelled_out(objective, targets, settings.rule)
    settings = replace(settings.without_targets(), metric=objective, threshold=None, by=(), find_slices=False)
    _refuse_test_files(inputs, test)
    evidence = Evidence(Tally.of(read_cases(inputs, settings)), [], inputs)
    if inputs.pred is not None and _same_scores(evidence.tally, test, settings):
        raise _is_test_set(inputs.pred)

    def evaluate_at(cut: float, kept: list[Target]) -> Assessment:
        entries = tuple(TargetEntry(require=each.text, per=each.per, rule=each.rule) for each in kept)
        return assess(gather(inputs, replace(settings, threshold=cut, metric=(), target=entries)))

    found = search(evidence, targets, evaluate_at)
    unused = [target.text for target in targets if target not in found.targets]
    if unused and options.get("require"):
        measures(evidence.task, [target.metric for target in targets])  # a mistyped name gets its own message
        raise InputError(
            f"A threshold cannot be tuned to {unused[0]!r}. Use a metric such as recall or precision."
        )
    notes += [f"A threshold is not tuned to {', '.join(unused)}."] if unused else []
    return _choice(found, notes)


def _refuse_test_files(inputs: Inputs, test: Inputs) -> None:
    for source, other in ((inputs.pred, test.pred), (inputs.truth, test.truth)):
        if source and other and _same_file(source.path, other.path):
            raise _is_test_set(source)


def _same_file(ours: Path | None, theirs: Path | None) -> bool:
    if not (ours and theirs and ours.exists() and theirs.exists()):
        return False
    return ours.samefile(theirs) or filecmp.cmp(ours, theirs, shallow=False)


def _same_scores(tally: Tally, test: Inputs, settings: Settings) -> bool:
    """A copy that was sorted, saved in another format or loaded into a frame still gives the same counts."""
    if test.pred is None or test.pred.name == "-":
        return False
    ours, counts = sweep(tally)
    try:
        other = Tally.of(read_cases(test, settings))
        theirs, other_counts = sweep(other)
    except InputError:  # the test set need not exist yet
        return False
    same_counts = np.array_equal(counts.tp, other_counts.tp) and np.array_equal(counts.fp, other_counts.fp)
    return same_counts and np.allclose(ours, theirs, rtol=1e-6, atol=0)


def _is_test_set(source: Source) -> InputError:
    return InputError(
        f"{source.name} is the test set of tolok.toml. A threshold that is tuned on it makes "
        "its verdict too kind. Give predictions on a separate validation set."
    )


def _choice(found: ThresholdSearch, notes: list[str]) -> Choice:
    wanted = " and ".join(target.text for target in found.targets)
    cut = None if found.chosen is None else rounded(found.cutoffs.thresholds, found.chosen)
    if found.verdict == Verdict.FAIL:
        headline = f"No threshold meets {wanted}."
    elif cut is None:
        headline = (
            f"Some thresholds meet {wanted} as observed, but this validation set is too small to prove "
            "it at any. `tolok plan` says how large it must be; --rule observed settles for less."
        )
    else:
        best = "lowest" if found.cutoffs.measure(found.objective).metric.better == "lower" else "highest"
        proved = all(target.rule == "prove" for target in found.targets)
        among = f" among those that {'prove' if proved else 'meet'} {wanted}" if wanted else ""
        headline = f"Use the threshold {cut!r}: it has the {best} {found.objective}{among}."
        notes += ["It flags nothing at all."] * (found.chosen == 0)
        notes.append(
            f"Set threshold = {cut!r} in tolok.toml, then check it on the test set, where it was not tuned."
        )
    if found.assessment is not None:
        notes += notes_on(found.assessment.evidence.tally.design, found.assessment.evidence.task)
    result = None if found.assessment is None else Result.of(found.assessment)
    return Choice(cut, found.verdict, found.objective, headline, _trade_off(found), notes, result)


def _trade_off(found: ThresholdSearch) -> dict[str, Any]:
    """Thresholds spread over the levels of recall, and more closely round the chosen one."""
    cutoffs = found.cutoffs
    tp, fp, fn, _ = cutoffs.counts
    levels = np.array([0.5, 0.7, 0.8, 0.9, 0.95, 0.99, 1.0]) * tp[-1]
    rows = set(np.searchsorted(tp, levels).clip(1, len(tp) - 1).tolist())
    if found.chosen is not None:
        later = np.searchsorted(tp, tp[found.chosen], "right")
        rows |= {found.chosen, max(found.chosen - 1, min(found.chosen, 1)), min(int(later), len(tp) - 1)}
    at = np.array(sorted(rows))
    names = dict.fromkeys(
        ["precision", "recall", *(target.metric for target in found.targets), found.objective]
    )
    table: dict[str, Any] = {"threshold": [rounded(cutoffs.thresholds, row) for row in at]}
    table |= {"found": tp[at], "missed": fn[at], "false_alarms": fp[at]}
    table |= {name: quotient(cutoffs.raw(name))[at] for name in names if name != "cost"}
    if costs := cutoffs.task.settings.errors.costs:
        table["total_cost"] = costs[0] * fn[at] + costs[1] * fp[at]
    return table | {"chosen": at == found.chosen}


def _cell(name: str, value: float) -> str:
    if name == "threshold":
        return repr(value)
    if np.isnan(value):
        return "undefined"
    return count(value) if name in ("found", "missed", "false_alarms", "total_cost") else f"{value:.3f}"
