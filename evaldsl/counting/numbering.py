"""Gives each combination of keys a number, so that one `bincount` counts them all."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.data.cells.label_lists import joined
from evaldsl.data.source import Labels

Codes = NDArray[np.integer[Any]]

# Up to this many combinations a table of them all is quicker than sorting the ones that occur.
_ALWAYS_DENSE = 1 << 16
_DENSE_PER_ITEM = 16


class Numbering:
    """`codes` gives each item's combination of keys, as a number below `space`."""

    def __init__(self, keys: Sequence[Labels], size: int) -> None:
        self._keys = keys
        self._examples: Codes | None = None
        self.space = math.prod(len(key.values) for key in keys)
        if self.space <= max(_ALWAYS_DENSE, _DENSE_PER_ITEM * size):
            self.codes = _mixed(keys, size, np.min_scalar_type(self.space))
            return
        codes, space = np.zeros(size, np.int64), 1
        for key in keys:
            if space * len(key.values) >= 2**63:
                distinct, codes = np.unique(codes, return_inverse=True)
                space = len(distinct)
            codes, space = codes * len(key.values) + key.codes, space * len(key.values)
        _, self._examples, self.codes = np.unique(codes, return_index=True, return_inverse=True)
        self.space = len(self._examples)

    @cached_property
    def indices(self) -> NDArray[np.intp]:
        return self.codes.astype(np.intp, copy=False)

    @cached_property
    def sizes(self) -> NDArray[np.intp]:
        """How many items have each number. Every sum over the same keys shares it."""
        if self.space == 1:
            return np.array([len(self.codes)])
        return np.bincount(self.indices, minlength=self.space)

    def keys_of(self, used: Codes) -> tuple[Labels, ...]:
        if self._examples is not None:
            examples = self._examples[used]
            return tuple(Labels(key.codes[examples], key.values) for key in self._keys)
        if not self._keys or not len(used):
            return tuple(Labels(used, key.values) for key in self._keys)
        keys, zeros = [], np.broadcast_to(np.int32(0), len(used))
        used = used.astype(np.int32 if self.space < 2**31 else np.int64)
        for key in reversed(self._keys):
            if (size := len(key.values)) == 1:  # as a guard has, and there may be thousands
                keys.append(Labels(zeros, key.values))
                continue
            rest = used // size  # several times quicker than `divmod`
            keys.append(Labels(used - rest * size, key.values))
            used = rest
        return tuple(reversed(keys))


def _mixed(keys: Sequence[Labels], size: int, dtype: np.dtype[Any]) -> Codes:
    # The narrowest type that fits makes this several times faster.
    dtype = np.dtype(np.int64) if dtype.itemsize == 8 else dtype
    varied = [key for key in keys if len(key.values) > 1]
    codes = varied[0].codes.astype(dtype) if varied else np.zeros(size, dtype)
    for key in varied[1:]:
        codes *= len(key.values)
        np.add(codes, key.codes, out=codes, dtype=dtype, casting="unsafe")
    return codes


def taken(key: Labels, items: Any) -> Labels:
    return Labels(key.codes[items], key.values)


def renumbered(keys: Sequence[Labels], only: Any, size: int) -> Numbering:
    """Of `only` some items, `size` in all. Equal values with different codes become one."""
    return Numbering([joined([taken(key, only)]) for key in keys], size)


def end_to_end(parts: Sequence[Sequence[Labels]], size: int) -> Numbering:
    """Of the items of all parts, `size` in all. Each part has codes of its own."""
    return Numbering([joined(same) for same in zip(*parts, strict=True)], size)


def spelled(key: Labels) -> list[Any]:
    """Each item's value."""
    return list(map(list(key.values).__getitem__, key.codes.tolist()))


def spelled_out(keys: Sequence[Labels], size: int) -> list[tuple[Any, ...]]:
    """Each item's values."""
    return list(zip(*map(spelled, keys), strict=True)) if keys else [()] * size
