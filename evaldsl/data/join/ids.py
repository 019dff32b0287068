"""The ids of a whole source in one Arrow array, and what can be asked of them."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import quoted
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, Rows, compute
from evaldsl.data.passes import over_partitions
from evaldsl.data.problems import shortened
from evaldsl.data.source import Partition, Place, Source
from evaldsl.messages import Message, joined

BETWEEN_PARTS = "\x1f"
_MOST_EXAMPLES = 3
_BUCKETS = 128
_FEW_IDS = 2_000


class Ids(NamedTuple):
    source: Source
    columns: Sequence[int]
    values: Array  # a composite id's parts are joined; null where any part is blank
    starts: Rows  # the first row of each partition, and then the number of rows

    def place(self, row: int) -> Place:
        partition = int(np.searchsorted(self.starts, row, "right")) - 1
        column = self.columns[0] if self.columns else None
        return self.source.locate(partition, [row - int(self.starts[partition])], column)[0]

    def examples(self, rows: Rows) -> list[str]:
        chosen = arrays.take(self.values, rows[:_MOST_EXAMPLES]).to_pylist()
        return [shortened(value.replace(BETWEEN_PARTS, ", ")) for value in chosen]

    def quoted_examples(self, rows: Rows) -> Message:
        return joined([*map(quoted, self.examples(rows)), *["…"] * (len(rows) > _MOST_EXAMPLES)])


def read_ids(source: Source, columns: Sequence[int], executor: Executor) -> Ids:
    """With no columns, only the rows are counted."""
    found = list(_by_partition(source, columns, executor))
    starts = np.cumsum([0, *(sum(map(len, chunks)) for chunks in found)])
    chunks = [chunk for chunks in found for chunk in chunks]
    values = pa.concat_arrays(chunks) if chunks else pa.nulls(0, pa.large_string())
    return Ids(source, columns, values, starts)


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


def number_ids(first: Array, second: Array, executor: Executor) -> tuple[Rows, Rows, int]:
    """A code for each id of both, equal where the ids are, and how many codes there may be."""
    if _are_plain_integers(first) and _are_plain_integers(second):
        first, second = first.cast(pa.int64()), second.cast(pa.int64())
        numbers = [arrays.values_of(first), arrays.values_of(second)]
        least, most = min(n.min() for n in numbers), max(n.max() for n in numbers)
        if most - least < 2 * (len(first) + len(second)):
            return numbers[0] - least, numbers[1] - least, int(most - least) + 1
    # One hash table for millions of ids would be slow, and several times their size.
    both = (first, second)
    count = _BUCKETS if len(first) + len(second) > _FEW_IDS else 1
    buckets = list(executor.map(partial(_rows_by_bucket, count=count), both))

    def numbered(rows: tuple[Rows, ...]) -> Array:
        return pa.concat_arrays(list(map(arrays.take, both, rows))).dictionary_encode()

    codes, size = [np.empty(len(ids), np.intp) for ids in both], 0
    pairs = list(zip(*buckets, strict=True))
    for (ours, theirs), coded in zip(pairs, executor.map(numbered, pairs), strict=True):
        numbers_here = arrays.values_of(coded.indices).astype(np.intp) + size
        codes[0][ours], codes[1][theirs] = numbers_here[: len(ours)], numbers_here[len(ours) :]
        size += len(coded.dictionary)
    return codes[0], codes[1], size


def _rows_by_bucket(ids: Array, count: int) -> list[Rows]:
    """Equal ids fall into the same bucket, and others spread about evenly."""
    if count == 1 or not len(ids):
        return [np.arange(len(ids))] + [arrays.NO_ROWS] * (count - 1)
    if arrays.is_text(ids.type):
        offsets, data = arrays.text_buffers(ids)
        # The sum of a few digits varies little, so the last one counts several times.
        mixed = np.add.reduceat(data, offsets[:-1], dtype=np.uint8) + data[offsets[1:] - 1] * 12
    else:
        mixed = (arrays.values_of(ids) % 1_000_003).astype(np.uint8)
    buckets = mixed % count
    ends = np.cumsum(np.bincount(buckets, minlength=count))
    return np.split(np.argsort(buckets, kind="stable"), ends[:-1])


def _are_plain_integers(ids: Array) -> bool:
    """Whether no two would become one as numbers, as `007` and `7` would."""
    offsets, data = arrays.text_buffers(ids)
    if not len(data) or data.min() < ord("0") or data.max() > ord("9"):
        return False
    lengths = np.diff(offsets)
    return bool(lengths.max() <= 18 and not (data[offsets[:-1]][lengths > 1] == ord("0")).any())


def among(codes: Rows, others: Rows, size: int) -> Mask:
    present = np.zeros(size, bool)
    present[others] = True
    return present[codes]


def counts_up(source: Source, column: int, executor: Executor) -> bool:
    """Whether the column merely numbers the rows, from 0 or from 1."""
    found = _by_partition(source, [column], executor)
    return bool(_rows_numbered(ids for chunks in found for ids in chunks))


def counts_up_in_each_part(source: Source, column: int) -> bool:
    """As `counts_up`, where every file or sheet starts again."""
    read = source.reader({column: frozenset({"text"})})
    return all(
        _rows_numbered(composite(frame, [column]) for each in pieces for frame in read(each))
        is not None
        for _, pieces in groupby(source.partitions(), lambda each: id(each.part))
    )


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
    our_codes, their_codes, size = number_ids(ours.values, theirs.values.drop_null(), executor)
    shared = among(our_codes, their_codes, size).nonzero()[0]
    firsts = np.unique(our_codes[shared], return_index=True)[1]
    return len(firsts), ours.examples(shared[np.sort(firsts)])
