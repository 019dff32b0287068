"""Cells grouped by shape: `2026/1/31` has the shape `9999/9/99`.

A column has many values but few shapes, so Python reads each shape once and NumPy does the rest.
"""

from collections.abc import Iterator

import numpy as np

from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Bytes, Mask, Rows, compute

_AS_SHAPE = bytes.maketrans(b"012345678", b"999999999")
_LONGEST = 400
_FULL_WIDTH = "０１２３４５６７８９．，％－＋：／"


def shape_of(text: bytes) -> bytes:
    return text.translate(_AS_SHAPE)


class Shapes:
    def __init__(self, texts: Array) -> None:
        self._offsets, self._data = arrays.text_buffers(texts)
        content = self._data.tobytes()
        if b"\xef" in content and b"\xef\xbc" in content:
            for wide in _FULL_WIDTH:
                texts = compute().replace_substring(texts, wide, chr(ord(wide) - 0xFEE0))
            self._offsets, self._data = arrays.text_buffers(texts)
            content = self._data.tobytes()
        coded = arrays.from_buffers(self._offsets, shape_of(content)).dictionary_encode()
        self._codes, self._shapes = arrays.values_of(coded.indices), coded.dictionary

    def matching(self, rough_pattern: str) -> Iterator[tuple[bytes, Rows]]:
        """Each shape with its rows. The pattern spares Python the many shapes of free text."""
        likely = arrays.values_of(compute().match_substring_regex(self._shapes, rough_pattern))
        likely &= arrays.text_sizes(self._shapes) <= _LONGEST
        narrow = self._codes.astype(np.min_scalar_type(len(self._shapes)))
        order = np.argsort(narrow, kind="stable")
        bounds = arrays.offsets_of(np.bincount(self._codes))
        for code in likely.nonzero()[0].tolist():
            yield self._shapes[code].as_py().encode(), order[bounds[code] : bounds[code + 1]]

    def letters(self, rows: Rows, width: int) -> Bytes:
        """The bytes of these cells of one shape, a cell a row."""
        windows = np.lib.stride_tricks.sliding_window_view(self._data, width)
        return np.asarray(windows[self._offsets[rows]])


_NO_VALUE = r"(?i)^[\s\pZ]*(na|n/a|#n/a|[-+]?nan|nat|null|<na>|\\n)?[\s\pZ]*$"


def without_value(texts: Array) -> Mask:
    """The cells that are empty, or say that there is no number or date."""
    return arrays.values_of(compute().match_substring_regex(texts, _NO_VALUE))
