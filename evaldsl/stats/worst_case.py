"""Bounds on any scale-free function of counts.

Each draw reweights the rows at random and adds one imagined row where it hurts most. That row
keeps the bound honest on few rows and with no errors, where the bootstrap collapses to a point.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import Message, msg
from evaldsl.stats.bounds import Bounds

Floats = NDArray[np.float64]
WithExtraWeight = Callable[[Mapping[int, Floats]], Floats]

DRAWS = 20_000
SEED = 0
_KINDS_AT_ONCE = 100
_MOST_CELLS_FOR_ALL_PAIRS = 4


class Clusters(NamedTuple):
    """Rows that are reweighted together, as those of one subject are."""

    counts: NDArray[Any]  # by cell and cluster
    most_rows: int  # of the imagined one


def worst_case_bounds(
    counts: Sequence[int],
    statistic: Callable[[Floats], WithExtraWeight],
    clusters: Clusters | None = None,
) -> Bounds:
    """Bound a statistic of the table `counts`, which lists every possible cell, zeros included.

    `statistic` is called once, with weights of shape (cells, DRAWS). It returns a function from
    extra weight in any cells to the statistic of each draw, NaN where that is undefined.
    """
    if not len(counts):
        raise ValueError("a table needs at least one cell")
    random = np.random.default_rng(SEED)
    imagined_row = random.standard_exponential(DRAWS)
    if clusters:
        imagined_row *= clusters.most_rows
        weights = reweighted(clusters.counts, None, random)
    else:
        weights = np.zeros((len(counts), DRAWS))
        for cell, count in enumerate(counts):
            if count:
                random.standard_gamma(float(count), out=weights[cell])

    with_extra = statistic(weights)
    lowest, highest = np.full(DRAWS, np.inf), np.full(DRAWS, -np.inf)

    def place_row(cells: Sequence[int]) -> Floats:
        values = with_extra(dict.fromkeys(cells, imagined_row / len(cells)))
        np.minimum(lowest, values, out=lowest)
        np.maximum(highest, values, out=highest)
        return values

    cells = range(len(counts))
    if len(cells) <= _MOST_CELLS_FOR_ALL_PAIRS:
        for placement in (*combinations(cells, 1), *combinations(cells, 2)):
            place_row(placement)
    else:
        without_row = _finite_mean(with_extra({0: np.zeros(DRAWS)}))
        effects = np.array([_finite_mean(place_row([cell])) - without_row for cell in cells])
        for split in (*_splits(harms=-effects), *_splits(harms=effects)):
            place_row(split)
    method = msg("worst-case subject") if clusters else msg("worst-case row")
    return DrawnBounds(method, lowest, highest)


def reweighted(sums: NDArray[Any], times: Floats | None, random: np.random.Generator) -> Floats:
    """For each draw, the totals of `sums`, which has a column for each unit, under random weights.

    Equal units share one draw, since a sum of exponentials is a gamma. That also sorts them, so the
    order of the rows has no say.
    """
    kinds, kind_of = np.unique(sums, axis=1, return_inverse=True)
    alike = np.bincount(kind_of.ravel(), times)
    totals = np.zeros((len(kinds), DRAWS))
    for start in range(0, len(alike), _KINDS_AT_ONCE):
        some = slice(start, start + _KINDS_AT_ONCE)
        totals += kinds[:, some] @ np.array([random.standard_gamma(n, DRAWS) for n in alike[some]])
    return totals


def _splits(harms: Floats) -> Iterator[Sequence[int]]:
    """The 2, 4, 8, … cells where the row does most harm, up to all in which it does any.

    An average over small classes suffers more from a little in each than from all of it in one.
    """
    harmful = np.count_nonzero(harms > 1e-9 * np.abs(harms).max())
    worst_first: list[int] = np.argsort(-harms, kind="stable")[:harmful].tolist()
    size = 1
    while size < harmful:
        size *= 2
        yield worst_first[:size]


def _finite_mean(draws: Floats) -> float:
    finite = np.extract(np.isfinite(draws), draws)
    return float(finite.mean()) if len(finite) else 0.0


class DrawnBounds:
    exact = False

    def __init__(self, method: Message, lowest: Floats, highest: Floats) -> None:
        self.method = method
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
