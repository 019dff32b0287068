"""Reads the items of many rows at once: labels, indicators, tags and spans."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.labels import LOOSELY, NO, YES, Matching, clean_label
from evaldsl.base.list_labels import is_list
from evaldsl.data import arrays
from evaldsl.data.arrays import Mask, Rows
from evaldsl.data.cells.label_lists import ManyLabels, are_missing
from evaldsl.data.cells.lists import PLAIN, Lists, lists_of
from evaldsl.data.source import Labels
from evaldsl.ir.rows import Renaming

TAG = re.compile(r"([BIESLU])-(.+)", re.DOTALL)
_STARTS = ("start", "begin", "start_offset", "start_char", "0")
_ENDS = ("end", "end_offset", "end_char", "1")
_TYPES = ("type", "label", "entity_group", "entity_type", "entity", "tag", "2")
SPAN_FIELDS = (_STARTS, _ENDS, _TYPES)
_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_boolean)
_PLACE_BITS = 31


class Items(NamedTuple):
    """In any order, and perhaps with repeats. Those of a faulty row may be lacking."""

    owners: Rows
    classes: Labels
    faulty: Mask  # for each row
    places: NDArray[np.int64] | None = None  # both ends of each entity, as `placed` packs them

    def only(self, kept: Any) -> "Items":
        codes, labels = self.classes
        places = None if self.places is None else self.places[kept]
        return Items(self.owners[kept], Labels(codes[kept], labels), self.faulty, places)


def placed(starts: Any, ends: Any) -> NDArray[np.int64]:
    return np.asarray(starts.astype(np.int64) << _PLACE_BITS | ends.astype(np.int64))


def ends_of(place: int) -> tuple[int, int]:
    return divmod(place, 1 << _PLACE_BITS)


def listed(lists: Lists) -> Items:
    codes, labels = classes = lists.labels()
    is_blank = are_missing(labels)[codes]
    items = Items(lists.owners, classes, lists.any(is_blank))
    return items.only(~is_blank) if is_blank.any() else items


def split(cells: Labels, separator: str) -> Items:
    """Each distinct cell is cut once. Nothing between two separators is no label."""
    codes, values = cells
    if isinstance(values, ManyLabels):
        texts = values.texts
    else:
        texts = arrays.from_strings([text or "" for text in values])
    pieces = lists_of(arrays.compute().split_pattern(texts, separator), frozenset())
    is_printed = np.zeros(len(values), bool)
    bracketed = np.flatnonzero(arrays.values_of(arrays.compute().starts_with(texts, "[")))
    is_printed[bracketed] = list(map(is_list, arrays.to_strings(arrays.take(texts, bracketed))))
    of_pieces, labels = pieces.labels()
    lengths = pieces.lengths[codes]
    classes = of_pieces[arrays.ranges(pieces.offsets[codes], lengths)]
    owners = np.repeat(np.arange(len(codes)), lengths)
    items = Items(owners, Labels(classes, labels), is_printed[codes])
    return items.only(~are_missing(labels)[classes] & ~items.faulty[owners])


def ones_and_others(lists: Lists) -> tuple[Mask, Mask]:
    """Which items are 1, and which are neither 0 nor 1."""
    cells = lists.fields.get(PLAIN)
    if cells is not None and not cells.null_count and any(test(cells.type) for test in _NUMERIC):
        numbers = arrays.values_of(cells)
        ones = numbers == 1
        return ones, ones != (numbers != 0)
    codes, labels = lists.labels()
    keys = [LOOSELY.key(_without_point(label or "")) for label in labels]
    ones = np.array([key in YES for key in keys], bool)
    return ones[codes], ~(ones | np.array([key in NO for key in keys], bool))[codes]


def _without_point(text: str) -> str:
    """NumPy prints floats as `[1. 0.]`."""
    return text.removesuffix(".")


def indicated(lists: Lists, labels: Sequence[str]) -> Items:
    ones, others = ones_and_others(lists)
    is_whole = lists.missing | lists.bad | (lists.lengths == len(labels))
    faulty = lists.any(others) | ~is_whole
    found = np.flatnonzero(ones)
    owners = arrays.run_of(lists.offsets, found)
    items = Items(owners, Labels(found - lists.offsets[owners], labels), faulty)
    return items.only(~faulty[owners])


def tagged(lists: Lists, matching: Matching) -> Items:
    """As conlleval reads them: an `I-` that continues nothing starts an entity."""
    codes, tags = lists.labels()
    parsed = [TAG.fullmatch(tag or "") for tag in tags]
    types = [found and clean_label(found[2]) for found in parsed]
    numbers: dict[str, int] = {}
    kinds = [numbers.setdefault(matching.key(each), len(numbers)) if each else -1 for each in types]
    kind = np.array(kinds, np.int32)[codes]

    def marked(letters: str) -> Mask:
        fits = [bool(found and found[1] in letters) for found in parsed]
        return np.asarray(np.array(fits, bool)[codes])

    is_bad = [not found and tag != "O" for tag, found in zip(tags, parsed, strict=True)]
    # Whether a tag carries on from the one before it. One more stands for the end of the last row.
    goes_on = np.zeros(len(codes) + 1, bool)
    goes_on[1:-1] = (kind[1:] == kind[:-1]) & ~marked("BSU")[1:] & ~marked("ESLU")[:-1]
    goes_on[lists.offsets] = False
    firsts, lasts = (np.flatnonzero((kind >= 0) & ~side) for side in (goes_on[:-1], goes_on[1:]))
    owners = arrays.run_of(lists.offsets, firsts)
    places = placed(firsts - lists.offsets[owners], lasts + 1 - lists.offsets[owners])
    faulty = lists.any(np.array(is_bad, bool)[codes])
    return Items(owners, Labels(codes[firsts], types), faulty, places)


def spans(lists: Lists) -> Items:
    start, end, kind = (lists.field_among(usual) or usual[0] for usual in SPAN_FIELDS)
    starts, ends = (lists.numbers(field).values for field in (start, end))
    codes, labels = lists.labels(kind)
    sound = (starts >= 0) & (starts <= ends) & (ends < 1 << _PLACE_BITS)
    sound &= (starts == np.floor(starts)) & (ends == np.floor(ends)) & ~are_missing(labels)[codes]
    if kind.casefold() == "type" and (other := lists.field_among(["label"])):
        # Either may be the class. The other is often the same in all spans, and would match always.
        other_codes, others = lists.labels(other)
        numbers = {text: at for at, text in enumerate(labels)}
        types = np.array([numbers[text] for text in labels])[codes]
        sound &= types == np.array([numbers.get(text, -1) for text in others])[other_codes]
    places = placed(starts[sound], ends[sound])
    return Items(lists.owners[sound], Labels(codes[sound], labels), lists.any(~sound), places)


def renamed(items: Items, renaming: Renaming, blank: Mask | None) -> Items:
    """Each `blank` row gets one item, of the class that stands for a missing cell."""
    owners, (codes, labels), faulty, places = items
    names = renaming.applied([*labels, None])
    if blank is not None:
        added = np.flatnonzero(blank)
        owners = np.concatenate([owners, added])
        codes = np.concatenate([codes, np.full(len(added), len(labels))])
        places = None if places is None else np.concatenate([places, np.zeros_like(added)])
    return Items(owners, Labels(codes, names), faulty, places)


def flagged(labels: Sequence[str], flags: Sequence[Mask], rows: int) -> Items:
    owners = [np.flatnonzero(each) for each in flags]
    codes = np.repeat(np.arange(len(labels)), np.array(list(map(len, owners)), np.intp))
    every = np.concatenate([np.empty(0, np.intp), *owners])
    return Items(every, Labels(codes, labels), np.zeros(rows, bool))
