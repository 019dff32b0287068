"""Reads a run, or a file of grades, into memory in one pass."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from evaldsl.base.diagnostics import DataError, quoted
from evaldsl.base.limits import check_ranking
from evaldsl.base.parallel import Executor
from evaldsl.data import arrays, problems
from evaldsl.data.arrays import Array, Rows
from evaldsl.data.hashing import hashes_of
from evaldsl.data.join.ids import Ids
from evaldsl.data.passes import over_partitions
from evaldsl.data.retrieval.cells import Fault, FrameItems
from evaldsl.data.retrieval.items import Codes, Items, end_to_end, first_repeat, hashed
from evaldsl.data.source import Evidence, Form, Partition, Source, Wanted
from evaldsl.messages import msg


class Roles(NamedTuple):
    """What the columns of one file are."""

    query: tuple[int, ...]  # with none, each row is a query
    item: tuple[int, ...] = ()
    score: int | None = None
    grade: int | None = None
    retrieved: int | None = None
    relevant: int | None = None
    others: tuple[int, ...] = ()  # these may describe whole queries

    @property
    def has_lists(self) -> bool:
        return self.retrieved is not None or self.relevant is not None

    @property
    def wanted(self) -> Wanted:
        wanted: dict[int, set[Form]] = {at: {"text"} for at in (*self.query, *self.item)}
        forms: list[tuple[int | None, Form]] = [(at, "text") for at in self.others]
        forms += [(self.score, "numbers"), (self.grade, "numbers")]
        for column, form in (*forms, (self.retrieved, "lists"), (self.relevant, "lists")):
            if column is not None:
                wanted.setdefault(column, set()).add(form)
        return {column: frozenset(forms) for column, forms in wanted.items()}


class Loaded(NamedTuple):
    """Its queries are numbered as they first appear."""

    roles: Roles
    names: Ids  # of the queries; `place` takes a row of the file
    first_rows: Rows
    columns: Mapping[int, Array]  # those that hold one value within each query
    ranked: Items | None
    graded: Items | None

    @property
    def source(self) -> Source:
        return self.names.source

    def name_of(self, query: int) -> str:
        return quoted(self.names.examples(np.array([query]))[0])


class _Piece(NamedTuple):
    partition: int
    rows: int
    names: Array | None
    first_rows: Rows
    columns: dict[int, Array]
    items: list[Items | None]  # ranked, then graded
    faults: list[Fault]
    evidence: Evidence

    @property
    def size(self) -> int:
        return max((len(items.queries) for items in self.items if items), default=0)


def load_all(readings: Iterable[tuple[Source, Roles]], executor: Executor) -> Iterator[Loaded]:
    """Runs may be columns of one file. What differs within a query is then found out once."""
    of_items: dict[object, set[int]] = {}
    for source, roles in readings:
        known = of_items.setdefault((source, roles.query), set())
        others = tuple(at for at in roles.others if at not in known)
        loaded = _load(source, roles._replace(others=others), executor)
        known.update(at for at in others if at not in loaded.columns)
        yield loaded


def _load(source: Source, roles: Roles, executor: Executor) -> Loaded:
    if roles.others and not roles.has_lists:
        # The first rows rule out most columns that describe items, such as their long texts.
        pieces = (_pieces(source, roles, partition) for partition in source.partitions())
        if first := next((piece for each in pieces for piece in each), None):
            roles = roles._replace(others=tuple(first.columns))
    found, items = [], 0
    for own in over_partitions(source, lambda at: list(_pieces(source, roles, at)), executor):
        found.append(own)
        items += sum(piece.size for piece in own)
        check_ranking(source.name, items=items)
    starts = np.cumsum([0, *(sum(piece.rows for piece in each) for each in found)])
    every = [piece for each in found for piece in each]
    if not every:
        raise problems.no_rows(source.name)
    source.review(frozenset().union(*(piece.evidence for piece in every)))
    if faulty := next((piece for piece in every if piece.faults), None):
        raise _told(source, faulty.partition, min(faulty.faults, key=lambda each: each.row))
    loaded = _merged(every, Ids(source, roles.query, None, starts), roles)
    check_ranking(source.name, queries=len(loaded.first_rows))
    _insist_on_no_repeats(loaded, executor)
    return loaded


def _pieces(source: Source, roles: Roles, partition: Partition) -> Iterator[_Piece]:
    frame: Any
    for frame in source.reader(roles.wanted)(partition):
        cells = FrameItems(frame, roles.query)
        sides = (roles.score, roles.retrieved, False), (roles.grade, roles.relevant, True)
        items: list[Items | None] = []
        for number, listed, are_grades in sides:
            if number is not None:
                items.append(cells.in_rows(roles.item, number, are_grades))
            else:
                items.append(None if listed is None else cells.in_lists(listed, are_grades))
        firsts = _firsts(cells.queries)
        others = {at: frame.ids(at) for at in roles.others}
        yield _Piece(
            partition.number,
            frame.rows,
            cells.names,
            firsts,
            _by_query(others, cells.queries, firsts),
            items,
            [each._replace(row=frame.offset + each.row) for each in cells.faults],
            frame.evidence(),
        )


def _firsts(codes: Codes) -> Rows:
    """Where each code first appears, given that they first appear in order."""
    return np.flatnonzero(np.diff(np.maximum.accumulate(codes), prepend=-1))


def _by_query(columns: Mapping[int, Array], codes: Codes, firsts: Rows) -> dict[int, Array]:
    """One cell for each query, of the columns that differ within none."""
    return {
        at: arrays.take(cells, firsts).cast(pa.large_string())
        for at, cells in columns.items()
        if len(firsts) == len(codes) or cells.equals(arrays.take(cells, firsts[codes]))
    }


def _merged(pieces: Sequence[_Piece], ids: Ids, roles: Roles) -> Loaded:
    starts = np.cumsum([0, *(piece.rows for piece in pieces)])
    first_rows = np.concatenate([p.first_rows + at for p, at in zip(pieces, starts, strict=False)])
    if roles.query:
        coded = pa.concat_arrays([piece.names for piece in pieces]).dictionary_encode()
        names, codes = coded.dictionary, arrays.values_of(coded.indices)
    else:
        codes = np.arange(len(first_rows), dtype=np.int32)
        names = arrays.from_numpy(codes + 1).cast(pa.large_string())
    firsts = _firsts(codes)
    of_pieces = np.split(codes, np.cumsum([len(piece.first_rows) for piece in pieces])[:-1])
    shared: Collection[int] = [at for at in roles.others if all(at in p.columns for p in pieces)]
    columns = {at: pa.concat_arrays([piece.columns[at] for piece in pieces]) for at in shared}

    def whole(side: int) -> Items | None:
        parts = []
        for piece, numbers, start in zip(pieces, of_pieces, starts, strict=False):
            if (items := piece.items[side]) is None:
                return None
            piece.items[side] = None  # a run is large, so no second copy of it is kept
            rows = None if items.rows is None else items.rows + start
            parts.append(items._replace(queries=numbers[items.queries], rows=rows))
        items = end_to_end(parts)
        if roles.query or items.hashes is None:
            return items
        return items._replace(hashes=hashed(items.hashes, hashes_of(names)[items.queries]))

    ranked, graded = whole(0), whole(1)
    loaded = Loaded(
        roles,
        ids._replace(values=names),
        first_rows[firsts],
        _by_query(columns, codes, firsts),
        ranked,
        graded,
    )
    if roles.has_lists and len(firsts) < starts[-1]:
        raise _listed_twice(loaded, int(starts[-1]))
    return loaded


def _told(source: Source, partition: int, fault: Fault) -> DataError:
    place = source.locate(partition, [fault.row], fault.column)[0]
    cause = fault.cause(column=quoted(source.columns[fault.column]), line=place.line)
    return problems.problem(fault.code, cause, fault.fix, *place)


def _listed_twice(loaded: Loaded, rows: int) -> DataError:
    is_first = np.zeros(rows, bool)
    is_first[loaded.first_rows] = True
    place = loaded.names.place(int(is_first.argmin()))
    cause = msg("line {line} repeats the query of an earlier row", line=place.line)
    fix = msg(
        "with lists, each query has one row; if each row is an item, "
        "name its `score` and `truth` in place of `retrieved` and `relevant`"
    )
    return problems.problem("duplicate-id", cause, fix, *place)


def _insist_on_no_repeats(loaded: Loaded, executor: Executor) -> None:
    roles = loaded.roles
    are_same_rows = roles.score is not None and roles.grade is not None
    sides = (loaded.ranked, roles.retrieved), (loaded.graded, roles.relevant)
    for items, listed in sides[:1] if are_same_rows else sides:
        if items is None or not (repeat := first_repeat(items, executor)):
            continue
        ids = Ids(loaded.source, roles.item or (listed or 0,), items.ids, loaded.names.starts)
        again, first = (ids.place(items.row_of(at)) for at in repeat)
        about: dict[str, Any] = {
            "item": quoted(ids.examples(np.array(repeat))[0]),
            "query": loaded.name_of(items.queries[repeat[0]]),
            "line": again.line,
        }
        cause = msg("the query {query} lists the item {item} twice, on line {line}", **about)
        if items.rows is None:
            cause = msg(
                "the query {query} has the item {item} twice, on lines {first} and {line}",
                first=first.line,
                **about,
            )
        fix = msg("keep one of them; where passages share an id, keep the best of each")
        raise problems.problem("duplicate-id", cause, fix, *again)
