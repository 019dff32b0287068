"""The choices and requirements for tasks other than one class or number a row."""

from collections import Counter

from evaldsl.messages import msg
from evaldsl.scaffold.advice import Advice, confidently, of_columns
from evaldsl.scaffold.contents import Contents
from evaldsl.scaffold.lines import Offer, comment

_USUAL_TRIES = 10


def for_task(found: Contents) -> Advice | None:
    settings = found.settings
    if "correct" in settings:
        return _pass_fail(found)
    if "entities" in settings:
        return _entities()
    if settings.value("multilabel"):
        return _several_labels(found)
    if settings.keys() & {"query", "retrieved", "layout"}:
        return _ranking(found)
    return None


def _pass_fail(found: Contents) -> Advice:
    requirements = [confidently(found.model, "accuracy >= 80%")]
    if (subject := found.serving("subject")) and "weight" not in found.settings:
        tries = min(*Counter(subject.cells).values(), _USUAL_TRIES)
        requirements += [f"pass_at(k = {tries}) >= 95%"] if tries > 1 else []
    return Advice((), [*requirements, *of_columns(found)], "accuracy >= 75%", "accuracy")


def _entities() -> Advice:
    about = comment(msg("An entity counts as found only if its type and both its ends are right."))
    requirements = ["micro_F1 >= 85%", "recall >= 80% for each class"]
    return Advice(about, requirements, "micro_F1 >= 80%", "micro_F1")


def _several_labels(found: Contents) -> Advice:
    choices = comment(msg("Each label is judged by itself, so a rare one cannot hide."))
    predicts = found.serving("prediction") or found.settings.keys() & {"prediction", "threshold"}
    if not predicts and "scores" not in found.settings:
        lack = msg("No column seems to hold the model's labels. Set `prediction` or `scores`.")
        return Advice(comment(lack), overview="n")
    if not predicts:
        advice = msg("Your choice: the score from which a row has a label. There is no default.")
        choices += [*comment(advice), Offer("threshold = 0.5")]
    requirements = ["micro_F1 >= 85%", "macro_F1 >= 80%", "recall >= 70% for each class"]
    return Advice(choices, requirements, "micro_F1 >= 80%", "micro_F1" if predicts else None)


def _ranking(found: Contents) -> Advice:
    settings = found.settings
    requirements = ["NDCG(k = 10) >= 0.7", "MRR >= 0.7", "recall_at(k = 10) >= 80%"]
    choices = []
    if not settings.keys() & {"labels", "relevant"}:
        requirements = ["MRR >= 0.7", "hit_rate(k = 3) >= 90%"]
        choices = comment(
            msg(
                "Relevant items that were never retrieved are not in this file. For `NDCG`, `MAP` "
                'and `recall_at`, name a file with all judgements: labels = "FILE"'
            )
        )
    if "empty_queries" not in settings:
        advice = msg(
            "Your choice: what a query with nothing relevant counts as. This is the stricter."
        )
        choices += [*comment(advice), Offer('empty_queries = "zero"')]
    return Advice(
        choices, requirements, "MRR >= 0.6", "MRR" if "empty_queries" in settings else None
    )
