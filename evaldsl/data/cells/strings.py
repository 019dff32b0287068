"""Cells of any stored type as text and as labels."""

import json
import unicodedata
from functools import lru_cache
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evaldsl.base.labels import LOOSELY, clean_label
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Mask, byte_set, compute
from evaldsl.data.cells.label_lists import ManyLabels
from evaldsl.data.source import Labels

# Up to this many values, a Python loop is quicker than importing and calling Arrow's kernels.
_FEW = 1000
_FEW_LABELS = 250
_FEW_BYTES = 1 << 17
_SPACES = bytes(range(33))
_NOT_ASCII = bytes(range(128, 256))
# Outside ASCII, these letters and common Chinese are known to need no cleaning.
_MAY_BE_UNCLEAN = r"[^\x20-\x7e\xc0-\x{17f}\x{410}-\x{44f}\x{4e00}-\x{9fff}]"


def is_number(kind: Any) -> bool:
    types = pa.types
    return bool(types.is_integer(kind) or types.is_floating(kind) or types.is_boolean(kind))


def plain(array: Array) -> Array:
    """The array without its dictionary or extension type."""
    if isinstance(array, pa.DictionaryArray):
        return plain(array.dictionary).take(array.indices)
    if isinstance(array, pa.ExtensionArray):
        return plain(array.storage)
    if pa.types.is_string_view(array.type):
        return array.cast(pa.large_string())
    if pa.types.is_run_end_encoded(array.type):
        return plain(compute().run_end_decode(array))
    return array


def as_text(array: Array) -> Array:
    """Each cell as a person would write it, and the empty text for a null or NaN."""
    if isinstance(array, pa.DictionaryArray):
        codes, values = coded(array)
        return arrays.take(values, codes)
    if getattr(array.type, "extension_name", None) == "arrow.uuid":
        return arrays.from_strings([_spelt(cell) for cell in array.to_pylist()])
    texts = _typed_text(plain(array))
    if not texts.null_count:
        return texts
    return compute().coalesce(texts, arrays.from_strings([""]).cast(texts.type)[0])


def _typed_text(array: Array) -> Array:
    kind = array.type
    if arrays.is_text(kind):
        return array
    if pa.types.is_floating(kind):
        return _float_text(array)
    if pa.types.is_timestamp(kind):
        texts = local_times(array).cast(pa.string())
        return compute().replace_substring_regex(texts, r"( 00:00:00)?\.0+$| 00:00:00$", "")
    if pa.types.is_decimal(kind):
        return compute().replace_substring_regex(
            array.cast(pa.string()), r"(\.\d*[1-9])0+$|^(0)E-\d+$", r"\1\2"
        )
    try:
        return array.cast(pa.large_string())
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
        return arrays.from_strings([_spelt(cell) for cell in array.to_pylist()])


def _float_text(array: Array) -> Array:
    values = arrays.values_of(array)
    values = values.astype(np.float32) if values.itemsize == 2 else values
    nulls = arrays.nulls_of(array) | np.isnan(values)
    texts = arrays.from_numpy(values, nulls).cast(pa.string())
    # Arrow writes large whole numbers with an exponent, which would not match the same integer.
    with np.errstate(invalid="ignore"):
        whole = ~nulls & (values == np.rint(values)) & (np.abs(values) < 2.0**63)
    integers = arrays.from_numpy(np.where(whole, values, 0).astype(np.int64), ~whole)
    return compute().coalesce(integers.cast(pa.string()), texts)


def _spelt(cell: object) -> str | None:
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    return None if cell is None else str(cell)


def local_times(stamps: Array) -> Array:
    """Timestamps as the clock of their own zone showed them."""
    if stamps.type.tz in (None, "UTC", "+00:00"):
        return stamps.view(pa.timestamp(stamps.type.unit))
    from evaldsl.data.cells.zones import on_the_clock

    return on_the_clock(stamps)


def coded(array: Array) -> tuple[NDArray[np.integer[Any]], Array]:
    """A code for each row, and the text that each code stands for."""
    if not isinstance(array, pa.DictionaryArray):
        array = plain(array) if pa.types.is_string_view(array.type) else array
        if few := _small_integers(array):
            return few
        hashable = is_number(array.type) or pa.types.is_temporal(array.type)
        hashable = hashable and not pa.types.is_float16(array.type)
        array = (array if hashable else as_text(array)).dictionary_encode()
    codes, values = arrays.values_of(array.indices), as_text(array.dictionary)
    if array.indices.null_count:
        codes = np.where(arrays.nulls_of(array.indices), len(values), codes.astype(np.int32))
        values = pa.concat_arrays([values, arrays.from_strings([""]).cast(values.type)])
    return (codes.astype(np.int64) if codes.dtype == np.uint64 else codes), values


def _small_integers(array: Array) -> tuple[NDArray[np.integer[Any]], Array] | None:
    """Classes stored as booleans or small integers are their own codes."""
    if array.null_count or not len(array):
        return None
    if pa.types.is_boolean(array.type):
        return arrays.values_of(array).view(np.int8), arrays.from_strings(["false", "true"])
    if not pa.types.is_signed_integer(array.type):
        return None
    values = arrays.values_of(array)
    least, most = int(values.min()), int(values.max())
    if most - least > 127:
        return None
    texts = arrays.from_strings([str(number) for number in range(least, most + 1)])
    return (values - least if least else values), texts


def labels_of(array: Array, missing: frozenset[str]) -> Labels:
    codes, texts = coded(array)
    if len(texts) > max(2 * len(codes), _FEW):
        used, codes = np.unique(codes, return_inverse=True)
        texts = arrays.take(texts, used)
    if len(texts) > _FEW_LABELS or texts.get_total_buffer_size() > _FEW_BYTES:
        return Labels(codes, ManyLabels(blanked(cleaned(texts), missing)))
    labels = _cleaned_few(tuple(arrays.to_strings(texts)))
    if not missing and all(labels):
        return Labels(codes, labels)
    return Labels(codes, [label if label and label not in missing else None for label in labels])


@lru_cache(maxsize=64)
def _cleaned_few(texts: tuple[str, ...]) -> tuple[str, ...]:
    """Cached, since successive frames often have the same dictionary."""
    return tuple(map(clean_label, texts))


def cleaned(texts: Array) -> Array:
    """`clean_label` of every cell, with Python only for the rare ones that Arrow cannot do."""
    offsets, data = arrays.text_buffers(texts)
    if not len(data):
        return texts
    least = data.min()
    if least <= ord("."):  # or else there is neither a space nor a point
        first, last = _edges(offsets, data)
        if least <= 32 and min(first.min(), last.min()) <= 32:
            texts = compute().ascii_trim_whitespace(texts)
        if last.min() <= ord("0") and (data == ord(".")).any():
            whole = r"^(?:-(0)|(0|-?[1-9]\d*))\.0+$"
            texts = compute().replace_substring_regex(texts, whole, r"\1\2")
    if least >= 32 and data.max() <= 126:
        return texts
    unclean = compute().match_substring_regex(texts, _MAY_BE_UNCLEAN)
    codes, distinct = coded(texts.filter(unclean))
    mended = arrays.from_strings([clean_label(text) for text in arrays.to_strings(distinct)])
    return compute().replace_with_mask(texts, unclean, arrays.take(mended, codes).cast(texts.type))


def without_comma_zeros(array: Array) -> Array:
    """`1,0` as `1`. `1,000` stays, since it may be a thousand."""
    is_coded = isinstance(array, pa.DictionaryArray)
    texts = array.dictionary if is_coded else array
    if not arrays.is_text(texts.type) or b",0" not in arrays.text_buffers(texts)[1].tobytes():
        return array
    whole = r"^\s*(?:-?(0),0+|(-?[1-9]\d*),(?:00?|0{4,}))\s*$"
    texts = compute().replace_substring_regex(texts, whole, r"\1\2")
    return pa.DictionaryArray.from_arrays(array.indices, texts, safe=False) if is_coded else texts


def _edges(offsets: NDArray[Any], data: arrays.Bytes) -> tuple[arrays.Bytes, arrays.Bytes]:
    """The first and last byte of each cell; arbitrary for an empty one."""
    return data.take(offsets[:-1], mode="clip"), data.take(offsets[1:] - 1, mode="clip")


def may_hold(kind: Any, keys: frozenset[str]) -> bool:
    """Whether a column of this type could hold any of these keys."""
    if is_number(kind) or pa.types.is_temporal(kind) or pa.types.is_decimal(kind):
        return any(key.lstrip("-")[:1].isdigit() or key in ("inf", "-inf") for key in keys)
    return bool(keys) and not pa.types.is_nested(kind)


def search(array: Array, keys: frozenset[str], missing: frozenset[str]) -> frozenset[str]:
    if not len(array) or not may_hold(array.type, keys):
        return frozenset()
    if isinstance(array, pa.DictionaryArray):
        codes, texts = coded(array)
        found = search(texts, keys, missing)
        if not found:
            return found
        used = np.zeros(len(texts), bool)
        used[codes] = True
        return found if used.all() else search(arrays.take(texts, used.nonzero()[0]), keys, missing)
    if is_number(array.type):
        array = arrays.take(array, _near_numbers(arrays.values_of(array), keys).nonzero()[0])
    texts = as_text(array)
    if len(texts) > _FEW:
        texts = texts.filter(arrays.from_numpy(_near_texts(texts, keys))).unique()
    labels = labels_of(texts, missing).values if len(texts) > _FEW else _few_labels(texts, missing)
    return keys.intersection(map(LOOSELY.key, filter(None, labels)))


def _few_labels(texts: Array, missing: frozenset[str]) -> set[str]:
    return set(map(clean_label, set(arrays.to_strings(texts)))) - missing


def _near_numbers(values: NDArray[Any], keys: frozenset[str]) -> Mask:
    near = np.zeros(len(values), bool)
    for key in keys:
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                near |= values == float(key)
        except ValueError:
            continue
    return near


def _near_texts(texts: Array, keys: frozenset[str]) -> Mask:
    """The cells whose length and outer bytes do not rule out that they spell a key."""
    offsets, data = arrays.text_buffers(texts)
    if not len(data):
        return np.zeros(len(texts), bool)
    others = {"1": ["true", "1.0"], "0": ["false", "-0.0"]}
    spellings = [*keys, *(word for key in keys for word in others.get(key, []))]
    spellings += [key + ".0" for key in keys if key.lstrip("-").isdigit()]
    spellings += [unicodedata.normalize("NFD", word) for word in spellings]
    cased = [form.encode() for word in spellings for form in (word, word.upper())]
    first, last = _edges(offsets, data)
    near: Mask = byte_set(_SPACES + _NOT_ASCII + b"".join(w[:1] for w in cased)).take(first)
    if near.any():
        near &= byte_set(_SPACES + _NOT_ASCII + b"".join(w[-1:] for w in cased)).take(last)
        # A full-width letter takes three bytes, and so does a wide or invisible space.
        short = np.diff(offsets) <= 3 * max(map(len, cased)) + 24
        near &= short | (first <= 32) | (last <= 32) | (last == ord("0"))
    return near


def blanked(labels: Array, missing: frozenset[str]) -> Array:
    """Clean labels, with the empty text for those that are declared missing."""
    if not missing:
        return labels
    words = arrays.from_strings(["", *missing]).cast(labels.type)
    return compute().if_else(compute().is_in(labels, words), words[0], labels)
