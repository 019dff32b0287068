"""The inputs of formulas, where each row has a set of items: several labels, or entities."""

from collections.abc import Iterator
from typing import NoReturn, Self

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.values import Value
from evaldsl.ir import sets
from evaldsl.messages import Message, msg
from evaldsl.metrics.inputs import Cells, Input, Rows, Sets
from evaldsl.metrics.matrix import ByClass, Confusion, rest_of, threshold_of
from evaldsl.metrics.parameters import THRESHOLD
from evaldsl.metrics.sizes import Truth


def no_negatives() -> NoReturn:
    cause = msg("entities have no true negatives, since any stretch of a text could be one")
    fix = msg("use precision, recall or F1, or count FP")
    raise SpecError(error("type", cause, fix))


def task_of(rows: Rows) -> Sets:
    if rows.model.sets is None:
        cause = msg("this is for rows that have several labels, or entities")
        fix = msg(
            'add `multilabel = true` or `entities = "BIO"`; with one class a row, use `accuracy`'
        )
        raise SpecError(error("missing-setting", cause, fix))
    return rows.model.sets


class Pooled(Input):
    """The items of all classes together."""

    reads = "labels"
    options = (THRESHOLD,)
    of_items = True

    def __init__(self, tp: Value, fn: Value, fp: Value, where: Message) -> None:
        self.tp, self.fn, self.fp, self.where = tp, fn, fp, where

    @classmethod
    def of(cls, rows: Rows) -> Self:
        cells = rows.items(sets.OutcomeOf(task_of(rows).overlap(threshold_of(rows))))
        tp, fn, fp = (cells.get((outcome,), 0) for outcome in sets.OUTCOMES)
        return cls(tp, fn, fp, rows.where)


class ItemConfusion(Confusion):
    """Of items that are not one to a row, so that nothing counts the negatives."""

    has_negatives = False
    of_items = True

    def __init__(self, tp: Value, fn: Value, fp: Value, positive: str, where: Message) -> None:
        self.tp, self.fn, self.fp, self.positive, self.where = tp, fn, fp, positive, where

    @property
    def tn(self) -> Value:
        no_negatives()


class _ItemTruth(Truth):
    def __init__(self, positives: Value, where: Message) -> None:
        self.positives, self.where = positives, where

    @property
    def negatives(self) -> Value:
        no_negatives()


def by_class(rows: Rows, overlap: sets.Overlap) -> Cells:
    return rows.items(sets.ClassOf(overlap), sets.OutcomeOf(overlap))


def _rest(rows: Rows, counted: Value) -> Value:
    return rest_of(rows.counts().get((), 0), counted)


def confusion_of(rows: Rows, task: Sets) -> Confusion:
    label, at = rows.positive, threshold_of(rows)
    if task.counts_rows(at):
        cells = rows.counts(task.truly(label), task.flagged(label, at))
        four = [
            cells.get((truly, flagged), 0) for truly in (True, False) for flagged in (True, False)
        ]
        return Confusion(four, label, rows.where)
    cells = by_class(rows, task.overlap(at))
    tp, fn, fp = (cells.get((label, outcome), 0) for outcome in sets.OUTCOMES)
    if task.are_entities:
        return ItemConfusion(tp, fn, fp, label, rows.where)
    return Confusion([tp, fn, fp, _rest(rows, tp + fn + fp)], label, rows.where)


def truth_of(rows: Rows, task: Sets) -> Truth:
    label = rows.positive
    if task.is_bounded and not task.are_entities:
        cells = rows.counts(task.truly(label))
        return Truth(cells.get((True,), 0), cells.get((False,), 0), rows.where)
    positives = rows.items(task.true_classes).get((label,), 0)
    if task.are_entities:
        return _ItemTruth(positives, rows.where)
    return Truth(positives, _rest(rows, positives), rows.where)


class ItemsByClass(ByClass):
    def __init__(self, rows: Rows, task: Sets) -> None:
        self._cells, self.where = by_class(rows, task.overlap(threshold_of(rows))), rows.where

    @property
    def no_weight(self) -> Message:
        return msg("no class occurs{where}", where=self.where)

    def each_class(self) -> Iterator[tuple[Confusion, int]]:
        for label in sorted({label for label, _ in self._cells}):
            tp, fn, fp = (self._cells.get((label, outcome), 0) for outcome in sets.OUTCOMES)
            yield ItemConfusion(tp, fn, fp, label, self.where), 1
