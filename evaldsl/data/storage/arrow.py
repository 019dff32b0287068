"""Any file system of `pyarrow.fs`."""

import errno
from collections.abc import Sequence
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import PurePosixPath
from typing import Any

from pyarrow.fs import FileSelector, FileType

from evaldsl.base.diagnostics import DataError, error
from evaldsl.data.storage.store import WILDCARD, Kind, NativeFile, Stamp
from evaldsl.messages import msg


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
        found = self._info(path).type
        if found == FileType.NotFound:
            return None
        return "folder" if found == FileType.Directory else "file"

    def entries(self, folder: str) -> dict[str, bool]:
        return {path.name: is_folder for path, is_folder in self._listed(folder).items()}

    def glob(self, pattern: str) -> list[str]:
        """One listing for the whole pattern, since each may be a request over the network."""
        patterns = PurePosixPath(pattern).parts
        fixed = PurePosixPath(*takewhile(lambda name: not WILDCARD.search(name), patterns))
        deep = "**" in patterns or len(patterns) > len(fixed.parts) + 1
        listed = self._listed(str(fixed), allow_not_found=True, recursive=deep)
        return [
            str(path)
            for path, is_folder in listed.items()
            if _matches(path.parts, patterns) and (is_folder or not pattern.endswith("/"))
        ]

    def stamp(self, path: str) -> Stamp:
        found = self._info(path)
        if found.type == FileType.NotFound:
            raise FileNotFoundError(errno.ENOENT, path)
        return Stamp(found.size or 0, found.mtime_ns)

    def open(self, path: str) -> NativeFile:
        filesystem, native = self._native(path)
        return filesystem.open_input_file(native)

    def _native(self, path: str) -> tuple[Any, str]:
        """Arrow's file system, and its spelling of the path."""
        return self._filesystem, self.absolute(path)

    def _info(self, path: str) -> Any:
        filesystem, native = self._native(path)
        return filesystem.get_file_info(native)

    def _listed(self, folder: str, **options: bool) -> dict[PurePosixPath, bool]:
        """What is in a folder, and whether each is a folder too."""
        filesystem, native = self._native(folder)
        listed: dict[PurePosixPath, bool] = {}
        for entry in filesystem.get_file_info(FileSelector(native, **options)):
            path = folder / PurePosixPath(entry.path).relative_to(native)
            is_folder = entry.type == FileType.Directory
            # Keys are only names, so `a` and `a/b` can both exist, and one would hide the other.
            if listed.setdefault(path, is_folder) != is_folder:
                name = f"{self.scheme}{path}"
                cause = msg("{path} is both a file and a folder", path=name)
                raise DataError(error("bad-file", cause, msg("rename one of them")))
        return listed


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
