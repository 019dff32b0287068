"""Cells as lists: where each row's items start, and the items of all rows in Arrow arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, Rows, offsets_of
from evaldsl.data.cells import strings
from evaldsl.data.cells.numbers import numbers_of
from evaldsl.data.source import Labels, Numbers

PLAIN = ""  # the field of items that are single values
MOST_FIELDS = 100


class Lists(NamedTuple):
    """Row `i` holds the items `offsets[i]:offsets[i + 1]`. A missing or bad row holds none.

    An item that is an object has its fields by name, and one that is a list has "0", "1", ….
    The entries of a mapping are items with a "key" and a "value".
    """

    offsets: Rows
    fields: Mapping[str, Array]  # each has a cell for every item
    missing: Mask
    bad: Mask  # the cell holds something that is no list
    missing_words: frozenset[str] = frozenset()

    @property
    def lengths(self) -> Rows:
        return np.diff(self.offsets)

    @property
    def owners(self) -> Rows:
        """The row of each item."""
        return np.repeat(np.arange(len(self.bad)), self.lengths)

    @property
    def places(self) -> Rows:
        """The place of each item in its list, from 0."""
        return np.asarray(np.arange(self.offsets[-1]) - np.repeat(self.offsets[:-1], self.lengths))

    def field_among(self, names: Iterable[str]) -> str | None:
        """The first of these, which are in lower case, as the items spell it."""
        spelt = {name.casefold(): name for name in self.fields}
        return next((spelt[name] for name in names if name in spelt), None)

    def labels(self, field: str = PLAIN) -> Labels:
        """A label for each item, which is missing where the item has no such field."""
        return strings.labels_of(self._cells(field), self.missing_words)

    def numbers(self, field: str = PLAIN) -> Numbers:
        """Commas part the items, so the decimal mark is a point."""
        cells = self._cells(field)
        if arrays.is_text(cells.type) and b"," in arrays.text_buffers(cells)[1].tobytes():
            cells = arrays.compute().replace_substring(cells, ",", ";")
        return numbers_of(cells, None, self.missing_words)[0]

    def any(self, items: Mask) -> Mask:
        """The rows that hold one of these items."""
        found = np.zeros(len(self.bad), bool)
        found[arrays.run_of(self.offsets, np.flatnonzero(items))] = True
        return found

    def take(self, rows: Rows) -> "Lists":
        lengths = self.offsets[rows + 1] - self.offsets[rows]
        items = arrays.ranges(self.offsets[rows], lengths)
        fields = {name: arrays.take(cells, items) for name, cells in self.fields.items()}
        return Lists(
            offsets_of(lengths), fields, self.missing[rows], self.bad[rows], self.missing_words
        )

    def _cells(self, field: str) -> Array:
        return self.fields[field] if field in self.fields else pa.nulls(int(self.offsets[-1]))


def lists_of(array: Array, missing: frozenset[str]) -> Lists:
    array = strings.plain(array)
    if not is_list(array.type):
        from evaldsl.data.cells.list_text import parsed

        return parsed(strings.as_text(array), missing)
    lengths, items = _flattened(array)
    bad = np.zeros(len(array), bool)
    return Lists(offsets_of(lengths), _fields(items), arrays.nulls_of(array), bad, missing)


def lone_numbers(array: Array, missing: frozenset[str]) -> Numbers | None:
    """The cells as numbers, if every list among them has just one value."""
    if not is_list(array.type):
        texts = array.dictionary if isinstance(array, pa.DictionaryArray) else array
        if not arrays.is_text(texts.type) or arrays.text_buffers(texts)[1][:1].tobytes() != b"[":
            return None
    lists = lists_of(array, missing)
    filled = np.flatnonzero(~lists.missing & ~lists.bad)
    if set(lists.fields) != {PLAIN} or (lists.lengths[filled] != 1).any():
        return None
    items, bad = lists.numbers(), lists.bad.copy()
    values = np.full(len(bad), np.nan, items.values.dtype)
    values[filled], bad[filled[items.bad]] = items.values, True
    return Numbers(values, np.flatnonzero(bad))


def is_list(kind: Any) -> bool:
    kinds = (pa.ListType, pa.MapType, pa.LargeListType, pa.FixedSizeListType)
    return isinstance(kind, (*kinds, pa.ListViewType, pa.LargeListViewType))


def _flattened(array: Array) -> tuple[Rows, Array]:
    if pa.types.is_map(array.type):
        entry = pa.struct([("key", array.type.key_type), ("value", array.type.item_type)])
        entries = pa.StructArray.from_arrays(array.values.flatten(), fields=list(entry))
        array = pa.Array.from_buffers(
            pa.list_(entry), len(array), array.buffers()[:2], -1, array.offset, [entries]
        )
    lengths = arrays.values_of(array.value_lengths())
    return np.where(arrays.nulls_of(array), 0, lengths).astype(np.intp), array.flatten()


def _fields(items: Array) -> dict[str, Array]:
    items = strings.plain(items)
    if pa.types.is_struct(items.type):
        fields = zip(items.type, items.flatten(), strict=True)
        return {field.name: strings.plain(cells) for field, cells in fields}
    if not is_list(items.type):
        return {PLAIN: items}
    lengths, inner = _flattened(items)
    inner = strings.plain(inner)
    starts = offsets_of(lengths)[:-1]
    return {
        str(place): inner.take(arrays.from_numpy(starts + place, lengths <= place))
        for place in range(min(lengths.max(initial=0), MOST_FIELDS))
    }


def joined(parts: Sequence[Lists]) -> Lists:
    """The parts end to end."""
    fields = {}
    for name in dict.fromkeys(name for part in parts for name in part.fields):
        pieces = [part._cells(name) for part in parts]
        kinds = {piece.type for piece in pieces} - {pa.null()}
        if len(kinds) > 1:
            pieces = [strings.as_text(piece).cast(pa.large_string()) for piece in pieces]
        elif kinds:
            pieces = [
                each if each.type in kinds else pa.nulls(len(each), *kinds) for each in pieces
            ]
        fields[name] = pa.concat_arrays(pieces)
    return Lists(
        offsets_of(np.concatenate([part.lengths for part in parts])),
        fields,
        np.concatenate([part.missing for part in parts]),
        np.concatenate([part.bad for part in parts]),
        parts[0].missing_words,
    )
