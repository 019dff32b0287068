"""Numbers kept whole, for what depends on ranks. They are stored in runs, one run per key."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.parallel import Executor
from evaldsl.counting.numbering import Numbering, end_to_end, spelled_out, taken
from evaldsl.counting.presorting import united
from evaldsl.counting.tally import COUNTING, Tally
from evaldsl.data.arrays import ranges
from evaldsl.data.source import Labels

_AT_ONCE = 32  # columns that are merged, and so held twice


class Runs(NamedTuple):
    cells: Tally  # the keys and lengths of the runs, in order
    columns: tuple[NDArray[Any], ...]

    @property
    def keys(self) -> tuple[Labels, ...]:
        return self.cells.keys

    @property
    def size(self) -> int:
        return self.cells.size

    @property
    def starts(self) -> NDArray[Any]:
        starts: NDArray[Any] = self.ends - self.cells.rows
        return starts

    @property
    def ends(self) -> NDArray[Any]:
        return np.cumsum(self.cells.rows)


def runs_of(numbering: Numbering, columns: Sequence[NDArray[Any]]) -> Runs:
    order = np.argsort(numbering.codes, kind="stable")
    return Runs(
        COUNTING.tally(numbering, None, ()), tuple(column.take(order) for column in columns)
    )


def merged_runs(parts: list[Runs]) -> Runs:
    """One run per key. It empties `parts` as it goes, so the numbers are never held twice."""
    lengths = np.concatenate([part.cells.rows for part in parts])
    numbering = end_to_end([part.keys for part in parts], len(lengths))
    order = np.argsort(numbering.codes, kind="stable")
    targets = np.empty_like(lengths)
    targets[order] = np.cumsum(lengths[order]) - lengths[order]
    sizes = [part.cells.rows for part in parts]
    starts = np.split(targets, np.cumsum([len(each) for each in sizes]))
    unmoved = [list(part.columns) for part in parts]
    parts.clear()
    columns: list[NDArray[Any]] = []
    while unmoved[0]:
        kinds = zip(*([each.dtype for each in own[:_AT_ONCE]] for own in unmoved), strict=True)
        some = [np.empty(int(lengths.sum()), np.result_type(*set(same))) for same in kinds]
        for at in reversed(range(len(unmoved))):
            places = ranges(starts[at], sizes[at])
            for column in some:
                column[places] = unmoved[at].pop(0)
        columns += some
    return Runs(COUNTING.tally(numbering, lengths, ()), tuple(columns))


class Kept(NamedTuple):
    """Some of the runs, under the keys of one query."""

    keys: tuple[Labels, ...]
    starts: NDArray[Any]
    ends: NDArray[Any]
    columns: tuple[NDArray[Any], ...]

    @property
    def size(self) -> int:
        return len(self.starts)

    def coalesced(self) -> "Kept":
        """Neighbouring runs of one key as one, so that all other classes make only two."""
        is_first = np.ones(self.size, bool)
        is_first[1:] = self.starts[1:] != self.ends[:-1]
        for key in self.keys:
            is_first[1:] |= key.codes[1:] != key.codes[:-1]
        keys = tuple(taken(key, is_first) for key in self.keys)
        is_last = np.concatenate((is_first[1:], is_first[:1]))
        return Kept(keys, self.starts[is_first], self.ends[is_last], self.columns)

    def spans_by_key(self) -> dict[tuple[Any, ...], list[slice]]:
        found: dict[tuple[Any, ...], list[slice]] = {}
        keys = spelled_out(self.keys, len(self.starts))
        for key, start, end in zip(keys, self.starts.tolist(), self.ends.tolist(), strict=True):
            found.setdefault(key, []).append(slice(start, end))
        return found

    def gathered(self, spans: Sequence[slice], threads: Executor) -> tuple[NDArray[Any], ...]:
        """Fresh copies, aligned but in no promised order."""
        pieces = [[column[span] for span in spans or [slice(0)]] for column in self.columns]
        return tuple(map(np.concatenate, pieces)) if pieces[1:] else (united(pieces[0], threads),)
