"""Any column"""

from fractions import Fraction

from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.ir.rows import Condition, NumberExpr
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.ranking import Ranked
from evaldsl.metrics.readings import Reading, proportion
from evaldsl.metrics.registry import Parameter, metric

SHARE = Parameter("share", "share", "95%")


@metric("share", parameters=(Parameter("rows", "condition", "passed"),), counts="matching row")
def share(rows: Rows, condition: Condition) -> Reading:
    """Share of the rows for which a condition holds.

    A row for which it is unknown is an error, so a blank timeout never counts as fast.
    """
    cells = rows.counts(condition)
    hits = cells.get((True,), 0)
    return proportion(hits, hits + cells.get((False,), 0), f"the rows{rows.where} have no weight")


@metric("number", name="sum", parameters=(Parameter("column", "quantity", "amount"),))
def sum_of(rows: Rows, column: NumberExpr) -> Value:
    """The sum of a column. A missing cell is an error."""
    return rows.total(column)


@metric("number", parameters=(Parameter("column", "quantity", "judge_score"),))
def mean(rows: Rows, column: NumberExpr) -> Value:
    """The mean of a column. A missing cell is an error."""
    return rows.mean(column)


@metric("number", parameters=(Parameter("column", "quantity", "latency_ms"), SHARE))
def quantile(rows: Rows, column: NumberExpr, share: Fraction) -> Value:
    """The lowest value that this share of the rows does not exceed.

    Nearest rank, so it is always a value of the column. A missing cell is an error.
    """
    ranked = Ranked(rows.kept(column))
    if not ranked.total:
        return Undefined(f"the rows{rows.where} have no weight")
    return ranked.quantile(share)
