"""The choices and requirements that suit each kind of file."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, SpecError, quoted
from evaldsl.base.labels import LOOSELY
from evaldsl.binding.columns import as_written, column_key
from evaldsl.binding.models import Model
from evaldsl.ir.rows import RowExpr
from evaldsl.messages import listing, msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Column, Contents
from evaldsl.scaffold.lines import Offer, comment, is_writable

MOST_SUGGESTIONS = 6
Doubts = dict[Diagnostic, None]  # in order, each once


class Advice(NamedTuple):
    choices: Sequence[str] = ()  # whole lines
    requirements: Sequence[str] = ()
    per_group: str | None = None  # a requirement that makes sense in every group
    shown: str | None = None  # a metric that can be shown before any choice is made
    reads: Sequence[RowExpr] = ()  # the truth and the prediction, where the file has them
    overview: str = "summary"


def confidently(model: Model, requirement: str) -> str:
    """A confidence over weights needs a limit on them, which only the user knows."""
    return requirement if "weight" in model.settings else f"{requirement} at 95% confidence"  # code


def for_classifier(found: Contents, doubts: Doubts) -> Advice:
    model = found.model
    reads = [model.true_label()]
    classes, roles = model.schema.classes, {each.role for each in found.columns}
    if "positive" in model.settings:
        works(lambda: classes.positive, doubts)
    is_binary, has_threshold = len(classes.labels) <= 2, "threshold" in model.settings
    roles |= {"scores"} if "scores" in model.settings and works(model.scores, doubts) else set()
    has_scores = "scores" in roles or (_has_lone_score(model) and not _is_confidence(found))
    needs_threshold = has_scores and not roles & {"prediction", "scores"}
    predicts = not (has_threshold or needs_threshold) and works(model.predicted_label, doubts)
    shown = "accuracy" if predicts else None
    reads += [model.predicted_label()] if predicts else []
    sizes = (f"{quoted(label)} ({classes.rows.get(label, 0):,})" for label in classes.labels)
    choices = comment(msg("True classes, with their rows: {classes}.", classes=listing(sizes, 10)))
    if not (predicts or has_threshold or needs_threshold):
        return Advice(choices, reads=reads)
    beats_guessing = "accuracy > majority.accuracy"
    if not (is_binary or has_threshold or needs_threshold):
        requirements = ["accuracy >= 90%", beats_guessing, "recall >= 80% for each class"]
        requirements += ["macro_AUC >= 0.9"] if "scores" in roles else []
        return Advice(choices, requirements, "accuracy >= 85%", shown, reads)
    choices += _choice_of_positive(found)
    if has_scores and not has_threshold and "prediction" not in roles:
        choices += _choice_of_threshold(needs_threshold)
    requirements = [confidently(model, "recall >= 90%"), "precision >= 80%"]
    requirements += ["AUC >= 0.9"] if has_scores else []
    requirements += [beats_guessing] if is_binary else []
    # A summary would try the confidence as a score.
    overview = "confusion" if _is_confidence(found) else "summary"
    return Advice(choices, requirements, "recall >= 85%", shown, reads, overview)


def _has_lone_score(model: Model) -> bool:
    return works(lambda: model.lone_score(model.labels[0]), {})


def _is_confidence(found: Contents) -> bool:
    """A score that is high whichever class is predicted belongs to that class."""
    score, prediction = found.serving("score"), found.serving("prediction")
    if not score or not prediction or "score" in found.settings or len(prediction.values) < 2:
        return False
    return score.is_probability and not (score.numbers < 0.5).any()


def works(ask: Callable[[], object], doubts: Doubts) -> bool:
    try:
        ask()
    except SpecError as problem:
        doubts |= dict.fromkeys(problem.diagnostics)
        return False
    return True


def _choice_of_positive(found: Contents) -> list[str]:
    classes = found.model.schema.classes
    if "positive" in found.settings:
        return []
    rarest = min(classes.labels, key=lambda label: classes.rows.get(label, 0))
    # A test set may hold more faults than sound items, and it is still the faults that are sought.
    order = {words.FAULTY: -1, "positive": -1, "yes": -1, words.SOUND: 1}
    likely = min(
        classes.labels,
        key=lambda label: (order.get(words.meaning_of(label), 0), classes.rows.get(label, 0)),
    )
    advice = msg("Your choice: the class that the model is to find. This is the rarest.")
    if likely != rarest:
        advice = msg(
            "Your choice: the class that the model is to find. Its name suggests this one."
        )
    if classes.has_positive and len(classes.labels) == 2:
        likely = classes.positive
        advice = msg(
            "Your choice: the class that the model is to find. "
            "With these classes this is the default."
        )
    if not is_writable(likely):
        return comment(
            msg(
                "Your choice: the class that the model is to find. The rarest, {label}, "
                "cannot be written in a spec: rename it in the file, or use `for each class`.",
                label=quoted(likely),
            )
        )
    return [*comment(advice), Offer(f"positive = {quoted(likely)}"), *_if_reversed(found, likely)]


def _if_reversed(found: Contents, positive: str) -> list[str]:
    """Offering the other class instead would approve a model that has them the wrong way round."""
    truth, score = found.serving("truth"), found.serving("score")
    if not truth or not score or score.kind != "numbers" or _is_confidence(found):
        return []
    own, known = truth.cells == LOOSELY.key(positive), np.isfinite(score.numbers)
    sides = score.numbers[own & known], score.numbers[~own & known]
    if not all(map(len, sides)) or np.median(sides[0]) >= np.median(sides[1]):
        return []
    return comment(
        msg(
            "Look into this: {score} is read as the score for the positive class, but it is lower "
            "on the rows of {label}. It may be the score for another class.",
            score=quoted(score.name),
            label=quoted(positive),
        )
    )


def _choice_of_threshold(is_needed: bool) -> list[str]:
    if is_needed:
        advice = msg(
            "Your choice: the score from which a row counts as positive. There is no default."
        )
    else:
        advice = msg(
            "Your choice: the score from which a row counts as positive. "
            "Without one, the higher score wins."
        )
    chosen = 'threshold = maximize F1 on "validation.csv"'  # code
    return [
        *comment(advice),
        Offer("threshold = 0.5"),
        *comment(msg("Or have it chosen on other rows: {setting}", setting=chosen)),
    ]


def for_regression(model: Model, doubts: Doubts) -> Advice:
    shown = "MAE" if works(model.predicted_number, doubts) else None
    reads = [model.true_number(), *([model.predicted_number()] if shown else [])]
    choices = comment(
        msg("This looks like a regression. The limits below are in the unit of the truth.")
    )
    if not shown:
        return Advice(choices, reads=reads)
    if "unit" not in model.settings:
        choices += [*comment(msg("Your choice: that unit, for the report.")), Offer('unit = "kg"')]
    requirements = ["MAE <= 1", "abs(bias) <= 0.5", confidently(model, "within(2) >= 90%")]
    return Advice(choices, [*requirements, "R2 >= 0.8"], "MAE <= 1.5", shown, reads)


def for_plain_columns(found: Contents) -> Advice:
    requirements = of_columns(found)
    choices = comment(
        msg(
            "Without a truth, any column can still be gated, as in `require mean(COLUMN) >= 4` "
            "or `require share(COLUMN) >= 90%`."
        )
    )
    return Advice(choices, requirements, next(iter(requirements), None))


def of_columns(found: Contents) -> list[str]:
    """Only where a column's name says which way is better."""
    requirements = []
    for name, column in nameable(found):
        if column.has_blanks:
            continue
        if column.kind == "yes/no" and words.is_a_pass(column.name):
            requirements.append(f"share({name}) >= 90%")
        elif column.kind == "yes/no" and words.is_a_fault(column.name):
            requirements.append(f"share({name}) <= 1%")
        elif column.kind == "numbers" and words.is_a_cost(column.name):
            requirements.append(f"quantile({name}, 95%) <= 1000")
    return requirements[:MOST_SUGGESTIONS]


def nameable(found: Contents) -> Iterator[tuple[str, Column]]:
    """The columns without a role, each with its name in a spec."""
    keys = [column_key(name) for name in found.model.schema.inputs.source.columns]
    for column in found.columns:
        if not column.role and keys.count(column_key(column.name)) == 1:
            name = as_written(column.name)
            # Python takes a few signs, such as `·`, for letters.
            yield name if re.fullmatch(r"[\w.]+|`.*`", name) else f"`{name}`", column
