"""Where specs are kept. Old reports are withdrawn with this, so it must not import the parser."""

import os
from collections.abc import Iterator
from pathlib import PurePath

from evaldsl.base.diagnostics import Diagnostic, Span, SpecError, error, nearest
from evaldsl.base.os_errors import reason_of
from evaldsl.base.working_folder import on_disk, real_path
from evaldsl.messages import msg


class Store:
    """Where specs are read from: the disk, unless a subclass says otherwise."""

    def resolved(self, path: str) -> str:
        """One name for all the paths that lead to a file."""
        return real_path(path)

    def content(self, path: str, most: int) -> bytes:
        with open(on_disk(path), "rb") as file:
            return file.read(most)

    def files_below(self, folder: str) -> Iterator[str]:
        """Links to folders are not followed. One that cannot be listed might hide a spec."""

        def refuse(problem: OSError) -> None:
            raise SpecError(unreadable(problem.filename, problem, None))

        for parent, _, names in os.walk(top := on_disk(folder), onerror=refuse):
            yield from (os.path.join(folder + parent.removeprefix(top), name) for name in names)


DISK = Store()


def specs_below(folder: str, store: Store = DISK) -> list[str]:
    found = (path for path in store.files_below(folder) if path.lower().endswith(".eval"))
    return sorted(found, key=lambda path: PurePath(path).parts)


def unreadable(path: str, problem: Exception, at: Span | None) -> Diagnostic:
    if not isinstance(problem, FileNotFoundError):
        message = msg(
            "the spec {path} cannot be read: {cause}", path=path, cause=reason_of(problem)
        )
        return error("file-not-found", message, msg("name a .eval file that you may read"), at)
    folder, name = os.path.split(path)
    above = on_disk(folder or os.curdir)
    names = os.listdir(above) if os.access(above, os.R_OK) else []
    # Notepad adds this ending, and Windows hides it.
    if close := [f"{name}.txt"] if f"{name}.txt" in names else nearest(name, names):
        hint = msg("did you mean {path}?", path=os.path.join(folder, close[0]))
    elif at is None:
        hint = msg("check the path; to give the spec's text instead, use -e")
    else:
        hint = msg("paths are relative to the file that holds them")
    return error("file-not-found", msg("there is no spec {path}", path=path), hint, at)
