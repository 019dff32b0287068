"""Sorting and searching, for scores that may be a few sorted runs already, one for each group."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Places = NDArray[np.intp]

# Merging this many takes half the time of NumPy's default sort on Zen 4, and twice on AVX2.
_MOST_MERGED_RUNS = 32
_FEW_VALUES = 1 << 10


def sort(values: NDArray[Any]) -> None:
    """In place. The default sort takes as long on sorted values as on any."""
    is_merge = (
        len(values) > _FEW_VALUES and np.count_nonzero(values[1:] < values[:-1]) < _MOST_MERGED_RUNS
    )
    values.sort(kind="stable" if is_merge else None)


def ascending(values: NDArray[Any]) -> NDArray[Any]:
    """A sorted copy."""
    sort(values := values.copy())
    return values


def below_and_up_to(others: NDArray[Any], values: NDArray[Any]) -> tuple[Places, Places]:
    """How many of the sorted `others` are below each value, and how many are at most as high."""
    # Searching only the stretch that the values span stays within the processor's cache.
    first = np.searchsorted(others, values.min(), "left")
    nearby = others[first : np.searchsorted(others, values.max(), "right")]
    return first + nearby.searchsorted(values, "left"), first + nearby.searchsorted(values, "right")
