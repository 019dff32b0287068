"""True labels that a metric of one class would count as negatives, though they may be none."""

import re
from collections.abc import Collection, Iterator

from evaldsl.base.diagnostics import Diagnostic, caution, error, quoted
from evaldsl.base.labels import LOOKS_MISSING
from evaldsl.binding.checks import Check
from evaldsl.binding.classes import Classes, declaration, in_words, relabel_line
from evaldsl.binding.models import Model
from evaldsl.binding.relabelling import of_blanks
from evaldsl.messages import msg, plural

_REMARK = re.compile(r"\s*[(（\[【].*[)）\]】]$", re.DOTALL)
_BETWEEN_ITEMS = re.compile(r"[|;,/&｜；，、]")
_PLACEHOLDER = re.compile(
    r"-1|-100|-9{2,}|[-?？/\\.…—–_*]+|unknown|unlabell?ed|unsure|tbd|todo|pending"
    r"|未知|未标注|不确定|待[定判检]|待(?:确认|复判|复核|复检|标注)",
    re.IGNORECASE,
)


def of_one_class(model: Model, positive: str | None, is_required: bool) -> Check:
    """`classes` says that every label is meant, and settles it."""
    classes = model.schema.classes

    def verify() -> Iterator[Diagnostic]:
        others = [label for label in classes.rows if label != positive]
        decorated = [label for label in others if positive and _decorates(label, positive)]
        if classes.declared or not (decorated or (is_required and len(classes.rows) > 2)):
            return
        said = _predicted(model)
        never = [label for label in classes.rows if classes.matching.key(label) not in (said or ())]
        if positive and (decorated := [label for label in decorated if label in never]):
            yield _decorated(classes, decorated, positive)
            return
        if not is_required or len(classes.rows) < 3:
            return
        # Among many classes, a rare one may well never be predicted.
        if said is None or len(classes.rows) - len(never) != 2:
            never = [label for label in never if label != positive and _is_stray(label, positive)]
        # These have a caution of their own.
        if never := [label for label in never if label.casefold() not in LOOKS_MISSING]:
            yield _never_predicted(classes, never)

    return Check((), verify)


def _is_stray(label: str, positive: str | None) -> bool:
    from evaldsl.binding.spellings import is_variant

    return bool(_PLACEHOLDER.fullmatch(label) or (positive and is_variant(label, positive)))


def _decorates(label: str, positive: str) -> bool:
    """As `NG（划伤）` does NG, and `toxic|threat` toxic."""
    if label.casefold() in LOOKS_MISSING:
        return False
    items = (label, *_BETWEEN_ITEMS.split(_REMARK.sub("", label)))
    return positive.casefold() in (_REMARK.sub("", item).strip().casefold() for item in items)


def _predicted(model: Model) -> Collection[str] | None:
    """The keys of the classes that it predicts. None where it only flags one class."""
    schema, found = model.schema, set[str]()
    for member in model.family():
        if (cell := member.predicted_cell()) and member.threshold is None:
            schema.counter.fetch([schema.values_query(cell)])
            found |= schema.rows_by_value(cell).keys() - {of_blanks(cell)}
        elif member.output_columns():
            found.update(member.class_scores() or ())
    return set(map(model.matching.key, found)) or None


def _decorated(classes: Classes, labels: list[str], positive: str) -> Diagnostic:
    cause = plural(
        sum(classes.rows[label] for label in labels),
        "{count:,} row is truly {labels}, which would count as a negative and not as {positive}",
        "{count:,} rows are truly {labels}, which would count as negatives and not as {positive}",
        labels=in_words(labels),
        positive=quoted(positive),
    )
    fix = msg(
        "if they are {positive} too, add {relabel}; if they are not, add {classes}",
        positive=quoted(positive),
        relabel=relabel_line(labels, positive),
        classes=declaration(classes.rows),
    )
    return error("labels-differ", cause, fix)


def _never_predicted(classes: Classes, labels: list[str]) -> Diagnostic:
    cause = plural(
        sum(classes.rows[label] for label in labels),
        "{count:,} row is truly {labels}, which is never predicted, "
        "and counts as a negative of the other classes",
        "{count:,} rows are truly {labels}, which is never predicted, "
        "and count as negatives of the other classes",
        labels=in_words(labels),
    )
    fix = msg(
        "if it is another word for a class, add {relabel}; if it means that the truth is not "
        "known, add `{exclude}`; if it is a class of its own, add {classes}",
        relabel=relabel_line(labels, None),
        exclude=f"exclude truth in [{', '.join(map(quoted, labels[:20]))}]",  # code
        classes=declaration(classes.rows),
    )
    return caution("never-predicted", cause, fix)
