"""A tally's cells by group: for one group as numbers, or for many as arrays."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from evaldsl.counting.numbering import Numbering, spelled_out, taken
from evaldsl.counting.tally import Tally
from evaldsl.data.arrays import ranges
from evaldsl.data.source import Labels
from evaldsl.evaluate.partition import Places
from evaldsl.metrics.inputs import Cells, Key

NO_CELLS: Cells = {}

# Groups times cells. Most of a larger table would be zeros, as with hundreds of classes.
_MOST_FLOATS = 1 << 24
# Up to here a product of two counts is exact in floats, which MCC and kappa rely on.
_MOST_ROWS = 1 << 26


class NotAsArrays(Exception):
    """These groups have to be read one by one."""


class GroupIndex:
    """Finds groups by their values. Tallies that list the same groups share one."""

    def __init__(self, keys: Sequence[Labels]) -> None:
        self._keys, self.size = keys, len(keys[0].codes) if keys else 0
        self._last: tuple[list[Key], Places] = [], np.empty(0, np.intp)

    def lists(self, keys: Sequence[Labels]) -> bool:
        return len(keys) == len(self._keys) and all(
            np.array_equal(one.codes, other.codes) and one.values == other.values
            for one, other in zip(keys, self._keys, strict=True)
        )

    @cached_property
    def places(self) -> dict[Key, int]:
        return dict(zip(spelled_out(self._keys, self.size), range(self.size), strict=True))

    def places_of(self, groups: list[Key]) -> Places:
        """With `size` for one that is not listed. Each tally of a metric asks for the same."""
        if groups != self._last[0]:
            places = map(self.places.get, groups, repeat(self.size))
            self._last = groups, np.fromiter(places, np.intp, len(groups))
        return self._last[1]


class GroupedCells:
    """The tally's first `depth` keys are those of the groups, so each group's entries are a run."""

    def __init__(self, tally: Tally, depth: int, others: Iterable["GroupedCells"] = ()) -> None:
        self._tally, self._values = tally, tally.values
        self._read: dict[Key, Cells] = {}
        self._index: GroupIndex
        if not depth:
            self._read[()], self._index = tally.as_dict(), GroupIndex(())
            return
        is_first = np.arange(tally.size) == 0
        for key in tally.keys[:depth]:
            is_first[1:] |= key.codes[1:] != key.codes[:-1]
        starts = np.flatnonzero(is_first)
        keys = [taken(key, starts) for key in tally.keys[:depth]]
        same = (other._index for other in others if other._index.lists(keys))
        self._index = next(same, None) or GroupIndex(keys)
        # One more run, which is empty, is that of every group without rows.
        self._edges = np.append(starts, [tally.size, tally.size])
        inner = Numbering(tally.keys[depth:], tally.size)
        used = np.flatnonzero(inner.sizes)
        self._cell_keys = spelled_out(inner.keys_of(used), len(used))
        self._cell_of = np.searchsorted(used, inner.codes)

    def of(self, group: Key) -> Cells:
        """The same object each time, since formulas remember their totals by it."""
        cells = self._read.get(group)
        if cells is None:
            if (run := self._index.places.get(group)) is None:
                return NO_CELLS
            start, end = self._edges[run : run + 2].tolist()
            if end - start == 1:  # as for a sum, where a JSON report asks for every group
                cells = {self._cell_keys[self._cell_of.item(start)]: self._values.item(start)}
            else:
                keys = map(self._cell_keys.__getitem__, self._cell_of[start:end].tolist())
                cells = dict(zip(keys, self._values[start:end].tolist(), strict=True))
            self._read[group] = cells
        return cells

    def across(self, groups: list[Key]) -> Cells:
        """Each cell as an array of floats, with 0 for a group that lacks it."""
        runs = self._index.places_of(groups)
        sizes = self._edges[runs + 1] - self._edges[runs]
        entries, owners = ranges(self._edges[runs], sizes), np.repeat(np.arange(len(runs)), sizes)
        used = np.flatnonzero(np.bincount(self._cell_of[entries]))
        most_rows = np.bincount(owners, self._tally.rows[entries]).max(initial=0)
        if len(used) * len(groups) > _MOST_FLOATS or most_rows > _MOST_ROWS:
            raise NotAsArrays
        table = np.zeros((len(used), len(groups)))
        table[np.searchsorted(used, self._cell_of[entries]), owners] = self._values[entries]
        return {self._cell_keys[cell]: row for cell, row in zip(used.tolist(), table, strict=True)}
