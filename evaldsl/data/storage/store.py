"""What a file system has to offer for data to be read from it."""

import re
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, Protocol

Kind = Literal["file", "folder", "pipe", "device"]
NativeFile = Any  # pyarrow ships no types

WILDCARD = re.compile(r"[*?[]")


class Stamp(NamedTuple):
    """Tells whether a file has changed, without reading it."""

    size: int
    modified_ns: int | None
    revision: tuple[object, ...] = ()  # whatever else the store changes when a file is rewritten


class Store(Protocol):
    @property
    def scheme(self) -> str:
        """What comes before a path where people read it, such as `s3://`."""

    def __hash__(self) -> int: ...

    def parsed(self, path: str) -> PurePath: ...

    def absolute(self, path: str) -> str:
        """The path that means the same in another process."""

    def resolved(self, path: str) -> str:
        """The absolute path, with links followed."""

    def kind(self, path: str) -> Kind | None:
        """None if nothing is there."""

    def entries(self, folder: str) -> dict[str, bool]:
        """The names in a folder, and whether each is a folder too."""

    def glob(self, pattern: str) -> list[str]:
        """As `glob.glob` with `recursive=True`."""

    def stamp(self, path: str) -> Stamp: ...

    def open(self, path: str) -> NativeFile: ...
