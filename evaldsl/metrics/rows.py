"""Rows"""

from evaldsl.base.values import Value, provided
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.matrix import Matrix
from evaldsl.metrics.readings import Reading, count, proportion
from evaldsl.metrics.registry import metric


@metric("count", counts="row", weighted=False, of_nothing=True)
def n(rows: Rows) -> Reading:
    """The number of rows. Weights never change it."""
    return count(rows.n)


@metric("count", "lower", counts="excluded row", weighted=False, of_nothing=True)
def excluded(rows: Rows) -> Reading:
    """The number of rows that `exclude` left out. Weights never change it."""
    left_out = rows.excluded()
    exists = rows.n + left_out > 0
    return count(provided(exists, left_out, f"there is no row{rows.where}"))


@metric("count", "higher", counts="correct row")
def correct(m: Matrix) -> Reading:
    """Rows whose prediction is the true class."""
    return count(m.correct, at_most=m.n)


@metric("count", "lower", counts="error")
def errors(m: Matrix) -> Reading:
    """Rows whose prediction is not the true class."""
    return count(m.errors, at_most=m.n)


def _split(rows: Rows) -> tuple[Value, Value]:
    classes = rows.counts(rows.model.true_label())
    inside = classes.get((rows.positive,), 0)
    if not classes:
        return 0, 0
    return inside, rows.remember((sum, id(classes)), lambda: sum(classes.values())) - inside


@metric("count", counts="positive", one_class=True, of_nothing=True)
def positives(rows: Rows) -> Reading:
    """Rows that are truly of the positive class."""
    return count(_split(rows)[0])


@metric("count", counts="negative", one_class=True, of_nothing=True)
def negatives(rows: Rows) -> Reading:
    """Rows that are truly of any other class."""
    return count(_split(rows)[1])


@metric("share", counts="positive", one_class=True)
def prevalence(rows: Rows) -> Reading:
    """Share of the rows that are truly positive."""
    inside, outside = _split(rows)
    return proportion(inside, inside + outside, f"the rows{rows.where} have no weight")
