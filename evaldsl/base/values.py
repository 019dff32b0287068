"""Arithmetic on both kinds of number.

A scalar is exact (int, Fraction), a float, or `Undefined` with its reason. An array holds one float
per draw or per candidate threshold, and NaN where undefined. Truth is True or False for scalars,
and 1 or 0 in arrays.
"""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from evaldsl.base.formatting import (
    FLOAT_TOLERANCE,
    LARGEST_ROUNDING,
    LAST_DIGITS,
    is_level,
    to_float,
)
from evaldsl.base.undefined import Undefined
from evaldsl.messages import Message, msg

# No type can say "these support arithmetic with each other" for the five kinds above.
Value: TypeAlias = Any

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}

# Past this a fraction is slower to work with than it is worth.
_MOST_EXACT_BITS = 100_000
INFINITE = msg("it works with infinite values, or with sums too large to hold")
_BY_ZERO = msg("it divides by zero")


def is_array(value: Value) -> bool:
    return type(value) is np.ndarray


def as_floats(value: Value) -> Value:
    """A float or an array, NaN where undefined."""
    if is_array(value):
        return value
    return math.nan if isinstance(value, Undefined) else to_float(value)


def as_decimals(values: Value) -> Value:
    """An array's float32 0.7 as the float64 0.7, and not as 0.699999988."""
    if values.dtype != np.float32:
        return values
    distinct, places = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(float)[places]


def first_undefined(values: Iterable[Value]) -> Undefined | None:
    return next((value for value in values if isinstance(value, Undefined)), None)


def _arithmetic(operation: Callable[[Any, Any], Any]) -> Callable[[Value, Value], Value]:
    def apply(left: Value, right: Value) -> Value:
        if (undefined := _either_undefined(left, right)) is not None:
            return undefined
        if is_array(left) or is_array(right):
            with np.errstate(all="ignore"):
                left, right = as_floats(left), as_floats(right)
                result = operation(left, right)
                if (is_infinite := np.isinf(result)).any():
                    overflows = is_infinite & np.isfinite(left) & np.isfinite(right)
                    return np.where(overflows, np.nan, result)
                return result
        if isinstance(left, float) or isinstance(right, float):
            result = operation(to_float(left), to_float(right))
            if math.isinf(result) and math.inf not in (abs(left), abs(right)):
                return Undefined(msg("it works with numbers that are too large to calculate with"))
            return Undefined(INFINITE) if math.isnan(result) else result
        result = operation(left, right)
        too_long = max(abs(result.numerator), result.denominator).bit_length() > _MOST_EXACT_BITS
        return to_float(result) if too_long else result

    return apply


def _either_undefined(left: Value, right: Value) -> Undefined | None:
    return left if type(left) is Undefined else right if type(right) is Undefined else None


add = _arithmetic(operator.add)
subtract = _arithmetic(operator.sub)
multiply = _arithmetic(operator.mul)
_quotient = _arithmetic(
    lambda a, b: a / b if isinstance(a, float | np.ndarray) else Fraction(a) / b
)


def divide(top: Value, bottom: Value, if_zero: Message = _BY_ZERO) -> Value:
    if type(top) is int and type(bottom) is int and bottom:
        return Fraction(top, bottom)
    if (undefined := _either_undefined(top, bottom)) is not None:
        return undefined
    if is_array(bottom):
        return _quotient(top, np.where(bottom == 0, np.nan, bottom))
    if bottom == 0 or (isinstance(top, float) and to_float(bottom) == 0):
        return Undefined(if_zero)
    return _quotient(top, bottom)


def sqrt(value: Value) -> Value:
    if isinstance(value, Undefined):
        return value
    if is_array(value):
        with np.errstate(invalid="ignore"):
            return np.sqrt(value)
    if value < 0:
        return Undefined(msg("it takes the square root of a negative number"))
    if not isinstance(value, float):
        root = Fraction(math.isqrt(value.numerator), math.isqrt(value.denominator))
        if root * root == value:
            return root
    return math.sqrt(to_float(value))


def smallest(values: Sequence[Value]) -> Value:
    return _extreme(values, min, np.minimum)


def largest(values: Sequence[Value]) -> Value:
    return _extreme(values, max, np.maximum)


def _extreme(values: Sequence[Value], of_scalars: Any, of_arrays: Any) -> Value:
    if (undefined := first_undefined(values)) is not None:
        return undefined
    if any(map(is_array, values)):
        return reduce(of_arrays, map(as_floats, values))
    # Groups with the same counts share one value, and fractions are slow to compare.
    return of_scalars({id(value): value for value in values}.values())


def total(values: Iterable[Value]) -> Value:
    """The sum. Fractions are added by denominator, since many share one."""
    numerators: dict[int, int] = {}
    others = []
    for value in values:
        if isinstance(value, int | Fraction):
            numerators[value.denominator] = numerators.get(value.denominator, 0) + value.numerator
        else:
            others.append(value)
    exact = (Fraction(top, bottom) for bottom, top in sorted(numerators.items()))
    return reduce(add, [*exact, *others], 0)


def average(weighted: Iterable[tuple[Value, Value]], if_empty: Message) -> Value:
    """The mean of (value, weight) pairs. A value without weight may be undefined."""
    terms, weights = [], []
    for value, weight in weighted:
        if is_array(weight):
            terms.append(np.where(weight == 0, 0.0, as_floats(value) * weight))
        elif weight:
            terms.append(multiply(value, weight))
        weights.append(weight)
    return divide(total(terms), total(weights), if_empty)


def present(count: Value) -> Value:
    """1 where the count is above zero, else 0."""
    return (count > 0).astype(float) if is_array(count) else int(count > 0)


def provided(holds: Value, value: Value, otherwise: Message) -> Value:
    """`value` where `holds`, and undefined elsewhere."""
    if is_array(holds):
        return np.where(holds, as_floats(value), np.nan)
    return value if holds else Undefined(otherwise)


def coalesce(value: Value, fallback: Value) -> Value:
    if is_array(value):
        return np.where(np.isnan(value), as_floats(fallback), value)
    return fallback if isinstance(value, Undefined) else value


def compare(sign: str, left: Value, right: Value) -> Value:
    if (undefined := _either_undefined(left, right)) is not None:
        return undefined
    holds = COMPARISONS[sign]
    if is_array(left) or is_array(right):
        left, right = as_floats(left), as_floats(right)
        truth = np.where(_are_level(left, right), holds(0, 0), holds(left, right))
        return np.where(
            np.isnan(left) | np.isnan(right) | (np.isinf(left) & (left == right)), np.nan, truth
        )
    if isinstance(left, float) or isinstance(right, float):
        if to_float(left) == to_float(right) and math.isinf(to_float(left)):
            return Undefined(msg("both sides are infinite, so they cannot be compared"))
        return holds(0, 0) if is_level(left, right) else holds(to_float(left), to_float(right))
    return bool(holds(left, right))


def _are_level(left: Value, right: Value) -> Value:
    """`is_level` for arrays. Their floats stand for fractions, so 0.3 - 0.2 - 0.1 is 0 too."""
    with np.errstate(invalid="ignore"):
        size, apart = np.maximum(np.abs(left), np.abs(right)), np.abs(left - right)
        allowed = np.clip(size * FLOAT_TOLERANCE, LAST_DIGITS, LARGEST_ROUNDING)
        return np.isfinite(apart) & (apart <= np.maximum(allowed, size * LAST_DIGITS))


def negate(truth: Value) -> Value:
    if isinstance(truth, Undefined):
        return truth
    return 1 - truth if is_array(truth) else not truth


def every(truths: Sequence[Value]) -> Value:
    """Three-valued `and`: one false decides it, and otherwise undefined spreads."""
    if any(map(is_array, truths)):
        floats = [as_floats(truth) for truth in truths]
        return np.where(reduce(np.fmin, floats) == 0, 0.0, reduce(np.minimum, floats))
    if any(truth is False for truth in truths):
        return False
    undefined = first_undefined(truths)
    return True if undefined is None else undefined


def some(truths: Sequence[Value]) -> Value:
    return negate(every([negate(truth) for truth in truths]))


def _chain(operation: Callable[[Value, Value], Value]) -> Callable[[Sequence[Value]], Value]:
    return lambda values: reduce(operation, values)


OPERATIONS: dict[str, Callable[[Sequence[Value]], Value]] = {
    "abs": lambda values: abs(values[0]),
    "sqrt": lambda values: sqrt(values[0]),
    "min": smallest,
    "max": largest,
    "coalesce": _chain(coalesce),
    "and": every,
    "or": some,
    "not": lambda values: negate(values[0]),
}
ARITHMETIC: dict[str, Callable[[Value, Value], Value]] = {
    "+": add,
    "-": subtract,
    "*": multiply,
    "/": divide,
}
