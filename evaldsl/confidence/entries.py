"""The answer to a query by subject, as arrays: a million subjects never become Python objects."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from evaldsl.counting.numbering import Numbering, spelled_out
from evaldsl.counting.runs import Kept, spans
from evaldsl.data.cells.label_lists import are_missing
from evaldsl.evaluate.tallies import Tallies
from evaldsl.ir import rows as ir
from evaldsl.ir.queries import Keep, Query
from evaldsl.metrics.inputs import Key

Array = NDArray[Any]
SubjectKeys = tuple[ir.AsLabel, ...]


class Entries(NamedTuple):
    """Each is some rows of one subject in one cell. Where numbers are kept, it is one line."""

    places: Array  # in the table
    cells: Array  # places among the keys that were asked for
    subjects: Array  # numbered from 0, with gaps
    rows: Array
    numbers: tuple[Array, ...]  # the sum of its rows, or those kept of its line

    def by_subject(self, numbers: Array | None) -> Array:
        return np.bincount(self.subjects, numbers)


def keeping(query: Query, *numbers: ir.NumberExpr) -> Query:
    return query.replace(reducer=Keep((*numbers, *filter(None, [query.times]))))


def by_subject(query: Query, subject: SubjectKeys) -> Query:
    return query.replace(keys=(*query.keys, *subject))


def unless_pending(query: Query) -> list[Query]:
    """One that follows a threshold yet to be chosen is asked for later, at each tested one."""
    return [] if query.has(ir.Pending) else [query]


class SubjectTable:
    """The first `depth` keys of the query make the cells, and the next `width` name a subject."""

    def __init__(self, tallies: Tallies, query: Query, depth: int, width: int) -> None:
        self._query, self.answer = query, tallies.whole(query)
        keys, size = self.answer.keys, self.answer.size
        self._names = keys[depth : depth + width]
        self._subjects = Numbering(self._names, size)
        cells = Numbering(keys[:depth], size)
        self._order = np.argsort(cells.codes, kind="stable")
        used = np.flatnonzero(cells.sizes)
        ends = np.cumsum(cells.sizes[used]).tolist()
        respellings = [tallies.schema.respelling(key) or _as_it_is for key in query.keys[:depth]]
        self._runs: dict[Key, list[slice]] = {}
        for at, cell in enumerate(spelled_out(cells.keys_of(used), len(used))):
            pairs = zip(respellings, cell, strict=True)
            spelled = tuple(value and respell(value) for respell, value in pairs)
            self._runs.setdefault(spelled, []).append(slice(ends[at - 1] if at else 0, ends[at]))

    @classmethod
    def of(cls, tallies: Tallies, query: Query, depth: int, width: int) -> "SubjectTable":
        if (key := (cls, query, depth, width)) not in tallies.memory:
            tallies.memory[key] = cls(tallies, query, depth, width)
        table: SubjectTable = tallies.memory[key]
        return table

    def entries(self, cells: Sequence[Key]) -> Entries:
        """A line that names no subject is one of its own."""
        found = self._entries(cells)
        if self._is_nameless is None or not (nameless := self._is_nameless[found.places]).any():
            return found
        if not (found.numbers or self._query.times):  # counted together, and now taken apart
            lines = np.where(nameless, found.rows, 1)
            found = found._replace(rows=found.rows // lines)
            found = Entries._make((*(np.repeat(each, lines) for each in found[:-1]), ()))
            nameless = np.repeat(nameless, lines)
        fresh = int(found.subjects.max()) + np.cumsum(nameless)
        return found._replace(subjects=np.where(nameless, fresh, found.subjects))

    @cached_property
    def _is_nameless(self) -> Array | None:
        blanks = [are_missing(names)[codes] for codes, names in self._names]
        return np.all(blanks, axis=0) if blanks and all(each.any() for each in blanks) else None

    def _entries(self, cells: Sequence[Key]) -> Entries:
        found = [(at, run) for at, cell in enumerate(cells) for run in self._runs.get(cell, ())]
        runs = [self._order[run] for _, run in found]
        places = np.concatenate([self._order[:0], *runs])
        of_cell = np.repeat(np.array([at for at, _ in found], np.int32), list(map(len, runs)))
        subjects = self._subjects.codes[places]
        if 4 * len(places) < self._subjects.space:  # one group of many
            subjects = np.unique(subjects, return_inverse=True)[1]
        answer = self.answer
        if not isinstance(answer, Kept):
            sums = tuple(each[places] for each in answer.state)
            return Entries(places, of_cell, subjects, answer.rows[places], sums)
        sizes = answer.ends[places] - answer.starts[places]
        lines = spans(answer.starts[places], sizes)
        numbers = [column[lines] for column in answer.columns]
        rows = numbers.pop() if self._query.times else np.broadcast_to(1.0, len(lines))
        places, of_cell, subjects = (np.repeat(each, sizes) for each in (places, of_cell, subjects))
        return Entries(places, of_cell, subjects, rows, tuple(numbers))

    @cached_property
    def hashes(self) -> Array:
        """Of each entry's subject, and the same in any order of the rows."""
        hashes = np.zeros(self.answer.size, np.uint64)
        for codes, names in self._names:
            of_name = (crc32((name or "").encode(errors="replace")) for name in names)
            hashes += np.fromiter(of_name, np.uint64, len(names))[codes]
            hashes *= np.uint64(0x9E3779B97F4A7C15)  # spreads names that differ in one digit
        return hashes >> np.uint64(32)


def _as_it_is(value: Any) -> Any:
    return value
