"""Files side by side: the main one streams, and the wanted columns of the others are held."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from evaldsl.base.diagnostics import DataError, counted
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.join.ids import Ids, among, counts_up, number_ids, read_ids, shared_ids
from evaldsl.data.join.lookup import Held
from evaldsl.data.problems import problem
from evaldsl.data.source import (
    Dates,
    Evidence,
    Frame,
    Labels,
    Numbers,
    Partition,
    Place,
    Source,
    Wanted,
)
from evaldsl.messages import listing

__all__ = ["Join", "Side", "counts_up", "shared_ids"]


class Side(NamedTuple):
    """A file to join, and the id columns of both. With no ids, rows are paired in order."""

    source: Source
    main_ids: tuple[int, ...]
    ids: tuple[int, ...]


class _Attached(NamedTuple):
    held: Held
    first_column: int
    rows: Rows  # its row for each row of the main source
    starts: Rows  # the first row of each of its partitions


class _SideEvidence(NamedTuple):
    first_column: int
    evidence: Evidence


class Join:
    local_because = "a join"

    def __init__(self, main: Source, sides: Sequence[Side], executor: Executor) -> None:
        self.name, self.description = main.name, main.description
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
            rows = _by_id(ours, theirs, executor) if side.ids else _by_position(ours, theirs)
            held = Held(side.source, executor)
            self._sides.append(_Attached(held, len(self.columns), rows, theirs.starts))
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
            side.held.expect(own)
        main = {at: forms for at, forms in wanted.items() if self._side_of(at) is None}
        return partial(self._read, self._main.reader(main))

    def review(self, evidence: Evidence) -> None:
        tagged = [seen for seen in evidence if isinstance(seen, _SideEvidence)]
        self._main.review(evidence.difference(tagged))
        for side in self._sides:
            own = [seen.evidence for seen in tagged if seen.first_column == side.first_column]
            side.held.source.review(frozenset().union(*own))

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        if column is None or (side := self._side_of(column)) is None:
            return self._main.locate(partition, rows, column)
        theirs = side.rows[self._starts[partition] + np.asarray(rows, np.intp)]
        partitions = np.searchsorted(side.starts, theirs, "right") - 1
        places: dict[int, Place] = {}
        for number in set(partitions.tolist()):
            chosen = (partitions == number).nonzero()[0]
            within = (theirs[chosen] - side.starts[number]).tolist()
            found = side.held.source.locate(number, within, column - side.first_column)
            places.update(zip(chosen.tolist(), found, strict=True))
        return [places[at] for at in range(len(rows))]

    def _side_of(self, column: int) -> _Attached | None:
        return next((side for side in reversed(self._sides) if column >= side.first_column), None)

    def _read(
        self, read: Callable[[Partition], Iterator[Frame]], partition: Partition
    ) -> Iterator[Frame]:
        for frame in read(partition):
            yield _JoinedFrame(frame, int(self._starts[partition.number]), self._side_of)


class _JoinedFrame:
    def __init__(self, main: Any, start: int, side_of: Callable[[int], _Attached | None]) -> None:
        self.rows, self.offset = main.rows, main.offset
        self._main = main
        self._span = slice(start + main.offset, start + main.offset + main.rows)
        self._side_of = side_of
        self._seen: set[Hashable] = set()

    def labels(self, column: int) -> Labels:
        if (side := self._side_of(column)) is None:
            return Labels(*self._main.labels(column))
        codes, values = side.held.column(column - side.first_column, "labels")[0]
        codes = codes[side.rows[self._span]]
        if len(values) <= 2 * self.rows:
            return Labels(codes, values)
        used, codes = np.unique(codes, return_inverse=True)
        return Labels(codes, list(map(values.__getitem__, used.tolist())))

    def numbers(self, column: int) -> Numbers:
        return Numbers(*self._measured(column, "numbers"))

    def dates(self, column: int) -> Dates:
        return Dates(*self._measured(column, "dates"))

    def text(self, column: int, rows: Sequence[int]) -> list[str | None]:
        if (side := self._side_of(column)) is None:
            return list(self._main.text(column, rows))
        if not len(rows):
            return []
        texts = side.held.column(column - side.first_column, "text")[0]
        chosen = arrays.take(texts, side.rows[self._span][np.asarray(rows, np.intp)])
        return [text or None for text in arrays.to_strings(chosen)]

    def all_text(self, column: int) -> Array:
        return self._texts(column, "text", self._main.all_text)

    def ids(self, column: int) -> Array:
        return self._texts(column, "ids", self._main.ids)

    def search(self, column: int, keys: frozenset[str]) -> frozenset[str]:
        """For a side, the answer is for its whole file, all of whose rows are in the join."""
        if (side := self._side_of(column)) is None:
            return frozenset(self._main.search(column, keys))
        return side.held.search(column - side.first_column, keys)

    def evidence(self) -> Evidence:
        return frozenset(self._main.evidence() | self._seen)

    def _measured(self, column: int, form: str) -> tuple[Any, Rows]:
        if (side := self._side_of(column)) is None:
            values, bad = getattr(self._main, form)(column)
            return values, bad
        (values, bad), evidence = side.held.column(column - side.first_column, form)
        self._seen.add(_SideEvidence(side.first_column, evidence))
        rows = side.rows[self._span]
        return values[rows], arrays.NO_ROWS if bad is None else bad[rows].nonzero()[0]

    def _texts(self, column: int, form: str, of_main: Callable[[int], Array]) -> Array:
        if (side := self._side_of(column)) is None:
            return of_main(column)
        texts = side.held.column(column - side.first_column, form)[0]
        return arrays.take(texts, side.rows[self._span])


def _by_position(ours: Ids, theirs: Ids) -> Rows:
    if len(ours.values) != len(theirs.values):
        message = (
            f"{ours.source.name} has {counted(len(ours.values), 'row')} but {theirs.source.name} "
            f"has {len(theirs.values):,}, so they cannot be paired by position"
        )
        hint = "give both files the same rows in the same order, or an id column"
        raise problem("rows-differ", message, hint, theirs.source.name)
    return np.arange(len(ours.values))


def _by_id(ours: Ids, theirs: Ids, executor: Executor) -> Rows:
    for ids in (ours, theirs):
        _refuse_blanks(ids)
    our_codes, their_codes, size = number_ids(ours.values, theirs.values, executor)
    _refuse_repeats(ours, our_codes)
    _refuse_repeats(theirs, their_codes)
    row_of = np.full(size, -1)
    row_of[their_codes] = np.arange(len(their_codes))
    rows = row_of[our_codes]
    if len(our_codes) != len(their_codes) or rows.min(initial=0) < 0:
        only_theirs = (~among(their_codes, our_codes, size)).nonzero()[0]
        raise _rows_differ(ours, (rows < 0).nonzero()[0], theirs, only_theirs)
    return rows


def _id_name(ids: Ids) -> str:
    return listing(f"`{ids.source.columns[column]}`" for column in ids.columns)


def _refuse_blanks(ids: Ids) -> None:
    if ids.values.null_count:
        place = ids.place(int(np.argmax(arrays.nulls_of(ids.values))))
        message = (
            f"the id {_id_name(ids)} is missing in {counted(ids.values.null_count, 'row')} of "
            f"{ids.source.name}, first on line {place.line}"
        )
        raise problem("missing-value", message, "give every row an id", *place)


def _refuse_repeats(ids: Ids, codes: Rows) -> None:
    times = np.bincount(codes)
    if times.max(initial=0) < 2:
        return
    rows = (times[codes] > 1).nonzero()[0]
    firsts = rows[np.sort(np.unique(codes[rows], return_index=True)[1])]
    first, second = map(ids.place, rows[codes[rows] == codes[rows[0]]][:2].tolist())
    earlier = f"line {first.line}" + (f" of {first.file}" if first.file != second.file else "")
    message = (
        f"{ids.source.name} repeats {counted(len(firsts), 'id')} in {_id_name(ids)}: "
        f"{ids.quoted_examples(firsts)} (the first is on {earlier} and again on line {second.line})"
    )
    hint = 'remove the repeats, or name all the columns that tell rows apart: id = ["a", "b"]'
    raise problem("duplicate-id", message, hint, *second)


def _rows_differ(ours: Ids, only_ours: Rows, theirs: Ids, only_theirs: Rows) -> DataError:
    sides = [(ours, only_ours, theirs), (theirs, only_theirs, ours)]
    sides = [side for side in sides if len(side[1])]
    message = "; ".join(
        f"{other.source.name} lacks {counted(len(rows), 'id')} of {ids.source.name}: "
        + ids.quoted_examples(rows)
        for ids, rows, other in sides
    )
    hint = "both files must cover the same rows; a row left out could be one that the model misses"
    if len(only_ours) == len(ours.values):
        hint = f"no id is in both: check that {_id_name(ours)} is the id, and is spelt alike"
    return problem("rows-differ", message, hint, *sides[0][0].place(int(sides[0][1][0])))
