"""Which column plays which role: the one that the user named, or the one with a conventional name."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from tolok.common.errors import InputError, listing, quoted, suggestion
from tolok.common.settings import Settings, options
from tolok.io.readers.table import Table


def _indonesian(*words: str) -> str:
    return " ".join(start + word for word in words for start in ("", "nilai_", "hasil_", "label_", "kelas_"))


CONVENTIONS = {
    "truth": "truth y_true ytrue true label labels actual actuals target targets obs observed y y_test "
    "ground_truth groundtruth gold gt true_label true_class true_value actual_label actual_class "
    "actual_value gold_label class " + _indonesian("aktual", "asli", "sebenarnya"),
    "pred": "pred preds y_pred ypred prediction predictions predicted predict y_hat yhat estimate forecast "
    "pred_label pred_class predicted_label predicted_class predicted_value prediction_label "
    + _indonesian("prediksi"),
    "score": "score scores probability probabilities prob probs proba y_score y_prob y_proba pred_proba "
    "pred_prob predicted_probability prediction_score skor_prediksi probabilitas " + _indonesian("skor"),
    "id": "id",
    "query": "user user_id userid query query_id queryid qid q_id topic topic_id customer customer_id",
    "item": "item item_id itemid doc doc_id docid docno document document_id corpus_id article_id "
    "passage_id pid product product_id movie movie_id movieid sku",
    "rank": "rank ranking position",
    "relevance": "rating relevance rel grade gain relevant is_relevant click clicked purchased bought "
    "liked stars judgement judgment",
    "distance": "distance distances dist l2 l2_distance l2_dist cosine_distance cos_distance cosine_dist "
    "euclidean_distance hamming_distance vector_distance metadata_distance jarak",
    "similarity": "similarity similarities sim cosine_similarity cos_sim similarity_score relevance_score "
    "rerank_score bm25 bm25_score certainty",
}
NAMES = {role: frozenset(names.split()) for role, names in CONVENTIONS.items()}
_GIVE_WAY = ("y", "class", "prediction_label", "prediction_score", "skor_prediksi", "probabilitas")
# These may be mere features, so they are scores only if their values fit the predicted labels.
CONFIDENCE = (
    "confidence",
    "conf",
    "confidence_score",
    "prediction_confidence",
    "pred_confidence",
    "max_prob",
)


class Tool(NamedTuple):
    """A program whose output is known by its columns, and the roles that their names alone would not tell."""

    name: str
    columns: tuple[str, ...]  # spelt exactly so
    pred: str
    score: str | None = None
    is_confidence: bool = False  # whether the score is the probability of the predicted label


TOOLS = (
    Tool("PyCaret", ("prediction_label", "prediction_score"), "prediction_label", "prediction_score", True),
    Tool("Hugging Face", ("sequence", "labels", "scores"), "labels", "scores", True),
    Tool("Weka", ("inst#", "actual", "predicted", "prediction"), "predicted", "prediction", True),
    Tool("Weka", ("inst#", "actual", "predicted", "distribution"), "predicted", "distribution", True),
    Tool("Weka", ("inst#", "actual", "predicted"), "predicted"),
    Tool("mlr3", ("row_ids", "truth", "response"), "response"),
    Tool("mlr", ("truth", "response", "id"), "response"),
    Tool("Spark", ("prediction", "rawPrediction", "probability"), "prediction", "probability"),
    Tool("Spark", ("prediction", "rawPrediction"), "prediction", "rawPrediction"),
)
RECORDS = Tool("Hugging Face", ("label", "score"), "label", "score", True)  # known by its cells instead

# A column per class: prob_class_0, .pred_a, prob.a, probability(a), prediction_score_a, a_prob, p0, p_cat.
_SCORE_WORD = "prob(?:s|a|as|ability|abilities|abilitas)?|peluang|softmax|pred(?:iction)?|score|skor|logits?"
_SCORE_WORDS = rf"(?:y_?)?(?:(?:pred|predicted|prediction|class)[ _.]?)?(?:{_SCORE_WORD}|conf(?:idence)?)"
_BEFORE_CLASS = r"(?:[ _.:]|-(?=\D)| ?[(\[]|(?=-?\d)|(?-i:(?<=[a-z])(?=[A-Z])))"
_CLASS = r"(?P<label>.+?)[)\]]?"
_CLASS_WORD = r"[ _.(]*(?:class|label|kelas|of|for)"
_CLASS_SCORES = (
    rf"(?P<mark>\.?{_SCORE_WORDS}){_BEFORE_CLASS}{_CLASS}",
    rf"(?P<mark>\.?{_SCORE_WORDS}{_CLASS_WORD})(?:=|{_BEFORE_CLASS}){_CLASS}",
    rf"(?P<mark>\w+_(?:probabilities|proba?))_{_CLASS}",
    rf"(?P<label>.+?)[ _.](?P<mark>{_SCORE_WORDS})",
    rf"(?:class|label|kelas)[ _.]?(?P<label>.+?)[ _.](?P<mark>{_SCORE_WORDS})",
    # Pixels and one-hot features have such names too.
    rf"(?P<vague>p|pr|class|kelas){_BEFORE_CLASS}{_CLASS}",
    rf"(?P<vague>p{_CLASS_WORD}|p ?\([^=]+(?==))(?:=|{_BEFORE_CLASS}){_CLASS}",
)
# What stands beside the classes' scores, and is none of them.
_NOT_CLASSES = (
    "weight sample_weight loss entropy margin uncertainty threshold max min sum total mean std diff value "
    "time latency correct error fold"
)
NOT_CLASSES = frozenset((*_NOT_CLASSES.split(), *CONFIDENCE))
MLJAR_SCORE = r"prediction_0_for_.+_1_for_.+"


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    """A column's name without the case, spaces and punctuation that people vary."""
    return re.sub(r"[\s.\-]+", "_", name.casefold()).strip("_")


def _words(name: str) -> str:
    """Simplify a name as `plain` does, also one such as TrueLabel."""
    return plain(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", "_", name))


def as_class_score(name: str) -> list[re.Match[str]]:
    """Each way to read a name as the score of one class, which is the match's `label`."""
    return [match for pattern in _class_patterns() if (match := pattern.fullmatch(name))]


@cache
def _class_patterns() -> list[re.Pattern[str]]:
    return [re.compile(pattern, re.IGNORECASE) for pattern in _CLASS_SCORES]


def tool_of(table: Table) -> Tool | None:
    return next((tool for tool in TOOLS if all(name in table for name in tool.columns)), None)


def column_listing(names: Sequence[str]) -> str:
    """The first names of a wide table and its last, where tools append their predictions."""
    if len(names) <= 14:
        return listing(names, 14)
    return f"{listing(names[:4])}, {len(names) - 12:,} more, then {listing(names[-8:])}"


def header_hints(settings: Settings) -> set[str]:
    """Every name that would mark a row of a file as its header."""
    hints = {name for names in NAMES.values() for name in names}
    hints |= {name.replace("_", " ") for name in hints}
    for option in options().values():
        if option.name.endswith("_col") and (value := getattr(settings, option.name)):
            hints |= {name.casefold() for name in (value if option.repeats else [value])}
    return hints


def named_column(table: Table, name: str, option: str) -> str:
    """The table's own spelling of a column that the user named."""
    found = table.find(name)
    if found is None:
        raise InputError(
            f"{table.name} has no column {quoted(name)} ({option}).{suggestion(name, table.names)} "
            f"Its columns are {column_listing(table.names)}."
        )
    return found


def conventional_column(
    table: Table, role: str, option: str, taken: Collection[str | None] = ()
) -> str | None:
    """The one column whose whole name is conventional for the role. Two of them are an error."""
    found = [name for name in table.names if plain(name) in NAMES[role] and name not in taken]
    found = [name for name in found if plain(name) not in _GIVE_WAY] or found
    found = found or [name for name in table.names if _words(name) in NAMES[role] and name not in taken]
    if len(found) > 1:
        raise InputError(
            f"In {table.name}, {listing(found)} could each be the {role}. Choose one with {option}."
        )
    return found[0] if found else None


def find_column(
    table: Table, role: str, name: str | None, option: str, taken: Collection[str | None] = ()
) -> str | None:
    return named_column(table, name, option) if name else conventional_column(table, role, option, taken)
