"""Holm's correction for making many tests at once."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray


def holm(p_values: Sequence[float], alphas: Sequence[float] | float) -> list[bool]:
    """Which hypotheses are rejected, each at its own error rate."""
    return [bool(rejected) for rejected in holm_adjusted(p_values) <= np.asarray(alphas)]


def holm_adjusted(p_values: ArrayLike, tests: int | None = None) -> NDArray[np.float64]:
    """Adjusted p-values. If there were more `tests` than are given, the others count as 1."""
    raw = np.nan_to_num(np.asarray(p_values, dtype=np.float64), nan=1.0)
    order = np.argsort(raw, kind="stable")
    remaining = (len(raw) if tests is None else tests) - np.arange(len(raw))
    adjusted = np.empty_like(raw)
    adjusted[order] = np.minimum(np.maximum.accumulate(raw[order] * remaining), 1.0)
    return adjusted
