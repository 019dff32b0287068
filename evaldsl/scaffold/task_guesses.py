"""Guesses that rows pass or fail, or hold several labels or entities."""

import re
from collections import defaultdict

from evaldsl.base.diagnostics import quoted
from evaldsl.binding.tasks.pass_fail import FAILED, PASSED
from evaldsl.counting.item_sets import TAG
from evaldsl.data.cells.lists import PLAIN
from evaldsl.messages import msg
from evaldsl.scaffold import words
from evaldsl.scaffold.contents import Column, Contents, only
from evaldsl.scaffold.lines import Guess, guess
from evaldsl.scaffold.role_guesses import pairs

_FEW_CLASSES = 10
_AFFIXES = {
    "truth": "(?:y_)?(?:true|truth|label|gold|target)",
    "prediction": "(?:y_)?pred(?:icted|iction)?",
    "scores": "(?:y_)?(?:proba?s?|probabilit(?:y|ies)|scores?|pred(?:icted|iction)?)",
}


def pass_fail(found: Contents) -> Guess | None:
    """Free answers are judged by their marks. A classifier's own labels say more than those."""
    marks = only(filter(_holds_marks, found.named(words.is_a_pass)))
    truth, prediction = found.serving("truth"), found.serving("prediction")
    if not (marks or truth or prediction):
        # Under a name like `status`, 0 and 1 could mean anything, and so could a lone verdict.
        marked = only(filter(_holds_marks, found.columns))
        is_plain = marked and marked.kind == "text" and words.is_an_outcome(marked.name)
        marks = marked if is_plain else None
    if not marks or found.settings.keys() & {"truth", "prediction", "threshold", "positive"}:
        return None
    if truth and prediction:
        is_free = prediction.kind == "text" and not prediction.shares_labels(truth)
        if not is_free or len(prediction.values) <= _FEW_CLASSES:
            return None
    elif truth and any(map(found.serving, ("score", "scores"))):
        return None
    if any(
        len(one.values) <= _FEW_CLASSES and not words.is_an_answer(other.name)
        for one, other in pairs(found)
    ):
        return None
    return guess(msg("This column seems to say whether each row is right."), correct=marks.name)


def _holds_marks(column: Column) -> bool:
    cells = set(filter(None, column.cells))
    return bool(cells) and cells <= PASSED | FAILED


def sets(found: Contents) -> Guess | None:
    truth, prediction = found.serving("truth"), found.serving("prediction")
    if not truth or found.settings.keys() & {"classes", "positive"}:
        return None
    both = [truth, prediction] if prediction else [truth]
    lists = [each.lists for each in both if each.lists]
    if not truth.lists:
        if not (mark := truth.separator or both[-1].separator):
            return None
        why = msg("A cell seems to hold several labels, with {mark} between.", mark=quoted(mark))
        return guess(why, multilabel=mark)
    if any(each.holds_spans for each in both):
        return guess(msg("The lists seem to hold entities, each with its ends."), entities="spans")
    if _are_tags(truth):
        return guess(msg("The lists seem to hold a tag for each token."), entities="BIO")
    if all((each.lengths <= 1).all() and each.lengths[~each.missing].all() for each in lists):
        return None
    if PLAIN not in truth.lists.fields or (truth.lists.numbers().values % 1 > 0).any():
        return None
    return Guess(msg("The lists seem to hold several labels for each row."), ("multilabel = true",))


def _are_tags(column: Column) -> bool:
    """A stray tag is for `check` to point out, and no reason to judge tags as labels."""
    tags = sum(1 for each in column.items if TAG.fullmatch(each))
    is_begun = any(each.startswith("B-") for each in column.items)
    return (is_begun or "O" in column.items) and 2 * tags >= len(column.items)


def token_rows(found: Contents) -> Guess | None:
    """Most tokens are `O`, so their accuracy flatters a tagger."""
    truth = found.serving("truth")
    if not truth or truth.lists or "O" not in truth.items or not _are_tags(truth):
        return None
    return Guess(
        msg(
            "Each row seems to be one token with its tag, and the accuracy of tokens says little "
            "about entities. Write a row for each text, with its tags as lists, and run `init` "
            "on that."
        )
    )


def _families(columns: list[Column], affix: str) -> dict[str, list[str]]:
    """The classes under each pattern, such as `true_{class}` or `{class}_true`."""
    families = defaultdict(list)
    for column in columns:
        if match := re.fullmatch(f"(?i)({affix}[_.])(.+)", column.name):
            families[match[1] + "{class}"].append(match[2])
        if match := re.fullmatch(f"(?i)(.+?)([_.]{affix})", column.name):
            families["{class}" + match[2]].append(match[1])
    return families


def column_per_class(found: Contents) -> Guess | None:
    if not (found.is_vacant("truth") and found.is_vacant("prediction")):
        return None
    flags = [each for each in found.free if each.kind == "yes/no"]
    scores = [each for each in found.columns if each.is_probability]
    # A bare name is the truth's, and the model's too where `labels` has it once more.
    truths = _families(flags, _AFFIXES["truth"]) | {"{class}": [each.name for each in flags]}
    for role, columns in (("prediction", flags), ("scores", scores)):
        twins = [
            each.name
            for each in columns
            if any(other.name == each.name and other is not each for other in flags)
        ]
        outputs = _families(columns, _AFFIXES[role]) | {"{class}": list(dict.fromkeys(twins))}
        fitting = [
            (classes, {"truth": truth, role: output})
            for output, classes in outputs.items()
            for truth, known in truths.items()
            # A true class without an output would go unjudged.
            if len(classes) > 1
            and (set(classes) <= set(known) if truth == "{class}" else {*classes} == {*known})
        ]
        if len(fitting) == 1:
            return _per_class(found, *fitting[0])
    return None


def score_per_label(found: Contents) -> Guess | None:
    """With several labels, `check` takes no column for a score by its name alone."""
    truth = found.serving("truth")
    if not truth or not found.settings.value("multilabel") or found.serving("prediction"):
        return None
    scores = [each for each in found.columns if each.is_probability]
    fitting = [
        (classes, {"scores": pattern})
        for pattern, classes in _families(scores, _AFFIXES["scores"]).items()
        if truth.meanings <= set(map(words.meaning_of, classes))
    ]
    return _per_class(found, *fitting[0]) if len(fitting) == 1 else None


def _per_class(found: Contents, classes: list[str], patterns: dict[str, str]) -> Guess:
    why = msg("Each class seems to have a column of its own.")
    lines = {"multilabel": "true", "classes": f"[{', '.join(map(quoted, classes))}]"}
    task = (f"{key} = {code}" for key, code in lines.items() if key not in found.settings)
    return Guess(why, (*task, *guess(why, **patterns).statements))
