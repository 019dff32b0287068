"""Counts and sums by key. Tallies merge: `tally(a) + tally(b) == tally(a + b)`."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Codes, Numbering, spelled_out, taken
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Labels
from evaldsl.ir.queries import Count, Largest, Reducer, Spread, Sum

State = tuple[NDArray[Any], ...]


class Tally(NamedTuple):
    """One entry per combination of keys that has rows. The last array of `state` is its value."""

    reducer: Reducer
    keys: tuple[Labels, ...]
    rows: NDArray[np.int64]
    state: State = ()

    @property
    def size(self) -> int:
        return len(self.rows)

    def regrouped(self, keys: Sequence[Labels], only: Any = slice(None)) -> "Tally":
        """By other keys, given per entry, and for `only` some entries."""
        rows = self.rows[only]
        numbering = Numbering([joined([taken(key, only)]) for key in keys], len(rows))
        return tally(self.reducer, numbering, rows, tuple(part[only] for part in self.state))

    def as_dict(self) -> dict[tuple[Any, ...], Any]:
        values = self.state[-1] if self.state else self.rows
        return dict(zip(spelled_out(self.keys, self.size), values.tolist(), strict=True))


def merged(tallies: Sequence[Tally]) -> Tally:
    keys = [joined(parts) for parts in zip(*(each.keys for each in tallies), strict=True)]
    rows = np.concatenate([each.rows for each in tallies])
    state = tuple(map(np.concatenate, zip(*(each.state for each in tallies), strict=True)))
    return tally(tallies[0].reducer, Numbering(keys, len(rows)), rows, state)


def tally(reducer: Reducer, numbering: Numbering, rows: NDArray[Any] | None, state: State) -> Tally:
    """Of items that are single rows, or that each stand for `rows`."""
    codes, space = numbering.indices, numbering.space
    counts = numbering.sizes if rows is None else np.bincount(codes, rows, space)
    used = counts.nonzero()[0]
    with np.errstate(all="ignore"):
        reduced = _reduced(reducer, codes, space, state)
    keys = numbering.keys_of(used)
    return Tally(
        reducer, keys, counts[used].astype(np.int64), tuple(part[used] for part in reduced)
    )


def _reduced(reducer: Reducer, codes: Codes, space: int, state: State) -> State:
    match reducer:
        case Sum():
            return (_sums(codes, state[0], space),)
        case Largest():
            if space == 1:
                return (state[0].max(initial=-np.inf, keepdims=True),)
            largest = np.full(space, -np.inf)
            np.maximum.at(largest, codes, state[0])
            return (largest,)
        case Spread():
            return _spread(codes, space, *state)
    assert isinstance(reducer, Count) or not state
    return ()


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


def _spread(codes: Codes, space: int, weight: Any, origin: Any, offset: Any, squares: Any) -> State:
    """Each mean is `origin + offset`, with the origin one of the values themselves.

    So equal values have no spread at all, and values near 1e9 lose no digits.
    """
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
    return weights, origins, offsets, spread
