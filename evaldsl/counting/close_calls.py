"""Comparisons that floats cannot be trusted with, settled by the numbers that the cells spell."""

import math
import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.values import COMPARISONS, as_decimals
from evaldsl.counting.row_values import TRUE, RowValues
from evaldsl.data.source import Frame
from evaldsl.ir import rows as ir

_ROUNDING_STEPS = 4
_MOST_WHOLE = 2.0**53  # below this, a float holds every whole number
_SCALING = ("*", "/", "sqrt")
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


class CloseCalls:
    def __init__(
        self, size: int, number: Callable[[ir.NumberExpr], Any], frame: Frame | None
    ) -> None:
        """`number` gives an expression's floats, for `size` rows or as one constant."""
        self._size, self._number, self._frame = size, number, frame

    def settle(self, comparison: ir.Compare, holds: NDArray[np.bool_]) -> None:
        """Corrects `holds`, which is what the floats say."""
        left, right = comparison.left, comparison.right
        a, b = self._numbers(left), self._number(right)
        if isinstance(left, ir.Calculation) or isinstance(right, ir.Calculation):
            # Cells are decimals, so 1.1 - 1.0 is on the limit 0.1 whatever floats make of it.
            gap, widest = np.abs(a - b), self._most_rounding(left) + self._most_rounding(right)
            if (gap > _ROUNDING_STEPS * np.float64(widest)).all():  # as nearly always
                return
            slack = _ROUNDING_STEPS * (self._rounding(left) + self._rounding(right))
            close = np.flatnonzero((gap <= slack) & np.isfinite(slack))
            holds[close] = COMPARISONS[comparison.sign](0, 0)
        else:
            close = np.flatnonzero((a == b) & (np.abs(a) >= _MOST_WHOLE) & np.isfinite(a))
        if len(close):
            self._look_closer(comparison, close, holds)

    def _numbers(self, expr: ir.NumberExpr) -> NDArray[Any]:
        return np.broadcast_to(self._number(expr), self._size)

    def _look_closer(
        self, comparison: ir.Compare, close: NDArray[np.intp], holds: NDArray[np.bool_]
    ) -> None:
        """A step of a float32, or of a float from 2⁵³ up, is too wide to forgive."""
        leaves = _leaves(comparison.left, comparison.right)
        cells = {leaf: self._numbers(leaf)[close] for leaf in leaves}
        if any(values.dtype == np.float32 for values in cells.values()):
            finer = RowValues(len(close))
            for leaf, values in cells.items():
                finer.know_numbers(leaf, as_decimals(values))
            holds[close] = finer.truth(comparison) == TRUE
        sizes = reduce(np.maximum, map(np.abs, cells.values()), np.zeros(len(close)))
        huge = (sizes >= _MOST_WHOLE) & np.isfinite(sizes)
        if huge.any() and self._frame is not None and _is_exact(comparison):
            rows = close[huge].tolist()
            spelled = {
                leaf: _as_fractions(values[huge], self._texts(leaf, rows))
                for leaf, values in cells.items()
            }
            holds[rows] = _exactly(comparison, spelled)

    def _texts(self, number: ir.NumberExpr, rows: list[int]) -> Sequence[str | None]:
        match number:
            case ir.AsNumber(ir.Column(index), False) if self._frame is not None:
                return self._frame.text(index, rows)
        return [None] * len(rows)

    def _most_rounding(self, expr: ir.NumberExpr) -> float:
        """No less than any row's `_rounding` and far cheaper, or else NaN."""
        if not isinstance(expr, ir.Calculation):
            largest = np.fmax.reduce(np.abs(self._number(expr)), axis=None, initial=0)
            return float(np.spacing(largest))
        if expr.operation in _SCALING:
            return math.nan
        return sum(map(self._most_rounding, expr.operands))

    def _rounding(self, expr: ir.NumberExpr) -> Any:
        """About how far the float may be from the value that the cells spell."""
        value = np.asarray(self._number(expr))
        if not isinstance(expr, ir.Calculation):
            is_exact = (value == np.rint(value)) & (np.abs(value) < _MOST_WHOLE)
            return np.where(is_exact, 0, np.spacing(np.abs(value)) / 2).astype(float)
        if expr.operation not in _SCALING:
            return sum(np.nan_to_num(self._rounding(operand)) for operand in expr.operands)
        errors = [self._rounding(operand) for operand in expr.operands]
        sizes = (np.abs(self._number(operand)) for operand in expr.operands)
        shares = (
            error / np.where(size == 0, 1, size) for error, size in zip(errors, sizes, strict=True)
        )
        lost = [self._lost(expr, at, error) for at, error in enumerate(errors)]
        return sum(map(np.nan_to_num, [*(np.abs(value) * share for share in shares), *lost]))

    def _lost(self, expr: ir.Calculation, at: int, error: Any) -> Any:
        """What a factor would make of the result, where rounding huge numbers has left it 0."""
        if expr.operation == "sqrt" or not np.any(is_wide := error >= 1):
            return 0.0
        operands = [np.asarray(self._number(operand), float) for operand in expr.operands]
        is_lost, operands[at] = is_wide & (operands[at] == 0), error
        return np.where(is_lost, np.abs(_EXACTLY[expr.operation](*operands)), 0)


def _leaves(*numbers: ir.NumberExpr) -> Iterator[ir.NumberExpr]:
    """What they are calculated from, constants aside."""
    for number in numbers:
        if isinstance(number, ir.Calculation):
            yield from _leaves(*number.operands)
        elif not isinstance(number, ir.Fixed | ir.Whole):
            yield number


def _as_fractions(values: NDArray[Any], texts: Sequence[str | None]) -> NDArray[Any]:
    """A whole number keeps every digit of its text."""
    digits = ((text or "").strip() for text in texts)
    return np.array(
        [
            Fraction(text if text.removeprefix("-").isdecimal() else str(value))
            for value, text in zip(values, digits, strict=True)
        ],
        object,
    )


def _is_exact(comparison: ir.Compare) -> bool:
    """Whether `_exactly` can work it out."""
    operations = {each.operation for each in comparison.find(ir.Calculation)}
    is_finite = all(math.isfinite(each.value) for each in comparison.find(ir.Fixed))
    return is_finite and operations <= _EXACTLY.keys()


def _exactly(comparison: ir.Compare, cells: dict[ir.NumberExpr, NDArray[Any]]) -> NDArray[np.bool_]:
    def value(expr: ir.NumberExpr) -> Any:
        match expr:
            case ir.Calculation(operation, operands):
                return _EXACTLY[operation](*map(value, operands))
            case ir.Fixed(number) | ir.Whole(number):
                return Fraction(str(number))
        return cells[expr]

    holds = COMPARISONS[comparison.sign](value(comparison.left), value(comparison.right))
    return np.asarray(holds, bool)
