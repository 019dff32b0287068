"""Any file system of `pyarrow.fs`."""

import errno
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from pyarrow.fs import FileSelector, FileType

from evaldsl.data.storage.store import WILDCARD, Kind, NativeFile, Stamp


class ArrowStore:
    def __init__(self, filesystem: Any, scheme: str) -> None:
        self.scheme = scheme
        self._filesystem = filesystem

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ArrowStore) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(self.scheme)  # Arrow's file systems have no hash

    def parsed(self, path: str) -> PurePosixPath:
        return PurePosixPath(path)

    def absolute(self, path: str) -> str:
        parsed = PurePosixPath(path)
        return str(parsed) if parsed.parts else ""

    def resolved(self, path: str) -> str:
        return self.absolute(path)

    def kind(self, path: str) -> Kind | None:
        found = self._filesystem.get_file_info(self.absolute(path)).type
        if found == FileType.NotFound:
            return None
        return "folder" if found == FileType.Directory else "file"

    def entries(self, folder: str) -> dict[str, bool]:
        listed = self._filesystem.get_file_info(FileSelector(self.absolute(folder)))
        return {entry.base_name: entry.type == FileType.Directory for entry in listed}

    def glob(self, pattern: str) -> list[str]:
        """One listing for the whole pattern, since each may be a request over the network."""
        patterns = PurePosixPath(pattern).parts
        fixed = PurePosixPath(*takewhile(lambda name: not WILDCARD.search(name), patterns))
        deep = "**" in patterns or len(patterns) > len(fixed.parts) + 1
        selector = FileSelector(self.absolute(str(fixed)), allow_not_found=True, recursive=deep)
        return [
            entry.path
            for entry in self._filesystem.get_file_info(selector)
            if _matches(PurePosixPath(entry.path).parts, patterns)
            and (entry.type == FileType.Directory or not pattern.endswith("/"))
        ]

    def stamp(self, path: str) -> Stamp:
        found = self._filesystem.get_file_info(path)
        if found.type == FileType.NotFound:
            raise FileNotFoundError(errno.ENOENT, path)
        return Stamp(found.size or 0, found.mtime_ns)

    def open(self, path: str) -> NativeFile:
        return self._filesystem.open_input_file(path)


def _matches(names: Sequence[str], patterns: Sequence[str]) -> bool:
    if not names or not patterns:
        return not names and not patterns
    if patterns[0] == "**" and _matches(names, patterns[1:]):
        return True
    if names[0].startswith(".") and not patterns[0].startswith("."):
        return False
    if patterns[0] == "**":
        return _matches(names[1:], patterns) or len(names) == len(patterns) == 1
    return fnmatchcase(names[0], patterns[0]) and _matches(names[1:], patterns[1:])
