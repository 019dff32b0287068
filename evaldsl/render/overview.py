"""One row for each model, where they are too many to stand side by side or have different specs."""

from collections import Counter
from collections.abc import Sequence

from evaldsl.base.report import MOST_SIDE_BY_SIDE, Fact, ModelReport, Requirement
from evaldsl.messages import SEMICOLON, Text, joined, msg

LEFT_OUT = msg("For the working behind a row, check that model alone or write an HTML report.")
_MOST_COLUMNS = 8
_MOST_READINGS = 3


def is_needed(models: Sequence[ModelReport]) -> bool:
    return any(model.spec for model in models) or len(detailed(models)) < len(models)


def detailed(models: Sequence[ModelReport]) -> list[ModelReport]:
    """Those of which a short report says more than their row."""
    judged = Counter(model.spec for model in models if model.requirements)
    return [model for model in models if judged[model.spec] <= MOST_SIDE_BY_SIDE]


def columns(models: Sequence[ModelReport]) -> Sequence[Requirement]:
    """The requirements, if all models have the same few. Otherwise a row gives a sentence."""
    shared = () if any(model.spec for model in models) else models[0].requirements
    return shared if len(shared) <= _MOST_COLUMNS else ()


def heading(models: Sequence[ModelReport]) -> Text:
    return msg("Spec") if any(model.spec for model in models) else msg("Model")


def folded_facts(own: Sequence[tuple[str, Sequence[Fact]]]) -> list[Fact]:
    """One line for each thing in which models were read differently, the rarest readings first."""
    readings: dict[Text, Counter[Text]] = {}
    for fact in (fact for _, facts in own for fact in facts):
        readings.setdefault(fact.subject, Counter())[fact.text] += 1
    found = []
    for subject, texts in readings.items():
        rarest = sorted(texts, key=texts.__getitem__)
        listed = joined(rarest[:_MOST_READINGS], SEMICOLON)
        if more := len(rarest[_MOST_READINGS:]):
            listed = msg("{items} and {more:,} more", items=listed, more=more)
        found.append(Fact(subject, listed))
    return found
