"""Finds repeated ids in flat memory, by keeping only the smallest of their hashes.

All rows of one id share a hash, so an id is sampled whole or not at all, and the sample is the same
however the rows are cut. Two of a million ids share a hash in about one file of 40 million.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.labels import LOOSELY, Matching
from evaldsl.counting.reduction import ROW_BITS, Batch, Reduction
from evaldsl.counting.row_values import TRUE
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask
from evaldsl.data.hashing import Hashes, hashes_of, stirred
from evaldsl.data.source import Form, Labels
from evaldsl.ir import queries
from evaldsl.ir.queries import Query
from evaldsl.ir.rows import ALWAYS

SAMPLE_SIZE = 1 << 20
_FEW_ROWS = 4096
_MIXED = 0  # in place of the hash of a truth, for an id that has several


def _of_labels(labels: Labels, matching: Matching = LOOSELY) -> Hashes:
    keys = arrays.from_strings([label and matching.key(label) for label in labels.values])
    return hashes_of(keys).take(labels.codes)


def hashes_of_ids(parts: Sequence[Array]) -> tuple[Hashes, Mask]:
    """With the rows that have an id: none of its parts is blank."""
    hashes, *others = map(hashes_of, parts)
    named = hashes != 0
    for other in others:
        named &= other != 0
        hashes = stirred(hashes) ^ other
    return hashes, named


class _OfIds:
    reducer: Any

    def forms(self) -> Iterable[tuple[int, Form]]:
        return ((column, "text") for column in self.reducer.ids)

    def _cells(self, batch: Batch) -> list[Array]:
        return [batch.frame.ids(column) for column in self.reducer.ids]


class Screen:
    def __init__(
        self,
        pieces: Sequence[Hashes],
        unhashed: Sequence[Array] = (),
        greatest: np.uint64 | None = None,
    ) -> None:
        self.pieces = pieces  # a hash for each row, in no order
        self.unhashed = unhashed  # the ids of a small frame, to be hashed along with others
        self.greatest = greatest  # of a full sample, which no greater hash can enter

    @cached_property  # every bound asks
    def has_repeats(self) -> bool:
        hashes = np.concatenate(self.pieces)
        hashes.sort()
        sample = hashes[:SAMPLE_SIZE]
        return bool((sample[1:] == sample[:-1]).any())


class Screening(_OfIds, Reduction[Screen]):
    """It selects bare hashes and sorts only the last million, which is several times quicker."""

    reducer: queries.AnyRepeat

    def entries(self, part: Screen) -> int:
        if part.greatest is not None:
            return 0  # merging often is cheap by now, and keeps less waiting
        return len(part.unhashed[0]) if part.unhashed else sum(map(len, part.pieces))

    def partial(self, job: Query, batch: Batch) -> Screen:
        cells = self._cells(batch)
        if job.where == ALWAYS and batch.frame.rows < _FEW_ROWS:
            return Screen((), cells)
        hashes, named = hashes_of_ids(cells)
        if job.where != ALWAYS:
            named &= batch.values.truth(job.where) == TRUE
        return Screen([hashes if named.all() else hashes[named]])

    def merge(self, parts: list[Screen]) -> Screen:
        pieces = [piece for part in parts[1:] for piece in part.pieces]
        if waiting := [part.unhashed for part in parts if part.unhashed]:
            hashes, named = hashes_of_ids(
                [_end_to_end(each) for each in zip(*waiting, strict=True)]
            )
            pieces.append(hashes[named])
        if (greatest := parts[0].greatest) is not None:
            pieces = [piece.compress(piece <= greatest) for piece in pieces]
        pieces += parts[0].pieces
        # Selecting goes through the whole sample, so it waits for half as many again.
        if 2 * sum(map(len, pieces)) < 3 * SAMPLE_SIZE:
            return Screen(pieces, (), greatest)
        hashes = np.concatenate(pieces)
        hashes.partition(SAMPLE_SIZE - 1)
        return Screen([hashes[:SAMPLE_SIZE]], (), hashes[SAMPLE_SIZE - 1])


def _end_to_end(texts: Sequence[Array]) -> Array:
    if len({each.type for each in texts}) > 1:
        texts = [each.cast(pa.large_string()) for each in texts]
    return pa.concat_arrays(texts)


class IdSample(NamedTuple):
    """One entry for each sampled id of each group, once it is merged."""

    hashes: Hashes
    rows: NDArray[np.int64]
    places: NDArray[np.int64]  # of its first row
    truths: Hashes
    is_whole: bool = True

    @property
    def extra_rows(self) -> int:
        """How many rows repeat the id of an earlier one."""
        return int(self.rows.sum()) - len(self.rows)

    @property
    def truths_agree(self) -> bool:
        return not (self.truths == _MIXED).any()

    @property
    def first_repeated(self) -> tuple[int, int]:
        """The partition and the row."""
        return divmod(int(self.places[self.rows > 1].min()), 1 << ROW_BITS)


class IdSampling(_OfIds, Reduction[IdSample]):
    reducer: queries.Repeats

    def entries(self, part: IdSample) -> int:
        return len(part.hashes)

    def partial(self, job: Query, batch: Batch) -> IdSample:
        values, truth = batch.values, self.reducer.truth
        hashes, named = hashes_of_ids(self._cells(batch))
        for key in job.keys:
            hashes = stirred(hashes) ^ _of_labels(values.key(key))
        rows = np.flatnonzero(named & (values.truth(job.where) == TRUE))
        truths = np.ones(len(rows), np.uint64)
        if truth is not None:
            truths |= _of_labels(values.labels(truth), self.reducer.matching)[rows]
        return IdSample(hashes[rows], np.ones(len(rows), np.int64), batch.places(rows), truths)

    def merge(self, parts: list[IdSample]) -> IdSample:
        is_whole = all(part.is_whole for part in parts)
        most = min((part.hashes[-1] for part in parts if not part.is_whole), default=~np.uint64(0))
        kept = [[each[part.hashes <= most] for each in part[:4]] for part in parts]
        hashes, rows, places, truths = map(np.concatenate, zip(*kept, strict=True))
        if not len(hashes):
            return parts[0]
        order = hashes.argsort()
        hashes = hashes[order]
        starts = np.flatnonzero(np.concatenate([[True], hashes[1:] != hashes[:-1]]))
        if len(starts) > SAMPLE_SIZE:
            order, starts, is_whole = order[: starts[SAMPLE_SIZE]], starts[:SAMPLE_SIZE], False
        low, high = (each.reduceat(truths[order], starts) for each in (np.minimum, np.maximum))
        return IdSample(
            hashes[starts],
            np.add.reduceat(rows[order], starts),
            np.minimum.reduceat(places[order], starts),
            np.where(low == high, low, _MIXED),
            is_whole,
        )
