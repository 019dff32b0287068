"""Where `:save` and `:export` may write."""

import os
import stat
from collections.abc import Callable, Iterable

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.output.saving import input_at, write_whole


def target_for(path: str, suffix: str, inputs: Iterable[str]) -> str:
    """`inputs` are files, folders and globs. A new file in the last two would be read as data."""
    path = os.path.expanduser(path)
    if os.path.isdir(path) or not os.path.basename(path):
        raise _refusal(f"{path} is a folder", f"name a file in it, ending in {suffix}")
    if not os.path.splitext(path)[1]:
        path += suffix
    if input_at(path, inputs) is not None:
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


def write(path: str, content: bytes) -> None:
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
        write_whole(os.path.realpath(path), content, mode)
    except OSError as problem:
        cause = (problem.strerror or str(problem)).lower()
        raise _refusal(f"{path} cannot be written: {cause}", "choose another place") from None


def _refusal(message: str, hint: str) -> SpecError:
    return SpecError(error("usage", message, hint))
