"""Gives a key with very many labels the same codes in every partition and every job of a scan.

Looking up the labels is most of the work of merging. This way each frame's are looked up only once,
and merging is arithmetic.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.counting.reducers import reduction_of
from evaldsl.counting.reduction import KeyedReduction
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.cells.label_lists import DistinctLabels, ManyLabels
from evaldsl.data.hashing import UNIQUE_BYTES, Hashes, hashes_of
from evaldsl.data.source import Labels
from evaldsl.ir.queries import MOST_KEYS, Query
from evaldsl.ir.rows import RowExpr

# More are like ids, which seldom come again, and each new one would copy all that are known.
_MOST_LABELS = 2 * MOST_KEYS
_SLOTS_PER_LABEL = 4
_FREE = -1


class Vocabulary(DistinctLabels):
    """Labels in the order of their coming. It only grows, so codes into it stay right.

    Arrow builds its hash table anew for every call, so this keeps one, with linear probing.
    """

    def __init__(self) -> None:
        super().__init__(arrays.from_strings([]))
        self._slots = np.full(1, _FREE, np.int32)
        self._hashes, self._sizes = np.empty(0, np.uint64), np.empty(0, np.int32)

    def learn(self, texts: Array) -> NDArray[np.int32]:
        """The code of each."""
        codes = self._found(texts)
        if len(unknown := np.flatnonzero(codes == _FREE)):
            new = arrays.take(texts, unknown).cast(pa.large_string()).dictionary_encode()
            codes[unknown] = len(self) + arrays.values_of(new.indices)
            self._add(new.dictionary)
        return codes

    def _homes(self, hashes: Hashes) -> Rows:
        return hashes.view(np.int64) & (len(self._slots) - 1)

    def _found(self, texts: Array) -> NDArray[np.int32]:
        hashes, sizes = hashes_of(texts), arrays.text_sizes(texts)
        slots = self._homes(hashes)
        codes = self._slots.take(slots)
        doubted = np.flatnonzero(codes != _FREE)
        while len(doubted):
            met, own_sizes = codes.take(doubted).astype(np.intp), sizes.take(doubted)
            differ = self._hashes.take(met) != hashes.take(doubted)
            differ |= self._sizes.take(met) != own_sizes
            if len(long := np.flatnonzero(~differ & (own_sizes > UNIQUE_BYTES))):
                own = texts if len(long) == len(texts) else arrays.take(texts, doubted[long])
                unequal = arrays.compute().not_equal(own, arrays.take(self.texts, met[long]))
                differ[long] = arrays.values_of(unequal)
            doubted = doubted.compress(differ)
            slots[doubted] += 1
            codes[doubted] = self._slots.take(slots[doubted], mode="wrap")
            doubted = doubted[codes[doubted] != _FREE]
        return codes

    def _add(self, texts: Array) -> None:
        first = len(self)
        self.texts = pa.concat_arrays([self.texts, texts])
        self._hashes = np.append(self._hashes, hashes_of(texts))
        self._sizes = np.append(self._sizes, arrays.text_sizes(texts))
        self.__dict__.pop("_list", None)
        if (needed := _SLOTS_PER_LABEL * len(self)) > len(self._slots):
            self._slots, first = np.full(1 << needed.bit_length(), _FREE, np.int32), 0
        codes, slots = np.arange(first, len(self)), self._homes(self._hashes[first:])
        while len(codes):
            is_free = self._slots[slots] == _FREE
            self._slots[slots[is_free]] = codes[is_free]
            has_lost = self._slots[slots] != codes
            codes, slots = codes[has_lost], (slots[has_lost] + 1) % len(self._slots)


class Vocabularies:
    """They take the partitions in order, so no code depends on the number of workers."""

    def __init__(self, jobs: Sequence[Query]) -> None:
        self._jobs = [(job, reduction_of(job)) for job in jobs]
        self._known: dict[RowExpr, Vocabulary] = defaultdict(Vocabulary)

    def recode(self, of_jobs: list[list[Any]]) -> None:
        """Each job's parts of one partition, in place."""
        # The jobs on a frame share its lists. Each is held here, so that no other takes its id.
        learnt: dict[tuple[RowExpr, int], tuple[NDArray[np.int32], ManyLabels]] = {}

        def shared(expr: RowExpr, key: Labels) -> Labels:
            if not isinstance(key.values, ManyLabels):
                return key
            known = self._known[expr]
            if (which := (expr, id(key.values))) not in learnt:
                if len(known) > _MOST_LABELS:
                    return key
                learnt[which] = known.learn(key.values.texts), key.values
            return Labels(learnt[which][0].take(key.codes), known)

        for (job, reduction), parts in zip(self._jobs, of_jobs, strict=True):
            if isinstance(reduction, KeyedReduction) and reduction.is_shared:
                for at, part in enumerate(parts):
                    parts[at] = reduction.rekeyed(part, tuple(map(shared, job.keys, part.keys)))
