"""The labels that would let a model pass by accident."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from evaldsl.base.diagnostics import Diagnostic, SpecError, caution, error, note, quoted
from evaldsl.base.labels import LOOKS_MISSING, natural_order
from evaldsl.binding.classes import Classes, Tallied, declaration, in_words, relabel_line
from evaldsl.messages import Message, msg, plural

# Colour codes, tags, entities, spaces and invisible characters.
_LITTER = re.compile(
    r"\x1b\[[\d;]{0,20}m|</?\w[^<>]{0,40}>|&\w{2,6};|[\s\0-\x1f\u200b-\u200f\ufeff]"
)
_FILLER = re.compile(r"[-/\\?？—–]+|-100|-9{2,}|tbd|未[检测]|未标注", re.IGNORECASE)
_WRAPPING = "*_`\"'“”"


def of_truth(classes: Classes, column: Message) -> Iterator[Diagnostic]:
    distinct = set(map(classes.matching.key, classes.declared))
    if len(distinct) < len(classes.declared) and not classes.matching.booleans:
        cause = msg("`classes` lists a class twice")
        fix = msg('list each once; if letter case tells them apart, add `case = "keep"`')
        yield error("duplicate", cause, fix, classes.settings.span("classes"))
    if lost := list(lost_in_a_pipe(classes.truth, column)):
        yield from lost
        return
    if "positive" in classes.settings:
        yield from _damaged_positives(classes, column)
    yield from differing_in_case(classes, classes.truth)
    yield from _unlisted(classes, classes.truth, column)


def of_predictions(classes: Classes, predicted: Tallied, column: Message) -> Iterator[Diagnostic]:
    if not classes.declared and (lost := list(lost_in_a_pipe(predicted, column))):
        yield from lost
        return
    yield from differing_in_case(classes, [*classes.truth, *predicted])
    yield from _unlisted(classes, predicted, column)
    yield from _filled_in(classes, predicted)
    key = classes.matching.key
    true_keys = set(map(key, classes.rows))
    unseen = {label: rows for label, rows in predicted.items() if key(label) not in true_keys}
    if not unseen or classes.declared:
        return
    fix = _advice(classes, sorted(unseen, key=natural_order), len(unseen) < len(predicted))
    if len(unseen) == len(predicted) or len(true_keys) == 2:
        cause = msg(
            "{column} holds {labels}, but the truth has only {classes}",
            column=column,
            labels=in_words(unseen),
            classes=in_words(classes.rows),
        )
        yield error("labels-differ", cause, fix)
    else:
        cause = plural(
            sum(unseen.values()),
            "{column} holds {labels}, which no row truly is; that makes {count:,} row wrong",
            "{column} holds {labels}, which no row truly is; that makes {count:,} rows wrong",
            column=column,
            labels=in_words(unseen),
        )
        say = caution if _hide_alarms(classes, unseen) else note
        yield say("unseen-prediction", cause, fix)


def _filled_in(classes: Classes, predicted: Tallied) -> Iterator[Diagnostic]:
    """A dash in both columns would be a right answer. Beside other signs, it is a class."""
    found = [label for label in classes.rows if _FILLER.fullmatch(label)]
    others = [label for label in classes.rows if label not in found]
    if classes.declared or len(others) < 2 or not all(re.search(r"\w", each) for each in others):
        return
    if both := [label for label in found if predicted.get(label) == classes.rows[label]]:
        cause = msg(
            "{labels} stands in the truth and the prediction alike, and was taken as a class",
            labels=in_words(both),
        )
        fix = msg(
            "if those rows were not tested, add `{exclude}`; if it is a class, add {classes}",
            exclude=f"exclude truth in [{', '.join(map(quoted, both))}]",  # code
            classes=declaration(classes.rows),
        )
        yield caution("looks-missing", cause, fix)


def _hide_alarms(classes: Classes, unseen: Iterable[str]) -> bool:
    """A false alarm under another spelling of the positive class would not count as one."""
    from evaldsl.binding.spellings import is_variant

    with suppress(SpecError):
        if "positive" in classes.settings:
            return any(is_variant(label, classes.positive) for label in unseen)
    return False


def _without_litter(label: str) -> str:
    return _LITTER.sub("", label).strip(_WRAPPING).casefold()


def _damaged_positives(classes: Classes, column: Message) -> Iterator[Diagnostic]:
    """A positive row under a damaged label would count as a negative, and its miss as right."""
    try:
        positive = classes.positive
    except SpecError as problem:
        yield from problem.diagnostics
        return
    plain = _without_litter(positive)
    alike = [
        label
        for label in classes.rows
        if label.casefold() != positive.casefold()
        and plain in map(_without_litter, (label, *re.split(r"[\t\r\n]", label)))
    ]
    if alike and plain and not classes.declared:
        cause = msg(
            "{column} holds {labels}, which differs from {positive} "
            "only in spacing, markup or a stray line",
            column=column,
            labels=in_words(alike),
            positive=quoted(positive),
        )
        line = declaration(classes.rows)
        fix = msg("mend the file; or, if it is a class of its own, add {line}", line=line)
        yield error("labels-differ", cause, fix)


def _advice(classes: Classes, unseen: list[str], any_is_true: bool) -> Message:
    if any("." in label and natural_order(label)[0] == 0 for label in unseen):
        return msg(
            "if these are scores, name the column as `score` and add a `threshold`; "
            "for a regression, use a metric such as MAE"
        )
    from evaldsl.binding.spellings import alike

    close = alike(unseen[0], classes.labels)
    relabel = relabel_line(unseen[:1], close or None)
    if not any_is_true:
        return msg("say which class each one means, as in {relabel}", relabel=relabel)
    line = declaration([*classes.rows, *unseen])
    if close:
        return msg(
            "if {label} is a misspelt {close}, add {relabel}; else declare them all: {line}",
            label=quoted(unseen[0]),
            close=quoted(close),
            relabel=relabel,
            line=line,
        )
    return msg(
        "if it is another word for a class, add {relabel}; "
        "if these are classes of their own, declare them all: {line}",
        relabel=relabel,
        line=line,
    )


def lost_in_a_pipe(labels: Iterable[str], column: Message) -> Iterator[Diagnostic]:
    """What cannot be encoded becomes `?`, so that all labels of one length are the same."""
    first, *others = [*labels] or [""]
    if first and not any(label.strip("?\ufffd ") for label in (first, *others)):
        cause = msg("{column} holds nothing but question marks", column=column)
        fix = msg(
            "its text was lost when the file was saved or piped; save it as UTF-8, "
            "and name the file in place of a pipe"
        )
        yield error("bad-file", cause, fix)


def differing_in_case(classes: Classes, labels: Iterable[str]) -> Iterator[Diagnostic]:
    if "case" in classes.settings or classes.matching.booleans:
        return
    seen: dict[str, str] = {}
    for label in sorted(labels):
        if (other := seen.setdefault(classes.matching.key(label), label)) != label:
            cause = msg(
                "the labels {one} and {other} differ only in letter case",
                one=quoted(other),
                other=quoted(label),
            )
            fix = msg(
                'add `case = "ignore"` if they are one class, or `case = "keep"` if they are two'
            )
            yield error("label-case", cause, fix)
            return


def _unlisted(classes: Classes, rows: Tallied, column: Message) -> Iterator[Diagnostic]:
    declared = set(map(classes.matching.key, classes.declared))
    unlisted = [label for label in rows if classes.matching.key(label) not in declared]
    if declared and unlisted:
        cause = msg(
            "{column} holds {labels}, which `classes` does not list",
            column=column,
            labels=in_words(unlisted),
        )
        fix = msg("add it to `classes`, mend the file, or leave those rows out with `exclude`")
        yield error("unknown-class", cause, fix, classes.settings.span("classes"))
    elif suspects := sorted(label for label in unlisted if label.casefold() in LOOKS_MISSING):
        cause = msg(
            "{labels} in {column} was taken as a class", labels=in_words(suspects), column=column
        )
        fix = msg(
            "if it means no value, add `missing = [{label}]`; if it is a class, "
            "list it in `classes`",
            label=quoted(suspects[0]),
        )
        yield caution("looks-missing", cause, fix)
