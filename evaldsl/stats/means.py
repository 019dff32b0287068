"""Bounds on a mean with a known range: of rows, or of rows that come in subjects.

Each side works in distances from its worst value, as shares of the range.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import Message, msg
from evaldsl.stats.gaffke import WeightedMean, planned_size
from evaldsl.stats.moments import Moments

Floats = NDArray[Any]

# The fit is slightly too bold in the far tail, so a smaller error rate than this is halved.
_FAR_TAIL = 0.01
_ROUNDING = 1e-12
_HALVINGS = 52


class _Side(Protocol):
    def tested(self, limit: float) -> tuple[Moments, float]:
        """Distances whose mean is above the second number just if the quantity is above `limit`."""

    def bound(self, alpha: float) -> float: ...


def _p_value(side: _Side, limit: float) -> float:
    distances, least = side.tested(limit)
    return WeightedMean(distances).cdf(least)


class _OfRows(NamedTuple):
    distances: Moments

    def tested(self, limit: float) -> tuple[Moments, float]:
        return self.distances, limit

    def bound(self, alpha: float) -> float:
        return WeightedMean(self.distances).quantile(alpha)


class _OfSubjects(NamedTuple):
    """A subject scores `residual + (estimate - limit) * size`, and the worst `-limit * largest`.

    The moments of that are polynomials in the limit, so the subjects are read only once.
    """

    estimate: float
    largest: float
    subjects: int
    # For the mean, the squares and the cubes: the coefficient of each power of `estimate - limit`.
    polynomials: tuple[tuple[float, ...], ...]

    @classmethod
    def of(
        cls, estimate: float, residuals: Floats, sizes: Floats, largest: float, times: Floats | None
    ) -> "_OfSubjects":
        def total(numbers: Floats) -> float:
            return float((numbers if times is None else numbers * times).sum())

        subjects = len(sizes) if times is None else int(times.sum())
        means = total(residuals) / subjects, total(sizes) / subjects
        r, s = residuals - means[0], sizes - means[1]
        rr, ss = r * r, s * s
        squares = total(rr), 2 * total(r * s), total(ss)
        cubes = total(rr * r), 3 * total(rr * s), 3 * total(r * ss), total(ss * s)
        return cls(estimate, largest, subjects, (means, squares, cubes))

    def mirrored(self) -> "_OfSubjects":
        flipped = tuple(
            tuple(k * (-1) ** (len(each) - 1 - power) for power, k in enumerate(each))
            for each in self.polynomials
        )
        return self._replace(estimate=1 - self.estimate, polynomials=flipped)

    def tested(self, limit: float) -> tuple[Moments, float]:
        margin, worst = self.estimate - limit, limit * self.largest
        mean, squares, cubes = (
            sum(k * margin**power for power, k in enumerate(each)) for each in self.polynomials
        )
        return Moments(self.subjects, mean + worst, max(squares, 0.0), cubes), worst

    def bound(self, alpha: float) -> float:
        shown, doubted = 0.0, 1.0
        for _ in range(_HALVINGS):
            middle = (shown + doubted) / 2
            if _p_value(self, middle) <= alpha:
                shown = middle
            else:
                doubted = middle
        return shown


class MeanBounds:
    """Every one of `floors` has to show a lower bound, and every one of `ceilings` an upper one."""

    exact = False

    def __init__(
        self,
        method: Message,
        limits: tuple[float, float],
        floors: Sequence[_Side],
        ceilings: Sequence[_Side],
        is_binary: bool = False,
    ) -> None:
        self.method, (self._low, self._high) = method, limits
        self._width, self._is_binary = self._high - self._low, is_binary
        self._floors, self._ceilings = floors, ceilings

    def lower(self, alpha: float) -> float:
        return self._low + self._reach(self._floors, alpha)

    def upper(self, alpha: float) -> float:
        return self._high - self._reach(self._ceilings, alpha)

    def p_at_most(self, limit: float) -> float:
        return self._p(self._floors, (limit - self._low) / self._width)

    def p_at_least(self, limit: float) -> float:
        return self._p(self._ceilings, (self._high - limit) / self._width)

    def planned_size(self, limit: float, is_floor: bool, alpha: float) -> int | None:
        """The rows or subjects of a fresh sample that would probably show the limit, if any can."""
        distance = (limit - self._low if is_floor else self._high - limit) / self._width
        sides = self._floors if is_floor else self._ceilings
        sizes = [planned_size(*side.tested(distance), self._spent(alpha)) for side in sides]
        return None if None in sizes else max(filter(None, sizes))

    def _spent(self, alpha: float) -> float:
        return alpha if self._is_binary or alpha >= _FAR_TAIL else alpha / 2

    def _reach(self, sides: Sequence[_Side], alpha: float) -> float:
        return self._width * min(side.bound(self._spent(alpha)) for side in sides)

    def _p(self, sides: Sequence[_Side], distance: float) -> float:
        if not 0 <= distance < 1:
            return float(distance >= 1)
        p_value = max(_p_value(side, distance) for side in sides)
        return p_value if self._is_binary else min(2 * p_value, max(p_value, _FAR_TAIL))


def mean_bounds(above_low: Moments, below_high: Moments, limits: tuple[float, float]) -> MeanBounds:
    """From the moments of each row's distance from either end, as a share of the range."""
    most_squares = above_low.rows * above_low.mean * below_high.mean
    nearer = min(above_low, below_high, key=lambda each: each.mean)  # has lost no digits
    is_binary = math.isclose(nearer.squares, most_squares, rel_tol=_ROUNDING)
    sides = [_OfRows(above_low)], [_OfRows(below_high)]
    return MeanBounds(msg("mean with a worst-case row"), limits, *sides, is_binary)


def bounds_of_values(values: Floats, limits: tuple[float, float], method: Message) -> MeanBounds:
    """On the mean of one value for each subject or query."""
    return ratio_bounds(values, np.ones(len(values)), 1, limits, method)


def ratio_bounds(
    totals: Floats,
    sizes: Floats,
    largest: float,
    limits: tuple[float, float],
    method: Message,
    times: Floats | None = None,
) -> MeanBounds:
    """On all totals over all sizes, where no size can exceed `largest`."""
    low, high = limits
    sizes = sizes / largest
    shares = (totals / largest - low * sizes) / (high - low)
    estimate = float(np.average(shares, weights=times) / np.average(sizes, weights=times))
    side = _OfSubjects.of(estimate, shares - estimate * sizes, sizes, 1.0, times)
    is_binary = bool((sizes == 1).all() and ((shares == 0) | (shares == 1)).all())
    return MeanBounds(method, limits, [side], [side.mirrored()], is_binary)


def placement_bounds(
    estimate: float,
    residuals: Floats,
    classes: Sequence[tuple[Floats, float]],
    limits: tuple[float, float],
) -> MeanBounds:
    """On an AUC. For each class: every subject's share of it, and the largest share possible."""
    low, high = limits
    estimate, residuals = (estimate - low) / (high - low), residuals / (high - low)
    sides = [_OfSubjects.of(estimate, residuals, *each, None) for each in classes]
    method = msg("DeLong with a worst-case subject")
    return MeanBounds(method, limits, sides, [side.mirrored() for side in sides])
