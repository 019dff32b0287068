"""Several labels, or entities"""

from evaldsl.base.values import Value
from evaldsl.ir import sets
from evaldsl.ir.rows import NumberExpr, calculate
from evaldsl.messages import msg
from evaldsl.metrics.bounding import FROM_COUNTS, OfMean
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.matrix import Marks
from evaldsl.metrics.readings import Reading, f1_of, proportion
from evaldsl.metrics.set_counts import Pooled, no_negatives, task_of


@metric("share", "higher", confidence=FROM_COUNTS)
def micro_precision(p: Pooled) -> Reading:
    """Share of all predicted labels or entities that are true.

    Undefined where none is predicted.
    """
    return proportion(p.tp, p.tp + p.fp, msg("nothing{where} was predicted", where=p.where))


@metric("share", "higher", confidence=FROM_COUNTS)
def micro_recall(p: Pooled) -> Reading:
    """Share of all true labels or entities that were predicted.

    Undefined where there is none.
    """
    return proportion(p.tp, p.tp + p.fn, msg("there is nothing{where} to find", where=p.where))


@metric("share", "higher", confidence=FROM_COUNTS)
def micro_F1(p: Pooled) -> Reading:
    """The F1 of all labels or entities together.

    Undefined where none is true or predicted.
    """
    reason = msg("there is nothing{where} to find, and nothing was predicted", where=p.where)
    return f1_of(p.tp, p.fn, p.fp, reason)


def _right_and_wrong(rows: Rows) -> tuple[NumberExpr, NumberExpr]:
    overlap = task_of(rows).overlap(None)
    return sets.Number(overlap, "tp"), sets.Number(overlap, "fn") + sets.Number(overlap, "fp")


def _row_F1(rows: Rows) -> NumberExpr:
    right, wrong = _right_and_wrong(rows)
    return calculate("coalesce", right * 2 / (right * 2 + wrong), 1)


def _row_jaccard(rows: Rows) -> NumberExpr:
    right, wrong = _right_and_wrong(rows)
    return calculate("coalesce", right / (right + wrong), 1)


def _row_loss(rows: Rows) -> NumberExpr:
    if task_of(rows).are_entities:
        no_negatives()
    return calculate("min", _right_and_wrong(rows)[1] / len(rows.model.labels), 1)


@metric("share", "higher", confidence=OfMean(_row_F1), reads="labels", on_arrays=True)
def samples_F1(rows: Rows) -> Value:
    """The mean F1 of each row's own labels or entities.

    Empty against empty is 1.
    """
    return rows.mean(_row_F1(rows))


@metric("share", "higher", confidence=OfMean(_row_jaccard), reads="labels", on_arrays=True)
def samples_jaccard(rows: Rows) -> Value:
    """The mean, over rows, of what is both true and predicted as a share of what is either.

    Empty against empty is 1.
    """
    return rows.mean(_row_jaccard(rows))


@metric("share", "higher", confidence=FROM_COUNTS)
def subset_accuracy(m: Marks) -> Reading:
    """Share of the rows in which all labels or entities are right, and none is missed."""
    return proportion(m.correct, m.n, m.no_weight)


@metric("share", "lower", confidence=OfMean(_row_loss), reads="labels", on_arrays=True)
def hamming_loss(rows: Rows) -> Value:
    """Share of the yes-or-no decisions, one for each row and class, that are wrong.

    The classes are the declared ones, or else the true ones, so a model cannot lower it by
    inventing labels.
    """
    return rows.mean(_row_loss(rows))
