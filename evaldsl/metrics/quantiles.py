"""What the metrics that are quantiles share."""

from fractions import Fraction

import numpy as np

from evaldsl.base.undefined import Undefined
from evaldsl.base.values import Value
from evaldsl.ir.rows import NumberExpr
from evaldsl.metrics import reasons
from evaldsl.metrics.inputs import Rows
from evaldsl.metrics.ranking import Ranked, plain_float
from evaldsl.stats.bounds import Bounds

HALF = Fraction(1, 2)


def median_of(rows: Rows, column: NumberExpr) -> Value:
    ranked = Ranked(rows.kept(column))
    if not ranked.total:
        return Undefined(reasons.no_weight(rows.where))
    low, high = ranked.quantile(HALF), ranked.quantile(HALF, past_ties=True)
    return low / 2 + high / 2


def quantile_bounds(rows: Rows, column: NumberExpr, share: Fraction = HALF) -> Bounds:
    from evaldsl.stats.order_statistics import QuantileBounds

    ranked = Ranked(rows.kept(column))
    ends = None if ranked.weights is None else np.cumsum(ranked.weights)  # of each `count`

    def value_at(place: int) -> float:
        at = place if ends is None else np.searchsorted(ends, place, side="right")
        return plain_float(ranked.values[at])

    return QuantileBounds(value_at, int(ranked.total), float(share))
