"""One source from one or more parts, whose columns are matched by name."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from evaldsl.base.diagnostics import DataError, Diagnostic, quoted
from evaldsl.base.labels import clean_label
from evaldsl.base.limits import check_list
from evaldsl.data import arrays
from evaldsl.data.cells.conventions import (
    NO_MARKS,
    Doubt,
    Marks,
    Sighting,
    Topic,
    Unsettled,
    convention_to_reread,
)
from evaldsl.data.formats.memory import Table
from evaldsl.data.formats.part import Part, ReadContext, file_starts
from evaldsl.data.frame import ArrowFrame, Conventions
from evaldsl.data.problems import check_width, problem, unreadable
from evaldsl.data.source import Evidence, Frame, Partition, Place, Reread, Wanted
from evaldsl.data.twins import TWINS_DIFFER, agree
from evaldsl.messages import PAUSE, Message, Text, joined, listing, msg, plural

_Key = tuple[str, int]  # a column's name, and how many before it have that name
_TOLD_FOR_EACH_PART = ("footer-rows", "stray-cells")


class Member(NamedTuple):
    """A part and its `key=value` folders."""

    part: Part
    constants: Mapping[str, str | None]
    size: int = 1


class _Slice(NamedTuple):
    number: int
    progress: float
    part: Part
    piece: Any
    # For each column: its position in the part, or else the one text that all rows have.
    origins: Sequence[int | str | None]
    twins: Sequence[tuple[int, int]]  # a column, and where the part has another of its name

    @property
    def is_streamed(self) -> bool:
        return getattr(self.piece, "is_streamed", False)


class _Reader(NamedTuple):
    wanted: Wanted
    missing: frozenset[str]
    conventions: Conventions
    subject: Hashable
    names: Mapping[int, str]  # of the wanted columns

    def read(self, partition: Partition) -> Iterator[Frame]:
        assert isinstance(partition, _Slice)
        origins = {column: partition.origins[column] for column in self.wanted}
        stored = {at: self._forms(column) for column, at in origins.items() if isinstance(at, int)}
        twins = [(column, at) for column, at in partition.twins if column in self.wanted]
        stored |= {at: self._forms(column) for column, at in twins}
        offset = 0

        def check(column: int, items: int) -> None:
            check_list(partition.part.name, self.names[column], items)

        try:
            for batch in partition.part.read(partition.piece, stored):
                if not batch.rows:
                    continue
                columns = {
                    column: batch.columns[at]
                    if isinstance(at, int)
                    else arrays.repeated(at, batch.rows)
                    for column, at in origins.items()
                }
                if not all(agree(columns[column], batch.columns[at]) for column, at in twins):
                    raise Reread(self.subject, TWINS_DIFFER, True)
                batch = batch._replace(columns=columns)
                yield ArrowFrame(
                    batch, partition.number, offset, self.missing, self.conventions, check
                )
                offset += batch.rows
        except OSError as cause:
            raise unreadable(partition.part.name, cause) from None

    def _forms(self, column: int) -> Any:
        """Once a decimal mark is in question, the format must hand over the cells as text."""
        forms = self.wanted[column]
        return forms | {"text"} if (column, "numbers") in self.conventions else forms


class Dataset:
    def __init__(
        self, name: str, members: Sequence[Member], context: ReadContext, local_because: Text | None
    ) -> None:
        self.name = name
        self.local_because = local_because
        self._members = members
        self._context = context
        spellings = _spellings(members)
        keys = _all_columns(members, spellings)
        check_width(name, len(keys))
        if TWINS_DIFFER not in context.settled:
            keys = [key for key in keys if not key[1]]
        self._twins = [_twins(member, keys, spellings) for member in members]
        self.columns = tuple(column for column, _ in keys)
        self._origins = [_origins(member, keys, spellings) for member in members]
        self.description = listing(dict.fromkeys(member.part.description for member in members), 3)
        if (count := sum(len(file_starts(member.part)) for member in members)) > 1:
            parts = plural(count, "{count:,} part", "{count:,} parts")
            self.description = joined([self.description, parts], PAUSE)
        tables = (member.part for member in members if isinstance(member.part, Table))
        self.sheets = tuple(dict.fromkeys(table.sheet for table in tables if table.sheet))
        firsts: dict[tuple[str, bool, str | None], Diagnostic] = {}
        for member in members:
            for note in member.part.notes:
                where = note.file if note.code in _TOLD_FOR_EACH_PART else None
                firsts.setdefault((note.code, note.caution, where), note)
        self.notes = tuple(firsts.values())

    def partitions(self) -> Iterator[_Slice]:
        total, done, number = sum(member.size for member in self._members) or 1, 0, 0
        placed = zip(self._members, self._origins, self._twins, strict=True)
        for (part, _, size), origins, twins in placed:
            try:
                for piece, share in part.pieces():
                    yield _Slice(number, (done + share * size) / total, part, piece, origins, twins)
                    number += 1
            except OSError as cause:
                raise unreadable(part.name, cause) from None
            done += size

    def reader(self, wanted: Wanted) -> Callable[[Partition], Iterator[Frame]]:
        missing = frozenset(map(clean_label, self._context.options.missing))
        conventions: Conventions = {
            (column, topic): self._context.settled[self.columns[column], column, topic]
            for column in wanted
            for topic in ("numbers", "dates")
            if (self.columns[column], column, topic) in self._context.settled
        }
        names = {column: self.columns[column] for column in wanted}
        return _Reader(dict(wanted), missing, conventions, self._context.subject, names).read

    def review(self, evidence: Evidence) -> None:
        by_column: dict[tuple[int, Topic], list[Sighting]] = defaultdict(list)
        for seen in evidence:
            if isinstance(seen, Sighting):
                by_column[seen.column, seen.topic].append(seen)
        marks = self._marks(evidence)
        doubts = []
        for (column, topic), sightings in sorted(by_column.items()):
            try:
                file = marks if topic == "numbers" else NO_MARKS
                if convention := convention_to_reread(sightings, file):
                    raise self._context.reread((self.columns[column], column, topic), convention)
            except Unsettled as doubt:
                doubts.append(doubt)
        if doubts:
            raise self._unsettled(min(doubts, key=lambda d: (d.first.partition, d.first.clue.row)))

    def locate(self, partition: int, rows: Sequence[int], column: int | None) -> list[Place]:
        found = next(islice(self.partitions(), partition, None))
        origin = None if column is None else found.origins[column]
        cell = origin + 1 if isinstance(origin, int) else None
        if places := getattr(found.part, "places", None):  # of several files
            return list(places(rows, cell))
        return [Place(found.part.name, line, cell) for line in found.part.lines(found.piece, rows)]

    def _marks(self, evidence: Evidence) -> Marks:
        """What the first rows of every column prove, and all rows of those that were read."""
        first = [member.part.marks for member in self._members]
        clues = [s.clue for s in evidence if isinstance(s, Sighting) and s.topic == "numbers"]
        proved = frozenset(clue.convention for clue in clues if clue.strength == "proved")
        return Marks(proved.union(*(m.proved for m in first)), all(m.semicolons for m in first))

    def _unsettled(self, doubt: Unsettled) -> DataError:
        seen = doubt.first
        place = self.locate(seen.partition, [seen.clue.row], seen.column)[0]
        cell = msg(
            "{text} on line {line}, column `{column}`",
            text=quoted(seen.text),
            line=place.line,
            column=self.columns[seen.column],
        )
        if seen.topic == "dates":
            fix = msg("write the dates as 2026-01-31")
            return problem("bad-date", _open_date(cell, doubt.reason), fix, *place)
        fix = msg("write all the numbers with a decimal point and no thousands separators")
        return problem("bad-number", _open_number(cell, doubt.reason), fix, *place)


def _open_date(cell: Message, doubt: Doubt) -> Message:
    if doubt == "both":
        return msg(
            "{cell}, may have the day or the month first, and the column has both", cell=cell
        )
    return msg(
        "{cell}, may have the day or the month first, and no other cell of the column tells which",
        cell=cell,
    )


def _open_number(cell: Message, doubt: Doubt) -> Message:
    if doubt == "both":
        return msg(
            "{cell}, may have a decimal mark or a thousands separator, and the column has both",
            cell=cell,
        )
    if doubt == "neither":
        return msg(
            "{cell}, may have a decimal mark or a thousands separator, "
            "and no other cell of the column tells which",
            cell=cell,
        )
    return msg(
        "{cell}, may have a decimal mark or a thousands separator, and no other cell of the "
        "column tells which, while another column has decimal commas",
        cell=cell,
    )


def _spellings(members: Sequence[Member]) -> dict[str, str]:
    """Each column name as the first part spells it, unless some part has it in two cases."""
    first: dict[str, str] = {}
    twice: set[str] = set()
    headers = dict.fromkeys(tuple(_own_names(member)) for member in members)
    for names in headers:
        own: dict[str, str] = {}
        for name in names:
            first.setdefault(name.casefold(), name)
            if own.setdefault(name.casefold(), name) != name:
                twice.add(name.casefold())
    return {
        name: name if name.casefold() in twice else first[name.casefold()]
        for names in headers
        for name in names
    }


def _keys(names: Sequence[str], spellings: Mapping[str, str]) -> list[_Key]:
    earlier: Counter[str] = Counter()
    keys = []
    for name in map(spellings.__getitem__, names):
        keys.append((name, earlier[name]))
        earlier[name] += 1
    return keys


def _own_names(member: Member) -> list[str]:
    stored = member.part.columns
    return [*stored, *(name for name in member.constants if name not in stored)]


def _all_columns(members: Sequence[Member], spellings: Mapping[str, str]) -> list[_Key]:
    owners: dict[_Key, str] = {}
    for member in members:
        for key in _keys(_own_names(member), spellings):
            owners.setdefault(key, member.part.name)
    for member in members:
        own = set(_keys(_own_names(member), spellings))
        lacking = [key for key in owners if key not in own]
        if lacking and not member.part.sparse:
            names = listing(f"`{key[0]}`" for key in lacking if owners[key] == owners[lacking[0]])
            cause = msg(
                "{file} has no column {columns}, but {other} has",
                file=member.part.name,
                columns=names,
                other=owners[lacking[0]],
            )
            fix = msg(
                'the parts of one data set need the same columns; pick some with "part-*.csv"'
            )
            doubted = (note for each in members for note in each.part.notes)
            fix = next((note.fix for note in doubted if note.code == "no-header"), None) or fix
            raise problem("bad-file", cause, fix, member.part.name)
    return list(owners)


def _origins(
    member: Member, keys: Sequence[_Key], spellings: Mapping[str, str]
) -> list[int | str | None]:
    stored = {key: at for at, key in enumerate(_keys(member.part.columns, spellings))}
    constants = {spellings[name]: text for name, text in member.constants.items()}
    return [stored[key] if key in stored else constants.get(key[0]) for key in keys]


def _twins(
    member: Member, keys: Sequence[_Key], spellings: Mapping[str, str]
) -> list[tuple[int, int]]:
    columns = {key: column for column, key in enumerate(keys)}
    stored = enumerate(_keys(member.part.columns, spellings))
    return [(columns[key[0], 0], at) for at, key in stored if key not in columns]
