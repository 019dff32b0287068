"""Particular rows, for showing to people."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Picks(NamedTuple):
    """The first rows of `total`, highest `by` first and else in file order."""

    total: int
    by: NDArray[Any]
    partitions: NDArray[Any]
    rows: NDArray[Any]

    def first(self, most: int) -> "Picks":
        order = np.argsort(-self.by, kind="stable")[:most]
        return Picks(self.total, self.by[order], self.partitions[order], self.rows[order])

    @property
    def places(self) -> list[tuple[int, int]]:
        return list(zip(self.partitions.tolist(), self.rows.tolist(), strict=True))


def merged_picks(parts: Sequence[Picks], most: int) -> Picks:
    arrays = (np.concatenate([part[field] for part in parts]) for field in (1, 2, 3))
    return Picks(sum(part.total for part in parts), *arrays).first(most)
