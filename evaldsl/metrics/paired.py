"""Against a model"""

from evaldsl.ir.rows import Condition, SameLabel
from evaldsl.metrics.columns import share
from evaldsl.metrics.inputs import Cells, Outputs, Rows
from evaldsl.metrics.readings import Reading, count
from evaldsl.metrics.registry import Parameter, metric

_OTHER = (Parameter("model", "model", "baseline"),)


def is_right(model: Outputs) -> Condition:
    return SameLabel(model.true_label(), model.predicted_label(), model.matching)


def _other_then_this(rows: Rows, other: Outputs) -> Cells:
    return rows.counts(is_right(other), rows.prepared(is_right))


@metric("count", "lower", parameters=_OTHER, counts="broken row")
def broke(rows: Rows, other: Outputs) -> Reading:
    """Rows that the other model has right and this one has wrong."""
    cells = _other_then_this(rows, other)
    broken = cells.get((True, False), 0)
    return count(broken, at_most=broken + cells.get((True, True), 0))


@metric("count", "higher", parameters=_OTHER, counts="fixed row")
def fixed(rows: Rows, other: Outputs) -> Reading:
    """Rows that the other model has wrong and this one has right."""
    cells = _other_then_this(rows, other)
    mended = cells.get((False, True), 0)
    return count(mended, at_most=mended + cells.get((False, False), 0))


@metric("share", parameters=_OTHER, counts="agreeing row")
def agreement(rows: Rows, other: Outputs) -> Reading:
    """Share of the rows on which both models predict the same class."""
    model = rows.model
    return share(rows, SameLabel(model.predicted_label(), other.predicted_label(), model.matching))
