"""Sums, maxima and spreads, each right to about the last digit."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.values import as_decimals
from evaldsl.counting.numbering import Codes
from evaldsl.counting.row_values import RowValues
from evaldsl.counting.tally import Aggregate, State
from evaldsl.ir.queries import Largest, Spread, Sum
from evaldsl.ir.rows import Fixed


class Summing(Aggregate):
    reducer: Sum

    def state(self, rows: RowValues, times: Any) -> State:
        numbers = rows.numbers(self.reducer.number)
        if self.reducer.weight is None:
            return (_repeated(numbers, times),)
        weights = _repeated(rows.numbers(self.reducer.weight), times)
        return (np.where(weights == 0, 0, weights * numbers),)

    def reduce(self, codes: Codes, space: int, state: State) -> State:
        sums = _sums(codes, state[0], space)
        if (is_infinite := np.isinf(sums)).any():
            # Without an infinite term the sum has overflowed, and not even its sign is known.
            terms = (
                np.bincount(codes, np.isinf(state[0]), space)
                if space > 1
                else np.isinf(state[0]).sum()
            )
            sums = np.where(is_infinite & (terms == 0), np.nan, sums)
        return (sums,)


class Maximising(Aggregate):
    reducer: Largest

    def state(self, rows: RowValues, times: Any) -> State:
        return (rows.numbers(self.reducer.number),)

    def reduce(self, codes: Codes, space: int, state: State) -> State:
        if space == 1:
            largest = state[0].max(initial=-np.inf, keepdims=True)
        else:
            largest = np.full(space, -np.inf, state[0].dtype)
            np.maximum.at(largest, codes, state[0])
        return (as_decimals(largest),)


class Spreading(Aggregate):
    """Each mean is `origin + offset`, with the origin one of the values themselves.

    So equal values have no spread at all, and values near 1e9 lose no digits.
    """

    reducer: Spread

    def state(self, rows: RowValues, times: Any) -> State:
        zeros = np.broadcast_to(0.0, rows.size)
        weights = _repeated(rows.numbers(self.reducer.weight or Fixed(1.0)), times)
        return weights, rows.numbers(self.reducer.number).astype(float, copy=False), zeros, zeros

    def reduce(self, codes: Codes, space: int, state: State) -> State:
        weight, origin, offset, squares = state
        weighty = weight > 0
        origins = np.zeros(space)
        only = slice(None) if weighty.all() else weighty
        origins[codes[only]] = origin[only]
        distance = origin - origins[codes]
        distance += offset
        distance[~weighty] = 0
        weights = _sums(codes, weight, space)
        offsets = np.nan_to_num(_sums(codes, weight * distance, space) / weights)
        spread = _sums(codes, squares + weight * (distance - offsets[codes]) ** 2, space)
        # Any error would look like nothing beside a spread that has overflowed.
        return weights, origins, offsets, np.where(np.isinf(spread), np.nan, spread)


def _repeated(numbers: Any, times: Any) -> Any:
    if times is None:
        return numbers.astype(float, copy=False)
    return np.where(times == 0, 0, numbers * times)


def _sums(codes: Codes, values: NDArray[Any], space: int) -> Any:
    """Right to the last digit or so, where adding one by one would lose four.

    Each value is split into a coarse part, whose sum is exact, and a tiny rest.
    """
    if space == 1:
        return values.sum(keepdims=True)  # NumPy adds in pairs, which is as good
    largest = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if not math.isfinite(largest):
        finite = np.isfinite(values)
        beyond = np.bincount(codes[~finite], values[~finite], space)
        return _sums(codes[finite], values[finite], space) + beyond
    if not 0 < largest < 1e290:
        return np.bincount(codes, values, space).astype(float)
    pivot = math.ldexp(1, math.frexp(largest)[1] + len(values).bit_length() + 1)
    part = values + pivot
    part -= pivot
    coarse = np.bincount(codes, part, space)
    return coarse + np.bincount(codes, np.subtract(values, part, out=part), space)
