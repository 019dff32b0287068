"""Gaffke's bound on the mean of distances from the worst value, fitted by three moments.

The distances and one more of 0 are averaged with Dirichlet weights. On zeros and ones that is
Clopper–Pearson exactly. docs/formulas.md has the formulas.
"""

import math
from bisect import bisect_left
from statistics import NormalDist

from evaldsl.stats.beta import beta_quantile
from evaldsl.stats.moments import Moments

# A Beta distribution that reaches further than this many means is a Gamma in all but name.
_FURTHEST_TOP = 1e9
_MOST_PLANNED = 10**12
_POWER_QUANTILE = 1.04  # of the normal distribution; in simulations it gave a power of about 80%


class WeightedMean:
    """The distribution of that weighted average."""

    def __init__(self, distances: Moments) -> None:
        size, mean, squares, cubes = distances.merged(Moments(1, 0.0))
        self._shape = self._other = self._scale = 0.0
        if mean <= 0 or squares <= 0:
            return
        # In units of the mean, so that no power overflows.
        variance = squares / mean / mean / size / (size + 1)
        third = 2 * cubes / mean / mean / mean / size / (size + 1) / (size + 2)
        room = 2 * variance**2 - third
        beyond = variance * (2 * variance + third) / room if room > 0 else math.inf
        if beyond > _FURTHEST_TOP:
            self._shape, self._other, self._scale = 1 / variance, math.inf, variance * mean
        elif beyond > variance:
            shape = (beyond / variance - 1) / (1 + beyond)
            self._shape, self._other, self._scale = shape, shape * beyond, (1 + beyond) * mean

    def quantile(self, chance: float) -> float:
        from scipy.special import gammaincinv

        if not self._shape:
            return 0.0
        if self._other == math.inf:
            return self._scale * float(gammaincinv(self._shape, chance))
        return self._scale * beta_quantile(self._shape, self._other, chance)

    def cdf(self, distance: float) -> float:
        from scipy.special import betainc, gammainc

        if not self._shape:
            return 1.0
        if self._other == math.inf:
            return float(gammainc(self._shape, distance / self._scale))
        return float(betainc(self._shape, self._other, min(distance / self._scale, 1.0)))


def planned_size(distances: Moments, limit: float, alpha: float) -> int | None:
    """How large a fresh sample like this one should be to show that its mean is above the limit."""
    margin, spread = distances.mean - limit, math.sqrt(distances.squares / distances.rows)
    z = NormalDist().inv_cdf(1 - alpha)

    def is_enough(size: int) -> bool:
        noise, worst = spread / math.sqrt(size), distances.mean / size
        return margin >= _POWER_QUANTILE * noise + worst + z * math.hypot(noise, worst)

    if margin <= 0 or not is_enough(_MOST_PLANNED):
        return None
    return bisect_left(range(_MOST_PLANNED), True, lo=1, key=is_enough)
