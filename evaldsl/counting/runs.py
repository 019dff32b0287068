"""Numbers kept whole, for what depends on ranks. They are stored in runs, one run per key."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Numbering, spelled_out, taken
from evaldsl.counting.tally import Tally, tally
from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Labels
from evaldsl.ir.queries import COUNT


class Runs(NamedTuple):
    cells: Tally  # the keys and lengths of the runs, in order
    columns: tuple[NDArray[Any], ...]


def runs_of(numbering: Numbering, columns: Sequence[NDArray[Any]]) -> Runs:
    order = np.argsort(numbering.codes, kind="stable")
    return Runs(tally(COUNT, numbering, None, ()), tuple(column.take(order) for column in columns))


def merged_runs(parts: list[Runs]) -> Runs:
    """One run per key. It empties `parts` as it goes, so the numbers are never held twice."""
    keys = [joined(each) for each in zip(*(part.cells.keys for part in parts), strict=True)]
    lengths = np.concatenate([part.cells.rows for part in parts])
    numbering = Numbering(keys, len(lengths))
    order = np.argsort(numbering.codes, kind="stable")
    targets = np.empty_like(lengths)
    targets[order] = np.cumsum(lengths[order]) - lengths[order]
    columns = tuple(
        np.empty(int(lengths.sum()), np.result_type(*{column.dtype for column in same}))
        for same in zip(*(part.columns for part in parts), strict=True)
    )
    end = len(lengths)
    while parts:
        part = parts.pop()
        sizes = part.cells.rows
        places = _spans(targets[end - len(sizes) : end], sizes)
        end -= len(sizes)
        for column, numbers in zip(columns, part.columns, strict=True):
            column[places] = numbers
    return Runs(tally(COUNT, numbering, lengths, ()), columns)


def _spans(starts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[Any]:
    """The indices start, start + 1, … of every span, end to end."""
    indices: NDArray[Any] = np.repeat(starts - (np.cumsum(sizes) - sizes), sizes)
    indices += np.arange(len(indices))
    return indices


class Kept(NamedTuple):
    """Some of the runs, under the keys of one query."""

    keys: tuple[Labels, ...]
    starts: NDArray[Any]
    ends: NDArray[Any]
    columns: tuple[NDArray[Any], ...]

    @classmethod
    def of(cls, runs: Runs, keys: Sequence[Labels], only: Any) -> "Kept":
        ends = np.cumsum(runs.cells.rows)
        starts = ends - runs.cells.rows
        return cls(tuple(taken(key, only) for key in keys), starts[only], ends[only], runs.columns)

    def spans_by_key(self) -> dict[tuple[Any, ...], list[slice]]:
        spans: dict[tuple[Any, ...], list[slice]] = {}
        keys = spelled_out(self.keys, len(self.starts))
        for key, start, end in zip(keys, self.starts.tolist(), self.ends.tolist(), strict=True):
            spans.setdefault(key, []).append(slice(start, end))
        return spans

    def gathered(self, spans: Sequence[slice]) -> tuple[NDArray[Any], ...]:
        """Fresh copies."""
        return tuple(
            np.concatenate([column[span] for span in spans or [slice(0)]])
            for column in self.columns
        )
