"""The ids of a whole source in one Arrow array, and what can be asked of them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.diagnostics import quoted
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows, compute
from evaldsl.data.formats.part import file_starts
from evaldsl.data.join.index import index_in
from evaldsl.data.passes import over_partitions
from evaldsl.data.problems import shortened
from evaldsl.data.source import Partition, Place, Source
from evaldsl.messages import Message, joined

BETWEEN_PARTS = "\x1f"
_MOST_EXAMPLES = 3
_MOST_NARROW_BYTES = 2**31 - 2  # of Arrow's text with offsets of 32 bits


class Ids(NamedTuple):
    source: Source
    columns: Sequence[int]
    values: Array  # a composite id's parts are joined; null where any part is blank
    starts: Rows  # the first row of each partition, and then the number of rows

    def place(self, row: int) -> Place:
        column = self.columns[0] if self.columns else None
        return places_in(self.source, self.starts, np.array([row]), column)[0]

    def examples(self, rows: Rows) -> list[str]:
        chosen = arrays.take(self.values, rows[:_MOST_EXAMPLES]).to_pylist()
        return [shortened(value.replace(BETWEEN_PARTS, ", ")) for value in chosen]

    def quoted_examples(self, rows: Rows) -> Message:
        return joined([*map(quoted, self.examples(rows)), *["…"] * (len(rows) > _MOST_EXAMPLES)])


def places_in(source: Source, starts: Rows, rows: Rows, column: int | None) -> list[Place]:
    """Where these rows of the whole source are. `starts` has the first row of each partition."""
    partitions = arrays.run_of(starts, rows)
    places: dict[int, Place] = {}
    for number in set(partitions.tolist()):
        chosen = np.flatnonzero(partitions == number)
        found = source.locate(number, (rows[chosen] - starts[number]).tolist(), column)
        places.update(zip(chosen.tolist(), found, strict=True))
    return [places[at] for at in range(len(rows))]


def read_ids(source: Source, columns: Sequence[int], executor: Executor) -> Ids:
    """With no columns, only the rows are counted."""
    values, starts = _Growing(), [0]
    for chunks in _by_partition(source, columns, executor):
        starts.append(starts[-1] + sum(map(len, chunks)))
        for chunk in chunks if columns else ():
            values.add(chunk)
    whole = values.whole() if columns else pa.nulls(starts[-1])
    return Ids(source, columns, whole, np.array(starts))


class _Growing:
    """Texts end to end, null where empty. Concatenating at the end would hold them all twice."""

    def __init__(self) -> None:
        self._offsets: NDArray[Any] = np.zeros(1, np.int32)
        self._data, self._rows = np.empty(0, np.uint8), 0

    def add(self, texts: Array) -> None:
        offsets, data = arrays.text_buffers(texts)
        size = int(self._offsets[self._rows])
        if size + len(data) > _MOST_NARROW_BYTES:
            self._offsets = self._offsets.astype(np.int64, copy=False)
        self._offsets = _continued(self._offsets, self._rows, offsets + np.int64(size))
        self._data = _continued(self._data, size, data)
        self._rows += len(texts)

    def whole(self) -> Array:
        offsets = self._offsets[: self._rows + 1]
        return arrays.from_buffers(offsets, self._data[: offsets[-1]], offsets[1:] == offsets[:-1])


def _continued(held: NDArray[Any], start: int, more: NDArray[Any]) -> NDArray[Any]:
    """Room that is never written to takes no memory."""
    end = start + len(more)
    if end > len(held):
        held, before = np.empty(3 * end, held.dtype), held[:start]
        held[:start] = before
    held[start:end] = more
    return held


def _by_partition(
    source: Source, columns: Sequence[int], executor: Executor
) -> Iterator[list[Array]]:
    read = source.reader(dict.fromkeys(columns, frozenset({"text"})))

    def ids_in(partition: Partition) -> list[Array]:
        return [composite(frame, columns) for frame in read(partition)]

    return over_partitions(source, ids_in, executor)


def composite(frame: Any, columns: Sequence[int]) -> Array:
    parts = []
    for column in columns:
        offsets, data = arrays.text_buffers(frame.ids(column))
        parts.append(arrays.from_buffers(offsets.astype(np.int64), data, np.diff(offsets) == 0))
    if len(parts) < 2:
        return parts[0] if parts else pa.nulls(frame.rows)
    return compute().binary_join_element_wise(*parts, arrays.from_strings([BETWEEN_PARTS])[0])


def _are_plain_integers(ids: Array) -> bool:
    """Whether no two would become one as numbers, as `007` and `7` would."""
    offsets, data = arrays.text_buffers(ids)
    if not len(data) or data.min() < ord("0") or data.max() > ord("9"):
        return False
    lengths = np.diff(offsets)
    return bool(lengths.max() <= 18 and not (data[offsets[:-1]][lengths > 1] == ord("0")).any())


def counts_up(source: Source, column: int, executor: Executor) -> bool:
    """Whether the column merely numbers the rows, from 0 or from 1."""
    found = _by_partition(source, [column], executor)
    return bool(_rows_numbered(ids for chunks in found for ids in chunks))


def counts_up_in_each_part(source: Source, column: int) -> bool:
    """As `counts_up`, where every file or sheet starts again."""
    read = source.reader({column: frozenset({"text"})})
    for _, same_part in groupby(source.partitions(), lambda each: id(each.part)):
        first = next(same_part)
        frames = (frame for each in chain([first], same_part) for frame in read(each))
        ids = (composite(frame, [column]) for frame in frames)
        files: Iterable[Iterable[Array]] = [ids]
        if len(starts := file_starts(first.part)) > 1:
            whole = pa.concat_arrays(list(ids))
            files = ([whole[start:end]] for start, end in pairwise([*starts, len(whole)]))
        if None in map(_rows_numbered, files):
            return False
    return True


def _rows_numbered(chunks: Iterable[Array]) -> int | None:
    """How many ids there are, or None unless they count up from 0 or from 1."""
    first = rows = 0
    for ids in chunks:
        if ids.null_count or not _are_plain_integers(ids):
            return None
        numbers = arrays.values_of(ids.cast(pa.int64()))
        first = first if rows else min(int(numbers[0]), 1)
        if not np.array_equal(numbers, np.arange(len(numbers)) + first + rows):
            return None
        rows += len(numbers)
    return rows


def shared_ids(
    a: Source, a_columns: Sequence[int], b: Source, b_columns: Sequence[int], executor: Executor
) -> tuple[int, list[str]]:
    """How many distinct ids both hold, and the first few. Blank ones do not count."""
    ours, theirs = read_ids(a, a_columns, executor), read_ids(b, b_columns, executor)
    ours = ours._replace(values=ours.values.drop_null())
    places = index_in(ours.values, theirs.values.drop_null(), executor)
    shared = np.flatnonzero(places >= 0)
    firsts = np.unique(places[shared], return_index=True)[1]
    return len(firsts), ours.examples(shared[np.sort(firsts)])
