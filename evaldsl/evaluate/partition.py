"""Items sorted into classes by arrays, so that the first of each class can stand for the rest."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Numbering
from evaldsl.data.source import Labels

Places = NDArray[np.intp]

_LARGEST_CODE = 1 << 31


class Partition:
    """`of` gives each item's class. Classes are numbered in the order of their `firsts`."""

    def __init__(self, of: Places, firsts: Places) -> None:
        self.of, self.firsts = of, firsts

    @classmethod
    def singletons(cls, size: int) -> "Partition":
        return cls(np.arange(size), np.arange(size))

    @classmethod
    def by(cls, traits: Iterable[Any], size: int) -> "Partition":
        """Items are alike where they are equal in every trait. All NaNs are equal."""
        keys = [_coded(trait) for trait in traits if np.ndim(trait) and size]
        codes = Numbering(keys, size).codes
        _, firsts, of = np.unique(codes, return_index=True, return_inverse=True)
        order = np.argsort(firsts)
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return cls(ranks[of], firsts[order])

    @property
    def is_singletons(self) -> bool:
        return len(self.firsts) == len(self.of)

    def members(self, number: int) -> Places:
        order, edges = self._sorted
        return order[edges[number] : edges[number + 1]]

    def ranks(self) -> Places:
        """For each item, how many of its class come before it."""
        order, edges = self._sorted
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order)) - edges[self.of[order]]
        return ranks

    @cached_property
    def _sorted(self) -> tuple[Places, Places]:
        return np.argsort(self.of, kind="stable"), np.append(0, np.bincount(self.of).cumsum())


def _coded(trait: NDArray[Any]) -> Labels:
    if trait.min() >= 0 and (largest := trait.max()) < _LARGEST_CODE:
        codes = trait.astype(np.int64)
        if (codes == trait).all():  # counts are their own codes, which saves a sort
            return Labels(codes, range(int(largest) + 1))  # type: ignore[arg-type]
    distinct, codes = np.unique(trait, return_inverse=True)
    return Labels(codes, distinct)  # type: ignore[arg-type]
