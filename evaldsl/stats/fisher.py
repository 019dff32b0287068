"""Fisher's exact test, one-sided, for many slices at once."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

_LOG_FACTORIALS = np.array([math.lgamma(n + 1) for n in range(256)])


def fisher_p(
    errors: ArrayLike, rows: ArrayLike, all_errors: ArrayLike, all_rows: ArrayLike
) -> Floats:
    """The chance of at least `errors` in `rows` rows drawn from the whole.

    A slice with no more than its share of errors gets 1: it is of no interest, and slow to sum.
    """
    columns = (np.asarray(each, dtype=np.float64) for each in (errors, rows, all_errors, all_rows))
    k, n, wrong, total = np.broadcast_arrays(*columns)
    p_values = np.ones(k.shape)
    worse = k * total > n * wrong
    table = k[worse], (n - k)[worse], (wrong - k)[worse], (total - n - wrong + k)[worse]
    p_values[worse] = np.minimum(np.exp(log_table_chance(*table)) * _tail_ratio(*table), 1.0)
    return p_values


def log_table_chance(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """The log chance of exactly the table [[a, b], [c, d]], given its margins."""
    margins = sum(map(_log_factorial, (a + b, c + d, a + c, b + d)))
    return np.asarray(margins - sum(map(_log_factorial, (a, b, c, d, a + b + c + d))))


def _log_factorial(n: Floats) -> Floats:
    """A table, then Stirling's series. Importing SciPy would double the time of a failing run."""
    x = n + 1.0
    series = (
        (x - 0.5) * np.log(x) - x + math.log(2 * math.pi) / 2 + (1 - 1 / (30 * x * x)) / (12 * x)
    )
    small = _LOG_FACTORIALS[np.minimum(n, len(_LOG_FACTORIALS) - 1).astype(np.intp)]
    return np.where(n < len(_LOG_FACTORIALS), small, series)


def _tail_ratio(a: Floats, b: Floats, c: Floats, d: Floats) -> Floats:
    """How much likelier "this table or a worse one" is than this table."""
    ratios, terms = np.ones(len(a)), np.ones(len(a))
    unfinished: NDArray[np.intp] = np.arange(len(a))
    done = 0
    while len(unfinished):
        total = np.zeros(len(unfinished))
        for step in range(done, done + 16):
            terms *= (b - step) * (c - step) / ((a + step + 1) * (d + step + 1))
            total += terms
        done += 16
        ratios[unfinished] += total
        more = terms > 1e-10
        unfinished = unfinished[more]
        terms, a, b, c, d = (each[more] for each in (terms, a, b, c, d))
    return ratios
