"""Thin out weak slices that only echo one another.

One fault makes many slices significant: its parents, its parts, and whatever correlates with it.
A slice is kept only if it has more errors than the other kept slices account for.
"""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]


class Suspect(NamedTuple):
    key: int
    columns: tuple[int, ...]
    rows: Bits


class _Stratum(NamedTuple):
    rows: Bits
    size: int
    error_rate: float


def packed(rows: NDArray[np.bool_]) -> Bits:
    """A set of rows at one bit each, which makes counting an overlap quick."""
    as_bytes = np.packbits(rows)
    return np.concatenate((as_bytes, np.zeros(-len(as_bytes) % 8, np.uint8))).view(np.uint64)


def distinct_suspects(
    strongest_first: Iterable[Suspect], wrong: NDArray[np.bool_], alpha: float, most: int
) -> list[Suspect]:
    everyone, erring = packed(np.ones(len(wrong), dtype=bool)), packed(wrong)
    kept: list[Suspect] = []
    strata: list[_Stratum] = []
    for suspect in strongest_first:
        if any(_is_variant(suspect, other) for other in kept):
            continue
        if not kept or _p_unexplained(_new_rows(suspect, kept), strata, erring) <= alpha:
            kept.append(suspect)
            if len(kept) == most:
                break
            strata = _strata(kept, everyone, erring)

    # A broad slice that was kept early may be no more than the sum of later ones.
    for suspect in list(kept):
        others = [other for other in kept if other is not suspect]
        overlaps = any((suspect.rows & other.rows).any() for other in others)
        strata = _strata(others, everyone, erring)
        if overlaps and _p_unexplained(_new_rows(suspect, others), strata, erring) > alpha:
            kept = others
    return kept


def _is_variant(suspect: Suspect, other: Suspect) -> bool:
    return suspect.columns == other.columns and bool((suspect.rows & other.rows).any())


def _new_rows(suspect: Suspect, kept: Sequence[Suspect]) -> Bits:
    """Inside a kept slice, a slice on the same columns can only find a slightly better cut."""
    rows = suspect.rows
    for other in kept:
        if set(suspect.columns) <= set(other.columns):
            rows = rows & ~other.rows
    return rows


def _strata(kept: Sequence[Suspect], everyone: Bits, erring: Bits) -> list[_Stratum]:
    """Give each row to the worst kept slice that holds it, and the rest to a last stratum."""
    slices = [suspect.rows for suspect in kept]
    slices.sort(key=lambda rows: _size(rows & erring) / _size(rows), reverse=True)
    strata, left = [], everyone
    for rows in (*slices, everyone):
        own, left = rows & left, left & ~rows
        if size := _size(own):
            strata.append(_Stratum(own, size, _size(own & erring) / size))
    return strata


def _p_unexplained(rows: Bits, strata: Sequence[_Stratum], erring: Bits) -> float:
    """The Mantel–Haenszel p-value of "these rows err no more than others in their strata"."""
    expected = variance = 0.0
    for stratum_rows, size, rate in strata:
        inside = _size(rows & stratum_rows)
        expected += inside * rate
        variance += inside * (size - inside) / max(size - 1, 1) * rate * (1 - rate)
    if not variance:
        return 1.0
    return math.erfc((_size(rows & erring) - expected) / math.sqrt(2 * variance)) / 2


def _size(rows: Bits) -> int:
    return int(np.bitwise_count(rows).sum())
