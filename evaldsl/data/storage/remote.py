"""Object stores, by their addresses.

A store holds no connection and no credentials. Each process, a cluster's workers too, makes its own
from its environment. A failure is a `DataError`, so that nothing takes it for a damaged file or an
empty folder.
"""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import pyarrow as pa
from pyarrow import fs

from evaldsl.base.diagnostics import DataError, error
from evaldsl.data.storage.arrow import ArrowStore
from evaldsl.data.storage.store import Kind, NativeFile, Stamp
from evaldsl.messages import Text, listing, msg

_NAME = r"[\w.-]+"
# What may stand between `://` and the path. Anything else there could be a password.
_AUTHORITIES = {
    **dict.fromkeys(("s3", "gs", "gcs"), _NAME),
    **dict.fromkeys(("abfs", "abfss"), rf"({_NAME}@)?{_NAME}"),
    **dict.fromkeys(("hdfs", "viewfs"), rf"({_NAME}@)?{_NAME}(:\d+)?"),
}
_OPTIONS = re.compile(r"\?[\w-]+=")
_SECRET = re.compile("KEY|SECRET|TOKEN|PASSWORD")  # code
_SHORTEST_SECRET = 6
# Decompressors and zip files read a little at a time, and each read is a request.
_READ_AHEAD_BYTES = 1 << 19


def store_at(scheme: str, path: str) -> "RemoteStore":
    """Connects to nothing. A refusal does not repeat the address, which may hold a secret."""
    if scheme not in _AUTHORITIES:
        cause = msg("an address that starts with {scheme} cannot be read", scheme=f"{scheme}://")
        known = listing((f"{each}://" for each in _AUTHORITIES), last="or")
        fix = msg("give a file on this machine, or an address with {schemes}", schemes=known)
        raise DataError(error("file-not-found", cause, fix))
    authority = path.partition("/")[0]
    if not re.fullmatch(_AUTHORITIES[scheme], authority) or _OPTIONS.search(path):
        cause = msg(
            "an address must have the form {form}, without credentials or options",
            form=f"{scheme}://BUCKET/PATH",
        )
        fix = msg(
            "put those in the environment, such as {variables} for S3",
            variables=listing(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_ENDPOINT_URL")),
        )
        raise DataError(error("usage", cause, fix))
    return RemoteStore(f"{scheme}://", authority)


class RemoteStore(ArrowStore):
    """Its paths start with the `authority`, such as a bucket's name."""

    def __init__(self, scheme: str, authority: str) -> None:
        self.scheme, self._authority = scheme, authority

    def kind(self, path: str) -> Kind | None:
        with self._failures_reported(path):
            return super().kind(path)

    def entries(self, folder: str) -> dict[str, bool]:
        with self._failures_reported(folder):
            return super().entries(folder)

    def glob(self, pattern: str) -> list[str]:
        with self._failures_reported(pattern):
            return super().glob(pattern)

    def stamp(self, path: str) -> Stamp:
        """The time is only to the second, so the ETag or generation in the metadata counts too."""
        with self._failures_reported(path), super().open(path) as file:
            if about := file.metadata():
                return Stamp(file.size(), None, tuple(sorted(about.items())))
            return super().stamp(path)

    def open(self, path: str) -> NativeFile:
        with self._failures_reported(path):
            ranges = _Ranges(super().open(path), partial(self._failures_reported, path))
        return pa.PythonFile(io.BufferedReader(ranges, _READ_AHEAD_BYTES), mode="r")

    def _native(self, path: str) -> tuple[Any, str]:
        environment = frozenset(os.environ.items())
        filesystem, root = _connected(self.scheme, self._authority, environment)
        below = self.absolute(path).removeprefix(self._authority)
        return filesystem, root.rstrip("/") + below or root

    @contextmanager
    def _failures_reported(self, path: str) -> Iterator[None]:
        try:
            yield
        except (FileNotFoundError, MemoryError):
            raise
        except (OSError, pa.ArrowException) as failure:
            raise _unreachable(self.scheme + path, _without_secrets(str(failure))) from None
        except EOFError:
            reason = msg("the store sent less than was asked for")
            raise _unreachable(self.scheme + path, reason) from None


@lru_cache(maxsize=16)
def _connected(scheme: str, authority: str, environment: frozenset[tuple[str, str]]) -> Any:
    """The file system and the authority's path on it. New credentials make a new one."""
    given = dict(environment)
    endpoint = given.get("AWS_ENDPOINT_URL_S3") or given.get("AWS_ENDPOINT_URL")
    if scheme == "s3://" and endpoint:
        region = given.get("AWS_REGION") or given.get("AWS_DEFAULT_REGION")
        return fs.S3FileSystem(endpoint_override=endpoint, region=region), authority
    return fs.FileSystem.from_uri(f"{scheme}{authority}/")


class _Ranges(io.RawIOBase):
    """An object that gives every byte that is asked of it, or an error."""

    def __init__(self, file: NativeFile, failures_reported: Callable[[], Any]) -> None:
        self._file, self._failures_reported = file, failures_reported
        self._size, self._position = int(file.size()), 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        size = max(0, min(len(buffer), self._size - self._position))
        with self._failures_reported():
            content = self._file.read_at(size, self._position) if size else b""
            if len(content) != size:
                raise EOFError
        buffer[:size] = content
        self._position += size
        return size


def _without_secrets(text: str) -> str:
    """A store may quote the key that it refuses."""
    for name, value in os.environ.items():
        if _SECRET.search(name) and len(value) >= _SHORTEST_SECRET:
            text = text.replace(value, "***")
    return " ".join(text.split())


def _unreachable(address: str, reason: Text) -> DataError:
    cause = msg("{file} cannot be read: {reason}", file=address, reason=reason)
    fix = msg("check the connection, and that the credentials in the environment may read it")
    return DataError(error("bad-file", cause, fix)._replace(file=address))
