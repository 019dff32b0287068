"""Bounds on one model's proportion minus another's on the same rows."""

import math
from collections.abc import Callable
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from evaldsl.messages import msg
from evaldsl.stats.beta import beta_quantile

Floats = NDArray[np.float64]

_NODES = 64
_NEGLIGIBLE_TAIL = 1e-14


class PairedBounds:
    """This model got `fixed` rows right that the other got wrong, and `broke` the reverse.

    At a limit of 0 the p-values are those of the exact McNemar test. At other limits the error
    rate is checked by enumeration and not proven.
    """

    method = msg("paired worst-case row")
    exact = False

    def __init__(self, fixed: int, broke: int, rows: int) -> None:
        if fixed < 0 or broke < 0 or fixed + broke > rows:
            raise ValueError(f"{fixed} fixed and {broke} broken do not fit in {rows} rows")
        unchanged = rows - fixed - broke
        self._gain = _Lead(fixed, broke + 1, unchanged)
        self._loss = _Lead(broke, fixed + 1, unchanged)

    def lower(self, alpha: float) -> float:
        return self._gain.quantile(alpha)

    def upper(self, alpha: float) -> float:
        return -self._loss.quantile(alpha)

    def p_at_most(self, limit: float) -> float:
        return self._gain.cdf(limit)

    def p_at_least(self, limit: float) -> float:
        return self._loss.cdf(-limit)


class _Lead:
    """The distribution of W_wins − W_losses, where W ~ Dirichlet(wins, losses, ties).

    It equals decided × (2 × won − 1), for two independent Beta variables: the share of rows that
    are not ties, and the share of those that are wins.
    """

    def __init__(self, wins: int, losses: int, ties: int) -> None:
        self._decided = _Beta(wins + losses, ties)
        self._won = _Beta(wins, losses)
        total = wins + losses + ties
        self._mean = (wins - losses) / total
        self._deviation = math.sqrt(
            ((wins + losses) * total - (wins - losses) ** 2) / (total**2 * (total + 1))
        )

    def cdf(self, lead: float) -> float:
        if abs(lead) >= 1:
            return float(lead >= 1 or (lead == -1 and not self._deviation))
        decided, won = self._decided, self._won
        if not won.a:
            return float(decided.above(-lead)) if decided.b else 1.0
        if not decided.b or lead == 0:
            return float(won.below((1 + lead) / 2))

        # Averaging over the factor that moves the product less keeps the integrand smooth.
        if decided.deviation * abs(2 * won.mean - 1) <= 2 * won.deviation * decided.mean:
            return decided.average(lambda share: won.below((1 + lead / share) / 2), abs(lead))
        kink = (1 + lead) / 2
        if lead > 0:
            return won.average(lambda w: decided.below(lead / np.maximum(2 * w - 1, lead)), kink)
        return won.average(lambda w: decided.above(lead / np.minimum(2 * w - 1, lead)), kink)

    def quantile(self, alpha: float) -> float:
        from scipy.special import ndtri

        if not self._deviation:
            return self._mean

        def overshoot(lead: float) -> float:
            # On the probit scale the curve is nearly straight, so few steps are needed.
            return float(ndtri(min(max(self.cdf(lead), 1e-30), 1 - 1e-16)) - ndtri(alpha))

        # Cantelli's inequality brackets the quantile of any distribution.
        odds = math.sqrt((1 - alpha) / alpha)
        low = max(self._mean - self._deviation * odds, -1.0)
        high = min(self._mean + self._deviation / odds, 1.0)
        return _root(overshoot, low, high)


class _Beta:
    def __init__(self, a: int, b: int) -> None:
        self.a, self.b = float(a), float(b)
        self.mean = a / (a + b)
        self.deviation = math.sqrt(a * b / ((a + b) ** 2 * (a + b + 1)))

    def below(self, x: Floats | float) -> Floats:
        from scipy.special import betainc

        return np.asarray(betainc(self.a, self.b, np.clip(x, 0, 1)))

    def above(self, x: Floats | float) -> Floats:
        return 1 - self.below(x)

    def average(self, function: Callable[[Floats], Floats], kink: float) -> float:
        """The mean of `function`, which is smooth on either side of `kink`."""
        from scipy.special import expit, log_expit, logit

        start, end = self._logit_range
        edges = np.unique(np.clip([start, logit(kink), logit(self.mean), end], start, end))
        nodes, node_weights = _gauss_legendre()
        widths = np.diff(edges)[:, None]
        logits = edges[:-1, None] + widths * (nodes + 1) / 2
        log_density = self.a * log_expit(logits) + self.b * log_expit(-logits)
        weights = widths * node_weights * np.exp(log_density - log_density.max())
        return float((weights * function(expit(logits))).sum() / weights.sum())

    @cached_property
    def _logit_range(self) -> tuple[float, float]:
        from scipy.special import logit

        return (
            float(logit(beta_quantile(self.a, self.b, _NEGLIGIBLE_TAIL))),
            -float(logit(beta_quantile(self.b, self.a, _NEGLIGIBLE_TAIL))),
        )


@cache
def _gauss_legendre() -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(_NODES)


def _root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where `rising` crosses 0, by the Illinois method."""
    at_low, at_high = rising(low), rising(high)
    last_side = 0
    for _ in range(100):
        guess = low - at_low * (high - low) / (at_high - at_low)
        at_guess = rising(guess)
        if abs(at_guess) < 1e-8:
            return guess
        if not low < guess < high:
            break
        if at_guess < 0:
            low, at_low = guess, at_guess
            at_high /= 2 if last_side < 0 else 1
            last_side = -1
        else:
            high, at_high = guess, at_guess
            at_low /= 2 if last_side > 0 else 1
            last_side = 1
    return min(max(guess, low), high)
