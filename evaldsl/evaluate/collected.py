"""Whole columns in the order of the file, cut into their groups."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Numbering, spelled_out
from evaldsl.data.source import Labels
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Collect, Query
from evaldsl.metrics.inputs import Coded, Key


class Collected:
    """The first `depth` values that the query collects are the keys of the groups."""

    def __init__(self, tallies: Tallies, query: Query, depth: int) -> None:
        assert isinstance(query.reducer, Collect)
        columns = list(tallies.answer(query))
        for at, expr in enumerate(query.reducer.values):
            if at < depth or ir.is_class(expr):
                columns[at] = tallies.respelled(expr, columns[at])
        self._columns = columns[depth:]
        first = columns[0].codes if isinstance(columns[0], Labels) else columns[0]
        groups = Numbering(columns[:depth], len(first))
        used = np.flatnonzero(groups.sizes)
        runs = np.split(np.argsort(groups.codes, kind="stable"), np.cumsum(groups.sizes[used]))
        self._runs: dict[Key, list[NDArray[np.intp]]] = {}
        for key, run in zip(spelled_out(groups.keys_of(used), len(used)), runs, strict=False):
            self._runs.setdefault(tuple(key), []).append(run)

    def of(self, group: Key) -> tuple[Any, ...]:
        """Copies, which the caller may change."""
        rows = np.sort(np.concatenate([np.empty(0, np.intp), *self._runs.get(group, ())]))
        return tuple(
            Coded(each.codes[rows], each.values) if isinstance(each, Labels) else each[rows]
            for each in self._columns
        )
