"""Against a model"""

from evaldsl.ir.rows import Condition, Not, SameLabel, all_of
from evaldsl.metrics import nouns
from evaldsl.metrics.bounding import FROM_COUNTS
from evaldsl.metrics.columns import share
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Cells, Outputs, Rows
from evaldsl.metrics.parameters import Parameter
from evaldsl.metrics.readings import Reading, count

_OTHER = (Parameter("model", "model", "baseline"),)


def _right(other: Outputs, this: Outputs) -> Condition:
    return other.right() if other is this else other.right_as_baseline()


def _other_then_this(rows: Rows, other: Outputs) -> Cells:
    return rows.counts(_right(other, rows.model), rows.model.right())


@metric(
    "count",
    "lower",
    parameters=_OTHER,
    confidence=FROM_COUNTS,
    reads="labels",
    counts=nouns.BROKEN_ROW,
    picks=lambda row, other: all_of([_right(other, row.model), Not(row.right)]),
)
def broke(rows: Rows, other: Outputs) -> Reading:
    """Rows that the other model has right and this one has wrong."""
    cells = _other_then_this(rows, other)
    broken = cells.get((True, False), 0)
    return count(broken, at_most=broken + cells.get((True, True), 0))


@metric(
    "count",
    "higher",
    parameters=_OTHER,
    confidence=FROM_COUNTS,
    reads="labels",
    counts=nouns.FIXED_ROW,
    picks=lambda row, other: all_of([Not(_right(other, row.model)), row.right]),
)
def fixed(rows: Rows, other: Outputs) -> Reading:
    """Rows that the other model has wrong and this one has right."""
    cells = _other_then_this(rows, other)
    mended = cells.get((False, True), 0)
    return count(mended, at_most=mended + cells.get((False, False), 0))


@metric(
    "share",
    parameters=_OTHER,
    confidence=FROM_COUNTS,
    counts=nouns.AGREEING_ROW,
    behind=(broke, fixed),
)
def agreement(rows: Rows, other: Outputs) -> Reading:
    """Share of the rows on which both models predict the same class."""
    model = rows.model
    return share(rows, SameLabel(model.predicted_label(), other.predicted_label(), model.matching))
