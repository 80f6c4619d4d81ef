"""Ten questions to settle before trusting a metric, answered from the settings and the data."""

from __future__ import annotations

from msgspec.structs import replace

from tolok.common.errors import RowsNotKept, quoted
from tolok.common.settings import Mistake, Settings
from tolok.common.wording import percent
from tolok.core.evidence import Evidence
from tolok.core.findings import Finding
from tolok.core.targets import targets_of
from tolok.engine.record import ChecklistItem
from tolok.tasks.catalogue import family, guide

RARE = 3  # the commonest class over the rarest


def checklist(evidence: Evidence, findings: list[Finding], is_apart: bool | None) -> list[ChecklistItem]:
    try:
        balance = balance_of(family(evidence.task.name).profile(evidence.tally).shares)
    except RowsNotKept:
        balance = None
    overlap = next((each for each in findings if each.code == "train_overlap"), None)
    apart = "Yes: no test case is in the training data." if is_apart else None
    if overlap is not None:
        apart = f"{'No' if overlap.severity == 'invalid' else 'Perhaps not'}. {overlap.message}"
    return questions(replace(evidence.settings, task=evidence.task.name), balance, apart)


def questions(
    settings: Settings, balance: str | None = None, apart: str | None = None
) -> list[ChecklistItem]:
    """The checklist's items. `balance` and `apart` are what only data can tell."""
    targets, words = targets_of(settings), guide(settings.task or "binary")
    metrics = ", ".join(dict.fromkeys(each.metric for each in targets))
    reasons = " ".join(f"{each.metric}: {_sentence(each.why)}" for each in targets if _sentence(each.why))
    limits = ", ".join(each.text + (f" per {each.per}" if each.per else "") for each in targets)
    testing = {"testing": _sentence(settings.testing), "data-source": _sentence(settings.data_source)}
    unset = [key for key, text in testing.items() if not text]
    answers = [
        ("What is success?", _sentence(settings.goal), "Set goal in tolok.toml."),
        ("Which metric?", metrics, "Add a [[target]]."),
        ("Why that one?", reasons, "Give each [[target]] a why."),
        ("What is the minimum target?", limits, "Add a [[target]]."),
        *(
            (
                f"What does a false {kind} cost?",
                _cost(mistake),
                f"Set false-{kind} ({meaning}) under [errors].",
            )
            for kind, mistake, meaning in (
                ("positive", settings.errors.false_positive, words.false_positive),
                ("negative", settings.errors.false_negative, words.false_negative),
            )
        ),
        ("Are the classes balanced?", balance, "The test set will tell."),
        (
            "How is the model tested, and where did the data come from?",
            None if unset else " ".join(testing.values()),
            f"Set {' and '.join(unset or testing)}.",
        ),
        ("Is the test data apart from the training data?", apart, "Give --train, with ids or features."),
        ("When would the metric be revised?", _sentence(settings.revise_when), "Set revise-when."),
    ]
    return [ChecklistItem(question, answer or None, hint) for question, answer, hint in answers]


def has_rare_class(shares: dict[str, float]) -> bool:
    return max(shares.values()) >= RARE * min(shares.values())


def balance_of(shares: dict[str, float]) -> str:
    if not shares:
        return "There are no classes."
    rarest, commonest = min(shares, key=shares.__getitem__), max(shares, key=shares.__getitem__)
    if len(shares) == 1:
        return f"No: the only class is {quoted(rarest)}."
    if shares[rarest] == shares[commonest]:
        return f"Yes: each of the {len(shares):,} classes is {percent(shares[rarest])} of the truth."
    return (
        f"{'No' if has_rare_class(shares) else 'Roughly'}: {quoted(commonest)} is "
        f"{percent(shares[commonest])} of the truth, and {quoted(rarest)} {percent(shares[rarest])}."
    )


def _sentence(text: str | None) -> str:
    text = (text or "").strip()
    return text if not text or text.endswith((".", "!", "?")) else f"{text}."


def _cost(mistake: Mistake) -> str:
    cost = "" if mistake.cost is None else f"It costs {mistake.cost:g}."
    return f"{_sentence(mistake.means)} {cost}".strip()
