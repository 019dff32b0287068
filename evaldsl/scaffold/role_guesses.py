"""Columns that probably have a role, though that is too unsure for `check` to go by.

Which of two columns is the truth, and which label means which, is never taken from how well they
agree: that would flatter the model.
"""

import re
from collections.abc import Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import SpecError, quoted
from evaldsl.base.labels import LOOSELY
from evaldsl.binding.score_cells import vector_in
from evaldsl.counting.score_matrix import fields_of
from evaldsl.data.cells.lists import PLAIN
from evaldsl.data.roles import VECTOR_NAMES, squeezed
from evaldsl.messages import Message, msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Column, Contents, only
from evaldsl.scaffold.lines import Guess, guess, is_writable
from evaldsl.views.first_rows import is_regression

_SPLIT = "(?:test|val|valid|validation|eval|dev|holdout)"
_LIKELY = {
    "truth": f"y{_SPLIT}|{_SPLIT}(?:y|labels?)|(?:y?(?:true|actual|gt)|labels|targets){_SPLIT}?",
    "prediction": f"y?{_SPLIT}?(?:preds?|predicted|predictions?|hat){_SPLIT}?",
    "score": f"y?{_SPLIT}?(?:pred|predict|predicted)?(?:proba?s?|probabilit(?:y|ies)){_SPLIT}?",
}
_MOST_RELABELLED = 20


def by_name(found: Contents) -> Guess | None:
    """The column for each vacant role that exactly one column is likely to have."""
    filled = {*found.settings, *((each.role or "").removesuffix("s") for each in found.columns)}
    names = {}
    for role, pattern in _LIKELY.items():
        likely = only(each for each in found.free if re.fullmatch(pattern, squeezed(each.name)))
        fits = likely and (role != "score" or likely.kind == "numbers")
        if likely and fits and role not in filled and found.is_vacant(role):
            names[role] = likely.name
    # A likely name is believed only in a file that it makes whole.
    filled |= names.keys()
    has_output = filled & {"prediction", "score"} or any(map(_holds_scores, found.columns))
    has_output = has_output or any(each.name.startswith("scores.") for each in found.columns)
    if names and "truth" in filled and has_output:
        return guess(msg("The names of these columns suggest their roles."), **names)
    return None


def pipeline(found: Contents) -> Guess | None:
    """A Hugging Face pipeline calls its prediction `label`, and its confidence in it `score`."""
    label = only(each for each in found.columns if each.name == "label")
    score = found.serving("score")
    if not (label and score and found.is_vacant("prediction")) or "truth" in found.settings:
        return None
    truth = only(each for each in _labelled(found) if each.shares_labels(label))
    if not truth or words.is_of_a_model(truth.name) or len(label.values) < 2:
        return None
    if not score.is_probability or (score.numbers < 1 / len(label.values)).any():
        return None
    why = msg("`label` and `score` look like a pipeline's answer and its confidence in it.")
    return guess(why, truth=truth.name, prediction=label.name)


def _labelled(found: Contents) -> list[Column]:
    """The columns that could hold classes. One that marks rows as right has the look of them."""
    return [
        each
        for each in found.columns
        if (each in found.free and not words.is_about_a_row(each.name))
        or (each.role in (None, "truth", "prediction") and each.is_named("truth", "prediction"))
    ]


def pairs(found: Contents) -> Iterator[tuple[Column, Column]]:
    """Each truth and prediction that share labels, where the names say which is which."""
    truth, prediction = found.serving("truth"), found.serving("prediction")
    free = [each for each in _labelled(found) if each in found.free]
    models = [each for each in free if words.is_of_a_model(each.name)]
    others = [each for each in free if each not in models]
    truths = [truth] if truth else others if found.is_vacant("truth") else []
    outputs = [prediction] if prediction else models if found.is_vacant("prediction") else []
    for one in truths:
        sharing = [each for each in outputs if each.shares_labels(one)]
        is_known = one is truth or words.is_of_a_person(one.name)
        if not sharing and is_known and found.is_vacant("prediction"):
            sharing = [each for each in others if _could_predict(each, one, found)]
        if output := only(sharing):
            yield one, output


def _could_predict(column: Column, truth: Column, found: Contents) -> bool:
    """With no name to go by: any flag shares 0 and 1, and a second labeller shares them all."""
    if not column.shares_labels(truth) or words.is_of_a_person(column.name):
        return False
    return words.is_an_answer(column.name) or not (
        column.kind != "text" or found.serving("score") or column.is_copy_of(truth)
    )


def by_labels(found: Contents) -> Guess | None:
    likely = list(pairs(found))
    likely = [pair for pair in likely if not pair[0].has_blanks] or likely
    likely = [pair for pair in likely if words.is_of_a_person(pair[0].name)] or likely
    if len(likely) != 1:
        return None
    why = msg("These columns hold the same labels, and their names suggest which is the model's.")
    return _roles(why, *likely[0])


def by_amounts(found: Contents) -> Guess | None:
    """A regression that has one of its two columns. ML.NET calls the prediction `Score`."""
    truth, prediction = found.serving("truth"), found.serving("prediction")
    if prediction and prediction.is_measured and found.is_vacant("truth"):
        others = (each for each in found.free if not words.is_of_a_model(each.name))
        truth = only(each for each in others if prediction.is_close_to(each))
    elif truth and found.is_vacant("prediction") and is_regression(found.model):
        outputs = [found.serving("score"), *found.named(words.is_of_a_model)]
        prediction = only(each for each in outputs if each and each.kind == "numbers")
    elif found.is_vacant("truth") and found.is_vacant("prediction"):
        truth, prediction = (
            only(each for each in found.named(is_such) if each.is_measured)
            for is_such in (words.is_of_a_person, words.is_of_a_model)
        )
    else:
        return None
    if not truth or not prediction or truth is prediction:
        return None
    return _roles(msg("These columns seem to hold the same quantity."), truth, prediction)


def _roles(why: Message, truth: Column, prediction: Column) -> Guess | None:
    roles = {"truth": truth, "prediction": prediction}
    names = {role: each.name for role, each in roles.items() if each.role != role}
    return guess(why, **names) if names else None


def labels_and_score(found: Contents) -> Guess | None:
    """In a file without names, two classes beside probabilities."""
    if "columns" not in found.settings or len(found.free) != 2 or len(found.columns) != 2:
        return None
    truth = only(each for each in found.free if len(each.meanings) == 2)
    score = only(each for each in found.free if each.is_probability)
    # Classes that the score splits perfectly may be the model's own answers.
    if not truth or not score or len(set(zip(truth.cells, score.numbers >= 0.5, strict=True))) < 3:
        return None
    why = msg("One column holds two classes, and the other looks like a probability.")
    return guess(why, truth=truth.name, score=score.name)


def undecided_pair(found: Contents) -> Guess | None:
    if not (found.is_vacant("truth") and found.is_vacant("prediction")):
        return None
    columns = [each for each in _labelled(found) if len(each.meanings) > 1]
    sharing = [each for each in columns if any(map(each.shares_labels, columns))]
    if len(sharing) != 2:
        return None
    one, other = (quoted(each.name) for each in sharing)
    return Guess(
        msg(
            "{one} and {other} hold the same labels, but nothing says which is the truth, and the "
            "wrong one swaps misses and false alarms. For a whole draft, run `init` again with "
            "--set truth=COLUMN --set prediction=COLUMN.",
            one=one,
            other=other,
        )
    )


def _holds_scores(column: Column) -> bool:
    lists = column.lists
    if lists is None or len(widths := set(lists.lengths[~lists.missing])) != 1 or max(widths) < 2:
        return False
    field = (fields_of(lists) or (PLAIN, PLAIN))[1]
    numbers = lists.numbers(field)
    return not len(numbers.bad) and bool((numbers.values % 1 > 0).any())


def scores(found: Contents) -> Guess | None:
    truth, model = found.serving("truth"), found.model
    if not truth or is_regression(model) or found.settings.keys() & {"score", "scores"}:
        return None
    if logits := _logits(found):
        return Guess(msg("By their name these are logits, and not yet probabilities."), (logits,))
    if found.serving("scores"):
        return None
    why = msg("Each cell of this column seems to hold a score for every class.")
    for name in VECTOR_NAMES:
        if vector_in(model.files[0], name):
            return guess(why, scores=name)
    cells = [each for each in found.columns if each is not truth and _holds_scores(each)]
    if cell := only(filter(_is_distribution, cells)):
        return guess(why, scores=cell.name)
    rivals = [each for each in found.columns if each.is_named("score")]
    if len(rivals) > 1 and (score := only(each for each in rivals if each.is_probability)):
        why = msg("Of the columns that are named like a score, only this one lies from 0 to 1.")
        return guess(why, score=score.name)
    return None


def _is_distribution(column: Column) -> bool:
    """An embedding is a list of fractions too."""
    assert column.lists
    if fields_of(column.lists) or squeezed(column.name) in VECTOR_NAMES:
        return True
    values = column.lists.numbers().values.reshape(-1, column.lists.lengths.max())
    return bool((values >= 0).all() and (abs(values.sum(axis=1) - 1) < 0.02).all())


def _logits(found: Contents) -> str | None:
    named = [each for each in found.columns if words.is_logits(each.name)]
    if len(named) > 1 and all(each.role == "scores" for each in named):
        with suppress(SpecError):
            label = found.model.schema.classes.labels[0]
            if column := only(each for each in named if each.name.endswith(label)):
                pattern = column.name.removesuffix(label) + "{class}"
                return f"scores = softmax({quoted(pattern)})"
    if not (column := only(named)) or found.serving("score") or found.serving("scores"):
        return None
    if _holds_scores(column):
        function = "sigmoid" if "multilabel" in found.settings else "softmax"
        return f"scores = {function}({quoted(column.name)})"
    return f"score = sigmoid({quoted(column.name)})" if column.is_measured else None


def synonyms(found: Contents) -> Guess | None:
    """True labels that the model never gives, though it has another word for them."""
    truth, prediction = found.serving("truth"), found.serving("prediction")
    if not truth or not prediction or found.model.task or "classes" in found.settings:
        return None
    if max(len(truth.values), len(prediction.values)) > _MOST_RELABELLED or truth.is_measured:
        return None
    predicted = {LOOSELY.key(each): each for each in prediction.values}
    renamed: dict[str, dict[str, str]] = {}
    for label in truth.values:
        alike = [
            each for each in predicted.values() if words.meaning_of(each) == words.meaning_of(label)
        ]
        is_plain = len(alike) == 1 and not alike[0].endswith((")", "）"))
        if is_plain and LOOSELY.key(label) not in predicted and is_writable(label):
            renamed.setdefault(alike[0], {})[LOOSELY.key(label)] = quoted(label)
    statements = tuple(
        f"relabel truth {', '.join(old.values())} as {quoted(new)}"  # code
        for new, old in renamed.items()
    )
    why = msg("The truth and the model seem to use different words for the same classes.")
    return Guess(why, statements) if statements else None


def subject(found: Contents) -> Guess | None:
    named = [each for each in found.columns if words.is_a_subject(each.name) and not each.role]
    repeating = [each for each in named if not each.has_blanks and 1 < len(each.values) < each.rows]
    if not repeating:
        return None
    why = msg("This column repeats. Rows about one subject are not independent evidence.")
    return guess(why, subject=min(repeating, key=lambda each: len(each.values)).name)
