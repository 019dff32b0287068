"""How many rows would settle an inconclusive "proportion >= limit"."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from evaldsl.stats.bounds import Bounds
from evaldsl.stats.proportion import ProportionBounds, p_at_most

POWER = 0.8
ABSURDLY_MANY = 10**9
MOST_ROWS_TO_SEARCH = 10_000
# Room, in successes, for the error of the expansion in `_surely_enough_rows`.
_SLACK = 0.3


def best_case_rows(
    successes: int,
    trials: int,
    limit: float,
    alpha: float,
    bounds: Callable[[int, int], Bounds] = ProportionBounds,
) -> int | None:
    """Further rows, all successes, until the limit is shown; None if it never can be."""
    if limit >= 1:
        return None

    def shown(more: int) -> bool:
        return bounds(successes + more, trials + more).p_at_most(limit) <= alpha

    too_few, enough = -1, 1
    while not shown(enough):
        too_few, enough = enough, 4 * enough
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (too_few, middle) if shown(middle) else (middle, enough)
    return enough


@lru_cache(maxsize=1024)
def fresh_sample_rows(rate: float, limit: float, alpha: float) -> int | None:
    """The sample size from which a model with this true rate passes 80% of the time or more.

    Power zigzags as rows are added, so this is the size after its last dip. Above 10,000 rows it
    is a slight overestimate. None if the rate does not beat the limit or it takes over a billion.
    """
    if rate <= limit:
        return None
    if limit < 0:
        return 1
    if rate >= 1:
        flawless = best_case_rows(0, 0, limit, alpha)
        return flawless if flawless is not None and flawless <= ABSURDLY_MANY else None
    enough = _surely_enough_rows(rate, limit, alpha)
    if enough > MOST_ROWS_TO_SEARCH:
        return enough if enough <= ABSURDLY_MANY else None
    stride = 64
    while enough > 1:
        sizes = np.arange(max(enough - stride, 1), enough, dtype=np.float64)
        dips = sizes[power_of(successes_needed(sizes, limit, alpha), sizes, rate) < POWER]
        if len(dips):
            return int(dips[-1]) + 1
        enough, stride = int(sizes[0]), 2 * stride
    return 1


def power_of(
    needed: NDArray[np.float64], sizes: NDArray[np.float64], rate: float
) -> NDArray[np.float64]:
    """The chance of at least the needed successes at each size."""
    return np.where(needed <= sizes, p_at_most(np.minimum(needed, sizes), sizes, rate), 0.0)


def _surely_enough_rows(rate: float, limit: float, alpha: float) -> int:
    """The size at which the successes likely to be seen exceed those needed by a whole one."""
    needed_spread, needed_shift = _upper_quantile_terms(limit, alpha)
    seen_spread, seen_shift = _upper_quantile_terms(rate, POWER)
    lead, spread = rate - limit, needed_spread - seen_spread
    shift = max(needed_shift - seen_shift, 0.0) + 1 + _SLACK
    root = (spread + math.sqrt(spread**2 + 4 * lead * shift)) / (2 * lead)
    return math.ceil(min(root, ABSURDLY_MANY) ** 2)


def _upper_quantile_terms(rate: float, tail: float) -> tuple[float, float]:
    """Cornish–Fisher: n trials exceed n·rate + spread·√n + shift successes with chance `tail`."""
    from scipy.special import ndtri

    z = -float(ndtri(tail))
    return z * math.sqrt(rate * (1 - rate)), (z * z - 1) * (1 - 2 * rate) / 6


def successes_needed(sizes: NDArray[np.float64], limit: float, alpha: float) -> NDArray[np.float64]:
    """The fewest successes that show the limit at each size; size + 1 where none do."""
    spread, shift = _upper_quantile_terms(limit, alpha)
    needed = np.clip(np.ceil(sizes * limit + spread * np.sqrt(sizes) + shift + 0.5), 1, sizes + 1)

    def shown(successes: NDArray[np.float64]) -> NDArray[np.bool_]:
        p_values = p_at_most(np.minimum(successes, sizes), sizes, limit)
        return (successes > sizes) | (p_values <= alpha)

    while (too_few := ~shown(needed)).any():
        needed += too_few
    while (to_spare := shown(needed - 1)).any():
        needed -= to_spare
    return needed
