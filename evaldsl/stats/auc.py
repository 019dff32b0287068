"""Bounds on AUC, and on its difference between two models, from DeLong's placement values.

A row's placement is the share of the other class that it is ranked correctly against, and AUC is
the mean placement of either class. Each bound imagines one more row, with the worst placement.
"""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import msg
from evaldsl.stats.beta import beta_quantile
from evaldsl.stats.bounds import Bounds
from evaldsl.stats.moments import Moments
from evaldsl.stats.sorting import ascending, below_and_up_to

Scores = NDArray[np.number]
Floats = NDArray[np.float64]

_BLOCK = 1 << 15


def auc_bounds(positives: Scores, negatives: Scores) -> Bounds:
    """Bound the AUC of these raw scores."""
    _require_both_classes(positives, negatives)
    positives, negatives = ascending(positives), ascending(negatives)
    return _PlacementBounds(
        _moments(shares_below(block, negatives) for block in blocks(positives)),
        _moments(shares_below(block, positives) for block in blocks(negatives)).mirrored(),
        floor=0.0,
    )


def auc_difference_bounds(
    positives: Scores, negatives: Scores, other_positives: Scores, other_negatives: Scores
) -> Bounds:
    """Bound this model's AUC minus the other's, from their scores for the same rows."""
    _require_both_classes(positives, negatives)
    if (len(positives), len(negatives)) != (len(other_positives), len(other_negatives)):
        raise ValueError("the two models must score the same rows")
    # (1 + difference) / 2 lies between 0 and 1, like a placement.
    of_positives, of_negatives = np.full(len(positives), 0.5), np.full(len(negatives), 0.5)
    _add_shares_below(of_positives, positives, negatives, factor=0.5)
    _add_shares_below(of_negatives, negatives, positives, factor=0.5)
    _add_shares_below(of_positives, other_positives, other_negatives, factor=-0.5)
    _add_shares_below(of_negatives, other_negatives, other_positives, factor=-0.5)
    return _PlacementBounds(
        _moments(blocks(of_positives)), _moments(blocks(of_negatives)).mirrored(), floor=-1.0
    )


class _Beta(NamedTuple):
    """A Beta distribution stretched over [0, top]; with `a` = 0, all of it is at 0."""

    a: float
    b: float
    top: float

    def quantile(self, alpha: float) -> float:
        return self.top * beta_quantile(self.a, self.b, alpha) if self.a else 0.0

    def cdf(self, x: float) -> float:
        from scipy.special import betainc

        if x < 0:
            return 0.0
        return float(betainc(self.a, self.b, min(x / self.top, 1.0))) if self.a else 1.0


class _PlacementBounds:
    """Bounds on a mean placement, whose range [0, 1] is reported as [floor, 1]."""

    method = msg("DeLong with a worst-case row")
    exact = False

    def __init__(self, positives: Moments, negatives: Moments, floor: float) -> None:
        self._floor, self._span = floor, 1 - floor
        self._reached = [*_pessimistic(positives, negatives), *_pessimistic(negatives, positives)]
        positives, negatives = positives.mirrored(), negatives.mirrored()
        self._missed = [*_pessimistic(positives, negatives), *_pessimistic(negatives, positives)]

    def lower(self, alpha: float) -> float:
        return self._floor + self._span * min(beta.quantile(alpha) for beta in self._reached)

    def upper(self, alpha: float) -> float:
        return 1 - self._span * min(beta.quantile(alpha) for beta in self._missed)

    def p_at_most(self, limit: float) -> float:
        return max(beta.cdf((limit - self._floor) / self._span) for beta in self._reached)

    def p_at_least(self, limit: float) -> float:
        return max(beta.cdf((1 - limit) / self._span) for beta in self._missed)


def _pessimistic(own: Moments, other: Moments) -> Iterator[_Beta]:
    """Distributions of the mean placement once a row placed at 0 joins the class `own`."""
    rows, mean, squares, cubes = own.merged(Moments(1, 0.0))
    variance = squares / rows / (rows + 1)
    if other.rows > 1:
        variance += (own.rows / rows) ** 2 * other.squares / other.rows / (other.rows - 1)
    yield _beta_with(mean, variance, top=1.0)

    # A few badly placed rows among many alike, as between two near-identical models, give a longer
    # lower tail than a Beta over [0, 1] has. Lowering its top matches the third moment too.
    third = 2 * cubes / rows / ((rows + 1) * (rows + 2))
    if third < 0:
        top = (third * (mean**2 - variance) - 4 * mean * variance**2) / (
            third * mean - 2 * variance**2
        )
        if mean < top < 1:
            yield _beta_with(mean, variance, top)


def _beta_with(mean: float, variance: float, top: float) -> _Beta:
    size = mean * (top - mean) / variance - 1 if variance > 0 else 0.0
    if size <= 0:
        return _Beta(0.0, 1.0, top)
    return _Beta(size * mean / top, size * (top - mean) / top, top)


def _require_both_classes(positives: Scores, negatives: Scores) -> None:
    if not len(positives) or not len(negatives):
        raise ValueError("AUC needs both positives and negatives")


def shares_below(scores: Scores, others: Scores) -> Floats:
    """The share of the sorted `others` below each score, ties counting half."""
    below, up_to = below_and_up_to(others, scores)
    return (below + up_to) / (2.0 * len(others))


def _add_shares_below(totals: Floats, scores: Scores, others: Scores, factor: float) -> None:
    order, others = alike_together(scores), np.sort(others)
    for rows in blocks(order):
        totals[rows] += factor * shares_below(scores[rows], others)


def alike_together(scores: Scores) -> NDArray[np.int64]:
    """An order of the rows in which neighbours have close scores. Only speed depends on it.

    Sorting the scores with the row in their last bits is several times quicker than `argsort`.
    """
    row_bits = (1 << len(scores).bit_length()) - 1
    keys = scores.astype(np.float64).view(np.int64)
    keys &= ~row_bits
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= row_bits
    return keys


def blocks(values: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (values[start : start + _BLOCK] for start in range(0, len(values), _BLOCK))


def _moments(parts: Iterable[Floats]) -> Moments:
    total = Moments(0, 0.0)
    for block in parts:
        mean = float(block.mean())
        deviations = block - mean
        squared = deviations * deviations
        cubed = squared * deviations
        total = total.merged(Moments(len(block), mean, float(squared.sum()), float(cubed.sum())))
    return total
