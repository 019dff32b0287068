"""This machine's files.

`pyarrow.fs.LocalFileSystem` would not do. It leaves a broken link out of a listing, so a missing
part would go unnoticed, and it tells neither pipes nor the time of the last change.
"""

import os
import stat
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from evaldsl.base.working_folder import on_disk, real_path
from evaldsl.data.storage.store import Kind, NativeFile, Stamp

_KINDS: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "folder", stat.S_IFIFO: "pipe"}
_parsed = lru_cache(1 << 14)(Path)  # each part of a folder is looked at a dozen times


class LocalStore(NamedTuple):
    scheme: str = ""

    def parsed(self, path: str) -> Path:
        return _parsed(path)

    def absolute(self, path: str) -> str:
        return str(Path(on_disk(path or os.curdir)).absolute())

    def resolved(self, path: str) -> str:
        return real_path(path)

    def kind(self, path: str) -> Kind | None:
        try:
            mode = os.stat(on_disk(path)).st_mode
        except (OSError, ValueError):
            return None
        return _KINDS.get(stat.S_IFMT(mode), "device")

    def entries(self, folder: str) -> dict[str, bool]:
        folder = on_disk(folder or os.curdir)
        return {name: os.path.isdir(os.path.join(folder, name)) for name in os.listdir(folder)}

    def glob(self, pattern: str) -> list[str]:
        import glob

        return glob.glob(pattern, root_dir=on_disk(os.curdir), recursive=True)

    def stamp(self, path: str) -> Stamp:
        found = os.stat(on_disk(path))
        # `cp -p` keeps the time of modification, and a new file may get an old inode.
        return Stamp(found.st_size, found.st_mtime_ns, (found.st_ino, found.st_ctime_ns))

    def open(self, path: str) -> NativeFile:
        import pyarrow as pa  # slow, and a stale report is withdrawn before that

        # As bytes, since a name need not be UTF-8.
        return pa.OSFile(os.fsencode(on_disk(path)))


LOCAL = LocalStore()
