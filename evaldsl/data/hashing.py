"""Hashes of texts, for many rows at once."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Bytes

Hashes = NDArray[np.uint64]

# Each step can be undone, so texts of one size up to this never share a hash.
UNIQUE_BYTES = 8

_ODD = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)  # SplitMix64's
_LOW_BYTES = np.array([(1 << 8 * size) - 1 for size in range(9)], np.uint64)
_CACHED_ROWS = 1 << 15  # so many rows' arrays stay in the processor's cache


def stirred(hashes: Hashes) -> Hashes:
    """In place, and one to one."""
    for odd in _ODD:
        hashes *= odd
        hashes ^= hashes >> np.uint64(31)
    return hashes


def hashes_of(texts: Array) -> Hashes:
    """Of each text, eight bytes at a time. The empty text has the hash 0."""
    offsets, data = arrays.text_buffers(texts)
    hashes = np.empty(len(texts), np.uint64)
    for start in range(0, len(texts), _CACHED_ROWS):
        ends = offsets[start : start + _CACHED_ROWS + 1]
        hashes[start : start + _CACHED_ROWS] = _hashes(ends - ends[0], data[ends[0] : ends[-1]])
    return hashes


def _hashes(offsets: NDArray[Any], data: Bytes) -> Hashes:
    padded = np.concatenate([data, np.zeros(8, np.uint8)])
    words: Hashes = np.ndarray(len(data) + 1, "<u8", padded, strides=(1,))
    left = np.diff(offsets)
    hashes = left.astype(np.uint64) * _ODD[1]
    if (size := int(left.max())) == left.min():
        # Ids are mostly of one length, and a stride is many times quicker than an index.
        for at in range(0, size, 8):
            hashes ^= words[at : len(data) : size] & _LOW_BYTES[min(size - at, 8)]
            stirred(hashes)
        return hashes
    starts = offsets[:-1].astype(np.intp)
    rows: Any = slice(None)
    while len(left):
        word = words[starts]
        if left.min() < 8:
            word &= _LOW_BYTES.take(left, mode="clip")
        word ^= hashes[rows]
        hashes[rows] = stirred(word)
        if not (longer := left > 8).all():
            kept = longer.nonzero()[0]
            rows = kept if isinstance(rows, slice) else rows[kept]
            starts, left = starts[kept], left[kept]
        starts, left = starts + 8, left - 8
    return hashes
