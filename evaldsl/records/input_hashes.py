"""Hashes what a run reads, and makes sure that the hashes are of what it did read."""

import hashlib
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from evaldsl.base.progress import Advance, stage, tracked
from evaldsl.data.changes import Stamps, changed, files_changed
from evaldsl.data.storage import Location
from evaldsl.engine.run import Request
from evaldsl.messages import msg
from evaldsl.records.call import Call, Tables
from evaldsl.records.inputs import (
    STDIN,
    Named,
    files_of,
    files_of_artifacts,
)
from evaldsl.syntax.document import Document


class InputHashes:
    """Make it before the run, `watch` the run, and then ask for digests."""

    def __init__(self, call: Call, request: Request) -> None:
        self.call, self._loaded = call, request.document
        self.named = Named.by(request)
        self._before = self._stamps()
        self._digests: dict[Location, str | None] = {}
        self._stdin_digest: str | None = None

    @contextmanager
    def watch(self) -> Iterator[None]:
        """Raises `DataError` if a file changed between the start and its hashing."""
        real_stdin = sys.stdin
        hashing = _HashingReader(getattr(real_stdin, "buffer", real_stdin))
        if STDIN in self.named.data and real_stdin is not None:
            sys.stdin = hashing
        try:
            yield
        finally:
            sys.stdin = real_stdin
            self._stdin_digest = hashing.digest.hexdigest() if hashing.was_read else None
        for file in tracked(self._before, msg("hashing the files")):
            self._digest(file)
        self.confirm()

    def confirm(self) -> None:
        """Raises `DataError` unless all is as it was at the start."""
        if files := self.changed_files():
            raise files_changed(files)
        if self.spec_has_changed():
            raise changed(msg("the spec changed during the run"))

    def changed_files(self) -> list[Location]:
        before, after = self._before, self._stamps()
        return [file for file in before | after if before.get(file) != after.get(file)]

    def spec_has_changed(self) -> bool:
        """Specs are read before they can be stamped, since they say which files there are."""
        return _texts(self.call.request().document) != _texts(self._loaded)

    def digest(self, path: str) -> str | None:
        """SHA-256, or None for what cannot be read (again), such as a named pipe."""
        return self._stdin_digest if path == STDIN else self._digest(Location.parse(path))

    def _digest(self, file: Location) -> str | None:
        key = file.resolved()
        if key not in self._digests:
            self._digests[key] = sha256_of(file)
        return self._digests[key]

    def _stamps(self) -> Stamps:
        stamps = {}
        read = [*self.named.specs, *self.call.metrics, *self.named.data]
        for file in (*files_of(read), *files_of_artifacts(self.named.artifacts)):
            with suppress(OSError):  # the run itself reports what it cannot read
                if file.path != STDIN and file.kind() == "file":
                    stamps[file] = file.stamp()
        return stamps


def _texts(document: Document) -> set[str]:
    statements = (each for spec in document.members or [document] for each in spec.statements)
    return {document.text, *(statement.span.source for statement in statements)}


def table_digests(tables: Tables) -> dict[str | None, str]:
    if not tables:
        return {}
    from evaldsl.records.table_hashes import table_digest

    return {model: table_digest(table) for model, table in tables.items()}


def sha256_of(file: Location) -> str | None:
    with suppress(OSError):
        if file.kind() == "file":
            with stage(msg("hashing {name}", name=str(file))) as advance:
                return _sha256(_measured(file.chunks(), file.stamp().size, advance))
    return None


def _measured(chunks: Iterable[bytes], size: int, advance: Advance) -> Iterator[bytes]:
    done = 0
    for chunk in chunks:
        done += len(chunk)
        advance(done / max(size, done))
        yield chunk


def differs_in_line_ends(file: Location, digest: str | None) -> bool:
    """Whether it would have that SHA-256 with the line ends of Unix, or of Windows."""
    with suppress(OSError):
        return any(
            digest == _sha256(_with_line_ends(file.chunks(), end)) for end in (b"\n", b"\r\n")
        )
    return False


def _with_line_ends(chunks: Iterable[bytes], end: bytes) -> Iterator[bytes]:
    held = b""  # a final `\r` may be half of a line end
    for chunk in chunks:
        joined = held + chunk
        held = b"\r" if joined.endswith(b"\r") else b""
        yield joined.removesuffix(held).replace(b"\r\n", b"\n").replace(b"\n", end)
    yield held


def _sha256(chunks: Iterable[bytes]) -> str:
    digest = hashlib.sha256()
    for chunk in chunks:
        digest.update(chunk)
    return digest.hexdigest()


class _HashingReader:
    """Standard input gives its bytes once, so they are hashed on their way to the run."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream
        self.digest, self.was_read = hashlib.sha256(), False

    def read(self, size: int) -> Any:
        chunk, self.was_read = self._stream.read(size), True
        self.digest.update(chunk.encode() if isinstance(chunk, str) else chunk)
        return chunk
