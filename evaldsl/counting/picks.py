"""Particular rows, for showing to people."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Numbering, spelled_out
from evaldsl.counting.tally import COUNTING, Tally
from evaldsl.data.source import Labels

Array = NDArray[Any]


class Picks(NamedTuple):
    """For each key its first few rows: highest `by` first, and else in file order."""

    counts: Tally  # of all the rows that could have been picked
    entries: Array  # each pick's entry in `counts`, ascending
    by: Array
    partitions: Array
    rows: Array

    @property
    def keys(self) -> tuple[Labels, ...]:
        return self.counts.keys

    @property
    def size(self) -> int:
        return self.counts.size

    @property
    def total(self) -> int:
        return int(self.counts.rows.sum())

    @property
    def places(self) -> list[tuple[int, int]]:
        return list(zip(self.partitions.tolist(), self.rows.tolist(), strict=True))

    def by_key(self) -> dict[tuple[Any, ...], "Picks"]:
        edges = np.searchsorted(self.entries, np.arange(self.size + 1)).tolist()
        return {
            key: self._alone(slice(at, at + 1), slice(edges[at], edges[at + 1]))
            for at, key in enumerate(spelled_out(self.keys, self.size))
        }

    def _alone(self, entry: slice, picks: slice) -> "Picks":
        counts = Tally(COUNTING, (), self.counts.rows[entry])
        entries = np.zeros_like(self.entries[picks])
        return Picks(counts, entries, self.by[picks], self.partitions[picks], self.rows[picks])


_NONE = np.empty(0, np.int64)
NO_PICKS = Picks(Tally(COUNTING, (), _NONE), _NONE, _NONE, _NONE, _NONE)


def first_picks(
    most: int, numbering: Numbering, sizes: Array | None, items: Array, columns: Sequence[Array]
) -> Picks:
    """`columns` are `by`, partitions and rows, with equal keys and `by` in file order.

    Each candidate belongs to one of the numbering's `items`, which stand for `sizes` rows.
    """
    entries = (np.cumsum(numbering.sizes > 0) - 1)[numbering.indices[items]]
    order = np.lexsort((-columns[0], entries))
    ordered = entries[order]
    chosen = order[np.arange(len(order)) - np.searchsorted(ordered, ordered) < most]
    counts = COUNTING.tally(numbering, sizes, ())
    return Picks(counts, entries[chosen], *(column[chosen] for column in columns))
