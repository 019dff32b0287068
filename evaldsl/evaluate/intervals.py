"""Interval arithmetic on arrays, which tells where floats are good enough to decide by.

A margin around the final float would not do: `1 / (a - b - c)` is huge in floats where it is
undefined in fractions, and `(a - b) * 1e20` makes rounding look like a difference.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.formatting import FLOAT_TOLERANCE

# Above the tolerance of `is_level`, so that intervals which are apart never hold level values.
_SLACK = 10 * FLOAT_TOLERANCE
_UNDERFLOW = 1e-290


class Interval(NamedTuple):
    """The value lies between the ends. Both are NaN where it may be undefined or infinite."""

    low: Any
    high: Any

    @classmethod
    def around(cls, value: Any, error: float = 0.0) -> "Interval":
        return _widened(value - error, value + error)


UNKNOWN = Interval(np.float64("nan"), np.float64("nan"))


def _widened(low: Any, high: Any, is_defined: Any = True) -> Interval:
    with np.errstate(all="ignore"):
        low = low - (np.abs(low) * _SLACK + _UNDERFLOW)
        high = high + (np.abs(high) * _SLACK + _UNDERFLOW)
        is_known = np.isfinite(low) & np.isfinite(high) & is_defined
    return Interval(np.where(is_known, low, np.nan), np.where(is_known, high, np.nan))


def arithmetic(sign: str, left: Interval, right: Interval) -> Interval:
    with np.errstate(all="ignore"):
        if sign == "+":
            return _widened(left.low + right.low, left.high + right.high)
        if sign == "-":
            return _widened(left.low - right.high, left.high - right.low)
        operation = {"*": np.multiply, "/": np.divide}[sign]
        corners = [operation(one, other) for one in left for other in right]
    is_defined = sign == "*" or (right.low > 0) | (right.high < 0)
    return _widened(reduce(np.minimum, corners), reduce(np.maximum, corners), is_defined)


def operation(name: str, operands: Sequence[Interval]) -> Interval:
    """Unknown wherever an operand is, and everywhere for a function that is not listed here."""
    (low, high), (lows, highs) = operands[0], zip(*operands, strict=True)
    match name:
        case "abs":
            return Interval(np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high))
        case "sqrt":
            return _widened(np.sqrt(np.abs(low)), np.sqrt(np.abs(high)), low >= 0)
        case "min" | "max":
            pick = np.minimum if name == "min" else np.maximum
            return Interval(reduce(pick, lows), reduce(pick, highs))
        case "coalesce":
            return _widened(low, high, ~reduce(np.logical_or, map(np.isnan, lows)))
    return UNKNOWN


def order(left: Interval, right: Interval) -> Any:
    """1 where the left is surely the lower, 2 where it is surely the higher, and else 0."""
    return (left.high < right.low) + 2 * (left.low > right.high)


def room(sign: str, value: Interval, limit: Interval) -> Interval:
    """How far the value is on the right side of the limit."""
    above = arithmetic("-", value, limit)
    if sign in ("==", "!="):
        above = operation("abs", [above])
    return above if sign[0] in ">!" else negated(above)


def negated(value: Interval) -> Interval:
    return Interval(-value.high, -value.low)


def among_lowest(values: Interval, most: int) -> Any:
    """Which of the values may be among the `most` lowest."""
    if most >= len(values.high):
        return np.ones(len(values.high), bool)
    return ~(values.low > np.partition(values.high, most - 1)[most - 1])
