"""Bounds on a sum of ratios that are taken over the same units, such as two models' micro F1."""

from collections.abc import Sequence

import numpy as np

from evaldsl.messages import Message
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.worst_case import DRAWS, SEED, DrawnBounds, Floats, reweighted


def ratio_sum_bounds(
    sums: Floats, times: Floats, factors: Sequence[float], largest: float, method: Message
) -> Bounds:
    """`sums` has each ratio's numerator and denominator for each unit, and each ratio is a share.

    The units are reweighted at random. One more, as large as any can be, is imagined to be wholly
    wrong for what is added and wholly right for what is subtracted, or the other way round.
    """
    random = np.random.default_rng(SEED)
    imagined = random.standard_exponential(DRAWS) * largest
    totals = reweighted(sums.reshape(2 * len(factors), -1), times, random)
    scale = np.array(factors)
    lowest, highest = (
        scale @ ((totals[::2] + np.outer(is_right, imagined)) / (totals[1::2] + imagined))
        for is_right in (scale < 0, scale > 0)
    )
    return DrawnBounds(method, lowest, highest)
