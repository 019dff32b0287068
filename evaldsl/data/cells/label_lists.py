"""The distinct labels of a column: a plain list, or an Arrow array where there are very many."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pyarrow as pa

from evaldsl.base.labels import REMARK_OPENS, Matching
from evaldsl.base.list_labels import unlisted
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, Rows
from evaldsl.data.source import Labels

# First bytes of the UTF-8 letters that have a case. Chinese, Japanese and Korean have none.
_CASED = arrays.byte_set(bytes([*range(0xC2, 0xE3), 0xEA, 0xEF, 0xF0]))
_BOOLEAN_WORDS = {"1": "true", "0": "false"}


class ManyLabels(Sequence[str | None]):
    """They stay in Arrow, with the empty text for a missing one, until someone reads them."""

    def __init__(self, texts: Array) -> None:
        self.texts = texts

    @cached_property
    def _list(self) -> list[str | None]:
        return [text or None for text in arrays.to_strings(self.texts)]

    def __len__(self) -> int:
        return len(self.texts)

    def __getitem__(self, at: Any) -> Any:
        return self._list[at]

    def __iter__(self) -> Iterator[str | None]:
        return iter(self._list)

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Sequence) and self._list == list(other))

    def __reduce__(self) -> tuple[type, tuple[Array]]:
        return ManyLabels, (self.texts,)


class DistinctLabels(ManyLabels):
    """Each label is there only once."""


def picked(values: Sequence[str | None], places: Rows) -> list[str | None]:
    if isinstance(values, ManyLabels):
        return list(ManyLabels(arrays.take(values.texts, places)))
    return [values[place] for place in places.tolist()]


def are_missing(values: Sequence[str | None]) -> Mask:
    if isinstance(values, ManyLabels):
        lengths: Mask = arrays.text_sizes(values.texts) == 0
        return lengths
    return np.array([value is None for value in values], bool)


def without_lists_of_one(labels: Labels) -> Labels:
    values = labels.values
    if isinstance(values, ManyLabels):
        offsets, data = arrays.text_buffers(values.texts)
        if not len(data) or not (data.take(offsets[:-1], mode="clip") == ord("[")).any():
            return labels
    elif not any(value and value[0] == "[" for value in values):
        return labels
    return Labels(labels.codes, [value and unlisted(value) for value in values])


def are_among(values: Sequence[str | None], keys: frozenset[str], matching: Matching) -> Mask:
    if not (isinstance(values, ManyLabels) and matching.ignore_case and _folds_as_ascii(values)):
        return np.array([value and matching.key(value) in keys for value in values], bool)
    words = [word for key, word in _BOOLEAN_WORDS.items() if matching.booleans and key in keys]
    wanted = arrays.from_strings([*filter(None, keys), *words]).cast(values.texts.type)
    compute = arrays.compute()
    return arrays.values_of(compute.is_in(compute.ascii_lower(values.texts), wanted))


def are_remarked(values: Sequence[str | None], keys: frozenset[str]) -> Mask:
    pattern = f"(?i)^(?:{'|'.join(map(_literally, sorted(keys)))}){REMARK_OPENS}"
    if isinstance(values, ManyLabels):
        return arrays.values_of(arrays.compute().match_substring_regex(values.texts, pattern))
    matches = re.compile(pattern).match
    return np.array([bool(value and matches(value)) for value in values], bool)


def _literally(text: str) -> str:
    """For Python's patterns and Arrow's alike; Arrow's refuse an escaped line break."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


def _folds_as_ascii(values: ManyLabels) -> bool:
    data = arrays.text_buffers(values.texts)[1]
    return bool(data.max(initial=0) < 128 or not _CASED.take(data).any())


def narrowed(labels: Labels) -> Labels:
    """With the smallest codes that fit, for keeping."""
    kind = next(k for k in (np.int8, np.int16, np.int32) if len(labels.values) <= np.iinfo(k).max)
    return Labels(labels.codes.astype(kind, copy=False), labels.values)


def joined(parts: Sequence[Labels]) -> Labels:
    """The parts end to end, with each value once."""
    # Frames often share one list, which is then looked at once.
    lists = {id(part.values): part.values for part in parts}
    if len(lists) == 1 and isinstance(only := parts[0].values, DistinctLabels):
        return Labels(np.concatenate([part.codes for part in parts], dtype=np.int32), only)
    in_arrow = any(isinstance(each, ManyLabels) for each in lists.values())
    places, values = (_distinct_in_arrow if in_arrow else _distinct)(list(lists.values()))
    if len(values) == 1:  # as for each of thousands of guards
        return Labels(np.broadcast_to(np.int32(0), sum(len(each.codes) for each in parts)), values)
    ends = pairwise(np.cumsum([0, *map(len, lists.values())]).tolist())
    recoded = {key: places[start:end] for key, (start, end) in zip(lists, ends, strict=True)}
    return Labels(np.concatenate([recoded[id(each)].take(codes) for codes, each in parts]), values)


def _distinct(lists: list[Sequence[Any]]) -> tuple[Any, Sequence[Any]]:
    every = list(chain.from_iterable(lists))
    places = {value: place for place, value in enumerate(dict.fromkeys(every))}
    return np.fromiter(map(places.__getitem__, every), np.int32, len(every)), list(places)


def _distinct_in_arrow(lists: list[Sequence[Any]]) -> tuple[Any, Sequence[Any]]:
    texts = (
        each.texts if isinstance(each, ManyLabels) else arrays.from_strings(each) for each in lists
    )
    coded = pa.concat_arrays([each.cast(pa.large_string()) for each in texts]).dictionary_encode()
    return arrays.values_of(coded.indices), DistinctLabels(coded.dictionary)
