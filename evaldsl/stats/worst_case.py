"""Bounds on any scale-free function of counts.

Each draw reweights the rows at random and adds one imagined row where it hurts most. That row
keeps the bound honest on few rows and with no errors, where the bootstrap collapses to a point.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.bounds import Bounds

Floats = NDArray[np.float64]
WithExtraWeight = Callable[[Mapping[int, Floats]], Floats]

DRAWS = 20_000
_SEED = 0
_MOST_CELLS_FOR_PAIRS = 4


def worst_case_bounds(
    counts: Sequence[int], statistic: Callable[[Floats], WithExtraWeight]
) -> Bounds:
    """Bound a statistic of the table `counts`, which lists every possible cell, zeros included.

    `statistic` is called once, with weights of shape (cells, DRAWS). It returns a function from
    extra weight in some cells to the statistic of each draw, NaN where that is undefined.
    """
    if not len(counts):
        raise ValueError("a table needs at least one cell")
    random = np.random.default_rng(_SEED)
    imagined_row = random.standard_exponential(DRAWS)
    weights = np.zeros((len(counts), DRAWS))
    for cell, count in enumerate(counts):
        if count:
            random.standard_gamma(float(count), out=weights[cell])

    with_extra = statistic(weights)
    lowest, highest = np.full(DRAWS, np.inf), np.full(DRAWS, -np.inf)
    for cells in _placements(len(counts)):
        values = with_extra(dict.fromkeys(cells, imagined_row / len(cells)))
        np.minimum(lowest, values, out=lowest)
        np.maximum(highest, values, out=highest)
    return _DrawnBounds(lowest, highest)


def _placements(cells: int) -> Iterator[tuple[int, ...]]:
    yield from combinations(range(cells), 1)
    if cells <= _MOST_CELLS_FOR_PAIRS:
        yield from combinations(range(cells), 2)


class _DrawnBounds:
    method = "worst-case row"
    exact = False

    def __init__(self, lowest: Floats, highest: Floats) -> None:
        self._lowest = _worst_first(lowest)
        self._negated_highest = _worst_first(-highest)

    def lower(self, alpha: float) -> float:
        return _quantile(self._lowest, alpha)

    def upper(self, alpha: float) -> float:
        return -_quantile(self._negated_highest, alpha)

    def p_at_most(self, limit: float) -> float:
        return _p_value(self._lowest, limit)

    def p_at_least(self, limit: float) -> float:
        return _p_value(self._negated_highest, -limit)


def _worst_first(draws: Floats) -> Floats:
    return np.sort(np.where(np.isnan(draws), -np.inf, draws))


def _quantile(draws: Floats, alpha: float) -> float:
    rank = min(math.floor(alpha * (len(draws) + 1)), len(draws))
    return float(draws[rank - 1]) if rank else -math.inf


def _p_value(draws: Floats, limit: float) -> float:
    # The added 1 keeps a finite number of draws from ever claiming certainty.
    return (int(np.searchsorted(draws, limit, side="right")) + 1) / (len(draws) + 1)
