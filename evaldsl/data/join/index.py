"""Finding millions of texts among millions of others.

Arrow's hash table is several times the size of the texts, and waits for memory at every row. This
one holds a row number in each slot and never probes, so many rows' reads overlap. Texts that find
another in their slot try again among those that lost theirs. Hashes only propose; texts decide.
"""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows, compute
from evaldsl.data.hashing import hashes_of, stirred

_STEP = 1 << 17
_FEW = 1 << 15  # Arrow's table stays in the processor's cache
_ROUNDS = 3  # each leaves at most a fifth of the texts, unless their hashes are equal


def index_in(texts: Array, others: Array, executor: Executor, rounds: int = _ROUNDS) -> Rows:
    """For each text, the first row of `others` that equals it, or -1. Neither has nulls."""
    if len(others) <= _FEW or not rounds:
        places = compute().index_in(*(each.cast(pa.large_string()) for each in (texts, others)))
        return np.where(arrays.nulls_of(places), -1, arrays.values_of(places)).astype(np.intp)
    rows, unsettled, losers = _one_round(texts, others, executor, np.uint64(rounds))
    left = arrays.take(texts, unsettled), arrays.take(others, losers)
    rows[unsettled] = np.append(losers, -1)[index_in(*left, executor, rounds - 1)]
    return rows


def _one_round(
    texts: Array, others: Array, executor: Executor, seed: np.uint64
) -> tuple[Rows, Rows, Rows]:
    """The row in each text's slot, the texts that differ from it, and the rows with no slot."""
    bits = len(others).bit_length() + 1
    table = np.full(1 << bits, -1, np.min_scalar_type(-len(others)))
    rows = np.empty(len(texts), np.intp)

    def slots(among: Array, start: int) -> NDArray[np.int64]:
        hashes = stirred(hashes_of(among.slice(start, _STEP)) + seed)
        return (hashes >> np.uint64(64 - bits)).view(np.int64)

    def unsettled(start: int) -> Rows:
        found = rows[start : start + _STEP] = table.take(slots(texts, start))
        proposed = arrays.take(others, np.maximum(found, 0))
        differ = arrays.values_of(compute().not_equal(texts.slice(start, _STEP), proposed))
        return start + np.flatnonzero(differ & (found >= 0))

    # Backwards, since the last assignment holds and the first row must win.
    starts, losers = range(0, len(others), _STEP)[::-1], []
    for start, some in zip(starts, executor.map(lambda at: slots(others, at), starts), strict=True):
        own, earlier = np.arange(start, start + len(some)), table.take(some)
        table[some[::-1]] = own[::-1]
        losers += [earlier[earlier >= 0], own[table.take(some) != own]]
    differing = executor.map(unsettled, range(0, len(texts), _STEP))
    lost = np.zeros(len(others), bool)
    lost[np.concatenate(losers)] = True
    return rows, np.concatenate([arrays.NO_ROWS, *differing]), np.flatnonzero(lost)
