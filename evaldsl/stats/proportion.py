"""Exact bounds on a proportion, and on F1, which is a proportion in disguise."""

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import verbatim
from evaldsl.stats.beta import beta_quantile
from evaldsl.stats.bounds import F1_OF_JACCARD, Converted


class ProportionBounds:
    """Clopper–Pearson bounds on the rate behind `successes` in `trials`."""

    method = verbatim("Clopper–Pearson")
    exact = True

    def __init__(self, successes: int, trials: int) -> None:
        if not 0 <= successes <= trials:
            raise ValueError(f"{successes} of {trials} is not a proportion")
        self._successes = successes
        self._failures = trials - successes

    def lower(self, alpha: float) -> float:
        if not self._successes:
            return 0.0
        return beta_quantile(self._successes, self._failures + 1, alpha)

    def upper(self, alpha: float) -> float:
        if not self._failures:
            return 1.0
        return 1 - beta_quantile(self._failures, self._successes + 1, alpha)

    def p_at_most(self, limit: float) -> float:
        from scipy.special import betainc

        if limit < 0:
            return 0.0
        if limit >= 1 or not self._successes:
            return 1.0
        return float(betainc(float(self._successes), self._failures + 1.0, limit))

    def p_at_least(self, limit: float) -> float:
        from scipy.special import betaincc

        if limit > 1:
            return 0.0
        if limit <= 0 or not self._failures:
            return 1.0
        return float(betaincc(self._successes + 1.0, float(self._failures), limit))


class F1Bounds(Converted):
    def __init__(self, tp: int, errors: int) -> None:
        super().__init__(ProportionBounds(tp, tp + errors), F1_OF_JACCARD)


def p_at_most(
    successes: NDArray[np.number], trials: NDArray[np.number], limit: float
) -> NDArray[np.float64]:
    """`ProportionBounds.p_at_most` for many proportions at once; 1 where there are no trials."""
    from scipy.special import betainc

    hits, total = np.broadcast_arrays(np.asarray(successes, float), np.asarray(trials, float))
    if limit < 0:
        return np.where(total > 0, 0.0, 1.0)
    p_values = np.ones(hits.shape)
    some = hits > 0
    p_values[some] = betainc(hits[some], total[some] - hits[some] + 1, min(limit, 1.0))
    return p_values
