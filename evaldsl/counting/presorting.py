"""Sorts a lone column of kept numbers on threads, before any metric does. Only speed depends on it.

Each long run is sorted once, where it lies. A group of several runs is then a merge of them.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.parallel import Executor
from evaldsl.data.arrays import Rows, offsets_of
from evaldsl.stats.sorting import sort

_LONG_RUN = 1 << 14  # worth handing to a thread
_MOST_RUNS = 1 << 8
_STRETCH = 1 << 18  # numbers that a thread merges at a time
_SAMPLED_EVERY = 1 << 10


def presort(column: NDArray[Any], starts: Rows, ends: Rows, threads: Executor) -> None:
    is_long = ends - starts >= _LONG_RUN
    spans = map(slice, starts[is_long], ends[is_long])
    list(threads.map(lambda span: column[span].sort(), spans))


def united(pieces: Sequence[NDArray[Any]], threads: Executor) -> NDArray[Any]:
    """A fresh array of all their numbers, which is sorted if they are a few long sorted runs."""
    size = sum(map(len, pieces))
    if size <= 2 * _STRETCH or (runs := _sorted_runs(pieces)) is None:
        return np.concatenate(pieces)
    # Cutting every run at the same values gives stretches that can be merged apart.
    sample = np.sort(np.concatenate([run[::_SAMPLED_EVERY] for run in runs]))
    pivots = sample[:: _STRETCH // _SAMPLED_EVERY][1:]
    stretches = list(zip(*(np.split(run, run.searchsorted(pivots)) for run in runs), strict=True))
    offsets = offsets_of(np.array([sum(map(len, each)) for each in stretches]))
    whole = np.empty(size, pieces[0].dtype)

    def merge(at: int) -> None:
        sort(np.concatenate(stretches[at], out=whole[offsets[at] : offsets[at + 1]]))

    list(threads.map(merge, range(len(stretches))))
    return whole


def _sorted_runs(pieces: Sequence[NDArray[Any]]) -> list[NDArray[Any]] | None:
    """None if there are too many."""
    runs: list[NDArray[Any]] = []
    for piece in pieces:
        ends_a_run = ~(piece[1:] >= piece[:-1])  # as a NaN does
        if len(runs) + np.count_nonzero(ends_a_run) >= _MOST_RUNS:
            return None
        runs += np.split(piece, np.flatnonzero(ends_a_run) + 1)
    return runs
