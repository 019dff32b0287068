"""Bounds on a proportion that hold however often they are looked at as rows arrive.

The evidence against "the rate is at most L" is the likelihood ratio to L, averaged evenly over the
rates above L. By Ville's inequality it ever reaches 1/alpha with a chance of at most alpha.
"""

import math
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import msg
from evaldsl.stats.more_rows import ABSURDLY_MANY, MOST_ROWS_TO_SEARCH, POWER, power_of

_PARTS, _BLOCK = 8, 256  # sizes are tried a part of the ladder, or a block, at a time


class AnytimeBounds:
    """A confidence sequence for the rate behind `successes` in `trials`."""

    method = msg("anytime-valid mixture")
    exact = True

    def __init__(self, successes: int, trials: int) -> None:
        self._successes, self._trials = successes, trials

    def lower(self, alpha: float) -> float:
        # The evidence falls as the limit rises, and is below 1 at the observed rate.
        shown, open_ = 0.0, self._successes / max(self._trials, 1)
        while open_ - shown > 1e-13 * open_ + 1e-300:
            middle = (shown + open_) / 2
            shown, open_ = (middle, open_) if self.p_at_most(middle) <= alpha else (shown, middle)
        return shown

    def upper(self, alpha: float) -> float:
        return 1 - self._of_failures().lower(alpha)

    def p_at_most(self, limit: float) -> float:
        return math.exp(-max(float(_log_evidence(self._successes, self._trials, limit)), 0))

    def p_at_least(self, limit: float) -> float:
        return self._of_failures().p_at_most(1 - limit)

    def _of_failures(self) -> "AnytimeBounds":
        return AnytimeBounds(self._trials - self._successes, self._trials)


def _log_evidence(successes: Any, trials: Any, limit: float) -> Any:
    from scipy.special import betaincc, betaln

    if not 0 < limit < 1:
        return np.where((limit < 0) | ((limit == 0) & (successes > 0)), np.inf, -np.inf)
    a, b = successes + 1.0, trials - successes + 1.0
    with np.errstate(divide="ignore"):  # far below the limit the tail is 0, and so is the evidence
        above = betaln(a, b) + np.log(betaincc(a, b, limit))
    return above - successes * math.log(limit) - b * math.log1p(-limit)


def successes_needed(sizes: NDArray[np.float64], limit: float, alpha: float) -> NDArray[np.float64]:
    """The fewest successes that show the limit at each size; size + 1 where none do."""
    too_few, enough = np.full(sizes.shape, -1.0), sizes + 1
    while (is_open := enough - too_few > 1).any():
        middle = np.clip((too_few + enough) // 2, 0, sizes)
        shown = _log_evidence(middle, sizes, limit) >= -math.log(alpha)
        enough = np.where(is_open & shown, middle, enough)
        too_few = np.where(is_open & ~shown, middle, too_few)
    return enough


@lru_cache(maxsize=1024)
def anytime_sample_rows(rate: float, limit: float, alpha: float) -> int | None:
    """As `fresh_sample_rows`, for one look at that size. Earlier looks only add to the power."""
    if rate <= limit:
        return None
    # With a whole success in hand, the rounding at later sizes can no longer cause a dip.
    for part in range(_PARTS):
        sizes, needed = _on_ladder(part, limit, alpha)
        is_sure = power_of(needed + 1, sizes, rate) >= POWER
        if is_sure.any():
            break
    else:
        return None
    enough = int(sizes[is_sure][0])
    if enough > MOST_ROWS_TO_SEARCH:
        return enough
    for first in reversed(range(1, enough, _BLOCK)):
        sizes, needed = _in_block(first, limit, alpha)
        dips = sizes[(power_of(needed, sizes, rate) < POWER) & (sizes < enough)]
        if len(dips):
            return int(dips[-1]) + 1
    return 1


# What a size needs does not depend on the rate, so the groups of a requirement share it.
@lru_cache(maxsize=1024)
def _on_ladder(part: int, limit: float, alpha: float) -> tuple[NDArray[np.float64], ...]:
    sizes = np.array_split(np.unique(np.geomspace(1, ABSURDLY_MANY, 2000).round()), _PARTS)[part]
    return sizes, successes_needed(sizes, limit, alpha)


@lru_cache(maxsize=1024)
def _in_block(first: int, limit: float, alpha: float) -> tuple[NDArray[np.float64], ...]:
    sizes = np.arange(first, first + _BLOCK, dtype=np.float64)
    return sizes, successes_needed(sizes, limit, alpha)
