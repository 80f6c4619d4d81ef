"""What a run owes to the earlier ones: targets that were eased, and tries on the same test set."""

from collections.abc import Iterator, Sequence

from tolok.common.errors import InputError
from tolok.core.findings import Finding
from tolok.core.targets import Target, parse_target
from tolok.engine.history.runs import Goal, PastCheck

STRICTNESS = {"guard": 0, "observed": 1, "prove": 2}
MANY_TRIES = 5


def eased(before: PastCheck, now: PastCheck) -> Iterator[Finding]:
    """The targets of `before` that those of `now` no longer imply."""
    since = f"since the run of {before.time[:10]}"
    advice = "Targets may change. Say why in the target's `why`, and best before seeing the results."
    for old in before.targets:
        kin = [new for new in now.targets if _same_side(old, new)]
        if any(_implies(new, old) for new in kin):
            continue
        # One that stood beside it before has not taken its place.
        new = next((new for new in kin if _described(new) not in map(_described, before.targets)), None)
        was = f"{_described(old)} ({old.status} then)"
        evidence = {"before": _described(old), "after": new and _described(new), "status": old.status}
        if new is None:
            yield Finding(
                "target_dropped", f"A target was dropped {since}: {was}.", advice, evidence=evidence
            )
        else:
            message = f"A target was loosened {since}: {was} is now {_described(new)}."
            yield Finding("target_loosened", message, advice, evidence=evidence)
    rules = {each.rule for each in before.targets} & {each.rule for each in now.targets}
    if ("prove" in rules and now.level < before.level) or (
        "guard" in rules and now.level > before.level  # a wider interval refutes less
    ):
        name = "confidence" if before.tries == now.tries else "tries"
        levels = {"before": getattr(before, name), "after": getattr(now, name)}
        what = "The confidence" if name == "confidence" else "The number of tries"
        message = f"{what} was changed {since}, from {levels['before']:g} to {levels['after']:g}"
        yield Finding("target_loosened", f"{message}, which loosens the targets.", advice, evidence=levels)


def _described(goal: Goal) -> str:
    per = f" per {goal.per}" if goal.per else ""
    rule = "" if goal.rule == "prove" else f" by rule {goal.rule}"
    return f"{goal.require}{per}{rule}"


def _parsed(goal: Goal) -> Target | None:
    try:
        return parse_target(goal.require)
    except InputError:  # the file was edited
        return None


def _same_side(old: Goal, new: Goal) -> bool:
    was, now = _parsed(old), _parsed(new)
    return old.measure == new.measure and bool(was and now and was.at_least == now.at_least)


def _implies(new: Goal, old: Goal) -> bool:
    was, now = _parsed(old), _parsed(new)
    assert was and now
    if STRICTNESS.get(new.rule, 0) < STRICTNESS.get(old.rule, 0) or old.per not in (None, new.per):
        return False
    if (was.factor is None) != (now.factor is None):
        return False
    side = 1 if was.at_least else -1
    return side * (now.limit - was.limit) >= 0 and side * ((now.factor or 0) - (was.factor or 0)) >= 0


def models_judged(runs: Sequence[PastCheck]) -> int:
    """How many different sets of predictions the last run's test set has judged."""
    return len({each.predictions for each in runs if each.test_set == runs[-1].test_set})


def tries_used(runs: Sequence[PastCheck]) -> set[tuple[str | None, str | None]]:
    """The test set and the predictions of each try on the last run's cases, or on those they grew from."""
    versions = {runs[-1].test_set}
    for each in reversed(runs):
        if each.test_set in versions and each.grown_from:
            versions.add(each.grown_from)
    return {(each.test_set, each.predictions) for each in runs if each.test_set in versions}


def tries(runs: Sequence[PastCheck]) -> list[Finding]:
    """The finding that more tries were used than declared."""
    now, judged = runs[-1], tries_used(runs)
    used, sizes = len(judged), len({test_set for test_set, _ in judged})
    if used <= now.tries:
        return []
    # Each try that just misses a target still proves it as often as one tail of its interval allows.
    luck = 1 - ((1 + now.level) / 2) ** used
    what = f"judged {used:,} different models"
    if sizes > 1:
        what = f"been looked at {used:,} times, at {sizes:,} sizes as it grew"
    declared = f", and only {now.tries:,} tries were declared" if now.tries > 1 else ""
    return [
        Finding(
            "many_tries",
            f"This test set has now {what}{declared}. Had they all just missed a target, the chance that one "
            f"would prove it by luck is about {luck:.0%}.",
            f"Allow for that with --tries {used} or more, or confirm the chosen model on a fresh test set.",
            "warning" if used >= MANY_TRIES or now.tries > 1 else "note",
            {"models": models_judged(runs), "tries": used, "declared": now.tries, "chance": luck},
        )
    ]
