"""The sources of one run or session: opened once, and again if the data refutes a guess."""

import os
import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from evaldsl.base.diagnostics import DataError, SpecError
from evaldsl.base.parallel import Executor
from evaldsl.base.progress import reading
from evaldsl.data import folders, paths, problems
from evaldsl.data.changes import Stamps, changed_at, files_changed, stamps_of
from evaldsl.data.dataset import Dataset, Member
from evaldsl.data.formats.detect import open_parts
from evaldsl.data.formats.part import ALL_FIELDS, PARTITION_BYTES, ReadContext
from evaldsl.data.members import members_of
from evaldsl.data.source import ONE_ROW, ONLY_TABLE, HoldsTable, ReadOptions, Reread, Source
from evaldsl.data.storage import Location, Spool
from evaldsl.messages import Text, msg

if TYPE_CHECKING:
    from evaldsl.data.join.joined import Side

Outcome = TypeVar("Outcome")
_STDIN = Location("-")
_BY_THE_FILE = ReadOptions()


class _Opened(NamedTuple):
    source: Source
    data: object  # its location, or the table, kept alive so that no other gets its `id`
    stamps: Stamps  # of its files; a stream or a table has none
    is_sampled: bool = False  # its columns are those of its first rows


class Files:
    """`executor` runs the scans of joins, which stay in this process.

    `cache` wraps each source and each join once, as `ColumnCache` does.
    """

    def __init__(
        self,
        executor: Executor,
        cache: Callable[[Source], Source] | None = None,
        partition_bytes: int = PARTITION_BYTES,
    ) -> None:
        self._executor = executor
        self._cache = cache
        self._partition_bytes = max(1, partition_bytes)
        self._opened: dict[Hashable, _Opened] = {}
        self._joins: dict[tuple[Source, tuple[Side, ...]], Source] = {}
        self._derived: dict[Hashable, tuple[Sequence[Source], Any]] = {}
        self._settled: dict[Hashable, dict[Hashable, Any]] = {}
        self._own_fields: dict[Hashable, set[str]] = {}  # of JSON objects that hold a table
        self._streams: dict[Location, Location] = {}
        self._spool = Spool()
        self._watched: dict[Location, Stamps] = {}  # as the current job first saw them

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(
        self,
        data: object,
        options: ReadOptions = _BY_THE_FILE,
        name: str | None = None,
        reads: Callable[[], Collection[str]] = tuple,
    ) -> Source:
        """A file, a folder, a glob, a `Location`, `-` for standard input, or a table in memory.

        `name` is what messages call a table. One that is already open keeps its first name.
        `reads` gives the columns that the spec names. A JSON object that has them all is one row.
        """
        given = data
        if isinstance(data, str | os.PathLike):
            name, data = os.fspath(data), Location.parse(data)
        elif isinstance(data, Location):
            name = str(data)
        elif not name:
            # Translators: what data in memory is called where a file's name would stand.
            name = str(msg("the table"))
        subject = ((name, data.absolute()) if isinstance(data, Location) else id(data), options)
        if subject not in self._opened and subject not in self._own_fields:
            try:
                with reading(name):
                    opened = self.attempt(partial(self._open, subject, data, name, options))
                self._opened[subject] = opened._replace(source=self._cached(opened.source))
            except HoldsTable as found:
                self._own_fields[subject] = {field.casefold() for field in found.args[0]}
        if subject in self._own_fields:
            names = {column.casefold() for column in reads()}
            records = ONE_ROW if names and names <= self._own_fields[subject] else ONLY_TABLE
            return self.open(given, options._replace(records=records), name)
        opened = self._opened[subject]
        if opened.stamps and isinstance(data, Location):
            self._watched.setdefault(data, opened.stamps)
        return opened.source

    def join(self, main: Source, sides: Sequence["Side"]) -> Source:
        """The rows of `main`, each with the columns of its row in every side."""
        from evaldsl.data.join.joined import Join

        key = (main, tuple(sides))
        if sides and key not in self._joins:
            self._joins[key] = self._cached(Join(main, sides, self._executor))
        return self._joins.get(key, main)

    def derived(
        self, behind: Sequence[Source], how: Hashable, make: Callable[[ReadContext], Outcome]
    ) -> Outcome:
        """What `make` works out from these sources, kept for as long as they are."""
        if how not in self._derived:
            settled = dict(self._settled.get(how, {}))
            context = ReadContext(how, _BY_THE_FILE, self._partition_bytes, settled)
            self._derived[how] = behind, make(context)
        made: Outcome = self._derived[how][1]
        return made

    def attempt(self, job: Callable[[], Outcome]) -> Outcome:
        """Run a job that opens its sources here, again for each guess that the data contradicts."""
        heard = set()
        while True:
            try:
                return job()
            except Reread as reread:
                if reread.args in heard:
                    raise RuntimeError("the job kept a stale source") from reread  # code
                heard.add(reread.args)
                subject, fact, value = reread.args
                self._settled.setdefault(subject, {})[fact] = value
                self._forget(subject)
            except SpecError as problem:
                # A column that the first rows lack may be in a later one.
                sampled = [subject for subject, each in self._opened.items() if each.is_sampled]
                if not sampled or all(d.code != "missing-column" for d in problem.diagnostics):
                    raise
                for subject in sampled:
                    self._settled.setdefault(subject, {})[ALL_FIELDS] = True
                    self._forget(subject)

    @contextmanager
    def unchanged(self) -> Iterator[None]:
        """Raises `changed` unless all that is opened inside stays as it is to the end.

        That outranks any other failure, since half of two files may well look damaged.
        """
        self._watched = {}
        try:
            yield
        except Exception:
            changed = []
            with suppress(DataError):  # of a store that has failed, which is the error at hand
                changed = self._changed()
            if not changed:
                raise
        else:
            changed = self._changed()
        if changed:
            for subject, opened in list(self._opened.items()):
                if isinstance(opened.data, Location) and opened.data in self._watched:
                    self._settled.pop(subject, None)
                    self._forget(subject)
            raise files_changed(changed)

    def locations(self, source: Source) -> list[Location]:
        """The files behind a source or a join."""
        for (main, sides), joined in self._joins.items():
            if joined is source:
                behind = [main, *(side.source for side in sides)]
                return list(dict.fromkeys(file for one in behind for file in self.locations(one)))
        for sources, made in self._derived.values():
            if made is source:
                return [file for one in sources for file in self.locations(one)]
        found = [opened for opened in self._opened.values() if opened.source is source]
        return [file.absolute() for opened in found for file in opened.stamps]

    def refresh(self) -> None:
        """Forget the sources whose files have changed, come or gone."""
        for subject, opened in list(self._opened.items()):
            if not opened.stamps or not isinstance(opened.data, Location):
                continue
            with suppress(DataError):
                if not changed_at(opened.data, opened.stamps):
                    continue
            self._settled.pop(subject, None)
            self._own_fields.clear()
            self._forget(subject)

    def close(self) -> None:
        self._opened.clear()
        self._joins.clear()
        self._derived.clear()
        self._streams.clear()
        self._spool.clear()

    def _changed(self) -> list[Location]:
        return [file for watched in self._watched.items() for file in changed_at(*watched)]

    def _forget(self, subject: Hashable) -> None:
        if opened := self._opened.pop(subject, None):
            self._forget_joins(opened.source)
        if derived := self._derived.pop(subject, None):
            self._forget_joins(derived[1])

    def _forget_joins(self, stale: Source) -> None:
        for how, (behind, _) in list(self._derived.items()):
            if stale in behind:
                self._forget(how)
        for main, sides in list(self._joins):
            involved = main is stale or any(side.source is stale for side in sides)
            if involved and (joined := self._joins.pop((main, sides), None)):
                self._forget_joins(joined)

    def _cached(self, source: Source) -> Source:
        return self._cache(source) if self._cache else source

    def _open(self, subject: Hashable, data: object, name: str, options: ReadOptions) -> _Opened:
        settled = dict(self._settled.get(subject, {}))
        context = ReadContext(subject, options, self._partition_bytes, settled)
        try:
            if not isinstance(data, Location):
                return _open_table(data, name, context)
            if data == _STDIN or data in self._streams or data.kind() == "pipe":
                return self._open_stream(data, name, context)
            return self._open_files(data, name, context)
        except OSError as cause:
            raise problems.unreadable(str(cause.filename or name), cause) from None

    def _open_files(self, given: Location, name: str, context: ReadContext) -> _Opened:
        files = paths.files_at(given)
        folders.refuse_table_formats(given, files)
        if not files:
            raise paths.not_found(name, given)
        paths.refuse_packed_copies(files)
        stamps, spooled = stamps_of(files), len(self._spool)
        self._watched.setdefault(given, stamps)
        context = context._replace(several=len(files) > 1)
        members, empty = members_of(name, given, stamps, context, self._spool)
        # Translators: completes "… cannot be spread over a cluster".
        copied = msg("a file that had to be unpacked") if len(self._spool) > spooled else None
        local = next(filter(None, (member.part.local_because for member in members)), copied)
        source = _dataset(name, members, context, local)
        source.notes += tuple(folders.unfinished(name, given, files, empty))
        source.notes += tuple(folders.copies(name, stamps))
        return _Opened(source, given, stamps, _is_sampled(members))

    def _open_stream(self, given: Location, name: str, context: ReadContext) -> _Opened:
        """A pipe gives its bytes once, and a source must be replayable."""
        called: Text = msg("standard input") if given == _STDIN else name
        name = str(called)
        if given not in self._streams:
            if given != _STDIN:
                self._streams[given] = self._spool.copy_pipe(given)
            elif sys.stdin is None:
                raise problems.no_rows(name)
            else:
                stream = getattr(sys.stdin, "buffer", sys.stdin)
                self._streams[given] = self._spool.copy_stream(stream)
        parts = open_parts(name, self._streams[given], context, self._spool)
        members = [Member(part, {}) for part in parts]
        return _Opened(_dataset(name, members, context, called), given, {}, _is_sampled(members))


def _open_table(table: object, name: str, context: ReadContext) -> _Opened:
    from evaldsl.data.formats.memory import open_table

    part = open_table(table, name, context)
    return _Opened(_dataset(name, [Member(part, {})], context, part.local_because), table, {})


def _is_sampled(members: list[Member]) -> bool:
    return any(getattr(member.part, "is_sampled", False) for member in members)


def _dataset(name: str, members: list[Member], context: ReadContext, local: Text | None) -> Dataset:
    if not any(member.part.has_rows() for member in members):
        raise problems.no_rows(name)
    if context.options.matrix:
        from evaldsl.data.formats.matrix import Matrix

        members = [member._replace(part=Matrix(member.part, context)) for member in members]
        local = local or Matrix.local_because
    return Dataset(name, members, context, local)
