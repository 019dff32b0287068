"""The results of many groups: statuses as an array, and the rest when it is read."""

from collections.abc import Iterator
from typing import Any, Protocol, overload

import numpy as np
from numpy.typing import NDArray

from evaldsl.base.outline import FewRows
from evaldsl.base.report import STATUSES_WORST_FIRST, LazyResults, Result, Status
from evaldsl.evaluate import intervals
from evaldsl.evaluate.intervals import Interval
from evaldsl.evaluate.partition import Partition, Places
from evaldsl.syntax.limits import room_to_recurse

CODES = {status: code for code, status in enumerate(STATUSES_WORST_FIRST)}
_BATCH = 512


class Judge(Protocol):
    """Knows the groups by their places."""

    statuses: NDArray[np.int8]  # as `CODES`

    @property
    def few_rows(self) -> FewRows | None: ...

    def results_at(self, places: Places) -> list[Result]: ...

    def kinds(self, places: Places) -> Partition:
        """Of groups with one status: those whose results differ only in group and rows."""

    def room(self, places: Places) -> Interval | None:
        """Of groups with one status: how far each is inside its limits. None if they have none."""


class GroupResults(LazyResults):
    def __init__(self, judge: Judge, places: Places) -> None:
        self._judge, self._places = judge, places

    def __len__(self) -> int:
        return len(self._places)

    @overload
    def __getitem__(self, at: int) -> Result: ...
    @overload
    def __getitem__(self, at: slice) -> "GroupResults": ...
    def __getitem__(self, at: int | slice) -> "Result | GroupResults":
        return self._only(at) if isinstance(at, slice) else next(iter(self._only([at])))

    def __iter__(self) -> Iterator[Result]:
        for start in range(0, len(self), _BATCH):
            with room_to_recurse():  # the run, which had the room, is over
                results = self._judge.results_at(self._places[start : start + _BATCH])
            yield from results

    def having(self, status: Status) -> "GroupResults":
        return self._only(self._judge.statuses[self._places] == CODES[status])

    def distinct(self) -> "GroupResults":
        with room_to_recurse():
            return self._only(self._judge.kinds(self._places).firsts) if self else self

    def closest(self, most: int) -> "GroupResults":
        with room_to_recurse():
            room = self._judge.room(self._places) if len(self) > most > 0 else None
            if room is None:
                return self[:most]
            near = self._only(intervals.among_lowest(room, most))
            return near._only(self._judge.kinds(near._places).ranks() < most)

    def few_rows(self) -> FewRows | None:
        with room_to_recurse():
            return self._judge.few_rows

    def _only(self, which: Any) -> "GroupResults":
        return GroupResults(self._judge, self._places[which])
