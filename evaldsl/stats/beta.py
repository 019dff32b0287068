"""Quantiles of the Beta distribution, checked against its distribution function."""

import math


def beta_quantile(a: float, b: float, chance: float) -> float:
    """The value that Beta(a, b) stays below with this chance."""
    from scipy.special import betainc, betaincinv

    a, b = float(a), float(b)
    guess = float(betaincinv(a, b, chance))
    if math.isclose(betainc(a, b, guess), chance, rel_tol=1e-7):
        return guess
    # SciPy 1.17 gives nearly twice the true quantile of Beta(1000, 1e9).
    low, high = 0.0, 1.0
    for _ in range(100):
        middle = (low + high) / 2
        if middle in (low, high):
            break
        low, high = (middle, high) if betainc(a, b, middle) <= chance else (low, middle)
    return low
