"""Where `:save` and `:export` may write."""

import os
import stat
from collections.abc import Callable, Iterable

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.base.os_errors import reason_of
from evaldsl.messages import Message, msg
from evaldsl.output.saving import input_at, write_whole


def target_for(path: str, suffix: str, inputs: Iterable[str]) -> str:
    """`inputs` are files, folders and globs. A new file in the last two would be read as data."""
    path = os.path.expanduser(path)
    if os.path.isdir(path) or not os.path.basename(path):
        fix = msg("name a file in it, ending in {suffix}", suffix=suffix)
        raise _refusal(msg("{path} is a folder", path=path), fix)
    if not os.path.splitext(path)[1]:
        path += suffix
    if input_at(path, inputs) is not None:
        cause = msg("{path} is one of this session's inputs", path=path)
        raise _refusal(cause, msg("choose another name or folder"))
    if not path.lower().endswith(suffix):
        cause = msg("{path} does not end in {suffix}", path=path, suffix=suffix)
        raise _refusal(cause, msg("write {code}", code=os.path.splitext(path)[0] + suffix))
    if os.path.exists(path) and not os.path.isfile(path):
        raise _refusal(msg("{path} is not an ordinary file", path=path), msg("choose another name"))
    if not os.path.isdir(folder := os.path.dirname(path) or os.curdir):
        cause = msg("there is no folder {folder}", folder=folder)
        raise _refusal(cause, msg("make it first, or choose another"))
    return path


def may_write(path: str, ask: Callable[[Message], bool] | None) -> bool:
    if not os.path.lexists(path):
        return True
    if ask is None:
        cause = msg("{path} exists, and piped input never replaces a file", path=path)
        raise _refusal(cause, msg("remove it first"))
    return ask(msg("Replace {path}?", path=path))


def write(path: str, content: bytes) -> None:
    try:
        mode = stat.S_IMODE(os.stat(path).st_mode) if os.path.exists(path) else None
        write_whole(os.path.realpath(path), content, mode)
    except OSError as problem:
        reason = reason_of(problem)
        cause = msg("{path} cannot be written: {reason}", path=path, reason=reason)
        raise _refusal(cause, msg("choose another place")) from None


def _refusal(cause: Message, fix: Message) -> SpecError:
    return SpecError(error("usage", cause, fix))
