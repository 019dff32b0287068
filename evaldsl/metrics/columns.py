"""Any column"""

import math
from fractions import Fraction

from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, divide, multiply, sqrt
from evaldsl.ir.rows import Condition, Not, NumberExpr
from evaldsl.messages import msg
from evaldsl.metrics import nouns, reasons
from evaldsl.metrics.bounding import FROM_COUNTS, Ends, FromOrder, OfMean, Refusal
from evaldsl.metrics.declaration import metric
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.listings import Listing, most_extreme
from evaldsl.metrics.parameters import RANGE, Parameter
from evaldsl.metrics.quantiles import median_of, quantile_bounds
from evaldsl.metrics.ranking import Ranked
from evaldsl.metrics.readings import Reading, proportion

SHARE = Parameter("share", "share", "95%")
_UNBOUNDED = Refusal(
    msg("a rare huge value can move it any distance"),
    msg("bound its mean instead, as in `mean(amount, range = [0, 100])`"),
)


def _against_the_limit(rows: Rows, floor: bool, condition: Condition) -> Listing:
    if floor:
        return Listing(msg("for which the condition is false"), Not(condition))
    return Listing(msg("for which the condition is true"), condition)


@metric(
    "share",
    parameters=(Parameter("rows", "condition", "passed"),),
    confidence=FROM_COUNTS,
    counts=nouns.MATCHING_ROW,
    behind=_against_the_limit,
)
def share(rows: Rows, condition: Condition) -> Reading:
    """Share of the rows for which a condition holds.

    A row for which it is unknown is an error, so a blank timeout never counts as fast.
    """
    cells = rows.counts(condition)
    hits = cells.get((True,), 0)
    reading = proportion(hits, hits + cells.get((False,), 0), reasons.no_weight(rows.where))
    return reading._replace(of_all_rows=True)


@metric(
    "number",
    name="sum",
    parameters=(Parameter("column", "quantity", "amount"),),
    on_arrays=True,
    confidence=_UNBOUNDED,
    behind=most_extreme,
)
def sum_of(rows: Rows, column: NumberExpr) -> Value:
    """The sum of a column. A missing cell is an error."""
    return rows.total(column)


@metric(
    "number",
    parameters=(Parameter("column", "quantity", "judge_score"), RANGE),
    on_arrays=True,
    confidence=OfMean(lambda rows, column, ends: column, RANGE, lambda ends: ends),
    behind=most_extreme,
)
def mean(rows: Rows, column: NumberExpr, ends: Ends | None = None) -> Value:
    """The mean of a column. A missing cell is an error.

    So is a value outside the `range`, which is optional but needed for a confidence.
    """
    return rows.mean(column)


@metric(
    "number",
    parameters=(Parameter("column", "quantity", "latency_ms"), SHARE),
    confidence=FromOrder(quantile_bounds),
    behind=most_extreme,
)
def quantile(rows: Rows, column: NumberExpr, share: Fraction) -> Value:
    """The lowest value that this share of the rows does not exceed.

    Nearest rank, so it is always a value of the column. A missing cell is an error.
    """
    ranked = Ranked(rows.kept(column))
    if not ranked.total:
        return Undefined(reasons.no_weight(rows.where))
    return ranked.quantile(share)


@metric(
    "number",
    parameters=(Parameter("column", "quantity", "latency_ms"),),
    confidence=FromOrder(quantile_bounds),
    behind=most_extreme,
)
def median(rows: Rows, column: NumberExpr) -> Value:
    """The middle value of a column, or the mean of the middle two. A missing cell is an error."""
    return median_of(rows, column)


@metric(
    "number",
    name="min",
    parameters=(Parameter("column", "quantity", "judge_score"),),
    weighted=False,
    on_arrays=True,
    confidence=_UNBOUNDED,
    behind=most_extreme,
)
def least(rows: Rows, column: NumberExpr) -> Value:
    """The lowest value of a column. A missing cell is an error, and weights never change it."""
    return 0 - rows.largest(-column)


@metric(
    "number",
    name="max",
    parameters=(Parameter("column", "quantity", "latency_ms"),),
    weighted=False,
    on_arrays=True,
    confidence=_UNBOUNDED,
    behind=most_extreme,
)
def greatest(rows: Rows, column: NumberExpr) -> Value:
    """The highest value of a column. A missing cell is an error, and weights never change it."""
    return rows.largest(column)


@metric(
    "number",
    range=(0, math.inf),
    parameters=(Parameter("column", "quantity", "latency_ms"),),
    confidence=_UNBOUNDED,
    behind=most_extreme,
)
def std(rows: Rows, column: NumberExpr) -> Value:
    """The standard deviation of a column, with n − 1. A missing cell is an error.

    Weights are scaled to add up to n. Undefined on one row.
    """
    variance = divide(rows.spread(column), rows.counts().get((), 0), reasons.no_weight(rows.where))
    one_row = msg("there is only one row{where}", where=rows.where)
    return sqrt(multiply(variance, divide(rows.n, rows.n - 1, one_row)))
