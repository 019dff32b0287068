"""Files side by side: the main one streams, and the wanted columns of the others are loaded."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.cells.lists import Lists
from evaldsl.data.join.ids import Ids, places_in, read_ids
from evaldsl.data.join.lookup import Lookup
from evaldsl.data.join.matching import match_by_id, match_by_position
from evaldsl.data.source import (
    Dates,
    Evidence,
    Frame,
    Labels,
    MergedNumbers,
    Numbers,
    Partition,
    Place,
    Source,
    Wanted,
)
from evaldsl.messages import msg


class Side(NamedTuple):
    """A file to join, and the id columns of both. With no ids, rows are paired in order."""

    source: Source
    main_ids: tuple[int, ...]
    ids: tuple[int, ...]


class _Attached(NamedTuple):
    lookup: Lookup
    first_column: int
    rows: Rows  # its row for each row of the main source
    starts: Rows  # the first row of each of its partitions


class _SideEvidence(NamedTuple):
    first_column: int
    evidence: Evidence


class Join:
    def __init__(self, main: Source, sides: Sequence[Side], executor: Executor) -> None:
        self.name, self.description, self.sheets = main.name, main.description, main.sheets
        # Translators: completes "… cannot be spread over a cluster".
        self.local_because = main.local_because or msg("a join")
        self.notes = tuple(
            dict.fromkeys(n for s in (main, *(s.source for s in sides)) for n in s.notes)
        )
        self.columns = list(main.columns)
        self._main = main
        self._sides: list[_Attached] = []
        ours: Ids | None = None
        for side in sides:
            if ours is None or ours.columns != side.main_ids:
                ours = read_ids(main, side.main_ids, executor)
                self._starts = ours.starts
            theirs = read_ids(side.source, side.ids, executor)
            rows = (
                match_by_id(ours, theirs, executor) if side.ids else match_by_position(ours, theirs)
            )
            lookup = Lookup(side.source, executor)
            self._sides.append(_Attached(lookup, len(self.columns), rows, theirs.starts))
            self.columns += side.source.columns

    def partitions(self) -> Iterator[Partition]:
        return self._main.partitions()

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        for side in self._sides:
            own = {
                at - side.first_column: forms
                for at, forms in wanted.items()
                if self._side_of(at) is side
            }
            side.lookup.expect(own)
        main = {at: forms for at, forms in wanted.items() if self._side_of(at) is None}
        return partial(self._read, self._main.reader(main))

    def review(self, evidence: Evidence) -> None:
        tagged = [seen for seen in evidence if isinstance(seen, _SideEvidence)]
        self._main.review(evidence.difference(tagged))
        for side in self._sides:
            own = [seen.evidence for seen in tagged if seen.first_column == side.first_column]
            side.lookup.source.review(frozenset().union(*own))

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        if column is None or (side := self._side_of(column)) is None:
            return self._main.locate(partition, rows, column)
        theirs = side.rows[self._starts[partition] + np.asarray(rows, np.intp)]
        return places_in(side.lookup.source, side.starts, theirs, column - side.first_column)

    def _side_of(self, column: int) -> _Attached | None:
        return next((side for side in reversed(self._sides) if column >= side.first_column), None)

    def _read(
        self, read: Callable[[Partition], Iterator[Frame]], partition: Partition
    ) -> Iterator[Frame]:
        for frame in read(partition):
            yield _JoinedFrame(frame, int(self._starts[partition.number]), self._side_of)


class _JoinedFrame:
    def __init__(self, main: Frame, start: int, side_of: Callable[[int], _Attached | None]) -> None:
        self.rows, self.offset = main.rows, main.offset
        self._main = main
        self._span = slice(start + main.offset, start + main.offset + main.rows)
        self._side_of = side_of
        self._seen: set[Hashable] = set()

    def labels(self, column: int) -> Labels:
        if (side := self._side_of(column)) is None:
            return self._main.labels(column)
        codes, values = side.lookup.column(column - side.first_column, "labels")[0]
        codes = codes[side.rows[self._span]]
        if len(values) <= 2 * self.rows:
            return Labels(codes, values)
        used, codes = np.unique(codes, return_inverse=True)
        return Labels(codes, list(map(values.__getitem__, used.tolist())))

    def numbers(self, column: int) -> Numbers:
        numbers: Numbers = self._measured(column, "numbers", Numbers)
        return numbers

    def dates(self, column: int) -> Dates:
        dates: Dates = self._measured(column, "dates", Dates)
        return dates

    def lists(self, column: int) -> Lists:
        if (side := self._side_of(column)) is None:
            return self._main.lists(column)
        whole: Lists = side.lookup.column(column - side.first_column, "lists")[0]
        return whole.take(side.rows[self._span])

    def text(self, column: int, rows: Sequence[int]) -> list[str | None]:
        if (side := self._side_of(column)) is None:
            return self._main.text(column, rows)
        if not len(rows):
            return []
        texts = side.lookup.column(column - side.first_column, "text")[0]
        chosen = arrays.take(texts, side.rows[self._span][np.asarray(rows, np.intp)])
        return [text or None for text in arrays.to_strings(chosen)]

    def all_text(self, column: int) -> Array:
        return self._texts(column, "text", self._main.all_text)

    def ids(self, column: int) -> Array:
        return self._texts(column, "ids", self._main.ids)

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        """For a side, the answer is for its whole file, all of whose rows are in the join."""
        if (side := self._side_of(column)) is None:
            return self._main.search(column, keys)
        return side.lookup.search(column - side.first_column, keys)

    def evidence(self) -> Evidence:
        return self._main.evidence() | self._seen

    def _measured(self, column: int, form: str, kind: type[Numbers | Dates]) -> Any:
        if (side := self._side_of(column)) is None:
            return getattr(self._main, form)(column)
        (values, bad, as_names), evidence = side.lookup.column(column - side.first_column, form)
        self._seen.add(_SideEvidence(side.first_column, evidence))
        rows = side.rows[self._span]
        bad = arrays.NO_ROWS if bad is None else bad[rows].nonzero()[0]
        if as_names is not None:
            return MergedNumbers.of(values[rows], bad, as_names[rows])
        return kind(values[rows], bad)

    def _texts(self, column: int, form: str, of_main: Callable[[int], Array]) -> Array:
        if (side := self._side_of(column)) is None:
            return of_main(column)
        texts = side.lookup.column(column - side.first_column, form)[0]
        return arrays.take(texts, side.rows[self._span])
