"""Exact bounds on a quantile, which assume nothing about the shape of the values."""

import math
from bisect import bisect_left
from collections.abc import Callable

from evaldsl.base.values import compare
from evaldsl.messages import msg
from evaldsl.stats.proportion import ProportionBounds


class QuantileBounds:
    """A quantile is below a value if more than its share of the rows are, which is a proportion.

    So each bound is one of the values, or infinite where there are too few of them.
    """

    method = msg("order statistics")
    exact = True

    def __init__(self, value_at: Callable[[int], float], rows: int, share: float) -> None:
        """`value_at` gives the values in ascending order, from place 0."""
        self._value_at, self.rows, self.share = value_at, rows, share

    def lower(self, alpha: float) -> float:
        above = self._rows_to_show(1 - self.share, alpha)
        return self._value_at(self.rows - above) if above <= self.rows else -math.inf

    def upper(self, alpha: float) -> float:
        below = self._rows_to_show(self.share, alpha)
        return self._value_at(below - 1) if below <= self.rows else math.inf

    def p_at_most(self, limit: float) -> float:
        return self.p_to_show(">", limit)

    def p_at_least(self, limit: float) -> float:
        return self.p_to_show("<", limit)

    def p_to_show(self, sign: str, limit: float) -> float:
        """Of `quantile sign limit`. Values can be on the limit, so `<` and `<=` differ."""
        return self._p_value(self.rows_that_are(sign, limit), self.share_to_beat(sign))

    def share_to_beat(self, sign: str) -> float:
        return 1 - self.share if sign[0] == ">" else self.share

    def rows_that_are(self, sign: str, limit: float) -> int:
        """A value that differs from the limit only by rounding is on it."""
        is_floor = sign[0] == ">"
        edge = bisect_left(
            range(self.rows),
            True,
            key=lambda at: compare(sign, self._value_at(at), limit) == is_floor,
        )
        return self.rows - edge if is_floor else edge

    def _p_value(self, rows: int, share: float) -> float:
        return ProportionBounds(rows, self.rows).p_at_most(share)

    def _rows_to_show(self, share: float, alpha: float) -> int:
        """The fewest rows that show more than this share; one more than all if none do."""
        counts = range(self.rows + 1)
        return bisect_left(counts, True, key=lambda rows: self._p_value(rows, share) <= alpha)
