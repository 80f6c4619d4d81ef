"""Which metric suits a classifier, and why."""

from functools import partial

from tolok.core.guide import Advice, Guide, Problem


def recommend(problem: Problem) -> list[Advice]:
    is_binary = problem.task == "binary" and problem.is_one_sided

    def of(metric: str) -> str:
        if is_binary:
            return metric
        average = "micro" if problem.task == "multilabel" and not problem.is_rare else "macro"
        return f"{metric}[{problem.positive}]" if problem.positive else f"{average}_{metric}"

    if problem.costly == "false-negative":
        counter = "Flagging every case would have perfect recall, so false alarms need a limit too"
        return [
            Advice(
                of("recall"), ">=", "90%", "A miss is the costly error, and recall is the share that is found"
            ),
            Advice("specificity", ">=", "80%", counter)
            if is_binary and not problem.is_rare
            else Advice(of("precision"), ">=", "50%", counter),
        ]
    if problem.costly == "false-positive":
        why = "A false alarm is the costly error, and precision is the share of alarms that are right"
        counter = "Flagging almost no case would have high precision, so misses need a limit too"
        return [Advice(of("precision"), ">=", "90%", why), Advice(of("recall"), ">=", "50%", counter)]
    if problem.is_rare:
        why = (
            "Accuracy would hide a rare class, and F1 is high only when both misses and false alarms are few"
        )
        advice = [Advice(of("f1"), ">=", "0.7", why)]
        if problem.rarest and not is_binary:
            why = "The rarest class could still fail behind an average"
            advice.append(Advice(f"recall[{problem.rarest}]", ">=", "70%", why))
        return advice
    if problem.task == "multilabel":
        return [
            Advice(
                "micro_f1", ">=", "0.8", "It counts each label, where accuracy wants all of a case's right"
            )
        ]
    why = "The classes are balanced and the errors cost alike, so the share of right answers says it all"
    return [Advice("accuracy", ">=", "90%", why)]


def alternatives(problem: Problem) -> str | None:
    if problem.task == "binary":
        rare = "average_precision judges a rare class at every threshold at once; " * problem.is_rare
        return (
            f"With scores, {rare}recall@fpr=1% and precision@top=5% judge the point where you will work. "
            "gap(recall, COLUMN) shows whether groups of people are served alike."
        )
    if problem.is_rare:
        return "With scores, average_precision judges a rare class at every threshold at once."
    if problem.task == "multiclass":
        return "quadratic_kappa suits classes with an order, and accuracy@5 allows five answers."
    return None


LAYOUT = "a row per test case, with the columns truth and pred"
_guide = partial(
    Guide,
    worries=("false-negative", "false-positive"),
    layout=LAYOUT,
    recommend=recommend,
    alternatives=alternatives,
    has_classes=True,
)
GUIDES = {
    "binary": _guide("yes or no, such as fraud or not", "a miss", "a false alarm", has_positive=True),
    "multiclass": _guide("one of several classes", "a class is missed", "a class is wrongly given"),
    "multilabel": _guide(
        "several labels at once",
        "a label is missed",
        "a label is wrongly given",
        layout=f"{LAYOUT} (cat;dog)",
    ),
}
