"""A path on some file system."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, NamedTuple

from evaldsl.base.addresses import scheme_of
from evaldsl.base.working_folder import on_disk
from evaldsl.data.storage.local import LOCAL
from evaldsl.data.storage.store import Kind, NativeFile, Stamp, Store

_CHUNK_BYTES = 4 << 20


class Location(NamedTuple):
    """A file, a folder or a glob. `str` spells it for people.

    Failures are `OSError`s, except that an object store's own are `DataError`s.
    """

    path: str
    store: Store = LOCAL

    @classmethod
    def parse(cls, given: str | os.PathLike[str]) -> "Location":
        """What a path in a spec or a call stands for."""
        path = os.fspath(given)
        if scheme := scheme_of(path):
            from evaldsl.data.storage.remote import store_at

            path = path.partition("://")[2]
            return cls(path, store_at(scheme, path))
        is_literal = "\0" in path or os.path.lexists(on_disk(path))
        return cls(path if is_literal else os.path.expanduser(path))

    @classmethod
    def on(cls, filesystem: Any, path: str, scheme: str = "") -> "Location":
        """A path on a `pyarrow.fs.FileSystem`. Messages put `scheme` before it."""
        from evaldsl.data.storage.arrow import ArrowStore

        return cls(path, ArrowStore(filesystem, scheme))

    def __str__(self) -> str:
        return self.store.scheme + self.path

    @property
    def is_local(self) -> bool:
        return self.store == LOCAL

    @property
    def parsed(self) -> PurePath:
        return self.store.parsed(self.path)

    @property
    def name(self) -> str:
        return self.parsed.name

    def at(self, path: str | PurePath) -> "Location":
        """Another path on the same file system."""
        return Location(str(path), self.store)

    def child(self, name: str) -> "Location":
        return self.at(self.parsed / name)

    def absolute(self) -> "Location":
        return self.at(self.store.absolute(self.path))

    def resolved(self) -> "Location":
        """The same for every path that leads to this place."""
        return self.at(self.store.resolved(self.path))

    def kind(self) -> Kind | None:
        with self._failures_named():
            return self.store.kind(self.path)

    def entries(self) -> dict[str, bool]:
        """The names in this folder, and whether each is a folder too."""
        with self._failures_named():
            return self.store.entries(self.path)

    def glob(self) -> list["Location"]:
        with self._failures_named():
            return list(map(self.at, self.store.glob(self.path)))

    def stamp(self) -> Stamp:
        with self._failures_named():
            return self.store.stamp(self.path)

    def open(self) -> NativeFile:
        """A seekable Arrow file."""
        with self._failures_named():
            return self.store.open(self.path)

    def chunks(self) -> Iterator[bytes]:
        """Its bytes, in pieces of one size and then the rest."""
        with self._failures_named(), self.open() as file:
            while chunk := file.read(_CHUNK_BYTES):
                yield chunk

    @contextmanager
    def _failures_named(self) -> Iterator[None]:
        """Arrow's errors have no `filename`, and a long sentence for `strerror`."""
        try:
            yield
        except OSError as cause:
            if not cause.errno or cause.filename:
                raise
            raise OSError(cause.errno, os.strerror(cause.errno), str(self)) from cause
