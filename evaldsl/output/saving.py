"""Writing a file whole or not at all, and telling whether it would land on an input."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch

from evaldsl.base.addresses import scheme_of
from evaldsl.data.paths import base_depth, files_at, is_hidden_name
from evaldsl.data.storage import Location


def write_whole(path: str, content: bytes, mode: int | None = None) -> None:
    """`path` has its links followed already. `mode` is that of the file being replaced."""
    partial = os.path.join(os.path.dirname(path), f".evaldsl-{os.urandom(6).hex()}")
    try:
        with open(partial, "xb") as file:
            if mode is not None:
                os.chmod(partial, mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    finally:
        with suppress(OSError):
            os.remove(partial)


def input_at(target: str, inputs: Iterable[str]) -> str | None:
    """The input that `target` is, under any name, or that it would become a part of."""
    output = Location(target)
    for name in inputs:
        if name == "-":
            if _is_stdin(target):
                return name
        elif name and "\0" not in name and not scheme_of(name):
            given = Location.parse(name)
            if _is_read(output, given) or _joins(output, given):
                return name
    return None


def _is_stdin(target: str) -> bool:
    with suppress(OSError, ValueError):
        return _is_same(os.stat(target), os.fstat(0))
    return False


def _is_read(output: Location, given: Location) -> bool:
    with suppress(OSError, ValueError):
        real, found = output.resolved().parsed, os.stat(output.path)
        return any(
            file.resolved().parsed == real or _is_same(os.stat(file.path), found)
            for file in files_at(given)
            if file.kind()
        )
    return False


def _is_same(one: os.stat_result, other: os.stat_result) -> bool:
    """Also for a hard link. Some Windows drives and pipes give every file the inode 0."""
    return one.st_ino != 0 and os.path.samestat(one, other)


def _joins(output: Location, given: Location) -> bool:
    """Whether a later run would read `output` as the given file, or as one of its parts."""
    path, names, fixed = output.resolved().parsed, given.parsed.parts, base_depth(given)
    folder = given.at(os.path.join("", *names[:fixed])).resolved().parsed
    if not path.is_relative_to(folder):
        return False
    below = path.relative_to(folder).parts
    # `_report.json` is passed over beside CSV parts, but read beside JSON ones.
    like_a_part = path.name.startswith("_") and any(
        file.parsed.suffix == path.suffix for file in files_at(given)
    )
    skipped = any(map(is_hidden_name, below[:-1] if like_a_part else below))
    return not skipped and _matches(below, names[fixed:])


def _matches(path: Sequence[str], pattern: Sequence[str]) -> bool:
    """A pattern that matches a folder takes all that is in it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or _matches(path[1:], pattern)
    return fnmatch(path[0], pattern[0]) and _matches(path[1:], pattern[1:])
