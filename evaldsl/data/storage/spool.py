"""Temporary copies of what cannot be read twice or out of order."""

import errno
import os
import weakref
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import IO, Any

from evaldsl.base.diagnostics import DataError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.data.storage.location import Location
from evaldsl.messages import msg

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Spool:
    def __init__(self) -> None:
        self._paths: list[str] = []
        weakref.finalize(self, _remove, self._paths)  # a session need not be closed

    def __len__(self) -> int:
        return len(self._paths)

    def write(self, chunks: Iterable[bytes]) -> Location:
        import tempfile

        try:
            descriptor, path = tempfile.mkstemp(prefix="evaldsl-")
        except OSError as cause:
            raise _no_room(cause) from None
        self._paths.append(path)
        try:
            with open(descriptor, "wb") as file:
                file.writelines(chunks)
        except BaseException as cause:
            _remove([self._paths.pop()])
            if isinstance(cause, OSError) and cause.errno in _NO_ROOM:
                raise _no_room(cause) from None
            raise
        return Location(path)

    def copy_stream(self, stream: IO[Any]) -> Location:
        chunks = iter(partial(stream.read, 1 << 20), stream.read(0))
        return self.write(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)

    def copy_pipe(self, pipe: Location) -> Location:
        with open(pipe.absolute().path, "rb") as stream:
            return self.copy_stream(stream)

    def clear(self) -> None:
        _remove(self._paths)


def _remove(paths: list[str]) -> None:
    while paths:
        with suppress(OSError):
            os.remove(paths.pop())


def _no_room(fault: OSError) -> DataError:
    cause = msg(
        "there is no temporary space for a copy of the data: {reason}", reason=reason_of(fault)
    )
    fix = msg("free some, or set TMPDIR to a folder that has room")
    return DataError(error("limit", cause, fix))
