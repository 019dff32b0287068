"""Items by query, as a run ranks them or as its judgments grade them, and how two sets match."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.hashing import Hashes, stirred
from evaldsl.data.join.index import index_in

Codes = NDArray[np.int32]
Floats = NDArray[np.floating[Any]]

_SPARSENESS_BITS = 5  # a filter has 32 slots for each entry, so few others get through
_MOST_FILTER_BITS = 27
_STEP = 1 << 17


class Items(NamedTuple):
    queries: Codes
    numbers: Floats  # scores or grades
    ids: Array | None  # None where the file names no items
    hashes: Hashes | None  # of the query's name and the id. They filter, and never decide.
    rows: Rows | None = None  # the row that lists each, unless each is a row

    def row_of(self, item: int) -> int:
        return int(item if self.rows is None else self.rows[item])

    def take(self, chosen: Rows) -> "Items":
        assert self.hashes is not None
        ids = arrays.take(self.ids, chosen)
        return Items(self.queries[chosen], self.numbers[chosen], ids, self.hashes[chosen])


def hashed(ids: Hashes, queries: Hashes) -> Hashes:
    return stirred(ids ^ (queries >> np.uint64(1)))


def end_to_end(parts: Sequence[Items]) -> Items:
    def whole(field: str) -> Any:
        pieces = [getattr(part, field) for part in parts]
        if pieces[0] is None:
            return None
        return pa.concat_arrays(pieces) if field == "ids" else np.concatenate(pieces)

    return Items(*map(whole, Items._fields))


def first_repeat(items: Items, executor: Executor) -> tuple[int, int] | None:
    """The first item that its query has had before, and where that was."""
    if items.hashes is None:
        return None
    ordered = np.sort(items.hashes)
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    if not len(repeated):
        return None
    near = _maybe_among(items.hashes, repeated)
    suspects = items.take(near)
    keys, _ = _keys(suspects, suspects, executor)
    _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
    again = np.flatnonzero(firsts[codes] != np.arange(len(keys)))
    return (int(near[again[0]]), int(near[firsts[codes[again[0]]]])) if len(again) else None


def matched(ours: Items, theirs: Items, executor: Executor) -> tuple[Rows, Rows]:
    """Those of our items that are theirs too, in order, and the place of each among theirs."""
    assert ours.hashes is not None and theirs.hashes is not None
    near = _maybe_among(ours.hashes, theirs.hashes)
    if not len(near):
        return near, near
    our_keys, their_keys = map(arrays.from_numpy, _keys(ours.take(near), theirs, executor))
    places = arrays.compute().index_in(our_keys, their_keys)
    found = ~arrays.nulls_of(places)
    return near[found], arrays.values_of(places)[found].astype(np.intp)


def _keys(ours: Items, theirs: Items, executor: Executor) -> tuple[Rows, Rows]:
    """Equal exactly where both the query and the id are."""
    our_ids, their_ids = (index_in(each.ids, theirs.ids, executor) for each in (ours, theirs))
    size = len(theirs.queries) + 1  # with room for -1, an id that is not theirs
    return ours.queries * np.int64(size) + our_ids, theirs.queries * np.int64(size) + their_ids


def _maybe_among(hashes: Hashes, others: Hashes) -> Rows:
    bits = min(len(others).bit_length() + _SPARSENESS_BITS, _MOST_FILTER_BITS)
    shift, seen = np.uint64(64 - bits), np.zeros(1 << bits, bool)
    seen[(others >> shift).view(np.int64)] = True
    near = (
        start + np.flatnonzero(seen[(hashes[start : start + _STEP] >> shift).view(np.int64)])
        for start in range(0, len(hashes), _STEP)
    )
    return np.concatenate([arrays.NO_ROWS, *near])
