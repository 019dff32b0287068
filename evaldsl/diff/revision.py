"""Specs as they were at a git commit, read without touching the work tree."""

import errno
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from evaldsl.base.diagnostics import SpecError, error
from evaldsl.messages import msg
from evaldsl.syntax.store import Store

_FOLDER, _LINK, _SUBMODULE = "040000", "120000", "160000"
_MOST_LINKS = 40
_WITHOUT_GIT = msg("compare two copies instead: evaldsl diff OLD NEW")


class _Entry(NamedTuple):
    repository: Path
    mode: str
    id: str


class Revision(Store):
    """Paths are those of the work tree. Links and submodules lead where they led then."""

    def __init__(self, ref: str, near: str) -> None:
        """`near` is a path in the repository, which need not exist any more."""
        start = Path(near).absolute()
        folder = next(each for each in (start, *start.parents) if each.is_dir())
        try:
            self._top = Path(_line(folder, "rev-parse", "--show-toplevel")).resolve()
        except OSError as problem:
            cause = msg(
                "--against needs {path} to be in a git repository: {cause}",
                path=near,
                cause=problem.strerror,
            )
            raise SpecError(error("usage", cause, _WITHOUT_GIT)) from None
        try:
            commit = _line(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except OSError:
            cause = msg("this repository has no commit `{ref}`", ref=ref)
            fix = msg(
                "name a branch, tag or commit; a shallow clone, as in CI, has to fetch it first"
            )
            raise SpecError(error("bad-ref", cause, fix)) from None
        self._root = _Entry(self._top, _FOLDER, commit)
        self._listing = cache(_listing)
        self._blob = cache(_blob)

    def resolved(self, path: str) -> str:
        try:
            return str(self._found(path)[0])
        except OSError:
            return os.path.abspath(path)  # reading it says why

    def content(self, path: str, most: int) -> bytes:
        entry = self._found(path)[1]
        if entry is None:
            raise OSError(errno.ENXIO, str(msg("it is not in the commit")))
        return self._blob(entry)[:most]

    def has(self, path: str) -> bool:
        return self._found(path)[1] is not None

    def differs(self, path: str) -> bool:
        """From the file of today, but for the line ends that a checkout may change."""
        place, entry = self._found(path)
        if entry is None:  # one outside the repository has no versions
            return place.is_relative_to(self._top)
        then = self.content(path, sys.maxsize)
        return then.splitlines() != Path(path).read_bytes().splitlines()

    def require_inside(self, path: str) -> None:
        """Or it would pass for a new spec."""
        if not self._found(path)[0].is_relative_to(self._top):
            cause = msg("{path} is outside the repository {top}", path=path, top=str(self._top))
            raise SpecError(error("usage", cause, _WITHOUT_GIT))

    def is_folder(self, path: str) -> bool:
        entry = self._found(path)[1]
        return entry is not None and entry.mode in (_FOLDER, _SUBMODULE)

    def files_below(self, folder: str) -> Iterator[str]:
        place, entry = self._found(folder)
        for name, inner in self._listing(place, entry, True).items() if entry else ():
            path = os.path.join(folder, *name.split("/"))
            if inner.mode != _SUBMODULE:
                yield path
            elif (place / name / ".git").exists():  # else the disk has none of its files either
                yield from self.files_below(path)

    def _found(self, path: str) -> tuple[Path, _Entry | None]:
        """With links followed. There is no entry for what is absent, or outside the repository."""
        anchor, *parts = Path(path).absolute().parts
        place, pending, links = Path(anchor), parts[::-1], 0
        while pending:
            name = pending.pop()
            place = place.parent if name == ".." else place / name
            if not place.is_relative_to(self._top):
                target = os.readlink(place) if place.is_symlink() else None
            elif (entry := self._entry(place)) is None:
                return place.joinpath(*pending[::-1]), None
            else:
                target = os.fsdecode(self._blob(entry)) if entry.mode == _LINK else None
            if target is not None:
                if (links := links + 1) > _MOST_LINKS:
                    raise OSError(errno.ELOOP, os.strerror(errno.ELOOP))
                place = place.parent
                pending += Path(target).parts[::-1]
        return place, self._entry(place) if place.is_relative_to(self._top) else None

    def _entry(self, place: Path) -> _Entry | None:
        if place == self._top:
            return self._root
        above = self._entry(place.parent)
        entries = self._listing(place.parent, above, False) if above else {}
        spelt_otherwise = (each for name, each in entries.items() if _is_spelling_of(place, name))
        return entries.get(place.name) or next(spelt_otherwise, None)


def _is_spelling_of(place: Path, name: str) -> bool:
    """Windows and macOS find `gates` as `Gates` too. Git does not, so its specs would seem new."""
    with suppress(OSError):
        return name.casefold() == place.name.casefold() and place.samefile(place.with_name(name))
    return False


def _listing(place: Path, folder: _Entry, is_deep: bool) -> dict[str, _Entry]:
    if folder.mode not in (_FOLDER, _SUBMODULE):
        return {}
    repository = place if folder.mode == _SUBMODULE else folder.repository
    listed = _git(repository, "ls-tree", "-z", "--full-tree", *["-r"] * is_deep, folder.id)
    found = {}
    for line in os.fsdecode(listed).split("\0")[:-1]:
        about, _, name = line.partition("\t")
        mode, _, id = about.split()
        found[name] = _Entry(repository, mode, id)
    return found


def _blob(entry: _Entry) -> bytes:
    return _git(entry.repository, "cat-file", "blob", entry.id)


def _line(folder: Path, *words: str) -> str:
    return os.fsdecode(_git(folder, *words)).rstrip("\r\n")


def _git(folder: Path, *words: str) -> bytes:
    """Raises `OSError` with what git said."""
    # A hook has these set. Git would take `folder` for the top, and every spec would seem new.
    environment = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *words], capture_output=True, check=False, env=environment
        )
    except FileNotFoundError:
        cause = msg("--against needs git, which is not installed")
        raise SpecError(error("missing-extra", cause, _WITHOUT_GIT)) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise OSError(errno.EIO, said.removeprefix("fatal: "))
    return done.stdout
