"""Temporary copies of what cannot be read twice or out of order."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import IO, Any

from evaldsl.data.storage.location import Location


class Spool:
    def __init__(self) -> None:
        self._paths: list[str] = []

    def __len__(self) -> int:
        return len(self._paths)

    def write(self, chunks: Iterable[bytes]) -> Location:
        import tempfile

        descriptor, path = tempfile.mkstemp(prefix="evaldsl-")
        self._paths.append(path)
        with open(descriptor, "wb") as file:
            file.writelines(chunks)
        return Location(path)

    def copy_stream(self, stream: IO[Any]) -> Location:
        chunks = iter(partial(stream.read, 1 << 20), stream.read(0))
        return self.write(chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks)

    def copy_pipe(self, pipe: Location) -> Location:
        with open(pipe.path, "rb") as stream:
            return self.copy_stream(stream)

    def clear(self) -> None:
        while self._paths:
            with suppress(OSError):
                os.remove(self._paths.pop())
