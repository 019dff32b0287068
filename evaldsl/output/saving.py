"""Writing a file whole or not at all, and telling whether it would land on an input."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from evaldsl.data.paths import expand, is_hidden_name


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
    return next((name for name in inputs if _is_read(target, name) or _joins(target, name)), None)


def _is_read(target: str, name: str) -> bool:
    with suppress(OSError, ValueError):
        stat = os.stat(target)
        if name == "-":
            return os.path.samestat(stat, os.fstat(0))
        parts = (part for part in expand(name) if part.exists())
        return any(os.path.samestat(stat, part.stat()) for part in parts)
    return False


def _joins(target: str, name: str) -> bool:
    """Whether a later run would read `target` as the named file, or as one of its parts."""
    if name in ("", "-") or "\0" in name:
        return False
    path = Path(os.path.realpath(target))
    parts = Path(name if os.path.lexists(name) else os.path.expanduser(name)).parts
    wild = (at for at, part in enumerate(parts) if re.search(r"[*?[]", part))
    fixed = len(parts) if os.path.exists(name) else next(wild, len(parts))
    folder = os.path.realpath(Path(*parts[:fixed]))
    if not path.is_relative_to(folder):
        return False
    below = path.relative_to(folder).parts
    # `_report.json` is passed over beside CSV parts, but read beside JSON ones.
    like_a_part = path.name.startswith("_") and any(p.suffix == path.suffix for p in expand(name))
    skipped = any(map(is_hidden_name, below[:-1] if like_a_part else below))
    return not skipped and _matches(below, parts[fixed:])


def _matches(path: Sequence[str], pattern: Sequence[str]) -> bool:
    """A pattern that matches a folder takes all that is in it."""
    if not pattern or not path:
        return not pattern
    if pattern[0] == "**":
        return _matches(path, pattern[1:]) or _matches(path[1:], pattern)
    return fnmatch(path[0], pattern[0]) and _matches(path[1:], pattern[1:])
