"""Guesses at a task other than one class or number a row."""

import re

from evaldsl.base.diagnostics import quoted
from evaldsl.data.cells.lists import PLAIN
from evaldsl.messages import msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Column, Contents, only
from evaldsl.scaffold.lines import Guess, guess
from evaldsl.scaffold.role_guesses import pairs

_FEW_CLASSES = 10
_TAG = re.compile(r"O|[BI]-.+")
_PER_CLASS = {
    "truth": re.compile(r"((?:y_)?(?:true|truth|label|gold|target)[_.])(.+)", re.IGNORECASE),
    "prediction": re.compile(r"((?:y_)?pred(?:icted|iction)?[_.])(.+)", re.IGNORECASE),
}


def pass_fail(found: Contents) -> Guess | None:
    """Free answers are judged by their marks. A classifier's own labels say more than those."""
    marks = only(
        each
        for each in found.named(words.is_a_pass)
        if each.kind == "yes/no" or (each.meanings and each.meanings <= {words.SOUND, words.FAULTY})
    )
    if not marks or found.settings.keys() & {"truth", "prediction", "threshold", "positive"}:
        return None
    truth = found.serving("truth")
    if truth and any(map(found.serving, ("prediction", "score", "scores"))):
        return None
    if any(
        len(one.values) <= _FEW_CLASSES and not words.is_an_answer(other.name)
        for one, other in pairs(found)
    ):
        return None
    return guess(msg("This column seems to say whether each row is right."), correct=marks.name)


def ranked_run(found: Contents, grades: Column | None = None) -> Guess | None:
    query = only(each for each in found.named(words.is_a_query) if len(each.values) < each.rows)
    if not query or not any(each.is_named("score") for each in found.columns):
        return None
    columns = {"query": query, "id": only(found.named(words.is_an_item)), "truth": grades}
    names = {
        role: each.name
        for role, each in columns.items()
        if each and not each.role and role not in found.settings
    }
    why = msg("Each row seems to be an item that was ranked for a query.")
    return None if found.serving("prediction") else guess(why, **names)


def graded_run(found: Contents) -> Guess | None:
    grades = found.serving("truth") or only(found.named(words.is_relevance))
    if not grades or grades.kind not in ("yes/no", "numbers") or grades.is_measured:
        return None
    return ranked_run(found, grades)


def ranked_lists(found: Contents) -> Guess | None:
    lists = [each for each in found.columns if each.lists and not each.is_named("score")]
    retrieved = only(each for each in lists if words.is_retrieved(each.name))
    relevant = only(
        each
        for each in lists
        if each is not retrieved and (words.is_relevant(each.name) or each.role == "truth")
    )
    if not retrieved or not relevant:
        return None
    why = msg("Each row seems to be a query, with the items that were found and the right ones.")
    return guess(why, retrieved=retrieved.name, relevant=relevant.name)


def sets(found: Contents) -> Guess | None:
    truth, prediction = found.serving("truth"), found.serving("prediction")
    if not truth or found.settings.keys() & {"classes", "positive"}:
        return None
    both = [truth, prediction] if prediction else [truth]
    lists = [each.lists for each in both if each.lists]
    if not truth.lists:
        if not any(map(_has_parts, both)):
            return None
        return guess(msg("A cell seems to hold several labels, with | between."), multilabel="|")
    if any({"start", "end"} <= each.fields.keys() for each in lists):
        return guess(msg("The lists seem to hold entities, each with its ends."), entities="spans")
    if all(_TAG.fullmatch(item) for each in both for item in each.items) and truth.items[1:]:
        return guess(msg("The lists seem to hold a tag for each token."), entities="BIO")
    if all((each.lengths <= 1).all() and each.lengths[~each.missing].all() for each in lists):
        return None
    if PLAIN not in truth.lists.fields or (truth.lists.numbers().values % 1 > 0).any():
        return None
    return Guess(msg("The lists seem to hold several labels for each row."), ("multilabel = true",))


def _has_parts(column: Column) -> bool:
    """Labels that are joined in one cell also stand alone in another."""
    parts = {part for each in column.values if "|" in each for part in each.split("|")}
    return not parts.isdisjoint(column.values)


def column_per_class(found: Contents) -> Guess | None:
    if not (found.is_vacant("truth") and found.is_vacant("prediction")):
        return None
    flags = [each.name for each in found.free if each.kind == "yes/no"]
    # The same names in the data and in `labels`, or two prefixes in one file.
    patterns = dict.fromkeys(_PER_CLASS, "{class}")
    classes = [name for name in dict.fromkeys(flags) if flags.count(name) == 2]
    if not classes:
        sides = []
        for role, pattern in _PER_CLASS.items():
            matches = list(filter(None, map(pattern.fullmatch, flags)))
            if len({each[1] for each in matches}) != 1:
                return None
            patterns[role] = matches[0][1] + "{class}"
            sides.append([each[2] for each in matches])
        classes = sides[0] if set(sides[0]) == set(sides[1]) else []
    if len(classes) < 2:
        return None
    why = msg("Each class seems to have a yes/no column of its own, on both sides.")
    listed = (
        [] if "classes" in found.settings else [f"classes = [{', '.join(map(quoted, classes))}]"]
    )
    task = [] if "multilabel" in found.settings else ["multilabel = true"]
    return Guess(why, (*task, *listed, *guess(why, **patterns).statements))
