"""Errors that count only up to a `cap`, which gives their mean a range."""

from collections.abc import Callable
from fractions import Fraction

from evaldsl.base.formatting import format_number
from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value, is_array
from evaldsl.ir.rows import NumberExpr, calculate, holds
from evaldsl.messages import msg, plural
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.readings import Reading


def capped(error: NumberExpr, cap: Fraction) -> NumberExpr:
    return calculate("min", error, float(cap))


def capped_reading(
    rows: Rows, error: NumberExpr, cap: Fraction | None, of: Callable[[NumberExpr], Value]
) -> Reading:
    """`of` works out the metric from the rows' errors. The remark says what the cap hides."""
    uncapped = of(error)
    if cap is None:
        return Reading(uncapped)
    value, over = of(capped(error, cap)), rows.counts(holds(error, ">", float(cap))).get((True,), 0)
    if is_array(value) or isinstance(value, Undefined) or isinstance(uncapped, Undefined):
        return Reading(value)
    if not over:
        return Reading(value, remark=msg("no row capped"))
    if not isinstance(over, int):  # a sum of weights
        return Reading(value, remark=msg("{value} uncapped", value=format_number(uncapped)))
    remark = plural(
        over,
        "{count:,} row capped ({value} uncapped)",
        "{count:,} rows capped ({value} uncapped)",
        value=format_number(uncapped),
    )
    return Reading(value, remark=remark)
