"""Fisher's exact test, one-sided, for many slices at once."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]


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
    from scipy.special import gammaln

    margins = gammaln(a + b + 1) + gammaln(c + d + 1) + gammaln(a + c + 1) + gammaln(b + d + 1)
    cells = gammaln(a + 1) + gammaln(b + 1) + gammaln(c + 1) + gammaln(d + 1)
    return np.asarray(margins - cells - gammaln(a + b + c + d + 1))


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
