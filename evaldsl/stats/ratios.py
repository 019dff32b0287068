"""Bounds on a sum of ratios that are taken over the same units, such as two models' micro F1."""

from collections.abc import Sequence

import numpy as np

from evaldsl.messages import Message
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.worst_case import DRAWS, DrawnBounds, Floats

_SEED = 0
_KINDS_AT_ONCE = 100


def ratio_sum_bounds(
    sums: Floats, times: Floats, factors: Sequence[float], largest: float, method: Message
) -> Bounds:
    """`sums` has each ratio's numerator and denominator for each unit, and each ratio is a share.

    The units are reweighted at random. One more, as large as any can be, is imagined to be wholly
    wrong for what is added and wholly right for what is subtracted, or the other way round.
    """
    kinds, of_units = np.unique(sums.reshape(2 * len(factors), -1), axis=1, return_inverse=True)
    alike, random = np.bincount(of_units.ravel(), times), np.random.default_rng(_SEED)
    imagined = random.standard_exponential(DRAWS) * largest
    totals = np.zeros((len(kinds), DRAWS))
    for start in range(0, len(alike), _KINDS_AT_ONCE):
        some = slice(start, start + _KINDS_AT_ONCE)
        totals += kinds[:, some] @ np.array([random.standard_gamma(n, DRAWS) for n in alike[some]])
    scale = np.array(factors)
    lowest, highest = (
        scale @ ((totals[::2] + np.outer(is_right, imagined)) / (totals[1::2] + imagined))
        for is_right in (scale < 0, scale > 0)
    )
    return DrawnBounds(method, lowest, highest)
