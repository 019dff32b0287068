"""The sources of one run or session: opened once, and again when a guess about one fails."""

import os
import sys
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

from evaldsl.base.parallel import Executor
from evaldsl.data import problems
from evaldsl.data.dataset import Dataset, Member
from evaldsl.data.formats.detect import open_part
from evaldsl.data.formats.part import PARTITION_BYTES, ReadContext
from evaldsl.data.paths import (
    expand,
    folder_columns,
    not_found,
    refuse_packed_copies,
    refuse_table_formats,
)
from evaldsl.data.source import ReadOptions, Reread, Source
from evaldsl.messages import listing

if TYPE_CHECKING:
    from evaldsl.data.join.joined import Side

__all__ = ["Files", "expand"]

Outcome = TypeVar("Outcome")
_Stamp = tuple[tuple[Path, int, int, int], ...]
_STDIN = "standard input"
_BY_THE_FILE = ReadOptions()


class _Opened(NamedTuple):
    source: Source
    data: object  # keeps a table alive, so that no other gets its `id`
    stamp: _Stamp | None  # of the files on disk, if it was read from any


class Files:
    """`executor` runs the scans of joins, which stay in this process."""

    def __init__(
        self,
        executor: Executor,
        keep_columns: bool = False,
        partition_bytes: int = PARTITION_BYTES,
    ) -> None:
        self._executor = executor
        self._keep_columns = keep_columns
        self._partition_bytes = max(1, partition_bytes)
        self._opened: dict[Hashable, _Opened] = {}
        self._joins: dict[tuple[Source, tuple[Side, ...]], Source] = {}
        self._settled: dict[Hashable, dict[Hashable, Any]] = {}
        self._streams: dict[str, str] = {}
        self._temporary: list[str] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def open(
        self, data: object, options: ReadOptions = _BY_THE_FILE, name: str | None = None
    ) -> Source:
        """A file, a folder, a glob, `-` for standard input, or a table in memory.

        `name` is what messages call a table. One that is already open keeps its first name.
        """
        given = os.fspath(data) if isinstance(data, str | os.PathLike) else None
        subject = (id(data) if given is None else (given, os.path.abspath(given)), options)
        if subject not in self._opened:
            opened = self.attempt(partial(self._open, subject, given, data, options, name))
            self._opened[subject] = opened._replace(source=self._kept(opened.source))
        return self._opened[subject].source

    def join(self, main: Source, sides: Sequence["Side"]) -> Source:
        """The rows of `main`, each with the columns of its row in every side."""
        from evaldsl.data.join.joined import Join

        key = (main, tuple(sides))
        if sides and key not in self._joins:
            self._joins[key] = self._kept(Join(main, sides, self._executor))
        return self._joins.get(key, main)

    def attempt(self, job: Callable[[], Outcome]) -> Outcome:
        """Run a job that opens its sources here, again for each guess that the data contradicts."""
        heard = set()
        while True:
            try:
                return job()
            except Reread as reread:
                if reread.args in heard:
                    raise RuntimeError("the job kept a source from an earlier attempt") from reread
                heard.add(reread.args)
                subject, fact, value = reread.args
                self._settled.setdefault(subject, {})[fact] = value
                self._forget(subject)

    def paths(self, source: Source) -> list[Path]:
        for (main, sides), joined in self._joins.items():
            if joined is source:
                behind = [main, *(side.source for side in sides)]
                return list(dict.fromkeys(path for one in behind for path in self.paths(one)))
        stamps = [opened.stamp for opened in self._opened.values() if opened.source is source]
        return [path for stamp in stamps for path, *_ in stamp or ()]

    def refresh(self) -> None:
        """Forget the sources whose files have changed, come or gone."""
        for subject, opened in list(self._opened.items()):
            if opened.stamp is None:
                continue
            with suppress(OSError):
                if _stamp(expand(str(opened.data))) == opened.stamp:
                    continue
            self._settled.pop(subject, None)
            self._forget(subject)

    def close(self) -> None:
        self._opened.clear()
        self._joins.clear()
        self._streams.clear()
        while self._temporary:
            with suppress(OSError):
                os.remove(self._temporary.pop())

    def _forget(self, subject: Hashable) -> None:
        if opened := self._opened.pop(subject, None):
            self._forget_joins(opened.source)

    def _forget_joins(self, stale: Source) -> None:
        for main, sides in list(self._joins):
            involved = main is stale or any(side.source is stale for side in sides)
            if involved and (joined := self._joins.pop((main, sides), None)):
                self._forget_joins(joined)

    def _kept(self, source: Source) -> Source:
        if not self._keep_columns:
            return source
        from evaldsl.data.column_cache import ColumnCache

        return ColumnCache(source)

    def _open(
        self,
        subject: Hashable,
        given: str | None,
        data: object,
        options: ReadOptions,
        name: str | None,
    ) -> _Opened:
        settled = dict(self._settled.get(subject, {}))
        context = ReadContext(subject, options, self._partition_bytes, settled)
        try:
            return _open_table(data, name, context) if given is None else self._read(given, context)
        except OSError as cause:
            raise problems.unreadable(str(cause.filename or given), cause) from None

    def _read(self, given: str, context: ReadContext) -> _Opened:
        if given == "-" or given in self._streams or _is_pipe(given):
            name = _STDIN if given == "-" else given
            part = open_part(name, self._spooled_stream(given), context, self._spool)
            members = [Member(part, {})] if part else []
            return _Opened(_dataset(name, members, context, name), given, None)
        refuse_table_formats(given)
        files = expand(given)
        if not files:
            raise not_found(given)
        refuse_packed_copies(files)
        stamp, spooled = _stamp(files), len(self._temporary)
        context = context._replace(several=len(files) > 1)
        members, empty = [], []
        for file, (path, size, *_) in zip(files, stamp, strict=True):
            name = given if file == Path(given) else str(file)
            if part := open_part(name, str(path), context, self._spool):
                members.append(Member(part, folder_columns(given, file), size))
            else:
                empty.append(name)
        local = "a file that had to be unpacked" if len(self._temporary) > spooled else None
        if any(member.part.description.startswith("workbook") for member in members):
            local = "a workbook"
        source = _dataset(given, members, context, local)
        if empty:
            message = f"found nothing in {listing(empty, 3)}"
            hint = "check that the job that wrote the parts finished"
            source.notes += (problems.remark("empty-part", message, hint, given),)
        return _Opened(source, given, stamp)

    def _spooled_stream(self, given: str) -> str:
        """A pipe gives its bytes once, and a source must be replayable."""
        if given not in self._streams:
            if given != "-":
                with open(given, "rb") as pipe:
                    self._streams[given] = self._spool(_chunks(pipe))
            elif sys.stdin is None:
                raise problems.no_rows(_STDIN)
            else:
                self._streams[given] = self._spool(_chunks(getattr(sys.stdin, "buffer", sys.stdin)))
        return self._streams[given]

    def _spool(self, chunks: Iterable[bytes]) -> str:
        import tempfile

        descriptor, path = tempfile.mkstemp(prefix="evaldsl-")
        self._temporary.append(path)
        with open(descriptor, "wb") as file:
            file.writelines(chunks)
        return path


def _open_table(table: object, name: str | None, context: ReadContext) -> _Opened:
    from evaldsl.data.formats.memory import open_table

    part = open_table(table, name or "the table", context)
    return _Opened(_dataset(part.name, [Member(part, {})], context, "a table"), table, None)


def _dataset(name: str, members: list[Member], context: ReadContext, local: str | None) -> Dataset:
    if not any(member.part.has_rows() for member in members):
        raise problems.no_rows(name)
    return Dataset(name, members, context, local)


def _chunks(stream: IO[Any]) -> Iterable[bytes]:
    for chunk in iter(partial(stream.read, 1 << 20), stream.read(0)):
        yield chunk.encode() if isinstance(chunk, str) else chunk


def _is_pipe(given: str) -> bool:
    return os.path.exists(given) and Path(given).is_fifo()


def _stamp(files: Iterable[Path]) -> _Stamp:
    found = [(file.absolute(), file.stat()) for file in files]
    return tuple((path, stat.st_size, stat.st_mtime_ns, stat.st_ino) for path, stat in found)
