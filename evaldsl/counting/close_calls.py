"""Comparisons that floats cannot be trusted with, settled by the numbers that the cells spell."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.values import COMPARISONS
from evaldsl.ir import rows as ir

_EXACTLY: dict[str, Callable[..., Any]] = {
    "+": lambda *operands: sum(operands),
    "-": lambda *operands: reduce(operator.sub, operands),
    "*": lambda *operands: reduce(operator.mul, operands),
    "/": lambda *operands: reduce(operator.truediv, operands),
    "negative": operator.neg,
    "abs": abs,
    "min": lambda *operands: reduce(np.minimum, operands),
    "max": lambda *operands: reduce(np.maximum, operands),
}


def as_decimals(values: NDArray[Any]) -> NDArray[Any]:
    """A float32 0.7 as the float64 0.7."""
    if values.dtype != np.float32:
        return values
    distinct, places = np.unique(values, return_inverse=True)
    return distinct.astype(str).astype(float)[places]


def as_fractions(values: NDArray[Any], texts: Sequence[str | None]) -> NDArray[Any]:
    """A whole number keeps every digit of its text."""
    digits = ((text or "").strip() for text in texts)
    return np.array(
        [
            Fraction(text if text.removeprefix("-").isdecimal() else str(value))
            for value, text in zip(values, digits, strict=True)
        ],
        object,
    )


def is_exact(comparison: ir.Compare) -> bool:
    """Whether `exactly` can work it out."""
    operations = {each.operation for each in comparison.find(ir.Calculation)}
    is_finite = all(math.isfinite(each.value) for each in comparison.find(ir.Fixed))
    return is_finite and operations <= _EXACTLY.keys()


def exactly(comparison: ir.Compare, cells: dict[ir.NumberExpr, NDArray[Any]]) -> NDArray[np.bool_]:
    def value(expr: ir.NumberExpr) -> Any:
        match expr:
            case ir.Calculation(operation, operands):
                return _EXACTLY[operation](*map(value, operands))
            case ir.Fixed(number) | ir.Whole(number):
                return Fraction(str(number))
        return cells[expr]

    holds = COMPARISONS[comparison.sign](value(comparison.left), value(comparison.right))
    return np.asarray(holds, bool)
