"""Cells that can be read as sets of labels, but seem to be something else."""

import re
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np

from evaldsl.base.diagnostics import Diagnostic, caution, error, note, quoted
from evaldsl.base.labels import LOOSELY, NO, YES
from evaldsl.binding import class_checks
from evaldsl.binding.classes import Classes, Tallied, in_words
from evaldsl.binding.schema import Schema
from evaldsl.ir import sets
from evaldsl.messages import Message, msg, plural

SEPARATORS = "|,;，；、｜"
_TAG = re.compile(r"O|[BIESLU]-.+")
_PADDING = re.compile(r"-\d+")


def of_truth(schema: Schema, truth: sets.ItemSet, column: Message) -> Iterator[Diagnostic]:
    yield from _joined_otherwise(schema.classes, schema.classes.labels, column)
    if isinstance(written := sets.as_written(truth), sets.Listed | sets.Split):
        yield from _by_place(schema, written, column)


def _by_place(schema: Schema, truth: sets.ItemSet, column: Message) -> Iterator[Diagnostic]:
    """As sets, [1, 0, 1] and [0, 1, 0] are equal, and so are most lists of tags."""
    classes = schema.classes
    first = schema.counter.first_values([truth])
    sizes = np.bincount(first.of_sets(truth).owners, minlength=first.size)
    distinct = first.of_sets(sets.Overlap(truth, sets.NO_ITEMS, classes.matching)).items.owners
    repeats = np.count_nonzero(sizes > np.bincount(distinct, minlength=first.size))
    mostly_repeat = 2 * repeats > np.count_nonzero(sizes)
    labels = [] if classes.declared else list(classes.rows)
    marks = [label for label in labels if not _PADDING.fullmatch(label)]
    are_marks = marks and all(LOOSELY.key(label) in YES | NO for label in marks)
    if are_marks and (mostly_repeat or np.median(sizes) > 1):
        cause = msg(
            "{column} holds only {labels}, which look like a mark for each class and not its name",
            column=column,
            labels=in_words(labels),
        )
        fix = msg(
            "save equally long lists of only 0 and 1, such as [1, 0, 1], with `multilabel = true`; "
            "if these are the names of the classes, list them in `classes`"
        )
        yield error("labels-differ", cause, fix)
    elif "O" in labels and labels[1:] and all(map(_TAG.fullmatch, labels)):
        cause = msg("{column} holds tags, and as sets they would lose their places", column=column)
        fix = msg('write `entities = "BIO"` in place of `multilabel`')
        yield error("labels-differ", cause, fix)
    elif mostly_repeat:
        cause = msg(
            "most of the first rows of {column} repeat a label, as if each place had its own; "
            "as sets, their order does not count",
            column=column,
        )
        fix = msg("if the places matter, save a row for each; otherwise `accept` this")
        yield caution("repeated-labels", cause, fix)


def _joined_otherwise(
    classes: Classes, labels: Iterable[str], column: Message
) -> Iterator[Diagnostic]:
    """Under the wrong separator a row would lack both its labels, and missing them be right."""
    known = set(map(classes.matching.key, classes.rows))
    for label, separator in product(() if classes.declared else labels, SEPARATORS):
        parts = [classes.matching.key(part.strip()) for part in label.split(separator)]
        if parts[1:] and not known.isdisjoint(parts):
            cause = msg(
                "{column} holds {label}, which looks like several labels joined by {separator}",
                column=column,
                label=quoted(label),
                separator=quoted(separator),
            )
            fix = msg(
                "use one separator, and name it in `multilabel`; "
                "if this is one label, list every class in `classes`"
            )
            yield error("labels-differ", cause, fix)
            return


def of_predicted(classes: Classes, said: Tallied, column: Message) -> Iterator[Diagnostic]:
    """A label that is never true is a false alarm, unless no predicted label is ever true."""
    known = set(map(classes.matching.key, classes.rows))
    unseen = {
        label: count for label, count in said.items() if classes.matching.key(label) not in known
    }
    if classes.declared or len(unseen) in (0, len(said)):
        yield from class_checks.of_predictions(classes, said, column)
        return
    if joined := list(_joined_otherwise(classes, unseen, column)):
        yield from joined
        return
    yield from class_checks.differing_in_case(classes, [*classes.truth, *said])
    cause = plural(
        sum(unseen.values()),
        "{column} holds {labels}, which no row truly has; that makes {count:,} false alarm",
        "{column} holds {labels}, which no row truly has; that makes {count:,} false alarms",
        column=column,
        labels=in_words(unseen),
    )
    fix = msg("to have `for each class` take them in, list every class in `classes`")
    yield note("unseen-prediction", cause, fix)
