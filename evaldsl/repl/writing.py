"""Writes a file whole or not at all, and never over what the session reads."""

import os
import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from fnmatch import fnmatch

from evaldsl.diagnostics import SpecError, error


def target_for(path: str, suffix: str, inputs: Iterable[str]) -> str:
    """`inputs` are files, folders and globs. A new file in the last two would be read as data."""
    path = os.path.expanduser(path)
    if os.path.isdir(path) or not os.path.basename(path):
        raise _refusal(f"{path} is a folder", f"name a file in it, ending in {suffix}")
    if not os.path.splitext(path)[1]:
        path += suffix
    if any(_is_read_as(path, os.path.expanduser(each)) for each in inputs):
        raise _refusal(f"{path} is one of this session's inputs", "choose another name or folder")
    if not path.lower().endswith(suffix):
        raise _refusal(
            f"{path} does not end in {suffix}", f"write {os.path.splitext(path)[0]}{suffix}"
        )
    if os.path.exists(path) and not os.path.isfile(path):
        raise _refusal(f"{path} is not an ordinary file", "choose another name")
    if not os.path.isdir(folder := os.path.dirname(path) or os.curdir):
        raise _refusal(f"there is no folder {folder}", "make it first, or choose another")
    return path


def may_write(path: str, ask: Callable[[str], bool] | None) -> bool:
    if not os.path.lexists(path):
        return True
    if ask is None:
        raise _refusal(f"{path} exists, and piped input never replaces a file", "remove it first")
    return ask(f"Replace {path}?")


def write_whole(path: str, content: bytes) -> None:
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    partial = os.path.join(folder, f".{name[:40]}.{os.urandom(4).hex()}")
    try:
        with open(partial, "xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            shutil.copymode(real, partial)
        os.replace(partial, real)
    except OSError as problem:
        cause = (problem.strerror or str(problem)).lower()
        raise _refusal(f"{path} cannot be written: {cause}", "choose another place") from None
    finally:
        with suppress(OSError):
            os.remove(partial)


def _is_read_as(path: str, source: str) -> bool:
    real, pattern = os.path.realpath(path), os.path.realpath(source)
    if os.path.isdir(source):
        return real.startswith(os.path.join(pattern, ""))
    if os.path.exists(source):
        return os.path.exists(path) and os.path.samefile(path, source)
    return fnmatch(real, pattern) and (
        "**" in source or real.count(os.sep) == pattern.count(os.sep)
    )


def _refusal(message: str, hint: str) -> SpecError:
    return SpecError(error("usage", message, hint))
