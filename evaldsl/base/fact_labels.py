"""The labels of the facts on how the data was read. In English most are a setting's name."""

from collections.abc import Iterable

from evaldsl.base.report import Fact
from evaldsl.messages import Text, msg

_LABELS: dict[Text, Text] = {
    "artifact": msg("artifact", context="how the data was read"),
    "classes": msg("classes", context="how the data was read"),
    "correct": msg("correct", context="how the data was read"),
    "count": msg("count", context="how the data was read"),
    "data": msg("data", context="how the data was read"),
    "empty_queries": msg("empty_queries", context="how the data was read"),
    "id": msg("id", context="how the data was read"),
    "missing_queries": msg("missing_queries", context="how the data was read"),
    "positive": msg("positive", context="how the data was read"),
    "prediction": msg("prediction", context="how the data was read"),
    "queries": msg("queries", context="how the data was read"),
    "query": msg("query", context="how the data was read"),
    "relabel": msg("relabel", context="how the data was read"),
    "relevant": msg("relevant", context="how the data was read"),
    "retrieved": msg("retrieved", context="how the data was read"),
    "score": msg("score", context="how the data was read"),
    "scores": msg("scores", context="how the data was read"),
    "subject": msg("subject", context="how the data was read"),
    "threshold": msg("threshold", context="how the data was read"),
    "ties": msg("ties", context="how the data was read"),
    "truth": msg("truth", context="how the data was read"),
    "weight": msg("weight", context="how the data was read"),
}


def label_of(subject: Text) -> Text:
    """Also of a column's role."""
    return _LABELS.get(subject, subject)


def labelled_facts(facts: Iterable[tuple[Text, Text]]) -> list[Fact]:
    return [Fact(label_of(subject), text) for subject, text in facts]
